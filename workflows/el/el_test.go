package el_test

import (
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows/el"
)

var (
	errOutage = errors.New("outage")
	variables = map[string]el.Value{
		"n": prepare.Plain("12"), "d": prepare.Plain("2.5"), "s": prepare.Plain("abc"), "t": prepare.Plain("true"),
		"z": prepare.Plain("08"), "e": prepare.Plain(""), "KB": int64(1024),
		"later":  el.Unknown{},
		"partly": prepare.Text{Value: "/a/${wf:id()}", Pending: true},
		"holed":  prepare.Concat(prepare.Plain("/a/"), prepare.Empty("${day}"), prepare.Plain("/b c")),
	}
	data = map[string]el.Map{"a": {"n": prepare.Plain("12"), "day": prepare.Plain("2024/03")}}
)

// scope has what the recording of testdata/jasper.json had, and a few more variables.
type scope struct{ doubts, notes []string }

func (*scope) Variable(name string) (el.Value, bool) {
	v, ok := variables[name]
	return v, ok
}

func (*scope) Function(name string) (el.Function, error) {
	functions := el.TextFunctions()
	one := []el.Param{el.String}
	functions["wf:conf"] = el.Function{Params: one, Call: func(a el.Args) (el.Value, error) { return variables[a.String(0)], nil }}
	functions["wf:actionData"] = el.Function{Params: one, Call: func(a el.Args) (el.Value, error) { return data[a.String(0)], nil }}
	functions["wf:run"] = el.Function{Call: func(el.Args) (el.Value, error) { return int64(0), nil }}
	functions["broken"] = el.Function{Call: func(el.Args) (el.Value, error) { return nil, errOutage }}
	if f, ok := functions[name]; ok {
		return f, nil
	}
	return el.Function{}, errors.New("no function " + name)
}

func (*scope) Advice(name string) string { return "advice on " + name }
func (s *scope) Doubt(err *el.Error)     { s.doubts = append(s.doubts, err.Error()) }
func (s *scope) Note(note string)        { s.notes = append(s.notes, note) }

func (s *scope) evaluate(text string) (prepare.Text, error) {
	template, err := el.Syntax{Deferred: !strings.Contains(text, "${")}.Parse(text)
	if err != nil {
		return prepare.Text{}, err
	}
	return template.Evaluate(s)
}

func evaluate(text string) (prepare.Text, error) { return new(scope).evaluate(text) }

// recorded is what the ELEvaluator of Oozie 5.2.1 gave on Java 8; Out is nil if it threw.
type recorded struct {
	In  string
	Out *string
}

//go:embed testdata/jasper.json
var jasperJSON []byte

func readRecorded(t testing.TB) []recorded {
	var all []recorded
	require.NoError(t, json.Unmarshal(jasperJSON, &all))
	require.NotEmpty(t, all)
	return all
}

func TestAgreesWithOozie(t *testing.T) {
	for _, r := range readRecorded(t) {
		switch got, err := evaluate(r.In); {
		case r.Out == nil && err == nil:
			t.Errorf("%q gave %q, but Oozie fails", r.In, got)
		case r.Out != nil && (err != nil || got.Value != *r.Out):
			t.Errorf("%q gave %q, %v, but Oozie gives %q", r.In, got, err, *r.Out)
		}
	}
}

// showHoles writes each hole into the text, as <expression>.
func showHoles(text prepare.Text) string {
	shown := text.Value
	for _, hole := range slices.Backward(text.Holes) {
		shown = shown[:hole.Offset] + "<" + hole.Expression + ">" + shown[hole.Offset:]
	}
	return shown
}

