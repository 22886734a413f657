package cli

type oversightCommands struct{}
