package cli

import (
	"strings"

	"github.com/howdah-project/howdah/internal/mail"
	"github.com/howdah-project/howdah/internal/ooziesite"
	"github.com/howdah-project/howdah/workflows"
)

// oozieSite reads the file of the setting oozie-site, once. With no file, it sets nothing.
func (c *cli) oozieSite() (_ *ooziesite.Settings, err error) {
	if c.settings.OozieSite == "" {
		return &ooziesite.Settings{}, nil
	}
	if c.fromOozie == nil {
		c.fromOozie, err = ooziesite.Load(c.settings.OozieSite)
	}
	return c.fromOozie, err
}

// siteDefaults returns what the setting oozie-site gives to new jobs.
func (c *cli) siteDefaults() (workflows.Site, error) {
	return c.readOozieSite(func(text string) { c.say("%s", text) })
}

// readOozieSite tells what it has made of each of the file's keys.
func (c *cli) readOozieSite(tell func(string)) (workflows.Site, error) {
	read, err := c.oozieSite()
	if err != nil {
		return workflows.Site{}, err
	}
	list := func(fate string, keys []string) {
		if len(keys) > 0 {
			tell("oozie-site: " + fate + ": " + strings.Join(keys, ", "))
		}
	}
	list("taken over", read.Taken)
	list("ignored", read.Ignored)
	for _, note := range read.Notes {
		tell("oozie-site: " + note)
	}
	return read.Site, nil
}

// mailer returns the sender of email actions: by the settings, and else by oozie-site.
func (c *cli) mailer() (*mail.Sender, error) {
	s := c.settings
	own := mail.Settings{
		Host: s.SMTPHost, Port: s.SMTPPort, From: s.SMTPFrom, User: s.SMTPUser, Password: s.SMTPPassword,
		TLS: s.SMTPTLS, CA: s.SMTPCA, MaxAttachments: s.MaxAttachments,
	}
	read, err := c.oozieSite()
	if err != nil {
		return nil, err
	}
	return mail.New(own.Or(read.Mail))
}
