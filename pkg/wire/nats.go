package wire

import (
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
	"github.com/paraph/paraph/pkg/problem"
)

// The public NATS subjects. Each is followed by further tokens.
const (
	// SubmitSubject, then an agent's id, takes that agent's events.
	SubmitSubject = "paraph.submit."
	// OutcomeSubject, then an agent's id, then "answers" or else a proposal's id and a status, is where an agent listens.
	OutcomeSubject = "paraph.outcomes."
	// FeedSubject, then a proposal's id and a status, carries the redacted feed.
	FeedSubject = "paraph.feed."
	// EventSubject, then a source's id, takes that source's business events.
	EventSubject = "paraph.events."
)

// AnswerSubject returns the subject on which an agent's events are answered.
func AnswerSubject(agent string) string { return OutcomeSubject + agent + ".answers" }

// The types of event that an agent sends. An event of a type outside paraph.agent counts as ProposeEvent. The others
// name their proposal in the attribute subject.
const (
	ProposeEvent  = "paraph.agent.propose.v1"
	GetEvent      = "paraph.agent.get.v1"
	ReviseEvent   = "paraph.agent.revise.v1"
	WithdrawEvent = "paraph.agent.withdraw.v1"
)

// The types of event that Paraph sends, with a Receipt, a Proposal and a FeedItem.
const (
	AnswerEvent  = "paraph.answer.v1"
	OutcomeEvent = "paraph.outcome.v1"
	FeedEvent    = "paraph.feed.v1"
)

// A Receipt answers one message of an agent, with either a proposal or a problem.
type Receipt struct {
	// Sequence is the seq of the message's ack. Source and ID are those of its event, if that could be read.
	Sequence uint64 `json:"sequence"`
	Source   string `json:"source,omitempty"`
	ID       string `json:"id,omitempty"`
	// Repeat is set if the event made no new proposal, since it repeats a request.
	Repeat   bool             `json:"repeat,omitzero"`
	Proposal *Proposal        `json:"proposal,omitempty"`
	Problem  *problem.Problem `json:"problem,omitempty"`
}

// A FeedItem is a proposal for dashboards. It has no arguments, results, people or words of people.
type FeedItem struct {
	ID      lifecycle.ID     `json:"id"`
	Status  lifecycle.Status `json:"status"`
	Mode    lifecycle.Mode   `json:"mode,omitempty"`
	Agent   string           `json:"agent"`
	Kinds   []action.Kind    `json:"kinds"`
	Title   string           `json:"title,omitempty"`
	Amounts []money.Amount   `json:"amounts,omitempty"`
	Roles   []lifecycle.Role `json:"roles,omitempty"`
	// Because has policy's codes, and Reason the code of a rejection.
	Because []string  `json:"because,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Edited  bool      `json:"edited,omitzero"`
	Created time.Time `json:"created"`
}
