// Package auditlog is the log that stands alone: hash-chained entries, an RFC 6962 tree over them, C2SP checkpoints,
// their stored form on JetStream, and the export that an outsider verifies. It treats events as opaque JSON.
//
// Entry n, counted from 1, holds message n of the working stream.
package auditlog

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/visible"
)

// An Entry is one line of the log. It holds an event or a stray, never both.
type Entry struct {
	N uint64 `json:"n"`
	// Prev is the hash of the line before, and zero in the first.
	Prev tlog.Hash `json:"prev"`
	// Continues is set in the first entry after a restore: the last checkpoint of the log that was restored.
	Continues string `json:"continues,omitempty"`
	// Event is a CloudEvent on one line, byte for byte as it was published.
	Event jsontext.Value `json:"event,omitzero"`
	Stray *Stray         `json:"stray,omitzero"`
}

// A Stray records a message of the working stream that was not an event.
type Stray struct {
	Subject string        `json:"subject"`
	Size    int           `json:"size"`
	Hash    action.Digest `json:"hash"`
}

// NewStray describes a message without keeping it.
func NewStray(subject string, data []byte) *Stray {
	const maxSubject = 256
	return &Stray{Subject: visible.Cut(visible.Line(subject), maxSubject), Size: len(data), Hash: action.Sum(data)}
}

// An entry's line is written by hand, so that the event's bytes are copied once and never parsed.
const (
	numberKey = `{"n":`
	prevKey   = `,"prev":"`
	eventKey  = `,"event":`
)

var errNotEntry = errors.New("not an entry")

// appendTo appends the entry's line, without a line break.
func (e *Entry) appendTo(line []byte) ([]byte, error) {
	line = strconv.AppendUint(append(line, numberKey...), e.N, 10)
	line = append(base64.StdEncoding.AppendEncode(append(line, prevKey...), e.Prev[:]), '"')
	if e.Continues != "" {
		var err error
		if line, err = jsontext.AppendQuote(append(line, `,"continues":`...), e.Continues); err != nil {
			return nil, err
		}
	}
	if e.Stray != nil {
		stray, err := json.Marshal(e.Stray)
		return append(append(append(line, `,"stray":`...), stray...), '}'), err
	}
	if len(e.Event) == 0 || bytes.IndexByte(e.Event, '\n') >= 0 {
		return nil, errors.New("an event must be JSON on one line")
	}
	return append(append(append(line, eventKey...), e.Event...), '}'), nil
}

// ParseEntry reads one line. The entry's event shares the line's memory and is not checked to be JSON.
func ParseEntry(line []byte) (Entry, error) {
	var e Entry
	rest, ok := bytes.CutPrefix(line, []byte(numberKey))
	number, rest, _ := bytes.Cut(rest, []byte(prevKey))
	prev, rest, _ := bytes.Cut(rest, []byte(`"`))
	if !ok || !decodeHash(&e.Prev, prev) || !bytes.HasSuffix(rest, []byte("}")) {
		return e, errNotEntry
	}
	var err error
	if e.N, err = strconv.ParseUint(string(number), 10, 63); err != nil {
		return e, errNotEntry
	}
	if event, ok := bytes.CutPrefix(rest, []byte(eventKey)); ok && len(event) > 1 {
		e.Event = event[: len(event)-1 : len(event)-1]
		return e, nil
	}
	return parseRareEntry(line)
}

// parseRareEntry reads a stray or the first entry after a restore.
func parseRareEntry(line []byte) (Entry, error) {
	var e Entry
	if json.Unmarshal(line, &e, json.RejectUnknownMembers(true)) != nil || (e.Event == nil) == (e.Stray == nil) {
		return Entry{}, errNotEntry
	}
	return e, nil
}

func decodeHash(h *tlog.Hash, text []byte) bool {
	var buf [tlog.HashSize + 1]byte
	if len(text) != base64.StdEncoding.EncodedLen(tlog.HashSize) {
		return false
	}
	n, err := base64.StdEncoding.Decode(buf[:], text)
	copy(h[:], buf[:])
	return err == nil && n == tlog.HashSize
}
