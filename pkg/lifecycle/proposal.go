// Package lifecycle is the pure core: the events, the state they fold into, and the commands that yield them.
// It does no I/O, and the clock is passed in. The state machine is the table in catalog.go.
package lifecycle

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
)

// An ID names a proposal. IDs sort by creation time and are safe in a URL and in a NATS subject.
type ID string

const (
	idAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	idLength   = 24
)

var idEncoding = base32.NewEncoding(idAlphabet)

// NewID returns an id made of the time in milliseconds and 72 random bits.
func NewID(now time.Time) ID {
	var id [15]byte
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixMilli())<<16)
	rand.Read(id[6:])
	return ID(idEncoding.EncodeToString(id[:]))
}

// Valid reports whether NewID could have made id.
func (id ID) Valid() bool { return len(id) == idLength && strings.Trim(string(id), idAlphabet) == "" }

// A Status is where a proposal stands.
type Status string

// The statuses.
const (
	StatusProposed  Status = "proposed"
	StatusPending   Status = "pending"
	StatusReturned  Status = "returned"
	StatusApproved  Status = "approved"
	StatusExecuting Status = "executing"
	StatusUnknown   Status = "unknown"
	StatusExecuted  Status = "executed"
	StatusFailed    Status = "failed"
	StatusPartial   Status = "partial"
	StatusUndone    Status = "undone"
	StatusAccepted  Status = "accepted"
	StatusRejected  Status = "rejected"
	StatusDenied    Status = "denied"
	StatusExpired   Status = "expired"
	StatusWithdrawn Status = "withdrawn"
)

// Open reports whether the proposal still awaits an outcome.
func (s Status) Open() bool { return s.Moving() || s == StatusReturned || s == StatusUnknown }

// Moving reports whether an agent that wants the outcome should go on waiting.
func (s Status) Moving() bool {
	return s == StatusProposed || s == StatusPending || s == StatusApproved || s == StatusExecuting
}

// A Proposal is the fold of one proposal's events. It is immutable: each event makes a new one.
type Proposal struct {
	ID        ID               `json:"id"`
	Requester action.Requester `json:"requester"`
	Kinds     []action.Kind    `json:"kinds"`
	Status    Status           `json:"status"`
	Created   time.Time        `json:"created"`
	Updated   time.Time        `json:"updated"`

	Digest   action.Digest `json:"digest"`
	Revision int           `json:"revision"`
	// Original is the digest of the agent's own last version, where a person has since edited it.
	Original action.Digest `json:"original,omitempty"`
	// Content is nil if it is large. The event at ContentSeq always has it.
	Content     *Content      `json:"content,omitempty"`
	ContentSeq  uint64        `json:"content_seq"`
	ContentHash action.Digest `json:"content_hash"`
	ContentSize int           `json:"content_size"`

	// Route is policy's last answer; its Mode is empty before the first. RoutedAt is the revision that it answered.
	Route    *Route `json:"route"`
	RoutedAt int    `json:"routed_at,omitzero"`
	// Asked is set once a person has been asked. From then on no automatic mode applies.
	Asked bool `json:"asked,omitzero"`
	// Notice says why the proposal came back to the inbox, or why it was withdrawn.
	Notice *Notice `json:"notice,omitempty"`
	// Refusals counts the approvals that the executor refused.
	Refusals int `json:"refusals,omitzero"`
	// MayHaveRun marks a proposal that was open in a backup from which the system was restored.
	MayHaveRun bool `json:"may_have_run,omitzero"`

	Review    Review    `json:"review,omitzero"`
	Execution Execution `json:"execution,omitzero"`

	// Undoes is set on an undo. Undo names this proposal's latest undo, and Undoing is set while that is open.
	Undoes  *Undoing `json:"undoes,omitempty"`
	Undo    ID       `json:"undo,omitempty"`
	Undoing bool     `json:"undoing,omitzero"`
	// PartlyUndone is set if that undo stopped midway. Another would repeat what it did.
	PartlyUndone bool `json:"partly_undone,omitzero"`
	// Trial is set on a drill or a second review.
	Trial *Trial `json:"trial,omitempty"`
	// Replay is how long after execution a repeat gets this proposal again.
	Replay Duration `json:"replay,omitzero"`

	// Seqs has the sequence of each of the proposal's events.
	Seqs      []uint64 `json:"seqs"`
	LastEvent string   `json:"last_event"`
	Trace     string   `json:"trace,omitempty"`
}

// Kind returns the kind of the first action, under which a bundle is counted.
func (p *Proposal) Kind() action.Kind { return p.Kinds[0] }

// Seq returns the sequence of the proposal's last event.
func (p *Proposal) Seq() uint64 { return p.Seqs[len(p.Seqs)-1] }

// Review is the part of a proposal that concerns people.
type Review struct {
	// Since is when the present wait for a person began.
	Since     time.Time `json:"since,omitzero"`
	Deadline  time.Time `json:"deadline,omitzero"`
	RemindAt  time.Time `json:"remind_at,omitzero"`
	Reminders int       `json:"reminders,omitzero"`
	Escalated bool      `json:"escalated,omitzero"`
	Hold      *Hold     `json:"hold,omitempty"`
	// Views has each person's first opening of the present revision.
	Views []Opening `json:"views,omitempty"`
	// Votes has each yes to the present revision.
	Votes []*Decision `json:"votes,omitempty"`
	// Last is the latest yes, no or return.
	Last     *Decision `json:"last,omitempty"`
	EditedBy string    `json:"edited_by,omitempty"`
	// Changes lists how the edited arguments differ from the agent's.
	Changes []action.Change `json:"changes,omitempty"`
	Returns int             `json:"returns,omitzero"`
	// Earlier lists recent rejections for the same subject.
	Earlier        []Rejection `json:"earlier,omitempty"`
	AcknowledgedBy string      `json:"acknowledged_by,omitempty"`
}

