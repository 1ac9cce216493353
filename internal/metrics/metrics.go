// Package metrics serves what a server does to Prometheus. Every label takes its
// values from a fixed set, so no user's text appears and the series are bounded.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/howdah-project/howdah/internal/engine"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry
	jobs     jobs
	requests requests
}

// New returns metrics that are all zero, with those of the process and of Go.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
	return &Metrics{registry, newJobs(promauto.With(registry)), newRequests(promauto.With(registry))}
}

// Watch adds the gauge of unfinished jobs. Call it once, with [engine.Engine.Counts].
func (m *Metrics) Watch(counts func() engine.Counts) {
	promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "howdah_jobs_unfinished", Help: "Jobs of this process that have not ended.",
	}, func() float64 { return float64(counts().Unfinished) })
}

// Handler serves the metrics. It asks for no credential.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
