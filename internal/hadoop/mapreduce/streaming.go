// Package mapreduce builds a MapReduce job without Hadoop's Java client, and
// reads a job's counters and attempts. It leaves all file I/O to its caller.
package mapreduce

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// The sizes that a [StreamingJob] asks for. Each passes YARN's virtual-memory
// check at the stock ratio of 2.1.
const (
	// MasterMemoryMB is the size of the job's application master.
	MasterMemoryMB = 1024
	// DefaultMapMemoryMB holds one Go program and a few small children.
	DefaultMapMemoryMB = 1024
	// TaskOverheadMB is added for the JVM that runs the command.
	TaskOverheadMB = 512
)

// StreamingJob is a map-only job whose single task runs a command. The task is
// never run twice at once by speculation, and never times out. The command gets
// an empty stdin; its stdout is dropped, and "reporter:" lines on its stderr
// become counters and status. An exit status other than 0 fails the task's attempt.
//
// To run one: write the files of [StreamingJob.Stage], then submit
// [StreamingJob.Submission]. The master removes the staging folder, unless the job is killed.
type StreamingJob struct {
	// ID is the application's, from [yarn.Client.NewApplication], and User is who submits it.
	ID, User string
	// These are as in [yarn.Submission].
	Name, Queue        string
	Priority           int
	Tags               []string
	ViewACL, ModifyACL string
	// Command is a program and its arguments, which no shell sees. A program in Files is named by its link.
	Command []string
	// MapMemoryMB is the memory for the command itself; 0 is [DefaultMapMemoryMB].
	MapMemoryMB, MapCores int
	// Files are linked into the task's working folder. They must include the [Framework], if there is one.
	Files map[string]yarn.LocalResource
	// MaxAttempts limits the task's failed attempts, and also the master's; 0 leaves both to the site.
	MaxAttempts int
}

// TaskMemoryMB returns the size of the task's container.
func (j StreamingJob) TaskMemoryMB() int {
	return cmp.Or(j.MapMemoryMB, DefaultMapMemoryMB) + TaskOverheadMB
}

// JobID returns the id of the MapReduce job that an application runs.
func JobID(applicationID string) string {
	return strings.Replace(applicationID, "application_", "job_", 1)
}

// Staging is a folder that the job's user must write before the job is submitted.
type Staging struct {
	// Dir is the folder's URI. DirMode is for it, and for its parent and grandparent if they are missing.
	Dir     string
	DirMode fs.FileMode
	// Files is keyed by name.
	Files map[string]File
}

// File is a file of a [Staging].
type File struct {
	Content []byte
	Mode    fs.FileMode
}

// Written is what the file system says of a [File] after it was closed.
type Written struct {
	Size    int64
	ModTime time.Time
}

// The files of a staging folder.
const (
	fileConf      = "job.xml"
	fileSplits    = "job.split"
	fileSplitInfo = "job.splitmetainfo"
	fileInput     = "input"
)

const (
	keyStagingRoot     = "yarn.app.mapreduce.am.staging-dir"
	defaultStagingRoot = "/tmp/hadoop-yarn/staging"
)

// StagingDir returns the URI of a job's staging folder. The master works out the same one for itself.
func StagingDir(site hadoop.Conf, user, applicationID string) (string, error) {
	dir, err := stagingDir(site, user, applicationID)
	return dir.String(), err
}

func stagingDir(site hadoop.Conf, user, applicationID string) (url.URL, error) {
	if !fs.ValidPath(user) || user == "." || strings.Contains(user+applicationID, "/") || !strings.HasPrefix(applicationID, "application_") {
		return url.URL{}, fmt.Errorf("a MapReduce job needs a user and an application id, not %q and %q", user, applicationID)
	}
	dir, err := qualify(site, keyStagingRoot, cmp.Or(site.First(keyStagingRoot), defaultStagingRoot))
	dir.Path = path.Join(dir.Path, user, ".staging", JobID(applicationID))
	return dir, err
}

