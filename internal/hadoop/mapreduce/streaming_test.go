package mapreduce_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// These tests cover sites that are laid out unlike the test cluster.

const tenYears = "315360000000"

func someJob() mapreduce.StreamingJob {
	return mapreduce.StreamingJob{ID: "application_1_0002", User: "ada", Command: []string{"true"}}
}

func siteWith(properties map[string]string) hadoop.Conf {
	properties["fs.defaultFS"] = "hdfs://nn"
	return hadoop.NewConf(properties)
}

// build returns a job's job.xml as Hadoop would read it, and its submission.
func build(t *testing.T, job mapreduce.StreamingJob, site hadoop.Conf) (hadoop.Conf, yarn.Submission) {
	t.Helper()
	staging, err := job.Stage(site)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "core-site.xml"), staging.Files["job.xml"].Content, 0o600))
	conf, err := hadoop.LoadConf(dir)
	require.NoError(t, err)
	written := map[string]mapreduce.Written{}
	for name := range staging.Files {
		written[name] = mapreduce.Written{ModTime: time.UnixMilli(1)}
	}
	submission, err := job.Submission(site, written)
	require.NoError(t, err)
	require.NoError(t, submission.Check())
	return conf, submission
}

func TestStockSite(t *testing.T) {
	conf, submission := build(t, someJob(), siteWith(map[string]string{
		"mapreduce.map.speculative": "true", "mapreduce.job.ubertask.enable": "true", "mapreduce.task.timeout": "5", "dfs.replication": "2",
		"fs.s3a.secret.key": "hunter2", "javax.jdo.option.ConnectionPassword": "hunter2", "fs.azure.account.key.a": "hunter2",
		"yarn.app.mapreduce.am.env": "HADOOP_MAPRED_HOME=${HADOOP_HOME}, A=b", "yarn.app.mapreduce.am.admin.user.env.LD_LIBRARY_PATH": "/native",
	}))
	for key, want := range map[string]string{
		"mapreduce.job.dir": "hdfs://nn/tmp/hadoop-yarn/staging/ada/.staging/job_1_0002", "dfs.replication": "2",
		"mapreduce.map.speculative": "false", "mapreduce.job.ubertask.enable": "false", "mapreduce.task.timeout": tenYears,
	} {
		assert.Equal(t, want, conf.Get(key), key)
	}
	for key, value := range conf.All() {
		assert.NotContains(t, value, "hunter2", key)
	}
	env := submission.ExpandedEnv
	assert.Equal(t, []string{"${HADOOP_HOME}", "b", "$PWD:/native"}, []string{env["HADOOP_MAPRED_HOME"], env["A"], env["LD_LIBRARY_PATH"]})
	tools := []string{"$HADOOP_MAPRED_HOME/share/hadoop/tools/lib/*", "$HADOOP_COMMON_HOME/share/hadoop/tools/lib/*"}
	assert.Subset(t, conf.List("mapreduce.application.classpath"), tools)
	assert.Subset(t, strings.Split(env["CLASSPATH"], ":"), append(tools, "$HADOOP_CONF_DIR", "$HADOOP_YARN_HOME/share/hadoop/yarn/*"))
}

func TestSiteWithAFrameworkArchive(t *testing.T) {
	site, job := siteWith(map[string]string{
		"mapreduce.application.framework.path": "/apps/mr.tar.gz#mr",
		"mapreduce.application.classpath":      "$PWD/mr/hadoop/share/hadoop/mapreduce/*:/etc/hadoop/conf",
	}), someJob()
	_, err := job.Stage(site)
	require.ErrorContains(t, err, "must include the archive hdfs://nn/apps/mr.tar.gz as mr")

	link, uri, err := mapreduce.Framework(site)
	require.NoError(t, err)
	job.Files = map[string]yarn.LocalResource{link: {URI: uri, Archive: true}}
	conf, submission := build(t, job, site)
	assert.Equal(t, "hdfs://nn/apps/mr.tar.gz#mr", conf.Get("mapreduce.job.cache.archives"))
	assert.Equal(t, job.Files[link], submission.LocalResources["mr"])
	assert.Contains(t, submission.ExpandedEnv["CLASSPATH"], ":$PWD/mr/hadoop/share/hadoop/tools/lib/*:")
	assert.NotContains(t, submission.ExpandedEnv["CLASSPATH"], "HADOOP_YARN_HOME")
}

func TestJobsThatAreRefused(t *testing.T) {
	for want, change := range map[string]func(*mapreduce.StreamingJob){
		"needs a command":     func(j *mapreduce.StreamingJob) { j.Command = nil },
		"both kinds of quote": func(j *mapreduce.StreamingJob) { j.Command = []string{`'"`} },
		`not ".."`:            func(j *mapreduce.StreamingJob) { j.User = ".." },
		"cannot safely link": func(j *mapreduce.StreamingJob) {
			j.Files = map[string]yarn.LocalResource{"$(id)": {URI: "hdfs://nn/a"}}
		},
	} {
		job := someJob()
		change(&job)
		_, err := job.Stage(siteWith(map[string]string{}))
		require.ErrorContains(t, err, want)
	}
	_, err := someJob().Stage(hadoop.Conf{})
	require.ErrorContains(t, err, "set fs.defaultFS")
}

func FuzzJobNameStaysInItsProperty(f *testing.F) {
	f.Add("</value></property><property><name>mapreduce.task.timeout</name><value>1")
	f.Add("$${mapreduce.job.user.name}\x00")
	f.Fuzz(func(t *testing.T, name string) {
		job := someJob()
		job.Name, job.User = name, "u5er-of-the-job"
		conf, _ := build(t, job, siteWith(map[string]string{}))
		assert.Equal(t, tenYears, conf.Get("mapreduce.task.timeout"))
		assert.Equal(t, strings.Contains(name, job.User), strings.Contains(conf.Get("mapreduce.job.name"), job.User))
	})
}
