package rules

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/yamlfile"
)

// Settings are a kind's times, caps and sample rates. Each comes from the kind, or else from the file's defaults, or
// else from Paraph's own. After Parse, none of a kind's is nil.
type Settings struct {
	ApprovalLasts      *lifecycle.Duration `json:"approval_lasts,omitempty" doc:"How long an approval can be used. Default 10m."`
	Deadline           *lifecycle.Duration `json:"deadline,omitempty" doc:"How long people have to decide. Default 0: no deadline."`
	RemindEvery        *lifecycle.Duration `json:"remind_every,omitempty" doc:"The time between reminders. Default 0: none."`
	AtDeadline         string              `json:"at_deadline,omitempty" doc:"wait (the default), expire, escalate, or escalate_then_expire."`
	EscalateTo         lifecycle.Role      `json:"escalate_to,omitempty" doc:"The role that may also decide after the deadline."`
	UndoWithin         *lifecycle.Duration `json:"undo_within,omitempty" doc:"How long an action can be undone. Default 7d."`
	MaxReturns         *int                `json:"max_returns,omitempty" doc:"How often a proposal may go back to the agent. Default 3."`
	RememberRejections *lifecycle.Duration `json:"remember_rejections,omitempty" doc:"How long a rejection counts. Default 7d."`
	MaxRejections      *int                `json:"max_rejections,omitempty" doc:"After this many on one subject, the next is denied. Default 3."`
	SecondReview       *Share              `json:"second_review,omitempty" doc:"The share of decisions that another person reviews. Default 0%."`
	DrillRate          *Share              `json:"drill_rate,omitempty" doc:"Drills for each decision, as a percentage. Default 0%: off."`
}

const week = lifecycle.Duration(7 * 24 * time.Hour)

var standard = Settings{
	ApprovalLasts: new(lifecycle.Duration(10 * time.Minute)),
	Deadline:      new(lifecycle.Duration), RemindEvery: new(lifecycle.Duration), AtDeadline: "wait",
	UndoWithin: new(week), MaxReturns: new(3), RememberRejections: new(week), MaxRejections: new(3),
	SecondReview: new(Share), DrillRate: new(Share),
}

func (s Settings) or(other Settings) Settings {
	return Settings{
		ApprovalLasts:      cmp.Or(s.ApprovalLasts, other.ApprovalLasts),
		Deadline:           cmp.Or(s.Deadline, other.Deadline),
		RemindEvery:        cmp.Or(s.RemindEvery, other.RemindEvery),
		AtDeadline:         cmp.Or(s.AtDeadline, other.AtDeadline),
		EscalateTo:         cmp.Or(s.EscalateTo, other.EscalateTo),
		UndoWithin:         cmp.Or(s.UndoWithin, other.UndoWithin),
		MaxReturns:         cmp.Or(s.MaxReturns, other.MaxReturns),
		RememberRejections: cmp.Or(s.RememberRejections, other.RememberRejections),
		MaxRejections:      cmp.Or(s.MaxRejections, other.MaxRejections),
		SecondReview:       cmp.Or(s.SecondReview, other.SecondReview),
		DrillRate:          cmp.Or(s.DrillRate, other.DrillRate),
	}
}

// settings checks what is written in one place.
func (c *compiler) settings(s *Settings, at yamlfile.Place) {
	choose(c, &s.AtDeadline, at.At("at_deadline"), "wait", "expire", "escalate", "escalate_then_expire")
	if s.EscalateTo != "" {
		c.role(s.EscalateTo, at.At("escalate_to"))
		if s.AtDeadline = cmp.Or(s.AtDeadline, "escalate"); !strings.HasPrefix(s.AtDeadline, "escalate") {
			c.fail(at.At("escalate_to"), "at_deadline is %s, so nothing is escalated: remove one of the two", s.AtDeadline)
		}
	}
	if s.ApprovalLasts != nil && *s.ApprovalLasts == 0 {
		c.fail(at.At("approval_lasts"), "an approval must last for some time, such as 10m")
	}
	if s.MaxReturns != nil && *s.MaxReturns < 1 {
		c.fail(at.At("max_returns"), "max_returns must be at least 1")
	}
	if s.MaxRejections != nil && *s.MaxRejections < 1 {
		c.fail(at.At("max_rejections"), "max_rejections must be at least 1")
	}
}

func (c *compiler) terms(k *Kind) {
	c.settings(&k.Settings, k.Place)
	own := k.Settings
	k.Settings = own.or(c.file.Defaults).or(standard)
	k.terms = lifecycle.Terms{
		Valid: *k.ApprovalLasts, Deadline: *k.Deadline, Remind: *k.RemindEvery, Returns: *k.MaxReturns,
		Remember: *k.RememberRejections, Rejections: *k.MaxRejections, Sensitive: len(k.Sensitive) > 0,
	}
	if k.Undo != nil {
		k.terms.Undo = *k.UndoWithin
	}
	switch {
	case k.AtDeadline == "wait":
	case *k.Deadline == 0:
		if own.AtDeadline != "" {
			c.fail(k.Place.At("at_deadline").At("escalate_to"), "%s has no deadline at which to %s: add one, such as deadline: 4h", k.Name, k.AtDeadline)
		}
	case k.AtDeadline == "expire":
		k.terms.Expire = true
	case k.EscalateTo == "":
		c.fail(k.Place.At("at_deadline"), "say to whom %s escalates: add escalate_to", k.Name)
	default:
		k.terms.EscalateTo, k.terms.Expire = k.EscalateTo, k.AtDeadline != "escalate"
	}
}

// together returns the terms for two actions in one bundle: the shorter time and the lower cap of each.
func together(a, b lifecycle.Terms) lifecycle.Terms {
	if a.EscalateTo != b.EscalateTo {
		a.EscalateTo = ""
	}
	a.Valid, a.Undo = min(a.Valid, b.Valid), min(a.Undo, b.Undo)
	a.Deadline, a.Remind = sooner(a.Deadline, b.Deadline), sooner(a.Remind, b.Remind)
	a.Returns, a.Rejections, a.Remember = min(a.Returns, b.Returns), min(a.Rejections, b.Rejections), max(a.Remember, b.Remember)
	a.Expire, a.Sensitive = a.Expire || b.Expire, a.Sensitive || b.Sensitive
	return a
}

// sooner returns the shorter of two times, where zero is never.
func sooner(a, b lifecycle.Duration) lifecycle.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// A Share is a fraction from 0 to 1, written as a percentage.
type Share float64

func (s Share) String() string { return strconv.FormatFloat(float64(s)*100, 'g', 6, 64) + "%" }

// MarshalText implements encoding.TextMarshaler.
func (s Share) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It wants the percent sign, since 0.5 could be read in two ways.
func (s *Share) UnmarshalText(text []byte) error {
	digits, signed := strings.CutSuffix(string(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if inRange := percent >= 0 && percent <= 100; err != nil || !inRange || !signed && percent != 0 {
		return fmt.Errorf("%.40q is not a percentage from 0%% to 100%%: write it as 5%%", text)
	}
	*s = Share(percent / 100)
	return nil
}
