package channels_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// outside is all three channels.
type outside struct {
	slack *workspace
	mail  *postOffice
	hook  *receiver
}

func newOutside(t *testing.T) outside {
	return outside{newWorkspace(t), newPostOffice(t, "none"), newReceiver(t)}
}

func (o outside) config() string {
	return strings.Join([]string{o.slack.config(rooms), o.mail.config(atOnce), o.hook.config(""), taskSystems}, "\n")
}

// heard returns every byte that has left Paraph.
func (o outside) heard() string {
	var all strings.Builder
	for _, c := range o.slack.all() {
		all.WriteString(c.raw)
	}
	for _, d := range o.hook.attempts.all() {
		all.WriteString(d.raw)
	}
	fmt.Fprint(&all, o.mail.all())
	return all.String()
}

func TestASensitiveArgumentStaysOutOfEveryChannelWhereverItIsRepeated(t *testing.T) {
	t.Parallel()
	const iban, spaced, corrected = "DE02120300000000202051", "de02 1203 0000 0000 2020 51", "DE89370400440532013000"
	o := newOutside(t)
	s := start(t, o.config())
	propose := func(payee string) *wire.Proposal {
		p, err := s.Submit(apptest.Agent, wire.Request{
			Kind: "pay", Args: fmt.Appendf(nil, `{"iban":%q,"payee":%q,"memo":"to %s"}`, iban, payee, spaced),
			Claims: lifecycle.Claims{Evidence: []lifecycle.Evidence{{Source: iban, Text: iban}}, Recommendation: iban, Flags: []string{iban}},
		})
		s.Must(err)
		o.mail.to("sam", p.URL)
		return p
	}
	rejected := propose("owner of " + spaced)
	message := o.slack.post("CSUPPORT", rejected.ID, "sensitive arguments", "[reject][open]")
	wantNotIn(t, message.String(), "[approve]")
	o.slack.interact(s.URL, clicking("USAM", message, "approve"))
	o.slack.whisper("USAM", "shown only in Paraph")
	o.slack.interact(s.URL, clicking("USAM", message, "reject"))
	o.slack.interact(s.URL, submitting("USAM", o.slack.modal("reject"), "OTHER", iban+" is closed"))
	o.slack.update(message, "Rejected by sam (OTHER)")

	failed := propose("ACME")
	o.slack.post("CSUPPORT", failed.ID, "Pay ACME")
	edited := s.decide("sam", wire.Approve, failed, wire.Answer{Args: fmt.Appendf(nil, `{"iban":%q,"payee":"ACME"}`, corrected), Comment: corrected})
	s.Approve("sam", edited)
	o.hook.of(failed.ID, wire.OnReported)
	o.mail.to("sam", "Failed")
	s.awaitBacklog(0)
	wantNotIn(t, o.heard(), iban, corrected, "1203 0000", "202051")
}

func TestAnArgumentThatBecomesSensitiveLeavesTheMessagesThatShowedIt(t *testing.T) {
	t.Parallel()
	o := newOutside(t)
	s := start(t, o.config())
	s.SetPolicy(strings.NewReplacer("sensitive: [iban]", "", "Pay {payee}", "Pay {iban}").Replace(policy))
	p := s.Propose("pay", `{"iban":"DE02120300000000202051","payee":"ACME"}`)
	message := o.slack.post("CSUPPORT", p.ID, "DE02120300000000202051")
	s.SetPolicy(policy)
	wantNotIn(t, o.slack.update(message, "out of date").raw+o.hook.of(p.ID, wire.OnUpdated).raw, "DE0212")
}

func TestADrillLooksLikeAnyProposalAndOnlyItsJudgeLearnsHowItWent(t *testing.T) {
	t.Parallel()
	o := newOutside(t)
	s := start(t, o.config())
	varying := regexp.MustCompile(`[0-9a-z]{24}(-\d+-\w+)?|\d{4}-[\d-]+T[\d:.]+Z|"sequence":\d+`)
	look := func(id lifecycle.ID) string {
		return varying.ReplaceAllString(o.slack.post("CSUPPORT", id).raw+o.mail.to("sam", string(id)).body+o.hook.of(id, wire.OnPending).raw, "")
	}
	p := s.refund("1", 5)
	genuine := look(p.ID)
	inSlack := s.drill(p.ID)
	if drill := look(inSlack); drill != genuine {
		t.Errorf("a drill:\n%s\na proposal:\n%s", drill, genuine)
	}
	message := o.slack.post("CSUPPORT", inSlack)
	o.slack.interact(s.URL, clicking("USAM", message, "approve"))
	o.slack.whisper("USAM", "This was a drill, and nothing ran. The amount was ten times the order.")
	ended := o.hook.of(inSlack, wire.OnEnded)
	wantNotIn(t, o.slack.update(message, "This was a drill").String()+ended.raw, "by sam", `"sam"`, "accepted", "approved")
	if got := o.hook.story(inSlack); got != "pending/pending ended/withdrawn " {
		t.Errorf("got %q", got)
	}

	receipt, err := s.report("flow", wire.Reject, o.hook.of(s.drill(p.ID), wire.OnPending), wire.TaskAnswer{Person: "sam", Reason: "DATA_WRONG"})
	if err != nil || receipt.Trial == nil || receipt.Trial.Explanation == "" || len(s.Target.Calls()) > 0 {
		t.Errorf("got %+v, %v, with calls %v", receipt, err, s.Target.Calls())
	}
}

func TestALateAnswerThatContradictsAPersonIsReported(t *testing.T) {
	t.Parallel()
	o := newOutside(t)
	s := start(t, o.config())
	p := s.Await(s.Propose("flaky", `{}`).ID, lifecycle.StatusUnknown)
	message := o.slack.post("CSUPPORT", p.ID)
	s.decide("sam", wire.Settle, p, wire.Answer{Outcome: wire.Failed, Comment: "It is not there."})
	s.Must(s.Bus.Emit(t.Context(), lifecycle.ByExecutor, p.ID, &lifecycle.Late{Result: lifecycle.Result{Done: true}}))
	o.mail.to("sam", "A late answer contradicts")
	o.slack.update(message, "A late answer contradicts")
	wantIn(t, o.hook.of(p.ID, wire.OnReported).raw, `"contradicted":true`)
}
