// Package view is jobs as people and tools are shown them: the JSON of --json and
// of the REST API. Fields have Oozie's names where it has them. A view holds no secret.
package view

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
)

// Job is a workflow job. In a list it has no Conf and no Actions.
type Job struct {
	ID          string          `json:"id"`
	AppName     string          `json:"appName"`
	AppPath     string          `json:"appPath"`
	ExternalID  Text            `json:"externalId"`
	ParentID    Text            `json:"parentId"`
	Conf        Text            `json:"conf"`
	Status      store.JobStatus `json:"status"`
	CreatedTime Time            `json:"createdTime"`
	StartTime   Time            `json:"startTime"`
	EndTime     Time            `json:"endTime"`
	LastModTime Time            `json:"lastModTime"`
	User        string          `json:"user"`
	Group       Text            `json:"group"`
	ACL         Text            `json:"acl"`
	Run         int             `json:"run"`
	ConsoleURL  Text            `json:"consoleUrl"`
	Actions     []Action        `json:"actions"`
	ToString    string          `json:"toString"`

	// The rest is Howdah's own.

	Millis int64 `json:"millis"`
	// Ending tells a kill node from an operator's kill.
	Ending *store.Ending `json:"ending,omitempty"`
	// Interrupted says that the job's process has died, and none has taken over.
	Interrupted bool `json:"interrupted,omitempty"`
	// Served marks a server's job, which the next server takes over by itself.
	Served  bool   `json:"served,omitempty"`
	Sandbox string `json:"sandbox,omitempty"`
}

// Action is a node of a job, control nodes included.
type Action struct {
	ID                string             `json:"id"`
	Name              string             `json:"name"`
	Type              string             `json:"type"`
	Conf              Text               `json:"conf"`
	Status            store.ActionStatus `json:"status"`
	Cred              Text               `json:"cred"`
	Retries           int                `json:"retries"`
	StartTime         Time               `json:"startTime"`
	EndTime           Time               `json:"endTime"`
	Transition        Text               `json:"transition"`
	Data              Text               `json:"data"`
	Stats             Text               `json:"stats"`
	ExternalID        Text               `json:"externalId"`
	ExternalStatus    Text               `json:"externalStatus"`
	ExternalChildIDs  Text               `json:"externalChildIDs"`
	TrackerURI        Text               `json:"trackerUri"`
	ConsoleURL        Text               `json:"consoleUrl"`
	ErrorCode         Text               `json:"errorCode"`
	ErrorMessage      Text               `json:"errorMessage"`
	UserRetryCount    int                `json:"userRetryCount"`
	UserRetryMax      int                `json:"userRetryMax"`
	UserRetryInterval int                `json:"userRetryInterval"`
	ToString          string             `json:"toString"`

	// The rest is Howdah's own.

	Millis   int64            `json:"millis"`
	Counters history.Counters `json:"counters,omitempty"`
	// Waiting says what holds the action up.
	Waiting  string    `json:"waiting,omitempty"`
	Attempts []Attempt `json:"attempts,omitempty"`
}

// Attempt is one try of an action, in this run or an earlier one.
type Attempt struct {
	Number      int                 `json:"number"`
	Run         int                 `json:"run"`
	Status      store.AttemptStatus `json:"status"`
	Queued      time.Time           `json:"queued"`
	Started     time.Time           `json:"started,omitzero"`
	MainStarted time.Time           `json:"mainStarted,omitzero"`
	Ended       time.Time           `json:"ended,omitzero"`
	Millis      int64               `json:"millis"`
	Code        string              `json:"code,omitempty"`
	Message     string              `json:"message,omitempty"`
	ExitCode    *int                `json:"exitCode,omitempty"`
	// ExternalID is the job of a sub-workflow.
	ExternalID string           `json:"externalId,omitempty"`
	Counters   history.Counters `json:"counters,omitempty"`
	StatusText string           `json:"statusText,omitempty"`
	store.Placement
	Causes []store.Cause `json:"causes,omitempty"`
}

// Jobs is a page of a list. Offset counts from 1, as Oozie's does.
type Jobs struct {
	Total     int   `json:"total"`
	Offset    int   `json:"offset"`
	Len       int   `json:"len"`
	Workflows []Job `json:"workflows"`
}

// Restored is the fate of one deleted path that a restore tried to put back.
type Restored struct {
	Job    string `json:"job"`
	Action string `json:"action"`
	history.Change
	Restored bool `json:"restored"`
	// Note says why not, or what is still missing.
	Note string `json:"note,omitempty"`
}

// Text is null in JSON when it is empty, as Oozie's absent strings are.
type Text string

func (t Text) MarshalJSON() ([]byte, error) {
	if t == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(t))
}

// Time has the one form that Oozie's Java client reads, or is null.
type Time struct {
	time.Time
	// zone, if set, replaces GMT, and then only people can read the result.
	zone *time.Location
}

func (t Time) MarshalJSON() ([]byte, error) {
	switch {
	case t.IsZero():
		return []byte("null"), nil
	case t.zone != nil:
		return json.Marshal(t.In(t.zone).Format(time.RFC1123))
	}
	return []byte(`"` + t.UTC().Format(http.TimeFormat) + `"`), nil
}

func (t *Time) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		t.Time, err = time.Parse(`"`+http.TimeFormat+`"`, string(data))
	}
	return err
}

// ShowIn has the job's and its actions' times written in a zone. Nil is GMT.
func (j *Job) ShowIn(zone *time.Location) {
	j.CreatedTime.zone, j.StartTime.zone, j.EndTime.zone, j.LastModTime.zone = zone, zone, zone, zone
	for i := range j.Actions {
		j.Actions[i].StartTime.zone, j.Actions[i].EndTime.zone = zone, zone
	}
}
