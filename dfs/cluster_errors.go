package dfs

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// kindsByClass says what a NameNode's exceptions mean.
var kindsByClass = map[string]error{
	"FileNotFoundException":            fs.ErrNotExist,
	"FileAlreadyExistsException":       fs.ErrExist,
	"AlreadyBeingCreatedException":     fs.ErrExist,
	"PathIsNotEmptyDirectoryException": ErrNotEmpty,
	"AccessControlException":           fs.ErrPermission,
	"SnapshotAccessControlException":   fs.ErrPermission,
	"AuthorizationException":           fs.ErrPermission,
	"AuthenticationException":          fs.ErrPermission,
	"SecurityException":                fs.ErrPermission,
	"InvalidPathException":             fs.ErrInvalid,
	"IllegalArgumentException":         fs.ErrInvalid,
	"HadoopIllegalArgumentException":   fs.ErrInvalid,
	"SafeModeException":                ErrUnavailable,
	"RetriableException":               ErrUnavailable,
	"StandbyException":                 ErrUnavailable,
	"NotReplicatedYetException":        ErrUnavailable,
	"BlockMissingException":            ErrUnavailable,
	"DSQuotaExceededException":         ErrUnavailable,
	"NSQuotaExceededException":         ErrUnavailable,
}

// kindsByPhrase does the same for refusals that come as a plain IOException.
var kindsByPhrase = []struct {
	phrase string
	kind   error
}{
	{" must both be directories", fs.ErrExist}, // a rename of a file onto a folder, or the reverse
	{" could only be written to ", ErrUnavailable},
	{" could only be replicated to ", ErrUnavailable},
	{"Failed to find datanode", ErrUnavailable},
	{"still not started", ErrUnavailable},
	{"in startup mode", ErrUnavailable},
}

// clusterError gives an error of package hadoop the kind that [FS] promises. It
// keeps the NameNode's own words.
func clusterError(err error) error {
	if errors.Is(err, hadoop.ErrUnreachable) || errors.Is(err, hadoop.ErrTransfer) {
		return reasonError{ErrUnavailable, err.Error()}
	}
	remote, ok := errors.AsType[*hadoop.RemoteError](err)
	if !ok {
		return err
	}
	if belowFile(err) {
		return errBelowFile
	}
	if kind, ok := kindsByClass[remote.Class]; ok {
		return reasonError{kind, remote.Error()}
	}
	for _, known := range kindsByPhrase {
		if remote.Class == "IOException" && strings.Contains(remote.Message, known.phrase) {
			return reasonError{known.kind, remote.Message}
		}
	}
	return err
}

// belowFile reports whether a call failed because a parent is a file, which for
// most calls the NameNode words as a denial.
func belowFile(err error) bool {
	remote, ok := errors.AsType[*hadoop.RemoteError](err)
	return ok && (remote.Class == "ParentNotDirectoryException" ||
		remote.Class == "AccessControlException" && strings.HasSuffix(remote.Message, "(is not a directory)"))
}
