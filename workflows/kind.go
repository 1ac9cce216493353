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

// Kinds returns the kinds that can be submitted.
func Kinds() []Kind { return []Kind{KindWorkflow, KindCoordinator, KindBundle} }

// KindOf tells a file's kind by its root element, even if the rest is broken.
func KindOf(data []byte) Kind {
	root := xmlfile.RootName(data)
	for _, kind := range Kinds() {
		if kind.root() == root {
			return kind
		}
	}
	return KindOther
}

func (k Kind) root() string { return string(k) + "-app" }

// File is the name of the definition in an application's folder.
func (k Kind) File() string { return string(k) + ".xml" }

// PathProperty is the property that names an application of this kind.
func (k Kind) PathProperty() string {
	return map[Kind]string{KindWorkflow: AppPathProperty, KindCoordinator: CoordinatorPathProperty, KindBundle: BundlePathProperty}[k]
}
