package slackapp

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/visible"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/inbox/internal/news"
)

// The most characters of a line that is not part of what is approved, and of all that the agent says.
const (
	longestNote   = 300
	longestClaims = 1500
)

// fit returns the brief without its details, unless one message can show them whole and a modal can ask for what
// must be typed again.
func (a *app) fit(b *wire.Brief) *wire.Brief {
	if b.Details == nil || len(b.Details.Retype) < maxBlocks && a.layout(b).fits() {
		return b
	}
	return bare(b)
}

func bare(b *wire.Brief) *wire.Brief {
	without := *b
	news.Withhold(&without, cmp.Or(b.Withheld, wire.TooLarge))
	return &without
}

func (a *app) layout(b *wire.Brief) *message {
	m := &message{summary: b.Title}
	m.text(headline(b), a.standing(b))
	switch {
	case b.Details != nil:
		m.details(b)
	case b.Status != lifecycle.StatusPending:
	case b.Withheld == wire.Sensitive:
		m.text("This has sensitive arguments, so it is shown and approved only in Paraph.")
	default:
		m.text("This is too large to show whole here, so it is approved only in Paraph.")
	}
	m.buttons(b)
	m.note(fmt.Sprintf("%s · from %s · revision %d · %s", visible.Cut(b.Environment, 80), requester(b), b.Revision, b.Digest))
	return m
}

// outdated stands in for a message whose proposal has changed or come back.
func outdated(b *wire.Brief) *message {
	m := &message{summary: "This message is out of date."}
	m.text("This message is out of date: the proposal has changed, or has come back to the inbox.")
	m.add(slack.NewActionBlock("", openButton(b)))
	return m
}

func headline(b *wire.Brief) string {
	title := visible.Cut(b.Title, longestNote)
	if amounts := news.Amounts(b); amounts != "" {
		title += " · " + visible.Cut(amounts, longestNote)
	}
	return title
}

func requester(b *wire.Brief) string {
	if b.Agent != "" && b.OnBehalfOf != "" {
		return b.Agent + " for " + visible.Cut(b.OnBehalfOf, 80)
	}
	return visible.Cut(cmp.Or(b.Agent, b.OnBehalfOf, "a person"), 80)
}

// name returns what a person is called.
func (a *app) name(id string) string {
	if person := a.Person(id); person != nil {
		id = person.Person().Label()
	}
	return visible.Cut(id, 80)
}

// outcomes says what each status means for someone who was asked.
var outcomes = map[lifecycle.Status]string{
	lifecycle.StatusProposed:  "It is back with policy.",
	lifecycle.StatusReturned:  "It waits for the agent's correction.",
	lifecycle.StatusApproved:  "It is being carried out.",
	lifecycle.StatusExecuting: "It is being carried out.",
	lifecycle.StatusUnknown:   "The outcome is unknown. Check the target, then settle it in Paraph.",
	lifecycle.StatusExecuted:  "Done.",
	lifecycle.StatusFailed:    "It failed, and nothing was changed.",
	lifecycle.StatusPartial:   "It stopped midway: only some actions ran.",
	lifecycle.StatusUndone:    "It was done, and has been undone.",
	lifecycle.StatusAccepted:  "Paraph runs nothing: a person acts on it.",
	lifecycle.StatusRejected:  "Nothing ran.",
	lifecycle.StatusDenied:    "Policy denied it. Nothing ran.",
	lifecycle.StatusExpired:   "Nobody answered in time. Nothing ran.",
	lifecycle.StatusWithdrawn: "It was withdrawn. Nothing ran.",
}

// standing says in one line where a proposal stands.
func (a *app) standing(b *wire.Brief) string {
	switch {
	case b.Trial != nil:
		return "This was a " + trialName(b.Trial) + ". Nothing ran."
	case b.Status == lifecycle.StatusPending:
		return a.waiting(b)
	case b.Contradicted:
		return news.Contradicted + ". Check the target."
	case b.Mode == lifecycle.ActAndReport && b.Status == lifecycle.StatusExecuted:
		return "Done automatically. Acknowledge or undo it in Paraph."
	case b.Decision == nil || b.DecidedBy == nil || !decidedBy(b.Decision.Verdict, b.Status):
		return outcome(b)
	}
	verdict := string(b.Decision.Verdict)
	said := strings.ToUpper(verdict[:1]) + verdict[1:] + " by " + visible.Cut(b.DecidedBy.Label(), 80)
	if why := strings.TrimSpace(b.Decision.Reason + " " + b.Decision.Comment); why != "" {
		said += " (" + visible.Cut(why, longestNote) + ")"
	}
	return said + ". " + outcome(b)
}

func outcome(b *wire.Brief) string {
	text, nothingRan := strings.CutSuffix(outcomes[b.Status], "Nothing ran.")
	if nothingRan && mayHaveRun(b) {
		return text + "It may have run before Paraph was restored from a backup."
	}
	return outcomes[b.Status]
}

func mayHaveRun(b *wire.Brief) bool {
	return b.Notice != nil && b.Notice.Code == lifecycle.MayAlreadyHaveRun || b.Details != nil && b.Details.MayHaveRun
}

