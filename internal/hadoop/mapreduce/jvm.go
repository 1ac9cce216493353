package mapreduce

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// leanJVM starts quickly, and does not reserve the gigabyte of address space for
// classes that YARN's virtual-memory check would count.
const (
	leanJVM   = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:CompressedClassSpaceSize=64m -XX:ReservedCodeCacheSize=48m"
	masterJVM = leanJVM + " -Xmx384m"
	taskJVM   = leanJVM + " -Xmx192m"
)

const (
	keyClassPath = "mapreduce.application.classpath"
	keyFramework = "mapreduce.application.framework.path"
)

// Framework returns the archive in which a site ships MapReduce to its nodes,
// and the link that it must have in [StreamingJob.Files]. Both are "" if the nodes have it installed.
func Framework(site hadoop.Conf) (link, uri string, err error) {
	value := site.First(keyFramework)
	if value == "" {
		return "", "", nil
	}
	archive, err := qualify(site, keyFramework, value)
	if err != nil {
		return "", "", err
	}
	link, archive.Fragment = cmp.Or(archive.Fragment, path.Base(archive.Path)), ""
	return link, archive.String(), nil
}

func (j StreamingJob) frameworkLink(site hadoop.Conf) (string, error) {
	link, uri, err := Framework(site)
	if link != "" && !j.Files[link].Archive {
		return "", fmt.Errorf("the site sets %s, so the job's files must include the archive %s as %s", keyFramework, uri, link)
	}
	return link, err
}

func masterCommand(site hadoop.Conf) string {
	return strings.Join([]string{
		"$JAVA_HOME/bin/java", "-Djava.io.tmpdir=$PWD/tmp", "-Dlog4j.configuration=container-log4j.properties",
		"-Dyarn.app.container.log.dir=" + yarn.LogDir, "-Dyarn.app.container.log.filesize=0",
		"-Dhadoop.root.logger=INFO,CLA", "-Dhadoop.root.logfile=syslog",
		site.First("yarn.app.mapreduce.am.admin-command-opts"), masterJVM,
		"org.apache.hadoop.mapreduce.v2.app.MRAppMaster", "1>" + yarn.LogDir + "/stdout", "2>" + yarn.LogDir + "/stderr",
	}, " ")
}

// moduleOptions let the master run on Java 17. They go in a variable that Java 8 ignores.
const moduleOptions = "--add-opens=java.base/java.lang=ALL-UNNAMED " +
	"--add-exports=java.base/sun.net.dns=ALL-UNNAMED --add-exports=java.base/sun.net.util=ALL-UNNAMED"

var assignment = regexp.MustCompile(`(?:^|,)\s*([A-Za-z_]\w*)=([^,]*)`)

// masterEnv follows the Java client: a list of assignments, then one property per variable, the admin's last.
func masterEnv(site hadoop.Conf) map[string]string {
	env := map[string]string{
		"SHELL": cmp.Or(site.First("mapreduce.admin.user.shell"), "/bin/bash"), "LD_LIBRARY_PATH": "$PWD", "JDK_JAVA_OPTIONS": moduleOptions,
	}
	classPath := []string{"$PWD"}
	if site.First(keyFramework) == "" {
		classPath = append(classPath, yarnClassPath(site)...)
	}
	env["CLASSPATH"] = strings.Join(slices.Concat(classPath, mapReduceClassPath(site), []string{"$PWD/*"}), ":")
	set := func(name, value string) {
		if name == "CLASSPATH" || name == "LD_LIBRARY_PATH" {
			value = env[name] + ":" + value
		}
		env[name] = strings.TrimSpace(value)
	}
	for _, setting := range []string{"yarn.app.mapreduce.am.env", "yarn.app.mapreduce.am.admin.user.env"} {
		for _, match := range assignment.FindAllStringSubmatch(site.Get(setting), -1) {
			set(match[1], match[2])
		}
		for key, value := range site.All() {
			if name, ok := strings.CutPrefix(key, setting+"."); ok {
				set(name, value)
			}
		}
	}
	return env
}

func yarnClassPath(site hadoop.Conf) []string {
	if entries := site.List("yarn.application.classpath"); len(entries) > 0 {
		return entries
	}
	return slices.Concat([]string{"$HADOOP_CONF_DIR"},
		jarsOf("$HADOOP_COMMON_HOME", "common"), jarsOf("$HADOOP_HDFS_HOME", "hdfs"), jarsOf("$HADOOP_YARN_HOME", "yarn"))
}

// mapReduceClassPath returns the site's class path, and after it the places of the streaming jar.
func mapReduceClassPath(site hadoop.Conf) []string {
	const commonHome, tools = "$HADOOP_COMMON_HOME", "/share/hadoop/tools/lib/*"
	entries := strings.Fields(strings.NewReplacer(",", " ", ":", " ").Replace(site.Get(keyClassPath)))
	if len(entries) == 0 {
		// A stock NodeManager passes on the second variable, but not the first.
		entries = append(jarsOf("$HADOOP_MAPRED_HOME", "mapreduce"), jarsOf(commonHome, "mapreduce")...)
	}
	for _, entry := range append(slices.Clone(entries), jarsOf(commonHome, "mapreduce")...) {
		if home, _, ok := strings.Cut(entry, "/share/hadoop/mapreduce/"); ok && !slices.Contains(entries, home+tools) {
			entries = append(entries, home+tools)
		}
	}
	return entries
}

func jarsOf(home, part string) []string {
	return []string{home + "/share/hadoop/" + part + "/*", home + "/share/hadoop/" + part + "/lib/*"}
}
