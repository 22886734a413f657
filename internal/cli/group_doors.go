package cli

type doorsCommands struct{}
