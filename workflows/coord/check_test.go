package coord_test

import (
	"encoding/json"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows/coord"
)

func TestInputsOfAReadyRun(t *testing.T) {
	const existing = "/a/07 /a/09 /a/10 /a/12 /a/13 /b/08 /b/09 /b/10 /c/10"
	today := inputs(listed("A", "current(0)"), listed("B", "current(0)"), listed("C", "current(0)"))
	fourDays := inputs(ranged("A", "current(-3)", "current(0)"), ranged("B", "current(-3)", "current(0)"))
	logic := func(xml string) string { return "<input-logic>" + xml + "</input-logic>" }
	const a, b, c = `<data-in dataset="A"/>`, `<data-in dataset="B"/>`, `<data-in dataset="C"/>`
	// Want is "" for a run that has to wait.
	for name, tc := range map[string]struct{ sections, input, want string }{
		"latest before current": {inputs(listed("A", "latest(0)", "latest(-2)", "current(0)")), "A", "/a/13,/a/10,/a/10"},
		"latest range":          {inputs(ranged("A", "latest(-2)", "latest(-1)")), "A", "/a/12,/a/10"},
		"latest too far":        {inputs(listed("A", "latest(-5)")), "A", ""},
		"future":                {inputs(listed("A", "future(1, 2)")), "A", "/a/12"},
		"future range":          {inputs(ranged("A", "future(0, 5)", "future(2, 5)")), "A", "/a/10,/a/12,/a/13"},
		"future past its limit": {inputs(listed("A", "future(2, 2)")), "A", ""},
		"since yesterday":       {inputs(ranged("A", "endOfDays(-2)", "current(0)")), "A", "/a/10,/a/09"},
		"and":                   {today + logic(`<and name="x">`+a+b+c+`</and>`), "x", "/c/10,/b/10,/a/10"},
		"and with one short":    {fourDays + logic(`<and name="x"><data-in dataset="A" min="1"/>`+b+`</and>`), "x", ""},
		"or takes the first":    {today + logic(`<or name="x">`+a+b+`</or>`), "x", "/a/10"},
		"or goes on":            {inputs(listed("A", "current(-2)"), listed("B", "latest(-1)")) + logic(`<or name="x">`+a+b+`</or>`), "x", "/b/09"},
		"combine":               {fourDays + logic(`<combine name="x">`+a+b+`</combine>`), "x", "/a/10,/a/09,/b/08,/a/07"},
		"min":                   {fourDays + logic(`<data-in name="x" dataset="A" min="2"/>`), "x", "/a/10,/a/09,/a/07"},
		"min is inherited":      {fourDays + logic(`<or name="x" min="4">`+a+b+`</or>`), "x", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c, run := firstRun(t, definition(tc.sections, "dataIn('"+tc.input+"')"), submission(), nil)
			run.Created = nominal.AddDate(0, 0, 10)
			stored, err := json.Marshal(run)
			require.NoError(t, err)
			run = &coord.Run{}
			require.NoError(t, json.Unmarshal(stored, run))

			readiness, err := c.Check(run, having(existing), coord.CheckOptions{Now: run.Created})
			require.NoError(t, err)
			require.Equal(t, tc.want != "", readiness.Ready)
			if readiness.Ready {
				assert.Equal(t, []string{tc.want}, values(t, c, run, readiness.Inputs))
			} else {
				assert.NotEmpty(t, append(readiness.Waiting, readiness.Missing...))
			}
		})
	}
}

func TestWaitHoldsAnOrUntilItIsOver(t *testing.T) {
	c, run := firstRun(t, definition(inputs(listed("A", "current(0)"), listed("B", "current(0)"))+
		`<input-logic><or name="x"><data-in name="y" dataset="A" wait="30"/><data-in dataset="B"/></or></input-logic>`, "dataIn('x')", "dataIn('y')"), submission(), nil)
	over := nominal.Add(30 * time.Minute)
	readiness, err := c.Check(run, having("/b/10"), coord.CheckOptions{Now: over.Add(-time.Second)})
	require.NoError(t, err)
	assert.False(t, readiness.Ready)
	assert.Equal(t, over, readiness.Recheck)

	readiness, err = c.Check(run, having("/b/10"), coord.CheckOptions{Now: over})
	require.NoError(t, err)
	assert.Equal(t, []string{"/b/10", "${coord:dataIn('y')}"}, values(t, c, run, readiness.Inputs))
}

func TestWhatIsMissing(t *testing.T) {
	c, run := firstRun(t, definition("<datasets>"+dataset("a", "/a/${DAY}/", "")+dataset("b", "/b/${DAY}", "<done-flag>${flag}</done-flag>")+
		dataset("c", "hcat://m/db/t/d=${DAY}", "<done-flag>ignored</done-flag>")+"</datasets><input-events>"+
		ranged("A", "current(-2)", "current(0)")+listed("B", "current(0)", "latest(0)")+listed("C", "current(0)")+"</input-events>"), submission("flag", "ok"), nil)
	for all, want := range map[bool][]string{
		false: {"/a/09/_SUCCESS", "/b/10/ok", "hcat://m/db/t/d=10"},
		true:  {"/a/09/_SUCCESS", "/a/08/_SUCCESS", "/b/10/ok", "hcat://m/db/t/d=10"},
	} {
		readiness, err := c.Check(run, having("/a/10/_SUCCESS /a/09 /b/09/ok"), coord.CheckOptions{All: all})
		require.NoError(t, err)
		assert.Equal(t, coord.Readiness{Missing: want, Waiting: []string{"B: coord:latest(0) is looked for once the other inputs exist"}}, readiness)
	}
	_, err := c.Check(run, func(string) (bool, error) { return false, io.ErrClosedPipe }, coord.CheckOptions{})
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}

func BenchmarkMaterializeAndCheck24Instances(b *testing.B) {
	c, _ := firstRun(b, definition(inputs(ranged("A", "current(-23)", "current(0)"))), submission(), nil)
	for b.Loop() {
		run, _ := c.Materialize(nominal.AddDate(0, 1, 0), nominal)
		_, _ = c.Check(run, having(""), coord.CheckOptions{})
	}
}
