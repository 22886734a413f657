package config

// SignIn is a section of paraph.yaml.
type SignIn struct{}

func (*SignIn) check(*Config) error { return nil }
