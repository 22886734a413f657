package wire

import (
	"cmp"
	"fmt"

	"github.com/paraph/paraph/pkg/action"
)

// Flagged is the status of an approver whom the detector flags.
const Flagged = "flagged"

// noValue stands for a figure that cannot be told.
const noValue = "–"

// Percent writes a ratio for people. It never rounds to 0% or 100% what is neither.
func Percent(ratio *float64) string {
	switch {
	case ratio == nil:
		return noValue
	case *ratio > 0.99 && *ratio < 1 || *ratio > 0 && *ratio < 0.01:
		return fmt.Sprintf("%.1f%%", min(max(*ratio*100, 0.1), 99.9))
	}
	return fmt.Sprintf("%.0f%%", *ratio*100)
}

// Seconds writes a length of time for people, in the largest unit that suits it.
func Seconds(seconds *float64) string {
	const minute, hour, day = 60, 3600, 86400
	if seconds == nil {
		return noValue
	}
	switch s := *seconds; {
	case s < 9.95:
		return fmt.Sprintf("%.1f s", s)
	case s < 100:
		return fmt.Sprintf("%.0f s", s)
	case s < 100*minute:
		return fmt.Sprintf("%.0f min", s/minute)
	case s < 2*day:
		return fmt.Sprintf("%.0f h", s/hour)
	default:
		return fmt.Sprintf("%.0f days", s/day)
	}
}

// Interval writes the share's interval, as in "47–87%".
func (s Share) Interval() string {
	if s.High < 0.1 {
		return fmt.Sprintf("%.1f–%.1f%%", s.Low*100, s.High*100)
	}
	return fmt.Sprintf("%.0f–%.0f%%", s.Low*100, s.High*100)
}

func (s Share) String() string {
	return fmt.Sprintf("%d of %d (95%% interval %s)", s.Count, s.Of, s.Interval())
}

func (r *Rehearsal) String() string {
	return fmt.Sprintf("Replayed over the latest %d proposals, it saves %d prompts and leaves %d. Of those that a person overrode, %d would have run alone.",
		r.Proposals, r.PromptsSaved, r.PromptsLeft, len(r.Missed))
}

// ActionLines returns each action as its kind and arguments.
func ActionLines(actions []action.Action) []string {
	lines := make([]string, len(actions))
	for i, a := range actions {
		lines[i] = string(a.Kind) + " " + string(a.Args)
	}
	return lines
}

// ChangeLines returns each argument that an edit changed, as "name: old → new".
func (o *Override) ChangeLines() (lines []string) {
	if o.Corrected == nil {
		return nil
	}
	for _, c := range action.Diff(o.Proposed.Actions, o.Corrected) {
		lines = append(lines, c.Name+": "+cmp.Or(string(c.From), "absent")+" → "+cmp.Or(string(c.To), "absent"))
	}
	return lines
}

// FactLines returns each fact as "name: value".
func (o *Override) FactLines() []string {
	lines := make([]string, len(o.Facts))
	for i, fact := range o.Facts {
		lines[i] = fact.Name + ": " + cmp.Or(fact.Missing, string(fact.Value))
	}
	return lines
}

// EvidenceLines returns each piece of the agent's evidence as "source: text".
func (o *Override) EvidenceLines() []string {
	lines := make([]string, len(o.Proposed.Claims.Evidence))
	for i, e := range o.Proposed.Claims.Evidence {
		if lines[i] = e.Text; e.Source != "" {
			lines[i] = e.Source + ": " + e.Text
		}
	}
	return lines
}
