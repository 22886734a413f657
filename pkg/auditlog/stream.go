package auditlog

import "github.com/nats-io/nats.go/jetstream"

// Where the log is stored.
const (
	Stream  = "PARAPH_AUDIT"
	Subject = "paraph.audit.blocks"
)

// StreamConfig returns the settings of the audit stream: nothing expires, and nothing can be deleted or purged.
// Direct gets stay off, so that only the leader answers and a reader never sees the log shrink.
func StreamConfig(replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:        Stream,
		Description: "Paraph's audit log, in blocks of entries",
		Subjects:    []string{Subject},
		Storage:     jetstream.FileStorage,
		Replicas:    replicas,
		Discard:     jetstream.DiscardNew,
		DenyDelete:  true,
		DenyPurge:   true,
	}
}
