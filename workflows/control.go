package workflows

import (
	"slices"

	"github.com/howdah-project/howdah/prepare"
)

// Decide names the node that follows a decision. Every case is evaluated, and the
// first whose text is exactly "true" is taken. Any error is an [*Error]; it wraps
// [ErrUnknown] if the outcome depends on what rt does not know.
func (j *Job) Decide(decision *Decision, rt Runtime) (string, error) {
	e := j.atNode(decision, rt)
	targets := e.outcomes(decision)
	if len(targets) > 1 {
		e.fail(j.Workflow.place(decision.Line).errorf(CodeExpression, "the outcome of %s is %w", decision.Name, ErrUnknown))
	}
	if err := e.err(); err != nil {
		return "", err
	}
	return targets[0], nil
}

// outcomes returns each node that a decision may still lead to, once.
func (e *evaluation) outcomes(decision *Decision) []string {
	e.syntax.Deferred = !slices.ContainsFunc(decision.Cases, func(c Case) bool { return immediate(c.Predicate) })
	var targets []string
	settled := false
	for _, c := range decision.Cases {
		if verdict := e.text(c.Predicate).Trim(); !settled && (verdict.Pending || verdict.Value == "true") {
			targets, settled = append(targets, c.To), !verdict.Pending
		}
	}
	if !settled {
		targets = append(targets, decision.Default)
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// Message evaluates a kill node's message, which is not trimmed. Any error is an
// [*Error] with CodeKillMessage.
func (j *Job) Message(kill *Kill, rt Runtime) (string, error) {
	e := j.atNode(kill, rt)
	message := e.message(kill)
	if err := e.err(); err != nil {
		return "", err
	}
	return message.Value, nil
}

func (e *evaluation) message(kill *Kill) prepare.Text {
	e.syntax.Deferred = !immediate(kill.Message)
	return e.text(kill.Message)
}
