package figures

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/problem"
)

// The length of a period, in days, and the size of a page.
const (
	DefaultDays = 30
	maxDays     = 3660
	defaultPage = 50
	maxPage     = 1000
)

// A form reads query parameters, and keeps the first mistake.
type form struct {
	url.Values
	err error
}

func (f *form) text(name string) string { return strings.TrimSpace(f.Get(name)) }

func (f *form) fail(format string, args ...any) {
	if f.err == nil {
		f.err = problem.New(problem.Invalid, format, args...)
	}
}

func (f *form) number(name string, absent, most int64) int64 {
	if f.text(name) == "" {
		return absent
	}
	n, err := strconv.ParseInt(f.text(name), 10, 64)
	if err != nil || n < 1 || n > most {
		f.fail("%s must be a whole number from 1 to %d.", name, most)
	}
	return n
}

func (f *form) day(name string, absent history.Day) history.Day {
	if f.text(name) == "" {
		return absent
	}
	t, err := time.Parse(time.DateOnly, f.text(name))
	if err != nil || t.Unix() < 0 {
		f.fail("%s must be a date such as 2030-01-31.", name)
	}
	return history.DayOf(t)
}

// period reads from, to and days.
func (f *form) period(today history.Day) (s history.Slice) {
	s.To = f.day("to", today)
	s.From = f.day("from", max(0, s.To+1-history.Day(f.number("days", DefaultDays, maxDays))))
	switch {
	case f.text("from") != "" && f.text("days") != "":
		f.fail("Give from or days, not both.")
	case s.From > s.To || s.To-s.From >= maxDays:
		f.fail("The period from %s to %s must run forwards, for at most %d days.", s.From, s.To, maxDays)
	}
	return s
}

// overridesOnly is the value of the class parameter that selects edits, rejections, returns and undos.
const overridesOnly = "override"

// Query reads the filters of a request: the period, kind, role and approver, and for single decisions also class,
// reason, before and limit.
func (r *Reader) Query(ctx context.Context, query url.Values) (history.DecisionQuery, error) {
	choices, err := r.Choices(ctx)
	f := &form{query, err}
	q := history.DecisionQuery{
		Slice: f.period(r.Today()), Class: history.Class(strings.ToLower(f.text("class"))), Reason: choose(f, "reason", choices.Reasons),
		Before: uint64(f.number("before", 0, 1<<53)), Limit: int(f.number("limit", defaultPage, maxPage)),
	}
	q.Kind, q.Role = choose(f, "kind", choices.Kinds), choose(f, "role", choices.Roles)
	if approver := f.text("approver"); approver != "" && f.err == nil {
		q.Person, f.err = r.Person(ctx, approver)
	}
	if q.Class == overridesOnly {
		q.Class, q.Overrides = "", true
	}
	if !slices.Contains([]history.Class{"", history.Ordinary, history.Undo, history.Drill, history.SecondReview}, q.Class) {
		f.fail("class must be decision, override, undo, drill or second_review.")
	}
	return q, f.err
}
