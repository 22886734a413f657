package broker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/config"
)

// Only NATS's system account may ask servers about themselves. A cluster that Paraph configured lends its users these
// two questions, which every server in reach answers and which change nothing.
const (
	// SettingsSubject stands for $SYS.REQ.SERVER.PING.VARZ.
	SettingsSubject = "paraph.servers.settings"
	// RollCallSubject stands for $SYS.REQ.SERVER.PING.IDZ.
	RollCallSubject = "paraph.servers.names"
)

// A Server is what a NATS server says of itself.
type Server struct {
	Name       string    `json:"server_name"`
	Version    string    `json:"version"`
	Now        time.Time `json:"now"`
	MaxPayload int       `json:"max_payload"`
	JetStream  struct {
		Config *struct {
			SyncAlways bool `json:"sync_always"`
		} `json:"config"`
	} `json:"jetstream"`
	// Heard is when its answer arrived, by this process's clock.
	Heard time.Time `json:"-"`
}

// Lazy reports whether the server stores streams and acknowledges writes that are not yet on disk.
func (s Server) Lazy() bool { return s.JetStream.Config != nil && !s.JetStream.Config.SyncAlways }

// Servers returns the servers that answer. It waits longer while fewer than expected have.
func Servers(ctx context.Context, conn *nats.Conn, expected int) ([]Server, error) {
	var servers []Server
	err := gather(ctx, conn, SettingsSubject, 2*heartbeat, func(answer []byte) (more time.Duration) {
		var varz struct {
			Data Server `json:"data"`
		}
		if json.Unmarshal(answer, &varz) == nil && varz.Data.Name != "" {
			varz.Data.Heard = time.Now()
			servers = append(servers, varz.Data)
		}
		if len(servers) >= expected {
			return heartbeat / 20
		}
		return heartbeat
	})
	return servers, err
}

// gather asks every server. take says how long to wait for the next answer, or 0 for none. The error is that of a
// question which nobody answered.
func gather(ctx context.Context, conn *nats.Conn, subject string, wait time.Duration, take func([]byte) time.Duration) error {
	answers, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return err
	}
	defer answers.Unsubscribe() //nolint:errcheck // it fails only on a closed connection
	if err := conn.PublishRequest(subject, answers.Subject, nil); err != nil {
		return err
	}
	for heard := false; wait > 0; heard = true {
		waiting, cancel := context.WithTimeout(ctx, wait)
		answer, err := answers.NextMsgWithContext(waiting)
		cancel()
		if err != nil && !heard {
			return err
		}
		if wait = 0; err == nil {
			wait = take(answer.Data)
		}
	}
	return nil
}

// CheckServers says why Paraph must not run on the servers that it can reach, or returns nil.
func CheckServers(ctx context.Context, conn *nats.Conn, c config.NATS) error {
	if size := conn.MaxPayload(); size < bus.MaxPayload {
		return fmt.Errorf("NATS server %s has a max_payload of %d bytes, and Paraph needs %d", conn.ConnectedServerName(), size, bus.MaxPayload)
	}
	if c.AcceptLoss {
		return nil
	}
	servers, err := Servers(ctx, conn, c.Replicas)
	if len(servers) == 0 {
		return errors.Join(errors.New("cannot tell whether the NATS servers sync each write: give them the accounts of paraph cluster init, "+
			"or set nats.accept_loss to run on them anyway"), err)
	}
	return refuseLazy(servers)
}

func refuseLazy(servers []Server) error {
	for _, s := range servers {
		if s.Lazy() {
			return fmt.Errorf("NATS server %s acknowledges writes before they are on disk: set sync_interval: always in its jetstream block, "+
				"or set nats.accept_loss to run on it anyway", s.Name)
		}
	}
	return nil
}

// WatchServers returns an error once a server that does not sync has joined, and nil when ctx ends.
func WatchServers(ctx context.Context, conn *nats.Conn, c config.NATS) error {
	const interval = 10 * time.Second
	for !c.AcceptLoss {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
		servers, _ := Servers(ctx, conn, c.Replicas) // silence is an outage, which readiness reports
		if err := refuseLazy(servers); err != nil {
			return err
		}
	}
	return nil
}

// leaveMinority moves a connection away from a server that cannot reach a majority. Such a server still answers pings,
// so the client would stay. It returns once the connection is closed.
func leaveMinority(conn *nats.Conn, majority int) {
	for misses := 0; majority > 1 && !conn.IsClosed(); {
		asked, heard := time.Now(), 0
		_ = gather(context.Background(), conn, RollCallSubject, heartbeat, func([]byte) time.Duration { // pings find a silent server
			if heard++; heard >= majority {
				return 0
			}
			return heartbeat
		})
		if misses++; heard == 0 || heard >= majority {
			misses = 0
		}
		if misses == 2 {
			misses, _ = 0, conn.ForceReconnect()
		}
		time.Sleep(heartbeat - time.Since(asked))
	}
}
