package view_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/view"
)

func TestDefinitionMasksSecrets(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, xml, want string }{
		{"none", "<a>\r\n<!-- as written --><b>&#65;</b></a>", "<a>\r\n<!-- as written --><b>&#65;</b></a>"},
		{"the job's", `<a x="p&amp;ss"><!-- hunter2 --></a>`, `<a x="****" xmlns=""/>`},
		{"in a comment", `<a><!-- hunter2 --></a>`, `<a><!-- **** --></a>`},
		{"a property", `<p><name>db.password</name><value> swordfish </value></p>`, `<p><name>db.password</name><value> **** </value></p>`},
		{"an element", `<hive2><password>swordfish</password></hive2>`, `<hive2><password>****</password></hive2>`},
		{"an argument", `<a><arg>--password</arg><arg>swordfish</arg></a>`, `<a><arg>--password</arg><arg>****</arg></a>`},
		{"a variable", `<a><env-var>API_TOKEN=swordfish</env-var></a>`, `<a><env-var>API_TOKEN=****</env-var></a>`},
		{"a URL", `<a><url>ftp://ada:swordfish@host/</url></a>`, `<a><url>ftp://ada:****@host/</url></a>`},
		{"a reference is none", `<a><password>${dbPassword}</password></a>`, `<a><password>${dbPassword}</password></a>`},
		{"in pieces", `<a xmlns="u" xmlns:s="v"><s:b>hun<![CDATA[ter]]>&#50;</s:b></a>`, `<a xmlns="u"><b xmlns="v">****</b></a>`},
	} {
		got, err := view.Definition([]byte(test.xml), secret.Set{"hunter2", "p&ss"})
		require.NoError(t, err)
		assert.Equal(t, test.want, string(got), test.name)
	}
}

func TestAnEventIsOneLine(t *testing.T) {
	t.Parallel()
	event := history.Event{
		Time: time.Date(2026, 1, 31, 9, 0, 0, 5e6, time.FixedZone("", 3600)), Kind: history.KindAttempt, Type: history.Finished,
		Job: "0-W", Action: "load", Attempt: 2, Outcome: history.Outcome{Status: "FAILED", Code: "1", Message: "first\nsecond\x1b"},
	}
	assert.Equal(t, `2026-01-31 08:00:00,005 WARN JOB[0-W] ACTION[0-W@load] attempt finished attempt=2 status=FAILED code=1 message="first\nsecond\x1b"`,
		view.LogLine(event))
}
