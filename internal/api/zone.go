package api

import (
	"strings"
	"time"
	_ "time/tzdata" // A static binary may run where there are no zone files.
)

// zone reads the parameter timezone: a name such as Europe/Paris, or GMT+05:30. As in
// Java any other is GMT, which is nil here. The times then say so themselves.
func (c *call) zone() *time.Location {
	name := strings.ReplaceAll(c.query.Get("timezone"), " ", "+") // A plus that was not encoded.
	if name == "" || name == "GMT" || name == "Local" {
		return nil
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, strings.TrimPrefix(name, "GMT")); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(t.Format("GMT-07:00"), offset)
		}
	}
	zone, _ := time.LoadLocation(name)
	return zone
}
