package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/actions"
	fsgroup "github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/xmlfile"
	"github.com/howdah-project/howdah/workflows"
)

// Oozie's codes for an application that cannot be read.
const (
	CodeNoPath       = "E0405"
	CodeNoFolder     = "E0504"
	CodeNoDefinition = "E0505"
	CodeUnreadable   = "E0710"
	CodeUnreachable  = "E0902"
	CodeFileSystem   = "E0904"
)

// The files of an application's folder.
const (
	DefinitionFile = "workflow.xml"
	defaultsFile   = "config-default.xml"
	libFolder      = "lib"
)

// Loader reads applications. Set its fields before first use; it is then safe for concurrent use.
type Loader struct {
	Catalog actions.Catalog
	// Policy is the operator's, with Howdah's own state among its protected paths.
	Policy fsgroup.Policy
	// Uploads, if set, reports whether a local name is in an application that the user has uploaded.
	Uploads func(user, name string) bool

	cache cache
}

// Vet reads the application that the submission's properties name, and surveys it.
// With it come warnings. The error for an application that cannot be started is, or
// joins, a [*workflows.Error].
func (l *Loader) Vet(ctx context.Context, cluster *actions.Cluster, submission workflows.Submission) (*Survey, workflows.Problems, error) {
	a, warnings, err := l.load(ctx, cluster, submission, nil)
	if err != nil {
		return nil, nil, err
	}
	survey := a.Survey(ctx)
	problems := survey.Problems()
	if err = problems.Err(); err == nil {
		err = survey.reach(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	return survey, append(warnings, problems...), nil
}

// Open binds a stored job's input again. It reads nothing.
func (l *Loader) Open(cluster *actions.Cluster, input Input) (*App, error) {
	a, _, err := l.bind(cluster, input)
	return a, err
}

func (l *Loader) bind(cluster *actions.Cluster, input Input) (*App, workflows.Problems, error) {
	definition := l.cache.parse(displayName(input.File), input.XML, l.Catalog)
	if definition.workflow == nil {
		return nil, nil, definition.problems.Err()
	}
	input.XML = definition.xml // Jobs of one definition share it.
	job, problems := workflows.Bind(definition.workflow, input.Submission)
	if job == nil {
		return nil, nil, problems.Err()
	}
	return &App{input, job, cluster, l, definition}, slices.Concat(definition.problems, problems).Warnings(), nil
}

// displayName gives a local file the name that an editor opens.
func displayName(p dfs.Path) string {
	if p.IsLocal() {
		return p.Name
	}
	return p.String()
}

func failure(at dfs.Path, code string, err error) error {
	if errors.Is(err, dfs.ErrScheme) {
		code = CodeFileSystem
	}
	return &workflows.Error{File: displayName(at), Code: code, Err: err}
}

func (l *Loader) load(ctx context.Context, cluster *actions.Cluster, submission workflows.Submission, parent *App) (*App, workflows.Problems, error) {
	properties, err := submission.Properties.Expand()
	if err != nil {
		return nil, nil, err
	}
	written, err := dfs.ParsePath(properties.Get(workflows.AppPathProperty))
	if err != nil {
		return nil, nil, &workflows.Error{File: "the job's properties", Code: CodeNoPath,
			Err: fmt.Errorf("%s does not name the application: %w", workflows.AppPathProperty, err)}
	}
	r := reader{ctx, cluster, &l.cache}
	located, uploaded := written.Qualify(defaultFS(cluster, dfs.Path{}, properties)), dfs.Path{}
	if located.IsLocal() && cluster.OnYARN() && l.mayUpload(cluster, located) {
		uploaded = located
		if located, err = upload(ctx, cluster, uploaded); err != nil {
			return nil, nil, failure(uploaded, CodeUnreadable, fmt.Errorf("upload the application: %w", err))
		}
	}
	folder, err := r.open(located)
	if err != nil {
		return nil, nil, err
	}
	input := Input{File: folder.definition, Submission: submission, Site: cluster.Site, Uploaded: uploaded}
	if located != written {
		input.Submission.Properties = maps.Clone(submission.Properties)
		input.Submission.Properties.Set(workflows.AppPathProperty, folder.submitted.String(), properties[workflows.AppPathProperty].Origin)
	}
	if input.XML, err = r.read(input.File, folder.entries[path.Base(input.File.Name)]); err != nil {
		return nil, nil, failure(input.File, CodeUnreadable, err)
	}
	if input.Submission.Defaults, err = r.defaults(folder, properties.Get(workflows.DefaultFilesProperty)); err != nil {
		return nil, nil, err
	}
	a, warnings, err := l.bind(cluster, input)
	if err != nil {
		return nil, nil, err
	}
	a.inherit(parent)
	missing, err := a.listLibraries(r, folder, parent)
	return a, append(warnings, missing...), err
}

// mayUpload keeps a job that may not name the local disk to what its user has sent to the server.
func (l *Loader) mayUpload(cluster *actions.Cluster, p dfs.Path) bool {
	return !cluster.ClusterOnly || l.Uploads != nil && l.Uploads(cluster.User, p.Name)
}

// inherit sets what the job protects and hides.
func (a *App) inherit(parent *App) {
	if parent != nil {
		a.Protected, a.Secrets = slices.Clone(parent.Protected), parent.Secrets
	} else {
		a.Protected = slices.Clone(a.loader.Policy.Protected)
	}
	a.Protected = append(a.Protected,
		actions.Protected{Path: a.Dir(), What: "the application's directory"},
		actions.Protected{Path: a.File, What: "the application's definition"})
	a.Secrets = a.Secrets.With(a.Properties.All())
}

// listLibraries lists lib/ and oozie.libpath, one level deep. The first of a name wins.
func (a *App) listLibraries(r reader, folder appFolder, parent *App) (warnings workflows.Problems, err error) {
	var folders []dfs.Path
	if _, ok := folder.entries[libFolder]; ok {
		folders = append(folders, a.Dir().Join(libFolder))
	}
	for _, reference := range commaList(a.Properties.Get("oozie.libpath")) {
		p, err := a.ActionJob("").Locate(reference, a.DefaultFS())
		if err != nil {
			return nil, failure(a.File, CodeUnreadable, fmt.Errorf("oozie.libpath: %w", err))
		}
		folders = append(folders, p)
	}
	for _, p := range folders {
		files, err := r.files(p)
		if errors.Is(err, fs.ErrNotExist) {
			warnings = append(warnings, workflows.Problem{File: displayName(p), Code: CodeNoFolder, Severity: workflows.SeverityWarning,
				Message: "this folder of oozie.libpath does not exist"})
		} else if err != nil {
			return nil, failure(p, CodeUnreadable, err)
		}
		a.Libraries = append(a.Libraries, files...)
	}
	if parent != nil && strings.EqualFold(a.Properties.Get("oozie.wf.subworkflow.classpath.inheritance"), "true") {
		a.Libraries = append(a.Libraries, parent.Libraries...)
	}
	return warnings, nil
}

func commaList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// reader reads an application's files.
type reader struct {
	ctx     context.Context
	cluster *actions.Cluster
	cache   *cache
}

// appFolder is an application's folder, listed: one call finds all of its parts.
type appFolder struct {
	submitted, definition dfs.Path
	entries               map[string]dfs.Info
}

func (r reader) list(p dfs.Path) ([]dfs.Info, error) {
	fsys, name, err := r.cluster.Files.Resolve(p)
	if err != nil {
		return nil, err
	}
	return fsys.List(r.ctx, name)
}

func (r reader) open(p dfs.Path) (appFolder, error) {
	folder := appFolder{p, p.Join(DefinitionFile), map[string]dfs.Info{}}
	entries, err := r.list(p)
	if errors.Is(err, dfs.ErrNotDir) {
		folder.definition = p
		entries, err = r.list(p.Dir())
	}
	if errors.Is(err, fs.ErrNotExist) {
		return folder, failure(p, CodeNoFolder, fmt.Errorf("there is no application here; check the path: %w", fs.ErrNotExist))
	} else if err != nil {
		return folder, failure(p, CodeUnreadable, err)
	}
	for _, entry := range entries {
		folder.entries[entry.Name] = entry
	}
	if _, ok := folder.entries[path.Base(folder.definition.Name)]; !ok {
		return folder, failure(p, CodeNoDefinition, fmt.Errorf("the folder has no %s; name the definition's file instead", DefinitionFile))
	}
	return folder, nil
}

// read reads a definition or a file of properties. With info it may use a recent read.
func (r reader) read(p dfs.Path, info dfs.Info) ([]byte, error) {
	fsys, name, err := r.cluster.Files.Resolve(p)
	if err != nil {
		return nil, err
	}
	read := func() ([]byte, error) { return dfs.ReadFile(r.ctx, fsys, name, xmlfile.MaxSize) }
	if _, isDisk := fsys.(dfs.Disk); isDisk || info.ModTime.IsZero() {
		return read()
	}
	return r.cache.recent(fileKey{fsys, name, info.Size, info.ModTime.UnixNano()}, read)
}

func (r reader) files(folder dfs.Path) ([]dfs.Path, error) {
	entries, err := r.list(folder)
	if errors.Is(err, dfs.ErrNotDir) {
		return []dfs.Path{folder}, nil
	}
	var files []dfs.Path
	for _, entry := range entries {
		if !entry.IsDir() {
			files = append(files, folder.Join(entry.Name))
		}
	}
	return files, err
}

// defaults reads the files that references names, then config-default.xml. As in
// Oozie, one that does not exist is passed over.
func (r reader) defaults(folder appFolder, references string) ([]workflows.Properties, error) {
	var layers []workflows.Properties
	dir := folder.definition.Dir()
	add := func(p dfs.Path, info dfs.Info) error {
		data, err := r.read(p, info)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return failure(p, workflows.CodeSubmission, err)
		}
		layer, err := workflows.ReadConfiguration(displayName(p), data)
		layers = append(layers, layer)
		return err
	}
	for _, reference := range commaList(references) {
		p, err := dfs.ParsePath(reference)
		if err != nil {
			return nil, failure(folder.definition, workflows.CodeSubmission, fmt.Errorf("%s: %w", workflows.DefaultFilesProperty, err))
		}
		if err := add(p.Qualify(dir), dfs.Info{}); err != nil {
			return nil, err
		}
	}
	if info, ok := folder.entries[defaultsFile]; ok {
		if err := add(dir.Join(defaultsFile), info); err != nil {
			return nil, err
		}
	}
	return layers, nil
}
