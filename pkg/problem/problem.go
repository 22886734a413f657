// Package problem is how Paraph says no: an RFC 9457 problem with a stable code and a message that says what to do.
// It imports only the standard library, so that clients can share it.
package problem

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// A Code names one cause of refusal. Codes are public and never change meaning. A Code is also an error, so that
// errors.Is(err, problem.Stale) works on both sides of the wire.
type Code string

// The codes, by HTTP status.
const (
	Malformed       Code = "malformed"
	Unauthenticated Code = "unauthenticated"
	Forbidden       Code = "forbidden"
	NotFound        Code = "not_found"
	Stale           Code = "stale"
	AlreadyDecided  Code = "already_decided"
	Conflict        Code = "conflict"
	TooLarge        Code = "too_large"
	UnsupportedType Code = "unsupported_media_type"
	Invalid         Code = "invalid"
	KeyReused       Code = "idempotency_key_reused"
	ReasonRequired  Code = "reason_required"
	Unconfirmed     Code = "confirmation_required"
	OverLimit       Code = "over_limit"
	Internal        Code = "internal"
	Stopped         Code = "stopped"
	Unavailable     Code = "unavailable"
)

func (c Code) Error() string { return string(c) }

// Status returns the HTTP status that carries the code.
func (c Code) Status() int {
	switch c {
	case Malformed:
		return http.StatusBadRequest
	case Unauthenticated:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case Stale, AlreadyDecided, Conflict:
		return http.StatusConflict
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case UnsupportedType:
		return http.StatusUnsupportedMediaType
	case Invalid, KeyReused, ReasonRequired, Unconfirmed:
		return http.StatusUnprocessableEntity
	case OverLimit:
		return http.StatusTooManyRequests
	case Stopped, Unavailable:
		return http.StatusServiceUnavailable
	case Internal:
	}
	return http.StatusInternalServerError
}

// A Problem is a refusal that is safe to show to the caller.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
	// RetryAfter travels in the Retry-After header.
	RetryAfter time.Duration `json:"-"`
}

// New returns a problem whose detail is formatted as by fmt.Sprintf.
func New(code Code, format string, args ...any) *Problem {
	status := code.Status()
	return &Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Detail }

// Unwrap returns the code.
func (p *Problem) Unwrap() error { return p.Code }

// From returns the problem in err's chain. Any other error becomes an internal problem that does not quote it.
func From(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	return New(Internal, "Paraph could not finish this request. Its log has the cause.")
}
