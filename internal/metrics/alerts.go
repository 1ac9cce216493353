package metrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/howdah-project/howdah/monitor"
)

// Alerts adds the counter of alerts, and returns what counts them. Call it once.
// A rule's name is fixed by its code, so the series are bounded.
func (m *Metrics) Alerts(rules []monitor.Rule) func(context.Context, []monitor.Alert) error {
	counter := promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{
		Name: "howdah_alerts_total", Help: "Alerts that have fired, escalations included.",
	}, []string{"rule", "severity"})
	for _, rule := range rules {
		counter.WithLabelValues(rule.Name(), string(monitor.Warning))
		counter.WithLabelValues(rule.Name(), string(monitor.Critical))
	}
	return func(_ context.Context, batch []monitor.Alert) error {
		for _, alert := range batch {
			counter.WithLabelValues(alert.Rule, string(alert.Severity)).Inc()
		}
		return nil
	}
}
