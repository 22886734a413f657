package config

// Oversight is a section of paraph.yaml.
type Oversight struct{}

func (*Oversight) check(*Config) error { return nil }
