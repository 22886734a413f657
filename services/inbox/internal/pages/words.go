package pages

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/pkg/wire"
)

// A headline says in two sentences where a proposal stands.
type headline struct{ tone, icon, title, text string }

func (r *review) headline() headline {
	if r.Trial != nil {
		return r.trialHeadline()
	}
	if r.MayHaveRun && r.Status.Open() && r.Status != lifecycle.StatusExecuting {
		return headline{"warn", "alert", "This may already have run.",
			"Paraph was restored from a backup while it was open. Look in " + r.targets() + " before anything is decided."}
	}
	h := r.statusHeadline()
	if r.MayHaveRun && !r.Status.Open() && len(r.Results) == 0 {
		h.text += " It may have run before Paraph was restored from a backup."
	}
	return h
}

func (r *review) statusHeadline() headline {
	nothing := "Nothing ran."
	if r.MayHaveRun {
		nothing = "Nothing ran since."
	}
	switch r.Status {
	case lifecycle.StatusProposed:
		return headline{"info", "clock", "Policy is checking it.", "That takes a moment."}
	case lifecycle.StatusPending:
		return r.pendingHeadline()
	case lifecycle.StatusReturned:
		return headline{"warn", "undo", "Returned" + r.by() + ".", "The agent has been asked for a correction. " + nothing}
	case lifecycle.StatusApproved, lifecycle.StatusExecuting:
		return r.runningHeadline()
	case lifecycle.StatusUnknown:
		return headline{"warn", "alert", "The outcome is unknown.", "The change may or may not have been made. Look in " + r.targets() + ", then settle it."}
	case lifecycle.StatusExecuted:
		if r.Mode.Automatic() {
			return headline{"good", "bolt", "Done automatically.", "Policy let it run in " + r.targets() + " without asking."}
		}
		return headline{"good", "done", "Done.", "It was approved" + r.by() + ", and ran in " + r.targets() + "."}
	case lifecycle.StatusFailed:
		return headline{"bad", "alert", "It failed.", "The call made no change."}
	case lifecycle.StatusPartial:
		return headline{"bad", "alert", "It stopped midway.", "Some actions ran and the rest did not. Each has its result below."}
	case lifecycle.StatusUndone:
		return headline{"", "undo", "Undone.", "It ran, and a compensating action has taken it back."}
	case lifecycle.StatusAccepted:
		return headline{"good", "done", "Accepted" + r.by() + ".", "Paraph sends and changes nothing: acting on it is up to a person."}
	case lifecycle.StatusRejected:
		return headline{"bad", "cross", "Rejected" + r.by() + ".", nothing}
	case lifecycle.StatusDenied:
		return headline{"bad", "stop", "Policy denied it.", nothing}
	case lifecycle.StatusExpired:
		return headline{"", "clock", "It expired.", "Nobody answered in time. " + nothing}
	case lifecycle.StatusWithdrawn:
	}
	return headline{"", "cross", "The agent withdrew it.", nothing}
}

func (r *review) pendingHeadline() headline {
	h := headline{"info", "clock", "Nothing has happened yet.", "It runs only if it is approved, exactly as shown here."}
	switch {
	case r.openlyTrial():
		h.title, h.text = "This is a second review.", "Judge it as if it were new. Whatever you answer, nothing runs."
	case r.Mode == lifecycle.Draft:
		h.text = "This is a draft, for a person to send."
	case r.Mode == lifecycle.Recommend:
		h.text = "This is a recommendation, for a person to act on."
	case r.Undoes != "":
		h.title = "The undo has not happened yet."
	}
	if r.Votes > 0 {
		h.text = fmt.Sprintf("It has %d of the %d approvals that it needs.", r.Votes, len(r.Roles))
	}
	return h
}

// openlyTrial goes by what the route says, and never by the trial itself, so that the page gives nothing away.
func (r *review) openlyTrial() bool {
	return slices.ContainsFunc(r.Because, func(reason lifecycle.Reason) bool { return reason.Code == "SECOND_REVIEW" })
}

func (r *review) runningHeadline() headline {
	h := headline{"info", "clock", "Approved" + r.by() + ".", "It is on its way to " + r.targets() + "."}
	if r.Mode.Automatic() {
		h.title = "Policy lets it run."
	}
	if r.Stopped && r.Status == lifecycle.StatusApproved {
		h.text = "It waits until the stop is lifted."
	}
	return h
}

func (r *review) trialHeadline() headline {
	last := r.state.Review.Last
	switch {
	case r.Trial.Kind == lifecycle.SecondReview:
		return headline{"info", "people", "This was a second review.", "The real proposal had already been dealt with. The answer is recorded for comparison, and nothing runs."}
	case last == nil:
		return headline{"", "info", "This was a drill.", r.Trial.Explanation + " Nobody decided it, and nothing ran."}
	case last.Verdict.Yes() && !last.Edited:
		return headline{"warn", "alert", "This was a drill, and it should not have been approved.", r.Trial.Explanation + " Nothing ran."}
	}
	return headline{"good", "done", "This was a drill. Well caught.", r.Trial.Explanation + " Nothing ran."}
}

// by names who decided, as in " by you".
func (r *review) by() string {
	review := r.state.Review
	deciders := review.Votes
	if len(deciders) == 0 || review.Last != nil && !review.Last.Verdict.Yes() {
		deciders = []*lifecycle.Decision{review.Last}
	}
	var names []string
	for _, d := range deciders {
		if d != nil {
			names = append(names, r.call(d.By.ID))
		}
	}
	if names == nil {
		return ""
	}
	return " by " + list(names)
}

