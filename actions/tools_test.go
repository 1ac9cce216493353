package actions_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/actiontest"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/launcher"
)

// toolXML returns an action of one of the types that have a schema of their own.
func toolXML(name, body string) string {
	return fmt.Sprintf(`<%s xmlns="uri:oozie:%[1]s-action:1.0">%s</%[1]s>`, name, body)
}

func propertyXML(name, value string) string {
	return "<configuration><property><name>" + name + "</name><value>" + value + "</value></property></configuration>"
}

func describeTool(t *testing.T, xml string) *actions.Program {
	t.Helper()
	work, err := actiontest.New().Describe(t.Context(), xml)
	require.NoError(t, err)
	return work.Main
}

func TestEachToolsCommand(t *testing.T) {
	for xml, want := range map[string]string{
		toolXML("spark", `<master>yarn</master><mode>cluster</mode><name>a b</name><class>C</class><jar>j.jar</jar><spark-opts>--conf "a=b c"</spark-opts><arg>--x</arg>`): "org.apache.spark.deploy.SparkSubmit|--master=yarn|--deploy-mode=cluster|--name=a b|--class=C|--conf=a=b c|j.jar|--x",
		toolXML("hive", `<script>q/s.hql</script><param>a=b c</param><argument>-v</argument>`):                                                                             "org.apache.hadoop.hive.cli.CliDriver|-f|s.hql|--hivevar|a=b c|-v",
		toolXML("hive2", `<jdbc-url>jdbc:hive2://h</jdbc-url><password>pw</password><query>select 1</query>`):                                                              "org.apache.hive.beeline.BeeLine|-u|jdbc:hive2://h|-n|" + dfstest.User + "|-w|howdah-password|-d|org.apache.hive.jdbc.HiveDriver|-f|howdah-query.hql",
		toolXML("sqoop", `<command>sqoop import --password pw -m 1</command>`):                                                                                             "org.apache.sqoop.Sqoop|import|--password|****|-m|1",
		toolXML("sqoop", propertyXML("oozie.action.sqoop.shellsplitter", "true")+`<command>eval -e a\ b "c"</command>`):                                                    "org.apache.sqoop.Sqoop|eval|-e|a b|c",
		toolXML("distcp", `<java-opts>-Xmx1g</java-opts><arg>/a</arg><arg>/b</arg>`):                                                                                       "-Xmx1g|org.apache.hadoop.tools.DistCp|/a|/b",
		`<pig><script>s.pig#t.pig</script><param>a=b</param><argument>-x</argument></pig>`:                                                                                 "org.apache.pig.Main|-verbose|-file|t.pig|-param|a=b|-x",
		`<map-reduce/>`: "org.apache.hadoop.mapred.JobClient|-submit|howdah-job.xml",
	} {
		assert.Equal(t, "java|-Dhadoop.root.logger=INFO,console|"+want, strings.Join(describeTool(t, xml).Summary(), "|"))
	}
}

func TestWhatToolsRefuse(t *testing.T) {
	for xml, want := range map[string][2]string{
		toolXML("hive", `<query>q</query><argument>--hiveconf</argument>`):                                    {"JA018", "--hiveconf is not supported"},
		toolXML("hive", `<query>q</query><param>=x</param>`):                                                  {"JA018", "not an assignment"},
		toolXML("hive2", `<jdbc-url>u</jdbc-url><query>q</query><argument>-p</argument>`):                     {"JA018", "-p is not supported"},
		toolXML("hive2", `<jdbc-url/><query>q</query>`):                                                       {"JA010", "<jdbc-url> is empty"},
		toolXML("spark", `<master>local</master><name>n</name><jar/>`):                                        {"JA010", "<jar>"},
		toolXML("sqoop", propertyXML("oozie.action.sqoop.shellsplitter", "true")+`<command>eval "</command>`): {"SQOOP002", "cannot be split"},
		`<pig><script>s</script><argument>-e</argument></pig>`:                                                {"JA018", "-e is not supported"},
		`<map-reduce><config-class>C</config-class></map-reduce>`:                                             {"E0723", "<config-class>"},
		`<map-reduce><pipes/></map-reduce>`:                                                                   {"E0723", "<pipes>"},
	} {
		_, err := actiontest.New().Describe(t.Context(), xml)
		coded, ok := errors.AsType[*actions.Error](err)
		require.True(t, ok, "%s: %v", xml, err)
		assert.Equal(t, want[0], coded.Code, xml)
		assert.Contains(t, coded.Error(), want[1])
	}
}

