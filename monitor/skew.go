package monitor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

// Skew finds a task that takes far longer than its peers, and has far more input.
// It is critical at twice the limit on time.
type Skew struct {
	// MinTasks is how many of a job's maps, or reduces, must have succeeded. So must half.
	MinTasks int `mapstructure:"min-tasks"`
	// A task straggles once it is past both Ratio times their median time, and Excess more.
	Ratio  float64       `mapstructure:"ratio"`
	Excess time.Duration `mapstructure:"excess"`
	// InputRatio is how many times the median input, in records or bytes, makes that skew.
	InputRatio float64 `mapstructure:"input-ratio"`
}

// SlowNode finds the stragglers that [Skew] does not: those whose input is ordinary.
type SlowNode struct{ Skew Skew }

// Name implements [Rule].
func (Skew) Name() string { return "skew" }

// Name implements [Rule].
func (SlowNode) Name() string { return "slow-node" }

// straggler is the slowest task of its type.
type straggler struct {
	Task
	usual, limit time.Duration
	// peers are those that succeeded nearest to the usual time.
	peers []Task
}

const maxPeers = 5

func (s Skew) stragglers(run *Run) (all []straggler) {
	for _, kind := range []string{"MAP", "REDUCE"} {
		if found, ok := s.straggler(run.Tasks, kind); ok {
			all = append(all, found)
		}
	}
	return all
}

func (s Skew) straggler(tasks []Task, kind string) (found straggler, ok bool) {
	total := 0
	for _, task := range tasks {
		if task.Type != kind {
			continue
		}
		if total++; (task.Running || task.Succeeded) && task.Elapsed > found.Elapsed {
			found.Task = task
		}
	}
	if found.Elapsed <= s.Excess {
		return found, false
	}
	peers := slices.DeleteFunc(slices.Clone(tasks), func(t Task) bool { return t.Type != kind || !t.Succeeded || t.ID == found.ID })
	if len(peers) < max(s.MinTasks, total/2, 1) {
		return found, false
	}
	slices.SortStableFunc(peers, func(a, b Task) int { return cmp.Compare(a.Elapsed, b.Elapsed) })
	first := max(len(peers)-maxPeers, 0) / 2
	found.usual, found.peers = peers[len(peers)/2].Elapsed, peers[first:min(first+maxPeers, len(peers))]
	found.limit = beyond(found.usual, s.Ratio, s.Excess)
	return found, found.Elapsed > found.limit
}

// Inspect implements [Inspector].
func (s Skew) Inspect(run *Run) (ids []string) {
	for _, slow := range s.stragglers(run) {
		ids = append(ids, slow.ID)
		for _, peer := range slow.peers {
			ids = append(ids, peer.ID)
		}
	}
	return ids
}

// Inspect implements [Inspector].
func (n SlowNode) Inspect(run *Run) []string { return n.Skew.Inspect(run) }

// Check implements [Rule].
func (s Skew) Check(run *Run) []Finding { return s.find(run, true) }

// Check implements [Rule].
func (n SlowNode) Check(run *Run) []Finding { return n.Skew.find(run, false) }

func (s Skew) find(run *Run, wantSkewed bool) (findings []Finding) {
	for _, slow := range s.stragglers(run) {
		usual, known := slow.usualInput()
		if !known {
			continue
		}
		input := slow.wholeInput()
		skewed := float64(input.Records) >= s.InputRatio*float64(max(usual.Records, 1)) || float64(input.Bytes) >= s.InputRatio*float64(max(usual.Bytes, 1))
		if skewed != wantSkewed {
			continue
		}
		message := fmt.Sprintf("%s has run for %s against a median of %s, and has %s against a median of %s",
			slow.ID, short(slow.Elapsed), short(slow.usual), input.amount(), usual.amount())
		if !skewed {
			message += ", which does not explain it; look at its node, " + input.Node
		}
		findings = append(findings, Finding{Severity: severityOf(slow.Elapsed, slow.limit), Message: message, Evidence: Evidence{
			"task": slow.ID, "node": input.Node, "status": input.Status, "elapsed": short(slow.Elapsed), "medianElapsed": short(slow.usual),
			"records": strconv.FormatInt(input.Records, 10), "medianRecords": strconv.FormatInt(usual.Records, 10),
			"bytes": strconv.FormatInt(input.Bytes, 10), "medianBytes": strconv.FormatInt(usual.Bytes, 10),
		}})
	}
	return findings
}

// usualInput is known once the straggler and a peer have been inspected.
func (s straggler) usualInput() (usual Input, known bool) {
	var records, bytes []int64
	for _, peer := range s.peers {
		if peer.Input != nil {
			records, bytes = append(records, peer.Input.Records), append(bytes, peer.Input.Bytes)
		}
	}
	if s.Input == nil || len(records) == 0 {
		return usual, false
	}
	return Input{Records: median(records), Bytes: median(bytes)}, true
}

// wholeInput foresees a running map's records from its progress, which is its place in
// its input. Bytes are read ahead of that, and a reduce has all of its own from the start.
func (s straggler) wholeInput() Input {
	const minProgress = 1 // Less says too little.
	input := *s.Input
	if s.Running && s.Type == "MAP" && s.Progress >= minProgress {
		input.Records = int64(float64(input.Records) * 100 / s.Progress)
	}
	return input
}

func (i Input) amount() string {
	return fmt.Sprintf("%s records (%s)", humanize.Comma(i.Records), Size(i.Bytes))
}
