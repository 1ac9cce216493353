package actions

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/workflows"
)

const (
	jobFile         = "howdah-job.xml"
	uberJarProperty = "oozie.mapreduce.uber.jar"
)

// describeMapReduce has Hadoop's own client submit the action's configuration as a
// job, as "mapred job -submit" does. The launcher then follows the job with no JVM.
//
// Defaults are set under Hadoop's older names, which sort first and so lose to the action's newer ones.
func describeMapReduce(action *workflows.Resolved, p *Program) error {
	job := action.Body.(*workflows.MapReduce)
	tool := hadoopTool("MapReduce", "", "hadoop-mapreduce-client-core*.jar")
	switch {
	case job.ConfigClass != "":
		return Errorf(workflows.CodeActionType, "Howdah cannot run <config-class>, which needs Oozie's own launcher; "+
			"write what %s sets as <configuration>, or submit the job from a <java> action", job.ConfigClass)
	case job.Pipes != nil:
		return Errorf(workflows.CodeActionType, "Howdah cannot run <pipes>; run mapred pipes from a <shell> action")
	case job.Streaming != nil:
		tool = hadoopTool("Hadoop Streaming", "mapreduce-streaming", "hadoop-streaming*.jar")
		if err := p.describeStreaming(job.Streaming); err != nil && !action.Pending {
			return err
		}
	default:
		p.setDefault("mapred.jar", p.Conf[uberJarProperty])
	}
	p.setDefault("mapred.mapper.new-api", "false")
	p.setDefault("mapred.reducer.new-api", "false")
	p.setDefault("mapred.job.name", fmt.Sprintf("oozie:action:T=map-reduce:W=%s:A=%s:ID=%s", p.appName, action.Action.Name, p.Conf["oozie.job.id"]))
	p.Children, p.FailureCode = Children{Expected: true, Await: true, MustSucceed: true, CountersCode: "MR002"}, CodeLauncher
	return p.runTool(tool, "org.apache.hadoop.mapred.JobClient", "", "-submit", jobFile)
}

func (p *Program) describeStreaming(streaming *workflows.Streaming) error {
	for key, value := range map[string]string{
		"mapred.mapper.class":           "org.apache.hadoop.streaming.PipeMapper",
		"mapred.reducer.class":          "org.apache.hadoop.streaming.PipeReducer",
		"mapred.map.runner.class":       "org.apache.hadoop.streaming.PipeMapRunner",
		"mapred.input.format.class":     "org.apache.hadoop.mapred.TextInputFormat",
		"mapred.output.format.class":    "org.apache.hadoop.mapred.TextOutputFormat",
		"mapred.output.key.class":       "org.apache.hadoop.io.Text",
		"mapred.output.value.class":     "org.apache.hadoop.io.Text",
		"stream.map.streamprocessor":    streaming.Mapper,
		"stream.reduce.streamprocessor": streaming.Reducer,
		"stream.recordreader.class":     streaming.RecordReader,
		"stream.addenvironment":         strings.Join(streaming.Env, " "),
	} {
		p.setDefault(key, value)
	}
	for _, mapping := range streaming.RecordReaderMappings {
		name, value, ok := strings.Cut(mapping, "=")
		if !ok {
			return Errorf(CodeLauncher, "the <record-reader-mapping> %q is not an assignment; write NAME=value", mapping)
		}
		p.setDefault("stream.recordreader."+name, value)
	}
	return nil
}

func stageMapReduce(s *Stage) error {
	const framework = "mapreduce.framework.name"
	if s.Cluster.YARN == nil || strings.TrimSpace(cmp.Or(s.Conf[framework], s.Cluster.Conf[framework])) == "local" {
		return errors.New("a map-reduce action runs only on YARN; set HADOOP_CONF_DIR to site files that name a ResourceManager, and do not set mapreduce.framework.name to local")
	}
	s.Conf[framework] = "yarn"
	var streaming []Resource
	if jar := s.Installation.Jar; jar != "" && s.Tool().ShareLib != "" { // Tasks have MapReduce itself, but not its tools.
		streaming = append(streaming, Resource{Source: dfs.LocalPath(jar), Name: filepath.Base(jar)})
	}
	s.distribute(streaming...)
	s.takeOverRetry(s.Conf, "mapreduce.am.max-attempts")
	return s.WriteFile(jobFile, MarshalConf(s.Conf))
}
