package yarn

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// State is where an application is in YARN's life cycle.
type State string

// The states, in order. The last three are ends.
const (
	StateNew       State = "NEW"
	StateNewSaving State = "NEW_SAVING"
	StateSubmitted State = "SUBMITTED"
	StateAccepted  State = "ACCEPTED"
	StateRunning   State = "RUNNING"
	StateFinished  State = "FINISHED"
	StateFailed    State = "FAILED"
	StateKilled    State = "KILLED"
)

// LiveStates returns the states of an application that has not ended.
func LiveStates() []State {
	return []State{StateNew, StateNewSaving, StateSubmitted, StateAccepted, StateRunning}
}

// FinalStatus is an application's outcome. A master that reports failure leaves
// the state [StateFinished] and the status [Failed].
type FinalStatus string

// The outcomes. An application has Undefined until it ends.
const (
	Undefined FinalStatus = "UNDEFINED"
	Succeeded FinalStatus = "SUCCEEDED"
	Failed    FinalStatus = "FAILED"
	Killed    FinalStatus = "KILLED"
)

// Application is the ResourceManager's view of an application.
type Application struct {
	ID, Name, Type, User string
	// Queue may be the full name, such as root.default, though a short one was submitted.
	Queue       string
	State       State
	FinalStatus FinalStatus
	// Diagnostics says why the application waits, or why it ended.
	Diagnostics string
	Tags        []string
	Priority    int
	TrackingURL string
	// MasterNode is the web address of the node that runs or last ran the master, as
	// host:port, and MasterContainer is that container's id. Both are empty until there is one.
	MasterNode, MasterContainer string
	// AllocatedMB is what its containers hold now, and MemorySeconds the sum so far, in MB-seconds.
	AllocatedMB   int
	MemorySeconds int64
	// Started is when it was submitted. Finished is zero until it ends. Both are by the ResourceManager's clock.
	Started, Finished time.Time
	// Launched is when its first master left the queue, and Elapsed the time since Started, up to its end.
	Launched time.Time
	Elapsed  time.Duration
	// Progress is in percent, as its master reports it.
	Progress float64
}

// Ended reports whether the application has reached its last state. Its containers may still run.
func (a Application) Ended() bool {
	return a.State == StateFinished || a.State == StateFailed || a.State == StateKilled
}

// applicationReply is YARN's AppInfo.
type applicationReply struct {
	ID, Name, ApplicationType, User, Queue string
	State                                  State
	FinalStatus                            FinalStatus
	Diagnostics, ApplicationTags           string
	Priority, AllocatedMB                  int
	TrackingURL                            string
	AMHostHTTPAddress, AMContainerLogs     string
	MemorySeconds                          int64
	LaunchTime, ElapsedTime                int64
	Progress                               float64
	StartedTime, FinishedTime              int64
}

func (r applicationReply) application() Application {
	return Application{
		ID: r.ID, Name: r.Name, Type: r.ApplicationType, User: r.User, Queue: r.Queue,
		State: r.State, FinalStatus: r.FinalStatus, Diagnostics: strings.TrimSpace(r.Diagnostics),
		Tags:     strings.FieldsFunc(r.ApplicationTags, func(c rune) bool { return c == ',' }),
		Priority: r.Priority, TrackingURL: r.TrackingURL,
		MasterNode: r.AMHostHTTPAddress, MasterContainer: containerID.FindString(r.AMContainerLogs),
		AllocatedMB: max(r.AllocatedMB, 0), MemorySeconds: r.MemorySeconds,
		Launched: fromMillis(r.LaunchTime), Elapsed: time.Duration(r.ElapsedTime) * time.Millisecond, Progress: r.Progress,
		Started: fromMillis(r.StartedTime), Finished: fromMillis(r.FinishedTime),
	}
}

func fromMillis(ms int64) time.Time {
	if ms <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}

// Application returns an application, or [ErrNotFound] if it was never
// submitted or has been forgotten, as all but the last 1,000 ended ones are.
func (c *Client) Application(ctx context.Context, id string) (Application, error) {
	var reply struct{ App applicationReply }
	err := checkID(id)
	if err == nil {
		err = c.aboutApplication(ctx, func() error {
			return c.get(ctx, "/apps/"+id, url.Values{"deSelects": {"resourceRequests"}}, &reply)
		})
	}
	if err != nil {
		return Application{}, fmt.Errorf("reading %s: %w", id, err)
	}
	return reply.App.application(), nil
}

// Query selects the applications that match every field that is set, by any of its values.
type Query struct {
	Tags   []string
	States []State
	Types  []string
	// User is the owner. Anyone may use any tag, so a tag alone proves nothing.
	User string
	// FinishedSince leaves out the applications that ended earlier, and those that have not ended.
	FinishedSince time.Time
}

func (q Query) values() url.Values {
	values := url.Values{"deSelects": {"resourceRequests"}, "applicationTags": q.Tags, "applicationTypes": q.Types}
	for _, state := range q.States {
		values.Add("states", string(state))
	}
	if q.User != "" {
		values.Set("user", q.User)
	}
	if !q.FinishedSince.IsZero() {
		values.Set("finishedTimeBegin", fmt.Sprint(q.FinishedSince.UnixMilli()))
	}
	return values
}

// Applications returns the applications that match, in no order, from one request.
func (c *Client) Applications(ctx context.Context, q Query) ([]Application, error) {
	var reply struct {
		Apps struct{ App hadoop.List[applicationReply] }
	}
	err := checkTags(q.Tags)
	if err == nil {
		err = c.recovered(ctx)
	}
	if err == nil {
		err = c.get(ctx, "/apps", q.values(), &reply)
	}
	if err != nil {
		return nil, fmt.Errorf("listing applications: %w", err)
	}
	var applications []Application
	for _, found := range reply.Apps.App {
		applications = append(applications, found.application())
	}
	return applications, nil
}

// Kill asks YARN to end an application, and does not wait: see [Client.Stop].
// One that has ended keeps its outcome.
func (c *Client) Kill(ctx context.Context, id string) error {
	err := checkID(id)
	if err == nil {
		err = c.aboutApplication(ctx, func() error {
			return c.call(ctx, http.MethodPut, url.URL{Path: clusterPath + "/apps/" + id + "/state"}, map[string]State{"state": StateKilled}, &struct{}{})
		})
	}
	if err != nil {
		return fmt.Errorf("killing %s: %w", id, err)
	}
	return nil
}

var (
	applicationID = regexp.MustCompile(`^application_\d+_\d+$`)
	tagText       = regexp.MustCompile(`^[ -~]*[!-~][ -~]*$`)
)

func checkID(id string) error {
	if !applicationID.MatchString(id) {
		return fmt.Errorf("%w: %q is not an application id such as application_1700000000000_0001", ErrRefused, id)
	}
	return nil
}

// checkTags also refuses a blank tag, which YARN would drop from a query, and so match everything.
func checkTags(tags []string) error {
	for _, tag := range tags {
		if !tagText.MatchString(tag) || strings.Contains(tag, ",") {
			return fmt.Errorf("%w: %q cannot be an application's tag; use printable ASCII without commas", ErrRefused, tag)
		}
	}
	return nil
}
