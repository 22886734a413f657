package config

import (
	"cmp"

	"github.com/paraph/paraph/pkg/yamlfile"
)

// Oversight tunes the metrics and reports on approvers. Second reviews and drills are the owner's, in the policy.
type Oversight struct {
	// Names shows approvers under their ids in metrics and reports. The default is pseudonyms.
	Names bool `json:"names"`
	// WindowDays is how many days in UTC, today included, the ratios in the metrics cover. The default is 7.
	WindowDays int `json:"window_days"`
	// MaxApprovers bounds the pairs of approver and kind that get metrics of their own, the flagged first. The default is 500.
	MaxApprovers int `json:"max_approvers"`

	Place yamlfile.Place `json:"-"`
}

func (o *Oversight) check(*Config) error {
	if o.Place.Has("window_days") && (o.WindowDays < 1 || o.WindowDays > 90) {
		return o.Place.At("window_days").Errorf("window_days must be from 1 to 90")
	}
	if o.MaxApprovers < 0 {
		return o.Place.At("max_approvers").Errorf("max_approvers cannot be negative; 0 leaves approvers out of the metrics")
	}
	if o.WindowDays = cmp.Or(o.WindowDays, 7); !o.Place.Has("max_approvers") {
		o.MaxApprovers = 500
	}
	return nil
}
