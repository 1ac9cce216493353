package watch

import "regexp"

// varying matches what differs between the names of one piece of work's runs: a
// workflow's id, a UUID, and dates and other numbers of two digits or more.
var varying = regexp.MustCompile(`\d{7}-\d{15}-[\w-]+?-W|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{2,}`)

// ActionSeries names the history of an action of a user's workflow.
func ActionSeries(user, workflow, action string) string {
	return applicationSeries(user, workflow) + "\n" + action
}

func applicationSeries(user, name string) string {
	return user + "\n" + varying.ReplaceAllString(name, "#")
}
