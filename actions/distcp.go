package actions

import (
	"slices"
	"strings"

	"github.com/howdah-project/howdah/workflows"
)

const distCpConf = "howdah-distcp.xml"

func describeDistCp(action *workflows.Resolved, p *Program) error {
	distcp := action.Body.(*workflows.DistCp)
	p.Children, p.FailureCode = Children{Expected: true, MustSucceed: true}, CodeLauncher
	return p.runTool(hadoopTool("DistCp", "distcp", "hadoop-distcp*.jar"), "org.apache.hadoop.tools.DistCp", distcp.JavaOpts, distcp.Arguments...)
}

func stageDistCp(s *Stage) error {
	s.distribute()
	args, hidden := s.takeSecretProperties()
	s.Args = slices.Concat([]string{"-conf", distCpConf}, args)
	return s.WriteFile(distCpConf, MarshalConf(s.Conf, hidden))
}

// takeSecretProperties returns the arguments without the leading -D options that
// hold a secret, such as an object store's key, and the properties that those set.
func (s *Stage) takeSecretProperties() (args []string, hidden map[string]string) {
	hidden = map[string]string{}
	rest := s.Args
	for len(rest) > 0 && strings.HasPrefix(rest[0], "-D") {
		option := rest[:1]
		if rest[0] == "-D" && len(rest) > 1 {
			option = rest[:2]
		}
		rest = rest[len(option):]
		name, value, ok := strings.Cut(strings.TrimPrefix(strings.Join(option, ""), "-D"), "=")
		if ok && s.Secrets.HideValue(name, value) != value {
			hidden[name] = value
		} else {
			args = append(args, option...)
		}
	}
	return append(args, rest...), hidden
}
