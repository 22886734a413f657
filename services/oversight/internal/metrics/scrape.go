package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/wire"
)

// A scrape gathers samples, and adds up those that have the same labels.
type scrape struct {
	values     map[series]float64
	histograms map[series]*history.Histogram
}

type series struct {
	*family
	labels string
}

// separator cannot occur in a label, since labels come from JSON and are valid UTF-8.
const separator = "\xff"

func newScrape() *scrape {
	return &scrape{map[series]float64{}, map[series]*history.Histogram{}}
}

func seriesOf(f *family, labels []string) series {
	return series{f, strings.Join(append(labels, ""), separator)}
}

func (s series) labelValues() []string {
	values := strings.Split(s.labels, separator)
	return values[:len(values)-1]
}

func (s *scrape) add(f *family, value float64, labels ...string) {
	s.values[seriesOf(f, labels)] += value
}

func (s *scrape) flag(f *family, set bool, labels ...string) {
	value := 0.0
	if set {
		value = 1
	}
	s.add(f, value, labels...)
}

// observe leaves a histogram absent until it has a time.
func (s *scrape) observe(f *family, h *history.Histogram, labels ...string) {
	if h.Total() == 0 {
		return
	}
	key := seriesOf(f, labels)
	if s.histograms[key] == nil {
		s.histograms[key] = &history.Histogram{}
	}
	s.histograms[key].Merge(h)
}

// ratios leaves out what has no value: a ratio of no decisions, or a time that no channel could tell.
func (s *scrape) ratios(r ratios, f wire.Figures, labels ...string) {
	if f.Decided == 0 {
		return
	}
	for family, value := range map[*family]*float64{
		r.approval: f.ApprovalRatio, r.unchanged: f.UnchangedRatio, r.perDay: &f.PerDay, r.wait: f.MedianWait, r.review: f.MedianReview,
	} {
		if value != nil {
			s.add(family, *value, labels...)
		}
	}
}

func (s *scrape) send(out chan<- prometheus.Metric) {
	for key, value := range s.values {
		out <- prometheus.MustNewConstMetric(key.desc, key.kind, value, key.labelValues()...)
	}
	for key, h := range s.histograms {
		buckets, below := map[float64]uint64{}, 0
		for i, bound := range history.Buckets {
			below += h.Counts[i]
			buckets[bound] = uint64(below)
		}
		out <- prometheus.MustNewConstHistogram(key.desc, uint64(h.Total()), h.Sum(), buckets, key.labelValues()...)
	}
}
