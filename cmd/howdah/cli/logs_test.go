package cli

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/tasklogs"
)

func TestTheBarShowsLogsAndBytes(t *testing.T) {
	var progress tasklogs.Progress
	progress.Logs.Store(40)
	progress.LogsDone.Store(10)
	progress.Bytes.Store(4 << 20)
	progress.BytesDone.Store(3<<20 + 1)
	screen, terminal := io.Pipe()
	defer showBar(terminal, &progress)()
	defer screen.Close()
	var frame string
	for frames, n := bufio.NewReader(screen), 0; !strings.Contains(frame, "75%"); n++ {
		require.Less(t, n, 50, "it last showed %q", frame)
		var err error
		frame, err = frames.ReadString('\r')
		require.NoError(t, err)
	}
	assert.Contains(t, frame, "10 of 40 logs")
	assert.Contains(t, frame, "3.0/4.0 MiB")
}
