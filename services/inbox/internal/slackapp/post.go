package slackapp

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/inbox/internal/desk"
	"github.com/paraph/paraph/services/inbox/internal/news"
	"github.com/paraph/paraph/services/inbox/internal/outbox"
)

// afterlife is how long the messages of a proposal that has run are kept true, for an undo or an acknowledgement.
const afterlife = 30 * 24 * time.Hour

// A post is one message in Slack.
type post struct {
	// To is the channel or member that it was sent to. Channel and TS are Slack's name for it.
	To      string `json:"to"`
	Channel string `json:"channel"`
	TS      string `json:"ts"`
	// Wait is the one that its buttons answer. It never offers another, lest it change under someone's finger.
	Wait     string `json:"wait,omitempty"`
	Revision int    `json:"revision"`
	// Shows is the hash of what it shows, and Told the last event for which it has called people.
	Shows string `json:"shows"`
	Told  uint64 `json:"told"`
}

// A round brings one proposal's messages up to date. It records each step, so that a retry repeats none.
type round struct {
	*app
	ctx    context.Context
	parcel *outbox.Parcel
	p      *lifecycle.Proposal
	brief  *wire.Brief
	posts  []*post
	calls  int
}

func (a *app) send(ctx context.Context, parcel *outbox.Parcel) (err error) {
	r := &round{app: a, ctx: ctx, parcel: parcel}
	if err := parcel.Recall(&r.posts); err != nil {
		return err
	}
	if r.p, err = a.Proposal(ctx, parcel.Letters[0].Proposal); err != nil {
		return err
	}
	if r.brief, err = a.Brief(ctx, r.p); err != nil {
		return err
	}
	r.brief = a.fit(r.brief)
	// One conversation that fails keeps no other waiting.
	var failures []error
	for _, step := range r.steps() {
		err := step()
		if _, paused := errors.AsType[*outbox.Pause](err); paused || parcel.Leading.Err() != nil && err != nil {
			return err
		}
		failures = append(failures, err)
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	return r.finish()
}

// steps tells people first, and then corrects what they were told before.
func (r *round) steps() (steps []func() error) {
	if call, ok := r.call(); ok {
		places, err := r.places(call)
		steps = append(steps, func() error { return err })
		for _, to := range places {
			steps = append(steps, func() error { return r.tell(to, call) })
		}
	}
	for _, old := range slices.Clone(r.posts) {
		steps = append(steps, func() error { return r.update(old) })
	}
	return steps
}

// call returns the latest letter that still calls for someone.
func (r *round) call() (call outbox.Letter, found bool) {
	for _, l := range r.parcel.Letters {
		lapsed := l.Occasion == wire.OnForwarded && r.brief.Holder == ""
		if slices.Contains(r.Events, l.Occasion) && news.Stands(l.Occasion, r.p) && !lapsed {
			call, found = l, true
		}
	}
	return call, found
}

// places returns the channel of each role, and the people whom no such channel reaches. A proposal that someone
// holds goes to them alone.
func (r *round) places(call outbox.Letter) ([]string, error) {
	audience, err := r.Audience()
	if err != nil {
		return nil, err
	}
	var places []string
	roles := news.Roles(r.p)
	if r.People[r.brief.Holder] == "" {
		for _, role := range roles {
			if channel := r.Roles[role]; channel != "" && !slices.Contains(places, channel) {
				places = append(places, channel)
			}
		}
	}
	inChannel := len(places) > 0
	for person, reviewer := range audience.Of(r.p) {
		reached := inChannel && slices.ContainsFunc(roles, func(role lifecycle.Role) bool { return r.Roles[role] != "" && reviewer.Has(role) })
		if member := r.People[person.ID]; member != "" && !reached && news.Meant(call.Occasion, r.p, person.ID) {
			places = append(places, member)
		}
	}
	return places, nil
}

// tell posts the proposal, or points at the message that already shows it.
func (r *round) tell(to string, call outbox.Letter) error {
	i := slices.IndexFunc(r.posts, func(old *post) bool { return old.To == to && !r.replaced(old) })
	if i >= 0 && r.posts[i].Told >= call.Seq {
		return nil
	}
	if err := r.turn(r.pace.post(r.parcel.Leading, to)); err != nil {
		return err
	}
	words := news.Call(call.Occasion, r.p)
	if call.Occasion == wire.OnForwarded && r.personOf[to] == "" {
		words = "Forwarded to " + r.name(r.brief.Holder)
	}
	if i >= 0 {
		return r.reply(r.posts[i], words, call.Seq)
	}
	fresh := &post{To: to, Wait: desk.Wait(r.p), Revision: r.p.Revision, Told: call.Seq}
	err := r.show(fresh, words, func(options ...slack.MsgOption) (err error) {
		fresh.Channel, fresh.TS, err = r.client.PostMessageContext(r.ctx, to, options...)
		return err
	})
	if err != nil {
		return failure(err, "posting to", to)
	}
	r.posts = append(r.posts, fresh)
	return r.remember()
}

func (r *round) reply(under *post, words string, seq uint64) error {
	options := append(say(words+": "+r.brief.Title), slack.MsgOptionTS(under.TS), slack.MsgOptionBroadcast())
	if _, _, err := r.client.PostMessageContext(r.ctx, under.Channel, options...); err != nil {
		return failure(err, "posting to", under.To)
	}
	under.Told = seq
	return r.remember()
}

// update rewrites a message that is no longer true, and lets go of one that a later wait has replaced.
func (r *round) update(old *post) error {
	var err error
	if r.compose(old, r.brief).hash() != old.Shows {
		if err := r.turn(r.pace.updates.Wait(r.parcel.Leading)); err != nil {
			return err
		}
		err = r.show(old, "", func(options ...slack.MsgOption) error {
			_, _, _, err := r.client.UpdateMessageContext(r.ctx, old.Channel, old.TS, options...)
			return err
		})
	} else if !r.replaced(old) {
		return nil
	}
	if err != nil && !refusedAs(err, gone) {
		return failure(err, "updating a message to", old.To)
	}
	if err != nil || r.replaced(old) {
		r.posts = slices.DeleteFunc(r.posts, func(other *post) bool { return other == old })
	}
	return r.remember()
}

// replaced reports whether a message is about another revision, or about a wait that another has followed.
func (r *round) replaced(old *post) bool {
	return old.Revision != r.p.Revision || r.p.Status == lifecycle.StatusPending && old.Wait != desk.Wait(r.p)
}

// show sends a post's message, and a bare link if Slack will not take that.
func (r *round) show(m *post, words string, send func(...slack.MsgOption) error) error {
	whole := r.compose(m, r.brief)
	err := send(whole.options(words)...)
	if refusedAs(err, unfit) {
		err = send(r.compose(m, bare(r.brief)).options(words)...)
	}
	if err == nil {
		m.Shows = whole.hash()
	}
	return err
}

func (r *round) compose(m *post, b *wire.Brief) *message {
	if r.replaced(m) {
		return outdated(b)
	}
	return r.layout(b)
}

// turn follows a wait for the rate limit, during which another replica may have taken over.
func (r *round) turn(waited error) error {
	if waited != nil {
		return waited
	}
	r.calls++
	return r.parcel.Confirm()
}

func (r *round) remember() error {
	var until time.Time
	if !r.p.Status.Open() {
		until = r.p.Updated.Add(afterlife + time.Duration(r.p.Route.Terms.Undo))
	}
	return r.parcel.Remember(r.posts, until)
}

// finish forgets the messages of a proposal to which nothing more can happen.
func (r *round) finish() error {
	if len(r.posts) == 0 || !r.p.Live(r.Bus.Now()) {
		if err := r.parcel.Forget(); err != nil {
			return err
		}
	}
	if r.calls == 0 {
		return outbox.ErrMoot
	}
	return nil
}
