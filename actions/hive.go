package actions

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/workflows"
)

const (
	hiveSite        = "hive-site.xml"
	queryFile       = "howdah-query.hql"
	passwordFile    = "howdah-password"
	tezTagsProperty = "tez.application.tags"
	// queryTagProperty is all that Hive 4 keeps of a job's tags.
	queryTagProperty = "hive.query.tag"
)

// queryTagRefusal is the answer of a server that does not know the property, or lets no session set it.
var queryTagRefusal = regexp.MustCompile(`Failed to open new session.*` + regexp.QuoteMeta(queryTagProperty))

func hiveTool(name, shareLib, command, jar string) *Tool {
	return &Tool{Name: name, ShareLib: shareLib, Jars: []string{jar}, Home: "HIVE_HOME", Command: command, Folders: []string{"lib"}, ConfDir: "HIVE_CONF_DIR"}
}

func describeHive(action *workflows.Resolved, p *Program) error {
	args, err := hiveArguments(action, action.Body.(*workflows.Hive), p, "-d --define -e -f -H --help --hiveconf --hivevar -s --silent -D")
	if err != nil {
		return err
	}
	p.Conf["hive.exec.mode.local.auto"] = "false"
	p.Conf["datanucleus.plugin.pluginRegistryBundleCheck"] = "LOG"
	p.setDefault("hive.log.trace.id", "oozie:"+p.Conf["oozie.job.id"])
	return p.runTool(hiveTool("Hive", "hive", "hive", "hive-cli*.jar"), "org.apache.hadoop.hive.cli.CliDriver", "", args...)
}

func stageHive(s *Stage) error {
	s.Conf["hive.querylog.location"] = filepath.Join(s.Dir, "hivetmp", "querylog")
	s.Conf["hive.exec.local.scratchdir"] = filepath.Join(s.Dir, "hivetmp", "scratchdir")
	s.distribute()
	// Arguments, since the application may have a hive-site.xml of its own.
	if s.Conf[TagsProperty] != "" {
		s.Args = slices.Concat(eachAfter("--hiveconf", []string{
			tezTagsProperty + "=" + s.tagsWith(tezTagsProperty), queryTagProperty + "=" + s.tagsWith(queryTagProperty),
		}), s.Args)
	}
	return s.writeSiteFile(hiveSite)
}

func describeHive2(action *workflows.Resolved, p *Program) error {
	hive := action.Body.(*workflows.Hive2)
	if hive.JDBCURL == "" {
		return errors.New("<jdbc-url> is empty; name a HiveServer2, as in jdbc:hive2://host:10000/default")
	}
	args, err := hiveArguments(action, &hive.Hive, p, "-u -n -p -d -e -f -a --help")
	if err != nil {
		return err
	}
	if hive.Password != "" {
		p.Secrets = append(p.Secrets, hive.Password)
	}
	p.FailureCode = CodeLauncher
	login := []string{"-u", hive.JDBCURL, "-n", p.Conf["user.name"]}
	// Beeline reads only the first password file, and in Oozie the action's own wins over <password>.
	if !slices.ContainsFunc(hive.Arguments, namesPasswordFile) {
		login, p.Generated[passwordFile] = append(login, "-w", passwordFile), cmp.Or(hive.Password, "DUMMY")
	}
	args = slices.Concat(login, []string{"-d", "org.apache.hive.jdbc.HiveDriver"}, args)
	return p.runTool(hiveTool("Beeline", "hive2", "beeline", "hive-beeline*.jar"), "org.apache.hive.beeline.BeeLine", "", args...)
}

func namesPasswordFile(arg string) bool {
	option, _, _ := strings.Cut(arg, "=")
	return option == "-w" || option == "--password-file"
}

// stageHive2 passes on the tags and the oozie.* properties. As in Oozie, no other
// property of the action reaches the server.
func stageHive2(s *Stage) error {
	// Beeline reads the URL of "-u NAME" from BEELINE_URL_NAME.
	if url := s.Args[1]; s.Secrets.Hide(url) != url || strings.Contains(strings.ToLower(url), "password=") {
		s.Args[1], s.Env = "HOWDAH", append(s.Env, "BEELINE_URL_HOWDAH="+url)
	}
	passed := s.oozieProperties()
	if tags := s.Conf[TagsProperty]; tags != "" {
		passed[TagsProperty] = tags
	}
	for _, key := range slices.Sorted(maps.Keys(passed)) {
		s.Args = append(s.Args, "--hiveconf", key+"="+passed[key])
	}
	if tags := s.Conf[TagsProperty]; tags != "" {
		s.Fallback = &Fallback{Refusal: queryTagRefusal, Args: s.Args}
		s.Args = append(slices.Clip(s.Args), "--hiveconf", queryTagProperty+"="+tags)
	}
	return nil
}

// hiveArguments returns what Hive's two command lines have in common.
func hiveArguments(action *workflows.Resolved, hive *workflows.Hive, p *Program, refused string) ([]string, error) {
	p.Children.Expected, p.Generated = true, map[string]string{}
	script := linkName(hive.Script)
	if hive.Script == "" {
		script, p.Generated[queryFile] = queryFile, hive.Query+"\n"
	}
	for _, param := range hive.Params {
		if strings.Index(param, "=") < 1 && !action.Pending {
			return nil, Errorf(CodeLauncher, "the <param> %q is not an assignment; write NAME=value", param)
		}
	}
	return slices.Concat([]string{"-f", script}, eachAfter("--hivevar", hive.Params), hive.Arguments), refuseArguments("Hive", hive.Arguments, refused)
}
