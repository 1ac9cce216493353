package api

import (
	"net/http"
	"regexp"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/sharelib"
	"github.com/howdah-project/howdah/workflows"
)

// newestShareLib reads the sharelib as one of the caller's jobs would.
func newestShareLib(c *call) (*sharelib.Version, error) {
	site := c.Site
	site.User, site.ClusterOnly = c.Caller.User, !c.Caller.Admin
	cluster, err := c.Cluster(site)
	if err != nil {
		return nil, err
	}
	base := cluster.DefaultFS
	if base.Scheme == "" {
		base = dfs.LocalPath("/")
	}
	root, err := actions.ShareLibRoot(site.ShareLib, c.Defaults.Configuration[workflows.AnyType], base)
	if err != nil {
		return nil, err
	}
	return sharelib.Newest(c.ctx, cluster.Files, root)
}

func listShareLib(c *call) error {
	type library struct {
		Name  string   `json:"name"`
		Files []string `json:"files,omitzero"`
	}
	pattern := c.query.Get("lib")
	wanted, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return invalid(codeParameterValue, "lib is not a regular expression; write a library's name, or a pattern such as hive.*")
	}
	version, err := newestShareLib(c)
	if err != nil {
		return err
	}
	libraries := []library{}
	for _, name := range version.Names {
		if pattern == "" {
			libraries = append(libraries, library{Name: name})
		} else if wanted.MatchString(name) {
			listed, err := version.Library(c.ctx, name)
			if err != nil {
				return err
			}
			files := []string{}
			for _, file := range listed.Files {
				files = append(files, file.Path.String())
			}
			libraries = append(libraries, library{name, files})
		}
	}
	return c.reply(http.StatusOK, map[string]any{"sharelib": libraries})
}

// updateShareLib only reports: each attempt takes the newest version by itself.
func updateShareLib(c *call) error {
	version, err := newestShareLib(c)
	if err != nil {
		return err
	}
	status := "Successful"
	if len(version.Names) == 0 {
		status = "There is no library in this folder; check the setting sharelib"
	}
	report := map[string]string{"host": c.request.Host, "status": status, "sharelibDirNew": version.Path.String()}
	return c.reply(http.StatusOK, []any{map[string]any{"sharelibUpdate": report}})
}
