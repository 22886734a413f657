package config

// Channels is a section of paraph.yaml.
type Channels struct{}

func (*Channels) check(*Config) error { return nil }
