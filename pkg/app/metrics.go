package app

import "github.com/prometheus/client_golang/prometheus"

// registerHealth exports what each process knows of itself. Figures of the whole system come from oversight.
func (a *App) registerHealth() {
	gauge := func(name, help string, value func() float64) {
		a.Metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value))
	}
	gauge("paraph_ready", "1 while this process answers /readyz with 200.", func() float64 {
		if a.Ready() != nil {
			return 0
		}
		return 1
	})
	gauge("paraph_lag_events", "Events in the working stream that this process has not applied.", func() float64 { return float64(a.Bus.Lag()) })
	if a.History != nil {
		gauge("paraph_index_lag_events", "Applied events that this process's history index lacks.", func() float64 {
			indexed := a.History.Seq()
			return max(0, float64(a.Bus.Seq())-float64(indexed))
		})
	}
}
