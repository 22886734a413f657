package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/client"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

const secret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

// start runs Paraph on the example's own files, with free ports, and returns it and the task system's URL.
func start(t *testing.T) (*apptest.Server, string) {
	t.Setenv("WEBHOOK_SECRET", secret)
	tasks := httptest.NewUnstartedServer(nil)
	t.Cleanup(tasks.Close)
	s := apptest.Prepare(t, apptest.Setup{})
	onFreePorts := strings.NewReplacer("127.0.0.1:8490", tasks.Listener.Addr().String(), "127.0.0.1:8480", "127.0.0.1:0\nmetrics_listen: 127.0.0.1:0")
	for _, name := range []string{"paraph.yaml", "policy.yaml"} {
		text, err := os.ReadFile(name)
		s.Must(err)
		s.Write(name, onFreePorts.Replace(string(text)))
	}
	s.Restart()
	verifier, err := standard.NewWebhook(secret)
	s.Must(err)
	tasks.Config.Handler = newSystem(verifier, client.New(s.URL, "example-tasks")).routes()
	tasks.Start()
	return s, tasks.URL
}

func TestAPersonDecidesInTheTaskSystemAndTheActionRuns(t *testing.T) {
	s, url := start(t)
	call := func(method, path string) (int, []byte) {
		request, err := http.NewRequestWithContext(t.Context(), method, url+path, nil)
		s.Must(err)
		request.SetBasicAuth("credit-manager", "example-credit-manager")
		response, err := http.DefaultClient.Do(request)
		s.Must(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		s.Must(err)
		return response.StatusCode, body
	}
	awaitTasks := func(n int) (tasks []*wire.Brief) {
		apptest.Eventually(t, "the list of tasks changes", func() bool {
			_, body := call(http.MethodGet, "/tasks")
			s.Must(json.Unmarshal(body, &tasks))
			return len(tasks) == n
		})
		return tasks
	}
	for _, args := range []string{`{"order":"4712","net":88000}`, `{"order":"4711","net":41200}`} {
		request := wire.Request{Kind: "release_order", Args: []byte(args)}
		s.Must(client.New(s.URL, "example-order-agent").Call(t.Context(), http.MethodPost, "/v1/proposals", request, nil))
	}
	task := awaitTasks(1)[0]
	if task.Title != "Release order 4711" {
		t.Fatalf("the credit manager's task is %q", task.Title)
	}
	if status, body := call(http.MethodPost, "/tasks/"+task.Task+"/reject"); status != http.StatusUnprocessableEntity || !strings.Contains(string(body), "RISK_TOO_HIGH") {
		t.Errorf("a rejection without a reason got %d %s", status, body)
	}
	if status, _ := call(http.MethodPost, "/webhook"); status != http.StatusUnauthorized {
		t.Errorf("an unsigned webhook got %d", status)
	}
	if status, body := call(http.MethodPost, "/tasks/"+task.Task+"/approve"); status != http.StatusOK {
		t.Fatalf("the approval got %d %s", status, body)
	}
	if p := s.Await(task.ID, lifecycle.StatusExecuted); !strings.Contains(string(p.Result), `"4711"`) {
		t.Errorf("the result is %s", p.Result)
	}
	awaitTasks(0)
}
