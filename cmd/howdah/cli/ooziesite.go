package cli

import (
	"strings"

	"github.com/howdah-project/howdah/internal/ooziesite"
	"github.com/howdah-project/howdah/workflows"
)

// siteDefaults returns what the setting oozie-site gives to new jobs.
func (c *cli) siteDefaults() (workflows.Site, error) {
	return c.readOozieSite(func(text string) { c.say("%s", text) })
}

// readOozieSite tells what it has made of each of the file's keys.
func (c *cli) readOozieSite(tell func(string)) (workflows.Site, error) {
	if c.settings.OozieSite == "" {
		return workflows.Site{}, nil
	}
	read, err := ooziesite.Load(c.settings.OozieSite)
	if err != nil {
		return workflows.Site{}, err
	}
	list := func(fate string, keys []string) {
		if len(keys) > 0 {
			tell("oozie-site: " + fate + ": " + strings.Join(keys, ", "))
		}
	}
	list("taken over", read.Taken)
	list("understood, but without effect on what Howdah runs", read.Unused)
	list("ignored", read.Ignored)
	for _, note := range read.Notes {
		tell("oozie-site: " + note)
	}
	return read.Site, nil
}
