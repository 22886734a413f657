package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// ChannelHeader lets the command line say that it is one. Any other caller of the API counts as the channel "api".
const ChannelHeader = "Paraph-Channel"

// A Queue is one page of a person's inbox.
type Queue struct {
	Items []*Item `json:"items"`
	// Next is the value of "after" for the following page, or empty on the last.
	Next string `json:"next"`
	// Counts has the number of matches in each view, over all pages.
	Counts map[View]int `json:"counts"`
}

// An Item is a proposal in a queue.
type Item struct {
	Proposal
	// Holder has claimed it, or had it forwarded to them.
	Holder    string `json:"holder,omitempty"`
	Escalated bool   `json:"escalated,omitzero"`
	// Stopped is set while the stop switch covers it.
	Stopped bool `json:"stopped,omitzero"`
}

// A View is one part of the inbox.
type View string

// The views. The default is Unsettled, Pending and Reported together.
const (
	// Unsettled: the outcome is unknown.
	Unsettled View = "unknown"
	// Pending: waits for this person's decision.
	Pending View = "pending"
	// Reported: ran alone or ended badly, and is not acknowledged.
	Reported View = "reported"
	// Elsewhere: open, but waits for someone or something else. Operators, overseers and auditors see all of these.
	Elsewhere View = "elsewhere"
)

// A Packet is everything that a person needs to decide.
type Packet struct {
	Item
	Environment string `json:"environment"`
	// Steps are the exact actions, in order.
	Steps []Step           `json:"steps"`
	Facts []lifecycle.Fact `json:"facts,omitempty"`
	// Earlier lists recent rejections on the same subject.
	Earlier []lifecycle.Rejection `json:"earlier,omitempty"`
	// Claims are the agent's words. AdviceHidden is set if policy keeps its advice back until asked for.
	Claims       lifecycle.Claims `json:"claims,omitzero"`
	AdviceHidden bool             `json:"advice_hidden,omitzero"`
	// Revised lists how the arguments differ from the version before this one.
	Revised []action.Change `json:"revised,omitempty"`
	// MayHaveRun is set if the proposal was open in a backup that has been restored.
	MayHaveRun bool            `json:"may_have_run,omitzero"`
	Stop       *lifecycle.Stop `json:"stop,omitempty"`
	// Late has answers from the target that came after the outcome was settled.
	Late []lifecycle.Result `json:"late,omitempty"`

	// Can lists the commands that this person may give now. Cannot says why approve is not among them.
	Can    []Command `json:"can"`
	Cannot string    `json:"cannot,omitempty"`
	// Drills is set if some proposals of this kind are drills.
	Drills bool `json:"drills,omitzero"`
	// Reasons are the codes for a rejection, or for an undo once executed.
	Reasons []string `json:"reasons,omitempty"`
	// Retype labels the values that an approval must carry in "confirm", in order.
	Retype []string `json:"retype,omitempty"`
	// OnDeadline is wait, escalate or expire.
	OnDeadline string         `json:"on_deadline,omitempty"`
	EscalateTo lifecycle.Role `json:"escalate_to,omitempty"`
	UndoUntil  time.Time      `json:"undo_until,omitzero"`
	Timeline   []Moment       `json:"timeline"`
}

// A Step is one action of a packet.
type Step struct {
	action.Action
	Title  string `json:"title"`
	Target string `json:"target,omitempty"`
}

// A Moment is one event of a proposal, in words.
type Moment struct {
	At    time.Time `json:"at"`
	Event string    `json:"event"`
	By    string    `json:"by,omitempty"`
	Text  string    `json:"text"`
}

// A Command is something that a person can do to a proposal. It is the last part of the command's path.
type Command string

// The commands.
const (
	Approve     Command = "approve"
	Reject      Command = "reject"
	Return      Command = "return"
	Claim       Command = "claim"
	Release     Command = "release"
	Forward     Command = "forward"
	Revoke      Command = "revoke"
	Settle      Command = "settle"
	Acknowledge Command = "acknowledge"
	Undo        Command = "undo"
)

// An Answer is the body of every command. Approve, reject, return and undo must quote Digest and Revision.
type Answer struct {
	Digest   action.Digest `json:"digest,omitempty"`
	Revision int           `json:"revision,omitzero"`
	Reason   string        `json:"reason,omitempty"`
	Comment  string        `json:"comment,omitempty"`
	// Args, or Actions for a bundle, make an approval an edit. They replace the arguments whole.
	Args    jsontext.Value  `json:"args,omitzero"`
	Actions []action.Action `json:"actions,omitempty"`
	// Confirm has the values that the packet's Retype asks for.
	Confirm []string `json:"confirm,omitempty"`
	// To is the colleague of a forward.
	To string `json:"to,omitempty"`
	// Outcome, done or failed, settles the action at position Action, counted from 0.
	Outcome Outcome `json:"outcome,omitempty"`
	Action  int     `json:"action,omitzero"`
}

// A Substitution lets one person use another's roles between two times.
type Substitution struct {
	// Person is the absent one. The default is the caller; only an operator may name another.
	Person     string    `json:"person,omitempty"`
	Substitute string    `json:"substitute"`
	From       time.Time `json:"from,omitzero"`
	Until      time.Time `json:"until"`
	// NamedBy is filled in by Paraph.
	NamedBy string `json:"named_by,omitempty"`
}

// Substitutions lists those that have not ended.
type Substitutions struct {
	Items []Substitution `json:"items"`
}

// A Switch request stops or resumes a scope.
type Switch struct {
	lifecycle.Scope
	Reason string `json:"reason,omitempty"`
}

// Stops lists the stops in force. The answer to a stop also has the calls in its scope that had already started.
type Stops struct {
	Stops   []lifecycle.Stop `json:"stops"`
	Started []*Proposal      `json:"started,omitempty"`
}

// A Key signs, or once signed, tokens.
type Key struct {
	ID      string            `json:"id"`
	Signs   lifecycle.Service `json:"signs"`
	Added   time.Time         `json:"added"`
	Revoked bool              `json:"revoked"`
}

// Keys lists the token keys of the log.
type Keys struct {
	Items []Key `json:"items"`
}

// A Revocation says why a key is revoked.
type Revocation struct {
	Reason string `json:"reason"`
}
