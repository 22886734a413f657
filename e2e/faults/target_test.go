//go:build faults

package faults_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// A misdeed is how the target handles one call.
type misdeed string

const (
	behave         misdeed = "answered"
	refuse         misdeed = "refused with 422"
	tooEarly       misdeed = "turned away with 429"
	fail           misdeed = "failed with 500"
	commitAndFail  misdeed = "committed, then failed with 500"
	drop           misdeed = "dropped the connection"
	commitAndDrop  misdeed = "committed, then dropped the connection"
	hang           misdeed = "hung"
	hangThenCommit misdeed = "hung, then committed"
)

// Each of these befalls one call in fifty.
var misdeeds = []misdeed{tooEarly, tooEarly, fail, commitAndFail, drop, commitAndDrop, hang, hangThenCommit}

func (l *ledger) serveTarget(address string) (url string) {
	l.done, l.misdeeds = map[string]bool{}, map[misdeed]int{}
	listener, err := net.Listen("tcp", address+":0")
	if err != nil {
		l.t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{kind}/{n}", l.serveCall)
	mux.HandleFunc("GET /operations/{operation}", func(w http.ResponseWriter, r *http.Request) {
		if !l.tookEffect(r.PathValue("operation")) {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, `{"status":"done"}`)
	})
	server := &http.Server{Handler: mux}
	go server.Serve(listener) //nolint:errcheck // it ends at Close
	l.t.Cleanup(func() { server.Close() })
	return "http://" + listener.Addr().String()
}

func (l *ledger) tookEffect(operation string) (done bool) {
	l.locked(func() { done = l.done[operation] })
	return done
}

func (l *ledger) serveCall(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // its sender died halfway
	}
	operation := r.Header.Get("Idempotency-Key")
	what := l.receive(r.PathValue("kind"), r.PathValue("n"), operation, string(body))
	if what == hang || what == hangThenCommit {
		time.Sleep(callTimeout * 3 / 2)
	}
	if slices.Contains([]misdeed{behave, commitAndFail, commitAndDrop, hangThenCommit}, what) {
		l.locked(func() { l.done[operation] = true })
	}
	switch what {
	case refuse:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case tooEarly:
		w.WriteHeader(http.StatusTooManyRequests)
	case fail, commitAndFail:
		w.WriteHeader(http.StatusInternalServerError)
	case drop, commitAndDrop, hang:
		panic(http.ErrAbortHandler)
	case behave, hangThenCommit:
	}
}

// receive fails the test on a call that must not be made, and picks what to do with it.
func (l *ledger) receive(kind, number, operation, body string) misdeed {
	l.mu.Lock()
	defer l.mu.Unlock()
	n, _ := strconv.Atoi(number)
	it := l.items[n]
	i := slices.IndexFunc(it.steps, func(s *step) bool { return string(s.kind) == kind })
	s := it.steps[i]
	switch {
	case !it.allowed || body != it.args():
		l.t.Errorf("item %d: the call %s with %s was never approved", n, operation, body)
	case i > 0 && !l.done[it.steps[i-1].operation]:
		l.t.Errorf("item %d: the call %s came before the action ahead of it took effect", n, operation)
	case s.calls > 0 && s.operation != operation:
		l.t.Errorf("item %d: one action was called as %s and as %s", n, s.operation, operation)
	case s.calls > 0 && s.kind != deduplicated:
		l.t.Errorf("item %d: the call %s was made twice", n, operation)
	}
	what := behave
	if pick := random(2<<32 + uint64(n)<<8 + uint64(i)<<6 + uint64(s.calls)).IntN(50); s.refused {
		what = refuse
	} else if pick < len(misdeeds) && !it.gentle {
		what = misdeeds[pick]
	}
	s.commitsLate = s.commitsLate || what == hangThenCommit
	s.operation, s.calls = operation, s.calls+1
	s.turnedAway = what == refuse || what == tooEarly && s.kind != deduplicated
	l.misdeeds[what]++
	return what
}
