package config

// Doors is a section of paraph.yaml.
type Doors struct{}

func (*Doors) check(*Config) error { return nil }
