package launcher

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/secret"
)

func journalAt(next int) driver.Journal { return driver.Journal{Next: next, Reached: next} }

func (r *rig) log(a Attempt, stream Stream) string {
	data, _ := os.ReadFile(r.spool(a).Log(stream))
	return string(data)
}

func TestAFailureHasTheRealExitCodeAndTheTailOfStderr(t *testing.T) {
	r := newRig(t, nil, `seq 1000 >&2; echo reporter:counter:g,n,2 >&2; echo k=v; exit 42`)
	result := r.run(first)
	assert.Equal(t, "1", result.Code)
	assert.Equal(t, 42, *result.ExitCode)
	assert.Equal(t, "sh failed with exit code 42: 991\n992\n993\n994\n995\n996\n997\n998\n999\n1000", result.Message)
	assert.Equal(t, history.Counters{"g": {"n": 2}}, result.Counters)
	assert.Nil(t, result.Data)
	assert.Equal(t, history.Counters{"g": {"n": 2}}, r.run(second).Counters, "not added to the first attempt's")

	signalled := newRig(t, nil, `kill -9 0`).run(first)
	assert.Equal(t, "sh failed with exit code 137 (signal: killed)", signalled.Message)
}

func TestCapturedOutputHasALimit(t *testing.T) {
	assert.Len(t, newRig(t, nil, `printf 'k=%098d' 0`).run(first).Data["k"], 98)
	over := newRig(t, nil, `printf 'k=%099d' 0`).run(first)
	assert.Equal(t, Failed, over.Outcome)
	assert.True(t, over.Final)
	assert.Contains(t, over.Message, "101 bytes, over the limit of 100")
}

func TestSecretsReachNoLogAndNoMessage(t *testing.T) {
	r := newRig(t, nil, `echo k=hunter22; echo reporter:status:with hunter22 >&2; echo bad hunter22 >&2; exit $((2 - HOWDAH_ATTEMPT))`,
		func(s *Spec) { s.Secrets = secret.Set{"hunter22"} })
	failed := r.run(first)
	assert.Equal(t, "sh failed with exit code 1: bad ****", failed.Message)
	assert.Equal(t, "with ****", failed.StatusText)
	assert.Equal(t, "k=****\n", r.log(first, Stdout))
	assert.Equal(t, "bad ****\n", r.log(first, Stderr))
	assert.Equal(t, "hunter22", r.run(second).Data["k"], "the next action still gets the value")
}

func withResource(name string, archive bool) func(*Spec) {
	return func(s *Spec) {
		s.Main.Resources = append(s.Main.Resources, actions.Resource{Source: onHDFS("/app/" + name), Name: name, Archive: archive})
	}
}

func TestScriptsAsPeopleSaveThem(t *testing.T) {
	for script, want := range map[string]string{
		"#!/bin/sh\necho k=v\n":     "",
		"echo k=v\n":                "",
		"#!/bin/sh\r\necho k=v\r\n": "main: cannot start run.sh: its #! line ends in a carriage return; save it with Unix line endings",
		"#!/no/such/shell\n":        "main: cannot start run.sh: its interpreter (#!/no/such/shell) is not installed",
	} {
		r := newRig(t, nil, "unused", withResource("run.sh", false), func(s *Spec) { s.Main.Exec, s.Main.Args = "run.sh", nil })
		r.hdfs.Seed(dfstest.Tree{"/app/run.sh": script})
		result := r.run(first)
		assert.Equal(t, want, result.Message)
		assert.Equal(t, want == "", result.Data["k"] == "v")
	}
}

func TestAMissingFileFailsBeforePrepare(t *testing.T) {
	r := newRig(t, clean, "true", withResource("absent.sh", false))
	r.hdfs.Seed(dfstest.Tree{"/out/good": "x"})
	result := r.run(first)
	assert.Equal(t, actions.CodeFileNotFound, result.Code)
	assert.Contains(t, result.Message, "hdfs://nn/app/absent.sh does not exist")
	assert.Len(t, r.hdfs.Dump("/out"), 1)
}

func TestEachAttemptHasAFreshFolderAndFilesAreFetchedOnce(t *testing.T) {
	r := newRig(t, nil, `ls >&2; cat same changed >&2; touch litter; chmod u+w changed; echo more >>changed; exit 1`,
		withResource("same", false), withResource("changed", false))
	r.hdfs.Seed(dfstest.Tree{"/app/same": "S", "/app/changed": "C"})
	var fetches atomic.Int32
	r.hdfs.Before(func(op dfstest.Op, name string) error {
		if op == dfstest.OpOpen && name == "/app/same" {
			fetches.Add(1)
		}
		return nil
	})
	for _, a := range []Attempt{first, second} {
		r.run(a)
		assert.Equal(t, "action.xml\nchanged\nsame\nSC", r.log(a, Stderr))
	}
	assert.EqualValues(t, 1, fetches.Load())
}

func TestAnArchiveCannotUnpackOutsideItsFolder(t *testing.T) {
	outside := t.TempDir()
	for name, headers := range map[string][]tar.Header{
		"by its name":    {{Name: "../../../../../../../../../.." + outside + "/planted"}},
		"through a link": {{Name: "link", Typeflag: tar.TypeSymlink, Linkname: outside}, {Name: "link/planted"}},
	} {
		t.Run(name, func(t *testing.T) {
			var archive bytes.Buffer
			w := tar.NewWriter(&archive)
			for _, header := range headers {
				require.NoError(t, w.WriteHeader(&header))
			}
			require.NoError(t, w.Close())
			r := newRig(t, nil, "true", withResource("a.tar", true))
			r.hdfs.Seed(dfstest.Tree{"/app/a.tar": archive.String()})
			assert.Contains(t, r.run(first).Message, "escapes")
			assert.NoFileExists(t, filepath.Join(outside, "planted"))
		})
	}
}
