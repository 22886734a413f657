// Package doors_test tries the agents' doors on the real server, with real clients.
package doors_test

import (
	"context"
	stdjson "encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

const approver = "ada-approver"

var people = map[string]string{approver: "LEAD"}

const policyHead = `
roles: {LEAD: {}}
reasons: {reject: [DATA_WRONG]}
actions:
`

const shopPolicy = policyHead + `
  refund:
    title: Refund order {order}
    args: {type: object, required: [order], properties: {order: {type: string}, cents: {type: integer}}}
    mode: act_with_approval
    approver: LEAD
    run: {target: shop, post: "/refunds/{order}"}
  pay:
    args: {type: object, properties: {iban: {type: string}}}
    sensitive: [iban]
    mode: act_with_approval
    approver: LEAD
    run: {target: shop, post: "/pay/{iban}"}
  look:
    mode: allow
    run: {target: shop, post: /look}
  reply: {mode: draft, approver: LEAD}
  wipe: {mode: deny}
`

const notesPolicy = shopPolicy + `
  read_note:
    mode: allow
    run: {target: notes, tool: read}
  write_note:
    mode: act_with_approval
    approver: LEAD
    run: {target: notes, tool: write}
`

// notes is an MCP server for Paraph to stand in front of.
type notes struct {
	*mcp.Server
	url string

	mu    sync.Mutex
	calls []string
}

const (
	noteSchema = `{"type":"object","properties":{"id":{"type":"integer","maximum":9223372036854775807},"text":{"type":"string"}}}`
	noteOutput = `{"id":9007199254740993}`
)

func startNotes(t testing.TB) *notes {
	n := &notes{Server: mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)}
	n.offer("read", "Reads a note.")
	n.offer("write", "Writes a note.")
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return n.Server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}))
	t.Cleanup(server.Close)
	n.url = server.URL
	return n
}

func (n *notes) offer(name, description string) {
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: stdjson.RawMessage(noteSchema), OutputSchema: stdjson.RawMessage(`{"type":"object"}`)}
	n.AddTool(tool, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.calls = append(n.calls, fmt.Sprintf("%s %.200s", name, r.Params.Arguments))
		return &mcp.CallToolResult{
			Content:           []mcp.Content{&mcp.TextContent{Text: fmt.Sprint("call ", len(n.calls))}},
			StructuredContent: stdjson.RawMessage(noteOutput), Meta: mcp.Meta{"notes/shelf": "top"},
			IsError: strings.Contains(string(r.Params.Arguments), "missing"),
		}, nil
	})
}

func (n *notes) expect(t *testing.T, calls ...string) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.calls, calls) {
		t.Fatalf("the MCP server got %q, want %q", n.calls, calls)
	}
}

func (n *notes) setup(wait string) apptest.Setup {
	return apptest.Setup{Policy: notesPolicy, People: people, Agents: []string{"other"}, Config: fmt.Sprintf(`
doors: {mcp: {wait: %s}}
targets:
  shop: {http: {url: TARGET_URL}}
  notes: {mcp: {url: %q}}`, wait, n.url)}
}

// bearer adds a key to each request.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// A session is the Go SDK's client.
type session struct {
	*mcp.ClientSession
	t testing.TB
}

func connect(t testing.TB, transport mcp.Transport) session {
	t.Helper()
	opened, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { opened.Close() })
	return session{opened, t}
}

func dial(t testing.TB, url, agent string) session {
	t.Helper()
	return connect(t, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(apptest.Key(agent))}})
}

// An answer is a tool's result.
type answer struct {
	*mcp.CallToolResult
	t      testing.TB
	text   string
	id     lifecycle.ID
	status lifecycle.Status
}

func (s session) call(tool, arguments string) answer {
	s.t.Helper()
	return s.send(&mcp.CallToolParams{Name: tool, Arguments: stdjson.RawMessage(arguments)})
}

func (s session) about(tool string, id lifecycle.ID) answer {
	s.t.Helper()
	return s.call(tool, fmt.Sprintf(`{"id":%q}`, id))
}

func (s session) send(params *mcp.CallToolParams) answer {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), params)
	if err != nil {
		s.t.Fatal(err)
	}
	a := answer{CallToolResult: result, t: s.t}
	for _, content := range result.Content {
		a.text += content.(*mcp.TextContent).Text + "\n"
	}
	if p, ok := result.Meta["paraph/proposal"].(map[string]any); ok {
		a.id, a.status = lifecycle.ID(p["id"].(string)), lifecycle.Status(p["status"].(string))
	}
	return a
}

func (a answer) succeeds(words ...string) answer { a.t.Helper(); return a.is(false, words) }
func (a answer) fails(words ...string) answer    { a.t.Helper(); return a.is(true, words) }

func (a answer) is(isError bool, words []string) answer {
	a.t.Helper()
	if a.IsError != isError {
		a.t.Fatalf("isError is %t: %s", a.IsError, a.text)
	}
	contains(a.t, a.text, words...)
	return a
}

func contains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is missing from:\n%s", word, text)
		}
	}
}

func lacks(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Fatalf("%q shows in:\n%s", word, text)
		}
	}
}

// decide gives a person's command once the proposal waits for one.
func decide(s *apptest.Server, id lifecycle.ID, command wire.Command, a wire.Answer) {
	_, err := s.Decide(approver, command, s.Await(id, lifecycle.StatusPending), a)
	s.Must(err)
}

func execute(s *apptest.Server, id lifecycle.ID) {
	decide(s, id, wire.Approve, wire.Answer{})
	s.Await(id, lifecycle.StatusExecuted)
}

// waiting returns the id of the one proposal in the inbox, once there is one.
func waiting(t testing.TB, s *apptest.Server) lifecycle.ID {
	t.Helper()
	var items []*wire.Item
	apptest.Eventually(t, "a proposal waits", func() bool { items = s.Inbox(approver); return len(items) > 0 })
	if len(items) != 1 {
		t.Fatalf("%d proposals wait, want 1", len(items))
	}
	return items[0].ID
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}
