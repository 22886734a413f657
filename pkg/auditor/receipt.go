package auditor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/auditlog"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// ReceiptFormat is the version of a receipt's layout.
const ReceiptFormat = 1

// A Receipt proves one proposal's story without the rest of the log.
type Receipt struct {
	Format   int          `json:"receipt"`
	Proposal lifecycle.ID `json:"proposal"`
	// Entries are those about the proposal, its token among them, and those of the keys that signed its tokens.
	Entries    []auditlog.Proof `json:"entries"`
	Checkpoint string           `json:"checkpoint"`
}

// A Story is what a receipt proves.
type Story struct {
	Checkpoint auditlog.Checkpoint
	Proposal   *lifecycle.Proposal
	// Events are those about the proposal, in order.
	Events  []*lifecycle.Event
	Opinion Opinion
}

// Approvers returns the yeses that stand, each with the role that it ended up filling. An early voter who holds
// several roles may have moved to another since their own entry.
func (s *Story) Approvers() []lifecycle.Decision {
	p := s.Proposal
	yeses, people := make([]lifecycle.Decision, len(p.Review.Votes)), make([][]lifecycle.Role, len(p.Review.Votes))
	for i, vote := range p.Review.Votes {
		yeses[i], people[i] = *vote, append(slices.Clip(vote.Roles), vote.Role)
	}
	for i, role := range lifecycle.Seat(p.Route.Seats, p.Escalation(), people) {
		yeses[i].Role = role
	}
	return yeses
}

// IsReceipt tells a receipt from an export by its first bytes, in whatever order its members have been put since.
func IsReceipt(start []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(start))
	if _, err := decoder.ReadToken(); err != nil {
		return false
	}
	name, err := decoder.ReadToken()
	return err == nil && slices.Contains([]string{"receipt", "proposal", "entries", "checkpoint"}, name.String())
}

// ReadReceipt reads a receipt, however its JSON has been laid out since.
func ReadReceipt(r io.Reader) (*Receipt, error) {
	var receipt Receipt
	if err := json.UnmarshalRead(auditlog.DecodeText(r), &receipt, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("not a receipt: %w", err)
	}
	if receipt.Format != ReceiptFormat {
		return nil, fmt.Errorf("the receipt has format %d, and this Paraph reads format %d", receipt.Format, ReceiptFormat)
	}
	return &receipt, nil
}

// Verify checks that each entry is in the signed log, and that none of the proposal's history is missing before the
// last that is shown. Nothing in a receipt can show that no entry follows that one.
func (r *Receipt) Verify(trust auditlog.Trust) (*Story, error) {
	checkpoint, err := auditlog.ParseCheckpoint(r.Checkpoint)
	if err == nil {
		err = checkpoint.Verify(trust.Keys)
	}
	if err != nil {
		return nil, fmt.Errorf("the receipt's checkpoint: %w", err)
	}
	entries, err := r.proven(checkpoint)
	if err != nil {
		return nil, err
	}
	story := &Story{Checkpoint: checkpoint}
	if story.Events, err = r.history(entries); err != nil {
		return nil, err
	}
	if story.Proposal = lifecycle.Replay(story.Events); story.Proposal == nil {
		return nil, errors.New("the receipt has no entry that makes its proposal")
	}
	x := newExaminer()
	for _, entry := range entries {
		x.add(entry)
	}
	story.Opinion = x.finish()
	return story, nil
}

func (r *Receipt) proven(checkpoint auditlog.Checkpoint) ([]auditlog.Entry, error) {
	entries := make([]auditlog.Entry, len(r.Entries))
	for i, proof := range r.Entries {
		entry, err := proof.Check(checkpoint)
		if err != nil {
			return nil, err
		}
		if i > 0 && entry.N <= entries[i-1].N {
			return nil, &auditlog.Fault{First: entry.N, Last: entry.N, Reason: "repeated or out of order in the receipt"}
		}
		entries[i] = entry
	}
	return entries, nil
}

// history returns the proposal's events, each step of which must name one before it as its cause.
func (r *Receipt) history(entries []auditlog.Entry) ([]*lifecycle.Event, error) {
	var events []*lifecycle.Event
	shown := map[string]bool{"": true}
	for _, entry := range entries {
		e, err := bus.Decode(entry.N, entry.Event)
		switch {
		case err != nil:
			return nil, fmt.Errorf("entry %d: %w", entry.N, err)
		case e.Proposal == "":
			continue
		case e.Proposal != r.Proposal:
			return nil, &auditlog.Fault{First: e.Seq, Last: e.Seq, Reason: "about another proposal than the receipt"}
		case !shown[e.Cause]:
			cause := lifecycle.SeqOf(e.Cause)
			return nil, &auditlog.Fault{First: cause, Last: cause, Reason: fmt.Sprintf("left out of the receipt: entry %d follows from it", e.Seq)}
		}
		events, shown[e.ID] = append(events, e), true
	}
	return events, nil
}
