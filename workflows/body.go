package workflows

import (
	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/prepare"
)

// ActionType is the name of the element that holds an action's body.
type ActionType string

// The action types that Oozie ships.
const (
	TypeDistCp      ActionType = "distcp"
	TypeEmail       ActionType = "email"
	TypeFS          ActionType = "fs"
	TypeGit         ActionType = "git"
	TypeHive        ActionType = "hive"
	TypeHive2       ActionType = "hive2"
	TypeJava        ActionType = "java"
	TypeMapReduce   ActionType = "map-reduce"
	TypePig         ActionType = "pig"
	TypeShell       ActionType = "shell"
	TypeSpark       ActionType = "spark"
	TypeSqoop       ActionType = "sqoop"
	TypeSSH         ActionType = "ssh"
	TypeSubWorkflow ActionType = "sub-workflow"
)

// Body is what an action does: a pointer to one of the structs in this file.
// Its text is trimmed, and a field whose element is absent is zero.
type Body interface {
	// Shared returns the elements that action types have in common. Those that
	// the type does not take are zero.
	Shared() Common
}

// Common holds the action's own elements; [Resolved] has the effective values.
type Common struct {
	NameNode string
	// ResourceManager is <resource-manager> or <job-tracker>.
	ResourceManager string
	Prepare         prepare.Block
	// Launcher has each child of <launcher> under its oozie.launcher name.
	Launcher      Properties
	JobXML        []string
	Configuration Properties
	// Files and Archives are split at commas once evaluated. Each keeps its #link.
	Files, Archives []string
}

// Shared returns c, for the bodies that embed it.
func (c Common) Shared() Common { return c }

// Shell runs a program.
type Shell struct {
	Common
	Exec      string
	Arguments []string
	// Env has each <env-var> as written, which should be NAME=value.
	Env           []string
	CaptureOutput bool
}

// Java runs a class's main method.
type Java struct {
	Common
	MainClass string
	// JavaOpts is <java-opts>; JavaOpt has each <java-opt>. At most one is set.
	JavaOpts      string
	JavaOpt       []string
	Arguments     []string
	CaptureOutput bool
}

// FS changes a file system. Of Common it takes NameNode, JobXML and Configuration.
type FS struct {
	Common
	Block prepare.Block
}

// SubWorkflow runs another workflow. Of Common it takes Configuration.
type SubWorkflow struct {
	Common
	AppPath   prepare.Text
	Propagate bool
}

// Spark submits a Spark application.
type Spark struct {
	Common
	Master, Mode, Name, Class, Jar string
	// Options is <spark-opts>, not yet split.
	Options   string
	Arguments []string
}

// Hive runs a script or a query with Hive's own command line.
type Hive struct {
	Common
	Script, Query     string
	Params, Arguments []string
}

// Hive2 runs a script or a query on a HiveServer2.
type Hive2 struct {
	Hive
	JDBCURL, Password string
}

// MapReduce submits a job whose configuration is the action's.
type MapReduce struct {
	Common
	// Streaming and Pipes are nil unless the action has that element.
	Streaming   *Streaming
	Pipes       *Pipes
	ConfigClass string
}

// Streaming is the <streaming> element of a [MapReduce].
type Streaming struct {
	Mapper, Reducer, RecordReader string
	RecordReaderMappings, Env     []string
}

// Pipes is the <pipes> element of a [MapReduce].
type Pipes struct {
	Map, Reduce, InputFormat, Partitioner, Writer, Program string
}

// Pig runs a Pig script.
type Pig struct {
	Common
	Script            string
	Params, Arguments []string
}

// Sqoop runs a Sqoop command, given whole or as arguments.
type Sqoop struct {
	Common
	Command   string
	Arguments []string
}

// DistCp runs Hadoop's distributed copy.
type DistCp struct {
	Common
	JavaOpts  string
	Arguments []string
}

// Git copies a repository to a file system.
type Git struct {
	Common
	URI, Branch, KeyPath string
	// Destination keeps its holes because it is overwritten.
	Destination prepare.Text
}

// Email sends a message. Its lists are split at commas once evaluated.
type Email struct {
	To, CC, BCC                []string
	Subject, Body, ContentType string
	Attachments                []string
}

// SSH runs a command on another host.
type SSH struct {
	Host, Command string
	// Args has each <args>, which the remote shell splits again; Arguments has
	// each <arg>, which stays whole. At most one is set.
	Args, Arguments []string
	CaptureOutput   bool
}

// Custom is an action of a type registered with [WithAction]. Common has those
// of its children that are named as in Oozie's own types.
type Custom struct {
	Common
	Namespace string
	// Element is a copy of the action's element, with local names as its tags.
	Element *etree.Element
}

func (*Email) Shared() Common { return Common{} }
func (*SSH) Shared() Common   { return Common{} }
