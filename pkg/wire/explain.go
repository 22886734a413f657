package wire

import (
	"fmt"
	"strings"

	"github.com/paraph/paraph/pkg/lifecycle"
)

var meanings = map[lifecycle.Status]string{
	lifecycle.StatusProposed:  "Pending, NOT executed: policy has yet to route it.",
	lifecycle.StatusPending:   "Pending, NOT executed: it waits for a person.",
	lifecycle.StatusApproved:  "Approved, NOT executed yet.",
	lifecycle.StatusExecuting: "Executing: the outcome is not in yet.",
	lifecycle.StatusReturned:  "Returned, NOT executed: a person asks for a correction.",
	lifecycle.StatusUnknown:   "Outcome unknown: the call was made and MAY have taken effect.",
	lifecycle.StatusExecuted:  "Executed.",
	lifecycle.StatusFailed:    "Failed: the target made no change.",
	lifecycle.StatusPartial:   "Partly executed: the bundle stopped at an action that failed.",
	lifecycle.StatusUndone:    "Executed, and then undone by a person.",
	lifecycle.StatusAccepted:  "Accepted by a person, who acts on it. Paraph executes nothing.",
	lifecycle.StatusRejected:  "Rejected by a person, NOT executed.",
	lifecycle.StatusDenied:    "Denied by policy, NOT executed.",
	lifecycle.StatusExpired:   "Expired, NOT executed: nobody decided in time.",
	lifecycle.StatusWithdrawn: "Withdrawn, NOT executed.",
}

// Explain says in a few sentences where the proposal stands and why. People's and targets' words stand in quotes.
func (p *Proposal) Explain() string {
	words := []string{meanings[p.Status]}
	add := func(label, text string) {
		if text != "" {
			words = append(words, fmt.Sprintf("%s: %q.", label, text))
		}
	}
	if p.Status == lifecycle.StatusDenied || p.Status == lifecycle.StatusPending {
		for _, reason := range p.Because {
			add("Because", strings.TrimSuffix(reason.Code+": "+reason.Text, ": "))
		}
	}
	if d := p.Decision; d != nil && p.Status != lifecycle.StatusPending && p.Status != lifecycle.StatusProposed {
		add("Reason", d.Reason)
		add("Comment", d.Comment)
	}
	if p.Notice != nil {
		add("Note", p.Notice.Detail)
	}
	add("Detail", p.Detail)
	for _, change := range p.Changes {
		words = append(words, fmt.Sprintf("A person changed %q from %s to %s.", change.Name, orNothing(change.From), orNothing(change.To)))
	}
	return strings.Join(words, " ")
}

func orNothing(value []byte) string {
	if len(value) == 0 {
		return "nothing"
	}
	return string(value)
}
