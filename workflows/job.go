package workflows

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/prepare"
)

// Submission is everything but the definition that decides what a job does. Stored
// as JSON and bound again, it gives the same job. [Bind] shares its maps, so
// nothing may change them afterwards.
type Submission struct {
	Properties Properties `json:"properties"`
	// Defaults are the files of oozie.default.configuration.path, then
	// config-default.xml. As in SubmitXCommand, the first to set a name gives the
	// job's property, and the last gives the actions' setting.
	Defaults []Properties `json:"defaults,omitempty"`
	// Inherited is the <global> section that a parent handed down.
	Inherited *Global `json:"inherited,omitempty"`
	// Depth counts the workflows above a sub-workflow.
	Depth int  `json:"depth,omitempty"`
	Site  Site `json:"site,omitzero"`
}

// Site holds the operator's defaults for actions. They are not evaluated.
type Site struct {
	NameNode        string `json:"nameNode,omitempty"`
	ResourceManager string `json:"resourceManager,omitempty"`
	// Configuration is the weakest layer of each type; [AnyType] lies under all.
	Configuration map[ActionType]Properties `json:"configuration,omitempty"`
	// Libraries holds the site's choices from the sharelib, which a job's properties override.
	Libraries Properties `json:"libraries,omitempty"`
	// Retry, if set, is what an action's own retry attributes are laid over.
	Retry *Retry `json:"retry,omitempty"`
	// SkipForkJoin turns the fork and join rules off for every job.
	SkipForkJoin bool `json:"skipForkJoin,omitempty"`
	// ZoneOffset, if set, is the processing zone, in seconds east of UTC.
	ZoneOffset *int `json:"zoneOffset,omitempty"`
}

// Zone returns the processing zone: that of timestamp(), of cron, and of the dates in a coordinator's values.
func (s Site) Zone() *time.Location {
	if s.ZoneOffset == nil {
		return time.UTC
	}
	return time.FixedZone("", *s.ZoneOffset)
}

// AnyType is the key in [Site] of the defaults for every type.
const AnyType ActionType = "*"

// Job is a workflow bound to its properties. Nothing may change it, so it is safe
// for concurrent use.
type Job struct {
	Workflow *Workflow
	// Name is the evaluated name of the application.
	Name string
	// User is user.name; Group is group.name, or else oozie.job.acl.
	User, Group string
	// Properties are layered and substituted, and none is empty.
	Properties Properties

	// name is Name with its holes, or pending.
	name       prepare.Text
	submission Submission
	// global is the workflow's own over the inherited one.
	global Global
	// defaults is what the default files put in every action, not yet evaluated.
	defaults Properties
	retries  map[*Action]Retry
	slas     map[string]*SLA
	// open makes every property unknown, for Validate.
	open bool
}

const (
	groupProperty = "group.name"
	aclProperty   = "oozie.job.acl"
)

// userProperties may come only from whoever submits the job.
var userProperties = []string{UserProperty, "mapreduce.job.user.name"}

// reservedProperties are the names of the constants.
var reservedProperties = slices.Sorted(maps.Keys(mergedConstants()))

// Bind layers a job's properties, strongest first: the submitted ones, the default
// files, the defaults in <parameters>. It then checks forks and joins, and evaluates
// what Oozie does at submission. The job is nil if there is an error.
func Bind(w *Workflow, submission Submission) (*Job, Problems) {
	layered, problems := layer(w, submission)
	properties, failed := layered.substituted()
	if properties.flag(ForkJoinProperty, true) && !submission.Site.SkipForkJoin {
		problems = append(problems, w.forkJoin...)
	}
	problems = slices.Concat(problems, submission.Properties.reserved(reservedProperties), failed)
	if len(problems) > 0 {
		return nil, problems
	}
	j := newJob(w, submission, properties)
	j.global, j.defaults = w.Global.over(submission.Inherited), actionDefaults(submission.Defaults, properties)
	if problems = j.evaluateAttributes(); problems.Err() != nil {
		return nil, problems
	}
	return j, problems
}

