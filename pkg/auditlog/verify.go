package auditlog

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph/paraph/pkg/visible"
)

// Trust is what an auditor brings to an export, having got it some other way.
type Trust struct {
	// Keys are the log's public keys, past and present.
	Keys []ed25519.PublicKey
	// Earlier are checkpoints that were kept outside Paraph. Without one, an old export cannot be told from a current
	// one, nor a log that the key's holder rewrote from the original.
	Earlier []Checkpoint
}

// Verified describes an export that passed.
type Verified struct {
	Checkpoint Checkpoint
	// Witnessed is the size of the largest earlier checkpoint, or zero if none was given.
	Witnessed uint64
	// Restores are the checkpoints from which the log went on after a restore. Whatever the old log recorded after
	// one of them is not in this export.
	Restores []Checkpoint
}

// Verify checks an export in one pass and constant memory, calling fn as [ReadExport] does. Evidence of tampering is
// returned as a [Fault].
func Verify(export io.Reader, trust Trust, fn func(Entry) error) (Verified, error) {
	roots := map[uint64]tlog.Hash{} // at the size of each earlier checkpoint
	for _, earlier := range trust.Earlier {
		if err := earlier.Verify(trust.Keys); err != nil {
			return Verified{}, fmt.Errorf("the earlier checkpoint of %d entries: %w", earlier.Size, err)
		}
		roots[earlier.Size] = tlog.Hash{}
	}
	var (
		c      chain
		failed error
	)
	checkpoint, err := readExport(export, &c, func(e Entry) error {
		if _, wanted := roots[e.N]; wanted {
			roots[e.N] = c.root()
		}
		if failed == nil {
			failed = fn(e)
		}
		return nil
	})
	if checkpoint.Note == "" {
		return Verified{}, err
	}
	if err := checkpoint.Verify(trust.Keys); err != nil {
		return Verified{}, errors.Join(fault(1, c.size, "not vouched for: the export's checkpoint is not valid"), err)
	}
	v := Verified{Checkpoint: checkpoint, Restores: c.restores}
	// The earlier checkpoints go first, since they narrow the range of a rewrite.
	if err := v.witness(trust.Earlier, roots); err != nil {
		return Verified{}, err
	}
	if err != nil {
		return Verified{}, rewritten(min(v.Witnessed+1, c.size), c.size)
	}
	return v, failed
}

// witness holds the export against earlier checkpoints, smallest first.
func (v *Verified) witness(earlier []Checkpoint, roots map[uint64]tlog.Hash) error {
	var lost error // reported last, with the widest range that is known
	histories := append(slices.Clone(v.Restores), v.Checkpoint)
	bySize := func(a, b Checkpoint) int { return cmp.Compare(a.Size, b.Size) }
	for _, kept := range slices.SortedFunc(slices.Values(earlier), bySize) {
		i := slices.IndexFunc(histories, func(c Checkpoint) bool { return c.Origin == kept.Origin })
		switch {
		case i < 0:
			return fault(1, v.Checkpoint.Size, "of the log %s, but the earlier checkpoint is of %s",
				visible.Line(v.Checkpoint.Origin), visible.Line(kept.Origin))
		case kept.Size > histories[i].Size && i < len(v.Restores):
			lost = fault(histories[i].Size+1, kept.Size, "lost in a restore: the earlier checkpoint shows that %s recorded "+
				"them after the backup was taken, and this log went on without them", visible.Line(kept.Origin))
			continue
		case kept.Size > histories[i].Size:
			return fault(histories[i].Size+1, kept.Size,
				"missing: the earlier checkpoint counts %d entries, so this export is older or was cut back", kept.Size)
		case kept.Root != roots[kept.Size]:
			return fault(min(v.Witnessed+1, kept.Size), kept.Size, "rewritten: not what the earlier checkpoint was signed for")
		}
		v.Witnessed = kept.Size
	}
	return lost
}
