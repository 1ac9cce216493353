package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/workflows"
)

const kindHelp = `A local file is a workflow, a coordinator or a bundle by its content. For a folder or a URI,
oozie.coord.application.path or oozie.bundle.application.path chooses. Without either, the
first of workflow.xml, coordinator.xml and bundle.xml in a local folder does.`

// anySubmission is submission for an application of any kind. Only that kind's path is set.
func (f *propertyFlags) anySubmission(args []string, onHost func(string) dfs.Path) (workflows.Submission, workflows.Kind, error) {
	var declared workflows.Property
	if len(args) == 0 {
		properties, err := f.read(jobFile)
		if err != nil {
			return workflows.Submission{}, "", err
		}
		kind, err := app.KindOfSubmission(properties)
		if err != nil {
			return workflows.Submission{}, "", err
		}
		if declared = properties[kind.PathProperty()]; kind == workflows.KindWorkflow && (declared.Value != "" || localKind(".", kind) == kind) {
			submission, err := f.submission(nil, onHost)
			return submission, kind, err
		}
		args = []string{"."}
	}
	submission, err := f.submission(args, onHost)
	if err != nil {
		return submission, "", err
	}
	properties := submission.Properties
	located := properties[workflows.AppPathProperty]
	delete(properties, workflows.AppPathProperty)
	kind, err := app.KindOfSubmission(properties)
	if err != nil || declared.Value != "" {
		return submission, kind, err
	}
	kind = localKind(strings.TrimPrefix(args[0], "file:"), kind)
	for _, other := range workflows.Kinds() {
		delete(properties, other.PathProperty())
	}
	properties[kind.PathProperty()] = located
	return submission, kind, nil
}

// localKind tells what a file or a folder holds. Of a URI it knows only the name.
func localKind(name string, preferred workflows.Kind) workflows.Kind {
	if data, err := readDefinition(name); err == nil && workflows.KindOf(data) != workflows.KindOther {
		return workflows.KindOf(data)
	}
	for _, kind := range append([]workflows.Kind{preferred}, workflows.Kinds()...) {
		if _, err := os.Stat(filepath.Join(name, kind.File())); err == nil {
			return kind
		}
	}
	return cmp.Or(kindByName(name), preferred)
}
