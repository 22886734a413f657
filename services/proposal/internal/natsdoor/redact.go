package natsdoor

import (
	"context"
	"slices"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// outcome describes a proposal to its agent, as far as a feed may.
// If its result cannot be read now, the status goes without it.
func (d door) outcome(ctx context.Context, p *lifecycle.Proposal) *wire.Proposal {
	described, err := d.Describe(ctx, p)
	if err != nil {
		described = wire.Summary(p, d.Config.PublicURL)
	}
	return redact(p, described)
}

// redact leaves out whatever could quote a sensitive argument, and bodies that would not fit in a message.
func redact(p *lifecycle.Proposal, s *wire.Proposal) *wire.Proposal {
	secret := p.Route.Terms.Sensitive || p.Route.Mode == "" // or policy has yet to say
	if !secret && bulk(s) <= action.MaxBytes {
		return s
	}
	s.Result, s.Actions, s.Results, s.Changes = nil, nil, slices.Clone(s.Results), slices.Clone(s.Changes)
	for i, c := range s.Changes {
		s.Changes[i] = action.Change{Action: c.Action, Name: c.Name}
	}
	for i := range s.Results {
		if s.Results[i].Body = nil; secret {
			s.Results[i].Detail, s.Results[i].Hash = "", ""
		}
	}
	if !secret {
		return s
	}
	// The digest of a short secret could be found by trying.
	s.Detail, s.Digest = "", ""
	if s.Notice != nil {
		s.Notice = &lifecycle.Notice{Code: s.Notice.Code}
	}
	if s.Decision != nil {
		s.Decision.Comment = ""
	}
	return s
}

func bulk(s *wire.Proposal) int {
	size := len(s.Result)
	for _, r := range s.Results {
		size += len(r.Body)
	}
	for _, a := range s.Actions {
		size += len(a.Args)
	}
	for _, c := range s.Changes {
		size += len(c.From) + len(c.To)
	}
	return size
}

func feedItem(p *lifecycle.Proposal) *wire.FeedItem {
	item := &wire.FeedItem{
		ID: p.ID, Status: p.Status, Mode: p.Route.Mode, Agent: p.Requester.Agent, Kinds: p.Kinds, Title: p.Route.Title,
		Amounts: p.Route.Amounts, Roles: p.Route.Seats, Edited: p.Review.EditedBy != "", Created: p.Created,
	}
	for _, reason := range p.Route.Because {
		item.Because = append(item.Because, reason.Code)
	}
	if p.Status == lifecycle.StatusRejected && p.Review.Last != nil {
		item.Reason = p.Review.Last.Reason
	}
	return item
}
