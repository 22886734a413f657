package cli

type targetsCommands struct {
	Demo   demoCmd   `cmd:"" group:"Run" help:"Try Paraph on five blocked sales orders, with a stand-in for the ERP."`
	Events eventsCmd `cmd:"" group:"Operators" help:"List, retry or discard the business events that triage gave up on."`
}
