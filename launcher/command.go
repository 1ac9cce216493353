package launcher

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/actions"
)

// outputFile is where a Java program writes what it wants captured.
const outputFile = "output.properties"

// command is a program made concrete for this machine.
type command struct {
	path      string
	args, env []string
	dir       string
}

// environment holds variables by name.
type environment map[string]string

func (e environment) set(pairs ...string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		e[name] = value
	}
}

func (e environment) list() []string {
	pairs := make([]string, 0, len(e))
	for name, value := range e {
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}

func (a *attempt) command(confDir string) (command, error) {
	program, env := a.spec.Main, a.environment(confDir)
	c := command{dir: a.workDir, args: append([]string{program.Exec}, program.Args...)}
	var err error
	if program.JVM != nil {
		c.args = a.javaArguments(env)
	}
	// As in Oozie, an <env-var> for PATH is the program's and does not help to find it.
	if c.path, err = a.find(c.args[0], env["PATH"]); err != nil {
		return command{}, err
	}
	env.set(program.Env...)
	env.set(a.dir.Mark(a.name))
	c.env = env.list()
	return c, nil
}

func (a *attempt) environment(confDir string) environment {
	env := environment{}
	env.set(os.Environ()...)
	if a.Container.ID != "" {
		maps.DeleteFunc(env, func(name, _ string) bool { return !inheritable(name) })
	}
	env["PWD"] = a.workDir
	for _, pair := range a.spec.Main.LauncherEnv {
		env.set(os.Expand(pair, func(name string) string { return env[name] }))
	}
	maps.Copy(env, environment{
		"PATH":                  ".:" + env["PATH"],
		"OOZIE_ACTION_CONF_XML": filepath.Join(a.workDir, actions.ConfFile),
		"HADOOP_USER_NAME":      a.Cluster.User,
		"HOWDAH_JOB":            a.spec.Job,
		"HOWDAH_ACTION":         a.spec.Action,
		"HOWDAH_ATTEMPT":        strconv.Itoa(a.count()),
	})
	if confDir != "" {
		env["HADOOP_CONF_DIR"], env["YARN_CONF_DIR"] = confDir, confDir
	}
	if a.Cluster.Sandbox != "" {
		env["HOWDAH_SANDBOX"] = a.Cluster.Sandbox
	}
	return env
}

// find looks for a program in the folders of searchPath, where "." is the working folder.
func (a *attempt) find(name, searchPath string) (string, error) {
	folders := filepath.SplitList(searchPath)
	if filepath.IsAbs(name) {
		folders = []string{"/"}
	}
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(a.workDir, folder)
		}
		if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return found, nil
		}
	}
	if a.spec.Main.JVM != nil {
		return "", fmt.Errorf("cannot find %s; install Java, or set JAVA_HOME", name)
	}
	return "", fmt.Errorf("cannot find %s in the working folder or on the PATH; ship a script with <file>%[1]s</file>", name)
}

// writeConf writes Hadoop XML: the site's properties, with others laid over them.
func writeConf(file string, site, over map[string]string) error {
	return os.WriteFile(file, actions.MarshalConf(site, over), fileMode)
}

// MarshalConf returns properties as Hadoop XML.
func MarshalConf(conf map[string]string) []byte { return actions.MarshalConf(conf) }

func (a *attempt) javaArguments(env environment) []string {
	program := a.spec.Main
	env["CLASSPATH"] = strings.Join(slices.DeleteFunc(append([]string{"."}, a.stage.classPath...), func(s string) bool { return s == "" }), ":")
	args := []string{javaOf(env)}
	here := func(file string) string { return filepath.Join(a.workDir, file) }
	for _, property := range [][2]string{
		{"oozie.job.id", a.spec.Job},
		{"oozie.action.id", a.spec.Job + "@" + a.spec.Action},
		{"oozie.launcher.job.id", a.spec.Job},
		{"oozie.job.launch.time", strconv.FormatInt(time.Now().UnixMilli(), 10)},
		{"oozie.action.conf.xml", here(actions.ConfFile)},
		{"oozie.action.output.properties", here(outputFile)},
		{"oozie.action.externalChildIDs", here("externalChildIDs")},
		{"oozie.action.stats.properties", here("stats.properties")},
		{"oozie.action.newId", here("newId")},
		{"oozie.action.error.properties", here("error.properties")},
	} {
		args = append(args, "-D"+property[0]+"="+property[1])
	}
	return slices.Concat(args, program.JVM.Options, []string{program.JVM.MainClass}, program.Args)
}
