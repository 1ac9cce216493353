package prepare_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/howdah-project/howdah/prepare"
)

func TestHolesKeepTheirPlace(t *testing.T) {
	text := holed("ab∅cd∅")
	assert.Equal(t, prepare.Text{Value: "abcd", Holes: []prepare.Hole{{Offset: 2, Expression: "${x}"}, {Offset: 4, Expression: "${x}"}}}, text)
	assert.Equal(t, holed("b∅"), text.Slice(1, 2))
	assert.Equal(t, holed("∅c"), text.Slice(2, 3))
	assert.Equal(t, holed("a"), text.Slice(0, 1))
	assert.Equal(t, holed("∅/a∅/∅"), holed("∅ \t/a∅/\n∅ ").Trim())
	assert.Equal(t, holed("∅"), holed(" ∅ ").Trim())
}

func pending(text string) prepare.Text {
	t := holed(text)
	t.Pending = true
	return t
}

func TestSketchLetsHolesBeJudgedBesideUnknowns(t *testing.T) {
	for path, rule := range map[string]prepare.Rule{
		"/data/∅/${wf:id()}":                   prepare.RuleEmptyValue,
		"/data/${wf:id()}/∅*":                  prepare.RuleEmptyValue,
		"/data/∅${wf:id()}":                    "",
		"/data/${wf:actionData('a')['}/*']}∅":  "",
		"/data/${concat(wf:id(), '/')}∅/${ a}": "",
	} {
		sketch := prepare.Sketch(prepare.Delete{Path: pending(path)})
		assert.True(t, prepare.Pending(sketch), path)
		assert.Equal(t, rule, ruleOf(prepare.CheckHoles(sketch.Subject())), path)
	}
}

func TestSketchChangesOnlyWhatIsPending(t *testing.T) {
	assert.Equal(t,
		prepare.Copy{Source: holed("/a/${b}"), Target: pending("/$(wf:id())"), Overwrite: true},
		prepare.Sketch(prepare.Copy{Source: holed("/a/${b}"), Target: pending("/${wf:id()}"), Overwrite: true}))
}
