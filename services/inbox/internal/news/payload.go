package news

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// maxDetails keeps a usual webhook under the 20 kB that Standard Webhooks advises.
const maxDetails = 16 << 10

// Payload is Brief for another system, which gets the details only if they are small.
func (r Room) Payload(ctx context.Context, p *lifecycle.Proposal) (*wire.Brief, error) {
	b, err := r.Brief(ctx, p)
	if err != nil || b.Details == nil {
		return b, err
	}
	encoded, err := json.Marshal(b.Details, jsontext.AllowInvalidUTF8(true))
	if len(encoded) > maxDetails {
		Withhold(b, wire.TooLarge)
	}
	return b, err
}
