package mapreduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// ErrNoReport means that neither a job's master nor the history server has the
// job now. That passes for one that is starting or has just ended, and lasts
// for one that was killed through YARN.
var ErrNoReport = errors.New("no report of the job is available")

// Reader reads a job from its master while it runs, and from the history
// server afterwards. It is safe for concurrent use.
type Reader struct {
	yarn    *yarn.Client
	rest    *hadoop.REST
	history url.URL
}

// NewReader returns a reader that calls as user.
func NewReader(site hadoop.Conf, user string) (*Reader, error) {
	client, err := yarn.NewClient(site.Lookup, user)
	if err != nil {
		return nil, err
	}
	scheme, key, port := "http", "mapreduce.jobhistory.webapp.address", "19888"
	if strings.EqualFold(site.First("mapreduce.jobhistory.http.policy"), "HTTPS_ONLY") {
		scheme, key, port = "https", "mapreduce.jobhistory.webapp.https.address", "19890"
	}
	web, rpc := url.URL{Host: site.First(key)}, url.URL{Host: site.First("mapreduce.jobhistory.address")}
	reader := &Reader{yarn: client, rest: hadoop.NewREST(user), history: url.URL{Scheme: scheme}}
	for _, host := range []string{rpc.Hostname(), web.Hostname()} {
		if host != "" && !net.ParseIP(host).IsUnspecified() {
			reader.history.Host = net.JoinHostPort(host, cmp.Or(web.Port(), port))
		}
	}
	return reader, nil
}

// HistoryServer returns the history server's address, as host:port, if it answers.
func (r *Reader) HistoryServer(ctx context.Context) (string, error) {
	if err := r.askHistory(ctx, "/info", &struct{}{}); err != nil {
		return "", err
	}
	return r.history.Host, nil
}

func (r *Reader) askHistory(ctx context.Context, path string, reply any) error {
	if r.history.Host == "" {
		return errors.New("the site files name no history server; set mapreduce.jobhistory.webapp.address")
	}
	target := r.history
	target.Path = "/ws/v1/history" + path
	if err := r.rest.Call(ctx, http.MethodGet, target, nil, reply); err != nil {
		return fmt.Errorf("asking the history server at %s: %w", target.Host, err)
	}
	return nil
}

// source returns a function that reads below a job's path, from whichever server has the job.
func (r *Reader) source(ctx context.Context, applicationID string) (func(path string, reply any) error, error) {
	app, err := r.yarn.Application(ctx, applicationID)
	if err != nil && !errors.Is(err, yarn.ErrNotFound) {
		return nil, err
	}
	live, job := err == nil && !app.Ended(), "/mapreduce/jobs/"+JobID(applicationID)
	return func(path string, reply any) error {
		var err error
		if live {
			err = r.yarn.AskMaster(ctx, applicationID, "/ws/v1"+job+path, reply)
		} else {
			err = r.askHistory(ctx, job+path, reply)
		}
		if hadoop.HTTPStatus(err) == http.StatusNotFound || errors.Is(err, yarn.ErrUnavailable) {
			return fmt.Errorf("%w: %w", ErrNoReport, err)
		}
		return err
	}, nil
}

// Counters holds a job's totals by group, then by name.
type Counters map[string]map[string]int64

// Counters returns the totals of an application's job. Failed attempts add nothing to them.
func (r *Reader) Counters(ctx context.Context, applicationID string) (Counters, error) {
	read, err := r.source(ctx, applicationID)
	if err != nil {
		return nil, err
	}
	var reply struct {
		JobCounters struct {
			CounterGroup hadoop.List[struct {
				CounterGroupName string
				Counter          hadoop.List[struct {
					Name              string
					TotalCounterValue int64
				}]
			}]
		}
	}
	if err := read("/counters", &reply); err != nil {
		return nil, err
	}
	counters := Counters{}
	for _, group := range reply.JobCounters.CounterGroup {
		counters[group.CounterGroupName] = map[string]int64{}
		for _, counter := range group.Counter {
			counters[group.CounterGroupName][counter.Name] = counter.TotalCounterValue
		}
	}
	return counters, nil
}

// Attempt is one try of a task.
type Attempt struct {
	ID string `json:"id"`
	// State is such as RUNNING, SUCCEEDED, FAILED or KILLED.
	State string `json:"state"`
	// Status is the text that the task last reported. A failed attempt loses it.
	Status      string `json:"status"`
	Diagnostics string `json:"diagnostics"`
	// Node is the web address of the NodeManager that runs Container.
	Node      string `json:"nodeHttpAddress"`
	Container string `json:"assignedContainerId"`
}

// Attempts returns the attempts of all a job's tasks, in order. It makes one request per task.
func (r *Reader) Attempts(ctx context.Context, applicationID string) ([]Attempt, error) {
	read, err := r.source(ctx, applicationID)
	if err != nil {
		return nil, err
	}
	var tasks struct {
		Tasks struct {
			Task hadoop.List[struct{ ID string }]
		}
	}
	if err := read("/tasks", &tasks); err != nil {
		return nil, err
	}
	var attempts []Attempt
	for _, task := range tasks.Tasks.Task {
		var reply struct {
			TaskAttempts struct{ TaskAttempt hadoop.List[Attempt] }
		}
		if err := read("/tasks/"+task.ID+"/attempts", &reply); err != nil {
			return nil, err
		}
		ofTask := reply.TaskAttempts.TaskAttempt
		// A task's attempts differ only in a number that is not padded.
		slices.SortFunc(ofTask, func(a, b Attempt) int { return cmp.Or(len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID)) })
		for _, attempt := range ofTask {
			attempt.Status = strings.TrimSuffix(attempt.Status, " > map") // Hadoop appends the phase
			attempts = append(attempts, attempt)
		}
	}
	return attempts, nil
}
