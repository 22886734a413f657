package lifecycle

import (
	"reflect"
	"slices"
)

// A Type is one row of the catalog of events.
type Type struct {
	// Name is the CloudEvents type, paraph.<Noun>.<Verb>.v1.
	Name, Noun, Verb string
	// By lists the services that may publish it.
	By []Service
	// From lists the statuses in which a proposal's event is legal. To is the status afterwards; it is empty if the
	// status stays or depends on the data.
	From    []Status
	To      Status
	Payload reflect.Type
}

// Catalog lists every event. Its first part is the state machine of a proposal.
var Catalog = []*Type{
	row[Proposed]("proposed", ByProposal).moves(StatusProposed, absent),
	row[Revised]("revised", ByProposal).moves(StatusProposed, StatusReturned),
	row[Withdrawn]("withdrawn", ByProposal, ByOversight).
		moves(StatusWithdrawn, StatusProposed, StatusPending, StatusReturned, StatusApproved),

	row[Routed]("routed", ByPolicy).moves("", StatusProposed),
	row[Denied]("denied", ByPolicy).moves(StatusDenied, StatusProposed),
	row[Recalled]("recalled", ByPolicy).moves(StatusProposed, StatusPending),

	row[Voted]("voted", ByInbox).moves("", StatusPending),
	row[Approved]("approved", ByInbox).moves(StatusApproved, StatusPending),
	row[Accepted]("accepted", ByInbox).moves(StatusAccepted, StatusPending),
	row[Rejected]("rejected", ByInbox).moves(StatusRejected, StatusPending),
	row[Returned]("returned", ByInbox).moves(StatusReturned, StatusPending),
	row[Edited]("edited", ByInbox).moves(StatusProposed, StatusPending),
	row[Claimed]("claimed", ByInbox).moves("", StatusPending),
	row[Forwarded]("forwarded", ByInbox).moves("", StatusPending),
	row[Released]("released", ByInbox).moves("", StatusPending),
	row[Reminded]("reminded", ByInbox).moves("", StatusPending),
	row[Escalated]("escalated", ByInbox).moves("", StatusPending),
	row[Expired]("expired", ByInbox).moves(StatusExpired, StatusPending, StatusReturned),
	row[Revoked]("revoked", ByInbox).moves(StatusProposed, StatusApproved),
	row[Settled]("settled", ByInbox).moves("", StatusUnknown),
	row[Acknowledged]("acknowledged", ByInbox).moves("", StatusExecuted, StatusFailed, StatusPartial),
	row[UndoRequested]("undo_requested", ByInbox).moves(StatusProposed, absent),

	row[Refused]("refused", ByExecutor).moves(StatusProposed, StatusApproved),
	row[Started]("started", ByExecutor).moves("", StatusApproved, StatusExecuting, StatusUnknown),
	row[Deferred]("deferred", ByExecutor).moves("", StatusExecuting, StatusUnknown),
	row[Progressed]("progressed", ByExecutor).moves(StatusExecuting, StatusExecuting, StatusUnknown),
	row[Executed]("executed", ByExecutor).moves(StatusExecuted, StatusExecuting, StatusUnknown),
	row[Failed]("failed", ByExecutor).moves("", StatusExecuting, StatusUnknown),
	row[Unknown]("unknown", ByExecutor).moves(StatusUnknown, StatusExecuting, StatusUnknown),
	row[Late]("late", ByExecutor).
		moves("", StatusExecuting, StatusUnknown, StatusExecuted, StatusFailed, StatusPartial, StatusUndone),
	row[Undone]("undone", ByExecutor, ByInbox).moves(StatusUndone, StatusExecuted),

	row[Planted]("planted", ByOversight).moves(StatusPending, absent),
	row[Judged]("judged", ByInbox).moves("", StatusPending),
	row[Voided]("voided", ByAudit).
		moves("", StatusProposed, StatusPending, StatusReturned, StatusApproved, StatusExecuting, StatusUnknown),

	row[Viewed]("opened", ByInbox).of("view"),
	row[Joined]("joined", ByProposal).of("repeat"),
	row[AttemptRefused]("refused", Services...).of("attempt"),
	row[PolicyActivated]("activated", ByPolicy).of("policy"),
	row[PolicyRefused]("refused", ByPolicy).of("policy"),
	row[Stopped]("stopped", ByInbox).of("switch"),
	row[Resumed]("resumed", ByInbox).of("switch"),
	row[KeyAdded]("added", ByPolicy, ByInbox).of("key"),
	row[KeyRevoked]("revoked", ByInbox).of("key"),
	row[Restored]("restored", ByAudit).of("log"),
	row[Noted]("written", Services...).of("note"),
}

// absent is the status of a proposal before its first event.
const absent Status = ""

const proposalNoun = "proposal"

func row[P any](verb string, by ...Service) *Type {
	return (&Type{Verb: verb, By: by, Payload: reflect.TypeFor[P]()}).of(proposalNoun)
}

func (t *Type) of(noun string) *Type {
	t.Noun, t.Name = noun, "paraph."+noun+"."+t.Verb+".v1"
	return t
}

func (t *Type) moves(to Status, from ...Status) *Type {
	t.From, t.To = from, to
	return t
}

// InHistory reports whether events of this type belong to a proposal's own history.
func (t *Type) InHistory() bool { return t.Noun == proposalNoun }

// Subject returns the NATS subject of an event of this type. Pass "*" as the proposal for a wildcard.
func (t *Type) Subject(proposal string, by Service) string {
	if t.InHistory() {
		return "paraph.proposals." + proposal + "." + t.Verb
	}
	return "paraph.system." + string(by) + "." + t.Noun + "." + t.Verb
}

// New returns an empty payload of this type.
func (t *Type) New() Payload { return reflect.New(t.Payload).Interface().(Payload) }

// Allows reports whether the service may publish events of this type.
func (t *Type) Allows(s Service) bool { return slices.Contains(t.By, s) }

// TypeNamed returns the row with this CloudEvents type, or nil.
func TypeNamed(name string) *Type { return typesByName[name] }

var typesByName, typesByPayload = func() (map[string]*Type, map[reflect.Type]*Type) {
	byName, byPayload := map[string]*Type{}, map[reflect.Type]*Type{}
	for _, t := range Catalog {
		byName[t.Name], byPayload[reflect.PointerTo(t.Payload)] = t, t
	}
	return byName, byPayload
}()
