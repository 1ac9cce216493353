//go:build cluster && corpus

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// borrowDefinition makes a corpus file the world's application, without its properties.
func (w *world) borrowDefinition(name string) {
	corpus := os.Getenv("HOWDAH_CORPUS")
	require.NotEmpty(w.t, corpus, "set HOWDAH_CORPUS")
	definition, err := os.ReadFile(filepath.Join(corpus, name))
	require.NoError(w.t, err)
	w.write("app/workflow.xml", string(definition))
}

func TestOoziesSSHExample(t *testing.T) {
	t.Parallel()
	s := startSSHD(newWorld(t))
	s.borrowDefinition("apache+oozie/examples/src/main/apps/ssh/workflow.xml")
	s.write("keys/config", fmt.Sprintf("HostName 127.0.0.1\nPort %d\n", s.port))
	s.run().wait().expect(0)
	assert.Equal(t, "Hello Oozie!\n", s.howdah("logs", "last", "--stream", "stdout").stdout.String())
}

// Oozie itself has no example of an email action.
func TestTheAirflowConvertersEmailExample(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server := w.startSMTP()
	w.borrowDefinition("GoogleCloudPlatform+oozie-to-airflow/examples/email/hdfs/workflow.xml")
	job := w.howdah("run", "app", "--json", "-D", "examplesRoot=examples").expect(0).job()
	require.Len(t, server.Deliveries(), 1)
	assert.Len(t, server.Deliveries()[0].Recipients, 6)
	assert.Contains(t, server.Deliveries()[0].Data, job.ID)
}
