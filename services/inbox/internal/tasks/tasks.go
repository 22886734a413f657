// Package tasks takes decisions from task systems, which show proposals to people themselves and say who decided.
package tasks

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/inbox/internal/desk"
	"github.com/paraph/paraph/services/inbox/internal/news"
)

const maxAnswer = 64 << 10

var commands = []struct {
	wire.Command
	summary  string
	verdicts []lifecycle.Verdict
}{
	{wire.Approve, "Report that a person said yes", []lifecycle.Verdict{lifecycle.VerdictApproved, lifecycle.VerdictAccepted}},
	{wire.Reject, "Report that a person said no, with a reason code", []lifecycle.Verdict{lifecycle.VerdictRejected}},
	{wire.Return, "Report that a person asks the agent for the correction in comment", []lifecycle.Verdict{lifecycle.VerdictReturned}},
}

type door struct{ news.Room }

// Register declares the operations under /v1/tasks.
func Register(room news.Room) {
	d := door{room}
	for _, c := range commands {
		api.Handle(d.API, api.Op{
			ID: "task_" + string(c.Command), Route: "POST /v1/tasks/{id}/" + string(c.Command), Summary: c.summary,
			Description: "Quotes task, digest and revision from the webhook. A repeat gets the same answer and changes nothing.",
			Service:     lifecycle.ByInbox, For: identity.TaskSystem, MaxBytes: maxAnswer, RecordsRefusals: true,
		}, func(call *api.Call, a *wire.TaskAnswer) (*wire.TaskReceipt, error) {
			p, err := d.decide(call, c.Command, c.verdicts, a)
			if err != nil {
				return nil, err
			}
			return &wire.TaskReceipt{ID: p.ID, Status: p.Status, Trial: d.Trial(p)}, nil
		})
	}
}

func (d door) decide(call *api.Call, command wire.Command, verdicts []lifecycle.Verdict, a *wire.TaskAnswer) (*lifecycle.Proposal, error) {
	systems := d.Config.Channels.TaskSystems
	system := systems[slices.IndexFunc(systems, func(s *config.TaskSystem) bool { return s.ID == call.Caller.ID })]
	person, err := d.person(call.Ctx, system, a)
	if err != nil {
		refusal := api.Refusal{Service: lifecycle.ByInbox, By: system.ID, Attempt: "task_" + string(command), Proposal: call.ID()}
		return nil, d.Refused(call.Ctx, refusal, err)
	}
	same := func(earlier *lifecycle.Decision) bool {
		return earlier.Relay == system.ID && earlier.By.ID == person.ID && earlier.Digest == a.Digest &&
			desk.WaitOf(call.ID(), earlier) == a.Task && slices.Contains(verdicts, earlier.Verdict)
	}
	if p := d.repeated(call.Ctx, call.ID(), same); p != nil {
		return p, nil
	}
	via := desk.Relay{Channel: lifecycle.ViaTask, Name: system.ID, Roles: system.Roles, Shows: d.shows}
	answer := &wire.Answer{Digest: a.Digest, Revision: a.Revision, Reason: a.Reason, Comment: a.Comment, Confirm: a.Confirm}
	p, err := d.Relayed(call.Ctx, via, person, call.ID(), a.Task, command, answer)
	if errors.Is(err, problem.AlreadyDecided) {
		if p := d.repeated(call.Ctx, call.ID(), same); p != nil {
			return p, nil // a copy of this request won the race
		}
	}
	return p, err
}

// person returns the one whom an answer names, if the system may speak for them.
func (d door) person(ctx context.Context, system *config.TaskSystem, a *wire.TaskAnswer) (*identity.Caller, error) {
	name := strings.TrimSpace(a.Person)
	if name == "" || a.Task == "" {
		return nil, problem.New(problem.Invalid, "Name the person who decided, and quote task, digest and revision from the webhook.")
	}
	if err := d.Bus.Sync(ctx); err != nil {
		return nil, err
	}
	found := []*identity.Caller{d.Person(name)}
	if found[0] == nil {
		d.Bus.View(func(v lifecycle.View) { found = d.Config.Callers.People(v, d.Bus.Now()) })
		found = slices.DeleteFunc(found, func(c *identity.Caller) bool { return !strings.EqualFold(c.Email, name) })
	}
	if len(found) > 1 {
		return nil, problem.New(problem.Invalid, "Several people have the address %.80q. Name the person by their id.", name)
	}
	if len(found) == 0 || !slices.Contains(system.People, found[0].ID) && !slices.Contains(system.People, "*") {
		return nil, problem.New(problem.Forbidden, "%.80q is not one of the people for whom %s may speak.", name, system.ID)
	}
	return found[0], nil
}

// repeated returns the proposal if it already has the decision.
func (d door) repeated(ctx context.Context, id lifecycle.ID, same func(*lifecycle.Decision) bool) *lifecycle.Proposal {
	p, err := d.History.Proposal(ctx, id)
	if err == nil && (p.Review.Last != nil && same(p.Review.Last) && !reopened(p) || slices.ContainsFunc(p.Review.Votes, same)) {
		return p
	}
	return nil
}

// reopened reports whether the last decision no longer stands.
func reopened(p *lifecycle.Proposal) bool {
	return p.Status == lifecycle.StatusPending || p.Status == lifecycle.StatusProposed
}

func (d door) shows(ctx context.Context, p *lifecycle.Proposal) error {
	brief, err := d.Payload(ctx, p)
	if err != nil {
		return err
	}
	return news.Shown(brief)
}
