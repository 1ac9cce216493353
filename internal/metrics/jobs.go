package metrics

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/prepare"
)

// label is the values that a label may take, besides other.
type label[T ~string] []T

const other = "other"

func (l label[T]) of(value string) string {
	if slices.Contains(l, T(value)) {
		return value
	}
	return other
}

// counter starts each series at zero, so that its first increase shows in a rate.
func (l label[T]) counter(factory promauto.Factory, name, labelName, help string) *prometheus.CounterVec {
	counter := factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{labelName})
	for _, value := range l {
		counter.WithLabelValues(string(value))
	}
	return counter
}

var (
	endings    = label[store.JobStatus]{store.JobSucceeded, store.JobKilled, store.JobFailed}
	outcomes   = label[store.AttemptStatus]{store.AttemptSucceeded, store.AttemptFailed, store.AttemptKilled, store.AttemptLost}
	operations = label[prepare.Kind]{
		prepare.KindDelete, prepare.KindMkdir, prepare.KindCopy, prepare.KindMove,
		prepare.KindChmod, prepare.KindChgrp, prepare.KindTouchz, prepare.KindSetrep,
	}
)

// Where deleted data went.
const (
	toTrash = "trash"
	forGood = "none"
)

type jobs struct {
	submitted, reruns                    prometheus.Counter
	ended, attempts, operations, deleted *prometheus.CounterVec
	durations                            *prometheus.HistogramVec
}

func newJobs(factory promauto.Factory) jobs {
	return jobs{
		submitted:  factory.NewCounter(prometheus.CounterOpts{Name: "howdah_jobs_submitted_total", Help: "Jobs accepted, sub-workflows included."}),
		reruns:     factory.NewCounter(prometheus.CounterOpts{Name: "howdah_jobs_rerun_total", Help: "Reruns accepted."}),
		ended:      endings.counter(factory, "howdah_jobs_ended_total", "status", "Runs of jobs that have ended."),
		attempts:   outcomes.counter(factory, "howdah_attempts_total", "outcome", "Attempts of actions that have ended."),
		operations: operations.counter(factory, "howdah_prepare_operations_total", "operation", "Changes made by prepare blocks and fs actions."),
		deleted:    label[string]{toTrash, forGood}.counter(factory, "howdah_prepare_deleted_bytes_total", "kept_in", "Bytes deleted by prepare blocks and fs actions."),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "howdah_attempt_duration_seconds", Help: "Time from an attempt's start to its end, without its wait for a launcher.",
			Buckets: []float64{.01, .1, 1, 10, 60, 300, 900, 3600, 4 * 3600, 24 * 3600},
		}, []string{"outcome"}),
	}
}

// Observe is for [engine.Options].
func (m *Metrics) Observe(update engine.Update) {
	for i := range update.Events {
		switch event := &update.Events[i]; {
		case event.Kind == history.KindJob:
			m.jobs.countJob(event)
		case event.Kind == history.KindAttempt && event.Type == history.Finished:
			m.jobs.countAttempt(event, update.Attempts)
		case event.Kind == history.KindPrepare && event.Type != history.Restored && !event.Unchanged:
			m.jobs.countOperation(event)
		}
	}
}

func (j jobs) countJob(event *history.Event) {
	switch event.Type {
	case history.Submitted:
		j.submitted.Inc()
	case history.Rerun:
		j.reruns.Inc()
	case history.Finished:
		j.ended.WithLabelValues(endings.of(event.Status)).Inc()
	}
}

// countAttempt goes by the event, since a change may hold a record twice.
func (j jobs) countAttempt(event *history.Event, records []*store.Attempt) {
	outcome := outcomes.of(event.Status)
	j.attempts.WithLabelValues(outcome).Inc()
	i := slices.IndexFunc(records, func(a *store.Attempt) bool { return a.Number == event.Attempt && a.Action == event.Action })
	if i >= 0 && !records[i].Started.IsZero() {
		j.durations.WithLabelValues(outcome).Observe(max(records[i].Ended.Sub(records[i].Started), 0).Seconds())
	}
}

func (j jobs) countOperation(event *history.Event) {
	j.operations.WithLabelValues(operations.of(strings.ToLower(string(event.Type)))).Inc()
	if event.Type == history.Deleted && event.Bytes > 0 {
		keptIn := forGood
		if event.Trash != "" {
			keptIn = toTrash
		}
		j.deleted.WithLabelValues(keptIn).Add(float64(event.Bytes))
	}
}
