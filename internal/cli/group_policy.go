package cli

type policyCommands struct{}
