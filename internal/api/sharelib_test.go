package api_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheShareLibIsListedAsItIsNow(t *testing.T) {
	t.Parallel()
	const admin, version = "/oozie/v2/admin/", "/user/oozie/share/lib/lib_20240101000000"
	c := start(t)
	assert.JSONEq(t, `{"sharelib":[]}`, c.get(admin+"list_sharelib").ok().body)
	assert.Contains(t, c.get(admin+"update_sharelib").ok().body, "check the setting sharelib")

	for _, file := range []string{"/hive/a.jar", "/hive2/b.jar"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(c.Path(version+file)), 0o777))
		require.NoError(t, os.WriteFile(c.Path(version+file), nil, 0o666))
	}
	assert.JSONEq(t, `{"sharelib":[{"name":"hive"},{"name":"hive2"}]}`, c.get(admin+"list_sharelib").ok().body)
	assert.JSONEq(t, `{"sharelib":[{"name":"hive","files":["file://`+version+`/hive/a.jar"]}]}`, c.get(admin+"list_sharelib?lib=h.ve").ok().body)
	assert.Contains(t, c.get(admin+"update_sharelib").ok().body, `"sharelibDirNew":"file://`+version+`","status":"Successful"`)
	c.get(admin + "list_sharelib?lib=(").expect(http.StatusBadRequest)
}
