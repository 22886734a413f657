// Task-system stands in for a workflow product that holds Paraph's tasks: it takes Paraph's webhooks, shows each
// person their tasks, and reports their decisions. docs/channels.md walks through it.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/paraph/paraph/pkg/client"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8490", "the address to serve")
	flag.Parse()
	verifier, err := standard.NewWebhook(os.Getenv("WEBHOOK_SECRET"))
	if err != nil {
		log.Fatal("WEBHOOK_SECRET: ", err)
	}
	s := newSystem(verifier, client.New(cmp.Or(os.Getenv("PARAPH_URL"), "http://127.0.0.1:8480"), os.Getenv("PARAPH_KEY")))
	server := &http.Server{Addr: *listen, Handler: s.routes(), ReadHeaderTimeout: 5 * time.Second}
	log.Fatal(server.ListenAndServe())
}

// A system keeps its tasks in memory. A real one stores a webhook before it answers.
type system struct {
	verifier *standard.Webhook
	paraph   *client.Client

	mu     sync.Mutex
	latest map[lifecycle.ID]*wire.Webhook
}

func newSystem(verifier *standard.Webhook, paraph *client.Client) *system {
	return &system{verifier: verifier, paraph: paraph, latest: map[lifecycle.ID]*wire.Webhook{}}
}

func (s *system) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", s.receive)
	mux.HandleFunc("GET /tasks", signedIn(s.list))
	mux.HandleFunc("POST /tasks/{task}/{command}", signedIn(s.decide))
	// So that the example needs no third program, this also plays the ERP that Paraph calls after an approval.
	mux.HandleFunc("POST /erp/orders/{order}/release", func(w http.ResponseWriter, r *http.Request) {
		reply(w, map[string]string{"released": r.PathValue("order")})
	})
	return mux
}

// receive keeps the newest word on each proposal, so a repeated webhook does no harm.
func (s *system) receive(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil || s.verifier.Verify(body, r.Header) != nil {
		http.Error(w, "Paraph did not sign this.", http.StatusUnauthorized)
		return
	}
	var hook wire.Webhook
	if json.Unmarshal(body, &hook) != nil || hook.Data == nil {
		http.Error(w, "This is not about a proposal.", http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.latest[hook.Data.ID]; known == nil || known.Sequence < hook.Sequence {
		s.latest[hook.Data.ID] = &hook
	}
}

// signedIn stands for the product's own sign-in, on which Paraph relies. Here a password is "example-" and the id.
func signedIn(next func(w http.ResponseWriter, r *http.Request, person string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		person, password, _ := r.BasicAuth()
		if password != "example-"+person {
			http.Error(w, "Sign in first.", http.StatusUnauthorized)
			return
		}
		next(w, r, person)
	}
}

// tasksOf returns what waits for a person. A proposal has a task only while it is pending.
func (s *system) tasksOf(person string) (tasks []*wire.Brief) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, hook := range s.latest {
		if hook.Data.Task != "" && slices.ContainsFunc(hook.Data.Assignees, func(a wire.Assignee) bool { return a.ID == person }) {
			tasks = append(tasks, hook.Data)
		}
	}
	slices.SortFunc(tasks, func(a, b *wire.Brief) int { return cmp.Compare(a.ID, b.ID) })
	return tasks
}

func (s *system) list(w http.ResponseWriter, _ *http.Request, person string) {
	reply(w, s.tasksOf(person))
}

// decide quotes the task that the person was shown, never a later one.
func (s *system) decide(w http.ResponseWriter, r *http.Request, person string) {
	tasks, command := s.tasksOf(person), wire.Command(r.PathValue("command"))
	i := slices.IndexFunc(tasks, func(b *wire.Brief) bool { return b.Task == r.PathValue("task") })
	if i < 0 || !slices.Contains([]wire.Command{wire.Approve, wire.Reject, wire.Return}, command) {
		http.Error(w, "You have no such task.", http.StatusNotFound)
		return
	}
	task := tasks[i]
	answer := wire.TaskAnswer{
		Person: person, Task: task.Task, Digest: task.Digest, Revision: task.Revision,
		Reason: r.FormValue("reason"), Comment: r.FormValue("comment"), Confirm: r.Form["confirm"],
	}
	var receipt wire.TaskReceipt
	if err := s.paraph.Call(r.Context(), http.MethodPost, fmt.Sprintf("/v1/tasks/%s/%s", task.ID, command), answer, &receipt); err != nil {
		http.Error(w, err.Error(), problem.From(err).Status)
		return
	}
	reply(w, receipt)
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.MarshalWrite(w, value, jsontext.Multiline(true)); err != nil {
		log.Print(err)
	}
}
