package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recordedSchedule is a coordinator with the runs that Oozie 5.2.1 gave. See testdata/oracle/README.md.
type recordedSchedule struct {
	Name, XML, Code string
	Properties      map[string]string
	Runs            []recordedRun
}

type recordedRun struct {
	NominalTime     string
	Inputs, Outputs map[string][]string `json:",omitempty"`
	Configuration   map[string]string   `json:",omitempty"`
}

func TestCoordinatorOracle(t *testing.T) {
	data, err := os.ReadFile("../testdata/oracle/coordinators.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, data)
	for line := range bytes.Lines(data) {
		var c recordedSchedule
		require.NoError(t, json.Unmarshal(line, &c))
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			c.replay(t)
		})
	}
}

func (c recordedSchedule) replay(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, os.WriteFile(w.path("coordinator.xml"), []byte(c.XML), 0o600))
	args := []string{"plan", w.path("coordinator.xml"), "--sandbox", w.path("sandbox"), "--runs", "10000", "--json"}
	for key, value := range c.Properties {
		args = append(args, "-D", key+"="+value)
	}
	run := w.howdah(args...)
	if c.Code != "" {
		assert.Equal(t, 2, run.status)
		oracleCase{Outcome: outcome{Refused: c.Code}}.checkRefusal(t, run.stderr.String())
		return
	}
	require.Zero(t, run.status, run.stderr.String())
	var planned struct{ Runs []recordedRun }
	require.NoError(t, json.Unmarshal([]byte(run.stdout.String()), &planned))
	want, err := json.Marshal(c.Runs)
	require.NoError(t, err)
	got, err := json.Marshal(planned.Runs)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got))
}
