// Package cli is the paraph command: a file for each command, each a thin adapter.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/paraph/paraph/pkg/visible"
)

// Version is set by the release build.
var Version string

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Init initCmd `cmd:"" group:"Run" help:"Write a working config and policy, with fresh keys."`
	targetsCommands
	Serve serveCmd `cmd:"" group:"Run" help:"Run the services."`

	Propose  proposeCmd  `cmd:"" group:"Agents" help:"Propose an action."`
	Status   statusCmd   `cmd:"" group:"Agents" help:"Show, or wait for, one of the agent's proposals."`
	Withdraw withdrawCmd `cmd:"" group:"Agents" help:"Take back a proposal that has not started."`
	doorsCommands

	Inbox       inboxCmd       `cmd:"" group:"Approvers" help:"List what waits for you."`
	Show        showCmd        `cmd:"" group:"Approvers" help:"Show a proposal's review packet."`
	Approve     approveCmd     `cmd:"" group:"Approvers" help:"Say yes, or edit and say yes."`
	Reject      rejectCmd      `cmd:"" group:"Approvers" help:"Say no, with a reason code."`
	Return      returnCmd      `cmd:"" group:"Approvers" help:"Ask the agent for a correction."`
	Undo        undoCmd        `cmd:"" group:"Approvers" help:"Run the compensating action of what was executed."`
	Acknowledge acknowledgeCmd `cmd:"" group:"Approvers" aliases:"ack" help:"Take a report off your inbox."`
	Settle      settleCmd      `cmd:"" group:"Approvers" help:"Say whether a call with an unknown outcome took effect."`
	Revoke      revokeCmd      `cmd:"" group:"Approvers" help:"Take back an approval that has not started."`
	Claim       claimCmd       `cmd:"" group:"Approvers" help:"Reserve a proposal for yourself."`
	Release     releaseCmd     `cmd:"" group:"Approvers" help:"End a claim or a forward."`
	Forward     forwardCmd     `cmd:"" group:"Approvers" help:"Hand a proposal to a colleague."`
	Substitute  substituteCmd  `cmd:"" group:"Approvers" help:"Name someone to stand in for you."`

	policyCommands
	oversightCommands
	auditCommands

	Stop   stopCmd   `cmd:"" group:"Operators" help:"Stop everything, or one agent, kind or target."`
	Resume resumeCmd `cmd:"" group:"Operators" help:"Lift a stop."`
	Keys   keysCmd   `cmd:"" group:"Operators" help:"Make callers' keys; rotate and revoke Paraph's own."`
	opsCommands

	Completion kongplete.InstallCompletions `cmd:"" group:"Run" help:"Print the line that sets up completion in your shell."`
}

// A console is what a command's Run method is given.
type console struct {
	// ctx ends at the first interrupt. A second one kills the process.
	ctx      context.Context
	in       io.Reader
	out, err io.Writer
}

// Parser returns the parser of the command line, whose model also yields the reference in the docs.
func Parser() *kong.Kong {
	return kong.Must(&commands{}, kong.Name("paraph"), kong.Description("A human-approval gateway for AI agents."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}), kong.Vars{"version": "paraph " + version()})
}

// Main runs the command line and returns the exit status: 1 for a refusal or a failure, 2 for wrong usage.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := Parser()
	kongplete.Complete(parser)
	command, err := parser.Parse(args)
	if err != nil {
		complain(fmt.Errorf("%w\n--help shows the usage", err))
		return 2
	}
	if err := command.Run(&console{ctx: ctx, in: os.Stdin, out: os.Stdout, err: os.Stderr}); err != nil {
		complain(err)
		return 1
	}
	return 0
}

func complain(err error) {
	for _, line := range visible.Lines(err.Error()) {
		fmt.Fprintln(os.Stderr, "paraph:", line)
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && Version == "" {
		return info.Main.Version
	}
	return Version
}
