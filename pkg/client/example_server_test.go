package client_test

import (
	"context"
	"io"
	"log"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/paraph/paraph/pkg/client/clienttest"
)

// An exampleServer is a real Paraph for the examples, which have no *testing.T to give to clienttest.
type exampleServer struct {
	*clienttest.Server
	t *exampleT
	// people are those who act in the background.
	people sync.WaitGroup
}

func startParaph() *exampleServer {
	t := &exampleT{}
	return &exampleServer{Server: clienttest.Start(t, policy, nil), t: t}
}

func (s *exampleServer) stop() {
	s.people.Wait()
	for _, cleanup := range slices.Backward(s.t.cleanups) {
		cleanup()
	}
}

type exampleT struct {
	testing.TB
	cleanups []func()
}

func (*exampleT) Helper()                           {}
func (*exampleT) Failed() bool                      { return false }
func (*exampleT) Errorf(format string, args ...any) { log.Fatalf(format, args...) }
func (*exampleT) Context() context.Context          { return context.Background() }
func (*exampleT) Output() io.Writer                 { return os.Stderr }
func (*exampleT) Fatal(args ...any)                 { log.Fatal(args...) }
func (*exampleT) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }
func (t *exampleT) Cleanup(cleanup func())          { t.cleanups = append(t.cleanups, cleanup) }

func (t *exampleT) TempDir() string {
	dir := must(os.MkdirTemp("", "paraph-example"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
