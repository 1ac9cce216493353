package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/outage"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

// Oozie's names for control nodes, and its codes for what happens at them.
const (
	startNode    = ":start:"
	typeStart    = ":START:"
	typeDecision = "switch"
	typeFork     = ":FORK:"
	typeJoin     = ":JOIN:"
	typeKill     = ":KILL:"
	typeEnd      = ":END:"

	codeKillNode = "E0729"
	codeStuck    = "E0720"
)

// reevaluation is the pause before a node whose expressions met an outage is tried again.
const reevaluation = time.Second

func typeOf(definition workflows.Node) string {
	switch definition := definition.(type) {
	case *workflows.Action:
		return string(definition.Type)
	case *workflows.Decision:
		return typeDecision
	case *workflows.Fork:
		return typeFork
	case *workflows.Join:
		return typeJoin
	case *workflows.Kill:
		return typeKill
	case *workflows.End:
		return typeEnd
	}
	return typeStart
}

// advance starts every node that is ready, and those that they lead to at once.
func (j *job) advance() {
	for j.Status == store.JobRunning && j.work.Err() == nil && len(j.ready) > 0 {
		n := j.ready[0]
		j.ready = j.ready[1:]
		j.start(n)
	}
	if j.Status == store.JobRunning && j.Ending == nil && j.open == 0 {
		j.end(store.Ending{Status: store.JobFailed, Code: codeStuck, Message: j.whyStuck()})
	}
	if j.Ending != nil && j.busy == 0 {
		j.conclude()
	}
}

// whyStuck explains a job that has nothing left to do, short of an end. Oozie leaves it RUNNING.
func (j *job) whyStuck() string {
	for _, definition := range j.app.Workflow.Nodes {
		if fork, ok := definition.(*workflows.Fork); ok {
			if n := j.nodes[fork.Name]; n != nil && n.Run == j.Run && n.Arrived < len(fork.Paths) {
				return fmt.Sprintf("only %d of the %d paths of the fork %s reached its join, since a node runs once however many paths lead to it; give each path its own nodes",
					n.Arrived, len(fork.Paths), fork.Name)
			}
		}
	}
	return "every path led to a node that had already run, and none to an end"
}

// begin starts a run.
func (j *job) begin() {
	j.setStatus(store.JobRunning)
	j.Started = time.Now()
	j.emit(history.Event{Kind: history.KindJob, Type: history.Started})
	j.enter(startNode, "")
}

// enter takes a path of the given fork to a node. A node is entered once in a run.
func (j *job) enter(name, fork string) {
	if j.Ending != nil {
		return
	}
	definition := j.app.Workflow.Node(name)
	if _, isJoin := definition.(*workflows.Join); isJoin {
		var all bool
		if fork, all = j.arrive(name, fork); !all {
			return
		}
	}
	earlier := j.nodes[name]
	if earlier != nil && earlier.Run == j.Run {
		return
	}
	n := &node{Action: store.Action{Status: store.ActionPrep}}
	switch {
	case earlier != nil && earlier.Skip:
		n = earlier
		n.Skip = false
	case earlier != nil:
		delete(j.dirty, earlier) // It would be written under the same name.
		n.Attempts, n.Journal, n.Child, n.Former = earlier.Attempts, earlier.Journal.Rewound(), earlier.Child, earlier.Former
	}
	j.Nodes++
	n.Name, n.Type, n.Run, n.Order, n.Fork = name, typeOf(definition), j.Run, j.Nodes, fork
	j.nodes[name] = n
	j.touch(n)
	if n.Status.Ended() {
		j.follow(n)
		return
	}
	j.open++
	j.ready = append(j.ready, n)
	if j.suspendsOn(name) {
		j.suspend("oozie.suspend.on.nodes")
	}
}

// arrive counts a path at a join. Once all have come, it returns the fork around theirs.
func (j *job) arrive(join, fork string) (outer string, all bool) {
	f := j.nodes[fork]
	if f == nil {
		j.end(store.Ending{Status: store.JobFailed, Node: join, Code: codeStuck, Message: fmt.Sprintf("the join %s was reached outside any fork", join)})
		return "", false
	}
	f.Arrived++
	j.touch(f)
	return f.Fork, f.Arrived == len(j.app.Workflow.Node(fork).Transitions())
}