func TestAScriptIsShippedUnlessAFileHasItsName(t *testing.T) {
	for body, want := range map[string]string{
		`<script>q/s.hql</script>`:                      "/app/q/s.hql",
		`<script>s.hql</script><file>/x/y#s.hql</file>`: "/x/y",
	} {
		resources := describeTool(t, toolXML("hive", body)).Resources
		require.Len(t, resources, 1)
		assert.Equal(t, [2]string{want, "s.hql"}, [2]string{resources[0].Source.Name, resources[0].Name})
	}
}

func TestTheFirstFileOfANameIsTaken(t *testing.T) {
	program := describeTool(t, toolXML("hive", `<query>q</query><file>a/x</file><file>b/x</file><file>a/x</file><file>c#y</file><archive>d.zip#y</archive>`))
	var sources []string
	for _, r := range program.Resources {
		sources = append(sources, r.Source.Name)
	}
	assert.Equal(t, []string{"/app/d.zip", "/app/a/x"}, sources)
	require.Len(t, program.Warnings, 2)
	assert.Contains(t, program.Warnings[0], "/app/b/x is left out")
}

func TestStreamingSetsDefaultsThatTheActionOverrides(t *testing.T) {
	conf := describeTool(t, `<map-reduce><streaming><mapper>cat -n</mapper><record-reader-mapping>begin=a</record-reader-mapping><env>A=1</env><env>B=2</env></streaming>`+
		propertyXML("mapred.input.format.class", "Mine")+`</map-reduce>`).Conf
	assert.Subset(t, conf, map[string]string{
		"stream.map.streamprocessor": "cat -n", "stream.recordreader.begin": "a", "stream.addenvironment": "A=1 B=2",
		"mapred.input.format.class": "Mine", "mapred.mapper.class": "org.apache.hadoop.streaming.PipeMapper",
	})
	assert.NotContains(t, conf, "stream.reduce.streamprocessor")
}

const sharedRoot = "/user/oozie/share/lib/lib_20240101000000/"

// echoKit has a sharelib, and in place of Java a script that prints its arguments, its
// class path and the files that were generated for it.
func echoKit(t *testing.T, files dfstest.Tree) *actiontest.Kit {
	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, "bin"), 0o700))
	script := "#!/bin/sh\nprintf 'arg %s\\n' \"$@\"\necho \"$CLASSPATH\" | tr : '\\n'\necho \"url $BEELINE_URL_HOWDAH\"\ncat howdah-* *-site.xml\nexit 0\n"
	require.NoError(t, os.WriteFile(filepath.Join(home, "bin", "java"), []byte(script), 0o700))
	t.Setenv("JAVA_HOME", home)
	t.Setenv("PATH", "/usr/bin:/bin")
	for _, name := range []string{"HADOOP_HOME", "HADOOP_CLASSPATH", "SPARK_HOME", "PIG_HOME"} {
		t.Setenv(name, home)
	}
	kit := actiontest.New()
	kit.Properties["oozie.use.system.libpath"] = "true"
	kit.HDFS.Seed(files)
	return kit
}

func printed(t *testing.T, kit *actiontest.Kit, xml string) []string {
	t.Helper()
	result, err := kit.Run(t.Context(), xml)
	require.NoError(t, err)
	require.Equal(t, launcher.Succeeded, result.Outcome, result.Message)
	return strings.Split(result.Stdout, "\n")
}

func TestTheShareLibIsChosenAsInOozie(t *testing.T) {
	kit := echoKit(t, dfstest.Tree{
		"/user/oozie/share/lib/lib_20230101000000/pig/pig-1.jar": "", "/app/s": "", "/app/own.jar": "",
		sharedRoot + "pig/pig-2.jar": "", sharedRoot + "pig/sub/guava.jar": "", sharedRoot + "pig/own.jar": "", sharedRoot + "extra/guava.jar": "",
	})
	jars := func(configuration string) (jars []string) {
		for _, line := range printed(t, kit, "<pig>"+configuration+"<script>s</script><file>own.jar</file></pig>") {
			if strings.HasSuffix(line, ".jar") && !strings.Contains(line, "=") {
				jars = append(jars, line[strings.LastIndex(line[:min(len(line), len(".sharelib/0/"))], "/")+1:])
			}
		}
		return jars
	}
	assert.Equal(t, []string{"own.jar", "pig/pig-2.jar", "pig/sub/guava.jar"}, jars(""))
	kit.Properties["oozie.action.sharelib.for.pig"] = "extra, absent,pig"
	assert.Equal(t, []string{"own.jar", "extra/guava.jar", "pig/pig-2.jar"}, jars(""))
	assert.Equal(t, []string{"own.jar", "pig/pig-2.jar", "pig/sub/guava.jar"}, jars(propertyXML("oozie.launcher.sharelib", "pig")))
	assert.Equal(t, []string{"own.jar", "pig/pig-2.jar"}, jars(propertyXML("oozie.action.sharelib.for.pig.exclude", ".*/guava.*")))
}

