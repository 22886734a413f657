package scribe

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

func (s *Scribe) measure() {
	gauge := func(name, help string, value func() float64) {
		promauto.With(s.Metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	gauge("paraph_audit_entries", "Entries in the audit log.", func() float64 { return float64(s.Size()) })
	gauge("paraph_audit_delay_seconds", "Age of the oldest event that the audit log lacks; +Inf if that event cannot be read.", s.delay)
}

func (s *Scribe) delay() float64 {
	next := s.Size() + 1
	if next > s.Bus.Seq() {
		return 0
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// A stray has no time, so the first event after it stands for it.
	for ; next <= s.Bus.Seq() && ctx.Err() == nil; next++ {
		e, err := s.Bus.Event(ctx, next)
		if err != nil {
			return math.Inf(1)
		}
		if e.Data != nil {
			return max(0, s.Bus.Now().Sub(e.Time).Seconds())
		}
	}
	return 0
}
