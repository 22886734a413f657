package queue_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/cloudevent"
	"github.com/paraph/paraph/services/triage/internal/queue"
)

func TestTrimmingSparesEventsThatAreRecentOrStillWait(t *testing.T) {
	ctx := t.Context()
	s := apptest.Start(t, apptest.Setup{Policy: "actions: {look: {mode: deny}}"})
	s.Must(queue.Provision(ctx, s.JS, 1))
	q, err := queue.Open(ctx, s.JS)
	s.Must(err)
	var added []time.Time
	for _, id := range []string{"old", "recent", "stuck", "behind"} {
		events, _, err := cloudevent.FromHTTP(nil, fmt.Appendf(nil, `{"specversion":"1.0","id":%q,"source":"/s","type":"t"}`, id))
		s.Must(err)
		_, err = q.Add(ctx, "mesh", events)
		s.Must(err)
		added = append(added, time.Now())
	}
	s.Go("work", func(ctx context.Context) error {
		return q.Work(ctx, queue.Worker{Attempts: 1, Log: s.Log, Handle: func(_ context.Context, item queue.Item) error {
			if strings.Contains(string(item.Event), "stuck") {
				return queue.Later(errors.New("stopped"))
			}
			return nil
		}})
	})
	apptest.Eventually(t, "one event waits", func() bool {
		waiting, _, _ := q.Backlog(ctx)
		return waiting == 1
	})
	for _, c := range []struct {
		before time.Time
		kept   uint64
	}{{time.Time{}, 4}, {added[0], 3}, {time.Now(), 2}, {time.Now(), 2}} {
		s.Must(q.Trim(ctx, c.before))
		stream, err := s.JS.Stream(ctx, "PARAPH_EVENTS")
		if s.Must(err); stream.CachedInfo().State.Msgs != c.kept {
			t.Errorf("kept %d events, want %d", stream.CachedInfo().State.Msgs, c.kept)
		}
	}
}
