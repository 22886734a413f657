//go:build faults

package faults_test

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/e2e/binary"
	"github.com/paraph/paraph/pkg/app/apptest"
)

// A process is a program that the test may stop and start again. If it ends by itself, the test fails.
type process struct {
	t       *testing.T
	name    string
	command []string
	dir     string
	// addresses is nil until the running process has logged them.
	addresses atomic.Pointer[addresses]

	cmd      *exec.Cmd
	ended    chan struct{}
	stopping atomic.Bool

	mu  sync.Mutex
	log []string
}

type addresses struct {
	Message string `json:"msg"`
	API     string `json:"url"`
	Probes  string `json:"metrics"`
}

func newProcess(t *testing.T, name string, command ...string) *process {
	p := &process{t: t, name: name, command: command}
	t.Cleanup(func() {
		if p.cmd != nil {
			p.kill()
		}
		if lines := 12; t.Failed() {
			t.Logf("the last words of %s:\n%s", name, strings.Join(p.log[max(0, len(p.log)-lines):], "\n"))
		}
	})
	return p
}

// newParaph returns paraph serve, run by the wrapper if there is one.
func newParaph(t *testing.T, name string, wrapper []string, config string, flags ...string) *process {
	return newProcess(t, name, slices.Concat(wrapper, []string{binary.Path(t), "serve", "--log-format=json", "--config", config}, flags)...)
}

func (p *process) start() {
	p.cmd, p.ended = exec.Command(p.command[0], p.command[1:]...), make(chan struct{})
	p.cmd.Dir, p.cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	p.stopping.Store(false)
	stderr, err := p.cmd.StderrPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		p.cmd = nil
		p.t.Fatal(err)
	}
	go func(cmd *exec.Cmd, ended chan struct{}) {
		defer close(ended)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			p.note(lines.Text())
		}
		if err := cmd.Wait(); !p.stopping.Load() {
			p.t.Errorf("%s ended by itself: %v", p.name, err)
		}
		p.addresses.Store(nil)
	}(p.cmd, p.ended)
}

func (p *process) note(line string) {
	var a addresses
	if json.Unmarshal([]byte(line), &a) == nil && a.Message == "ready" {
		p.addresses.Store(&a)
	}
	if strings.Contains(line, `"level":"INFO"`) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = append(p.log, line)
}

// signal reaches the process and any that it wraps.
func (p *process) signal(s syscall.Signal) {
	if err := syscall.Kill(-p.cmd.Process.Pid, s); err != nil {
		p.t.Errorf("signalling %s: %v", p.name, os.NewSyscallError("kill", err))
	}
}

func (p *process) end(s syscall.Signal) {
	p.stopping.Store(true)
	p.signal(s)
	select {
	case <-p.ended:
		p.cmd = nil
	case <-time.After(apptest.Patience):
		p.t.Fatalf("%s does not end", p.name)
	}
}

func (p *process) kill() { p.end(syscall.SIGKILL) }

var prober = &http.Client{Timeout: time.Second}

func answersOK(url string) bool {
	response, err := prober.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (p *process) ready() bool {
	a := p.addresses.Load()
	return a != nil && answersOK(a.Probes+"/readyz")
}

func (p *process) awaitReady() {
	p.t.Helper()
	apptest.Eventually(p.t, p.name+" is ready", p.ready)
}
