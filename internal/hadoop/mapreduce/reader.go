package mapreduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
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

// Counters returns the totals of an application's job. Failed attempts add nothing to them.
func (r *Reader) Counters(ctx context.Context, applicationID string) (Counters, error) {
	job, err := r.Open(ctx, applicationID)
	if err != nil {
		return nil, err
	}
	return job.Counters(ctx)
}

// Attempts returns the attempts of all a job's tasks, in order. It makes one request per task.
func (r *Reader) Attempts(ctx context.Context, applicationID string) ([]Attempt, error) {
	job, err := r.Open(ctx, applicationID)
	if err != nil {
		return nil, err
	}
	tasks, err := job.Tasks(ctx)
	if err != nil {
		return nil, err
	}
	var attempts []Attempt
	for _, task := range tasks {
		ofTask, err := job.Attempts(ctx, task.ID)
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, ofTask...)
	}
	return attempts, nil
}
