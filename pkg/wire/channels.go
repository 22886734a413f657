package wire

import (
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// An Occasion is something about a proposal that a channel passes on.
type Occasion string

// The occasions.
const (
	// OnPending: it waits for a person, for the first time or after it was routed again.
	OnPending   Occasion = "pending"
	OnReminded  Occasion = "reminded"
	OnEscalated Occasion = "escalated"
	OnForwarded Occasion = "forwarded"
	// OnReported: it ran alone, it failed, or a late answer contradicts how it was settled.
	OnReported Occasion = "reported"
	OnUnknown  Occasion = "unknown"
	// OnDecided: people have approved, accepted, rejected or returned it.
	OnDecided Occasion = "decided"
	// OnEnded: it was executed, settled, undone, denied or withdrawn, or it expired.
	OnEnded Occasion = "ended"
	// OnUpdated: any other change that a person would notice, such as one yes of two, a claim or an edit.
	OnUpdated Occasion = "updated"
)

var (
	// Calls lists the occasions that call for a person's attention.
	Calls = []Occasion{OnPending, OnReminded, OnEscalated, OnForwarded, OnReported, OnUnknown}
	// Occasions lists them all.
	Occasions = slices.Concat(Calls, []Occasion{OnDecided, OnEnded, OnUpdated})
)

// WebhookTypePrefix and an occasion make the type of a webhook.
const WebhookTypePrefix = "proposal."

// A Webhook is the body of one delivery. Its data is the proposal as the event left it.
type Webhook struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	// Sequence is the event's entry in the audit log.
	Sequence uint64 `json:"sequence"`
	Data     *Brief `json:"data"`
}

// A Brief is what may be said of a proposal outside Paraph. It holds no sensitive argument, result or token.
type Brief struct {
	Proposal    `json:",inline"`
	Environment string `json:"environment"`
	// Task names this wait for a person. A task system quotes it, so that an answer never counts for a later wait.
	Task string `json:"task,omitempty"`
	// Assignees are the people who can act on it.
	Assignees []Assignee `json:"assignees,omitempty"`
	Holder    string     `json:"holder,omitempty"`
	// Contradicted is set if a late answer from the target disagrees with how a person settled the outcome.
	Contradicted bool `json:"contradicted,omitzero"`
	// DecidedBy gave the latest decision. It is left out of a trial.
	DecidedBy *lifecycle.Person `json:"decided_by,omitempty"`

	// Approvable is set if it is pending and Details shows it whole. Otherwise a yes needs the page at URL.
	Approvable bool `json:"approvable"`
	// Withheld says why there are no details.
	Withheld Withheld `json:"withheld,omitempty"`
	Details  *Details `json:"details,omitempty"`
	// Reasons are the codes for a rejection.
	Reasons []string `json:"reasons,omitempty"`
}

// Withheld is the cause for leaving details out.
type Withheld string

// The causes.
const (
	Sensitive Withheld = "sensitive"
	TooLarge  Withheld = "too_large"
)

// Details are what a person reads before a decision.
type Details struct {
	Steps   []Step                `json:"steps"`
	Edits   []action.Change       `json:"edits,omitempty"`
	Facts   []lifecycle.Fact      `json:"facts,omitempty"`
	Earlier []lifecycle.Rejection `json:"earlier,omitempty"`
	// Claims are the agent's words, without its advice if AdviceHidden is set.
	Claims       lifecycle.Claims `json:"claims,omitzero"`
	AdviceHidden bool             `json:"advice_hidden,omitzero"`
	// Retype labels the values that the person must type for "confirm", in order.
	Retype []string `json:"retype,omitempty"`
	// MayHaveRun is set if the proposal was open in a backup that has been restored.
	MayHaveRun bool `json:"may_have_run,omitzero"`
}

// An Assignee is a person to whom a task system can give the task.
type Assignee struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Email string `json:"email,omitempty"`
}

// A TaskAnswer is a task system's word that a person decided.
type TaskAnswer struct {
	// Person is their id or their mail address.
	Person string `json:"person"`
	// Task, Digest and Revision quote the webhook that the person was shown.
	Task     string        `json:"task"`
	Digest   action.Digest `json:"digest"`
	Revision int           `json:"revision"`
	Reason   string        `json:"reason,omitempty"`
	Comment  string        `json:"comment,omitempty"`
	// Confirm has what the person typed for Details.Retype.
	Confirm []string `json:"confirm,omitempty"`
}

// A TaskReceipt says that a decision is on disk.
type TaskReceipt struct {
	ID lifecycle.ID `json:"id"`
	// Status is still pending if another person's yes is needed.
	Status lifecycle.Status `json:"status"`
	// Trial tells the person that what they judged was not real.
	Trial *Trial `json:"trial,omitempty"`
}
