package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/workflows"
)

// readLimit bounds the reading of an application, so that a client hears of a file system that hangs.
const readLimit = time.Minute

func (c *call) limited() (context.Context, context.CancelFunc) {
	return context.WithTimeout(c.ctx, readLimit)
}

func (c *call) readConfiguration() (workflows.Properties, error) {
	data, err := c.readXML()
	if err != nil {
		return nil, err
	}
	properties, err := workflows.ReadConfiguration("the submitted configuration", data)
	if err != nil {
		return nil, &engine.Refusal{Err: err}
	}
	return properties, nil
}

// submitConfiguration is Oozie's submit, run and dry run.
func submitConfiguration(c *call) error {
	if _, err := c.jobType(); err != nil {
		return err
	}
	action := c.query.Get("action")
	if action != "" && action != "start" && action != "dryrun" {
		return invalid(codeParameterValue, "action is start or dryrun, or left out; not %q", action)
	}
	properties, err := c.readConfiguration()
	if err != nil {
		return err
	}
	var accepted service.Accepted
	if action == "dryrun" {
		accepted.ID, err = c.dryRun(properties)
	} else {
		accepted, err = c.accept(service.Submission{Properties: properties, Start: action == "start"})
	}
	if err != nil {
		return err
	}
	return c.reply(http.StatusCreated, service.Accepted{ID: accepted.ID})
}

func submit(c *call) error {
	var submission service.Submission
	if err := c.readJSON(&submission); err != nil {
		return err
	}
	accepted, err := c.accept(submission)
	if err != nil {
		return err
	}
	return c.reply(http.StatusCreated, accepted)
}

func (c *call) accept(submission service.Submission) (service.Accepted, error) {
	if err := c.nameCaller(submission.Properties); err != nil {
		return service.Accepted{}, err
	}
	ctx, cancel := c.limited()
	defer cancel()
	accepted, err := c.Submit(ctx, submission)
	if err == nil {
		c.facts = append(c.facts, "job", accepted.ID)
	}
	return accepted, err
}

func (c *call) dryRun(properties workflows.Properties) (string, error) {
	if err := c.nameCaller(properties); err != nil {
		return "", err
	}
	ctx, cancel := c.limited()
	defer cancel()
	return c.Rehearse(ctx, properties)
}

// Rerun is the body of a rerun.
type Rerun struct {
	FailedOnly bool                 `json:"failedOnly,omitempty"`
	Skip       []string             `json:"skip,omitempty"`
	Properties workflows.Properties `json:"properties,omitempty"`
}

func rerun(c *call) error {
	var body Rerun
	if err := c.readJSON(&body); err != nil {
		return err
	}
	warnings, err := c.runAgain(body)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, service.Accepted{ID: c.id(), Warnings: warnings})
}

// Oozie's properties that steer a rerun.
const (
	failNodesProperty = "oozie.wf.rerun.failnodes"
	skipNodesProperty = "oozie.wf.rerun.skip.nodes"
)

func rerunConfiguration(c *call) error {
	properties, err := c.readConfiguration()
	if err != nil {
		return err
	}
	body := Rerun{Properties: properties, FailedOnly: strings.EqualFold(strings.TrimSpace(properties.Get(failNodesProperty)), "true")}
	for name := range strings.SplitSeq(properties.Get(skipNodesProperty), ",") {
		// Tools list the start node to skip nothing.
		if name = strings.TrimSpace(name); name != "" && name != ":start:" {
			body.Skip = append(body.Skip, name)
		}
	}
	// They are for this rerun, and not for every later one.
	delete(properties, failNodesProperty)
	delete(properties, skipNodesProperty)
	_, err = c.runAgain(body)
	return err
}

func (c *call) runAgain(body Rerun) (workflows.Problems, error) {
	ctx, cancel := c.limited()
	defer cancel()
	return c.Rerun(ctx, c.id(), engine.Rerun{FailedOnly: body.FailedOnly, Skip: body.Skip, Properties: body.Properties})
}

// validate takes the definition from the body, unless file is on a cluster.
func validate(c *call) error {
	file := cmp.Or(c.query.Get("file"), "workflow.xml")
	ctx, cancel := c.limited()
	defer cancel()
	var err error
	if p, _ := dfs.ParsePath(file); p.Scheme != "" && !p.IsLocal() {
		err = c.ValidateAt(ctx, p)
	} else {
		var xml []byte
		if xml, err = c.readXML(); err == nil {
			err = c.Validate(file, xml)
		}
	}
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, map[string]string{"validate": "Valid workflow-app"})
}

// Uploaded is the reply to an upload.
type Uploaded struct {
	// Path is the URI under which the server's jobs find the folder.
	Path string `json:"path"`
}

func (h *Handler) upload(c *call) error {
	if err := c.expect(TypeUpload); err != nil {
		return err
	}
	folder, err := c.Upload(movingBody{c}, h.MaxUpload)
	if err != nil {
		return err
	}
	return c.reply(http.StatusCreated, Uploaded{folder.String()})
}

type movingBody struct{ *call }

func (b movingBody) Read(p []byte) (int, error) {
	b.extendDeadlines()
	return b.request.Body.Read(p)
}
