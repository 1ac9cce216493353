package workflows

import "slices"

// Validate makes every check that needs no properties: those of [Parse], forks and
// joins, and each expression with its variables unknown. A bad expression is an
// error in a node that the job reaches whenever its actions succeed, and a warning
// elsewhere and in a kill message.
func Validate(file string, data []byte, options ...Option) Problems {
	w, problems := parse(file, data, options)
	if w == nil {
		return problems
	}
	j := &Job{Workflow: w, global: w.Global.over(nil), open: true}
	attributes := j.evaluateAttributes()

	indexes := slices.Clone(w.order)
	reachable := make([]bool, len(w.Nodes))
	for _, i := range w.order {
		reachable[i] = true
	}
	for i := range w.Nodes {
		if !reachable[i] {
			indexes = append(indexes, i)
		}
	}
	return slices.Concat(problems, w.forkJoin, attributes, j.survey(UnknownRuntime{}, indexes).Problems()).distinct()
}
