package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

func onTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// A progress shows on standard error how far a pass over the log has come: in place on a terminal, and elsewhere as
// a line now and then. Quick work shows nothing.
type progress struct {
	entries     atomic.Uint64
	stop, ended chan struct{}
}

// progress starts a display. total is zero if it is not known.
func (c *console) progress(doing string, total uint64) *progress {
	p := &progress{stop: make(chan struct{}), ended: make(chan struct{})}
	interval, format, erase := 5*time.Second, "%s\n", ""
	if onTerminal(c.err) {
		interval, format, erase = 250*time.Millisecond, "\r%-60s", fmt.Sprintf("\r%60s\r", "")
	}
	go func() {
		defer close(p.ended)
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for last := ""; ; last = erase {
			select {
			case <-p.stop:
				fmt.Fprint(c.err, last)
				return
			case <-ticker.C:
				fmt.Fprintf(c.err, format, p.line(doing, total))
			}
		}
	}()
	return p
}

func (p *progress) line(doing string, total uint64) string {
	n := p.entries.Load()
	if total == 0 {
		return fmt.Sprintf("%s: %d entries", doing, n)
	}
	n = min(n, total)
	return fmt.Sprintf("%s: %d of %d entries (%d%%)", doing, n, total, 100*n/total)
}

func (p *progress) at(entries uint64) { p.entries.Store(entries) }

func (p *progress) end() {
	close(p.stop)
	<-p.ended
}

// interruptible makes a long read end at the first interrupt.
type interruptible struct {
	io.ReadSeeker
	c *console
}

func (r interruptible) Read(data []byte) (int, error) {
	if r.c.ctx.Err() != nil {
		return 0, errors.New("interrupted")
	}
	return r.ReadSeeker.Read(data)
}
