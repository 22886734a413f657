package rest

import (
	"context"
	"slices"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/auditor"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/lifecycle"
)

func (d door) receipt(call *api.Call, _ *api.None) (*auditor.Receipt, error) {
	entries, err := d.History.Entries(call.Ctx, call.ID())
	if err != nil {
		return nil, err
	}
	if err := d.CatchUp(call.Ctx); err != nil {
		return nil, err
	}
	ofKeys, err := d.keyEntries(call.Ctx, entries)
	if err != nil {
		return nil, err
	}
	entries = append(entries, ofKeys...)
	slices.Sort(entries)
	checkpoint, proofs, err := d.Reader.Prove(call.Ctx, slices.Compact(entries))
	return &auditor.Receipt{Format: auditor.ReceiptFormat, Proposal: call.ID(), Entries: proofs, Checkpoint: checkpoint.Note}, unreadable(err)
}

// keyEntries returns the entries about the keys that signed the tokens in some entries.
func (d door) keyEntries(ctx context.Context, entries []uint64) (found []uint64, _ error) {
	for _, n := range entries {
		raw, err := d.Reader.Event(ctx, n)
		if err != nil {
			return nil, unreadable(err)
		}
		e, err := bus.Decode(n, raw)
		if err != nil {
			return nil, err
		}
		if token := tokenIn(e); token != nil {
			more, err := d.History.KeyEntries(ctx, token.Key)
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		}
	}
	// A key may have been revoked since the log caught up.
	size := d.Size()
	return slices.DeleteFunc(found, func(n uint64) bool { return n > size }), nil
}

func tokenIn(e *lifecycle.Event) *lifecycle.Token {
	switch d := e.Data.(type) {
	case *lifecycle.Routed:
		return d.Token
	case *lifecycle.Approved:
		return d.Token
	}
	return nil
}
