// Package actions turns an evaluated action into the work that carries it out: a
// block for the driver and a description of the program to start. It holds the
// built-in action types, and puts together the action groups of packages fs and
// hcat. To add a type or a group, extend a [Catalog]; package actiontest tests one.
package actions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

// Catalog lists the action types and groups that a build of Howdah knows. The
// command and its launcher must be built with the same one.
type Catalog struct {
	Types map[workflows.ActionType]Type
	// Groups are asked before the built-in ones.
	Groups []GroupMaker
}

// Type is a kind of action whose work is a program.
type Type struct {
	// Namespace is that of a custom type's element, and empty for Oozie's own.
	Namespace string
	// Describe fills in what is particular to the type. The program arrives with
	// the action's files, archives, libraries and configuration. Describe does no I/O.
	Describe func(action *workflows.Resolved, program *Program) error
	// Stage, if set, completes the program on the machine that runs it.
	Stage func(stage *Stage) error
	// Run carries out the [Routine] that Describe gave the program, if it gave one.
	Run func(ctx context.Context, call Call) error
}

// GroupMaker makes an action group for one block. files is the FS group, guards
// and trash included, for a group whose data lies in folders.
type GroupMaker func(cluster *Cluster, files driver.Group) driver.Group

// Builtin returns a new catalog of what Howdah ships.
func Builtin() Catalog {
	types := map[workflows.ActionType]Type{
		workflows.TypeShell:     {Describe: describeShell},
		workflows.TypeJava:      {Describe: describeJava},
		workflows.TypeSpark:     {Describe: describeSpark, Stage: stageSpark},
		workflows.TypeHive:      {Describe: describeHive, Stage: stageHive},
		workflows.TypeHive2:     {Describe: describeHive2, Stage: stageHive2},
		workflows.TypeMapReduce: {Describe: describeMapReduce, Stage: stageMapReduce},
		workflows.TypeSqoop:     {Describe: describeSqoop, Stage: stageSqoop},
		workflows.TypeDistCp:    {Describe: describeDistCp, Stage: stageDistCp},
		workflows.TypePig:       {Describe: describePig, Stage: stagePig},
	}
	maps.Copy(types, routineTypes())
	return Catalog{Types: types}
}

// ParseOptions makes the parser accept the catalog's custom types.
func (c Catalog) ParseOptions() []workflows.Option {
	var options []workflows.Option
	for name, t := range c.Types {
		if t.Namespace != "" {
			options = append(options, workflows.WithAction(t.Namespace, name))
		}
	}
	return options
}

// Supports returns an [*Error] if actions of this type cannot be run.
func (c Catalog) Supports(name workflows.ActionType) error {
	if _, ok := c.Types[name]; ok || name == workflows.TypeFS || name == workflows.TypeSubWorkflow {
		return nil
	}
	known := append(slices.Collect(maps.Keys(c.Types)), workflows.TypeFS, workflows.TypeSubWorkflow)
	slices.Sort(known)
	return Errorf(workflows.CodeActionType, "Howdah cannot run %s actions; the types it runs are %v", name, known)
}

// Work is an evaluated action: all that any of its attempts needs.
type Work struct {
	// NameNode is the file system of paths that name none.
	NameNode dfs.Path  `json:"nameNode"`
	Policy   fs.Policy `json:"policy"`
	// Block is the <prepare> block or, if there is no Main, the <fs> action itself.
	Block prepare.Block `json:"block,omitempty"`
	Main  *Program      `json:"main,omitempty"`
	// Container is set for a job whose launchers run on YARN.
	Container Container `json:"container,omitzero"`
}

// Protected is a path that no block may destroy.
type Protected = fs.Protected

// Light reports whether the work needs no launcher: it only changes names and
// attributes, or is a light [Routine].
func (w *Work) Light() bool {
	if w.Main != nil {
		return w.Main.Routine != nil && w.Main.Routine.Light
	}
	return !w.Block.Copies()
}

