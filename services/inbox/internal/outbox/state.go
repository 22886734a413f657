package outbox

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// An entry stays far below the largest NATS message.
const (
	lettersAnEntry = 2000
	memoBytes      = 512 << 10
)

// state is the fold of a journal.
type state struct {
	cursor  uint64
	fresh   bool
	letters map[string][]Letter
	memos   map[string]memo
	// backlog counts the letters.
	backlog int
}

// fold leaves out letters beyond the cursor: their plan was cut short, and will be made again.
func fold(entries []*entry) *state {
	s := &state{letters: map[string][]Letter{}, memos: map[string]memo{}}
	for _, e := range entries {
		s.apply(e)
	}
	s.cutAt(s.cursor)
	return s
}

// apply can take an entry's letters and memos any number of times.
func (s *state) apply(e *entry) {
	if e.Cursor > 0 {
		s.cursor, s.fresh = e.Cursor, e.Fresh
	}
	for _, l := range e.Add {
		if i, found := s.find(l.Lane, l.Seq); !found {
			s.set(l.Lane, slices.Insert(s.letters[l.Lane], i, l))
		}
	}
	for lane, last := range e.Done {
		i, _ := s.find(lane, last+1)
		s.set(lane, s.letters[lane][i:])
	}
	for lane, m := range e.Memos {
		if s.memos[lane] = m; m.Value == nil {
			delete(s.memos, lane)
		}
	}
}

func (s *state) find(lane string, seq uint64) (int, bool) {
	return slices.BinarySearchFunc(s.letters[lane], seq, func(l Letter, seq uint64) int { return cmp.Compare(l.Seq, seq) })
}

func (s *state) set(lane string, letters []Letter) {
	s.backlog += len(letters) - len(s.letters[lane])
	if s.letters[lane] = letters; len(letters) == 0 {
		delete(s.letters, lane)
	}
}

// cutAt drops the letters of later events.
func (s *state) cutAt(seq uint64) {
	for lane, letters := range s.letters {
		i, _ := s.find(lane, seq+1)
		s.set(lane, letters[:i])
	}
}

// wanted drops the follow-ups that have nothing to follow.
func (s *state) wanted(letters []Letter) []Letter {
	begun := map[string]bool{}
	return slices.DeleteFunc(letters, func(l Letter) bool {
		begun[l.Lane] = begun[l.Lane] || !l.FollowUp || s.letters[l.Lane] != nil || s.memos[l.Lane].Value != nil
		return !begun[l.Lane]
	})
}

// entries forgets the memos that have run out, and returns entries that fold into the rest of the state.
func (s *state) entries(now time.Time) []*entry {
	maps.DeleteFunc(s.memos, func(lane string, m memo) bool {
		return !m.Until.IsZero() && now.After(m.Until) && s.letters[lane] == nil
	})
	entries, size := adding(slices.Concat(slices.Collect(maps.Values(s.letters))...)), memoBytes
	for lane, m := range s.memos {
		if size >= memoBytes {
			entries, size = append(entries, &entry{Memos: map[string]memo{}}), 0
		}
		entries[len(entries)-1].Memos[lane] = m
		size += len(lane) + len(m.Value)
	}
	return append(entries, &entry{Cursor: s.cursor, Fresh: s.fresh})
}

func adding(letters []Letter) (entries []*entry) {
	for some := range slices.Chunk(letters, lettersAnEntry) {
		entries = append(entries, &entry{Add: some})
	}
	return entries
}
