package auditlog

import (
	"errors"
	"fmt"
)

// A Fault is evidence that a log is not what was signed. It lies somewhere in entries First to Last.
type Fault struct {
	First  uint64 `json:"first"`
	Last   uint64 `json:"last"`
	Reason string `json:"reason"`
}

func fault(first, last uint64, format string, args ...any) *Fault {
	return &Fault{First: first, Last: last, Reason: fmt.Sprintf(format, args...)}
}

func (f *Fault) Error() string {
	if f.First == f.Last {
		return fmt.Sprintf("entry %d: %s", f.First, f.Reason)
	}
	return fmt.Sprintf("entries %d to %d: %s", f.First, f.Last, f.Reason)
}

// ErrDamaged reports an audit stream that lacks a block or holds one that cannot be read.
var ErrDamaged = errors.New("the audit stream is damaged")

// IsTampering tells evidence against the log from a failure to read it.
func IsTampering(err error) bool {
	_, isFault := errors.AsType[*Fault](err)
	return isFault || errors.Is(err, ErrDamaged)
}
