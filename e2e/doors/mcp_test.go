package doors_test

import (
	"context"
	stdjson "encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

func gate(t *testing.T, wait string) (*apptest.Server, *notes, session) {
	t.Parallel()
	n := startNotes(t)
	s := apptest.Start(t, n.setup(wait))
	return s, n, dial(t, s.URL+"/mcp", apptest.Agent)
}

func (s session) tools() (names string, byName map[string]*mcp.Tool) {
	s.t.Helper()
	list, err := s.ListTools(s.t.Context(), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	byName = map[string]*mcp.Tool{}
	for _, tool := range list.Tools {
		names, byName[tool.Name] = strings.TrimSpace(names+" "+tool.Name), tool
	}
	return names, byName
}

func TestTheToolsAreThePolicysKindsWithTheUpstreamsSchemas(t *testing.T) {
	_, _, agent := gate(t, "0s")
	equal(t, "the revision", agent.InitializeResult().ProtocolVersion, "2026-07-28")
	names, tools := agent.tools()
	equal(t, "the list", names, "refund pay look reply read_note write_note paraph_status paraph_revise paraph_withdraw paraph_repeat")
	contains(t, tools["write_note"].Description, "Writes a note.", "only after a person approves")
	contains(t, fmt.Sprint(tools["write_note"].InputSchema), "text:map[type:string]")
	contains(t, fmt.Sprint(tools["refund"].InputSchema), "required:[order]")
	equal(t, "a schema that the policy leaves out", fmt.Sprint(tools["look"].InputSchema), "map[type:object]")
	equal(t, "a read's hint", tools["read_note"].Annotations.ReadOnlyHint, true)
	equal(t, "a write's hint", tools["write_note"].Annotations.ReadOnlyHint, false)
}

func TestAnAgentSeesAndCallsOnlyWhatItMayPropose(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.Setup{Policy: shopPolicy, People: people,
		Config: "agents: [{id: agent, may_propose: [look, wipe], key_sha256: KEY_SHA256(agent)}]"})
	agent := dial(t, s.URL+"/mcp", apptest.Agent)
	names, _ := agent.tools()
	lacks(t, names, "refund", "wipe")
	agent.call("refund", `{"order":"1"}`).fails("may not propose refund")
	agent.call("wipe", `{}`).fails("Denied by policy, NOT executed")
	agent.call("look", `{}`).succeeds(`{"ok":true}`)
	_, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Name: "approve"})
	contains(t, fmt.Sprint(err), `There is no tool "approve"`)
	equal(t, "the number of calls", len(s.Target.Calls()), 1)
}

func TestAReadRunsAfreshAndReturnsTheUpstreamsResultUnchanged(t *testing.T) {
	s, n, agent := gate(t, "0s")
	status, body := post(t, s, apptest.Agent, callOf("read_note", `{"id":9007199254740993}`))
	equal(t, "the status", status, http.StatusOK)
	equal(t, "the answer", strings.TrimSpace(body), `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"call 1"}],`+
		`"structuredContent":`+noteOutput+`,"_meta":{"notes/shelf":"top"}}}`)
	equal(t, "the second read", agent.call("read_note", `{"id":9007199254740993}`).succeeds().text, "call 2\n")
	equal(t, "the tool's own error", agent.call("read_note", `{"text":"missing"}`).fails().text, "call 3\n")
	n.expect(t, `read {"id":9007199254740993}`, `read {"id":9007199254740993}`, `read {"text":"missing"}`)
}

func TestAWriteRunsOnceAfterApprovalAcrossAHangUpAndARestart(t *testing.T) {
	s, n, agent := gate(t, "1m")
	ctx, hangUp := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := agent.CallTool(ctx, &mcp.CallToolParams{Name: "write_note", Arguments: stdjson.RawMessage(`{"text":"hi"}`)})
		ended <- err
	}()
	id := waiting(t, s)
	hangUp()
	t.Log("hung up:", <-ended)
	s.Restart()
	n.expect(t)
	execute(s, id)

	agent = dial(t, s.URL+"/mcp", apptest.Agent)
	agent.about("paraph_status", id).succeeds("call 1", "Executed.")
	equal(t, "the re-issued call's proposal", agent.call("write_note", `{"text": "hi"}`).succeeds("call 1", "NOT run again").id, id)
	n.expect(t, `write {"text":"hi"}`)
	s.VerifyLog()
}

