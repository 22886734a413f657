package cli

type opsCommands struct {
	Cluster clusterCmd `cmd:"" group:"Operators" help:"Set up a NATS cluster on which the services run apart."`
}
