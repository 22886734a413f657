package config

// Audit is a section of paraph.yaml.
type Audit struct{}

func (*Audit) check(*Config) error { return nil }
