package api

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/monitor"
)

// AlertList is the reply that lists alerts.
type AlertList struct {
	Alerts []monitor.Alert `json:"alerts"`
}

// ReadAlertFilter reads the parameters id, rule, user, severity, since and len.
func ReadAlertFilter(query url.Values) (filter store.AlertFilter, err error) {
	filter = store.AlertFilter{ID: query.Get("id"), Rule: query.Get("rule"), User: query.Get("user"), Severity: monitor.Severity(query.Get("severity"))}
	if application, ok := mapreduce.ApplicationID(filter.ID); ok {
		filter.ID = application
	}
	if filter.Severity != "" && filter.Severity.Rank() == 0 {
		return filter, invalid(codeParameter, "there is no severity %q; give warning or critical", filter.Severity)
	}
	if since := query.Get("since"); since != "" {
		if filter.Since, err = readTime(since); err != nil {
			return filter, invalid(codeParameter, "since: %v", err)
		}
	}
	length := cmp.Or(query.Get("len"), strconv.Itoa(defaultPage))
	if filter.Limit, err = strconv.Atoi(length); err != nil || filter.Limit < 1 || filter.Limit > MaxPage {
		return filter, invalid(codeParameter, "%q is not a number of alerts to list; give 1 to %d", length, MaxPage)
	}
	return filter, nil
}

func listAlerts(c *call) error {
	filter, err := ReadAlertFilter(c.query)
	if err != nil {
		return err
	}
	alerts, err := c.Alerts(c.ctx, filter)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, AlertList{append([]monitor.Alert{}, alerts...)})
}
