package money

import "github.com/cockroachdb/apd/v3"

// MinorDigits returns the decimal places of a currency's minor unit under ISO 4217. These differ from the places that
// locale data shows, as for IQD and IDR.
func MinorDigits(currency string) int {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	case "CLF", "UYW":
		return 4
	}
	return 2
}

// Padded returns the same amount with at least its currency's decimal places: 5 EUR becomes 5.00 EUR.
func (a Amount) Padded() Amount {
	if places := int32(MinorDigits(a.Currency)); a.Value.value().Exponent > -places {
		a.Value = a.Value.Add(Decimal{apd.New(0, -places)})
	}
	return a
}