func newJob(w *Workflow, submission Submission, properties Properties) *Job {
	return &Job{
		Workflow:   w,
		User:       properties.Get(UserProperty),
		Group:      cmp.Or(properties.Get(groupProperty), properties.Get(aclProperty)),
		Properties: properties,
		submission: submission,
	}
}

// layer merges the job's properties, not yet substituted.
func layer(w *Workflow, submission Submission) (Properties, Problems) {
	var problems Problems
	layered := submission.Properties.received()
	if submission.Depth > 0 {
		layered.overlay(submission.Properties) // What a parent hands down is not trimmed again.
	}
	for _, file := range submission.Defaults {
		problems = slices.Concat(problems, file.reserved(reservedProperties), file.reserved(userProperties))
		for name, p := range file {
			if _, set := layered[name]; !set && p.Value != "" {
				layered[name] = p
			}
		}
	}
	for _, p := range w.Parameters {
		switch _, set := layered[p.Name]; {
		case set || !w.readsParameters():
		case p.Required:
			problems.add(w.place(p.Line), CodeMissingParameter, "the parameter %s has no value; %s", p.Name, submission.advice(p.Name, layered))
		case slices.Contains(reservedProperties, p.Name) || slices.Contains(userProperties, p.Name):
			problems.add(w.place(p.Line), CodeReservedProperty, "a parameter may not set %s; remove it", p.Name)
		default:
			layered.Set(p.Name, p.Default, "<parameters>")
		}
	}
	return layered, problems
}

// reserved reports those of names that are set.
func (ps Properties) reserved(names []string) Problems {
	var problems Problems
	for _, name := range names {
		if p := ps[name]; p.Value != "" {
			problems.add(placeOf(p.Origin), CodeReservedProperty, "the property %s is reserved and may not be set here; remove or rename it", name)
		}
	}
	return problems
}

// advice gives the next step for a name that is not among the job's properties.
func (s Submission) advice(name string, properties Properties) string {
	for _, file := range append([]Properties{s.Properties}, s.Defaults...) {
		if p, ok := file[name]; ok {
			return "it is empty in " + placeOf(p.Origin).String() + ", which leaves it unset; give it a value"
		}
	}
	if s.Depth > 0 {
		return suggest(name, maps.Keys(properties), "set it in the <configuration> of the parent's <sub-workflow>, or add <propagate-configuration/>")
	}
	return suggest(name, maps.Keys(properties), "set it in job.properties or with -D "+name+"=VALUE")
}

// actionDefaults follows SubmitXCommand: a default enters the actions with its own
// file's value, whatever was submitted, unless that file cannot resolve it.
func actionDefaults(files []Properties, job Properties) Properties {
	defaults := Properties{}
	for _, file := range files {
		own := make(Properties, len(file))
		own.overlay(file)
		for name, p := range own {
			text, err := own.substitute(name)
			if err != nil || strings.Contains(text.Value, "$") {
				text = job[name].Text
			}
			defaults[name] = Property{text, p.Origin}
		}
	}
	return defaults
}

// over lays g on a weaker section. Either may be nil.
func (g *Global) over(weaker *Global) Global {
	if g == nil || weaker == nil {
		return *cmp.Or(g, weaker, &Global{})
	}
	return Global{
		NameNode:        cmp.Or(g.NameNode, weaker.NameNode),
		ResourceManager: cmp.Or(g.ResourceManager, weaker.ResourceManager),
		JobXML:          slices.Concat(weaker.JobXML, g.JobXML),
		Configuration:   lastOfEach(slices.Concat(weaker.Configuration, g.Configuration)),
	}
}

// evaluateAttributes evaluates the retry attributes, the name and the SLA blocks.
func (j *Job) evaluateAttributes() Problems {
	w := j.Workflow
	problems := j.evaluateRetries()

	name := j.evaluation(submissionWords, CodeSubmission)
	j.name = name.text(Source{w.Name, placeIn(w.doc, w.doc.Root)})
	j.Name = j.name.Value
	return slices.Concat(problems, name.problems(SeverityError), j.evaluateSLAs())
}
