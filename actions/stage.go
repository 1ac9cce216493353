package actions

import (
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/workflows"
)

// TagsProperty lists the tags of the jobs that a program starts. A [Stage] has it in its Conf.
const TagsProperty = "mapreduce.job.tags"

// Stage is a program in its working folder, on the machine that is about to run it.
// A [Type] completes it with what only that machine knows. Prepare has not yet run.
type Stage struct {
	// Program is the attempt's own copy.
	*Program
	Cluster *Cluster
	Dir     string
	// HasPrepare says that the action has a prepare block.
	HasPrepare bool
	// Shared are the files from the sharelib. Those that are not jars are in Dir.
	Shared []Resource
	// Installation is zero if the tool is among the resources or the shared files.
	Installation Installation
	// Secrets must stay off the command line, which any user of the machine can read.
	Secrets secret.Set

	// Attempts is set by a type that has turned off its tool's retry of a whole
	// application, to the number of attempts that the tool would have made.
	Attempts int
	// Fallback is set by a type whose Args the tool may refuse.
	Fallback *Fallback
}

// Fallback runs a program once more, with other arguments, if a line of its stderr
// matches Refusal. That line must prove that the first run has done nothing.
type Fallback struct {
	Refusal *regexp.Regexp
	Args    []string
}

// Installation is a [Tool] on this machine.
type Installation struct {
	// Home and ConfDir are empty for a jar on Hadoop's class path.
	Home, ConfDir string
	// Jar is the file that shows the tool to be there.
	Jar string
}

// WriteFile writes a file that only the user can read, in place of any link of that name.
func (s *Stage) WriteFile(name string, content []byte) error {
	file := filepath.Join(s.Dir, name)
	if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(file, content, 0o600)
}

// Ships reports whether the application supplies a file of this name.
func (s *Stage) Ships(name string) bool {
	return slices.ContainsFunc(s.Resources, func(r Resource) bool { return r.Name == name })
}

// MarshalConf returns layers of properties, weakest first, as Hadoop XML. Hadoop has
// two names for many a key and takes the last that it reads, so the order is kept.
func MarshalConf(layers ...map[string]string) []byte {
	return workflows.MarshalConfiguration(func(yield func(string, string) bool) {
		for i, layer := range layers {
			for _, name := range slices.Sorted(maps.Keys(layer)) {
				overridden := slices.ContainsFunc(layers[i+1:], func(later map[string]string) bool { _, ok := later[name]; return ok })
				if !overridden && !yield(name, layer[name]) {
					return
				}
			}
		}
	})
}

// readSettings calls read for a file of the tool's settings in each place that has
// it, weakest first: the installation, Hadoop's folder, the working folder.
func (s *Stage) readSettings(name string, read func(file string, data []byte) error) error {
	for _, folder := range []string{s.Installation.ConfDir, s.Cluster.ConfDir, s.Dir} {
		if folder == "" {
			continue
		}
		file := filepath.Join(folder, name)
		data, err := os.ReadFile(file)
		if err == nil {
			err = read(file, data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// writeSiteFile writes the action's configuration as the tool's site file, over what
// the machine and the sharelib have in theirs. As in Oozie, one that the application ships is kept.
func (s *Stage) writeSiteFile(name string) error {
	if s.Ships(name) {
		return nil
	}
	layers := []map[string]string{s.Cluster.Conf}
	err := s.readSettings(name, func(file string, data []byte) error {
		properties, err := workflows.ReadConfiguration(file, data)
		layers = append(layers, maps.Collect(properties.All()))
		return err
	})
	if err != nil {
		return err
	}
	return s.WriteFile(name, MarshalConf(append(layers, s.Conf)...))
}

// distribute gives the tasks of the program's MapReduce jobs the files that it has
// itself. Their jars are then on the tasks' class path.
func (s *Stage) distribute(more ...Resource) {
	lists := map[string][]string{}
	for _, r := range slices.Concat(s.Resources, s.Shared, more) {
		kind := "files"
		if r.Archive {
			kind = "archives"
		}
		key := "mapreduce.job.cache." + kind
		if r.Source.IsLocal() {
			key = "tmp" + kind // Hadoop's client uploads these.
		}
		lists[key] = append(lists[key], r.uri())
	}
	for key, list := range lists {
		older := strings.Replace(key, "mapreduce.job.", "mapred.", 1)
		if older != key {
			list = append(list, s.Conf[older])
			delete(s.Conf, older)
		}
		s.Conf[key] = joinList(",", append(list, s.Conf[key])...)
	}
}

// uri names the resource and its link, as an item of a list with commas.
func (r Resource) uri() string {
	return strings.ReplaceAll(uriOf(r.Source, r.Name), ",", "%2C")
}

func uriOf(p dfs.Path, link string) string {
	return (&url.URL{Scheme: p.Scheme, Host: p.Authority, Path: p.Name, Fragment: link}).String()
}

// tagsWith returns the tags for a tool that has a property of its own for them.
func (s *Stage) tagsWith(key string) string { return joinList(",", s.Conf[key], s.Conf[TagsProperty]) }

// takeOverRetry turns off the retry that key sets, which would not run prepare, unless
// there is no prepare block or the user has set it. Hadoop's default is two attempts.
func (s *Stage) takeOverRetry(conf map[string]string, key string) {
	if _, set := conf[key]; set || !s.HasPrepare {
		return
	}
	conf[key], s.Attempts = "1", 2
	if n, err := strconv.Atoi(strings.TrimSpace(s.Cluster.Conf["yarn.resourcemanager.am.max-attempts"])); err == nil {
		s.Attempts = n
	}
}

// oozieProperties returns the action's oozie.* properties, which Oozie passes on to
// a tool, less the launcher's and any secret.
func (s *Stage) oozieProperties() map[string]string {
	passed := maps.Clone(s.Conf)
	maps.DeleteFunc(passed, func(key, value string) bool {
		return !strings.HasPrefix(key, "oozie.") || strings.HasPrefix(key, "oozie.launcher") || s.Secrets.HideValue(key, value) != value
	})
	return passed
}
