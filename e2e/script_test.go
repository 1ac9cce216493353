package e2e

import (
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestScripts runs testdata/scripts. There, "howdah-exits N ARGS..." runs howdah and expects that status.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "../testdata/scripts",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOWDAH_HOME", filepath.Join(env.WorkDir, "state"))
			env.Setenv("HADOOP_USER_NAME", "ada")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"howdah-exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if exited, ok := ts.Exec("howdah", args[1:]...).(interface{ ExitCode() int }); ok {
					status = exited.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
		},
	})
}

func sample(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs("../workflows/examples/wordcount")
	require.NoError(t, err)
	return dir
}

// checkSample runs the sample twice, since a second run finds the first one's files.
func checkSample(w *world, read func(name string) string, args ...string) {
	for range 2 {
		job := w.howdah(append([]string{"run", sample(w.t), "--json"}, args...)...).expect(0).job()
		assert.Equal(w.t, []string{"FAILED", "SUCCEEDED"}, attemptStatuses(actionOf(w.t, job, "words")))
		assert.EqualValues(w.t, "publish", actionOf(w.t, job, "enough").Transition)
		counts := read("result/words/part-0")
		assert.True(w.t, strings.HasPrefix(counts, "the\t15\n"), counts)
		assert.EqualValues(w.t, strings.Count(counts, "\n"), actionOf(w.t, job, "words").Counters["words"]["written"])
		assert.Equal(w.t, "elephant.txt\t3\nriver.txt\t2\n", read("result/lines/part-0"))
	}
}

func TestSample(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	checkSample(w, func(name string) string { return w.read("data/" + name) }, "-D", "base=file://"+w.path("data"))
	checkSample(w, func(name string) string { return w.read("box/data/" + name) }, "--sandbox", "box", "-D", "nameNode=hdfs://nn", "-D", "base=hdfs://nn/data")

	few := w.howdah("run", sample(t), "--sandbox", "box", "-D", "minimumWords=100").expect(1)
	assert.Contains(t, few.stdout.String(), "by the kill node too-few: Only 62 words")
}

func TestAWrongNameNodeIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	// A server of our own that hangs up on every caller.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	refused := newWorld(t).howdah("run", sample(t), "-D", "nameNode=hdfs://"+listener.Addr().String()).expect(2)
	assert.Contains(t, refused.stderr.String(), "hdfs://"+listener.Addr().String()+"/: E0902")
}
