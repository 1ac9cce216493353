package monitor_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/monitor"
)

// verdicts returns "rule severity" for each finding.
func verdicts(rules monitor.Builtin, run monitor.Run) (all []string) {
	for _, rule := range rules.Rules() {
		for _, finding := range rule.Check(&run) {
			all = append(all, rule.Name()+" "+string(finding.Severity))
		}
	}
	return all
}

func times(unit time.Duration, counts ...time.Duration) (samples []monitor.Sample) {
	for _, count := range counts {
		samples = append(samples, monitor.Sample{Elapsed: count * unit})
	}
	return samples
}

// job has peers that each took usual for 100 records, and one task that is still running.
func job(peers int, usual, slowest time.Duration, records int64, progress float64) monitor.Run {
	var run monitor.Run
	for i := range peers {
		run.Tasks = append(run.Tasks, monitor.Task{ID: fmt.Sprint("m", i), Type: "MAP", Succeeded: true, Elapsed: usual, Input: &monitor.Input{Records: 100}})
	}
	run.Tasks = append(run.Tasks, monitor.Task{ID: "last", Type: "MAP", Running: true, Elapsed: slowest, Progress: progress, Input: &monitor.Input{Records: records, Node: "node7"}})
	return run
}

func TestDefaults(t *testing.T) {
	const m, s = time.Minute, time.Second
	steady := times(m, 10, 10, 11, 9, 600)
	deleted := func(files, bytes int64, earlier ...monitor.Sample) monitor.Run {
		return monitor.Run{Deleted: monitor.Deletion{Files: files, Bytes: bytes, Path: "/data"}, Earlier: slices.Repeat(earlier, 5)}
	}
	require.NoError(t, monitor.Defaults().Validate())
	for name, c := range map[string]struct {
		run  monitor.Run
		want string
	}{
		"15 s against 10 s":           {monitor.Run{Elapsed: 15 * s, Earlier: times(s, 10, 10, 10, 10, 10)}, ""},
		"a ratio with no excess":      {monitor.Run{Elapsed: 4 * m, Earlier: times(s, 10, 10, 10, 10, 10)}, ""},
		"an excess with no ratio":     {monitor.Run{Elapsed: 19 * m, Earlier: steady}, ""},
		"both, despite one odd run":   {monitor.Run{Elapsed: 21 * m, Earlier: steady}, "slow warning"},
		"twice the limit":             {monitor.Run{Elapsed: 40 * m, Earlier: steady}, "slow critical"},
		"too few runs":                {monitor.Run{Elapsed: 40 * m, Earlier: steady[:4]}, ""},
		"within a wide spread":        {monitor.Run{Elapsed: 21 * m, Earlier: times(m, 2, 5, 10, 15, 18)}, ""},
		"nine of 1 min, one of 100":   {job(9, m, 100*m, 10_000, 100), "skew critical"},
		"200 of 1 s, one of 20":       {job(200, s, 20*s, 2000, 100), ""},
		"a tenth of the way in":       {job(9, m, 7*m, 150, 10), "skew warning"},
		"slow on the usual input":     {job(9, m, 7*m, 50, 50), "slow-node warning"},
		"too few peers":               {job(2, m, 100*m, 10_000, 100), ""},
		"idle for a while":            {monitor.Run{Idle: 29 * m}, ""},
		"idle for long":               {monitor.Run{Idle: 31 * m}, "stuck warning"},
		"many files":                  {deleted(100_001, 0), "mass-delete critical"},
		"many bytes":                  {deleted(1, 2<<40), "mass-delete critical"},
		"as many as usual":            {deleted(5000, 0, monitor.Sample{Files: 4000}), ""},
		"far more files than usual":   {deleted(5000, 0, monitor.Sample{Files: 40}), "mass-delete warning"},
		"far more bytes than usual":   {deleted(1, 20<<30, monitor.Sample{Files: 1, Bytes: 1 << 30}), "mass-delete warning"},
		"far more, but few":           {deleted(500, 0, monitor.Sample{Files: 4}), ""},
		"the first rerun to clear up": {deleted(5000, 0, monitor.Sample{}), ""},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, fmt.Sprintf("[%s]", c.want), fmt.Sprint(verdicts(monitor.Defaults(), c.run)))
		})
	}
}

func TestAStragglerIsJudgedOnlyOnceItIsInspected(t *testing.T) {
	rules, run := monitor.Defaults(), job(9, time.Minute, time.Hour, 100, 100)
	assert.Contains(t, monitor.SlowNode{Skew: rules.Skew}.Check(&run)[0].Message, "node7")
	run.Tasks[9].Input = nil
	assert.Empty(t, verdicts(rules, run))
	assert.Equal(t, []string{"last", "m2", "m3", "m4", "m5", "m6"}, rules.Skew.Inspect(&run))
}

func TestMarksMatchBySegment(t *testing.T) {
	rule := monitor.Confidential{Marks: []monitor.Mark{
		{Path: "/data/secret", Allow: []string{"auditor"}}, {Path: "/teams/*/hr", Allow: []string{"auditor"}},
		{Table: "hr.*", Allow: []string{"auditor"}}, {Table: "sales.cards", Allow: []string{"auditor"}},
	}}
	for touch, want := range map[monitor.Touch]bool{
		{Path: "/data/secret"}: true, {Path: "hdfs://nn:8020/data//secret/2026/a"}: true, {Path: "/data/open/../secret"}: true,
		{Path: "/data"}: true, {Path: "/data/s*/a"}: true, {Path: "/data/{open,secret}"}: true, {Path: "/{tmp/a,data/secret}"}: true,
		{Path: "/teams/eu/hr/x"}: true, {Path: "/data/secret/new", Shallow: true}: true, {Table: "HR.pay"}: true, {Table: "sales.cards"}: true,
		{Path: "/data/secrets"}: false, {Path: "/data/o*"}: false, {Path: "/old/data/secret"}: false, {Path: "/teams/eu/it"}: false,
		{Path: "/data", Shallow: true}: false, {Table: "hrx.pay"}: false, {Table: "sales.cards2"}: false,
	} {
		run := monitor.Run{Subject: monitor.Subject{User: "ada"}, Touches: []monitor.Touch{touch}}
		assert.Equal(t, want, len(rule.Check(&run)) > 0, "%+v", touch)
		run.User = "auditor"
		assert.Empty(t, rule.Check(&run))
	}
}
