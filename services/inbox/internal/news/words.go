package news

import (
	"strings"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// Contradicted is said when a target answers after a person has settled its outcome the other way.
const Contradicted = "A late answer contradicts how this was settled"

// Call says in a few words why a person should look at a proposal.
func Call(occasion wire.Occasion, p *lifecycle.Proposal) string {
	switch {
	case occasion == wire.OnReminded:
		return "Still waiting for a decision"
	case occasion == wire.OnEscalated:
		return "Overdue, and escalated"
	case occasion == wire.OnForwarded:
		return "Forwarded to you"
	case occasion == wire.OnUnknown:
		return "Outcome unknown"
	case occasion != wire.OnReported:
		return "Waiting for a decision"
	case p.Execution.Contradicted:
		return Contradicted
	case p.Status == lifecycle.StatusExecuted:
		return "Done automatically"
	case p.Status == lifecycle.StatusPartial:
		return "Stopped midway"
	}
	return "Failed"
}

// Amounts lists a proposal's amounts in words.
func Amounts(b *wire.Brief) string {
	amounts := make([]string, len(b.Amounts))
	for i, amount := range b.Amounts {
		amounts[i] = amount.String()
	}
	return strings.Join(amounts, " and ")
}

// TimeLayout writes a time for a reader whose zone is unknown.
const TimeLayout = "2 Jan 2006 15:04 MST"
