package api

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/howdah-project/howdah/internal/tasklogs"
)

// WriteLogFilter returns the query that lists an application's attempts.
func WriteLogFilter(filter tasklogs.Filter) url.Values {
	return url.Values{"status": retype[string](filter.Statuses), "type": retype[string](filter.Types), "stream": filter.Streams}
}

func retype[To, From ~string](values []From) []To {
	retyped := make([]To, len(values))
	for i, value := range values {
		retyped[i] = To(value)
	}
	return retyped
}

// WriteLogRange returns the query that reads a log which was listed.
func WriteLogRange(place tasklogs.Place, file tasklogs.File, offset int64) url.Values {
	return url.Values{
		"node": {place.Node}, "archive": {place.Archive}, "kept": {strconv.FormatBool(place.Kept)}, "growing": {strconv.FormatBool(place.Growing)},
		"size": {strconv.FormatInt(file.Size, 10)}, "offset": {strconv.FormatInt(offset, 10)},
	}
}

func (c *call) taskLogs() (tasklogs.Source, error) {
	return c.TaskLogs(c.ctx, c.query.Get("job"), c.request.PathValue("application"))
}

func listTaskLogs(c *call) error {
	source, err := c.taskLogs()
	if err != nil {
		return err
	}
	listing, err := source.List(c.ctx, tasklogs.Filter{
		Statuses: retype[tasklogs.Status](c.query["status"]), Types: retype[tasklogs.Type](c.query["type"]), Streams: c.query["stream"],
	})
	if err != nil {
		return err
	}
	c.extendDeadlines()
	return c.reply(http.StatusOK, listing)
}

func showTaskLog(c *call) error {
	offset, err := c.number("offset")
	if err != nil {
		return err
	}
	size, err := c.number("size")
	if err != nil {
		return err
	}
	source, err := c.taskLogs()
	if err != nil {
		return err
	}
	place := tasklogs.Place{
		Container: c.request.PathValue("container"), Node: c.query.Get("node"), Archive: c.query.Get("archive"),
		Kept: c.query.Get("kept") == "true", Growing: c.query.Get("growing") != "false",
	}
	log := tasklogs.Log{Open: func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		return source.Open(ctx, place, tasklogs.File{Name: c.request.PathValue("file"), Size: int64(size)}, offset)
	}}.Reader(c.ctx, int64(offset))
	defer log.Close()
	_, err = io.Copy(c.stream(typeBytes), log)
	return err
}
