package workflows

import (
	"maps"
	"slices"
	"strings"
)

// A Table gives the rule of each element of one schema; an element with no rule
// holds only text. A rule is a list of words, its children in their order:
//
//	a  a?  a*  a+  a{2}   once, at most once, any number, at least one, at least two
//	a?|b*                 one of these kinds of child
//	(a|b)*                any mix of these
//	&a                    any number, anywhere among the others
//	a:b                   a child <a> that follows the rule b
//	@a  @a?  @a=id        an attribute, required or not, and its type
//	=uint                 text, of that type
//	#action  #sla?        an action's body; an SLA block
//
// The tables accept what Oozie's schemas do, and besides: <copy>, skip-trash in
// every version, and actions with no name node or resource manager.
type Table map[string]string

// A Revision holds what changed in one version of a schema.
type Revision struct {
	Version string
	Changes Table
}

const (
	workflowFamily = "uri:oozie:workflow"
	slaFamily      = "uri:oozie:sla"
)

// Runs of children that many action types share.
const (
	cluster   = "job-tracker? name-node? prepare? "
	cluster1  = "job-tracker?|resource-manager? name-node? prepare? "
	oneXML    = cluster + "job-xml? configuration? "
	manyXML   = cluster + "job-xml* configuration? "
	launched1 = cluster1 + "launcher? job-xml* configuration? "
	shipped   = " file* archive*"

	nodes       = "start (decision|fork|join|kill|action)* end @name"
	transitions = "#action ok error #sla? @name=id"
	fsHead      = "name-node? job-xml* configuration? "
	javaTail    = "main-class java-opts?|java-opt* arg*" + shipped + " capture-output?"
	pigTail     = "script param* argument*" + shipped
	queryTail   = "script|query param* argument*" + shipped
	shellTail   = "exec argument* env-var*" + shipped + " capture-output?"
	sparkTail   = "master mode? name class? jar spark-opts? arg*"
	sqoopTail   = "command|arg+" + shipped
)

// sharedRules hold in every schema.
var sharedRules = Table{
	"configuration":  "property+",
	"property":       "name value description?",
	"parameters":     "property:parameter+",
	"parameter":      "name value? description?",
	"prepare":        "delete* mkdir* &copy",
	"delete":         "@path @skip-trash?=boolean",
	"mkdir":          "@path",
	"copy":           "@source @target @overwrite?=boolean",
	"launcher":       "(memory.mb|vcores|java-opts|env|queue|sharelib|view-acl|modify-acl)*",
	"memory.mb":      "=uint",
	"vcores":         "=uint",
	"capture-output": "",
}