// Job is what an action's work takes from its job.
type Job struct {
	ID, Name, User string
	// AppDir is the folder that holds the definition.
	AppDir dfs.Path
	// DefaultFS is the name node of an action that has none.
	DefaultFS  dfs.Path
	Libraries  []dfs.Path
	Properties workflows.Properties
	Policy     fs.Policy
	OnYARN     bool
	// NoVirtualLimit says that the site has turned off YARN's check of virtual memory.
	NoVirtualLimit bool
	// ShareLib is the setting that names the sharelib, or empty.
	ShareLib string
	// SiteLibraries are oozie-site.xml's choices from it.
	SiteLibraries workflows.Properties
}

// Work describes any action but a sub-workflow. Its error is an [*Error].
func (c Catalog) Work(action *workflows.Resolved, job Job) (*Work, error) {
	if err := c.Supports(action.Action.Type); err != nil {
		return nil, err
	}
	nameNode, err := job.NameNode(action.NameNode)
	if err != nil {
		return nil, err
	}
	work := &Work{NameNode: nameNode, Policy: job.Policy, Block: action.Body.Shared().Prepare}
	if body, ok := action.Body.(*workflows.FS); ok {
		work.Block = body.Block
	} else {
		work.Main, err = c.Types[action.Action.Type].program(action, job, nameNode)
	}
	if err == nil && job.OnYARN && !work.Light() {
		work.Container, err = containerOf(func(key string) string {
			if strings.HasPrefix(key, "oozie.") {
				return cmp.Or(action.Configuration.Get(key), job.Properties.Get(key))
			}
			return action.Configuration.Get(key)
		})
		work.fit(!job.NoVirtualLimit)
	}
	if err != nil {
		return nil, asError(err, CodeDescription)
	}
	return work, nil
}

func (t Type) program(action *workflows.Resolved, job Job, nameNode dfs.Path) (*Program, error) {
	p, err := newProgram(action, job, nameNode)
	if err != nil {
		return nil, err
	}
	if t.Stage != nil {
		p.Type = action.Action.Type
	}
	if err := t.Describe(action, p); err != nil {
		return nil, err
	}
	return p, p.selectShareLib(action, job)
}

// NameNode reads an action's <name-node>, which may be empty.
func (j Job) NameNode(written string) (dfs.Path, error) {
	if written == "" {
		return j.DefaultFS, nil
	}
	p, err := dfs.ParsePath(written)
	if err != nil || p.Scheme == "" {
		return dfs.Path{}, &Error{"FS001", fmt.Errorf("the name node %q has no scheme; write it as hdfs://host:port or file:///", written)}
	}
	return p.WithName("/").Qualify(j.DefaultFS), nil
}

// Locate finds a file that the application refers to. A relative reference lies
// under the application's folder. One with no scheme is on the application's file
// system or, for a local application, on nameNode, where Oozie would have had it.
func (j Job) Locate(reference string, nameNode dfs.Path) (dfs.Path, error) {
	p, err := dfs.ParsePath(reference)
	if err != nil {
		return dfs.Path{}, err
	}
	if p.IsAbs() && j.AppDir.IsLocal() {
		return p.Qualify(nameNode), nil
	}
	return p.Qualify(j.AppDir), nil
}

// Driver returns the groups that run work's block on cluster.
func (c Catalog) Driver(cluster *Cluster, work *Work) driver.Driver {
	files := &fs.Group{Files: cluster.Files, NameNode: work.NameNode, User: cluster.User, AllowRelative: work.Main != nil, Policy: work.Policy}
	var groups driver.Driver
	for _, newGroup := range c.Groups {
		groups = append(groups, newGroup(cluster, files))
	}
	groups = append(groups, &hcat.Group{Metastores: cluster.Metastores, Files: files}, files)
	if screen := work.Policy.Screen; screen != nil {
		groups = append(groups, fs.Screener{Screen: screen, Files: files, Table: hcat.TableIn})
	}
	return groups
}
