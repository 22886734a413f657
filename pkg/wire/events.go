package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Stored says that business events are on disk.
type Stored struct {
	Events     int `json:"events"`
	Duplicates int `json:"duplicates" doc:"How many of them were stored before, and are not triaged again."`
}

// A ParkedEvent is a business event that triage gave up on.
type ParkedEvent struct {
	Number   uint64         `json:"number"`
	Sender   string         `json:"sender" doc:"Its entry under sources."`
	Received time.Time      `json:"received"`
	Parked   time.Time      `json:"parked"`
	Attempts int            `json:"attempts"`
	Cause    string         `json:"cause"`
	Event    jsontext.Value `json:"event"`
}

// ParkedEvents is a page of parked events, the oldest first.
type ParkedEvents struct {
	Items []ParkedEvent `json:"items"`
	Next  uint64        `json:"next,omitzero" doc:"Pass it as after to get the next page."`
	// Waiting counts the events that are stored and neither triaged nor parked yet.
	Waiting int `json:"waiting"`
	Total   int `json:"total" doc:"How many are parked."`
}
