package cli

type targetsCommands struct{}
