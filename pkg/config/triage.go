package config

// Triage is a section of paraph.yaml.
type Triage struct{}

func (*Triage) check(*Config) error { return nil }
