package triage

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/paraph/paraph/services/triage/internal/casework"
	"github.com/paraph/paraph/services/triage/internal/queue"
)

func counter(registry prometheus.Registerer) func(casework.Outcome) {
	looks := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "paraph_triage_outcomes_total", Help: "Looks that this process took at business events, by what came of them.",
	}, []string{"outcome"})
	return func(outcome casework.Outcome) { looks.WithLabelValues(string(outcome)).Inc() }
}

var backlogDesc = prometheus.NewDesc("paraph_triage_events",
	"Business events that wait or are parked. Every replica reports the same figure, so take the maximum.", []string{"state"}, nil)

// backlog asks JetStream at each scrape.
type backlog struct{ events *queue.Queue }

func (backlog) Describe(descs chan<- *prometheus.Desc) { descs <- backlogDesc }

func (b backlog) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	waiting, parked, err := b.events.Backlog(ctx)
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(backlogDesc, err)
		return
	}
	metrics <- prometheus.MustNewConstMetric(backlogDesc, prometheus.GaugeValue, float64(waiting), "waiting")
	metrics <- prometheus.MustNewConstMetric(backlogDesc, prometheus.GaugeValue, float64(parked), "parked")
}