func TestAMissingToolIsNamedWithNothingDeleted(t *testing.T) {
	kit := echoKit(t, dfstest.Tree{"/data/out/kept": "", "/app/s": ""})
	for use, advice := range map[string]string{"true": "the setting sharelib", "false": "oozie.use.system.libpath=true"} {
		kit.Properties["oozie.use.system.libpath"] = use
		result, err := kit.Run(t.Context(), `<pig><prepare><delete path="/data/out"/></prepare><script>s</script></pig>`)
		require.NoError(t, err)
		assert.Regexp(t, "cannot find Pig .*PIG_HOME.*"+advice, result.Message)
		assert.Empty(t, result.Events)
	}
}

func TestSparkOnYARNGetsItsFilesAndNoRetryOfItsOwn(t *testing.T) {
	kit := echoKit(t, dfstest.Tree{
		sharedRoot + "spark/spark-core_2.12-3.jar": "", sharedRoot + "spark/scala.jar": "", "/app/j.jar": "", "/app/a b": "", "/app/x.zip": "", "/app/mine": "",
		sharedRoot + "spark/spark-defaults.conf": "spark.a default\nspark.b default\nspark.driver.extraJavaOptions -Dsite",
	})
	spark := func(prepare, options string) []string {
		return printed(t, kit, toolXML("spark", prepare+`<master>yarn-cluster</master><name>n</name><jar>j.jar</jar><spark-opts>`+options+
			`</spark-opts><arg>x y</arg><file>j.jar</file><file>a b#ab</file><file>mine</file>`))
	}
	const prepare, once = `<prepare><delete path="/data/out"/></prepare>`, "spark.yarn.maxAppAttempts=1"
	lines := spark(prepare, "--conf spark.b=own --conf spark.driver.extraJavaOptions=-Down --files /other/mine --conf spark.s3.secret.key=sesame")
	assert.Subset(t, lines, []string{
		once, "spark.a=default", "spark.b=own", "spark.driver.extraJavaOptions=-Dsite -Down", "spark.s3.secret.key=****",
		"arg yarn", "arg cluster", "arg " + actiontest.NameNode + "/app/j.jar", "arg x y",
	})
	text := strings.ReplaceAll(strings.Join(lines, "\n"), `\`, "")
	assert.Regexp(t, `(?m)^spark.yarn.dist.files=/other/mine,file:\S+#hive-site.xml,\S+/app/a%20b#ab,\S+#scala.jar,\S+#spark-defaults.conf$`, text)
	assert.Regexp(t, `(?m)^spark.yarn.jars=\S+/spark-core_2.12-3.jar$`, text)
	assert.NotRegexp(t, `arg .*(secret|\*\*\*\*)`, text)

	assert.NotContains(t, spark("", ""), once)
	assert.Contains(t, spark(prepare, "--conf spark.yarn.maxAppAttempts=3"), "spark.yarn.maxAppAttempts=3")
}

func TestPasswordsStayOffTheCommandLine(t *testing.T) {
	kit := echoKit(t, dfstest.Tree{sharedRoot + "sqoop/sqoop-1.jar": "", sharedRoot + "hive2/hive-beeline-1.jar": ""})
	for xml, want := range map[string][]string{
		toolXML("sqoop", `<command>import --connect jdbc:oracle:thin:me/sesame@db --password pw</command>`):             {`"jdbc:oracle:thin:me/****@db"`, `"pw"`},
		toolXML("hive2", `<jdbc-url>jdbc:hive2://h/;password=sesame</jdbc-url><password>pw</password><query>q</query>`): {"url jdbc:hive2://h/;password=****", "pwq"},
	} {
		lines := printed(t, kit, xml)
		assert.Subset(t, lines, want)
		assert.NotRegexp(t, `(?m)^arg (.*(sesame|\*\*\*\*)|pw$)`, strings.Join(lines, "\n"))
	}
}

func TestSecretsAmongSparksJavaOptionsAreKnown(t *testing.T) {
	program := describeTool(t, toolXML("spark", `<master>local</master><name>n</name><jar>j</jar>`+
		`<spark-opts>--conf "spark.executor.extraJavaOptions=-Dapi.key=first -Dplain=shown" --driver-java-options -Xmx1g -Dauth.token=second</spark-opts>`))
	assert.ElementsMatch(t, []string{"first", "second"}, program.Secrets)
}

func TestBeelineGetsOnlyTheActionsOwnPasswordFile(t *testing.T) {
	for _, own := range []string{"-w|mine", "--password-file|mine", "--password-file=mine"} {
		arguments := "<argument>" + strings.ReplaceAll(own, "|", "</argument><argument>") + "</argument>"
		program := describeTool(t, toolXML("hive2", `<jdbc-url>u</jdbc-url><query>q</query>`+arguments))
		assert.Equal(t, "-u|u|-n|"+dfstest.User+"|-d|org.apache.hive.jdbc.HiveDriver|-f|howdah-query.hql|"+own, strings.Join(program.Args, "|"))
	}
}

func TestDistCpGetsItsKeysFromAFile(t *testing.T) {
	kit := echoKit(t, dfstest.Tree{sharedRoot + "distcp/hadoop-distcp-3.jar": ""})
	text := strings.Join(printed(t, kit, toolXML("distcp",
		`<arg>-Dfs.s3a.secret.key=sesame</arg><arg>-D</arg><arg>a=b</arg><arg>-D</arg><arg>fs.s3a.access.key=k=1</arg><arg>-Dc=d</arg><arg>/a</arg><arg>/b</arg>`)), "|")
	assert.Contains(t, text, "DistCp|arg -conf|arg howdah-distcp.xml|arg -D|arg a=b|arg -Dc=d|arg /a|arg /b|")
	assert.Regexp(t, `fs.s3a.access.key</name>[| ]*<value>k=1<.*fs.s3a.secret.key</name>[| ]*<value>\*{4}<`, text)
}

func TestASqoopQueryOfSeveralLinesMayNameThePassword(t *testing.T) {
	kit := echoKit(t, dfstest.Tree{sharedRoot + "sqoop/sqoop-1.jar": ""})
	lines := printed(t, kit, toolXML("sqoop", "<arg>eval</arg><arg>--password</arg><arg>sales</arg><arg>--query</arg><arg>select 1\nfrom sales.t</arg>"))
	assert.Contains(t, strings.Join(lines, "|"), "arg --password|arg --options-file|arg howdah-option-2|arg --query|arg select 1|from ****.t|")
}

func TestAnActionsOwnLibPathComesBetweenItsFilesAndTheShareLib(t *testing.T) {
	kit := echoKit(t, dfstest.Tree{
		"/app/own.jar": "file", "/libs/own.jar": "", "/libs/guava.jar": "", "/libs/sub/deep.jar": "", "/one/driver.jar": "",
		sharedRoot + "sqoop/sqoop-1.jar": "", sharedRoot + "sqoop/guava.jar": "",
	})
	libPath := propertyXML("oozie.launcher.oozie.libpath", "/libs, /absent,,/one/driver.jar")
	text := strings.Join(printed(t, kit, toolXML("sqoop", libPath+`<command>version</command><file>own.jar</file>`)), "|")
	assert.Contains(t, text, "|own.jar|guava.jar|driver.jar|.sharelib/0/sqoop/sqoop-1.jar|")
	assert.Regexp(t, `<value>[^,<]+/app/own.jar#own.jar,[^,]+/libs/guava.jar#guava.jar,[^,]+/one/driver.jar#driver.jar,[^,]+#sqoop-1.jar<`, text)
}

func TestASandboxRefusesTools(t *testing.T) {
	site := actions.Site{Sandbox: "/sandbox"}
	require.ErrorContains(t, describeTool(t, `<map-reduce/>`).CheckSite(site), "MapReduce would reach the real cluster")
	assert.NoError(t, describeTool(t, `<java><main-class>Mine</main-class></java>`).CheckSite(site))
}