// decidedBy reports whether a status follows from the latest verdict, and not from something that came after it.
func decidedBy(verdict lifecycle.Verdict, status lifecycle.Status) bool {
	overtaken := []lifecycle.Status{lifecycle.StatusProposed, lifecycle.StatusDenied, lifecycle.StatusExpired, lifecycle.StatusWithdrawn}
	return verdict != "" && !slices.Contains(overtaken, status)
}

func trialName(t *wire.Trial) string { return strings.ReplaceAll(string(t.Kind), "_", " ") }

func (a *app) waiting(b *wire.Brief) string {
	text := "Waits for " + visible.Cut(lifecycle.JoinRoles(b.Roles), longestNote)
	if b.Votes > 0 {
		text += fmt.Sprintf(" (%d of %d have said yes)", b.Votes, len(b.Roles))
	}
	if !b.Deadline.IsZero() {
		text += ", due " + b.Deadline.Format(news.TimeLayout)
	}
	if b.Holder != "" {
		text += ". It is with " + a.name(b.Holder)
	}
	if mayHaveRun(b) {
		return text + ". It was restored from a backup and may already have run."
	}
	return text + ". Nothing has happened yet."
}

// details shows the exact actions, then what Paraph knows, and last what the agent says.
func (m *message) details(b *wire.Brief) {
	d := b.Details
	for i, step := range d.Steps {
		heading := "Action: " + string(step.Kind)
		if len(d.Steps) > 1 {
			heading = fmt.Sprintf("Action %d of %d: %s", i+1, len(d.Steps), step.Kind)
		}
		if step.Target != "" {
			heading += ", on " + step.Target
		}
		m.section(heading, members(step.Args))
	}
	if b.Status != lifecycle.StatusPending {
		return
	}
	m.section("Edited by a person", edits(d.Edits))
	for _, fact := range d.Facts {
		rows := members(fact.Value)
		if fact.Missing != "" {
			rows = []string{"Could not be read: " + fact.Missing}
		}
		m.section(fmt.Sprintf("Fact %s, read by Paraph from %s on %s", fact.Name, fact.Source, fact.At.Format(news.TimeLayout)), rows)
	}
	m.section("Why policy asks", reasons(b))
	m.section("Rejected before", rejections(d.Earlier))
	m.section("The agent says (Paraph has not checked this)", claims(d))
}

// members shows each value as its JSON, so that "100" differs from 100. A text of several lines is framed.
func members(value []byte) []string {
	var rows []string
	for name, member := range action.Members(value) {
		if lines := strings.Split(action.Text(member), "\n"); len(lines) > 1 {
			rows = append(rows, label(name))
			for _, line := range lines {
				rows = append(rows, frame+line)
			}
		} else {
			rows = append(rows, label(name)+" "+string(member))
		}
	}
	if rows == nil {
		return []string{string(value)}
	}
	return rows
}

var simpleName = regexp.MustCompile(`^[\w.-]+$`)

// label quotes a name that could pass for a value, a frame or a heading.
func label(name string) string {
	if !simpleName.MatchString(name) {
		name = string(action.Quote(name))
	}
	return "• " + name + ":"
}

func edits(changes []action.Change) (rows []string) {
	for _, c := range changes {
		rows = append(rows, fmt.Sprintf("%s %s → %s", label(c.Name), cmp.Or(string(c.From), "absent"), cmp.Or(string(c.To), "absent")))
	}
	return rows
}

func reasons(b *wire.Brief) (rows []string) {
	for _, reason := range b.Because {
		rows = append(rows, strings.TrimSuffix(reason.Code+": "+reason.Text, ": "))
	}
	if b.Notice != nil {
		rows = append(rows, strings.TrimSuffix(b.Notice.Code+": "+b.Notice.Detail, ": "))
	}
	return rows
}

func rejections(earlier []lifecycle.Rejection) (rows []string) {
	for _, r := range earlier {
		rows = append(rows, visible.Cut(fmt.Sprintf("%s, %s: %s %s", r.At.Format(news.TimeLayout), r.By.Label(), r.Reason, r.Comment), longestNote))
	}
	return rows
}

// claims cuts the agent's words where they are long, since they are not what is approved.
func claims(d *wire.Details) []string {
	var rows []string
	add := func(what, text string) {
		if text != "" {
			rows = append(rows, visible.Cut(what+": "+text, longestNote))
		}
	}
	add("Warnings", strings.Join(d.Claims.Flags, ", "))
	for _, e := range d.Claims.Evidence {
		add(strings.TrimSuffix("Evidence from "+e.Source, " from "), e.Text)
	}
	add("Advice", d.Claims.Recommendation)
	add("Confidence", string(d.Claims.Confidence))
	for i, size := 0, 0; i < len(rows); i++ {
		if size += len(rows[i]); size > longestClaims {
			rows = append(rows[:i], "The rest is in Paraph.")
			break
		}
	}
	if d.AdviceHidden {
		rows = append(rows, "Its advice is hidden. You can ask for it in Paraph.")
	}
	return rows
}
