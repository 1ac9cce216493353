package actions

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSparkOptionsAreSplitAtTheirNames(t *testing.T) {
	for text, want := range map[string][]sparkOption{
		"": nil,
		"--verbose --queue=q\n\t--num-executors 2": {{"--verbose", ""}, {"--queue", "q"}, {"--num-executors", "2"}},
		`--conf a=-Dx=1 -Dy=2 --name two words`:    {{"--conf", "a=-Dx=1 -Dy=2"}, {"--name", "two words"}},
		`--conf a.b="x y" --conf "c=z w"`:          {{"--conf", "a.b=x y"}, {"--conf", "c=z w"}},
		`--conf a="x" "y" --conf b=-Dx="1 2"`:      {{"--conf", `a="x" "y"`}, {"--conf", `b=-Dx="1 2"`}},
		`--conf a=it's --conf b=it's`:              {{"--conf", "a=it's"}, {"--conf", "b=it's"}},
		`--conf a=" --conf b="c"`:                  {{"--conf", `a="`}, {"--conf", "b=c"}},
		// Oozie tears these apart.
		`--conf a="x --add-opens=y" --jars a--b.jar`: {{"--conf", "a=x --add-opens=y"}, {"--jars", "a--b.jar"}},
		`--conf 'a=x --y' --verbose`:                 {{"--conf", "a=x --y"}, {"--verbose", ""}},
	} {
		assert.Equal(t, want, splitSparkOptions(text), text)
	}
}

func TestASqoopCommandIsSplitAtSpacesOutsidePhrases(t *testing.T) {
	for command, want := range map[string][]string{
		`import  --null-string '\\N' --where "id>5"`:     {"import", "--null-string", `'\\N'`, "--where", `"id>5"`},
		`--enclosed-by " --escaped-by " -m 1`:            {"--enclosed-by", `"`, "--escaped-by", `"`, "-m", "1"},
		"--query select\n*\nfrom\tt":                     {"--query", "select\n*\nfrom\tt"},
		`--where a='x' --table "unclosed t`:              {"--where", "a='x'", "--table", `"unclosed`, "t"},
		`--query "select  'a b' - 1" --where 'x > 1'`:    {"--query", "select  'a b' - 1", "--where", "x > 1"},
		`--query " select 1" --fields-terminated-by ' '`: {"--query", " select 1", "--fields-terminated-by", " "},
	} {
		assert.Equal(t, want, splitSqoopCommand(command), command)
	}
}

func TestPropertiesForPigAreASCII(t *testing.T) {
	assert.Equal(t, `a=\u00e9\ud83d\udc18`, escapeUnicode("a=é🐘"))
}

func TestTheStrongerLayerIsWrittenLast(t *testing.T) {
	xml := string(MarshalConf(map[string]string{"mapreduce.job.queuename": "site", "same": "site"}, map[string]string{"mapred.job.queue.name": "own", "same": "own"}))
	assert.Regexp(t, `(?s)^[^!]*queuename</name>\s*<value>site<.*queue\.name</name>\s*<value>own<.*same</name>\s*<value>own<`, xml)
	assert.NotRegexp(t, `same</name>\s*<value>site`, xml)
}