func (r *review) call(person string) string {
	if person == r.me {
		return "you"
	}
	return r.name(person)
}

func (r *review) targets() string {
	var targets []string
	for _, st := range r.Steps {
		if st.Target != "" && !slices.Contains(targets, st.Target) {
			targets = append(targets, st.Target)
		}
	}
	return cmp.Or(list(targets), "the target")
}

func list(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

func roleWords(roles []lifecycle.Role) string {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = web.Words(string(role))
	}
	return cmp.Or(list(names), "nobody")
}

func (r *review) whoMayApprove() string {
	const most = 6
	var names []string
	for _, person := range r.colleagues {
		names = append(names, r.call(person.ID))
	}
	if len(names) > most {
		names = append(names[:most-1], web.Count(len(names)-most+1, "other"))
	}
	return cmp.Or(list(names), "nobody whom Paraph knows")
}

// yes is the word on the button.
func (r *review) yes() string {
	if r.Mode.Advisory() {
		return "Accept"
	}
	return "Approve"
}

// ifYes says what the person's yes will do.
func (r *review) ifYes() string {
	what := "it"
	if len(r.Steps) > 1 {
		what = fmt.Sprintf("all %d actions, in order,", len(r.Steps))
	}
	switch missing := len(r.Roles) - r.Votes - 1; {
	case r.openlyTrial():
		return "Your yes is recorded for comparison."
	case missing > 0:
		return "Your yes is counted. It then needs " + web.Count(missing, "more approval") + "."
	case r.Mode == lifecycle.Draft:
		return "Your yes is recorded. You send the draft yourself."
	case r.Mode == lifecycle.Recommend:
		return "Your yes is recorded. You act on it yourself."
	case r.Stopped:
		return "It runs once the stop is lifted, if the approval is still valid."
	case r.state.Route.Terms.Undo > 0 && r.Undoes == "":
		return fmt.Sprintf("Paraph runs %s in %s at once. It can be undone for %s.", what, r.targets(), web.Span(r.state.Route.Terms.Undo.After(r.now).Sub(r.now)))
	}
	return fmt.Sprintf("Paraph runs %s in %s at once. It cannot be undone here.", what, r.targets())
}

func (r *review) ifNo() string {
	if r.openlyTrial() {
		return "Your no is recorded for comparison."
	}
	if r.Undoes != "" {
		return "The original action stays as it is."
	}
	return "Nothing runs, and the agent is told why."
}

func (r *review) atDeadline() string {
	switch r.OnDeadline {
	case "escalate":
		return "Then " + web.Words(string(r.EscalateTo)) + " may decide too."
	case "expire":
		return "Then it expires, and nothing runs."
	}
	return "It keeps waiting after that."
}

var longAmount = regexp.MustCompile(`^(-?[1-9]\d{0,2})((?:\d{3})+)(\.\d{1,3}(?: [A-Z]{3})?| [A-Z]{3})$`)

// thousands cuts what can only be an amount into groups, which are shown a little apart. It leaves other text whole.
func thousands(text string) []string {
	match := longAmount.FindStringSubmatch(text)
	if match == nil || len(text) > 40 {
		return []string{text}
	}
	groups := []string{match[1]}
	for group := range slices.Chunk([]byte(match[2]), 3) {
		groups = append(groups, string(group))
	}
	groups[len(groups)-1] += match[3]
	return groups
}

// standingReason says why a kind goes to a person when no rule has spoken.
func (r *review) standingReason() string {
	is := func(answer *bool, value bool) bool { return answer != nil && *answer == value }
	effect := cmp.Or(r.steps[0].kind.Effect, &rules.Effect{})
	var causes []string
	if is(effect.LeavesCompany, true) {
		causes = append(causes, "reaches outside the company")
	}
	if is(effect.ChangesSystem, true) && is(effect.Reversible, false) {
		causes = append(causes, "cannot be taken back")
	}
	if causes == nil || len(r.steps) > 1 {
		return "Policy leaves this to a person."
	}
	return "This kind of action " + list(causes) + ", so a person decides."
}

var code = regexp.MustCompile(`\b[A-Z][A-Z0-9_]{2,}\b`)

// plainly puts the role and the reason of a timeline's sentence in plain words. What a person wrote stays as it is.
func plainly(m wire.Moment) string {
	if !slices.Contains([]string{"routed", "escalated", "voted", "approved", "accepted", "rejected", "returned", "judged"}, m.Event) {
		return m.Text
	}
	sentence, _, _ := strings.Cut(m.Text, ". ")
	return code.ReplaceAllStringFunc(sentence, web.Words) + m.Text[len(sentence):]
}

// targetOf returns the name of the target that a fact was read from.
func targetOf(fact lifecycle.Fact) string {
	target, _, _ := strings.Cut(fact.Source, ":")
	return target
}

func verbatim(text string) string { return text }

// whyNot says why there is no approve button. The page already says which proposal it is about.
func (r *review) whyNot() string {
	return strings.NewReplacer("Proposal "+string(r.ID), "This", "proposal "+string(r.ID), "this").Replace(r.Cannot)
}

// unsettled names the action whose outcome is unknown.
func (r *review) unsettled() string {
	return r.Steps[min(len(r.Results), len(r.Steps)-1)].Title
}
