package workflows

import (
	"fmt"
	"strings"
)

// Notes points out where an oddity kept from Oozie changes the job's properties,
// or what all of its actions get. Those about one node are in its [Visit].
func (j *Job) Notes() []string {
	var notes []string
	submitted := j.submission.Properties
	for _, name := range submitted.names() {
		p, origin := submitted[name], placeOf(submitted[name].Origin)
		if effective, set := j.Properties[name]; p.Value == "" && set {
			notes = append(notes, fmt.Sprintf("%s: %s is empty and so unset; it takes its value from %s", origin, name, effective.Origin))
		} else if d, ok := j.defaults[name]; ok && set && strings.Contains(name, ".") && trim(d.Value) != trim(effective.Value) {
			notes = append(notes, fmt.Sprintf("%s: %s is set here for expressions only; actions are configured with the value in %s", origin, name, d.Origin))
		}
	}
	for _, name := range j.Properties.names() {
		p := j.Properties[name]
		if written := reference.FindString(p.Value); written != "" && !p.Pending {
			if empty, given := submitted[referredName(written)]; given {
				notes = append(notes, fmt.Sprintf("%s: %s keeps the text %s, because that property is empty in %s and so unset", placeOf(p.Origin), name, written, placeOf(empty.Origin)))
			}
		}
	}
	return notes
}
