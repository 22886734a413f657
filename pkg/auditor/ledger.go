package auditor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// A ledger follows the log with no help from the lifecycle's commands, and keeps only what a later start depends on.
type ledger struct {
	open     map[lifecycle.ID]*account
	keys     map[string]*lifecycle.KeyAdded
	revoked  map[string]bool
	restored uint64
	counts   Counts
	// claims are yet to be checked against their tokens.
	claims []claim
}

// An account is what the log has said so far of one open proposal.
type account struct {
	status      lifecycle.Status
	requester   action.Requester
	environment string
	undo, trial bool
	// asked is set once nothing may run without a person, and escalated once a deadline has let another role decide.
	asked, escalated bool
	// digest and content are computed from the actions, not copied from the event.
	digest, content action.Digest
	approval        *approval
	// next is the action that may start. called is set while a call of it may have taken effect.
	next   int
	called bool
}

// An approval is the latest route, the yeses given under it, and their token once there is one.
type approval struct {
	// want is what the token must say, but for its approvers and expiry.
	want  lifecycle.Grant
	seats []lifecycle.Role
	// escalation is the role that may fill any seat once the proposal is escalated.
	escalation lifecycle.Role
	yeses      []lifecycle.Approver
	token      *lifecycle.Token
	claimed    bool
}

func newLedger() *ledger {
	return &ledger{open: map[lifecycle.ID]*account{}, keys: map[string]*lifecycle.KeyAdded{}, revoked: map[string]bool{}}
}

// take returns what is wrong with an event, or "". A false approval is no finding until a call rests on it, since
// the executor is there to refuse it.
func (l *ledger) take(e *lifecycle.Event) string {
	l.control(e)
	t, a := e.Type(), l.open[e.Proposal]
	if !t.InHistory() {
		return ""
	}
	if a == nil {
		a = &account{}
	}
	if !slices.Contains(t.From, a.status) {
		switch e.Data.(type) {
		case *lifecycle.Started, *lifecycle.Progressed, *lifecycle.Executed:
			return "it " + t.Verb + " with no approval in force"
		}
		return ""
	}
	if a.status == "" {
		l.open[e.Proposal] = a
		l.counts.Proposals++
	}
	a.review(e)
	wrong := l.execution(a, e)
	if status := e.Status(); status != "" {
		a.status = status
	}
	if !a.status.Open() {
		delete(l.open, e.Proposal)
	}
	return wrong
}

func (l *ledger) control(e *lifecycle.Event) {
	switch d := e.Data.(type) {
	case *lifecycle.KeyAdded:
		if l.keys[d.ID] == nil && d.Signs == e.Source {
			l.keys[d.ID] = d
		}
	case *lifecycle.KeyRevoked:
		l.revoked[d.ID] = true
	case *lifecycle.Restored:
		l.restored = e.Seq
	}
}

// review follows what is asked for and who says yes to it.
func (a *account) review(e *lifecycle.Event) {
	switch d := e.Data.(type) {
	case *lifecycle.Proposed:
		a.requester, a.environment = d.Requester, d.Environment
	case *lifecycle.UndoRequested:
		a.requester, a.environment, a.undo, a.asked = d.Requester, d.Environment, true, true
	case *lifecycle.Planted:
		a.trial = true
	case *lifecycle.Routed:
		a.approval = &approval{seats: d.Seats, escalation: d.Terms.EscalateTo, want: lifecycle.Grant{
			Proposal: e.Proposal, Digest: a.digest, Revision: d.Revision, Seal: lifecycle.Seal(a.content, &d.Route),
			Mode: d.Mode, Policy: d.Version,
		}}
		if d.Mode.Automatic() {
			a.approval.sign(d.Token, e.Seq)
		} else {
			a.asked = true
		}
	case *lifecycle.Escalated:
		a.escalated = true
	case *lifecycle.Voted:
		a.approval.count(&d.Decision)
	case *lifecycle.Approved:
		a.approval.count(&d.Decision)
		a.approval.sign(d.Token, e.Seq)
	case *lifecycle.Revoked, *lifecycle.Voided:
		a.approval, a.asked = nil, true
	}
	if e.Status() == lifecycle.StatusProposed {
		a.approval = nil
	}
	if version, ok := e.Version(); ok {
		computed := lifecycle.NewVersion(a.environment, a.requester, version.Content)
		a.digest, a.content = computed.Digest, computed.Hash
	}
}

