package metrics

import (
	"cmp"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type requests struct {
	count     *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

const routeLabel = "route"

func newRequests(factory promauto.Factory) requests {
	return requests{
		factory.NewCounterVec(prometheus.CounterOpts{
			Name: "howdah_http_requests_total", Help: "HTTP requests that have been answered.",
		}, []string{routeLabel, "code"}),
		factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "howdah_http_request_duration_seconds", Help: "Time to answer an HTTP request.",
			Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 10},
		}, []string{routeLabel}),
	}
}

// Middleware counts requests by the pattern that an [http.ServeMux] matched, or as
// "other". The mux notes the pattern in the request that it is given, so put this
// inside the mux, or around it with nothing between that copies the request.
func (m *Metrics) Middleware(next http.Handler) http.Handler {
	route := promhttp.WithLabelFromRequest(routeLabel, func(r *http.Request) string {
		if r.Method == http.MethodConnect {
			return other // When the mux redirects one, the pattern is the caller's own path.
		}
		return cmp.Or(r.Pattern, other)
	})
	return promhttp.InstrumentHandlerCounter(m.requests.count, promhttp.InstrumentHandlerDuration(m.requests.durations, next, route), route)
}
