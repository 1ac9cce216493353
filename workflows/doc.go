// Package workflows owns Oozie's workflow language: reading a definition into a
// typed model, checking it, layering a job's properties, and evaluating each node.
// It does no I/O of its own; what it needs from outside comes through a [Runtime].
//
// A definition goes through three stages:
//
//	Parse        bytes                  ▶ *Workflow   once per file, shared by its jobs
//	Bind         Workflow, Submission   ▶ *Job        once per job
//	Job.Resolve  Action, Runtime        ▶ *Resolved   when the action starts
//
// [Validate] checks a file without properties, and [Job.Survey] tries every node
// of a job without running any. Package coord has coordinators and bundles.
package workflows
