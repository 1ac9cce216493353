package actions

import "github.com/howdah-project/howdah/workflows"

const distCpConf = "howdah-distcp.xml"

func describeDistCp(action *workflows.Resolved, p *Program) error {
	distcp := action.Body.(*workflows.DistCp)
	p.Children, p.FailureCode = Children{Expected: true, MustSucceed: true}, CodeLauncher
	return p.runTool(hadoopTool("DistCp", "distcp", "hadoop-distcp*.jar"), "org.apache.hadoop.tools.DistCp", distcp.JavaOpts, distcp.Arguments...)
}

func stageDistCp(s *Stage) error {
	s.distribute()
	s.Args = append([]string{"-conf", distCpConf}, s.Args...)
	return s.WriteFile(distCpConf, MarshalConf(s.Conf))
}
