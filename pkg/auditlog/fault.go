package auditlog

import "fmt"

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