// count adds a yes if it was given to what was routed.
func (ap *approval) count(d *lifecycle.Decision) {
	if ap != nil && d.Verdict.Yes() && d.Digest == ap.want.Digest && d.Revision == ap.want.Revision {
		ap.yeses = append(ap.yeses, lifecycle.Approver{Person: d.By.ID, For: d.For})
	}
}

func (ap *approval) sign(token *lifecycle.Token, seq uint64) {
	if ap != nil {
		ap.token, ap.want.Seq = token, seq
	}
}

// execution follows the calls.
func (l *ledger) execution(a *account, e *lifecycle.Event) string {
	var result *lifecycle.Result
	switch d := e.Data.(type) {
	case *lifecycle.Started:
		l.counts.Calls++
		wrong := a.outOfTurn(d)
		if a.called = true; wrong != "" {
			return wrong
		}
		return l.unapproved(a, e)
	case *lifecycle.Deferred:
		a.called = a.status == lifecycle.StatusUnknown
	case *lifecycle.Voided:
		// Its start may be in the gap that the restore left.
		a.called = a.called || e.Status() == lifecycle.StatusUnknown
	case *lifecycle.Progressed:
		result = &d.Result
	case *lifecycle.Executed:
		result = &d.Result
	case *lifecycle.Settled:
		a.next, a.called = d.Action+1, false
	}
	if result == nil {
		return ""
	}
	started := a.called && result.Action == a.next
	if a.next, a.called = result.Action+1, false; !started {
		return fmt.Sprintf("action %d has a result but no start", result.Action+1)
	}
	return ""
}

// outOfTurn holds a start to single use: each action once, in order, unless it is marked as the repeat of a call
// whose outcome is unknown.
func (a *account) outOfTurn(d *lifecycle.Started) string {
	switch {
	case d.Action < a.next, d.Action == a.next && a.called && (!d.Repeat || a.status != lifecycle.StatusUnknown):
		return fmt.Sprintf("action %d started a second time", d.Action+1)
	case d.Action > a.next:
		return fmt.Sprintf("action %d started before action %d was done", d.Action+1, a.next+1)
	}
	return ""
}

// unapproved checks all that a start needs except the token's own signature and content, for which it leaves a claim.
func (l *ledger) unapproved(a *account, e *lifecycle.Event) string {
	ap := a.approval
	if ap == nil || ap.token == nil || a.trial {
		return "it started with no token"
	}
	signer := lifecycle.ByInbox
	if ap.want.Mode.Automatic() {
		signer = lifecycle.ByPolicy
	}
	key := l.keys[ap.token.Key]
	switch {
	case key == nil || key.Signs != signer:
		return fmt.Sprintf("its token's key is not in the log as a key of the %s service", signer)
	case l.revoked[key.ID]:
		return "it started after its token's key was revoked"
	case ap.want.Seq < l.restored:
		return "it started on a token from before a restore"
	case !e.Time.Before(ap.token.Expires):
		return "it started after its token expired at " + ap.token.Expires.UTC().Format(time.RFC3339)
	case ap.claimed:
		return ""
	case ap.want.Mode.Automatic() && a.asked:
		return "it ran alone after it had become a person's to decide"
	}
	if ap.claimed = true; !a.escalated {
		ap.escalation = ""
	}
	l.claims = append(l.claims, claim{start: e.Seq, key: key, approval: *ap})
	if ap.want.Mode.Automatic() {
		l.counts.Automatic++
		return ""
	}
	l.counts.Approved++
	return a.unseated()
}

// unseated checks that enough different people said yes, and none to their own request.
func (a *account) unseated() string {
	ap := a.approval
	if ap.want.Mode != lifecycle.ActWithApproval {
		return fmt.Sprintf("it started, but in mode %.40q nothing runs", ap.want.Mode)
	}
	if needed := max(len(ap.seats), 1); len(ap.yeses) < needed {
		return fmt.Sprintf("it started with %d of the %d yeses that these arguments needed", len(ap.yeses), needed)
	}
	var people []string
	for _, yes := range ap.yeses {
		for _, person := range []string{yes.Person, yes.For} {
			switch {
			case person == "":
				continue
			case slices.Contains(people, person):
				return fmt.Sprintf("the yes of %.80q was counted twice", person)
			case !a.undo && (strings.EqualFold(person, strings.TrimSpace(a.requester.OnBehalfOf)) || person == a.requester.Agent):
				return fmt.Sprintf("%.80q approved their own request", person)
			}
			people = append(people, person)
		}
	}
	return ""
}