// qualify completes the path in a setting with the default file system.
func qualify(site hadoop.Conf, key, value string) (url.URL, error) {
	uri, err := url.Parse(value)
	base, baseErr := url.Parse(site.First("fs.defaultFS", "fs.default.name"))
	if errors.Join(err, baseErr) != nil || !path.IsAbs(uri.Path) || cmp.Or(uri.Scheme, base.Scheme) == "" {
		return url.URL{}, fmt.Errorf("%s is %q, which is not an absolute path on a known file system; correct it, or set fs.defaultFS", key, value)
	}
	if uri.Scheme == "" || uri.Scheme == base.Scheme {
		uri.Scheme, uri.Host = base.Scheme, cmp.Or(uri.Host, base.Host)
	}
	return *uri, nil
}

// Stage returns the job's staging folder and its files.
func (j StreamingJob) Stage(site hadoop.Conf) (Staging, error) {
	dir, err := stagingDir(site, j.User, j.ID)
	if err != nil {
		return Staging{}, err
	}
	// The task's files go through a shell like a master's.
	if err := (yarn.Submission{ID: j.ID, Tags: j.Tags, LocalResources: j.Files}).Check(); err != nil {
		return Staging{}, err
	}
	conf, err := j.conf(site, dir)
	if err != nil {
		return Staging{}, err
	}
	splits, info := oneSplit(hadoopPath(dir) + "/" + fileInput)
	const mode = 0o644
	return Staging{Dir: dir.String(), DirMode: 0o700, Files: map[string]File{
		fileConf: {conf, mode}, fileSplits: {splits, mode}, fileSplitInfo: {info, mode}, fileInput: {nil, mode},
	}}, nil
}

// hadoopPath writes a URI as Hadoop's Path class reads one: unescaped.
func hadoopPath(uri url.URL) string { return uri.Scheme + "://" + uri.Host + uri.Path }

// oneSplit returns job.split and job.splitmetainfo for a single empty file.
func oneSplit(input string) (splits, info []byte) {
	const version, count, hosts, start, length = 1, 1, 0, 0, 0
	header := hadoop.Writable("SPL").WithInt(version)
	return header.WithText("org.apache.hadoop.mapred.FileSplit").WithText(input).WithLong(start).WithLong(length),
		hadoop.Writable("META-SPL").WithVLong(version).WithVLong(count).WithVLong(hosts).WithVLong(int64(len(header))).WithVLong(length)
}

// Submission returns the application that runs the job, given each staged file as it was written.
func (j StreamingJob) Submission(site hadoop.Conf, written map[string]Written) (yarn.Submission, error) {
	dir, err := stagingDir(site, j.User, j.ID)
	if err != nil {
		return yarn.Submission{}, err
	}
	files := map[string]yarn.LocalResource{}
	for _, link := range []string{fileConf, "jobSubmitDir/" + fileSplits, "jobSubmitDir/" + fileSplitInfo} {
		name := path.Base(link)
		file, ok := written[name]
		if !ok {
			return yarn.Submission{}, fmt.Errorf("the size and time of the staged %s are missing", name)
		}
		files[link] = yarn.LocalResource{URI: dir.String() + "/" + name, Size: file.Size, ModTime: file.ModTime}
	}
	link, err := j.frameworkLink(site)
	if err != nil {
		return yarn.Submission{}, err
	}
	if link != "" {
		files[link] = j.Files[link]
	}
	return yarn.Submission{
		ID: j.ID, Name: j.Name, Type: "MAPREDUCE", Queue: j.Queue, Priority: j.Priority, MaxAttempts: j.MaxAttempts,
		Resources: yarn.Resources{MemoryMB: MasterMemoryMB, Cores: 1}, Tags: j.Tags, ViewACL: j.ViewACL, ModifyACL: j.ModifyACL,
		Command: masterCommand(site), ExpandedEnv: masterEnv(site), LocalResources: files,
	}, nil
}
