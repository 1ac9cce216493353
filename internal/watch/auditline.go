package watch

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// call is a line of the NameNode's audit log.
type call struct {
	time                                            time.Time
	user, address, command, source, target, context string
}

// parseCall reports false for another logger's line, and for a call that was denied.
func parseCall(line string) (call, bool) {
	head, rest, ok := strings.Cut(line, "allowed=true\t")
	if !ok || strings.Contains(head, "allowed=") {
		return call{}, false
	}
	var c call
	fields := map[string]*string{"ugi": &c.user, "ip": &c.address, "cmd": &c.command, "src": &c.source, "dst": &c.target, "callerContext": &c.context}
	for field := range strings.SplitSeq(strings.TrimRight(rest, "\r\n"), "\t") {
		name, value, _ := strings.Cut(field, "=")
		if into := fields[name]; into != nil && *into == "" && value != "null" {
			*into = unescape(value)
		}
	}
	// "ada/host@REALM (auth:PROXY) via oozie", and "rename (options=[TO_TRASH])".
	c.user = c.user[:strings.IndexAny(c.user+" ", " /@")]
	c.command, _, _ = strings.Cut(c.command, " ")
	c.address = strings.TrimPrefix(c.address, "/")
	var err error
	if c.time, err = time.ParseInLocation(time.DateTime, head[:min(len(head), len(time.DateTime))], time.Local); err != nil {
		c.time = time.Now()
	}
	return c, c.source != ""
}

// unescape undoes the Java escapes that the NameNode writes.
func unescape(value string) string {
	if !strings.Contains(value, `\`) {
		return value
	}
	plain, _ := strconv.Unquote(`"` + value + `"`)
	return cmp.Or(plain, value)
}

// callerApplication finds the application in the caller context of MapReduce, Tez and Spark.
var callerApplication = regexp.MustCompile(`(?:application|attempt|job|dag)(_\d{13}_\d+)`)

func (c call) application() string {
	if match := callerApplication.FindStringSubmatch(c.context); match != nil {
		return "application" + match[1]
	}
	return ""
}

// scratch matches what frameworks clear up after themselves, and what was deleted already.
var scratch = regexp.MustCompile(`/(\.Trash|\.staging|\.sparkStaging|\.howdah|_temporary|\.hive-staging[^/]*)(/|$)|^/tmp/hive/`)

// deletes reports whether the call removes data, for good or to the trash.
func (c call) deletes() bool {
	return (c.command == "delete" || c.trashes()) && !scratch.MatchString(c.source)
}

func (c call) trashes() bool { return c.command == "rename" && strings.Contains(c.target, "/.Trash/") }

// reaches has the commands that read or change data, and whether each takes all below its path.
var reaches = map[string]bool{
	"delete": true, "rename": true, "createSnapshot": true,
	"open": false, "create": false, "append": false, "truncate": false, "concat": false, "mkdirs": false,
	"setPermission": false, "setOwner": false, "setAcl": false, "modifyAclEntries": false,
}
