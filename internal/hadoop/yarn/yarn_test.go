package yarn

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// siteOf takes key=value pairs, in which "rm." stands for "yarn.resourcemanager.".
func siteOf(properties string) site {
	raw := map[string]string{}
	for property := range strings.FieldsSeq(strings.ReplaceAll(properties, "rm.", "yarn.resourcemanager.")) {
		key, value, _ := strings.Cut(property, "=")
		raw[key] = value
	}
	return hadoop.NewConf(raw).Lookup
}

func TestAddresses(t *testing.T) {
	for properties, want := range map[string]string{
		"rm.hostname=a":    "http a:8088 a:8030",
		"rm.address=a:905": "http a:8088 a:8030",
		"rm.hostname=a rm.webapp.address=0.0.0.0:80 rm.scheduler.address=b:1":  "http a:80 b:1",
		"rm.hostname=::1 rm.webapp.address=[::1]:80":                           "http [::1]:80 [::1]:8030",
		"rm.hostname=a yarn.http.policy=HTTPS_ONLY":                            "https a:8090 a:8030",
		"rm.hostname=a rm.ha.rm-ids=x,y":                                       "http a:8088 a:8030",
		"rm.ha.enabled=true rm.ha.rm-ids=x,y rm.hostname.x=a rm.address.y=b:1": "http a:8088,b:8088 a:8030,b:8030",
	} {
		assert.True(t, Configured(siteOf(properties)), properties)
		client, err := NewClient(siteOf(properties), "ada")
		require.NoError(t, err, properties)
		settings, err := MasterSettings(siteOf(properties))
		require.NoError(t, err, properties)
		schedulers, err := SchedulerAddresses(hadoop.NewConf(settings).Lookup)
		require.NoError(t, err, properties)
		assert.Equal(t, want, client.scheme+" "+strings.Join(client.managers, ",")+" "+strings.Join(schedulers, ","), properties)
	}
	assert.False(t, Configured(siteOf("fs.defaultFS=hdfs://a")))
}

func TestSitesThatAreRefused(t *testing.T) {
	for properties, want := range map[string]string{
		"":                    "set yarn.resourcemanager.hostname",
		"rm.hostname=0.0.0.0": "set yarn.resourcemanager.hostname",
		"rm.ha.enabled=true":  "yarn.resourcemanager.ha.rm-ids names no",
		"rm.ha.enabled=true rm.ha.rm-ids=x,y rm.hostname.x=a":    "set yarn.resourcemanager.hostname.y",
		"rm.hostname=a hadoop.security.authentication=kerberos":  "hadoop.security.authentication to kerberos",
		"rm.hostname=a hadoop.http.authentication.type=kerberos": "hadoop.http.authentication.type to kerberos",
	} {
		_, err := NewClient(siteOf(properties), "ada")
		require.ErrorContains(t, err, want, properties)
	}
	_, err := Register(t.Context(), siteOf("rm.hostname=a hadoop.rpc.protection=integrity,privacy"))
	require.ErrorContains(t, err, "hadoop.rpc.protection to integrity,privacy")
}

