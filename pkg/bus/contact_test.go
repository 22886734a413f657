package bus

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func TestOnlyALeaderThatHearsAMajoritySaysWhereTheStreamEnds(t *testing.T) {
	const never, lately, longAgo = 0, time.Second, 5 * time.Second
	for _, c := range []struct {
		leader string
		peers  []time.Duration
		want   bool
	}{
		{"", nil, true},
		{"a", []time.Duration{lately, longAgo}, true},
		{"a", []time.Duration{longAgo, longAgo}, false},
		{"a", []time.Duration{never, longAgo}, false},
		{"", []time.Duration{lately, lately}, false},
		{"a", []time.Duration{lately, longAgo, longAgo, longAgo}, false},
	} {
		info := &jetstream.StreamInfo{Config: jetstream.StreamConfig{Replicas: len(c.peers) + 1}, Cluster: &jetstream.ClusterInfo{Leader: c.leader}}
		for _, active := range c.peers {
			info.Cluster.Replicas = append(info.Cluster.Replicas, &jetstream.PeerInfo{Active: active})
		}
		if led(info) != c.want {
			t.Errorf("leader %q with peers last heard %v ago: want %v", c.leader, c.peers, c.want)
		}
	}
}
