package mapreduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

var hadoopID = regexp.MustCompile(`^(?:job|application)(_\d+_\d+)$`)

// ApplicationID returns the application that a job's id, or an application's, names.
func ApplicationID(id string) (applicationID string, ok bool) {
	match := hadoopID.FindStringSubmatch(id)
	if match == nil {
		return "", false
	}
	return "application" + match[1], true
}

// Job reads one job from one server: its master, or the history server. Each method
// makes one request, and gives [ErrNoReport] if that server does not have the job now.
// A job that was live must be opened again once it has ended.
type Job struct {
	// Application is the ResourceManager's view. Of one that it has forgotten there is only the ID.
	Application yarn.Application
	reader      *Reader
}

// Open asks the ResourceManager where a job is. The id is the job's or its application's.
func (r *Reader) Open(ctx context.Context, id string) (Job, error) {
	applicationID, ok := ApplicationID(id)
	if !ok {
		return Job{}, fmt.Errorf("%q is not an id such as job_1700000000000_0001", id)
	}
	app, err := r.yarn.Application(ctx, applicationID)
	if err != nil && !errors.Is(err, yarn.ErrNotFound) {
		return Job{}, err
	}
	app.ID = applicationID
	return r.JobOf(app), nil
}

// JobOf is [Reader.Open] for an application that has been read already. It makes no request.
func (r *Reader) JobOf(app yarn.Application) Job { return Job{app, r} }

// ID returns the job's id.
func (j Job) ID() string { return JobID(j.Application.ID) }

// Live reports whether the job is read from its master.
func (j Job) Live() bool { return j.Application.State != "" && !j.Application.Ended() }

func (j Job) read(ctx context.Context, path string, reply any) (err error) {
	if path = "/mapreduce/jobs/" + j.ID() + path; j.Live() {
		err = j.reader.yarn.AskMaster(ctx, j.Application.ID, "/ws/v1"+path, reply)
	} else {
		err = j.reader.askHistory(ctx, path, reply)
	}
	if hadoop.HTTPStatus(err) == http.StatusNotFound || errors.Is(err, yarn.ErrUnavailable) {
		return fmt.Errorf("%w: %w", ErrNoReport, err)
	}
	return err
}

// HistoryURL returns the root of the history server's pages. Its host is empty if the site names none.
func (r *Reader) HistoryURL() url.URL { return r.history }

// Millis is a time as Hadoop writes it. What has yet to happen is 0 or less.
type Millis int64

// Time returns the zero time for what has yet to happen.
func (m Millis) Time() time.Time {
	if m <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m))
}

// Ended reports whether a state of a job, a task or an attempt is its last.
func Ended(state string) bool {
	return state == "SUCCEEDED" || state == "FAILED" || state == "KILLED" || state == "ERROR"
}

// Details is a job's own account of itself.
type Details struct {
	ID, Name, User, Queue string
	// State is such as RUNNING, SUCCEEDED, FAILED, KILLED or ERROR.
	State, Diagnostics string
	// Submitted is known only to the history server.
	Submitted Millis `json:"submitTime"`
	Started   Millis `json:"startTime"`
	Finished  Millis `json:"finishTime"`

	MapsTotal, MapsCompleted, ReducesTotal, ReducesCompleted int
	FailedMapAttempts, FailedReduceAttempts                  int
	KilledMapAttempts, KilledReduceAttempts                  int
	// These are known only to the master. Progress is in percent.
	MapsRunning, MapsPending, ReducesRunning, ReducesPending int
	MapProgress, ReduceProgress                              float64
	// Uberized says that the tasks ran in the master's container.
	Uberized bool
}

// Details returns the job's state, times and numbers of tasks.
func (j Job) Details(ctx context.Context) (Details, error) {
	var reply struct{ Job Details }
	err := j.read(ctx, "", &reply)
	return reply.Job, err
}

// Master is one try of a job's application master.
type Master struct {
	Number  int    `json:"id"`
	Started Millis `json:"startTime"`
	// Node is the NodeManager's web address, and NodeID the name under which its logs are aggregated.
	Node      string `json:"nodeHttpAddress"`
	NodeID    string `json:"nodeId"`
	Container string `json:"containerId"`
}

// Masters returns the job's masters.
func (j Job) Masters(ctx context.Context) ([]Master, error) {
	var reply struct {
		JobAttempts struct{ JobAttempt hadoop.List[Master] }
	}
	err := j.read(ctx, "/jobattempts", &reply)
	return reply.JobAttempts.JobAttempt, err
}

// Task is one part of a job's work.
type Task struct {
	ID string
	// Type is MAP or REDUCE, and State such as SCHEDULED, RUNNING, SUCCEEDED, FAILED or KILLED.
	Type, State string
	// Progress is in percent.
	Progress float64
	Started  Millis `json:"startTime"`
	Finished Millis `json:"finishTime"`
	// ElapsedMS is by the server's clock, up to now for a task that runs.
	ElapsedMS         int64 `json:"elapsedTime"`
	SuccessfulAttempt string
}

// Tasks returns all the job's tasks: maps, then reduces, each by number.
func (j Job) Tasks(ctx context.Context) ([]Task, error) {
	var reply struct {
		Tasks struct{ Task hadoop.List[Task] }
	}
	err := j.read(ctx, "/tasks", &reply)
	tasks := reply.Tasks.Task
	slices.SortFunc(tasks, func(a, b Task) int { return cmp.Or(strings.Compare(a.Type, b.Type), byNumber(a.ID, b.ID)) })
	return tasks, err
}

// byNumber orders ids that differ only in a number at their end, which may not be padded.
func byNumber(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// Attempt is one try of a task.
type Attempt struct {
	ID string
	// Type is MAP or REDUCE, and State such as RUNNING, SUCCEEDED, FAILED or KILLED.
	Type, State string
	// Status is the text that the task last reported: at first, a map's input. A failed attempt loses it.
	Status      string
	Diagnostics string
	// Progress is in percent.
	Progress float64
	Started  Millis `json:"startTime"`
	Finished Millis `json:"finishTime"`
	// ElapsedMS is by the server's clock, up to now for an attempt that runs.
	ElapsedMS int64 `json:"elapsedTime"`
	// Node is the web address of the NodeManager that runs Container.
	Node      string `json:"nodeHttpAddress"`
	Container string `json:"assignedContainerId"`
}

// Attempts returns a task's attempts, in order.
func (j Job) Attempts(ctx context.Context, taskID string) ([]Attempt, error) {
	var reply struct {
		TaskAttempts struct{ TaskAttempt hadoop.List[Attempt] }
	}
	err := j.read(ctx, "/tasks/"+taskID+"/attempts", &reply)
	attempts := reply.TaskAttempts.TaskAttempt
	slices.SortFunc(attempts, func(a, b Attempt) int { return byNumber(a.ID, b.ID) })
	for i := range attempts {
		attempts[i].Status = strings.TrimSuffix(attempts[i].Status, " > map") // Hadoop appends the phase
	}
	return attempts, err
}