func TestHolesKeepTheirPlace(t *testing.T) {
	for in, want := range map[string]string{
		"/a/${s}":                                      "/a/abc",
		"/a/${e}/b/${wf:conf('no')}":                   "/a/<${e}>/b/<${wf:conf('no')}>",
		"/a/${' '}":                                    "/a/<${' '}> ",
		"/a/${wf:actionData('a').no}":                  "/a/<${wf:actionData('a').no}>",
		"/a/${s.trim()}":                               "/a/<${s.trim()}>",
		"x${holed}":                                    "x/a/<${day}>/b c",
		"${concat('/a/', wf:conf('no'))}":              "/a/<${wf:conf('no')}>",
		"${concat('/a/', '')}":                         "/a/<${''}>",
		"${concat(s, concat(e, '/b'))}":                "abc<${e}>/b",
		"${'/a/' += e += '/b'}":                        "/a/<${e}>/b",
		"${trim(concat(' /a/ ', e))}":                  "/a/<${e}>",
		"${firstNotNull(null, holed)}":                 "/a/<${day}>/b c",
		"${firstNotNull(wf:conf('no'), 'x')}":          "x",
		"${t ? holed : s}":                             "/a/<${day}>/b c",
		"${(x -> x)(holed)}":                           "/a/<${day}>/b c",
		"${urlEncode(holed)}":                          "%2Fa%2F<${day}>%2Fb+c",
		"${replaceAll(holed, 'a', 'é')}":               "/é/<${day}>/b c",
		"${replaceAll(holed, '/', '//')}":              "//a//<${day}>//b c",
		"${replaceAll(holed, '^/a(.*)', '/out$1')}":    "/out/<${day}>/b c",
		"${replaceAll(holed, '//.*', '/')}":            "/a/<${day}>",
		"${replaceAll('/a/DAY/b', 'DAY', e)}":          "/a/<${e}>/b",
		"${replaceAll('/a/b', '[^/]+$', '')}":          "/a/",
		"${appendAll(concat('/a,/b/', e), '/x', ',')}": "/a/x,/b/<${e}>/x",
		"${appendAll('/a/,/b/', e, ',')}":              "/a/<${e}>,/b/<${e}>",
	} {
		got, err := evaluate(in)
		require.NoError(t, err, in)
		assert.Equal(t, want, showHoles(got), in)
	}
}

func TestUnknownValues(t *testing.T) {
	for _, in := range []string{
		"${later}", "${later + 1}", "${-later}", "${empty later}", "${later.a['b']}", "${[1, later]}", "${partly eq 'a'}",
		"${concat(later, 'a')}", "${later and true}", "${false or later}", "${later ? 1 : 2}", "${firstNotNull(later, 1)}",
	} {
		got, err := evaluate("${n}/" + in)
		require.NoError(t, err, in)
		assert.Equal(t, prepare.Text{Value: "12/" + in, Pending: true}, got)
	}
	for in, want := range map[string]prepare.Text{
		"${later and false}":        prepare.Plain("false"),
		"${later or true}":          prepare.Plain("true"),
		"${false and later}":        prepare.Plain("false"),
		"${t ? s : later}":          prepare.Plain("abc"),
		"${firstNotNull(s, later)}": prepare.Plain("abc"),
		"${partly}/b":               {Value: "/a/${wf:id()}/b", Pending: true},
	} {
		got, err := evaluate(in)
		require.NoError(t, err, in)
		assert.Equal(t, want, got, in)
	}
}

func TestUnknownValuesHideOnlyUncertainFailures(t *testing.T) {
	for _, in := range []string{"${later + no}", "${concat(later, no)}", "${later ? no : no}", "${later and wf:no()}", "${later or trim()}"} {
		_, err := evaluate(in)
		require.Error(t, err, in)
	}
	for _, in := range []string{"${later and no}", "${later ? 1 : no}"} {
		var s scope
		got, err := s.evaluate(in)
		require.NoError(t, err, in)
		assert.True(t, got.Pending, in)
		assert.Equal(t, []string{in + ": the variable no is not defined; advice on no"}, s.doubts)
	}
}