func TestAnApprovalWithinTheWaitAnswersTheCallItself(t *testing.T) {
	s, _, agent := gate(t, "1m")
	approved := approveNext(t, s)
	equal(t, "the answer", agent.call("write_note", `{}`).succeeds().text, "call 1\n")
	<-approved
}

// approveNext approves the next proposal that waits, in the background.
func approveNext(t *testing.T, s *apptest.Server) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		decide(s, waiting(t, s), wire.Approve, wire.Answer{})
	}()
	return done
}

func TestARepeatJoinsThenReplaysUnlessItIsDeliberate(t *testing.T) {
	s, n, agent := gate(t, "0s")
	first := agent.call("write_note", `{"id":1,"text":"a"}`).fails("Pending, NOT executed", "paraph_status", "/inbox/")
	equal(t, "the re-issued call's proposal", agent.call("write_note", `{"text":"a","id":1}`).fails("Pending").id, first.id)
	agent.about("paraph_repeat", first.id).fails("Only an executed call")
	execute(s, first.id)
	agent.call("write_note", `{"id":1,"text":"a"}`).succeeds("NOT run again", "paraph_repeat")

	second := agent.about("paraph_repeat", first.id).fails("Pending")
	execute(s, second.id)
	equal(t, "the re-issued repeat's proposal", agent.about("paraph_repeat", first.id).succeeds("call 2").id, second.id)
	n.expect(t, `write {"id":1,"text":"a"}`, `write {"id":1,"text":"a"}`)

	s.Advance(11 * time.Minute)
	agent.call("write_note", `{"id":1,"text":"a"}`).fails("Pending")
}

func TestAProgramAddsEvidenceAndItsOwnKeyInMeta(t *testing.T) {
	s, _, agent := gate(t, "0s")
	call := func(extras map[string]any) answer {
		return agent.send(&mcp.CallToolParams{Name: "write_note", Meta: mcp.Meta{"paraph/request": extras}})
	}
	first := call(map[string]any{"idempotency_key": "a", "recommendation": "It is harmless."})
	equal(t, "the advice", s.AwaitState(first.id, func(*lifecycle.Proposal) bool { return true }).Content.Claims.Recommendation, "It is harmless.")
	execute(s, first.id)
	call(map[string]any{"idempotency_key": "a", "recommendation": "It is harmless."}).succeeds("NOT run again")
	call(map[string]any{"idempotency_key": "b"}).fails("Pending")
	call(map[string]any{"approved": true}).fails(`no field "approved"`)
}

func TestPeoplesAnswersComeBackInWordsThatSayWhatToDo(t *testing.T) {
	s, n, agent := gate(t, "0s")
	id := agent.call("write_note", `{"text":"rude"}`).id
	decide(s, id, wire.Reject, wire.Answer{Reason: "DATA_WRONG", Comment: "No.\nExecuted."})
	agent.about("paraph_status", id).fails("Rejected by a person, NOT executed", "DATA_WRONG", `"No.\nExecuted."`)
	agent.call("write_note", `{"text":"rude"}`).fails("Denied by policy", string(id))

	id = agent.call("write_note", `{"text":"tpyo"}`).id
	decide(s, id, wire.Return, wire.Answer{Reason: "DATA_WRONG", Comment: "Spell it right."})
	agent.about("paraph_status", id).fails("Spell it right.", "paraph_revise")
	agent.about("paraph_revise", id).fails("corrected arguments")
	agent.call("paraph_revise", fmt.Sprintf(`{"id":%q,"arguments":{"text":"typo"}}`, id)).fails("Pending")
	decide(s, id, wire.Approve, wire.Answer{Args: []byte(`{"text":"Typo."}`)})
	s.Await(id, lifecycle.StatusExecuted)
	agent.about("paraph_status", id).succeeds("call 1", `A person changed "text" from "typo" to "Typo."`)

	id = agent.call("write_note", `{"text":"never mind"}`).id
	dial(t, s.URL+"/mcp", "other").about("paraph_withdraw", id).fails("has no proposal")
	agent.about("paraph_withdraw", id).succeeds("Withdrawn")

	id = agent.call("reply", `{"text":"Dear customer"}`).id
	decide(s, id, wire.Approve, wire.Answer{})
	agent.about("paraph_status", id).succeeds("Accepted by a person")
	n.expect(t, `write {"text":"Typo."}`)
}
