package workflows_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows"
)

func message(t *testing.T, text string, rt workflows.Runtime) (string, error) {
	job := bind(t, app(`<kill name="a"><message>`+text+`</message></kill>`), submit("user.name=ann", "a.b=dotted"))
	return job.Message(job.Workflow.Node("a").(*workflows.Kill), rt)
}

func TestConstantsAndFunctions(t *testing.T) {
	rt := &cluster{
		files:     map[string]string{"/d/a": "12345", "/d/b": "123", "hcat://m/db/t": ""},
		lastError: "n",
		nodes: map[string]workflows.NodeFacts{"n": {
			Transition: "next", ErrorCode: "1", ErrorMessage: "boom", ExternalID: "id", ExternalStatus: "FAILED", TrackerURI: "rm",
			Data:     map[string]string{"k": `a/"b" <c>`, "n": "1"},
			Counters: map[string]map[string]int64{"org.apache.hadoop.mapreduce.TaskCounter": {"MAP_INPUT_RECORDS": 7}},
		}},
	}
	for in, want := range map[string]string{
		"\n ${KB} ${MB} ${GB} ${TB} ${PB} ":                   "\n 1024 1048576 1073741824 1099511627776 1125899906842624 ",
		"${MAP_OUT} ${REDUCE_IN} ${REDUCE_OUT} ${GROUPS}":     "MAP_OUTPUT_RECORDS REDUCE_INPUT_RECORDS REDUCE_OUTPUT_RECORDS REDUCE_INPUT_GROUPS",
		"${wf:id()} ${wf:name()} ${wf:appPath()} ${wf:run()}": "0000001-W test hdfs://nn/app 2",
		"${wf:user()} ${wf:group() eq null} ${timestamp()}":   "ann true 2024-03-01T12:01Z",
		"${wf:conf('a.b')} ${wf:conf('no') eq null}":          "dotted true",
		"${wf:callback('OK')} ${hadoop:conf('nn:1', 'k')}":    "/callback?id=a&status=OK k@nn:1",

		"${wf:errorCode('n')} ${wf:errorMessage(wf:lastErrorNode())} ${wf:transition('n')}":       "1 boom next",
		"${wf:actionExternalId('n')} ${wf:actionExternalStatus('n')} ${wf:actionTrackerUri('n')}": "id FAILED rm",
		"${wf:errorCode('no') eq null} ${empty wf:actionData('no')} ${wf:actionData('n').n + 1}":  "true true 2",
		"${hadoop:counters('n')[RECORDS][MAP_IN] * 2}[${hadoop:counters('n')['no']['no']}]":       "14[]",

		"${toJsonStr(wf:actionData('n'))} ${toJsonStr(wf:actionData('no'))} ${toJsonStr(null)}": `{"k":"a\/\"b\" <c>","n":"1"} {} null`,
		"${toPropertiesStr(wf:actionData('n'))}":                                                "k=a/\"b\" <c>\nn=1\n",
		"${toConfigurationStr({'k': 'a&amp;b'})}":                                               "<configuration>\n  <property>\n    <name>k</name>\n    <value>a&amp;b</value>\n  </property>\n</configuration>",

		"${fs:exists('/d/*')} ${fs:exists('/no')} ${hcat:exists('hcat://m/db/t')}": "true false true",
		"${fs:isDir('/d')} ${fs:isDir('/d/a')} ${fs:isDir('/no')}":                 "true false false",
		"${fs:fileSize('/d/a')} ${fs:fileSize('/d')} ${fs:fileSize('/no')}":        "5 0 -1",
		"${fs:dirSize('/d')} ${fs:dirSize('/d/a')} ${fs:dirSize('/no')}":           "8 -1 -1",
		"${fs:blockSize('/d/a')} ${fs:blockSize('/no')}":                           "128 -1",
	} {
		got, err := message(t, in, rt)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, in := range []string{"${hadoop:counters('no')}", "${fs:exists('')}", "${toJsonStr('a')}", "${MINUTES}"} {
		_, err := message(t, in, rt)
		require.ErrorContains(t, err, "workflow.xml:1: E0756: "+in)
	}
}

func TestDecide(t *testing.T) {
	decide := func(first, second string) (string, error) {
		job := bind(t, app(`<decision name="a"><switch><case to="b">`+first+`</case><case to="fail">`+second+`</case><default to="end"/></switch></decision>`+
			step("b", "end")), submit("upper=TRUE"))
		return job.Decide(job.Workflow.Node("a").(*workflows.Decision), workflows.UnknownRuntime{})
	}
	for _, c := range []struct{ first, second, want string }{
		{"\n ${1 lt 2} ", "${true}", "b"},
		{"${upper}", "true", "fail"},
		{"${1} eq 1", "${null}", "end"},
		{"${true}", "${wf:run() eq 0}", "b"},
	} {
		got, err := decide(c.first, c.second)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, c)
	}
	_, err := decide("${true}", "${no}")
	require.ErrorContains(t, err, "EL_ERROR: ${no}")
	_, err = decide("${wf:run() eq 0}", "${true}")
	require.ErrorIs(t, err, workflows.ErrUnknown)
}
