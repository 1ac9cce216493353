package actions

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Tool says where to find the jars of a program that the application need not ship:
// in the sharelib, or else in the machine's installation.
type Tool struct {
	Name string `json:"name"`
	// ShareLib is its library, unless the action names others.
	ShareLib string `json:"shareLib,omitempty"`
	// Jars are patterns for the name of the jar that shows the tool to be there.
	Jars []string `json:"jars"`
	// An installation is the folder in the variable Home, or the one above that of
	// Command on the PATH. Folders are where it keeps jars.
	Home    string   `json:"home"`
	Command string   `json:"command"`
	Folders []string `json:"folders"`
	// ConfDir is the variable that names its settings, which otherwise are in its folder conf.
	ConfDir string `json:"confDir,omitempty"`
	// OneJar takes only that jar from the installation.
	OneJar bool `json:"oneJar,omitempty"`
	// AfterHadoop puts its jars behind Hadoop's on the class path.
	AfterHadoop bool `json:"afterHadoop,omitempty"`
	// OwnHadoop matches a jar that, if the tool has it, takes the place of all Hadoop's.
	OwnHadoop string `json:"ownHadoop,omitempty"`
}

// IsIn reports whether file is the jar that shows the tool to be there.
func (t *Tool) IsIn(file string) bool {
	return slices.ContainsFunc(t.Jars, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(file))
		return matched
	})
}

// hadoopTool is one of the jars that come with Hadoop.
func hadoopTool(name, shareLib, jar string) *Tool {
	return &Tool{
		Name: name, ShareLib: shareLib, Jars: []string{jar}, OneJar: true, AfterHadoop: true,
		Home: "HADOOP_HOME", Command: "hadoop", Folders: []string{"share/hadoop/tools/lib", "share/hadoop/mapreduce", "../hadoop-mapreduce"},
	}
}

// Children says what a program's YARN applications mean for its action. Those of
// every program are tagged, recorded, and killed when it fails.
type Children struct {
	// Expected says that the program starts some, perhaps through a server that reads no site file of ours.
	Expected bool `json:"expected,omitempty"`
	// Await keeps the action running until they have ended. The program only submits them.
	Await bool `json:"await,omitempty"`
	// MustSucceed fails the action if one has failed or been killed, whatever the program says.
	MustSucceed bool `json:"mustSucceed,omitempty"`
	// CountersCode, if set, adds their MapReduce counters to the action's. It is the
	// error code if they cannot be read.
	CountersCode string `json:"countersCode,omitempty"`
}

// Tool returns the program's tool, or nil.
func (p *Program) Tool() *Tool {
	if p.JVM == nil {
		return nil
	}
	return p.JVM.Tool
}

// runTool makes the program a run of a tool's main class.
func (p *Program) runTool(tool *Tool, mainClass, javaOptions string, args ...string) error {
	if err := p.runClass(mainClass, javaOptions, args); err != nil {
		return err
	}
	p.JVM.Tool = tool
	p.JVM.Options = append([]string{"-Dhadoop.root.logger=INFO,console"}, p.JVM.Options...)
	return nil
}

// CheckSite returns an error if the program must not run there. A tool has its own
// Hadoop client, which knows nothing of a sandbox.
func (p *Program) CheckSite(site Site) error {
	if tool := p.Tool(); tool != nil && site.Sandbox != "" {
		return fmt.Errorf("%s would reach the real cluster, so a sandbox refuses it; run the job without --sandbox, or stub the action in howdah test", tool.Name)
	}
	return nil
}

// refuseArguments fails the action, as Oozie does, for an option that the action's own elements give.
func refuseArguments(tool string, args []string, refused string) error {
	for _, arg := range args {
		if slices.Contains(strings.Fields(refused), arg) {
			return Errorf(CodeLauncher, "the %s argument %s is not supported; use <script>, <param> or the action's other elements", tool, arg)
		}
	}
	return nil
}

// eachAfter returns values with option before each.
func eachAfter(option string, values []string) []string {
	var args []string
	for _, value := range values {
		args = append(args, option, value)
	}
	return args
}

// setDefault sets a property unless the action has.
func (p *Program) setDefault(key, value string) {
	if _, set := p.Conf[key]; !set && value != "" {
		p.Conf[key] = value
	}
}

// joinList joins the items that are not empty.
func joinList(separator string, items ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(items), func(item string) bool { return item == "" }), separator)
}
