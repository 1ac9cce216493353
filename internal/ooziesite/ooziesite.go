// Package ooziesite takes over, from a site's oozie-site.xml, the settings that
// change what jobs do, and says which it leaves. The file holds passwords, so no
// report or error made here quotes a value.
package ooziesite

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/mail"
	"github.com/howdah-project/howdah/workflows"
)

// Settings is what a file says. What it does not set is zero, which leaves Howdah's default.
type Settings struct {
	// Site goes into the [workflows.Submission] of each job.
	Site workflows.Site
	// Mail is what the file says of the mail server.
	Mail mail.Settings

	// Each of the file's keys is in one of these sorted lists.
	Taken, Ignored []string
	// Notes say where a key that is taken does not do quite what it does in Oozie.
	Notes []string
}

const (
	nameNodeKey        = "oozie.actions.default.name-node"
	resourceManagerKey = "oozie.actions.default.resource-manager"
	jobTrackerKey      = "oozie.actions.default.job-tracker"
	actionConfKey      = "oozie.service.HadoopAccessorService.action.configurations"
	outputLimitKey     = "oozie.action.max.output.data"
	forkJoinKey        = "oozie.validate.ForkJoin"
	retryMaxKey        = "oozie.service.LiteWorkflowStoreService.user.retry.default"
	retryCapKey        = "oozie.service.LiteWorkflowStoreService.user.retry.max"
	retryIntervalKey   = "oozie.service.LiteWorkflowStoreService.user.retry.inteval" // Oozie's spelling.
	retryPolicyKey     = "oozie.service.LiteWorkflowStoreService.user.retry.policy"
	shareLibKey        = "oozie.service.WorkflowAppService.system.libpath"
	timeZoneKey        = "oozie.processing.timezone"
)

// Load reads an oozie-site.xml, and the folder of action defaults that it names,
// which by default is action-conf beside it.
func Load(file string) (*Settings, error) {
	properties, err := readProperties(file, workflows.ReadConfiguration)
	if err != nil {
		return nil, err
	}
	r := &reader{properties: properties, conf: hadoop.NewConf(maps.Collect(properties.All()))}
	r.Site.NameNode = r.take(nameNodeKey)
	if r.Site.ResourceManager = r.take(resourceManagerKey); r.Site.ResourceManager == "" {
		r.Site.ResourceManager = r.take(jobTrackerKey)
	}
	r.Mail = mail.FromOozie(r.take)
	r.Site.SkipForkJoin = strings.EqualFold(r.take(forkJoinKey), "false")
	r.readRetry()
	r.readTimeZone()
	r.readActionDefaults(filepath.Dir(file))
	if _, ok := r.count(outputLimitKey); ok {
		r.giveEveryAction(outputLimitKey)
	}
	if r.take(shareLibKey) != "" {
		r.giveEveryAction(shareLibKey)
	}
	r.readLibraries()
	if r.err != nil {
		return nil, r.err
	}
	for key := range properties.All() {
		if !slices.Contains(r.Taken, key) {
			r.Ignored = append(r.Ignored, key)
		}
	}
	slices.Sort(r.Taken)
	return &r.Settings, nil
}

func readProperties(file string, parse func(string, []byte) (workflows.Properties, error)) (workflows.Properties, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("read Oozie's settings: %w; check the path, and that this user may read it", err)
	}
	return parse(file, data)
}

// reader keeps its first error.
type reader struct {
	Settings
	properties workflows.Properties
	conf       hadoop.Conf // The same, with variables expanded.
	err        error
}

// take returns a key's trimmed value, and lists the key if the file has it.
func (r *reader) take(key string) string {
	if _, set := r.properties[key]; set {
		r.Taken = append(r.Taken, key)
	}
	return r.conf.First(key)
}

func (r *reader) refuse(key, advice string) {
	r.err = cmp.Or(r.err, fmt.Errorf("%s: %s %s", r.properties[key].Origin, key, advice))
}

// count takes a whole number, and reports whether there is one.
func (r *reader) count(key string) (int, bool) {
	text := r.take(key)
	if text == "" {
		return 0, false
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		r.refuse(key, "is not a count; write a whole number from 0 to 2147483647, with no unit")
	}
	return int(n), err == nil
}

// stockRetryCap is Oozie's. The cap holds for the site's default, and never for an action's own retry-max.
const stockRetryCap = 3

func (r *reader) readRetry() {
	stock := workflows.Retry{Interval: workflows.DefaultRetryInterval}
	retry := stock
	if retry.Max, _ = r.count(retryMaxKey); retry.Max > 0 {
		limit, set := r.count(retryCapKey)
		if !set {
			limit = stockRetryCap
		}
		retry.Max = min(retry.Max, limit)
	}
	if minutes, ok := r.count(retryIntervalKey); ok {
		retry.Interval = min(time.Duration(minutes), math.MaxInt64/time.Minute) * time.Minute
	}
	switch strings.ToLower(r.take(retryPolicyKey)) {
	case "exponential":
		retry.Exponential = true
	case "periodic", "":
	default:
		r.refuse(retryPolicyKey, "is not a policy; write periodic or exponential")
	}
	if retry != stock {
		r.Site.Retry = &retry
	}
	if retry.Max > 0 {
		r.Notes = append(r.Notes, retryMaxKey+": Howdah also retries failures that Oozie's list of error codes leaves out, such as a script's exit status")
	}
}

// offsetZone is the one form that Oozie's DateUtils takes besides UTC.
var offsetZone = regexp.MustCompile(`^GMT([+-]\d{4})$`)

func (r *reader) readTimeZone() {
	name := r.take(timeZoneKey)
	if name == "" || name == "UTC" {
		return
	}
	t, err := time.Parse("-0700", offsetZone.ReplaceAllString(name, "$1"))
	if err != nil || !offsetZone.MatchString(name) {
		r.refuse(timeZoneKey, "is not a zone that Oozie takes; write UTC, or an offset such as GMT+0530")
		return
	}
	_, offset := t.Zone()
	r.Site.ZoneOffset = &offset
}

// giveEveryAction makes a key the weakest of the defaults for every action.
func (r *reader) giveEveryAction(key string) {
	if r.Site.Configuration[workflows.AnyType].Get(key) == "" {
		r.defaultsOf(workflows.AnyType).Set(key, r.conf.First(key), r.properties[key].Origin)
	}
}

func (r *reader) readLibraries() {
	for key, property := range r.properties {
		if key == "oozie.use.system.libpath" || strings.HasPrefix(key, "oozie.action.sharelib.for.") {
			if r.Site.Libraries == nil {
				r.Site.Libraries = workflows.Properties{}
			}
			r.Site.Libraries.Set(key, r.take(key), property.Origin)
		}
	}
}
