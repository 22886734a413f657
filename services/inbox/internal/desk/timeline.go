package desk

import (
	"fmt"
	"strings"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// timeline tells a proposal's history. A trial reads like any other proposal until it is judged.
func timeline(events []*lifecycle.Event) []wire.Moment {
	moments := make([]wire.Moment, 0, len(events))
	for _, e := range events {
		if planted, ok := e.Data.(*lifecycle.Planted); ok {
			moments = append(moments,
				moment(e, &lifecycle.Proposed{Requester: planted.Requester}), moment(e, &lifecycle.Routed{Route: planted.Route}))
		} else if e.Type().InHistory() {
			moments = append(moments, moment(e, e.Data))
		}
	}
	return moments
}

func moment(e *lifecycle.Event, data lifecycle.Payload) wire.Moment {
	by, text := tell(data)
	return wire.Moment{At: e.Time, Event: (&lifecycle.Event{Data: data}).Type().Verb, By: by, Text: strings.TrimSpace(text)}
}

// tell says who did what.
func tell(data lifecycle.Payload) (by, text string) {
	switch d := data.(type) {
	case *lifecycle.Proposed:
		return d.Requester.Agent, "Proposed."
	case *lifecycle.Revised:
		return "", "The agent sent a correction."
	case *lifecycle.Withdrawn:
		return "", "Withdrawn. " + d.Reason
	case *lifecycle.Routed:
		if d.Mode.Automatic() {
			return "", "Policy lets it run without a person."
		}
		return "", "Policy asks for " + lifecycle.JoinRoles(d.Seats) + "."
	case *lifecycle.Denied:
		return "", "Policy denied it. " + words(d.Because)
	case *lifecycle.Recalled:
		return "", d.Detail
	case *lifecycle.Edited:
		return d.By.Label(), "Changed the arguments."
	case *lifecycle.Claimed:
		return d.Person, "Claimed it."
	case *lifecycle.Forwarded:
		return d.By.Label(), fmt.Sprintf("Forwarded it to %s. %s", d.Person, d.Comment)
	case *lifecycle.Released:
		return d.By.Label(), "Released it."
	case *lifecycle.Reminded:
		return "", "Still waiting."
	case *lifecycle.Escalated:
		return "", fmt.Sprintf("The deadline passed, so %s may decide too.", d.To)
	case *lifecycle.Expired:
		return "", "Nobody answered in time. Nothing ran."
	case *lifecycle.Revoked:
		return d.By.Label(), "Took the approval back. " + d.Comment
	case *lifecycle.Acknowledged:
		return d.By.Label(), "Acknowledged it."
	case *lifecycle.UndoRequested:
		return d.Undoes.Decision.By.Label(), fmt.Sprintf("Asked to undo proposal %s.", d.Undoes.Of)
	case *lifecycle.Voided:
		return "", "Restored from a backup. It may already have run."
	}
	if decision, ok := (&lifecycle.Event{Data: data}).Decision(); ok {
		return decision.By.Label(), tellDecision(decision)
	}
	return tellExecution(data)
}

func tellDecision(d *lifecycle.Decision) string {
	text := fmt.Sprintf("%s as %s", d.Verdict, d.Role)
	if d.For != "" {
		text += ", standing in for " + d.For
	}
	if d.Reason != "" {
		text += ": " + d.Reason
	}
	return strings.ToUpper(text[:1]) + text[1:] + ". " + d.Comment
}

func tellExecution(data lifecycle.Payload) (by, text string) {
	switch d := data.(type) {
	case *lifecycle.Refused:
		return "", "The executor did not run it. " + d.Detail
	case *lifecycle.Started:
		if d.Attempt > 1 {
			return "", fmt.Sprintf("Called %s again, attempt %d.", d.Target, d.Attempt)
		}
		return "", fmt.Sprintf("Called %s.", d.Target)
	case *lifecycle.Deferred:
		return "", "Nothing was changed, and it will be tried again. " + d.Detail
	case *lifecycle.Progressed:
		return "", fmt.Sprintf("Action %d is done. %s", d.Action+1, d.Detail)
	case *lifecycle.Executed:
		return "", "Done. " + d.Detail
	case *lifecycle.Failed:
		return "", fmt.Sprintf("Action %d made no change. %s", d.Action+1, d.Detail)
	case *lifecycle.Unknown:
		return "", "The outcome is unknown. " + d.Detail
	case *lifecycle.Late:
		return "", fmt.Sprintf("A late answer says that action %d %s. %s", d.Action+1, effect(d.Done), d.Detail)
	case *lifecycle.Settled:
		return d.SettledBy, fmt.Sprintf("Found that action %d %s. %s", d.Action+1, effect(d.Done), d.Detail)
	}
	return "", ""
}

func effect(done bool) string {
	if done {
		return "took effect"
	}
	return "made no change"
}
