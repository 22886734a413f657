package host

import (
	"context"
	"crypto/ed25519"
	"sync/atomic"
	"time"

	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/token"
)

// Signer returns a signer that uses the service's present key. A key is in the log before it signs, and a rotated one
// is taken up within a second.
func (h *Host) Signer(ctx context.Context, service lifecycle.Service) (lifecycle.Signer, error) {
	var (
		current atomic.Pointer[lifecycle.Signer]
		inUse   string
	)
	refresh := func(ctx context.Context) error {
		key, err := h.Keys.Private(keys.Name(service))
		if err != nil {
			return err
		}
		public := key.Public().(ed25519.PublicKey)
		id := keys.ID(public)
		if id == inUse {
			return nil
		}
		sign, err := token.NewSigner(key)
		if err != nil {
			return err
		}
		err = h.Bus.Do(ctx, service, func(tx *lifecycle.Tx) error {
			if tx.Control().Keys[id] == nil {
				tx.Emit("", &lifecycle.KeyAdded{ID: id, Signs: service, Public: public, At: tx.Now})
			}
			return nil
		})
		if err == nil {
			inUse = id
			current.Store(&sign)
		}
		return err
	}
	if err := refresh(ctx); err != nil {
		return nil, err
	}
	h.Go("signing key", h.Every(time.Second, "take up the signing key", refresh))
	return func(grant lifecycle.Grant) (*lifecycle.Token, error) { return (*current.Load())(grant) }, nil
}
