//go:build faults

package faults_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/e2e/binary"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/broker"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// A machine is a process on a host of its own.
type machine struct {
	*process
	host host
}

// A cluster is three nats-servers and two replicas of each service, set up with the commands that an operator uses.
type cluster struct {
	*run
	servers []machine
	// replicas has the first and the second replica of every service.
	replicas [2][]machine
	admin    jetstream.JetStream
}

func startCluster(t *testing.T) *cluster {
	lan := newNetwork(t)
	hosts, urls := []host{lan.newHost(), lan.newHost(), lan.newHost()}, []string{}
	for _, h := range hosts {
		urls = append(urls, "tls://"+h.address)
	}
	c := &cluster{run: newRun(t, switchAddress, fmt.Sprintf("keys: cluster/admin\nnats: {url: %q}", strings.Join(urls, ",")))}
	c.paraph("cluster", "init")
	for i, h := range hosts {
		name := fmt.Sprint("nats-", i+1)
		server := machine{newProcess(t, name, append(h.runs(), binary.Tool(t, "nats-server"), "-c", "nats.conf")...), h}
		server.dir = filepath.Join(c.files.Dir, "cluster", name)
		server.start()
		c.servers = append(c.servers, server)
	}
	c.paraph("cluster", "setup")
	c.connect()
	for i := range c.replicas {
		for _, s := range lifecycle.Services {
			c.replicas[i] = append(c.replicas[i], c.startReplica(s, fmt.Sprint(s, "-", i+1), lan.newHost()))
		}
	}
	c.awaitHealth()
	return c
}

func (c *cluster) paraph(args ...string) {
	command := exec.Command(binary.Path(c.t), args...)
	command.Dir = c.files.Dir
	if out, err := command.CombinedOutput(); err != nil {
		c.t.Fatalf("paraph %v: %v: %s", args, err, out)
	}
}

func (c *cluster) connect() {
	settings, err := config.Load(c.files.ConfigFile())
	c.files.Must(err)
	conn, err := broker.Dial(settings, broker.Account, slog.New(slog.DiscardHandler))
	c.files.Must(err)
	c.t.Cleanup(conn.Close)
	c.admin, err = jetstream.New(conn)
	c.files.Must(err)
}

func (c *cluster) startReplica(s lifecycle.Service, name string, h host) machine {
	shared, err := os.ReadFile(c.files.ConfigFile())
	c.files.Must(err)
	own := strings.NewReplacer("cluster/admin", "cluster/"+string(s), "127.0.0.1:0", h.address+":0")
	c.files.Write(name+".yaml", own.Replace(string(shared))+"data: "+name+"\n")
	p := newParaph(c.t, name, h.runs(), filepath.Join(c.files.Dir, name+".yaml"), "--only", string(s))
	p.start()
	c.serving[s] = append(c.serving[s], p)
	return machine{p, h}
}

func (c *cluster) machines() []machine { return slices.Concat(c.servers, c.replicas[0], c.replicas[1]) }

// awaitHealth waits until every process is ready and every stream is current on every server, so that the next fault
// is the only one. It returns the leader of the working stream.
func (c *cluster) awaitHealth() (leader machine) {
	apptest.Eventually(c.t, "every stream is current on every server", func() bool {
		time.Sleep(200 * time.Millisecond)
		ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
		defer cancel()
		leader = machine{}
		for info := range c.admin.ListStreams(ctx).Info() {
			i := slices.IndexFunc(c.servers, func(m machine) bool { return info.Cluster != nil && m.name == info.Cluster.Leader })
			if i < 0 || slices.ContainsFunc(info.Cluster.Replicas, func(p *jetstream.PeerInfo) bool { return !p.Current || p.Offline }) {
				return false
			}
			if info.Config.Name == bus.Stream {
				leader = c.servers[i]
			}
		}
		return leader.process != nil
	})
	for _, m := range c.machines()[len(c.servers):] {
		m.awaitReady()
	}
	for _, p := range c.serving[lifecycle.ByAudit] {
		c.witness(p)
	}
	return leader
}
