// Package cluster_test runs the services apart, on three nats-servers inside the test.
package cluster_test

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/paraph/paraph/internal/cluster/clustertest"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
)

const policy = `
roles: {SUPPORT: {}, LEAD: {}}
reasons: {reject: [OTHER], undo: [OTHER]}
actions:
  refund:
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    run: {target: shop, post: "/refunds/{order}"}
  timed:
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    deadline: 2h
    remind_every: 90m
    at_deadline: escalate_then_expire
    escalate_to: LEAD
    run: {target: shop, post: "/timed/{order}"}
  credit:
    mode: act_and_report
    approver: SUPPORT
    limits: [{per: "{customer}", within: 24h, more_than: 5, mode: act_with_approval, because: MANY}]
    run: {target: shop, post: "/credits/{order}"}
`

var setup = apptest.Setup{Policy: policy, People: map[string]string{"sam": "SUPPORT"}}

// replicas has the processes of each service.
type replicas map[lifecycle.Service][]*apptest.Server

func runApart(c *clustertest.Cluster, each int) replicas {
	all := replicas{}
	for range each {
		for _, s := range lifecycle.Services {
			all[s] = append(all[s], c.Run(s))
		}
	}
	return all
}

// A link stands between a process and the servers. While it is cut, it holds back all traffic and closes nothing, as
// a broken network does.
type link struct{ cut sync.RWMutex }

// through returns a nats.url that reaches the same servers over the link.
func (l *link) through(t *testing.T, url string) string {
	var relays []string
	for server := range strings.SplitSeq(url, ",") {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		go l.relay(listener, strings.TrimPrefix(server, "tls://"))
		relays = append(relays, "tls://"+listener.Addr().String())
	}
	return strings.Join(relays, ",")
}

func (l *link) relay(listener net.Listener, server string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", server)
		if err != nil {
			near.Close()
			continue
		}
		go l.carry(near, far)
		go l.carry(far, near)
	}
}

func (l *link) carry(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(gated{l, to}, from)
}

type gated struct {
	*link
	to io.Writer
}

func (g gated) Write(b []byte) (int, error) {
	g.cut.RLock()
	defer g.cut.RUnlock()
	return g.to.Write(b)
}
