package wire

import (
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
)

// A Report is what people made of the agents' proposals in a period.
type Report struct {
	From string `json:"from" doc:"First day, in UTC."`
	To   string `json:"to" doc:"Last day, in UTC."`
	// Simulated is set if the figures include the demo's made-up month.
	Simulated   bool             `json:"simulated,omitzero"`
	Total       Figures          `json:"total"`
	Kinds       []KindReport     `json:"kinds"`
	Roles       []RoleReport     `json:"roles"`
	Approvers   []ApproverReport `json:"approvers"`
	Reasons     []ReasonCount    `json:"reasons"`
	Days        []DayReport      `json:"days"`
	Overrides   []Override       `json:"overrides" doc:"The latest few. /v1/oversight/overrides has all."`
	Suggestions []Suggestion     `json:"suggestions"`
}

// A Suggestion names a kind whose record supports letting it act and report. The owner decides.
type Suggestion struct {
	Kind       action.Kind `json:"kind"`
	Overridden Share       `json:"overridden" doc:"Overrides and undos, out of the decisions."`
	Cautions   []string    `json:"cautions,omitempty"`
	Replay     *Rehearsal  `json:"replay,omitempty"`
}

// A Rehearsal is what the change would have done to a kind's latest proposals. Its rules and limits still apply.
type Rehearsal struct {
	Proposals    int      `json:"proposals"`
	PromptsSaved int      `json:"prompts_saved"`
	PromptsLeft  int      `json:"prompts_left"`
	Missed       []string `json:"missed" doc:"The titles of those that a person overrode, and that would have run alone."`
}

// Figures sum up some work. Automatic actions, undos, drills and second reviews are never counted as decided.
type Figures struct {
	Decided    int `json:"decided"`
	Unchanged  int `json:"unchanged" doc:"Approved or accepted as proposed."`
	Overridden int `json:"overridden" doc:"Edited, rejected or returned."`
	Edited     int `json:"edited" doc:"Approved or accepted after an edit."`
	Rejected   int `json:"rejected"`
	Returned   int `json:"returned"`
	Unopened   int `json:"unopened" doc:"Decided without opening the item, in channels that can tell."`

	ApprovalRatio  *float64 `json:"approval_ratio,omitempty" doc:"Yes ÷ decided."`
	UnchangedRatio *float64 `json:"unchanged_approval_ratio,omitempty" doc:"Yes without an edit ÷ decided."`
	PerDay         float64  `json:"decisions_per_day" doc:"On the days with a decision."`
	MedianWait     *float64 `json:"median_time_to_decide_seconds,omitempty" doc:"Estimated from a histogram."`
	MedianReview   *float64 `json:"median_review_seconds,omitempty" doc:"Time with the item open, estimated from a histogram."`

	Automatic       int `json:"automatic" doc:"Actions that policy let run and report."`
	AutomaticUndone int `json:"automatic_undone"`
	ApprovedUndone  int `json:"approved_undone"`
	Expired         int `json:"expired"`

	// Stopped is what review was worth: had everything been approved, these amounts would have gone through.
	Stopped []money.Amount `json:"stopped,omitempty" doc:"The amounts of the rejected proposals."`

	DrillsCaught Share `json:"drills_caught,omitzero"`
	// Disagreed counts the second reviews that went the other way than the first verdict or the policy.
	Disagreed Share `json:"second_reviews_disagreed,omitzero"`
}

// A Share is a count out of a total, with its 95% interval.
type Share struct {
	Count int     `json:"count"`
	Of    int     `json:"of"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// A Backlog is what waits for a person now, whatever the period.
type Backlog struct {
	Waiting    int     `json:"waiting"`
	OldestWait float64 `json:"oldest_wait_seconds,omitzero"`
}

// A KindReport is the figures of one kind. A bundle counts under the kind of its first action.
type KindReport struct {
	Kind    action.Kind `json:"kind"`
	Figures `json:",inline"`
	Backlog `json:",inline"`
}

// A RoleReport pools the people who acted in one role.
type RoleReport struct {
	Role    lifecycle.Role `json:"role"`
	Figures `json:",inline"`
	Backlog `json:",inline"`
}

// An ApproverReport is one person's figures on one kind, with what the detector makes of their latest decisions.
type ApproverReport struct {
	Approver string      `json:"approver" doc:"A stable pseudonym, unless the operator turned names on."`
	Kind     action.Kind `json:"kind"`
	Figures  `json:",inline"`
	Status   string    `json:"status" enum:"too_little_data,clear,flagged" doc:"As of now, whatever the period."`
	Findings []Finding `json:"findings,omitempty"`
}

// A Finding is one sign that an approver may not be looking.
type Finding struct {
	Signal string `json:"signal"`
	Strong bool   `json:"strong" doc:"Enough to flag alone. The others are hints."`
	Reason string `json:"reason"`
}

// A ReasonCount is how often one kind was overridden in one way for one reason.
type ReasonCount struct {
	Kind    action.Kind `json:"kind"`
	Outcome string      `json:"outcome" enum:"edited,rejected,returned,undone"`
	Reason  string      `json:"reason,omitempty"`
	Count   int         `json:"count"`
}

// A DayReport is the figures of one day with any work.
type DayReport struct {
	Day     string `json:"day"`
	Figures `json:",inline"`
}

// A DecisionRecord is one person's decision, without the proposal's content.
type DecisionRecord struct {
	Seq      uint64            `json:"seq" doc:"Its entry in the audit log."`
	Proposal lifecycle.ID      `json:"proposal"`
	At       time.Time         `json:"at"`
	Class    string            `json:"class" enum:"decision,undo,drill,second_review"`
	Kind     action.Kind       `json:"kind"`
	Approver string            `json:"approver"`
	Role     lifecycle.Role    `json:"role"`
	Channel  lifecycle.Channel `json:"channel"`
	Outcome  string            `json:"outcome" enum:"approved,accepted,edited,rejected,returned,undone"`
	Reason   string            `json:"reason,omitempty"`
	Result   string            `json:"result,omitempty" enum:"caught,missed,agreed,disagreed" doc:"How a drill or a second review went."`
	Wait     float64           `json:"time_to_decide_seconds"`
	Review   *float64          `json:"review_seconds,omitempty"`
	Unopened bool              `json:"unopened,omitzero"`
	Hasty    bool              `json:"hasty,omitzero" doc:"Unopened, or decided in less time than a glance takes."`
}

// DecisionRecords is a page of decisions, the latest first.
type DecisionRecords struct {
	Items []DecisionRecord `json:"items"`
	Next  uint64           `json:"next,omitzero" doc:"Pass it as before to get the next page."`
}

// An Override pairs what the agent saw and advised with what the person did. It serves as a test case for the agent.
type Override struct {
	DecisionRecord `json:",inline"`
	Comment        string         `json:"comment,omitempty"`
	Title          string         `json:"title"`
	Agent          string         `json:"agent"`
	Mode           lifecycle.Mode `json:"mode"`
	// Proposed is the agent's own version, before any edit. Title and Facts go with it.
	Proposed lifecycle.Content `json:"proposed"`
	Facts    []lifecycle.Fact  `json:"facts,omitempty"`
	// Corrected is what the person approved instead, after an edit.
	Corrected []action.Action `json:"corrected,omitempty"`
}

// An Identity is the person behind a pseudonym.
type Identity struct {
	Approver string `json:"approver"`
	Person   string `json:"person"`
}
