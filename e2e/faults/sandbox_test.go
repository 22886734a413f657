//go:build faults

package faults_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/paraph/paraph/e2e/binary"
)

const sandboxVariable = "PARAPH_TEST_SANDBOX"

// sandboxed reports whether the test has a network and mounts of its own, which vanish with it. If not, it runs the
// test again in a process that has, and the caller returns.
func sandboxed(t *testing.T, tools ...string) bool {
	if os.Getenv(sandboxVariable) != "" {
		ip(t, "link set lo up")
		return true
	}
	t.Parallel()
	for _, tool := range tools {
		binary.Tool(t, tool) // a build may need the network
	}
	again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") || f.Name == "test.timeout" {
			again.Args = append(again.Args, "-"+f.Name+"="+f.Value.String())
		}
	})
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), sandboxVariable+"=1"), t.Output(), t.Output()
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		again.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		again.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		again.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := again.Run(); err != nil {
		t.Errorf("in its own namespaces: %v", err)
	}
	return false
}

func ip(t *testing.T, format string, args ...any) {
	t.Helper()
	command := fmt.Sprintf(format, args...)
	if out, err := exec.Command("ip", strings.Fields(command)...).CombinedOutput(); err != nil {
		t.Fatalf("ip %s: %v: %s", command, err, out)
	}
}

func mountMemory(t *testing.T, dir string, megabytes int) {
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) }) // it ends with the namespace anyway
}

// A network is a switch inside the sandbox, on addresses that are reserved for documentation.
type network struct {
	t     *testing.T
	hosts int
}

const (
	subnet = "192.0.2."
	// switchAddress is where the hosts reach the test itself.
	switchAddress = subnet + "254"
)

func newNetwork(t *testing.T) *network {
	mountMemory(t, "/run", 1) // ip keeps the names of namespaces there
	ip(t, "link add switch type bridge")
	ip(t, "address add %s/24 dev switch", switchAddress)
	ip(t, "link set switch up")
	return &network{t: t}
}

// A host is a network namespace with one cable to the switch.
type host struct {
	t             *testing.T
	name, address string
}

func (n *network) newHost() host {
	n.hosts++
	h := host{n.t, fmt.Sprint("host", n.hosts), fmt.Sprint(subnet, n.hosts)}
	ip(n.t, "netns add %s", h.name)
	ip(n.t, "link add %s type veth peer name eth0 netns %[1]s", h.name)
	ip(n.t, "link set %s master switch up", h.name)
	ip(n.t, "-n %s address add %s/24 dev eth0", h.name, h.address)
	ip(n.t, "-n %s link set eth0 up", h.name)
	ip(n.t, "-n %s link set lo up", h.name)
	return h
}

// runs returns the words that run a command on the host.
func (h host) runs() []string { return []string{"ip", "netns", "exec", h.name} }

// cutFrom silently drops the packets between the host and these others, by pointing each side at a hardware address
// that nobody has. The host still reaches the rest, and the test.
func (h host) cutFrom(others []host) (mend func()) {
	both := func(command string) {
		for _, other := range others {
			if other != h {
				ip(h.t, command, h.name, other.address)
				ip(h.t, command, other.name, h.address)
			}
		}
	}
	both("-n %s neighbour replace %s dev eth0 lladdr 02:00:00:00:00:00 nud permanent")
	return func() { both("-n %s neighbour delete %s dev eth0") }
}
