package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/actions"
	fsgroup "github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

// maxSurveyed bounds the sub-workflows that one survey reads, since a workflow may call itself.
const maxSurveyed = 2000

// Survey is what can be known of a job before it runs.
type Survey struct {
	App   *App
	Stops []Stop
}

// Stop is one node of a survey. Its errors are those that stop the job from starting.
type Stop struct {
	workflows.Visit
	// Work is set for an action that could be described, other than a sub-workflow.
	Work *actions.Work
	// Child is set for a sub-workflow that could be read.
	Child *Survey
}

// Problems returns those of every node, sub-workflows included, each once.
func (s *Survey) Problems() workflows.Problems {
	var all workflows.Problems
	seen := map[workflows.Problem]bool{}
	s.walk(func(stop Stop) {
		for _, p := range stop.Problems {
			if !seen[p] {
				seen[p], all = true, append(all, p)
			}
		}
	})
	return all
}

func (s *Survey) walk(visit func(Stop)) {
	for _, stop := range s.Stops {
		if visit(stop); stop.Child != nil {
			stop.Child.walk(visit)
		}
	}
}

// Survey tries every node that the job can reach, and changes nothing. It finds
// the two things that stop a job before it starts: an expression that cannot be
// evaluated where the job is sure to go, and anything that Howdah cannot run,
// wherever the job may go. Everything else is a warning.
func (a *App) Survey(ctx context.Context) *Survey {
	budget := maxSurveyed
	return a.survey(ctx, workflows.Sure, &budget, nil)
}

// pendingID stands for the job's id.
const pendingID = "${wf:id()}"

func (a *App) survey(ctx context.Context, reached workflows.Certainty, budget *int, callers []dfs.Path) *Survey {
	s := &Survey{App: a}
	for _, visit := range a.Job.Survey(&dryRuntime{storage: a.Storage(ctx)}) {
		stop := Stop{Visit: visit}
		if reached != workflows.Sure && (stop.Certainty == workflows.Sure || reached == workflows.Never) {
			stop.Certainty = reached
		}
		for i, p := range stop.Problems {
			stop.Problems[i].Message = a.Secrets.Hide(p.Message)
			if p.Code != workflows.CodeExpression || stop.Certainty != workflows.Sure {
				stop.Problems[i].Severity = workflows.SeverityWarning
			}
		}
		if action, ok := stop.Node.(*workflows.Action); ok && stop.Certainty != workflows.Never {
			if action.Type != workflows.TypeSubWorkflow {
				a.surveyWork(&stop, action)
			} else if stop.Resolved != nil {
				a.surveyChild(ctx, &stop, budget, append(callers, a.File))
			}
		}
		s.Stops = append(s.Stops, stop)
	}
	return s
}

func (a *App) addProblem(stop *Stop, severity workflows.Severity, code string, err error) {
	if coded, ok := errors.AsType[*actions.Error](err); ok {
		code = coded.Code
	}
	head := stop.Node.Head()
	stop.Problems = append(stop.Problems, workflows.Problem{
		File: a.Workflow.File, Line: head.Line, Code: code, Severity: severity,
		Message: a.Secrets.Hide(fmt.Sprintf("action %s: %v", head.Name, err)),
	})
}

func (a *App) surveyWork(stop *Stop, action *workflows.Action) {
	if err := a.loader.Catalog.Supports(action.Type); err != nil {
		a.addProblem(stop, workflows.SeverityError, "", err)
		return
	}
	if stop.Resolved == nil {
		return
	}
	var err error
	if stop.Work, err = a.Work(pendingID, stop.Resolved); err != nil {
		if CodeOf(err, "") == workflows.CodeActionType {
			a.addProblem(stop, workflows.SeverityError, "", err)
		} else if !stop.Resolved.Pending {
			a.addProblem(stop, workflows.SeverityWarning, "", err)
		}
		return
	}
	if main := stop.Work.Main; main != nil {
		if err := main.CheckSite(a.Site); err != nil {
			a.addProblem(stop, workflows.SeverityWarning, actions.CodeLauncher, err)
		}
		for _, warning := range main.Warnings {
			a.addProblem(stop, workflows.SeverityWarning, actions.CodeDescription, errors.New(warning))
		}
	}
	for _, p := range a.pathsOf(stop.Work) {
		if _, _, err := a.Cluster.Files.Resolve(p); errors.Is(err, dfs.ErrScheme) {
			a.addProblem(stop, workflows.SeverityError, CodeFileSystem, err)
			return
		}
	}
}