// families has the revisions of each schema, by its namespace less the version.
var families = map[string][]Revision{
	workflowFamily: {
		{"0.1", Table{
			"workflow-app": nodes,
			"start":        "@to=id",
			"end":          "@name=id",
			"decision":     "switch @name=id",
			"switch":       "case+ default",
			"case":         "=text @to=id",
			"default":      "@to=id",
			"fork":         "path{2} @name=id",
			"path":         "@start=id",
			"join":         "@name=id @to=id",
			"kill":         "message @name=id",
			"action":       "#action ok error @name=id",
			"ok":           "@to=id",
			"error":        "@to=id",

			"map-reduce":              cluster + "streaming?|pipes? job-xml? configuration?" + shipped,
			"streaming":               "mapper? reducer? record-reader? record-reader-mapping* env*",
			"pipes":                   "map? reduce? inputformat? partitioner? writer? program?",
			"pig":                     oneXML + "script param*" + shipped,
			"java":                    oneXML + "main-class java-opts? arg*" + shipped + " capture-output?",
			"sub-workflow":            "app-path propagate-configuration? configuration?",
			"propagate-configuration": "",
			"fs":                      "(delete|mkdir|copy|move|chmod)*",
			"move":                    "@source @target",
			"chmod":                   "@path @permissions @dir-files?",

			"ssh":      "host command args* capture-output?",
			"email":    "to subject message?",
			"http":     "http-url post? wait|continue capture-output",
			"post":     "=text @content-type",
			"wait":     "",
			"continue": "",
		}},
		{"0.2", Table{
			"workflow-app": nodes + " #sla?",
			"action":       transitions,
			"pig":          oneXML + pigTail,
			"ssh":          withdrawn,
			"email":        withdrawn,
			"http":         withdrawn,
		}},
		{"0.2.5", Table{
			"workflow-app": "credentials? " + nodes + " #sla?",
			"credentials":  "credential*",
			"credential":   "property* @name @type",
			"action":       transitions + " @cred?",
		}},
		{"0.3", Table{"action": transitions + " @cred? @retry-max? @retry-interval?"}},
		{"0.4", Table{
			"workflow-app": "parameters? global? credentials? " + nodes + " #sla?",
			"global":       "job-tracker? name-node? job-xml* configuration?",
			"map-reduce":   cluster + "streaming?|pipes? job-xml* configuration?" + shipped,
			"pig":          manyXML + pigTail,
			"java":         manyXML + javaTail,
			"fs":           fsHead + "(delete|mkdir|copy|move|chmod|touchz)*",
			"chmod":        "recursive? @path @permissions @dir-files?",
			"recursive":    "",
			"touchz":       "@path",
		}},
		{"0.4.5", Table{
			"fs":    fsHead + "(delete|mkdir|copy|move|chmod|touchz|chgrp)*",
			"chgrp": "recursive? @path @group @dir-files?",
		}},
		{"0.5", Table{
			"action":     transitions + " @cred? @retry-max? @retry-interval? @retry-policy?",
			"map-reduce": cluster + "streaming?|pipes? job-xml* configuration? config-class?" + shipped,
			"fs":         fsHead + "(delete|mkdir|copy|move|chmod|touchz|chgrp|setrep)*",
			"setrep":     "@path @replication-factor=short",
		}},
		{"1.0", Table{
			"global":     "job-tracker?|resource-manager? name-node? launcher? job-xml* configuration?",
			"map-reduce": cluster1 + "streaming?|pipes? launcher? job-xml* configuration? config-class?" + shipped,
			"pig":        launched1 + pigTail,
			"java":       launched1 + javaTail,
			"fs":         fsHead + "(delete|mkdir|copy|move|chmod|touchz|chgrp)*",
		}},
	},
	"uri:oozie:distcp-action": {
		{"0.1", Table{"distcp": cluster + "configuration? java-opts? arg*"}},
		{"0.2", nil},
		{"1.0", Table{"distcp": cluster1 + "launcher? configuration? java-opts? arg*"}},
	},
	"uri:oozie:email-action": {
		{"0.1", Table{"email": "to cc? subject body"}},
		{"0.2", Table{"email": "to cc? bcc? subject body content_type? attachment?"}},
	},
	"uri:oozie:git-action": {
		{"1.0", Table{"git": "resource-manager? name-node? prepare? git-uri branch? key-path? destination-uri configuration?"}},
	},
	"uri:oozie:hive-action": {
		{"0.2", Table{"hive": oneXML + "script param*" + shipped}},
		{"0.3", Table{"hive": manyXML + "script param*" + shipped}},
		{"0.4", nil},
		{"0.5", Table{"hive": manyXML + pigTail}},
		{"0.6", Table{"hive": manyXML + queryTail}},
		{"1.0", Table{"hive": launched1 + queryTail}},
	},
	"uri:oozie:hive2-action": {
		{"0.1", Table{"hive2": manyXML + "jdbc-url password? " + pigTail}},
		{"0.2", Table{"hive2": manyXML + "jdbc-url password? " + queryTail}},
		{"1.0", Table{"hive2": launched1 + "jdbc-url password? " + queryTail}},
	},
	"uri:oozie:shell-action": {
		{"0.1", Table{"shell": oneXML + shellTail}},
		{"0.2", Table{"shell": manyXML + shellTail}},
		{"0.3", nil},
		{"1.0", Table{"shell": launched1 + shellTail}},
	},
	"uri:oozie:spark-action": {
		{"0.1", Table{"spark": manyXML + sparkTail}},
		{"0.2", Table{"spark": manyXML + sparkTail + shipped}},
		{"1.0", Table{"spark": launched1 + sparkTail + shipped}},
	},
	"uri:oozie:sqoop-action": {
		{"0.2", Table{"sqoop": oneXML + sqoopTail}},
		{"0.3", Table{"sqoop": manyXML + sqoopTail}},
		{"0.4", nil},
		{"1.0", Table{"sqoop": launched1 + sqoopTail}},
	},
	"uri:oozie:ssh-action": {
		{"0.1", Table{"ssh": "host command args* capture-output?"}},
		{"0.2", Table{"ssh": "host command args*|arg* capture-output?"}},
	},
	slaFamily: {
		{"0.1", Table{"info": "app-name nominal-time should-start should-end parent-client-id? parent-sla-id? " +
			"notification-msg? alert-contact dev-contact qa-contact se-contact alert-frequency? alert-percentage? upstream-apps?"}},
		{"0.2", Table{"info": "nominal-time should-start? should-end max-duration? alert-events? alert-contact? " +
			"notification-msg? upstream-apps?"}},
	},
}

// withdrawn takes a rule out of a schema.
const withdrawn = "-"

// schema is one version of one family.
type schema struct {
	family, version string
	rules           map[string]*rule
	// versions are all of the family, oldest first.
	versions []*schema
}

func (s *schema) namespace() string { return s.family + ":" + s.version }

// schemas are by namespace.
var schemas = compileSchemas()

func compileSchemas() map[string]*schema {
	all := map[string]*schema{}
	for family, revisions := range families {
		for _, s := range compileFamily(family, revisions) {
			all[s.namespace()] = s
		}
	}
	return all
}

func compileFamily(family string, revisions []Revision) []*schema {
	versions := make([]*schema, len(revisions))
	rules := revise(map[string]*rule{}, sharedRules)
	for i, r := range revisions {
		rules = revise(maps.Clone(rules), r.Changes)
		versions[i] = &schema{family, r.Version, rules, versions}
	}
	return versions
}

func revise(rules map[string]*rule, changes Table) map[string]*rule {
	for name, text := range changes {
		if text == withdrawn {
			delete(rules, name)
		} else {
			rules[name] = compileRule(text)
		}
	}
	return rules
}

// namespacesWhere returns the namespaces of the schemas that pass a test, oldest first.
func namespacesWhere(test func(*schema) bool) []string {
	var found []string
	for namespace, s := range schemas {
		if test(s) {
			found = append(found, namespace)
		}
	}
	slices.Sort(found)
	return found
}

func newest(namespaces []string) string { return namespaces[len(namespaces)-1] }

func tags(names []string) string { return "<" + strings.Join(names, ">, <") + ">" }
