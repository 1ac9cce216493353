// Package monitor holds the rules that judge jobs while they run, and the alerts
// that those raise. It fetches nothing and delivers nothing: a [Rule] is given a
// [Run], and returns what it has found.
package monitor

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
)

// Severity says how bad a finding is.
type Severity string

// The severities, mildest first.
const (
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Rank orders severities. It is 0 for one that is not known.
func (s Severity) Rank() int { return map[Severity]int{Warning: 1, Critical: 2}[s] }

// Subject is the run that an alert is about: an action or a whole job of Howdah's,
// an application on YARN, or both if the action started the application.
type Subject struct {
	Job    string `json:"job,omitempty"`
	Action string `json:"action,omitempty"`
	// Rerun counts the job's reruns.
	Rerun       int    `json:"run,omitempty"`
	Application string `json:"application,omitempty"`
	// Caller is for a client of the NameNode that is neither: its caller context, or else its address.
	Caller string `json:"caller,omitempty"`
	Name   string `json:"name,omitempty"`
	// User may see the alert, as may an admin.
	User string `json:"user"`
}

// ID names the subject for people.
func (s Subject) ID() string {
	if s.Application == "" && s.Action != "" {
		return s.Job + "@" + s.Action
	}
	return cmp.Or(s.Application, s.Job, s.Caller)
}

// Evidence is the facts behind a finding, by name.
type Evidence map[string]string

// Finding is what a rule has against a run.
type Finding struct {
	// Key tells apart findings of one rule that should each fire in one run. Most leave it empty.
	Key      string   `json:"key,omitempty"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Evidence Evidence `json:"evidence,omitempty"`
}

// Alert is a finding that has been raised. One fires once for its rule, run and key,
// and again only with a higher severity.
type Alert struct {
	// Serial counts alerts from 1, in the order in which they fired. The store sets it.
	Serial int64     `json:"serial"`
	Time   time.Time `json:"time"`
	Rule   string    `json:"rule"`
	Subject
	Finding
}

// Identity is the same for alerts of which one repeats or escalates the other.
func (a Alert) Identity() string {
	run := []string{a.Application, a.User}
	if a.Application == "" {
		run = []string{a.Job, a.Action, strconv.Itoa(a.Rerun), a.Caller, a.User}
	}
	return strings.Join(append(run, a.Rule, a.Key), "\n")
}

// Masked returns the alert with hide applied to all that may hold a user's text.
func (a Alert) Masked(hide func(string) string) Alert {
	a.Name, a.Key, a.Message = hide(a.Name), hide(a.Key), hide(a.Message)
	evidence := make(Evidence, len(a.Evidence))
	for name, fact := range a.Evidence {
		evidence[name] = hide(fact)
	}
	a.Evidence = evidence
	return a
}

// Event returns the alert as history has it. An application's is filed under its Hadoop job id.
func (a Alert) Event(escalated bool) history.Event {
	event := history.Event{
		Time: a.Time, Kind: history.KindAlert, Type: history.Raised, Action: a.Action, Run: a.Rerun,
		Alert: &history.Alert{Rule: a.Rule, Severity: string(a.Severity), Evidence: a.Evidence},
	}
	event.HadoopJob = strings.Replace(a.Application, "application_", "job_", 1)
	event.Job, event.Name, event.User, event.Message = cmp.Or(a.Job, event.HadoopJob, a.Caller), a.Name, a.User, a.Message
	if escalated {
		event.Type = history.Escalated
	}
	return event
}
