package lifecycle

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/money"
)

// A Mode says how much a person is involved.
type Mode string

// The modes.
const (
	Draft           Mode = "draft"
	Recommend       Mode = "recommend"
	Allow           Mode = "allow"
	ActAndReport    Mode = "act_and_report"
	ActWithApproval Mode = "act_with_approval"
	Deny            Mode = "deny"
)

// Automatic reports whether the action runs without a person.
func (m Mode) Automatic() bool { return m == Allow || m == ActAndReport }

// Advisory reports whether a person acts on the proposal, and Paraph runs nothing.
func (m Mode) Advisory() bool { return m == Draft || m == Recommend }

// A Role is a name from the policy's roles, or a built-in one.
type Role string

// The built-in roles.
const (
	Auditor  Role = "auditor"
	Overseer Role = "overseer"
	Operator Role = "operator"
)

// A Route is policy's answer to one revision of a proposal. It holds all that the lifecycle needs from the policy,
// so that the log explains itself.
type Route struct {
	Mode Mode `json:"mode"`
	// Seats has one role for each person who must say yes. In an automatic mode, whoever could fill one of them may
	// acknowledge, undo and settle.
	Seats   []Role   `json:"seats,omitempty"`
	Because []Reason `json:"because,omitempty"`
	// Version changes when the policy of these kinds does, their targets and roles included, and only then.
	Version string `json:"version,omitempty"`
	// Title says the actions in plain words. It never holds a sensitive argument.
	Title string `json:"title,omitempty"`
	// Subjects has one entry for each action.
	Subjects []Subject `json:"subjects,omitempty"`
	// Targets has one entry for each action, or none in an advisory mode.
	Targets []string `json:"targets,omitempty"`
	// Amounts has the sum of the actions' magnitudes in each currency.
	Amounts []money.Amount `json:"amounts,omitempty"`
	Facts   []Fact         `json:"facts,omitempty"`
	Charges []Charge       `json:"charges,omitempty"`
	Terms   Terms          `json:"terms,omitzero"`
}

// A Reason says why policy asks or denies. The approver and the agent both see it.
type Reason struct {
	Code string `json:"code"`
	Text string `json:"text,omitempty"`
	// Line is the line of the policy file that gave the reason.
	Line int `json:"line,omitzero"`
}

// A Subject is what an action is about, such as one order. Name is empty where the kind declares no subject.
type Subject struct {
	Kind action.Kind `json:"kind"`
	Name string      `json:"name,omitempty"`
}

// A Fact is something that Paraph read from a target itself.
type Fact struct {
	// Action is the position of the action that the fact belongs to.
	Action int    `json:"action"`
	Name   string `json:"name"`
	// Source names the target and what was read, without credentials.
	Source string         `json:"source"`
	Value  jsontext.Value `json:"value,omitzero"`
	// Pin is the digest of the part of Value that must not move between the decision and the call.
	Pin action.Digest `json:"pin,omitempty"`
	// Missing says why the fact could not be read.
	Missing string    `json:"missing,omitempty"`
	At      time.Time `json:"at"`
}

// SamePins reports whether two readings of the facts agree in all that is pinned.
func SamePins(a, b []Fact) bool {
	return slices.EqualFunc(a, b, func(x, y Fact) bool { return x.Action == y.Action && x.Name == y.Name && x.Pin == y.Pin })
}

// FactValues returns the facts of one action by name, for action.Values.
func FactValues(facts []Fact, position int) map[string]jsontext.Value {
	var values map[string]jsontext.Value
	for _, fact := range facts {
		if fact.Action == position && fact.Missing == "" {
			if values == nil {
				values = map[string]jsontext.Value{}
			}
			values[fact.Name] = fact.Value
		}
	}
	return values
}

// A Charge is a proposal's share of a cumulative limit. It counts from routing until Until, unless the proposal ends
// without effect or is routed again.
type Charge struct {
	// Key names the limit and its scope: the subject or agent, and the currency.
	Key    string        `json:"key"`
	Amount money.Decimal `json:"amount"`
	Count  int           `json:"count"`
	// Until is rounded up to a sixtieth of the limit's window, which bounds the state kept for each key.
	Until time.Time `json:"until"`
}

// Usage is what counts against one cumulative limit now.
type Usage struct {
	Amount money.Decimal
	Count  int
}

// Terms are the times, caps and friction that the policy sets for a proposal. A zero time or cap means none.
type Terms struct {
	// Valid is how long an approval lasts.
	Valid    Duration `json:"valid,omitzero"`
	Deadline Duration `json:"deadline,omitzero"`
	// Remind is the time between reminders.
	Remind Duration `json:"remind,omitzero"`
	// At the deadline the proposal expires, or EscalateTo may decide it too. With neither it goes on waiting.
	Expire     bool `json:"expire,omitzero"`
	EscalateTo Role `json:"escalate_to,omitempty"`
	// Undo is how long after execution an undo may be asked for. It is zero unless every action declares one.
	Undo Duration `json:"undo,omitzero"`
	// Returns caps how often the proposal may go back to the agent.
	Returns int `json:"returns,omitzero"`
	// Remember is how long a rejection counts; Rejections caps them for one subject in that time.
	Remember   Duration `json:"remember,omitzero"`
	Rejections int      `json:"rejections,omitzero"`
	// Retype lists what an approver must type before approving.
	Retype []Retype `json:"retype,omitempty"`
	// HideAdvice keeps the agent's recommendation and confidence from the approver until asked for.
	HideAdvice bool `json:"hide_advice,omitzero"`
	// Sensitive reports whether some argument must stay out of feeds and channels.
	Sensitive bool `json:"sensitive,omitzero"`
}

// A Retype is one thing that an approver must type again, such as the amount.
type Retype struct {
	Label string `json:"label"`
	Value string `json:"value"`
}
