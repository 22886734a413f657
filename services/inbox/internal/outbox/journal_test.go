package outbox

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"
	"pgregory.net/rapid"

	"github.com/paraph/paraph/pkg/broker"
	"github.com/paraph/paraph/pkg/config"
)

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func TestAReplicaThatHasLostTheLeadCannotAppend(t *testing.T) {
	ctx := t.Context()
	store, err := broker.Embed(t.TempDir(), slog.New(slog.DiscardHandler), broker.Doors(&config.Config{}))
	must(t, err)
	defer store.Close()
	conn, err := store.Connect()
	must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(t, err)
	stream, err := js.CreateStream(ctx, StreamConfig(1))
	must(t, err)
	of := func(channel, holder string) *journal {
		return &journal{js: js, stream: stream, subject: subjectPrefix + channel, holder: holder}
	}
	must(t, errors.Join(of("mail", "a").open(ctx, 5), of("mail", "b").open(ctx, 9), of("slack", "a").open(ctx, 7)))

	stalled, next := of("mail", "a"), of("mail", "b")
	stalled.take(ctx, false)
	must(t, stalled.append(ctx, &entry{Add: []Letter{{Lane: "sam", Seq: 4}}}))
	_, err = js.Publish(ctx, stalled.subject, []byte("a stray"))
	must(t, err)
	next.take(ctx, false)
	if err := stalled.append(ctx, &entry{Done: map[string]uint64{"sam": 4}}); !errors.Is(err, errDeposed) {
		t.Errorf("the old leader got %v", err)
	}
	entries, err := next.read(ctx)
	must(t, err)
	if s := fold(entries); s.cursor != 5 || s.backlog != 1 {
		t.Errorf("the new leader reads %+v", s)
	}
}

// Whatever was written, and wherever a plan or a copy was cut short, a new leader finds what the last one had.
func TestTheJournalFoldsIntoWhatItsLeaderHad(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lanes, log := rapid.SampledFrom([]string{"a", "b", "c"}), []*entry{{Cursor: 1}}
		had := fold(log)
		write := func(e *entry) {
			log = append(log, e)
			had.apply(e)
		}
		letter := func(t *rapid.T) Letter { return Letter{Lane: lanes.Draw(t, "lane"), Seq: had.cursor + 1} }
		t.Repeat(map[string]func(*rapid.T){
			"plan": func(t *rapid.T) { write(&entry{Add: []Letter{letter(t), letter(t)}, Cursor: had.cursor + 1}) },
			"send": func(t *rapid.T) {
				if letters := had.letters[lanes.Draw(t, "lane")]; letters != nil {
					write(&entry{Done: map[string]uint64{letters[0].Lane: letters[0].Seq}})
				}
			},
			"remember": func(t *rapid.T) {
				write(&entry{Memos: map[string]memo{lanes.Draw(t, "lane"): {Value: fmt.Append(nil, had.cursor)}}})
			},
			"forget":            func(t *rapid.T) { write(&entry{Memos: map[string]memo{lanes.Draw(t, "lane"): {}}}) },
			"copy":              func(*rapid.T) { log = had.entries(time.Time{}) },
			"die while copying": func(*rapid.T) { log = append(log, had.entries(time.Time{})[0]) },
			"": func(t *rapid.T) {
				var stored []*entry
				encoded, err := json.Marshal(append(log, &entry{Add: []Letter{letter(t)}}))
				must(t, errors.Join(err, json.Unmarshal(encoded, &stored)))
				if diff := cmp.Diff(had, fold(stored), cmp.AllowUnexported(state{})); diff != "" {
					t.Fatal(diff)
				}
			},
		})
	})
}

func TestALargeStateIsCopiedInEntriesThatNATSTakes(t *testing.T) {
	s, now := fold([]*entry{{Cursor: fullBacklog}}), time.Now()
	for i := range uint64(fullBacklog) {
		s.apply(&entry{
			Add:   []Letter{{Lane: "one person", Seq: i + 1, Proposal: "0123456789abcdefghjkmnpq", Occasion: "escalated", Queued: now}},
			Memos: map[string]memo{fmt.Sprint(i): {Value: fmt.Appendf(nil, `"%0200d"`, i), Until: now.Add(time.Duration(i%2*2-1) * time.Hour)}},
		})
	}
	entries := s.entries(now)
	for _, e := range entries {
		if encoded, err := json.Marshal(e); err != nil || len(encoded) > 1<<20 {
			t.Fatalf("an entry has %d bytes: %v", len(encoded), err)
		}
	}
	if copied := fold(entries); copied.backlog != fullBacklog || len(copied.memos) != fullBacklog/2 {
		t.Errorf("the copy has %d letters and %d memos", copied.backlog, len(copied.memos))
	}
}
