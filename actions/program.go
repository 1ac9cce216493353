package actions

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/workflows"
)

// DefaultCaptureLimit is in bytes. The property oozie.action.max.output.data changes it.
const DefaultCaptureLimit = 1 << 20

// Program describes an action's main step. It holds nothing that depends on the
// machine that will run it.
type Program struct {
	// appName is known only while the program is described.
	appName string

	// Exec is a bare name, sought in the working folder and then on the PATH. A
	// program has one of Exec, JVM and Routine.
	Exec    string   `json:"exec,omitempty"`
	JVM     *JVM     `json:"jvm,omitempty"`
	Routine *Routine `json:"routine,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Env holds NAME=value pairs, taken literally. In those of LauncherEnv, which
	// come first, $NAME is expanded on the machine that runs the program.
	Env         []string `json:"env,omitempty"`
	LauncherEnv []string `json:"launcherEnv,omitempty"`
	// Resources appear in the working folder.
	Resources []Resource `json:"resources,omitempty"`
	// LibPaths are the action's own folders of libraries. Each attempt adds their files to Resources.
	LibPaths []dfs.Path `json:"libPaths,omitempty"`
	// ShareLib adds to them, if the action uses one. Generated are files to write there, by name.
	ShareLib  *ShareLib         `json:"shareLib,omitempty"`
	Generated map[string]string `json:"generated,omitempty"`
	// Conf is laid over the site files to give action.xml.
	Conf map[string]string `json:"conf,omitempty"`

	Capture      Capture `json:"capture,omitempty"`
	CaptureLimit int64   `json:"captureLimit,omitempty"`
	// FailureCode is the error code of every failed exit. Without it, the exit status is.
	FailureCode string   `json:"failureCode,omitempty"`
	Children    Children `json:"children,omitzero"`
	// Secrets are the values to mask that no name or pattern gives away.
	Secrets []string `json:"secrets,omitempty"`
	// Warnings are for a plan.
	Warnings []string `json:"-"`
	// Type is the catalog's type whose Stage completes the program, if any does.
	Type workflows.ActionType `json:"type,omitempty"`
}

// JVM is a class to run with the machine's java. Its class path is the working
// folder, the jars among the resources and in the sharelib, then the machine's Hadoop.
type JVM struct {
	MainClass string   `json:"mainClass"`
	Options   []string `json:"options,omitempty"`
	// Tool is set if the class is not the application's own.
	Tool *Tool `json:"tool,omitempty"`
}

// Capture says where a program leaves its output, in Java's properties syntax.
type Capture string

// The places of captured output.
const (
	CaptureStdout Capture = "stdout"
	// CaptureFile is the file that the system property oozie.action.output.properties names.
	CaptureFile Capture = "file"
)

// Resource is a file, or an archive to unpack, that the program finds under Name.
type Resource struct {
	Source  dfs.Path `json:"source"`
	Name    string   `json:"name"`
	Archive bool     `json:"archive,omitempty"`
}

// ConfFile is the name of the action's configuration in the working folder.
const ConfFile = "action.xml"

func newProgram(action *workflows.Resolved, job Job, nameNode dfs.Path) (*Program, error) {
	p := &Program{appName: job.Name, Conf: maps.Collect(action.Configuration.All()), CaptureLimit: DefaultCaptureLimit}
	for name, property := range job.Properties {
		if _, own := p.Conf[name]; !own && strings.HasPrefix(name, "oozie.launcher.") {
			p.Conf[name] = property.Value
		}
	}
	maps.Copy(p.Conf, map[string]string{
		"fs.defaultFS":              strings.TrimSuffix(nameNode.String(), "/"),
		"user.name":                 job.User,
		"mapreduce.job.user.name":   job.User,
		"oozie.job.id":              job.ID,
		"oozie.action.id":           job.ID + "@" + action.Action.Name,
		"oozie.wf.application.path": job.Properties.Get(workflows.AppPathProperty),
	})
	if nameNode.Authority == "" {
		p.Conf["fs.defaultFS"] = nameNode.String()
	}
	if action.ResourceManager != "" {
		p.Conf["yarn.resourcemanager.address"] = action.ResourceManager
	}
	const limitProperty = "oozie.action.max.output.data"
	if text := cmp.Or(p.Conf[limitProperty], job.Properties.Get(limitProperty)); text != "" && !action.Pending {
		var err error
		if p.CaptureLimit, err = strconv.ParseInt(strings.TrimSpace(text), 10, 32); err != nil || p.CaptureLimit < 0 {
			return nil, fmt.Errorf("%s is %q; give a number of bytes", limitProperty, text)
		}
	}
	if written := p.Conf[uberJarProperty]; written != "" {
		jar, err := job.Locate(written, nameNode)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", uberJarProperty, err)
		}
		p.Conf[uberJarProperty] = jar.String()
	}
	if err := p.locateLibPaths(job, nameNode); err != nil && !action.Pending {
		return nil, err
	}
	p.LauncherEnv = launcherEnv(p.Conf)
	return p, p.addResources(withScript(action.Body), job, nameNode)
}

// withScript adds a Hive or Pig script to the action's files, unless it names one of them.
func withScript(body workflows.Body) workflows.Common {
	var script string
	switch body := body.(type) {
	case *workflows.Hive:
		script = body.Script
	case *workflows.Hive2:
		script = body.Script
	case *workflows.Pig:
		script = body.Script
	}
	common := body.Shared()
	if script != "" && !slices.ContainsFunc(common.Files, func(file string) bool { return linkName(file) == script }) {
		common.Files = append(slices.Clip(common.Files), script)
	}
	return common
}

// linkName is the name in the working folder of a reference, which may end in #link.
func linkName(reference string) string {
	written, link, _ := strings.Cut(reference, "#")
	return path.Clean(cmp.Or(link, path.Base(written)))
}

// launcherEnv reads Oozie 5's setting and the MapReduce settings of Oozie 4.
func launcherEnv(conf map[string]string) []string {
	var env []string
	for _, setting := range []struct{ key, separator string }{
		{"oozie.launcher.mapred.child.env", ","},
		{"oozie.launcher.mapreduce.map.env", ","},
		{"oozie.launcher.yarn.app.mapreduce.am.env", ","},
		{"oozie.launcher.env", ":"},
	} {
		first := len(env)
		for part := range strings.SplitSeq(conf[setting.key], setting.separator) {
			if part = strings.TrimSpace(part); strings.Contains(part, "=") {
				env = append(env, part)
			} else if part != "" && len(env) > first {
				env[len(env)-1] += setting.separator + part // The separator was inside a value.
			}
		}
	}
	return env
}

// addResources follows Hadoop: of the files that would have one name the first is
// taken, in the order of archives, libraries and files.
func (p *Program) addResources(body workflows.Common, job Job, nameNode dfs.Path) error {
	archives, err := locateAll(body.Archives, true, job, nameNode)
	if err != nil {
		return err
	}
	files, err := locateAll(body.Files, false, job, nameNode)
	if err != nil {
		return err
	}
	var libraries []Resource
	for _, library := range job.Libraries {
		if name := path.Base(library.Name); name != ConfFile {
			libraries = append(libraries, Resource{Source: library, Name: name})
		}
	}
	taken := map[string]Resource{}
	for _, r := range slices.Concat(archives, libraries, files) {
		if first, ok := taken[r.Name]; !ok {
			taken[r.Name], p.Resources = r, append(p.Resources, r)
		} else if first != r && !slices.Contains(libraries, r) {
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s is left out, since %s is already called %s; give it another name after a #", r.Source, first.Source, r.Name))
		}
	}
	return nil
}

func locateAll(references []string, archive bool, job Job, nameNode dfs.Path) (resources []Resource, err error) {
	for _, reference := range references {
		written, link, _ := strings.Cut(reference, "#")
		source, err := job.Locate(written, nameNode)
		if err != nil {
			return nil, fmt.Errorf("the file %q: %w", reference, err)
		}
		name := path.Clean(cmp.Or(link, path.Base(source.Name)))
		if path.IsAbs(name) || name == "." || name == ".." || strings.HasPrefix(name, "../") || name == ConfFile {
			return nil, fmt.Errorf("%q cannot be the name of %s in the working folder; give another after a #", name, source)
		}
		resources = append(resources, Resource{source, name, archive})
	}
	return resources, nil
}

// Summary returns the command as a person would write it, for a plan.
func (p *Program) Summary() []string {
	if p.Routine != nil {
		return p.Routine.Summary
	}
	if p.JVM != nil {
		words := slices.Concat([]string{"java"}, p.JVM.Options, []string{p.JVM.MainClass}, p.Args)
		for i, word := range words {
			if slices.Contains(p.Secrets, word) { // It may be too short to be masked elsewhere.
				words[i] = secret.Mask
			}
		}
		return words
	}
	return append([]string{p.Exec}, p.Args...)
}
