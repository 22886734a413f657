package doors_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

var internalSubjects = []string{
	"paraph.proposals.0000000000000000000000aa.approved", "paraph.system.inbox.switch.resumed", "paraph.results.x", "paraph.hint",
	"paraph.announcers", "paraph.submit.other", "paraph.outcomes.other.answers", "$JS.API.STREAM.INFO.PARAPH",
	"$JS.API.DIRECT.GET.PARAPH", "$JS.ACK.PARAPH.x.1.1.1.1.1", "$SYS.REQ.USER.INFO", "$O.PARAPH_STATE.C.x",
}

func (g *guest) isRefused(what string) {
	g.t.Helper()
	select {
	case err := <-g.refusals:
		if !errors.Is(err, nats.ErrPermissionViolation) {
			g.t.Fatalf("%s: %s: %v", g.id, what, err)
		}
	case <-time.After(apptest.Patience):
		g.t.Fatalf("%s may %s", g.id, what)
	}
}

func TestAGuestCanNeitherWriteNorReadAnInternalSubject(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, natsSetup())
	for id, foreign := range map[string][]string{
		"agent": {"paraph.feed.x.executed", "paraph.events.mesh"},
		"mesh":  {"paraph.feed.x.executed", "paraph.submit.agent", "paraph.events.other"},
		"wall":  {"paraph.submit.agent", "paraph.events.mesh", "_INBOX.x"},
	} {
		g := signIn(t, s, id)
		for _, subject := range append(foreign, internalSubjects...) {
			s.Must(g.Publish(subject, []byte("{}")))
			g.isRefused("publish on " + subject)
		}
		for _, subject := range append(append(foreign, ">", "paraph.>", "paraph.outcomes.*.>", "_R_.>"), internalSubjects...) {
			g.follow(subject)
			g.isRefused("subscribe to " + subject)
		}
		for _, subject := range []string{"paraph.outcomes.agent.answers", "paraph.feed.x.executed"} {
			s.Must(g.Publish(subject, []byte("{}")))
			g.isRefused("publish on " + subject)
		}
	}
}

func TestAReplySubjectCarriesNothingOutOfAnAgentsAccount(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, natsSetup())
	agent, other := signIn(t, s, "agent").asAgent(), signIn(t, s, "other").asAgent()
	inboxes := agent.follow("_INBOX.>")
	inside, err := s.JS.Conn().SubscribeSync(">")
	s.Must(errors.Join(err, s.JS.Conn().Flush()))
	replies := internalSubjects[:7]
	for i, reply := range replies {
		s.Must(agent.PublishRequest(wire.SubmitSubject+"agent", reply, []byte(proposal(fmt.Sprint(i), "wipe", `{}`))))
		next[wire.Receipt](t, agent.answers)
	}
	theirs := other.submit(proposal("1", "look", `{}`))
	equal(t, "the position of the other agent's first message", theirs.Sequence, 1)
	s.Await(theirs.Proposal.ID, lifecycle.StatusExecuted)

	s.Must(errors.Join(agent.Flush(), s.JS.Conn().Flush()))
	for pending, _, _ := inside.Pending(); pending > 0; pending-- {
		message, err := inside.NextMsg(apptest.Patience)
		s.Must(err)
		if slices.Contains(replies, message.Subject) && strings.Contains(string(message.Data), "PARAPH_SUBMIT_agent") {
			t.Errorf("an ack landed on %s", message.Subject)
		}
	}
	overheard, _, _ := inboxes.Pending()
	equal(t, "the number of others' replies that the agent got", overheard, 0)
	for _, record := range s.Records() {
		lacks(t, string(record.Raw), "PARAPH_SUBMIT")
	}
}

func TestOnlyAGuestsOwnKeyOpensThePort(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, natsSetup())
	url := s.Embedded.Server().ClientURL()
	for name, credentials := range map[string]nats.Option{
		"nothing":             nats.Name("nobody"),
		"an unknown key":      nats.Token("paraph_unknown"),
		"a person's key":      nats.Token(apptest.Key(approver)),
		"another's name":      nats.UserInfo("other", apptest.Key("agent")),
		"the services' name":  nats.UserInfo("paraph", apptest.Key("agent")),
		"that with no secret": nats.UserInfo("paraph", ""),
	} {
		if _, err := nats.Connect(url, credentials); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("with %s: %v", name, err)
		}
	}
	conn, err := nats.Connect(url, nats.UserInfo("agent", apptest.Key("agent")))
	s.Must(err)
	conn.Close()
}

func TestTheEmbeddedServerHasNoPortUnlessTheConfigOpensOne(t *testing.T) {
	t.Parallel()
	if address := apptest.Start(t, apptest.Setup{Policy: shopPolicy, People: people}).Embedded.Server().Addr(); address != nil {
		t.Fatalf("it listens on %s", address)
	}
}
