package dfs

import (
	"io/fs"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFullDiskIsUnavailable(t *testing.T) {
	for _, errno := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT} {
		err := diskError(&fs.PathError{Op: "write", Path: "/f", Err: errno})
		require.ErrorIs(t, err, ErrUnavailable)
		require.ErrorContains(t, err, errno.Error())
	}
}
