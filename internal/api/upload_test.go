package api_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/server/servertest"
)

type entry struct {
	tar.Header
	content string
}

func file(name, content string) entry {
	return entry{tar.Header{Name: name, Mode: 0o4755, Size: int64(len(content))}, content}
}

func archive(t *testing.T, entries ...entry) string {
	t.Helper()
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	w := tar.NewWriter(compressed)
	for _, e := range entries {
		require.NoError(t, w.WriteHeader(&e.Header))
		_, err := w.Write([]byte(e.content))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	require.NoError(t, compressed.Close())
	return data.String()
}

const uploads = "/howdah/v1/uploads"

func TestAnUploadCanBeRun(t *testing.T) {
	t.Parallel()
	c := start(t)
	path := c.post(uploads, archive(t,
		file("./workflow.xml", servertest.Chain("app", `<shell xmlns="uri:oozie:shell-action:1.0"><exec>say</exec><file>bin/say</file></shell>`)),
		file("bin/say", "#!/bin/sh\necho uploaded"),
	)).expect(http.StatusCreated).field("path")
	folder := strings.TrimPrefix(path, "file://localhost")
	assert.Equal(t, c.Home.Path("uploads"), filepath.Dir(folder))
	info, err := os.Stat(filepath.Join(folder, "bin/say"))
	require.NoError(t, err)
	assert.Zero(t, info.Mode()&os.ModeSetuid)

	id := c.run(servertest.Properties("oozie.wf.application.path=" + path)).ID
	assert.Equal(t, "uploaded\n", c.get(ourJob+id+"/logs/a0/1/stdout").ok().body)
}

func TestABadUploadLeavesNothing(t *testing.T) {
	t.Parallel()
	c := start(t)
	outside, first := filepath.Join(c.Dir, "outside"), file("first", "x")
	whole := archive(t, first, file("second", "y"))
	var many []entry
	for i := range 10_001 {
		many = append(many, entry{Header: tar.Header{Name: fmt.Sprint(i % 2), Typeflag: tar.TypeDir}})
	}
	for name, test := range map[string]struct {
		body   string
		status int
	}{
		"a path that climbs": {archive(t, first, file("../../../outside", "x")), 400},
		"an absolute path":   {archive(t, first, file(outside, "x")), 400},
		"a symbolic link":    {archive(t, entry{Header: tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: c.Dir}}, file("l/outside", "x")), 400},
		"a hard link":        {archive(t, entry{Header: tar.Header{Name: "l", Typeflag: tar.TypeLink, Linkname: "../../token"}}), 400},
		"a name twice":       {archive(t, first, first), 400},
		"a cut archive":      {whole[:len(whole)-4], 400},
		"too many bytes":     {archive(t, file("a", strings.Repeat("0", 1<<19)), file("b", strings.Repeat("0", 1<<19+1))), 413},
		"too many entries":   {archive(t, many...), 413},
	} {
		assert.Equal(t, test.status, c.post(uploads, test.body).status, name)
		left, err := filepath.Glob(c.Home.Path("uploads", "*"))
		require.NoError(t, err)
		assert.Empty(t, left, name)
		assert.NoFileExists(t, outside, name)
	}
}