// A Hold reserves a pending proposal for one person, until it lapses.
type Hold struct {
	Person string    `json:"person"`
	Until  time.Time `json:"until"`
}

// An Opening is a person's first look at a revision.
type Opening struct {
	Person string    `json:"person"`
	At     time.Time `json:"at"`
}

// Execution is the part of a proposal that concerns targets.
type Execution struct {
	Token *Token `json:"token,omitempty"`
	// TokenSeq is the sequence of the event that carried the token.
	TokenSeq uint64 `json:"token_seq,omitzero"`
	// Call is the call under way.
	Call *Started `json:"call,omitempty"`
	// Attempts counts the starts of the present action, and RetryAt is the earliest time for the next.
	Attempts int       `json:"attempts,omitzero"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
	// Repeated is set once more than one attempt may have taken effect.
	Repeated bool `json:"repeated,omitzero"`
	// Detail says why the present action waits or is unknown.
	Detail string `json:"detail,omitempty"`
	// Results has one entry for each action that has ended.
	Results []Result `json:"results,omitempty"`
	// Late has answers that came after the outcome was settled.
	Late []Result `json:"late,omitempty"`
	// Contradicted is set if one of them says the opposite of what a person settled.
	Contradicted bool      `json:"contradicted,omitzero"`
	Ended        time.Time `json:"ended,omitzero"`
}

// A Result is how one action ended.
type Result struct {
	Action int  `json:"action"`
	Done   bool `json:"done"`
	// Status is the target's HTTP status, if there was one.
	Status int            `json:"status,omitzero"`
	Body   jsontext.Value `json:"body,omitzero"`
	// Hash and Size stand in for the body of a read, or a large one, which is kept outside the log for a while.
	Hash   action.Digest `json:"hash,omitempty"`
	Size   int           `json:"size,omitzero"`
	Detail string        `json:"detail,omitempty"`
	// SettledBy is the person who settled an unknown outcome.
	SettledBy string `json:"settled_by,omitempty"`
}

// Next returns the position of the action that runs next, or is running.
func (p *Proposal) Next() int { return len(p.Execution.Results) }

// NextTarget returns the target of the action at Next, or "" if there is none.
func (p *Proposal) NextTarget() string {
	if p.Next() >= len(p.Route.Targets) {
		return ""
	}
	return p.Route.Targets[p.Next()]
}

// Operation returns the id that the target sees on every attempt at one action.
func (p *Proposal) Operation(position int) string {
	return string(p.ID) + "-" + strconv.Itoa(position+1)
}

// Undoable reports whether an undo may be asked for now.
func (p *Proposal) Undoable(now time.Time) bool {
	return p.Status == StatusExecuted && p.Undoes == nil && !p.Undoing && !p.PartlyUndone &&
		now.Before(p.Route.Terms.Undo.After(p.Execution.Ended))
}

// reportLife is how long an unacknowledged report stays in the inbox.
const reportLife = Duration(30 * day)

// Reported reports whether the proposal is shown for a person to acknowledge: it ran alone, or it ended badly.
func (p *Proposal) Reported(now time.Time) bool { return now.Before(p.ReportedUntil()) }

// ReportedUntil returns when the proposal stops being Reported, or the zero time if it is not.
func (p *Proposal) ReportedUntil() time.Time {
	noteworthy := p.Execution.Contradicted && !p.Status.Open() && p.Status != StatusUndone ||
		p.Status == StatusExecuted && p.Route.Mode == ActAndReport ||
		(p.Status == StatusFailed || p.Status == StatusPartial) && p.Route.Mode != Allow
	if !noteworthy || p.Review.AcknowledgedBy != "" {
		return time.Time{}
	}
	return reportLife.After(p.Execution.Ended)
}

// Live reports whether anything can still be done with the proposal. The state holds only live proposals.
func (p *Proposal) Live(now time.Time) bool {
	return p.Status.Open() || p.Undoing || p.Undoable(now) || p.Reported(now) || p.awaitsLateAnswer(now)
}

// awaitsLateAnswer keeps what a person settled for a day, so that an answer which contradicts them is reported.
func (p *Proposal) awaitsLateAnswer(now time.Time) bool {
	return slices.ContainsFunc(p.Execution.Results, func(r Result) bool { return r.SettledBy != "" }) && now.Before(p.Execution.Ended.Add(day))
}

// Undoing links an undo to the proposal that it takes back.
type Undoing struct {
	Of       ID       `json:"of"`
	Decision Decision `json:"decision"`
}

// A TrialKind says what a trial measures.
type TrialKind string

// The kinds of trial.
const (
	Drill        TrialKind = "drill"
	SecondReview TrialKind = "second_review"
)

// A Trial marks a proposal that exists only to be judged. It can never get a token, and its agent never sees it.
type Trial struct {
	Kind TrialKind `json:"kind"`
	// Of is the real proposal that the trial was made from.
	Of ID `json:"of"`
	// First is the verdict that a second review checks; it is empty if the action ran alone.
	First Verdict `json:"first,omitempty"`
	// Exclude lists people who may not judge it.
	Exclude []string `json:"exclude,omitempty"`
	// Explanation tells the person, after the decision, what a drill had wrong.
	Explanation string `json:"explanation,omitempty"`
}
