package rules

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/expr"
	"github.com/paraph/paraph/pkg/money"
	"github.com/paraph/paraph/pkg/yamlfile"
)

// A Threshold is an amount in a currency's major unit, written as 500.00 EUR or EUR 500.00.
type Threshold struct{ amount money.Amount }

// Thresholds has one threshold for each listed currency.
type Thresholds []Threshold

func (t Threshold) String() string { return t.amount.String() }

// MarshalText implements encoding.TextMarshaler.
func (t Threshold) MarshalText() ([]byte, error) {
	return []byte(t.amount.Value.String() + " " + t.amount.Currency), nil
}

var thresholdText = regexp.MustCompile(`^(?:([A-Z]{3}) ?)?(?:0|[1-9]\d*)(?:\.(\d+))?(?: ?([A-Z]{3}))?$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Threshold) UnmarshalText(text []byte) error {
	written := strings.ToUpper(strings.Join(strings.Fields(string(text)), " "))
	match := thresholdText.FindStringSubmatch(written)
	if match == nil || (match[1] == "") == (match[3] == "") {
		return fmt.Errorf("%.40q is not an amount: write digits without separators and a currency code, such as 50000.00 EUR", text)
	}
	currency := match[1] + match[3]
	if digits := money.MinorDigits(currency); len(match[2]) > digits {
		return fmt.Errorf("%s has %d decimal places, so %.40q is unclear: write it without thousands separators", currency, digits, text)
	}
	value, err := money.Parse(strings.TrimSpace(strings.Replace(written, currency, "", 1)))
	t.amount = money.Amount{Value: value, Currency: currency}.Padded()
	return err
}

func (ts Thresholds) String() string {
	texts := make([]string, len(ts))
	for i, t := range ts {
		texts[i] = t.String()
	}
	return strings.Join(texts, " or ")
}

func (ts Thresholds) in(currency string) (money.Decimal, bool) {
	for _, t := range ts {
		if t.amount.Currency == currency {
			return t.amount.Value, true
		}
	}
	return money.Decimal{}, false
}

// An unlistedCurrency is one for which a rule or limit has no threshold.
type unlistedCurrency string

func (u unlistedCurrency) Error() string { return "it lists no amount in " + string(u) }

// passedBy reports whether the totals are above the line. Totals in several currencies count each as its share of its
// own threshold, so that splitting a sum over currencies gains nothing.
func (ts Thresholds) passedBy(totals []money.Amount) (bool, error) {
	// The sum of the shares is share / whole.
	var share, whole money.Decimal
	for i, total := range totals {
		line, listed := ts.in(total.Currency)
		switch {
		case !listed:
			return false, unlistedCurrency(total.Currency)
		case total.Value.Cmp(line) > 0:
			return true, nil
		case len(totals) == 1:
			return false, nil
		case i == 0 || whole.Cmp(money.Decimal{}) == 0:
			share, whole = total.Value, line
		case line.Cmp(money.Decimal{}) > 0:
			share, whole = share.Mul(line).Add(total.Value.Mul(whole)), whole.Mul(line)
		}
	}
	return share.Cmp(whole) > 0, nil
}

// addTo adds an amount to the total of its currency.
func addTo(totals []money.Amount, amount money.Amount) []money.Amount {
	i, found := slices.BinarySearchFunc(totals, amount.Currency, func(a money.Amount, currency string) int {
		return strings.Compare(a.Currency, currency)
	})
	if !found {
		return slices.Insert(totals, i, amount)
	}
	totals[i].Value = totals[i].Value.Add(amount.Value)
	return totals
}

var currencyCode = regexp.MustCompile(`^[A-Za-z]{3}$`)

func (c *compiler) amount(k *Kind) {
	a, at := k.Amount, k.Place.At("amount")
	if a == nil {
		return
	}
	choose(c, &a.Unit, at.At("unit"), "major", "minor")
	if a.Value == "" || a.Currency == "" {
		c.fail(at, "an amount needs a value and a currency, as in {value: args.amount, currency: EUR}")
		return
	}
	if a.value = c.program(k, a.Value, at.At("value"), calculations); a.value != nil {
		k.secretAmount = slices.ContainsFunc(a.value.Reads(), k.secret)
	}
	if currencyCode.MatchString(a.Currency) {
		a.Currency = strings.ToUpper(a.Currency)
	} else if a.currency = c.program(k, a.Currency, at.At("currency"), calculations); a.currency != nil && slices.ContainsFunc(a.currency.Reads(), k.secret) {
		c.fail(at.At("currency"), "the currency cannot be sensitive: reasons name it")
	}
}

func (c *compiler) thresholds(k *Kind, ts Thresholds, at yamlfile.Place) {
	switch {
	case ts == nil:
	case len(ts) == 0:
		c.fail(at, "above needs an amount, such as 500.00 EUR")
	case k.Amount == nil:
		c.fail(at, "%s has no amount to compare: add one, as in amount: {value: args.amount, currency: EUR}", k.Name)
	case currencyCode.MatchString(k.Amount.Currency):
		if _, listed := ts.in(k.Amount.Currency); !listed {
			c.fail(at, "the amount of %s is in %s, which is not listed here", k.Name, k.Amount.Currency)
		}
	}
	for i, t := range ts {
		if _, twice := ts[:i].in(t.amount.Currency); twice {
			c.fail(at.Item(i), "%s is listed twice: write one rule for each line", t.amount.Currency)
		}
	}
}

// of returns the magnitude of an action's amount, in the major unit.
func (a *Amount) of(scope *expr.Scope) (money.Amount, error) {
	value, err := a.value.Decimal(scope)
	if err != nil {
		return money.Amount{}, err
	}
	if !value.Modest() {
		return money.Amount{}, errors.New("it has more digits than any real amount")
	}
	currency := a.Currency
	if a.currency != nil {
		if currency, err = a.currency.Text(scope); err != nil {
			return money.Amount{}, fmt.Errorf("for its currency, %w", err)
		}
		if !currencyCode.MatchString(currency) {
			return money.Amount{}, errors.New("its currency is not a code of three letters")
		}
		currency = strings.ToUpper(currency)
	}
	if a.Unit == "minor" {
		if strings.Contains(value.String(), ".") {
			return money.Amount{}, errors.New("it is in minor units, yet not a whole number")
		}
		value = value.Shift(-int32(money.MinorDigits(currency)))
	}
	return money.Amount{Value: value.Abs(), Currency: currency}.Padded(), nil
}
