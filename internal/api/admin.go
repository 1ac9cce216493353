package api

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/howdah-project/howdah/internal/store"
)

// systemMode is Oozie's. In any but the normal one, requests may only read. Running jobs go on.
type systemMode string

const (
	modeNormal       systemMode = "NORMAL"
	modeNoWebService systemMode = "NOWEBSERVICE"
	modeSafe         systemMode = "SAFEMODE"
)

// versions of the protocol. Later ones only add to earlier ones, so one set of handlers serves all.
func versions(c *call) error { return c.reply(http.StatusOK, []int{0, 1, 2}) }

func (h *Handler) showMode(c *call) error {
	return c.reply(http.StatusOK, map[string]any{"systemMode": h.mode.Load()})
}

func (h *Handler) setMode(c *call) error {
	if err := c.Caller.MustBeAdmin("change the system mode"); err != nil {
		return err
	}
	mode := systemMode(strings.ToUpper(c.query.Get("systemmode")))
	if mode != modeNormal && mode != modeNoWebService && mode != modeSafe {
		return invalid(codeParameterValue, "systemmode is %s, %s or %s", modeNormal, modeSafe, modeNoWebService)
	}
	h.mode.Store(mode)
	c.facts = append(c.facts, "mode", mode)
	return h.showMode(c)
}

// showVersion has buildVersion for Oozie 4's client, and buildInfo for Oozie 5's.
func (h *Handler) showVersion(c *call) error {
	version := "howdah-" + h.Version
	info := map[string]string{"build.version": version}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				info["vc.revision"] = setting.Value
			}
		}
	}
	return c.reply(http.StatusOK, map[string]any{"buildVersion": version, "buildInfo": info})
}

// health tells a stranger nothing but whether the store answers.
func health(c *call) error {
	if _, err := c.Store.Job(c.ctx, ""); !errors.Is(err, store.ErrNotFound) {
		c.facts = append(c.facts, "cause", err)
		return fmt.Errorf("%w: the store cannot be read; see the server's log", ErrUnavailable)
	}
	return c.reply(http.StatusOK, map[string]string{"status": "ok"})
}

func (h *Handler) showMetrics(c *call) error {
	h.Metrics.Handler().ServeHTTP(c.w, c.request)
	return nil
}
