package engine

import (
	"net/url"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/workflows"
)

// runtime is the [workflows.Runtime] of a running job. It is used on the job's loop.
type runtime struct {
	app.Storage
	job *job
}

func (j *job) runtime() runtime { return runtime{j.app.Storage(j.work), j} }

func (r runtime) ID() (string, error)            { return r.job.ID, nil }
func (r runtime) Run() (int, error)              { return r.job.Run, nil }
func (r runtime) Now() (time.Time, error)        { return time.Now(), nil }
func (r runtime) LastErrorNode() (string, error) { return r.job.LastError, nil }

// CallbackURL has Oozie's shape. Nothing needs to call it: a launcher reports by itself.
func (r runtime) CallbackURL(node, status string) (string, error) {
	return "http://localhost:11000/oozie/callback?id=" + url.QueryEscape(r.job.ID+"@"+node) + "&status=" + status, nil
}

func (r runtime) Node(name string) (workflows.NodeFacts, error) {
	n := r.job.nodes[name]
	if n == nil || n.Run != r.job.Run || !n.Status.Ended() {
		return workflows.NodeFacts{}, nil
	}
	facts := workflows.NodeFacts{
		Transition: n.Transition, ErrorCode: n.Code, ErrorMessage: n.Message,
		ExternalID: n.ExternalID, ExternalStatus: n.ExternalStatus, Data: n.Data, Counters: n.Counters,
	}
	if n.Attempts > 0 {
		facts.TrackerURI = n.TrackerURI()
		if facts.Counters == nil { // An action that counted nothing has no counters, which is no error.
			facts.Counters = history.Counters{}
		}
	}
	return facts, nil
}
