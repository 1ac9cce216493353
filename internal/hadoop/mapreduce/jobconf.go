package mapreduce

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// noTimeout is ten years. Hadoop documents 0 for this, but TaskHeartbeatHandler
// raises that to twice the interval of progress reports: one second here.
const noTimeout = "315360000000"

// oneTaskJob holds the properties that every [StreamingJob] has, whatever the site says.
var oneTaskJob = map[string]string{
	"mapreduce.framework.name":        "yarn",
	"hadoop.http.filter.initializers": "org.apache.hadoop.yarn.server.webproxy.amfilter.AmFilterInitializer",

	"mapreduce.job.maps":            "1",
	"mapreduce.job.reduces":         "0",
	"mapreduce.job.ubertask.enable": "false", // it would allow the task a single attempt
	"mapreduce.map.speculative":     "false",
	"mapreduce.reduce.speculative":  "false",
	"mapreduce.task.timeout":        noTimeout,

	"mapreduce.map.failures.maxpercent":                     "0",
	"mapreduce.task.progress-report.interval":               "500",
	"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "200",
	"mapreduce.map.java.opts":                               taskJVM,

	"mapred.mapper.new-api":            "false",
	"mapred.mapper.class":              "org.apache.hadoop.streaming.PipeMapper",
	"mapred.map.runner.class":          "org.apache.hadoop.streaming.PipeMapRunner", // it reads the reporter lines of a task without input
	"mapred.input.format.class":        "org.apache.hadoop.mapred.TextInputFormat",
	"mapred.output.format.class":       "org.apache.hadoop.mapred.lib.NullOutputFormat",
	"mapreduce.job.output.key.class":   "org.apache.hadoop.io.Text",
	"mapreduce.job.output.value.class": "org.apache.hadoop.io.Text",

	"stream.non.zero.exit.is.failure": "true",
	"stream.stderr.reporter.prefix":   "reporter:",
	"stream.jobconf.truncate.limit":   "20000", // each property becomes a variable, and exec refuses a huge one
}

// secretKey matches the site's properties that stay out of job.xml, which the
// history server shows and the command finds in its environment.
var secretKey = regexp.MustCompile(`(?i)(password|secret|credential|token|(secret|access|private)[._-]?key)$|account\.key`)

// conf returns job.xml.
func (j StreamingJob) conf(site hadoop.Conf, dir url.URL) ([]byte, error) {
	command, err := streamCommand(j.Command)
	if err != nil {
		return nil, err
	}
	if _, err := j.frameworkLink(site); err != nil {
		return nil, err
	}
	conf := maps.Collect(site.All())
	maps.DeleteFunc(conf, func(key, _ string) bool { return secretKey.MatchString(key) })
	maps.Copy(conf, oneTaskJob)
	conf[keyClassPath] = strings.Join(mapReduceClassPath(site), ",")
	own := map[string]string{
		"stream.map.streamprocessor":   command,
		"mapreduce.job.dir":            hadoopPath(dir),
		"mapreduce.job.user.name":      j.User,
		"mapreduce.job.name":           cmp.Or(j.Name, JobID(j.ID)),
		"mapreduce.job.queuename":      cmp.Or(j.Queue, "default"),
		"mapreduce.job.tags":           strings.Join(j.Tags, ","),
		"mapreduce.job.acl-view-job":   cmp.Or(j.ViewACL, " "),
		"mapreduce.job.acl-modify-job": cmp.Or(j.ModifyACL, " "),
		"mapreduce.map.memory.mb":      strconv.Itoa(j.TaskMemoryMB()),
		"mapreduce.map.cpu.vcores":     strconv.Itoa(max(j.MapCores, 1)),
	}
	if j.MaxAttempts > 0 {
		own["mapreduce.map.maxattempts"] = strconv.Itoa(j.MaxAttempts)
		own["mapreduce.am.max-attempts"] = strconv.Itoa(j.MaxAttempts)
	}
	addCache(own, j.Files)
	for key, value := range own {
		// Hadoop would expand a variable, and has no escape for one.
		conf[key] = strings.ReplaceAll(value, "${", "$ {")
	}
	return marshalConf(conf)
}

// streamCommand encodes a command for Hadoop Streaming, which splits it at
// spaces outside quotes and knows no escapes.
func streamCommand(command []string) (string, error) {
	if len(command) == 0 {
		return "", errors.New("a streaming job needs a command")
	}
	words := make([]string, len(command))
	for i, word := range command {
		quote := `"`
		if strings.Contains(word, quote) {
			quote = "'"
		}
		if word == "" || strings.Contains(word, quote) {
			return "", fmt.Errorf("word %d of the command is empty or holds both kinds of quote, which Hadoop Streaming cannot pass on", i+1)
		}
		words[i] = quote + word + quote
	}
	return url.QueryEscape(strings.Join(words, " ")), nil
}

// addCache describes files in the parallel lists of Hadoop's distributed cache.
func addCache(conf map[string]string, files map[string]yarn.LocalResource) {
	add := func(key, item string) { conf[key] = strings.TrimPrefix(conf[key]+","+item, ",") }
	for _, link := range slices.Sorted(maps.Keys(files)) {
		file, key := files[link], "mapreduce.job.cache.files"
		if file.Archive {
			key = "mapreduce.job.cache.archives"
		}
		add(key, strings.ReplaceAll(file.URI+"#"+(&url.URL{Fragment: link}).EscapedFragment(), ",", "%2C"))
		add(key+".timestamps", strconv.FormatInt(file.ModTime.UnixMilli(), 10))
		add(key+".filesizes", strconv.FormatInt(file.Size, 10))
		add(key+".visibilities", strconv.FormatBool(file.Visibility == yarn.Public))
	}
}

func marshalConf(conf map[string]string) ([]byte, error) {
	type property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	var document struct {
		XMLName    xml.Name   `xml:"configuration"`
		Properties []property `xml:"property"`
	}
	for _, key := range slices.Sorted(maps.Keys(conf)) {
		document.Properties = append(document.Properties, property{key, conf[key]})
	}
	body, err := xml.MarshalIndent(document, "", "  ")
	return append([]byte(xml.Header), body...), err
}
