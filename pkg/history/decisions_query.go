package history

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// A Slice selects work. Empty names match all. The days are inclusive; both are AllTime for the whole history.
type Slice struct {
	From, To Day
	Kind     action.Kind
	Role     lifecycle.Role
	Person   string
}

// clauses gathers a WHERE clause and its arguments.
type clauses struct {
	terms []string
	args  []any
}

func (c *clauses) and(term string, args ...any) {
	c.terms, c.args = append(c.terms, term), append(c.args, args...)
}

func (c *clauses) equal(column, value string) {
	if value != "" {
		c.and(column+" = ?", value)
	}
}

func (c *clauses) String() string { return " WHERE " + strings.Join(append(c.terms, "TRUE"), " AND ") }

func (s Slice) names() *clauses {
	c := &clauses{}
	c.equal("kind", string(s.Kind))
	c.equal("role", string(s.Role))
	c.equal("person", s.Person)
	return c
}

func (s Slice) tallies() *clauses {
	c := s.names()
	c.and("day BETWEEN ? AND ?", s.From, s.To)
	return c
}

// Cells calls each for every tally in the slice, in order of day. The cell is valid during the call.
func (x *Index) Cells(ctx context.Context, s Slice, each func(*Cell)) error {
	return x.Read(ctx, func(db *sql.DB) error {
		where := s.tallies()
		rows, err := db.QueryContext(ctx, `SELECT day, kind, role, person, tally FROM tallies`+where.String()+` ORDER BY day`, where.args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		var (
			cell   Cell
			stored sql.RawBytes
		)
		for rows.Next() {
			cell.Tally = Tally{Counts: cell.Counts[:0]}
			if err := rows.Scan(&cell.Day, &cell.Kind, &cell.Role, &cell.Person, &stored); err != nil {
				return err
			}
			if err := json.Unmarshal(stored, &cell.Tally); err != nil {
				return errors.Join(errBadRow, err)
			}
			each(&cell)
		}
		return rows.Err()
	})
}

// A Desk is one person's work on one kind, with the role and the sequence of its latest event.
type Desk struct {
	Person string
	Kind   action.Kind
	Role   lifecycle.Role
	Seq    uint64
}

// Desks returns the desks that have seen work in a range of days, the latest first.
func (x *Index) Desks(ctx context.Context, from, to Day) (desks []Desk, err error) {
	err = x.Read(ctx, func(db *sql.DB) (err error) {
		desks, err = collect(ctx, db, func(scan func(...any) error) (d Desk, _ error) {
			err := scan(&d.Person, &d.Kind, &d.Role, &d.Seq)
			return d, err
		}, `SELECT person, kind, role, max(last_seq) AS seq FROM tallies
			WHERE day BETWEEN ? AND ? AND person != '' GROUP BY person, kind ORDER BY seq DESC`, from, to)
		return err
	})
	return desks, err
}

// A DecisionQuery selects single decisions. Empty fields match all.
type DecisionQuery struct {
	Slice
	Class Class
	// Overrides keeps only rejections, returns, edits and undos, and leaves out drills and second reviews.
	Overrides bool
	Reason    string
	// Before keeps only decisions earlier in the log than this sequence.
	Before uint64
	Limit  int
}

// Decisions answers each query with the decisions that match, the latest first.
func (x *Index) Decisions(ctx context.Context, queries ...DecisionQuery) ([][]Decision, error) {
	lists := make([][]Decision, len(queries))
	return lists, x.Read(ctx, func(db *sql.DB) error {
		for i, q := range queries {
			where, err := q.matching(ctx, db)
			if err == nil {
				lists[i], err = collect(ctx, db, scanDecision,
					`SELECT * FROM decisions `+q.access()+where.String()+` ORDER BY seq DESC LIMIT ?`, append(where.args, q.Limit)...)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func scanDecision(scan func(...any) error) (Decision, error) {
	var (
		d        Decision
		at, wait int64
		review   sql.NullInt64
	)
	err := scan(&d.Seq, &d.Proposal, &at, &d.Class, &d.Kind, &d.Role, &d.Person, &d.Channel,
		&d.Verdict, &d.Edited, &d.Reason, &d.First, &wait, &review, &d.Size)
	d.At, d.Wait = time.UnixMilli(at).UTC(), time.Duration(wait)*time.Millisecond
	d.Opened, d.Review = review.Valid, time.Duration(review.Int64)*time.Millisecond
	return d, err
}

func (q DecisionQuery) noteworthy() bool {
	return q.Overrides || q.Reason != "" || q.Class != "" && q.Class != Ordinary
}

// access names a way to the rows that yields them in order, so that a page ends early and nothing is sorted.
func (q DecisionQuery) access() string {
	switch {
	case q.Person != "" && q.Kind != "" && q.Class != "":
		return "INDEXED BY decisions_by_person"
	case q.noteworthy():
		return "INDEXED BY decisions_of_note"
	}
	return "NOT INDEXED"
}

func (q DecisionQuery) matching(ctx context.Context, db *sql.DB) (*clauses, error) {
	where := q.names()
	where.equal("class", string(q.Class))
	where.equal("reason", q.Reason)
	if q.Overrides {
		where.and(overridden + ` AND class IN ('decision', 'undo')`)
	}
	if q.noteworthy() {
		where.and(ofNote)
	}
	// The tallies know where in the log the slice lies, so decisions need no index by time.
	var first, last uint64
	within := q.tallies()
	err := db.QueryRowContext(ctx, `SELECT coalesce(min(first_seq), 0), coalesce(max(last_seq), 0) FROM tallies`+within.String(),
		within.args...).Scan(&first, &last)
	if q.Before > 0 {
		last = min(last, q.Before-1)
	}
	where.and("seq BETWEEN ? AND ?", first, last)
	if q.From != AllTime {
		where.and("at >= ? AND at < ?", q.From.Start().UnixMilli(), (q.To + 1).Start().UnixMilli())
	}
	return where, err
}
