//go:build faults

package faults_test

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// A harm is done to a machine, and later mended.
type harm func(machine) (mend func())

func kill(m machine) func() {
	m.kill()
	return m.start
}

func terminate(m machine) func() {
	m.end(syscall.SIGTERM)
	return m.start
}

func pause(m machine) func() {
	m.signal(syscall.SIGSTOP)
	return func() { m.signal(syscall.SIGCONT) }
}

func cutFrom(others []machine) harm {
	var hosts []host
	for _, m := range others {
		hosts = append(hosts, m.host)
	}
	return func(m machine) func() { return m.host.cutFrom(hosts) }
}

// A fault befalls the leader of the working stream, or else one replica of every service at once.
type fault struct {
	name     string
	toLeader bool
	harm     harm
	// lasts is the least that it goes on, even if service is back.
	lasts time.Duration
}

func (c *cluster) kindsOfFault() []fault {
	// After that, the calls that a replica held have been given up, so their results come late.
	const pastGivingUp = callTimeout + 3*time.Second
	return []fault{
		{"leader killed", true, kill, 0},
		{"leader paused", true, pause, 0},
		{"leader cut off from everyone", true, cutFrom(c.machines()), 0},
		{"leader cut off from its peers only", true, cutFrom(c.servers), 0},
		{"services killed", false, kill, pastGivingUp},
		{"services paused", false, pause, pastGivingUp},
		{"services cut off from NATS", false, cutFrom(c.servers), pastGivingUp},
	}
}

func TestTheClusterOutlivesKillsPausesPartitionsAndARollingRestart(t *testing.T) {
	if !sandboxed(t, "paraph", "nats-server") {
		return
	}
	c, chance, outages := startCluster(t), random(0), map[string][]time.Duration{}
	loading, stop := context.WithCancel(t.Context())
	defer stop()
	loaded := c.load(loading, math.MaxInt, *pace)
	deck := c.kindsOfFault()
	for i := range *faults {
		if i%len(deck) == 0 {
			chance.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		f, victims := deck[i%len(deck)], []machine{c.awaitHealth()}
		if !f.toLeader {
			victims = c.replicas[chance.IntN(len(c.replicas))]
		}
		outages[f.name] = append(outages[f.name], c.suffer(f, victims))
	}
	outages["rolling restart"] = c.restartInTurn()
	stop()
	loaded()
	for _, name := range slices.Sorted(maps.Keys(outages)) {
		times := slices.Sorted(slices.Values(outages[name]))
		if t.Logf("%s, %d times: service was back after %v", name, len(times), times); slices.Max(times) > *within {
			t.Errorf("%s: that is longer than %s", name, *within)
		}
	}
	c.judge()
}

// suffer returns how long it took for service to return while the fault lasted.
func (c *cluster) suffer(f fault, victims []machine) time.Duration {
	began := time.Now()
	var mends []func()
	for _, m := range victims {
		mends = append(mends, f.harm(m))
	}
	outage, probed := c.probe(began)
	c.t.Logf("%s: %s (%s), back after %s", began.Format(time.TimeOnly), f.name, victims[0].name, outage)
	time.Sleep(f.lasts - time.Since(began))
	for _, mend := range mends {
		mend()
	}
	probed()
	return outage
}

// probe starts a new lifecycle four times a second, until one has gone from proposal to execution. It returns when that
// was, and a function that waits for the others.
func (c *cluster) probe(since time.Time) (time.Duration, func()) {
	var probes sync.WaitGroup
	c.t.Cleanup(probes.Wait)
	ticks, served := time.Tick(250*time.Millisecond), make(chan struct{})
	once := sync.OnceFunc(func() { close(served) })
	for time.Since(since) < apptest.Patience {
		probes.Go(func() {
			it := c.gentle()
			c.play(it)
			if p, _ := c.get(it.id, "?wait=2s"); p.Status == lifecycle.StatusExecuted {
				once()
			}
		})
		select {
		case <-served:
			return time.Since(since).Round(10 * time.Millisecond), probes.Wait
		case <-ticks:
		}
	}
	c.t.Fatal("service did not return")
	return 0, nil
}

// restartInTurn stops each server, and then each half of the replicas, as an upgrade does. It starts them again once
// service has been shown without them.
func (c *cluster) restartInTurn() (outages []time.Duration) {
	for _, wave := range append(slices.Collect(slices.Chunk(c.servers, 1)), c.replicas[:]...) {
		c.awaitHealth()
		outages = append(outages, c.suffer(fault{name: "stopped gracefully", harm: terminate}, wave))
	}
	c.awaitHealth()
	return outages
}
