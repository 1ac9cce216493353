package actions

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/javaprops"
)

const sparkProperties = "howdah-spark.properties"

var sparkTool = &Tool{
	Name: "Spark", ShareLib: "spark", Jars: []string{"spark-core*.jar"}, OwnHadoop: "hadoop-client-api-*.jar",
	Home: "SPARK_HOME", Command: "spark-submit", Folders: []string{"jars"}, ConfDir: "SPARK_CONF_DIR",
}

// describeSpark gives spark-submit's command line, with each option as one word: --name=value.
func describeSpark(action *workflows.Resolved, p *Program) error {
	spark := action.Body.(*workflows.Spark)
	if spark.Jar == "" || strings.HasPrefix(spark.Jar, "--") {
		return errors.New("<jar> does not name the application; give a jar or a Python file")
	}
	var args []string
	own := []sparkOption{{"--master", spark.Master}, {"--deploy-mode", spark.Mode}, {"--name", spark.Name}, {"--class", spark.Class}}
	own = slices.DeleteFunc(own, func(o sparkOption) bool { return o.value == "" })
	for _, option := range append(own, splitSparkOptions(spark.Options)...) {
		args = append(args, joinList("=", option.name, option.value))
		p.Secrets = secret.Set(p.Secrets).WithCommand([]string{option.value})
	}
	return p.runTool(sparkTool, "org.apache.spark.deploy.SparkSubmit", "", slices.Concat(args, []string{spark.Jar}, spark.Arguments)...)
}

// sparkSubmit is a command line being completed. Its properties go in a file, which
// has no limit on length and which other users cannot read.
type sparkSubmit struct {
	*Stage
	options      []sparkOption
	properties   map[string]string
	master, mode string
	// application is the jar, and then its arguments.
	application []string
}

func stageSpark(s *Stage) error {
	c := &sparkSubmit{Stage: s, properties: map[string]string{}, application: s.Args}
	for ; strings.HasPrefix(c.application[0], "--"); c.application = c.application[1:] {
		name, value, _ := strings.Cut(c.application[0], "=")
		c.options = append(c.options, sparkOption{name, value})
	}
	if err := errors.Join(c.readProperties(), s.writeSiteFile(hiveSite), c.linkPython()); err != nil {
		return err
	}
	c.master, c.mode = c.takeLast("--master"), cmp.Or(c.takeLast("--deploy-mode"), c.properties["spark.submit.deployMode"])
	if mode, ok := strings.CutPrefix(c.master, "yarn-"); ok { // Spark 3 has dropped these names.
		c.master, c.mode = "yarn", mode
	}
	if c.master == "yarn" {
		c.onYARN()
	}
	s.Args = []string{"--properties-file", sparkProperties}
	for _, option := range []sparkOption{{"--master", c.master}, {"--deploy-mode", c.mode}} {
		if option.value != "" {
			c.options = append(c.options, option)
		}
	}
	for _, option := range c.options {
		if s.Args = append(s.Args, option.name); option.value != "" {
			s.Args = append(s.Args, option.value)
		}
	}
	s.Args = append(s.Args, c.application...)
	s.Env = append(s.Env, "SPARK_HOME="+cmp.Or(s.Installation.Home, s.Dir))
	s.LauncherEnv = append(s.LauncherEnv, "JDK_JAVA_OPTIONS="+sparkModules()+" $JDK_JAVA_OPTIONS")
	return s.WriteFile(sparkProperties, []byte(javaprops.Format(c.properties)))
}