func TestErrorsNameTheExpressionTheCauseAndTheNextStep(t *testing.T) {
	for in, want := range map[string]string{
		"${a.b-c}":               "the variable a is not defined; advice on a.b-c",
		"${s.b}":                 `the text "abc" has no part named "b"; advice on s.b`,
		"${s + 1}":               `the text "abc" is not a number; join text with +=`,
		"${d gt 1}":              "make the other side a decimal",
		"${1 +}":                 "expected a value but found }",
		"${s":                    "the closing brace is missing",
		"${'a}":                  "the closing quote ' is missing",
		`${'\d'}`:                `write \\ for a backslash`,
		"${s = 1}":               "compare with eq or ==",
		"${trim(${s}":            "expressions do not nest",
		"${t ? s : trim(s)}":     `write "(a) : f(x)"`,
		"${concat(s)}":           "concat takes 2 argument(s) but is given 1",
		"${appendAll(s, s,'(')}": `appendAll: "(" is not a valid pattern: a ( is not closed`,
	} {
		_, err := evaluate("x " + in)
		failed, ok := errors.AsType[*el.Error](err)
		require.True(t, ok, in)
		assert.Equal(t, in, failed.Expression)
		assert.Equal(t, 2, failed.Offset)
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryFailedExpressionIsReported(t *testing.T) {
	_, err := evaluate("${one}/${s}/${broken()}")
	require.ErrorIs(t, err, errOutage)
	assert.ErrorContains(t, err, "${one}: the variable one is not defined")
}

func TestSyntax(t *testing.T) {
	template, err := el.Syntax{Plain: func(body string) bool { return body == "a.b" }}.Parse("${a.b} #{s} ${s}")
	require.NoError(t, err)
	got, err := template.Evaluate(&scope{})
	require.NoError(t, err)
	assert.Equal(t, "${a.b} #{s} abc", got.Value)
}

func TestNotesOnlyWhereTextComparesUnlikeNumbers(t *testing.T) {
	var s scope
	_, err := s.evaluate("${n gt '9'} ${n gt 9} ${n gt '10'} ${s gt '9'}")
	require.NoError(t, err)
	assert.Equal(t, []string{"${n gt '9'}: 12 and 9 are compared as text, which gives false; add 0 to one side to compare numbers"}, s.notes)
}

func TestLimits(t *testing.T) {
	nest := func(open, core, closer string, n int) string {
		return "${" + strings.Repeat(open, n) + core + strings.Repeat(closer, n) + "}"
	}
	for name, c := range map[string]struct{ in, want string }{
		"brackets":      {nest("(", "1", ")", 100_000), "nested deeper"},
		"signs":         {nest("-", "1", "", 100_000), "nested deeper"},
		"a long sum":    {nest("1+", "1", "", 100_000), "nested deeper"},
		"recursion":     {"${(f -> f(f))(f -> f(f))}", "nested deeper"},
		"doubling work": {"${((f, i) -> f(f, i))((f, i) -> i lt 1 ? 1 : f(f, i - 1) + f(f, i - 1), 60)}", "too much work"},
		"doubling text": {nest("(x -> x += x)(", "s", ")", 40), "larger than the limit"},
		"doubling list": {nest("(x -> [x, x])(", "s", ")", 40), "larger than the limit"},
		"replacement":   {nest("replaceAll(", "s", ", '.+', '"+strings.Repeat("$0", 99)+"')", 9), "larger than the limit"},
		"backtracking":  {"${replaceAll('" + strings.Repeat("a", 60) + `!', '^(a|aa|(a+))+\\1$', '')}`, "takes too long"},
	} {
		_, err := evaluate(c.in)
		require.ErrorContains(t, err, c.want, name)
		assert.Less(t, len(err.Error()), 300, name)
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, r := range readRecorded(f)[:100] {
		f.Add(r.In)
	}
	f.Add("${urlEncode(replaceAll(holed, '(/)(.)?', '$2$1'))}${appendAll(holed, e, '/')}")
	f.Fuzz(func(t *testing.T, in string) {
		got, err := evaluate(in)
		if err != nil {
			failed, ok := errors.AsType[*el.Error](err)
			require.True(t, ok)
			require.True(t, strings.HasPrefix(in[failed.Offset:], failed.Expression))
			return
		}
		if el.IsPlain(in) {
			require.Equal(t, in, got.Value)
		}
		last := 0
		for _, hole := range got.Holes {
			require.True(t, last <= hole.Offset && hole.Offset <= len(got.Value), "holes are in order and inside the text")
			last = hole.Offset
		}
	})
}
