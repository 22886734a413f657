package cli

type opsCommands struct {
	Doctor  doctorCmd  `cmd:"" group:"Operators" help:"Check the config, keys, store, clock and targets, and change nothing."`
	Cluster clusterCmd `cmd:"" group:"Operators" help:"Set up a NATS cluster on which the services run apart."`
}