func (j *job) suspendsOn(name string) bool {
	names := j.app.Properties.Get("oozie.suspend.on.nodes")
	return names != "" && name != startNode && slices.ContainsFunc(strings.Split(names, ","), func(listed string) bool {
		listed = strings.TrimSpace(listed)
		return listed == name || listed == "*"
	})
}

// follow leaves a node that has ended OK or in ERROR.
func (j *job) follow(n *node) {
	if n.Status == store.ActionError {
		j.LastError = n.Name
	}
	switch definition := j.app.Workflow.Node(n.Name).(type) {
	case *workflows.Fork:
		for _, path := range definition.Paths {
			j.enter(path, n.Name)
		}
	default:
		j.enter(n.Transition, n.Fork)
	}
}

// start runs a control node, or begins an attempt of an action.
func (j *job) start(n *node) {
	if n.Started.IsZero() {
		n.Started = time.Now()
	}
	n.Waiting = ""
	j.touch(n)
	switch definition := j.app.Workflow.Node(n.Name).(type) {
	case *workflows.Action:
		j.startAction(n, definition)
	case *workflows.Decision:
		if target, err := j.app.Decide(definition, j.runtime()); err == nil {
			n.ExternalStatus = target
			j.pass(n, target)
		} else if !j.postpone(n, err) {
			j.failJob(n, err)
		}
	case *workflows.Fork:
		j.pass(n, "*")
	case *workflows.Join:
		j.pass(n, definition.To)
	case *workflows.Kill:
		j.startKill(n, definition)
	case *workflows.End:
		j.finish(n, store.ActionOK)
		j.end(store.Ending{Status: store.JobSucceeded, Node: n.Name})
	default:
		j.pass(n, j.app.Workflow.Start)
	}
}

func (j *job) startKill(n *node, kill *workflows.Kill) {
	message, err := j.app.Message(kill, j.runtime())
	status := store.ActionOK
	if n.Code = codeKillNode; err != nil {
		status, n.Code, message = store.ActionError, workflows.CodeKillMessage, err.Error()
	}
	n.Message = j.secrets().Hide(message)
	j.finish(n, status)
	j.end(store.Ending{Status: store.JobKilled, Node: n.Name, Code: n.Code, Message: n.Message})
}

// pass ends a node as OK, and goes on to the next.
func (j *job) pass(n *node, transition string) {
	n.Transition = transition
	j.finish(n, store.ActionOK)
	j.follow(n)
}

// failJob ends the job at a node that cannot be run. No error transition is taken.
func (j *job) failJob(n *node, err error) {
	n.Code, n.Message = app.CodeOf(err, workflows.CodeExpression), j.secrets().Hide(err.Error())
	j.finish(n, store.ActionFailed)
	j.end(store.Ending{Status: store.JobFailed, Node: n.Name, Code: n.Code, Message: n.Message})
}

// postpone reports whether err, from evaluating a node, is no fault of the node's.
// If so the node stays open, and is tried again unless the job is being stopped.
func (j *job) postpone(n *node, err error) bool {
	if j.work.Err() != nil {
		return true
	}
	if !outage.Is(err) {
		return false
	}
	n.Waiting = j.secrets().Hide(err.Error())
	j.startAt(n, time.Now().Add(reevaluation))
	return true
}

// startAt makes a node ready at the given time.
func (j *job) startAt(n *node, when time.Time) {
	makeReady := func() { j.ready = append(j.ready, n) }
	if wait := time.Until(when); wait > 0 {
		n.timer = time.AfterFunc(wait, func() { j.mail.post(makeReady) })
	} else {
		makeReady()
	}
}

// finish ends a node.
func (j *job) finish(n *node, status store.ActionStatus) {
	if n.timer != nil {
		n.timer.Stop()
	}
	n.Status, n.Ended, n.NextTry, n.Waiting = status, time.Now(), time.Time{}, ""
	j.open--
	j.touch(n)
	j.discardTask(n)
	j.emit(history.Event{
		Kind: history.KindAction, Type: history.Finished, Action: n.Name, ActionType: n.Type,
		Outcome: history.Outcome{Status: string(status), Transition: n.Transition, Code: n.Code, Message: n.Message, Counters: n.Counters},
	})
}
