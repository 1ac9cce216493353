package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows/javaprops"
)

// oracleCase is a workflow with the outcome that Oozie 5.2.1 gave. See testdata/oracle/README.md.
type oracleCase struct {
	Name       string
	App, Tree  map[string]string
	Properties map[string]string
	Modes      bool
	Outcome    outcome
}

type outcome struct {
	Refused string
	Status  string
	Actions map[string]nodeOutcome
	Tree    map[string]string
}

type nodeOutcome struct {
	Status, Transition, Code, Message string
	Retries                           int
	Data                              map[string]string
}

const oracleNameNode = "hdfs://localhost:8020"

func forEachOracleCase(t *testing.T, run func(*testing.T, oracleCase)) {
	data, err := os.ReadFile("../testdata/oracle/workflows.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, data)
	for line := range bytes.Lines(data) {
		var c oracleCase
		require.NoError(t, json.Unmarshal(line, &c))
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			run(t, c)
		})
	}
}

func TestOracle(t *testing.T) {
	forEachOracleCase(t, func(t *testing.T, c oracleCase) {
		const home = "/tmp/oracle/case"
		w := newWorld(t)
		require.NoError(t, os.Mkdir(w.path("sandbox"), 0o777))
		sandbox, err := dfs.Sandbox(w.path("sandbox"))
		require.NoError(t, err)
		c.lay(t, sandbox, home)

		args := []string{"run", w.path("sandbox", home, "app"), "--sandbox", w.path("sandbox"), "--json"}
		for key, value := range c.properties(t, home) {
			args = append(args, "-D", key+"="+value)
		}
		run := w.howdah(args...)
		if run.status == 2 {
			c.checkRefusal(t, run.stderr.String())
			return
		}
		assert.Equal(t, c.Outcome.Status == "SUCCEEDED", run.status == 0, "exit status %d", run.status)
		c.check(t, run.job(), sandbox, home)
	})
}

// lay writes the case's application and data below home.
func (c oracleCase) lay(t *testing.T, fsys dfs.FS, home string) {
	require.NoError(t, fsys.MkdirAll(t.Context(), home+"/data", fs.ModePerm))
	for folder, files := range map[string]map[string]string{"app": c.App, "data": c.Tree} {
		for name, text := range files {
			name = home + "/" + folder + "/" + name
			require.NoError(t, fsys.MkdirAll(t.Context(), path.Dir(name), fs.ModePerm))
			if strings.HasSuffix(name, "/") {
				continue
			}
			content := []byte(text)
			if encoded, ok := strings.CutPrefix(text, "base64:"); ok {
				var err error
				content, err = base64.StdEncoding.DecodeString(encoded)
				require.NoError(t, err)
			}
			require.NoError(t, dfs.WriteFile(t.Context(), fsys, name, content, 0o666))
		}
	}
}

func (c oracleCase) properties(t *testing.T, home string) map[string]string {
	me, err := user.Current()
	require.NoError(t, err)
	group, err := user.LookupGroupId(me.Gid)
	require.NoError(t, err)
	properties := map[string]string{
		"user.name": me.Username, "ownGroup": group.Name, "nameNode": oracleNameNode, "resourceManager": "localhost:8032",
		"root": oracleNameNode + home + "/data", "rootPath": home + "/data", "appDir": oracleNameNode + home + "/app",
	}
	maps.Copy(properties, c.Properties)
	return properties
}

// checkRefusal allows for the one earlier refusal, and for Oozie's catch-all code.
func (c oracleCase) checkRefusal(t *testing.T, text string) {
	switch c.Outcome.Refused {
	case "":
		require.Contains(t, fmt.Sprint(c.Outcome.Actions), "EL_ERROR", "Oozie ran this, and we refused it: %s", text)
		assert.Equal(t, "FAILED", c.Outcome.Status)
		assert.Contains(t, text, "EL_ERROR")
	case "E0803":
		assert.Regexp(t, `\bE\d{4}\b`, text)
	default:
		assert.Contains(t, text, c.Outcome.Refused)
	}
}

func (c oracleCase) check(t *testing.T, job *view.Job, fsys dfs.FS, home string) {
	appDir := regexp.MustCompile(`(` + oracleNameNode + `|file:/*[\w/.-]*?)?` + home + `/app`)
	names := strings.NewReplacer(oracleNameNode+home+"/data", "<root>", home+"/data", "<rootPath>", job.ID, "<id>")
	mask := func(text string) string { return names.Replace(appDir.ReplaceAllString(text, "<appDir>")) }

	got := outcome{Status: string(job.Status), Actions: map[string]nodeOutcome{}, Tree: c.tree(t, fsys, home+"/data")}
	for _, action := range job.Actions {
		isKill := action.Type == ":KILL:"
		if strings.HasPrefix(action.Type, ":") && !isKill {
			continue
		}
		node := nodeOutcome{Status: string(action.Status), Transition: string(action.Transition), Code: string(action.ErrorCode), Retries: action.UserRetryCount}
		if node.Code != "" && c.Outcome.Actions[action.Name].Code == "*" {
			node.Code = "*"
		}
		if isKill && node.Status == "OK" {
			node.Message = mask(string(action.ErrorMessage))
		}
		entries, err := javaprops.Parse([]byte(action.Data))
		require.NoError(t, err)
		if len(entries) > 0 {
			node.Data = map[string]string{}
		}
		for _, entry := range entries {
			node.Data[entry.Key] = mask(entry.Value)
		}
		got.Actions[action.Name] = node
	}
	assert.Equal(t, c.Outcome, got)
}

func (c oracleCase) tree(t *testing.T, fsys dfs.FS, root string) map[string]string {
	tree := map[string]string{}
	require.NoError(t, dfs.Walk(t.Context(), fsys, root, func(name string, info dfs.Info) error {
		entry := fmt.Sprint("file ", info.Size)
		if info.IsDir() {
			entry = "dir"
		}
		if bits := info.Mode.Perm(); c.Modes && info.Mode&fs.ModeSticky != 0 {
			entry += fmt.Sprintf(" 1%03o", uint32(bits))
		} else if c.Modes {
			entry += fmt.Sprintf(" %03o", uint32(bits))
		}
		if name != root {
			tree[strings.TrimPrefix(name, root+"/")] = entry
		}
		return nil
	}))
	return tree
}
