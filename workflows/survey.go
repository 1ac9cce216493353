package workflows

import "github.com/howdah-project/howdah/prepare"

// Visit is what a dry run learnt of one node.
type Visit struct {
	Node      Node
	Certainty Certainty
	// Resolved is an action's; nil if it could not be resolved.
	Resolved *Resolved
	// Target is a decision's outcome, or empty if that is not yet known.
	Target string
	// Message is a kill node's.
	Message prepare.Text
	// Problems are errors only for an expression that cannot be evaluated, in an
	// action or a decision that is [Sure].
	Problems Problems
	// Notes point out where an oddity kept from Oozie changes a result.
	Notes []string
}

// Survey is a dry run's visits.
type Survey []Visit

// Problems returns those of every visit, errors first and none twice.
func (s Survey) Problems() Problems {
	var all Problems
	for _, visit := range s {
		all = append(all, visit.Problems...)
	}
	return all.distinct()
}

// Survey tries every node that can be reached from the start, each after those that
// lead to it. Whatever rt answers is taken as final, so it should return
// [ErrUnknown] for all that the job's own actions may change.
func (j *Job) Survey(rt Runtime) Survey { return j.survey(rt, j.Workflow.order) }

// survey visits the nodes in indexes, which must begin with the workflow's order.
func (j *Job) survey(rt Runtime, indexes []int) Survey {
	w := j.Workflow
	survey, evaluations := make(Survey, len(indexes)), make([]*evaluation, len(indexes))
	onward := make([][]string, len(w.Nodes))
	files := jobXMLFiles{}
	for at, i := range indexes {
		visit, e := Visit{Node: w.Nodes[i]}, j.atNode(w.Nodes[i], rt)
		e.hasty, onward[i] = false, visit.Node.Transitions()
		switch node := visit.Node.(type) {
		case *Action:
			visit.Resolved, onward[i] = e.resolve(node, files), []string{node.OK}
		case *Decision:
			if onward[i] = e.outcomes(node); len(onward[i]) == 1 && e.err() == nil {
				visit.Target = onward[i][0]
			}
		case *Kill:
			visit.Message = e.message(node)
		}
		visit.Notes = e.notes
		survey[at], evaluations[at] = visit, e
	}
	certainties := w.certainties(onward)
	for at, i := range indexes {
		visit, severity := &survey[at], SeverityWarning
		if visit.Certainty = certainties[i]; visit.Certainty == Sure && !is[*Kill](visit.Node) {
			severity = SeverityError
		}
		visit.Problems = evaluations[at].problems(severity)
	}
	return survey
}
