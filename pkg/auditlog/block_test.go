package auditlog

import (
	"crypto/ed25519"
	"testing"

	"github.com/klauspost/compress/s2"
)

func FuzzBlock(f *testing.F) {
	var (
		w     Writer
		after tree
	)
	if err := w.fill(&after, []Message{{Seq: 1, Event: []byte(`{}`)}, {Seq: 2, Stray: NewStray("a", nil)}}); err != nil {
		f.Fatal(err)
	}
	s, _ := newSigner("fuzz", ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	checkpoint, _ := s.checkpoint(&after)
	f.Add(appendBlock(nil, &tree{}, checkpoint.Note, s2.Encode(nil, w.text)))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := parseBlock(data)
		if err != nil {
			return
		}
		if got, err := b.after(nil); err == nil && (got.size != b.last() || got.root() != b.checkpoint.Root) {
			t.Errorf("a block of entries %d to %d gave a tree of %d", b.first(), b.last(), got.size)
		}
	})
}
