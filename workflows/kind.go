package workflows

import "github.com/howdah-project/howdah/internal/xmlfile"

// Kind is the sort of definition that a file holds.
type Kind string

// The kinds.
const (
	KindWorkflow    Kind = "workflow"
	KindCoordinator Kind = "coordinator"
	KindBundle      Kind = "bundle"
	KindOther       Kind = "other"
)

// KindOf tells a file's kind by its root element, even if the rest is broken.
func KindOf(data []byte) Kind {
	switch xmlfile.RootName(data) {
	case workflowRoot:
		return KindWorkflow
	case "coordinator-app":
		return KindCoordinator
	case "bundle-app":
		return KindBundle
	}
	return KindOther
}