// pathsOf lists the paths on file systems that work uses, as far as they are known.
func (a *App) pathsOf(work *actions.Work) []dfs.Path {
	var paths []dfs.Path
	if !work.Light() {
		paths = append(paths, work.NameNode.WithName("/user"))
	}
	if work.Main != nil {
		for _, r := range work.Main.Resources {
			paths = append(paths, r.Source)
		}
	}
	groups := a.Driver(work)
	for _, op := range work.Block {
		if _, isFiles := groups.Claimant(op).(*fsgroup.Group); !isFiles {
			continue
		}
		texts := []prepare.Text{op.Subject()}
		if op, ok := op.(prepare.Copy); ok { // A move's target on another file system is the action's error.
			texts = append(texts, op.Target)
		}
		for _, text := range texts {
			if p, err := dfs.ParsePath(text.Value); err == nil && p.IsAbs() {
				paths = append(paths, p.Qualify(work.NameNode))
			}
		}
	}
	return paths
}

func (a *App) surveyChild(ctx context.Context, stop *Stop, budget *int, callers []dfs.Path) {
	submission, err := a.ChildSubmission(pendingID, stop.Resolved)
	if *budget--; *budget < 0 || err == nil && submission.Properties[workflows.AppPathProperty].Pending {
		return
	}
	var child *App
	var warnings workflows.Problems
	if err == nil {
		child, warnings, err = a.LoadChild(ctx, submission)
	}
	switch {
	case errors.Is(err, dfs.ErrScheme):
		a.addProblem(stop, workflows.SeverityError, CodeFileSystem, err)
	case err != nil:
		// An earlier action may write it. If not, the action takes its error transition, as in Oozie.
		a.addProblem(stop, workflows.SeverityWarning, CodeOf(err, CodeUnreadable), fmt.Errorf("the sub-workflow cannot be started as things stand: %w", err))
	case !slices.Contains(callers, child.File):
		stop.Problems = append(stop.Problems, warnings...)
		stop.Child = child.survey(ctx, stop.Certainty, budget, callers)
	}
}

// CodeOf returns Oozie's code for an error of loading, evaluating or describing, or else fallback.
func CodeOf(err error, fallback string) string {
	if e, ok := errors.AsType[*workflows.Error](err); ok {
		return e.Code
	}
	if e, ok := errors.AsType[*actions.Error](err); ok {
		return e.Code
	}
	return fallback
}

// reach asks each file system that the job is sure to use for its root, so that a
// mistyped name node refuses the job rather than leave it waiting.
func (s *Survey) reach(ctx context.Context) error {
	asked := map[dfs.Path]bool{s.App.File.WithName(""): true}
	var err error
	s.walk(func(stop Stop) {
		if stop.Work == nil || stop.Certainty != workflows.Sure {
			return
		}
		for _, p := range s.App.pathsOf(stop.Work) {
			if err != nil || p.IsLocal() || asked[p.WithName("")] || strings.Contains(p.Authority, "${") {
				continue
			}
			asked[p.WithName("")] = true
			if fsys, _, resolveErr := s.App.Cluster.Files.Resolve(p); resolveErr == nil {
				if _, statErr := fsys.Stat(ctx, "/"); errors.Is(statErr, dfs.ErrUnavailable) {
					err = failure(p.WithName("/"), CodeUnreachable, fmt.Errorf("check the address, or rehearse with --sandbox: %w", statErr))
				}
			}
		}
	})
	return err
}

// dryRuntime knows the application and nothing of the run.
type dryRuntime struct {
	workflows.UnknownRuntime
	storage Storage
	jobXML  map[string][]byte
}

func (r *dryRuntime) AppPath() (string, error) { return r.storage.AppPath() }

func (r *dryRuntime) HadoopProperty(hostPort, key string) (string, error) {
	return r.storage.HadoopProperty(hostPort, key)
}

// ReadJobXML reads a file once, though every action of a workflow may name it.
func (r *dryRuntime) ReadJobXML(reference string) ([]byte, error) {
	if data, ok := r.jobXML[reference]; ok {
		return data, nil
	}
	data, err := r.storage.ReadJobXML(reference)
	if err == nil {
		if r.jobXML == nil {
			r.jobXML = map[string][]byte{}
		}
		r.jobXML[reference] = data
	}
	return data, err
}