// sparkModules opens what Spark needs of Java 17. They go in a variable that Java 8 ignores.
func sparkModules() string {
	var options []string
	for name := range strings.FieldsSeq(`java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.util
		java.util.concurrent java.util.concurrent.atomic sun.nio.ch sun.nio.cs sun.security.action sun.util.calendar`) {
		options = append(options, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	return strings.Join(options, " ")
}

// take removes the options of a name, and returns their values.
func (c *sparkSubmit) take(name string) (values []string) {
	c.options = slices.DeleteFunc(c.options, func(o sparkOption) bool {
		if o.name == name {
			values = append(values, o.value)
		}
		return o.name == name
	})
	return values
}

func (c *sparkSubmit) takeLast(name string) string {
	values := append([]string{""}, c.take(name)...)
	return values[len(values)-1]
}

// sparkAdditive has the properties in which, as in Oozie, an option adds to the default, and their separators.
var sparkAdditive = map[string]string{
	"spark.driver.extraClassPath": ":", "spark.executor.extraClassPath": ":", "spark.driver.extraJavaOptions": " ", "spark.executor.extraJavaOptions": " ",
}

// readProperties merges spark-defaults.conf, --properties-file, the oozie.* properties and --conf, in that order.
func (c *sparkSubmit) readProperties() error {
	read := func(file string, data []byte) error {
		entries, err := javaprops.Parse(data)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		for _, entry := range entries {
			c.properties[entry.Key] = entry.Value
		}
		return nil
	}
	if err := c.readSettings("spark-defaults.conf", read); err != nil {
		return err
	}
	if file := c.takeLast("--properties-file"); file != "" {
		if !filepath.IsAbs(file) {
			file = filepath.Join(c.Dir, file)
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return fmt.Errorf("--properties-file: %w; ship it with <file>", err)
		}
		if err := read(file, data); err != nil {
			return err
		}
	}
	given := map[string]string{}
	for key, value := range c.oozieProperties() {
		given["spark."+key] = value
	}
	for _, pair := range append(c.take("--conf"), c.prefixed("spark.driver.extraClassPath=", "--driver-class-path")...) {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("--conf %s has no value; write --conf name=value", pair)
		}
		if strings.HasSuffix(key, ".extraClassPath") {
			value = joinList(":", given[key], value)
		}
		given[key] = value
	}
	for key, value := range given {
		if separator, ok := sparkAdditive[key]; ok {
			value = joinList(separator, c.properties[key], value)
		}
		c.properties[key] = value
	}
	return nil
}

// prefixed takes the options of a name, and returns each value after prefix.
func (c *sparkSubmit) prefixed(prefix, name string) []string {
	values := c.take(name)
	for i := range values {
		values[i] = prefix + values[i]
	}
	return values
}

func (c *sparkSubmit) extend(key, separator string, items ...string) {
	if list := joinList(separator, append([]string{c.properties[key]}, items...)...); list != "" {
		c.properties[key] = list
	}
}

// onYARN tags the application, and gives its containers the files that the action has.
func (c *sparkSubmit) onYARN() {
	c.Children = Children{Expected: true, MustSucceed: true}
	c.extend("spark.yarn.tags", ",", c.Conf[TagsProperty])
	if c.mode == "cluster" { // A client's driver is never run again.
		c.takeOverRetry(c.properties, "spark.yarn.maxAppAttempts")
	}
	c.extend("spark.driver.extraClassPath", ":", "$PWD/*")
	c.extend("spark.executor.extraClassPath", ":", "$PWD/*")

	// YARN refuses two files of one name, so the user's own options win.
	lists := map[bool][]string{false: c.take("--files"), true: c.take("--archives")}
	taken := map[string]bool{}
	for item := range strings.SplitSeq(strings.Join(slices.Concat(lists[false], lists[true]), ","), ",") {
		taken[linkName(item)] = true
	}
	if i := slices.IndexFunc(c.options, func(o sparkOption) bool { return o.name == "--keytab" }); i >= 0 {
		taken[path.Base(c.options[i].value)] = true
	}
	resources := slices.Concat(c.Resources, c.Shared)
	if !c.Ships(hiveSite) {
		resources = slices.Insert(resources, 0, Resource{Source: dfs.LocalPath(filepath.Join(c.Dir, hiveSite)), Name: hiveSite})
	}
	main, ownJars := path.Base(c.application[0]), c.properties["spark.yarn.jars"]+c.properties["spark.yarn.archive"] != ""
	for _, r := range resources {
		switch {
		case taken[r.Name]:
		case !r.Archive && r.Name == main && path.Base(r.Source.Name) == main:
			c.application[0] = uriOf(r.Source, "")
		case !r.Archive && r.Name == main: // It is uploaded from its link.
		case !ownJars && sparkTool.IsIn(r.Name):
			// Spark wants some jar named here. The others are found in the containers' folders.
			ownJars = true
			c.properties["spark.yarn.jars"] = uriOf(r.Source, "")
		default:
			lists[r.Archive] = append(lists[r.Archive], r.uri())
		}
		taken[r.Name] = true
	}
	c.extend("spark.yarn.dist.files", ",", lists[false]...)
	c.extend("spark.yarn.dist.archives", ",", lists[true]...)
}

// linkPython puts shipped archives of PySpark where Spark looks for them.
func (c *sparkSubmit) linkPython() error {
	if !strings.HasSuffix(c.application[0], ".py") || c.Installation.Home != "" {
		return nil
	}
	folder := filepath.Join(c.Dir, "python", "lib")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	for _, pattern := range []string{"pyspark.zip", "py4j*src.zip"} {
		found, _ := filepath.Glob(filepath.Join(c.Dir, pattern))
		if len(found) == 0 {
			return fmt.Errorf("a Python application needs %s; put it in the sharelib or in lib/", pattern)
		}
		if err := os.Symlink(found[0], filepath.Join(folder, filepath.Base(found[0]))); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}
