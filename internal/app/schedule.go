package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/coord"
)

// CodeSeveralPaths is Oozie's code for a submission that names more than one application.
const CodeSeveralPaths = "E0302"

// ScheduleInput is all that a coordinator or a bundle was given, in the form that is
// stored. As in Oozie, what it includes is fixed at submission.
type ScheduleInput struct {
	// XML is the definition, which was read from File.
	XML        []byte               `json:"xml"`
	File       dfs.Path             `json:"file"`
	Submission workflows.Submission `json:"submission"`
	// Uploaded is as an [Input]'s.
	Uploaded dfs.Path `json:"uploaded,omitzero"`
	// Includes are by the reference that names them.
	Includes map[string][]byte `json:"includes,omitempty"`
	// Hadoop has the cluster's settings that the definition asks for.
	Hadoop map[string]string `json:"hadoop,omitempty"`
	Site   actions.Site      `json:"site"`
	// Secrets are the values to mask.
	Secrets secret.Set `json:"secrets,omitempty"`
}

// Coordinator is a coordinator's application bound to one job's properties. It does not change.
type Coordinator struct {
	Input ScheduleInput
	*coord.Coordinator
}

// Bundle is a bundle's application bound to one job's properties. It does not change.
type Bundle struct {
	Input ScheduleInput
	*coord.Bundle
}

// KindOfSubmission tells by its path's property what a job is. With none it is a workflow.
func KindOfSubmission(properties workflows.Properties) (workflows.Kind, error) {
	var named []workflows.Kind
	for _, kind := range workflows.Kinds() {
		if properties.Get(kind.PathProperty()) != "" {
			named = append(named, kind)
		}
	}
	if len(named) > 1 {
		return "", &workflows.Error{File: "the job's properties", Code: CodeSeveralPaths,
			Err: fmt.Errorf("both %s and %s are set; keep one", named[0].PathProperty(), named[1].PathProperty())}
	}
	return append(named, workflows.KindWorkflow)[0], nil
}

// LoadCoordinator reads the coordinator that the submission's properties name, but not
// its workflow. With it come warnings. Its errors are those of [Loader.Vet].
func (l *Loader) LoadCoordinator(ctx context.Context, cluster *actions.Cluster, submission workflows.Submission) (*Coordinator, workflows.Problems, error) {
	r := reader{ctx, cluster, &l.cache}
	input, err := l.readSchedule(r, workflows.KindCoordinator, submission)
	if err != nil {
		return nil, nil, err
	}
	input.Includes, input.Hadoop = map[string][]byte{}, map[string]string{}
	env := &recorder{input: &input, reader: r}
	bound, problems := coord.Bind(displayName(input.File), input.XML, input.Submission, env)
	if bound == nil {
		return nil, nil, cmp.Or(env.outage, problems.Err())
	}
	input.Secrets = input.Secrets.With(bound.Properties.All()).With(bound.Settings().All()).With(maps.All(input.Hadoop))
	c, err := OpenCoordinator(input)
	return c, problems, err
}

// OpenCoordinator binds a stored input again. It reads nothing.
func OpenCoordinator(input ScheduleInput) (*Coordinator, error) {
	c := &Coordinator{Input: input}
	var problems workflows.Problems
	if c.Coordinator, problems = coord.Bind(displayName(input.File), input.XML, input.Submission, recorded{&c.Input}); c.Coordinator == nil {
		return nil, problems.Err()
	}
	return c, nil
}

// LoadBundle reads the bundle that the submission's properties name, but not its coordinators.
func (l *Loader) LoadBundle(ctx context.Context, cluster *actions.Cluster, submission workflows.Submission) (*Bundle, workflows.Problems, error) {
	input, err := l.readSchedule(reader{ctx, cluster, &l.cache}, workflows.KindBundle, submission)
	if err != nil {
		return nil, nil, err
	}
	bound, problems := coord.BindBundle(displayName(input.File), input.XML, input.Submission)
	if bound == nil {
		return nil, nil, problems.Err()
	}
	input.Secrets = input.Secrets.With(bound.Properties.All())
	for _, member := range bound.Coordinators {
		input.Secrets = input.Secrets.With(member.Submission.Properties.All())
	}
	return &Bundle{input, bound}, problems, nil
}

// OpenBundle binds a stored input again. It reads nothing.
func OpenBundle(input ScheduleInput) (*Bundle, error) {
	bound, problems := coord.BindBundle(displayName(input.File), input.XML, input.Submission)
	if bound == nil {
		return nil, problems.Err()
	}
	return &Bundle{input, bound}, nil
}

