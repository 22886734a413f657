package cli

type opsCommands struct{}
