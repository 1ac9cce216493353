package ooziesite

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows"
)

type values = map[string]string

func xml(properties values) string {
	return string(workflows.MarshalConfiguration(maps.All(properties)))
}

// load reads an oozie-site.xml that has the given files beside it.
func load(t *testing.T, properties, files values) (*Settings, error) {
	all := values{"oozie-site.xml": xml(properties)}
	maps.Copy(all, files)
	dir := t.TempDir()
	for name, text := range all {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return Load(filepath.Join(dir, "oozie-site.xml"))
}

func defaults(s *Settings, actionType workflows.ActionType) values {
	return maps.Collect(s.Site.Configuration[actionType].All())
}

func TestASite(t *testing.T) {
	const password = "oozie.service.JPAService.jdbc.password"
	s, err := load(t, values{
		"cluster": "prod", nameNodeKey: " hdfs://${cluster} ", jobTrackerKey: "old:8021", resourceManagerKey: "rm:8032",
		retryMaxKey: "2", retryIntervalKey: "0", retryPolicyKey: "EXPONENTIAL", forkJoinKey: "False", outputLimitKey: "8192",
		shareLibKey: "/user/oozie/share/lib", timeZoneKey: "GMT-0330", password: "hunter2", "oozie.email.smtp.host": "relay",
	}, nil)
	require.NoError(t, err)
	assert.Equal(t, "hdfs://prod", s.Site.NameNode)
	assert.Equal(t, "rm:8032", s.Site.ResourceManager)
	assert.Equal(t, &workflows.Retry{Max: 2, Exponential: true}, s.Site.Retry)
	assert.True(t, s.Site.SkipForkJoin)
	assert.Equal(t, values{outputLimitKey: "8192", shareLibKey: "/user/oozie/share/lib"}, defaults(s, workflows.AnyType))
	assert.Equal(t, "relay", s.Mail.Host)
	assert.Equal(t, new(-210*60), s.Site.ZoneOffset)
	assert.ElementsMatch(t, []string{nameNodeKey, resourceManagerKey, retryMaxKey, retryIntervalKey, retryPolicyKey, forkJoinKey, outputLimitKey, timeZoneKey, shareLibKey, "oozie.email.smtp.host"}, s.Taken)
	assert.Equal(t, []string{"cluster", jobTrackerKey, password}, s.Ignored)
	assert.Len(t, s.Notes, 1)
	assert.NotContains(t, fmt.Sprintf("%+v", s), "hunter2")
}

func TestAnEmptySiteChangesNothing(t *testing.T) {
	s, err := load(t, nil, nil)
	require.NoError(t, err)
	assert.Equal(t, &Settings{}, s)
}

func TestOneKeyLeavesTheOtherDefaults(t *testing.T) {
	s, err := load(t, values{jobTrackerKey: "old:8021", retryMaxKey: "1"}, nil)
	require.NoError(t, err)
	assert.Equal(t, workflows.Site{ResourceManager: "old:8021", Retry: &workflows.Retry{Max: 1, Interval: 10 * time.Minute}}, s.Site)
}

func TestTheDefaultRetriesAreCapped(t *testing.T) {
	for limit, want := range map[string]int{"": 3, "5": 5, "20": 9} {
		s, err := load(t, values{retryMaxKey: "9", retryCapKey: limit}, nil)
		require.NoError(t, err)
		assert.Equal(t, want, s.Site.Retry.Max)
	}
}

func TestActionDefaultsAreLayered(t *testing.T) {
	s, err := load(t, values{outputLimitKey: "1"}, values{
		"action-conf/default.xml":        xml(values{"queue": "all", outputLimitKey: "2"}),
		"action-conf/shell/a.xml":        xml(values{"a": "a.xml", "b": "a.xml", "c": "a.xml"}),
		"action-conf/shell/b.properties": "b=b.properties\nc=b.properties",
		"action-conf/shell/notes.txt":    "a=notes",
		"action-conf/shell.xml":          xml(values{"a": "", "c": "shell.xml"}),
		"action-conf/shell.xml.old":      "not XML",
	})
	require.NoError(t, err)
	assert.Len(t, s.Site.Configuration, 2)
	assert.Equal(t, values{"queue": "all", outputLimitKey: "2"}, defaults(s, workflows.AnyType))
	assert.Equal(t, values{"a": "a.xml", "b": "b.properties", "c": "shell.xml"}, defaults(s, workflows.TypeShell))
}

func TestTheFolderOfTheDefaultResourceManagerWins(t *testing.T) {
	files := values{"any/java.xml": xml(values{"from": "any"}), "main/java.xml": xml(values{"from": "main"})}
	for manager, want := range (values{"Main:8032": "main", "other:8032": "any", "": "any"}) {
		s, err := load(t, values{resourceManagerKey: manager, actionConfKey: "*=any,\n MAIN:8032=main"}, files)
		require.NoError(t, err)
		assert.Equal(t, values{"from": want}, defaults(s, workflows.TypeJava))
		assert.Len(t, s.Notes, 1)
	}
}

func TestMistakesNameTheirPlaceAndNotTheirValue(t *testing.T) {
	for _, c := range [][2]string{
		{retryMaxKey, "-12345"}, {retryIntervalKey, "10min"}, {retryPolicyKey, "sometimes"}, {outputLimitKey, "99999999999"},
		{timeZoneKey, "Europe/Paris"}, {timeZoneKey, "+0100"}, {timeZoneKey, "GMT+9999"}, {actionConfKey, "no-authority"},
	} {
		_, err := load(t, values{c[0]: c[1]}, nil)
		require.ErrorContains(t, err, "oozie-site.xml:3: "+c[0])
		assert.NotContains(t, err.Error(), c[1])
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	_, err := Load(filepath.Join(t.TempDir(), "oozie-site.xml"))
	require.ErrorIs(t, err, os.ErrNotExist)
	_, err = load(t, values{actionConfKey: "*=elsewhere"}, nil)
	require.ErrorIs(t, err, os.ErrNotExist)
	_, err = load(t, nil, values{"action-conf/java.xml": "<configuration>"})
	require.ErrorContains(t, err, "java.xml:1")
}

func TestASitesChoiceOfLibraries(t *testing.T) {
	want := values{"oozie.use.system.libpath": "true", "oozie.action.sharelib.for.spark": "spark3"}
	s, err := load(t, want, nil)
	require.NoError(t, err)
	assert.Equal(t, want, maps.Collect(s.Site.Libraries.All()))
	assert.Empty(t, s.Ignored)
}
