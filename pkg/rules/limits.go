package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
)

// A meter is one limit, applied to one action.
type meter struct {
	limit *Limit
	item  *item
	// key names the counter. Limits that count the same things over the same time share it.
	key string
}

func (c *compiler) limit(k *Kind, l *Limit) {
	at := l.Place
	if c.template(k, l.Per, at.At("per"), private) == nil {
		choose(c, &l.Per, at.At("per"), "subject", "agent", "everyone")
	}
	switch {
	case l.Per == "":
		c.fail(at, `add per: subject, agent, everyone, or a placeholder such as "{customer}"`)
	case l.Per == "subject" && k.Subject == "":
		c.fail(at.At("per"), `%s has no subject: add one, such as subject: "{order}"`, k.Name)
	case l.Within == 0:
		c.fail(at, "add within: how long a proposal counts, such as 24h")
	case (l.Above == nil) == (l.MoreThan == nil):
		c.fail(at, "a limit takes either above, for a total amount, or more_than, for a number of actions")
	case l.MoreThan != nil && *l.MoreThan < 0:
		c.fail(at.At("more_than"), "more_than cannot be negative")
	}
	c.thresholds(k, l.Above, at.At("above"))
	c.consequence(k, &l.Consequence)
	if l.Shared == "" {
		return
	}
	c.name("the name of a shared limit", l.Shared, at.At("shared"))
	if first := c.shared[l.Shared]; first == nil {
		c.shared[l.Shared] = l
	} else if first.Within != l.Within || (first.Above == nil) != (l.Above == nil) || first.perWord() != l.perWord() {
		c.fail(at.At("shared"), "to count together with the limit on line %d, this one needs the same per and within, and the same choice of above or more_than", first.Place.Line())
	}
}

// perWord returns Per without its placeholders, which kinds that share a counter may spell differently.
func (l *Limit) perWord() string {
	if strings.Contains(l.Per, "{") {
		return "value"
	}
	return l.Per
}

func (e *Evaluation) addMeters(it *item) {
	if e.input.Undo {
		return
	}
	for _, l := range it.kind.Limits {
		scope, err := l.scope(it, e.input.Requester)
		if err == nil && l.Above != nil {
			_, err = it.passes(l.Above, []money.Amount{it.amount})
		}
		if err != nil {
			e.findings = append(e.findings, l.finding(it, err, ""))
			continue
		}
		counter := cmp.Or(l.Shared, string(it.kind.Name)+" "+l.Per)
		// Letter case must not open a fresh counter. The hash also keeps a sensitive value out of the key.
		e.meters = append(e.meters, meter{l, it, shortSum(counter, l.Within.String(), norm.NFC.String(strings.ToLower(scope)))})
	}
}

// scope returns the value for which the action is counted.
func (l *Limit) scope(it *item, requester action.Requester) (string, error) {
	switch {
	case l.Per == "agent":
		return requester.Agent, nil
	case l.Per != "subject":
		return it.values.Expand(l.Per, strings.TrimSpace)
	case it.subject == "":
		return "", errors.New("the subject is not known")
	}
	return it.subject, nil
}

// keyIn returns the key of the meter's count, or of its total in a currency.
func (m meter) keyIn(currency string) string {
	if m.limit.Above == nil {
		return m.key
	}
	return m.key + "/" + currency
}

// withLimits returns the findings of the rules and of the limits, and the proposal's charges.
func (e Evaluation) withLimits(now time.Time, used func(key string) lifecycle.Usage) ([]finding, []lifecycle.Charge) {
	if used == nil {
		return e.findings, nil
	}
	findings, charges := slices.Clip(e.findings), e.charges(now)
	for _, m := range e.meters {
		if m.passed(charges, used) {
			findings = append(findings, m.limit.finding(m.item, nil, "With this, "+m.limit.Condition()+"."))
		}
	}
	return findings, charges
}

// charges returns the proposal's share of each counter. An action counts once however many limits watch the counter.
func (e Evaluation) charges(now time.Time) []lifecycle.Charge {
	var charges []lifecycle.Charge
	var last []*item
	for _, m := range e.meters {
		key := m.keyIn(m.item.amount.Currency)
		i := slices.IndexFunc(charges, func(c lifecycle.Charge) bool { return c.Key == key })
		if i < 0 {
			step := time.Duration(m.limit.Within) / 60
			until := m.limit.Within.After(now).Add(step - 1).Truncate(step)
			i, charges, last = len(charges), append(charges, lifecycle.Charge{Key: key, Until: until}), append(last, nil)
		}
		if last[i] == m.item {
			continue
		}
		last[i] = m.item
		if charges[i].Count++; m.limit.Above != nil {
			charges[i].Amount = charges[i].Amount.Add(m.item.amount.Value)
		}
	}
	return charges
}

// passed reports whether the charges take the counter past the limit.
func (m meter) passed(charges []lifecycle.Charge, used func(key string) lifecycle.Usage) bool {
	total := func(key string) lifecycle.Usage {
		usage := used(key)
		if i := slices.IndexFunc(charges, func(c lifecycle.Charge) bool { return c.Key == key }); i >= 0 {
			usage = lifecycle.Usage{Amount: usage.Amount.Add(charges[i].Amount), Count: usage.Count + charges[i].Count}
		}
		return usage
	}
	if m.limit.Above == nil {
		return total(m.key).Count > *m.limit.MoreThan
	}
	totals := make([]money.Amount, len(m.limit.Above))
	for i, t := range m.limit.Above {
		totals[i] = money.Amount{Value: total(m.keyIn(t.amount.Currency)).Amount, Currency: t.amount.Currency}
	}
	passed, err := m.limit.Above.passedBy(totals)
	return passed || err != nil
}

// Condition says when the limit applies, in words.
func (l *Limit) Condition() string {
	per := " for one " + l.Per
	if names := action.Placeholders(l.Per); len(names) == 1 {
		per = " for one " + names[0][strings.LastIndex(names[0], ".")+1:]
	} else if l.Per == "everyone" {
		per = ""
	}
	if l.Above == nil {
		return fmt.Sprintf("there are more than %d%s within %s", *l.MoreThan, per, l.Within)
	}
	return fmt.Sprintf("the total%s within %s is above %s", per, l.Within, l.Above)
}
