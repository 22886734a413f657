package natsdoor

import (
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/paraph/paraph/pkg/lifecycle"
)

// ElectionSubject is where the replicas tell each other that they are there.
const ElectionSubject = "paraph.announcers"

const (
	beatInterval = 250 * time.Millisecond
	// silence is how long an older replica may go unheard before this one publishes.
	silence = 1500 * time.Millisecond
	// takeover is how far back a replica publishes again when it takes over.
	takeover = 3 * silence
)

// An election lets the oldest replica that can be heard publish the feeds. When two do for a moment, they send the
// same events under the same ids. A nil election is always won.
type election struct {
	conn  *nats.Conn
	name  lifecycle.ID
	elder atomic.Pointer[time.Time]
}

func join(conn *nats.Conn) (*election, error) {
	e := &election{conn: conn, name: lifecycle.NewID(time.Now())}
	e.elder.Store(new(time.Now()))
	_, err := conn.Subscribe(ElectionSubject, func(beat *nats.Msg) {
		if lifecycle.ID(beat.Data) < e.name {
			e.elder.Store(new(time.Now()))
		}
	})
	return e, err
}

func (e *election) beat() {
	if e != nil {
		_ = e.conn.Publish(ElectionSubject, []byte(e.name)) // a replica that is cut off should go unheard
	}
}

func (e *election) leads() bool { return e == nil || time.Since(*e.elder.Load()) > silence }