// readSchedule reads a definition and the config-default.xml beside it.
func (l *Loader) readSchedule(r reader, kind workflows.Kind, submission workflows.Submission) (ScheduleInput, error) {
	input := ScheduleInput{Submission: submission, Site: r.cluster.Site}
	properties, err := submission.Properties.Expand()
	if err != nil {
		return input, err
	}
	named := properties[kind.PathProperty()]
	written, err := dfs.ParsePath(named.Value)
	if err != nil {
		return input, &workflows.Error{File: "the job's properties", Code: CodeNoPath,
			Err: fmt.Errorf("%s does not name the application: %w", kind.PathProperty(), err)}
	}
	located := written.Qualify(defaultFS(r.cluster, dfs.Path{}, properties))
	if local := located; local.IsLocal() && r.cluster.OnYARN() && l.mayUpload(r.cluster, local) {
		input.Uploaded = local
		if located, err = upload(r.ctx, r.cluster, local); err != nil {
			return input, failure(local, CodeUnreadable, fmt.Errorf("upload the application: %w", err))
		}
	}
	if input.File = located; located != written {
		input.Submission.Properties = maps.Clone(submission.Properties)
		input.Submission.Properties.Set(kind.PathProperty(), located.String(), named.Origin)
	}
	if _, err := r.list(located); err == nil {
		input.File = located.Join(kind.File())
	}
	if input.XML, err = r.read(input.File, dfs.Info{}); errors.Is(err, fs.ErrNotExist) {
		code := map[workflows.Kind]string{workflows.KindCoordinator: coord.CodePath, workflows.KindBundle: coord.CodeBundlePath}[kind]
		return input, failure(input.File, code, fmt.Errorf("there is no %s here; check the path: %w", kind, fs.ErrNotExist))
	} else if err != nil {
		return input, failure(input.File, CodeUnreadable, err)
	}
	input.Submission.Defaults, err = r.defaults(appFolder{definition: input.File}, defaultsFile)
	return input, err
}

// recorded is the environment of a coordinator as it was at submission.
type recorded struct{ input *ScheduleInput }

func (e recorded) HadoopProperty(key string) string { return e.input.Hadoop[key] }

func (e recorded) Include(reference string) (string, []byte, error) {
	data, ok := e.input.Includes[reference]
	if !ok {
		return "", nil, fs.ErrNotExist
	}
	return reference, data, nil
}

// recorder is the real environment. It keeps its answers in the input.
type recorder struct {
	input  *ScheduleInput
	reader reader
	// outage is why a file could not be read, if trying again may help.
	outage error
}

func (e *recorder) HadoopProperty(key string) string {
	e.input.Hadoop[key] = e.reader.cluster.Conf[key]
	return e.input.Hadoop[key]
}

// Include finds a relative reference beside the definition.
func (e *recorder) Include(reference string) (string, []byte, error) {
	p, err := dfs.ParsePath(reference)
	if err != nil {
		return "", nil, err
	}
	base := e.input.File.Dir()
	if p.IsAbs() {
		base = defaultFS(e.reader.cluster, e.input.File, e.input.Submission.Properties)
	}
	p = p.Qualify(base)
	data, err := e.reader.read(p, dfs.Info{})
	if errors.Is(err, dfs.ErrUnavailable) {
		e.outage = failure(p, coord.CodeUnreadable, err)
	}
	e.input.Includes[reference] = data
	return displayName(p), data, err
}

// Locate gives a dataset's URI, which is not an hcat one, its file system.
func (c *Coordinator) Locate(cluster *actions.Cluster, uri string) (dfs.Path, error) {
	p, err := dfs.ParsePath(uri)
	if err == nil && !p.IsAbs() {
		err = fmt.Errorf("%s is a relative path; begin the dataset's <uri-template> with / or a scheme", uri)
	}
	return p.Qualify(defaultFS(cluster, c.Input.File, c.Properties)), err
}

// Exists returns look-ups that give up when ctx ends. A table that is missing has no partitions yet.
func (c *Coordinator) Exists(ctx context.Context, cluster *actions.Cluster) coord.Exists {
	return func(marker string) (bool, error) {
		if hcat.HasScheme(marker) {
			there, err := hcat.Exists(ctx, cluster.Metastores, marker)
			if errors.Is(err, hcat.ErrNoTable) {
				return false, nil
			}
			return there, err
		}
		p, err := c.Locate(cluster, marker)
		if err != nil {
			return false, err
		}
		fsys, name, err := cluster.Files.Resolve(p)
		if err != nil {
			return false, err
		}
		if _, err = fsys.Stat(ctx, name); errors.Is(err, fs.ErrNotExist) || errors.Is(err, dfs.ErrNotDir) {
			return false, nil
		}
		return err == nil, err
	}
}
