package mailer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/visible"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/inbox/internal/desk"
	"github.com/paraph/paraph/services/inbox/internal/news"
	"github.com/paraph/paraph/services/inbox/internal/outbox"
)

// listed is how many proposals one mail names. It counts the rest.
const listed = 25

// urgency is the order of a mail, and says which of two occasions for one proposal is told.
var urgency = []wire.Occasion{wire.OnUnknown, wire.OnForwarded, wire.OnEscalated, wire.OnPending, wire.OnReminded, wire.OnReported}

// A digest is what one mail says.
type digest struct {
	lines              []line
	environment, inbox string
}

type line struct {
	occasion wire.Occasion
	proposal *lifecycle.Proposal
	// brief is nil for those that are only counted.
	brief *wire.Brief
}

func (l line) call() string { return news.Call(l.occasion, l.proposal) }

func (l line) compare(other line) int {
	return cmp.Or(slices.Index(urgency, l.occasion)-slices.Index(urgency, other.occasion), cmp.Compare(l.call(), other.call()),
		cmp.Compare(l.proposal.ID, other.proposal.ID))
}

// digest names each proposal once, and leaves out what has been dealt with meanwhile.
func (m *mailer) digest(ctx context.Context, person *identity.Caller, letters []outbox.Letter) (*digest, error) {
	reviewer, err := m.Reviewer(person, "")
	if err != nil {
		return nil, err
	}
	d, now := &digest{environment: m.Config.Environment, inbox: m.Config.PublicURL + "/inbox"}, m.Bus.Now()
	for _, l := range letters {
		p := m.Bus.Get(l.Proposal)
		if p != nil && news.Stands(l.Occasion, p) && news.Meant(l.Occasion, p, person.ID) && desk.Concerns(p, reviewer, now) {
			d.lines = append(d.lines, line{occasion: l.Occasion, proposal: p})
		}
	}
	slices.SortFunc(d.lines, line.compare)
	seen := map[lifecycle.ID]bool{}
	d.lines = slices.DeleteFunc(d.lines, func(l line) bool {
		again := seen[l.proposal.ID]
		seen[l.proposal.ID] = true
		return again
	})
	if len(d.lines) == 0 {
		return nil, outbox.ErrMoot
	}
	for i := range min(listed, len(d.lines)) {
		if d.lines[i].brief, err = m.Brief(ctx, d.lines[i].proposal); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// subject has no word of an agent's, which a mail program might decode into other text.
func (d *digest) subject() string {
	if len(d.lines) > 1 {
		return fmt.Sprintf("[Paraph] %d proposals need your attention", len(d.lines))
	}
	return "[Paraph] " + d.lines[0].call() + ": " + visible.Cut(news.Kinds(d.lines[0].proposal.Kinds), 80)
}

func (d *digest) body() string {
	var b strings.Builder
	for i, l := range d.lines[:min(listed, len(d.lines))] {
		if i == 0 || l.call() != d.lines[i-1].call() {
			fmt.Fprintf(&b, "%s\n\n", l.call())
		}
		fmt.Fprintf(&b, "- %s\n  %s\n  %s\n\n", visible.Line(l.brief.Title), visible.Line(particulars(l.brief)), l.brief.URL)
	}
	if more := len(d.lines) - listed; more > 0 {
		fmt.Fprintf(&b, "And %d more.\n\n", more)
	}
	fmt.Fprintf(&b, "Your inbox (%s): %s\nA link only opens the page. Nothing can be decided by mail.\n", visible.Line(d.environment), d.inbox)
	return b.String()
}

func particulars(b *wire.Brief) string {
	parts := []string{news.Amounts(b), "from " + cmp.Or(b.Agent, b.OnBehalfOf, "a person")}
	if b.Status == lifecycle.StatusPending && !b.Deadline.IsZero() {
		parts = append(parts, "due "+b.Deadline.Format(news.TimeLayout))
	}
	if b.Status == lifecycle.StatusPending && b.Notice != nil {
		parts = append(parts, "back in the inbox ("+b.Notice.Code+")")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}
