package lifecycle

import (
	"reflect"
	"time"
)

// A Service is the publisher of an event.
type Service string

// The services.
const (
	ByProposal  Service = "proposal"
	ByPolicy    Service = "policy"
	ByInbox     Service = "inbox"
	ByExecutor  Service = "executor"
	ByAudit     Service = "audit"
	ByOversight Service = "oversight"
	ByTriage    Service = "triage"
)

// Services lists every service.
var Services = []Service{ByProposal, ByPolicy, ByInbox, ByExecutor, ByAudit, ByOversight, ByTriage}

// An Event is one thing that happened. Seq is its place in the working stream and in the audit log.
type Event struct {
	Seq    uint64
	ID     string
	Source Service
	Time   time.Time
	// Proposal is the proposal that the event concerns, if any, and Cause the event of that proposal before this one.
	Proposal ID
	Cause    string
	// Trace is a W3C traceparent.
	Trace string
	// Data is a pointer to one of the payloads in Catalog. It is nil for a stray message, which changes nothing.
	Data Payload
}

// A Payload is the data of an event.
type Payload interface{ payload() }

// A step is a payload that changes one proposal. It is given a copy, with the status not yet moved.
type step interface {
	apply(p *Proposal, e *Event)
}

// A setting is a payload that changes state outside any proposal.
type setting interface {
	set(s *State, e *Event)
}

// A fork is a step whose resulting status depends on its data.
type fork interface{ leadsTo() Status }

// data is embedded in every payload.
type data struct{}

func (data) payload() {}

// Type returns the row of Catalog for the event, or nil for a stray message.
func (e *Event) Type() *Type { return typesByPayload[reflect.TypeOf(e.Data)] }

// Status returns the status that the event gives its proposal, or "" if it leaves the status alone.
func (e *Event) Status() Status {
	if f, ok := e.Data.(fork); ok {
		return f.leadsTo()
	}
	if t := e.Type(); t != nil {
		return t.To
	}
	return ""
}

// Subject returns the NATS subject that the event is published on.
func (e *Event) Subject() string { return e.Type().Subject(string(e.Proposal), e.Source) }

// Version returns the revision that the event carries, if it carries one.
func (e *Event) Version() (*Version, bool) {
	carrier, ok := e.Data.(interface{ version() *Version })
	if !ok {
		return nil, false
	}
	return carrier.version(), true
}

// Decision returns the person's decision that the event records, if it records one.
func (e *Event) Decision() (*Decision, bool) {
	carrier, ok := e.Data.(interface{ decision() *Decision })
	if !ok {
		return nil, false
	}
	return carrier.decision(), true
}
