package actions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/javaprops"
)

const pigProperties = "howdah-pig.properties"

var pigTool = &Tool{
	Name: "Pig", ShareLib: "pig", Jars: []string{"pig-[0-9]*.jar", "pig.jar"}, AfterHadoop: true,
	Home: "PIG_HOME", Command: "pig", Folders: []string{".", "lib", "lib/h2"}, ConfDir: "PIG_CONF_DIR",
}

func describePig(action *workflows.Resolved, p *Program) error {
	pig := action.Body.(*workflows.Pig)
	if pig.Script == "" {
		return errors.New("<script> is empty; name a Pig script")
	}
	if err := refuseArguments("Pig", pig.Arguments, "-4 -log4jconf -e -execute -f -file -l -logfile -r -dryrun -P -propertyFile"); err != nil {
		return err
	}
	p.Children.Expected, p.FailureCode = true, "2"
	p.setDefault("pig.log.trace.id", "oozie:"+p.Conf["oozie.job.id"])
	// Without -verbose, the cause of a failure goes only to a file in the working folder.
	args := slices.Concat([]string{"-verbose", "-file", linkName(pig.Script)}, eachAfter("-param", pig.Params), pig.Arguments)
	return p.runTool(pigTool, "org.apache.pig.Main", "", args...)
}

// stagePig lays the action's configuration over any pig.properties, which Pig reads itself.
func stagePig(s *Stage) error {
	s.Conf[tezTagsProperty] = s.tagsWith(tezTagsProperty)
	s.distribute()
	s.Args = append([]string{"-propertyFile", pigProperties}, s.Args...)
	return s.WriteFile(pigProperties, []byte(escapeUnicode(javaprops.Format(s.Conf))))
}

// escapeUnicode suits a properties file to a reader that takes it for Latin-1.
func escapeUnicode(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit > unicode.MaxASCII {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		} else {
			escaped.WriteByte(byte(unit))
		}
	}
	return escaped.String()
}
