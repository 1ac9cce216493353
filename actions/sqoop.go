package actions

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/howdah-project/howdah/workflows"
)

var sqoopTool = &Tool{
	Name: "Sqoop", ShareLib: "sqoop", Jars: []string{"sqoop-[0-9]*.jar", "sqoop.jar"},
	Home: "SQOOP_HOME", Command: "sqoop", Folders: []string{".", "lib"}, ConfDir: "SQOOP_CONF_DIR",
}

// oraclePassword is in a URL such as jdbc:oracle:thin:user/password@host.
var oraclePassword = regexp.MustCompile(`^jdbc:oracle:\w+:[^/@]+/(.+)@`)

func describeSqoop(action *workflows.Resolved, p *Program) (err error) {
	sqoop := action.Body.(*workflows.Sqoop)
	args := sqoop.Arguments
	if sqoop.Command != "" && strings.EqualFold(strings.TrimSpace(p.Conf["oozie.action.sqoop.shellsplitter"]), "true") {
		if args, err = shellquote.Split(sqoop.Command); err != nil {
			return Errorf("SQOOP002", "the <command> cannot be split: %w; close its quotes, or give each word as an <arg>", err)
		}
	} else if sqoop.Command != "" {
		args = splitSqoopCommand(sqoop.Command)
	}
	if len(args) > 1 && strings.EqualFold(args[0], "sqoop") && !strings.HasPrefix(args[1], "-") {
		args = args[1:]
	}
	for i, arg := range args {
		if i > 0 && arg != "" && isSqoopPassword(args[i-1]) {
			p.Secrets = append(p.Secrets, arg)
		} else if match := oraclePassword.FindStringSubmatch(arg); match != nil {
			p.Secrets = append(p.Secrets, match[1])
		}
	}
	p.Children = Children{MustSucceed: true, CountersCode: "SQOOP001"}
	return p.runTool(sqoopTool, "org.apache.sqoop.Sqoop", "", args...)
}

func isSqoopPassword(option string) bool {
	return slices.Contains([]string{"--password", "-password", "--meta-password"}, option)
}

// sqoopSQLOptions are those whose value is SQL.
var sqoopSQLOptions = []string{"--query", "-e", "--where", "--boundary-query"}

// sqoopWord is a quoted phrase that holds a space, or else all up to the next space.
// A quote that stands alone before the next option is a value, as in --enclosed-by ".
var sqoopWord = regexp.MustCompile(`(?:"((?:[^" ]+ | +(?:[^" -]|$))[^"]*| +)"|'((?:[^' ]+ | +(?:[^' -]|$))[^']*| +)')(?: |$)|[^ ]+`)

// splitSqoopCommand splits at spaces and keeps quotes, as Oozie does. Only a quoted
// phrase, which Oozie would tear apart, is one word and loses its quotes.
func splitSqoopCommand(command string) []string {
	var words []string
	for _, match := range sqoopWord.FindAllStringSubmatch(command, -1) {
		if phrase := match[1] + match[2]; phrase != "" {
			words = append(words, phrase)
		} else {
			words = append(words, match[0])
		}
	}
	return words
}

// stageSqoop moves each word that holds a secret to an options file, which Sqoop reads in its place.
func stageSqoop(s *Stage) error {
	var args []string
	for i, arg := range s.Args {
		isSecret := s.Secrets.Hide(arg) != arg || slices.Contains(s.Program.Secrets, arg)
		// No options file can hold a line break. A query may well have one, and a table named like the password.
		multiline := strings.ContainsAny(arg, "\r\n")
		if !isSecret || multiline && i > 0 && slices.Contains(sqoopSQLOptions, s.Args[i-1]) {
			args = append(args, arg)
			continue
		}
		if multiline {
			return errors.New("an argument holds both a secret and a line break, so it cannot be kept off the command line; write it on one line")
		}
		name := fmt.Sprintf("howdah-option-%d", i)
		if err := s.WriteFile(name, []byte(`"`+arg+`"`+"\n")); err != nil {
			return err
		}
		args = append(args, "--options-file", name)
	}
	s.Args = args
	s.distribute()
	return s.writeSiteFile("sqoop-site.xml")
}