func TestCheckRefusesWhatAShellWouldInterpret(t *testing.T) {
	env := func(name, value string) Submission { return Submission{Env: map[string]string{name: value}} }
	expanded := func(value string) Submission { return Submission{ExpandedEnv: map[string]string{"A": value}} }
	file := func(link, uri string) Submission {
		return Submission{LocalResources: map[string]LocalResource{link: {URI: uri}}}
	}
	for _, s := range []Submission{
		env("A", "hunter2$(id)"), env("A", "`id`"), env("A", `"`), env("A", `\`), env("A", "$HOME"), env("A", "{{HOME}}"), env("A", "<CPS>"), env("A", "\n"),
		env("A;id", ""), env("", ""), env("1A", ""), env("BASH_ENV", "/x"), env("UID", "0"),
		expanded("$(id)"), expanded("$$(id)"), expanded("${A:-`id`}"), expanded("${A[x]}"), expanded("${{A}}"),
		file("$(id)", "hdfs://a/b"), file("../a", "hdfs://a/b"), file("/a", "hdfs://a/b"), file("a", "hdfs://a/%24(id)"), file("a", "/b"),
		{Tags: []string{"a,b"}}, {Tags: []string{" "}}, {Tags: []string{"é"}},
	} {
		s.ID = "application_1_0001"
		err := s.Check()
		require.ErrorIs(t, err, ErrRefused, "%+v", s)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	require.ErrorIs(t, Submission{ID: "application_1_1/../../x"}.Check(), ErrRefused)
	s := expanded("$PWD/*:${A}/lib<CPS>{{B}}:" + LogDir)
	s.ID = "application_1_0001"
	require.NoError(t, s.Check())
}

func FuzzLiteralSurvivesBash(f *testing.F) {
	for _, seed := range []string{"", "it's; a & b | (c) * ~ !! % <d> {e} #", "é\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !Literal(text) {
			return
		}
		shell := exec.CommandContext(t.Context(), "bash", "--restricted", "-c", `export A="`+text+`"; printf %s "$A"`)
		shell.Env = []string{"PATH=" + t.TempDir()} // a failure must not run a program
		output, err := shell.Output()
		require.NoError(t, err)
		assert.Equal(t, text, string(output))
	})
}

func TestThisContainer(t *testing.T) {
	t.Setenv("CONTAINER_ID", "")
	_, err := ThisContainer()
	require.ErrorIs(t, err, ErrNoContainer)

	const id = "container_e117_1700000000000_12345_102_000007"
	for name, value := range map[string]string{"CONTAINER_ID": id, "NM_HOST": "node7", "NM_HTTP_PORT": "8042", "LOG_DIRS": "/a,/b"} {
		t.Setenv(name, value)
	}
	container, err := ThisContainer()
	require.NoError(t, err)
	assert.Equal(t, Container{ID: id, Application: "application_1700000000000_12345", Attempt: 102, Node: "node7:8042", LogDir: "/a"}, container)
}

func FuzzContainerID(f *testing.F) {
	f.Add("container_e1_2_0003_04_000005")
	f.Add("container_2_0003_04_000005/../x")
	f.Fuzz(func(t *testing.T, id string) {
		if name, err := parseContainerID(id); err == nil {
			require.NoError(t, checkID(name.application))
			assert.Empty(t, strings.Trim(strings.TrimPrefix(id, "container_"), "e_0123456789"), "it goes into a URL")
		}
	})
}

const nestedQueues = `{"scheduler":{"schedulerInfo":{"queues":{"queue":[
	{"queueName":"a","queues":{"queue":{"queueName":"etl","state":"STOPPED","AMResourceLimit":{"memory":1024}}}},
	{"queueName":"empty"},
	{"queueName":"b","queues":{"queue":[
		{"queueName":"etl","AMResourceLimit":{}},
		{"queueName":"ml","state":"RUNNING","userLimitFactor":2,"minEffectiveCapacity":{"memory":3000},"maxEffectiveCapacity":{"memory":9000},
		 "AMResourceLimit":{"memory":4096},"userAMResourceLimit":{"memory":3072},
		 "users":{"user":[{"username":"ada","AMResourceLimit":{"memory":2048}}]}}]}}]}}}}`

func TestFindQueue(t *testing.T) {
	var reply schedulerReply
	require.NoError(t, json.Unmarshal([]byte(nestedQueues), &reply))
	for user, share := range map[string]int{"ada": 2048, "bob": 3072} {
		queue, err := reply.find("ml", user)
		require.NoError(t, err)
		assert.Equal(t, Queue{Name: "root.b.ml", MaxMemoryMB: 9000, UserMemoryMB: 6000, MasterMemoryMB: share,
			ShareSetting: "yarn.scheduler.capacity.root.b.ml.maximum-am-resource-percent"}, queue)
	}
	queue, err := reply.find("a.etl", "ada")
	require.NoError(t, err)
	assert.True(t, queue.Stopped)
	for _, name := range []string{"etl", "empty", "b"} {
		_, err = reply.find(name, "ada")
		require.ErrorIs(t, err, ErrNotFound, name)
	}
}

func FuzzSchedulerReply(f *testing.F) {
	f.Add(nestedQueues)
	f.Add(`{"scheduler":{"schedulerInfo":{"rootQueue":{"queueName":"root","childQueues":[{"queueName":"root.ml","amMaxResources":{"memory":-1}}]}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var reply schedulerReply
		if json.Unmarshal([]byte(text), &reply) != nil {
			return
		}
		if queue, err := reply.find("ml", "ada"); err == nil {
			assert.True(t, strings.HasSuffix(queue.Name, "ml"), queue.Name)
			assert.GreaterOrEqual(t, min(queue.MasterMemoryMB, queue.UserMemoryMB), 0)
		}
	})
}

func TestAllocation(t *testing.T) {
	queue := Queue{MinAllocationMB: 1024, StepMB: 512}
	assert.Equal(t, []int{1024, 1024, 1536, 100}, []int{queue.Allocation(1), queue.Allocation(1024), queue.Allocation(1025), Queue{}.Allocation(100)})
}
