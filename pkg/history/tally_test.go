package history

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestTheMedianOfEqualTimesIsThatTime(t *testing.T) {
	if median := new(Histogram).Median(); median != nil {
		t.Errorf("no times have the median %v", *median)
	}
	rapid.Check(t, func(t *rapid.T) {
		each := time.Duration(rapid.Int64Range(0, 1e9).Draw(t, "millis")) * time.Millisecond
		var h Histogram
		for range rapid.IntRange(1, 50).Draw(t, "n") {
			h.observe(each)
		}
		if got := *h.Median(); math.Abs(got-each.Seconds()) > 1e-6 {
			t.Fatalf("got %v, want %v", got, each.Seconds())
		}
	})
}

func TestTheEstimatedMedianOfSpreadTimesIsWithinASeventh(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for typical := 1.0; typical < 3600; typical *= 1.3 {
		var h Histogram
		times := make([]float64, 1001)
		for i := range times {
			times[i] = typical * math.Exp(0.6*r.NormFloat64())
			h.observe(time.Duration(times[i] * float64(time.Second)))
		}
		slices.Sort(times)
		if got, want := *h.Median(), times[500]; math.Abs(got/want-1) > 1.0/7 {
			t.Errorf("got %.1f s, want %.1f s", got, want)
		}
	}
}
