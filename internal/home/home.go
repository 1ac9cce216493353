// Package home lays out Howdah's state folder, and lets the processes that share
// one find each other:
//
//	howdah.db                 jobs and history
//	logs/JOB/ACTION/N/        the spool of each attempt
//	actions/JOB/              action directories of jobs on the local disk
//	work/JOB/                 launchers' working folders
//	cache/                    copies of the sharelib
//	uploads/                  applications that were sent to the server
//	listeners/NAME            a lock for each listener to history
//	owners/ID                 a named pipe for each process that owns jobs
package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// Home is the absolute path of a state folder.
type Home string

// Open makes the folder if need be, for its owner alone.
func Open(dir string) (Home, error) {
	dir, err := filepath.Abs(dir)
	if owner, foreign := foreignOwner(dir); foreign && os.Geteuid() == 0 {
		return "", fmt.Errorf("the state folder %s belongs to %s, who could not use what root writes there; run this with sudo -u %[2]s, or give the folder to root", dir, owner)
	}
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, "owners"), 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("make the state folder: %w; set HOWDAH_HOME to a folder that you can write to", err)
	}
	return Home(dir), nil
}

// foreignOwner names the owner of a folder that is not this process's.
func foreignOwner(dir string) (name string, foreign bool) {
	var stat syscall.Stat_t
	if syscall.Stat(dir, &stat) != nil || int(stat.Uid) == os.Geteuid() {
		return "", false
	}
	if account, err := user.LookupId(fmt.Sprint(stat.Uid)); err == nil {
		return account.Username, true
	}
	return fmt.Sprint("#", stat.Uid), true
}

// Path returns a name within the folder.
func (h Home) Path(segments ...string) string {
	return filepath.Join(string(h), filepath.Join(segments...))
}

// Store is the database's file.
func (h Home) Store() string { return h.Path("howdah.db") }

// Logs holds the spools of all a job's attempts.
func (h Home) Logs(job string) string { return h.Path("logs", job) }

// Spool is the folder of one attempt's logs.
func (h Home) Spool(job, action string, attempt int) string {
	return filepath.Join(h.Logs(job), action, strconv.Itoa(attempt))
}

// Actions holds the action directories of jobs on the local disk.
func (h Home) Actions() string { return h.Path("actions") }

// Work holds launchers' scratch folders.
func (h Home) Work() string { return h.Path("work") }

// Uploads starts the name of each folder that holds an application which the user has sent to the server.
func (h Home) Uploads(user string) string {
	return h.Path("uploads", fmt.Sprintf("%.8x-", sha256.Sum256([]byte(user))))
}

// Cache holds copies of the sharelib.
func (h Home) Cache() string { return h.Path("cache") }
