package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/workflows"
)

const jobFile = "job.properties"

const applicationHelp = `APP is a folder, a file or a URI. Without it, oozie.wf.application.path decides, or
else the current folder does. A local folder's job.properties is read unless -c
names another file. -D wins over both.`

// propertyFlags are -c and -D.
type propertyFlags struct {
	file        string
	definitions []string
}

func (f *propertyFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.file, "config", "c", "", "read the job's properties from this `file` (.properties or .xml)")
	cmd.Flags().StringArrayVarP(&f.definitions, "define", "D", nil, "set a property, as `key=value`")
}

// read returns the properties of the file, or of fallback if that exists, under those of -D.
func (f *propertyFlags) read(fallback string) (workflows.Properties, error) {
	properties, file := workflows.Properties{}, f.file
	if file == "" {
		file = fallback
	}
	switch data, err := os.ReadFile(file); {
	case err == nil:
		read, err := workflows.ReadProperties(file, data)
		if err != nil {
			return nil, err
		}
		maps.Copy(properties, read)
	case f.file != "" || !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("read the job's properties: %w", err)
	}
	for _, definition := range f.definitions {
		key, value, ok := strings.Cut(definition, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("-D %s: write it as key=value", key)
		}
		properties.Set(key, value, originFlag)
	}
	return properties, nil
}

const (
	originFlag     = "-D"
	originArgument = "the command line"
)

// submission gathers the properties of the application that args name. They hold
// the application's path and the job's user. onHost gives a local file its URI.
func (f *propertyFlags) submission(args []string, onHost func(name string) dfs.Path) (workflows.Submission, error) {
	target, folder, err := locateApplication(args, onHost)
	if err != nil {
		return workflows.Submission{}, err
	}
	var fallback string
	if folder != "" {
		fallback = filepath.Join(folder, jobFile)
	}
	properties, err := f.read(fallback)
	if err != nil {
		return workflows.Submission{}, err
	}
	if _, named := properties[workflows.AppPathProperty]; len(args) == 0 && !named {
		if err := service.RefuseOtherKinds(properties); err != nil {
			return workflows.Submission{}, err
		}
		if _, err := os.Stat(app.DefinitionFile); err != nil {
			return workflows.Submission{}, fmt.Errorf("%s: no application is named; give its folder, or set %s", app.CodeNoPath, workflows.AppPathProperty)
		}
		return f.submission([]string{"."}, onHost)
	}
	if len(args) > 0 {
		properties.Set(workflows.AppPathProperty, target.String(), originArgument)
	}
	// As in Oozie, a job file cannot choose whom the job runs as.
	if properties[workflows.UserProperty].Origin != originFlag {
		properties.Set(workflows.UserProperty, caller(), "the current user")
	}
	return workflows.Submission{Properties: properties}, nil
}

// locateApplication returns APP as a URI, and its folder if it is local.
func locateApplication(args []string, onHost func(string) dfs.Path) (target dfs.Path, folder string, err error) {
	if len(args) == 0 {
		return dfs.Path{}, ".", nil
	}
	name := args[0]
	if p, err := dfs.ParsePath(name); err == nil && p.IsLocal() {
		name = p.Name
	} else if err == nil && p.Scheme != "" {
		return p, "", nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return dfs.Path{}, "", fmt.Errorf("%s: %s: there is no application here; check the path, or give a URI for one on a cluster", name, app.CodeNoFolder)
	}
	if folder = name; !info.IsDir() {
		folder = filepath.Dir(name)
	}
	name, err = filepath.Abs(name)
	return onHost(name), folder, err
}

// onThisHost gives the URI by which this process's jobs read a local file.
func (c *cli) onThisHost(name string) dfs.Path { return service.HostPath(c.site(""), name) }

func addSiteFlags(cmd *cobra.Command) {
	cmd.Flags().String("sandbox", "", "rehearse in this `folder`: paths of every scheme and authority map into it")
	cmd.Flags().String("hadoop-conf-dir", "", "the `folder` of Hadoop's site files (HADOOP_CONF_DIR)")
	cmd.Flags().String("oozie-site", "", "take the defaults of actions from this oozie-site.xml `file`")
}

func addRunnerFlags(cmd *cobra.Command) {
	cmd.Flags().String("runner", "local", "where launchers run: local, yarn or mapreduce")
	cmd.Flags().Int("max-launchers", defaultMaxLaunchers, "how many attempts may run at once")
}

func (c *cli) warn(warnings workflows.Problems) {
	for _, warning := range warnings {
		c.say("%s", warning)
	}
}
