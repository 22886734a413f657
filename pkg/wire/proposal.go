// Package wire has the requests and answers of the HTTP API, which the server and its clients share.
package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
)

// A Request proposes one action, by Kind and Args, or a bundle, by Actions.
type Request struct {
	Kind    action.Kind     `json:"kind,omitempty"`
	Args    jsontext.Value  `json:"args,omitzero"`
	Actions []action.Action `json:"actions,omitempty"`

	lifecycle.Claims
	// OnBehalfOf names the person for whom the agent acts, who then cannot approve.
	OnBehalfOf string `json:"on_behalf_of,omitempty"`
}

// A Withdrawal says why an agent takes its proposal back.
type Withdrawal struct {
	Reason string `json:"reason,omitempty"`
}

// A Proposal is where one request stands. It never holds the token.
type Proposal struct {
	ID       lifecycle.ID     `json:"id"`
	Status   lifecycle.Status `json:"status"`
	Mode     lifecycle.Mode   `json:"mode"`
	Digest   action.Digest    `json:"digest"`
	Revision int              `json:"revision"`

	Kinds   []action.Kind  `json:"kinds"`
	Title   string         `json:"title,omitempty"`
	Amounts []money.Amount `json:"amounts,omitempty"`

	action.Requester
	// Roles has one role for each person who must say yes, and Votes counts those who have.
	Roles   []lifecycle.Role   `json:"roles,omitempty"`
	Votes   int                `json:"votes,omitzero"`
	Because []lifecycle.Reason `json:"because,omitempty"`
	// Notice says why the proposal came back to the inbox, or why it was withdrawn.
	Notice *lifecycle.Notice `json:"notice,omitempty"`
	// Decision is the latest answer of a person.
	Decision *Verdict `json:"decision,omitempty"`
	// Changes lists how a person changed the arguments, and Actions then has what was decided on.
	Changes []action.Change `json:"changes,omitempty"`
	Actions []action.Action `json:"actions,omitempty"`

	// Result is the target's answer once executed; for a bundle, the list of answers.
	Result  jsontext.Value     `json:"result,omitzero"`
	Results []lifecycle.Result `json:"results,omitempty"`
	// Detail says why a call waits, failed or has an unknown outcome.
	Detail string `json:"detail,omitempty"`

	// Undo is the proposal that undoes this one; Undoes is the reverse link.
	Undo   lifecycle.ID `json:"undo,omitempty"`
	Undoes lifecycle.ID `json:"undoes,omitempty"`
	// Trial is set once a person has judged a drill or a second review, and never before.
	Trial *Trial `json:"trial,omitempty"`

	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
	Deadline time.Time `json:"deadline,omitzero"`
	// URL is the proposal's page in the web inbox.
	URL string `json:"url,omitempty"`
}

// A Verdict is a person's answer, without who gave it.
type Verdict struct {
	Verdict lifecycle.Verdict `json:"verdict"`
	Reason  string            `json:"reason,omitempty"`
	Comment string            `json:"comment,omitempty"`
}

// A Trial tells a person that what they judged was not real.
type Trial struct {
	Kind        lifecycle.TrialKind `json:"kind"`
	Explanation string              `json:"explanation,omitempty"`
}

// Summary describes a proposal from memory alone: without results or edited arguments.
func Summary(p *lifecycle.Proposal, publicURL string) *Proposal {
	s := &Proposal{
		ID: p.ID, Status: p.Status, Mode: p.Route.Mode, Digest: p.Digest, Revision: p.Revision,
		Kinds: p.Kinds, Title: p.Route.Title, Amounts: p.Route.Amounts, Requester: p.Requester,
		Roles: p.Route.Seats, Votes: len(p.Review.Votes), Because: p.Route.Because, Notice: p.Notice,
		Detail: p.Execution.Detail, Undo: p.Undo,
		Created: p.Created, Updated: p.Updated, Deadline: p.Review.Deadline, URL: PageURL(publicURL, p.ID),
	}
	if d := p.Review.Last; d != nil {
		s.Decision = &Verdict{Verdict: d.Verdict, Reason: d.Reason, Comment: d.Comment}
	}
	if n := p.Next(); n > 0 && !p.Execution.Results[n-1].Done && s.Detail == "" {
		s.Detail = p.Execution.Results[n-1].Detail
	}
	if p.Status == lifecycle.StatusDenied {
		s.Roles = nil
	}
	if p.Undoes != nil {
		s.Undoes = p.Undoes.Of
	}
	if p.Trial != nil && !p.Status.Open() {
		s.Trial = &Trial{Kind: p.Trial.Kind, Explanation: p.Trial.Explanation}
	}
	return s
}

// PageURL returns the address of a proposal's page.
func PageURL(publicURL string, id lifecycle.ID) string { return publicURL + "/inbox/" + string(id) }

// Work is one call, handed to a worker once.
type Work struct {
	// Operation is the same on every attempt at this action.
	Operation string         `json:"operation"`
	Attempt   int            `json:"attempt"`
	Proposal  lifecycle.ID   `json:"proposal"`
	Kind      action.Kind    `json:"kind"`
	Args      jsontext.Value `json:"args"`
	// After Deadline the outcome counts as unknown until the report arrives.
	Deadline    time.Time `json:"deadline"`
	Traceparent string    `json:"traceparent,omitempty"`
}

// An Outcome is what a worker or a person knows about a call.
type Outcome string

// The outcomes. Failed means that nothing was changed.
const (
	Done    Outcome = "done"
	Failed  Outcome = "failed"
	Unknown Outcome = "unknown"
)

// A WorkReport is a worker's account of one attempt.
type WorkReport struct {
	Attempt int            `json:"attempt"`
	Outcome Outcome        `json:"outcome"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   string         `json:"error,omitempty"`
}
