package treecopy

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
)

// stagingPrefix starts the name of a file or folder that is not finished. The
// dot hides it from MapReduce, Hive and Spark.
const stagingPrefix = ".howdah-copy-"

// tag marks what is staged for one pair. It is the same in every run, so that a
// run can clear up after an earlier one and leave other copies alone.
type tag string

func tagOf(pair Pair) tag {
	sum := sha256.Sum256([]byte(pair.From.Name + "\x00" + pair.To.Name))
	return tag(fmt.Sprintf("%x", sum[:6]))
}

// stage returns a name beside target that has never been used, so that two runs
// at once cannot publish each other's half-written file.
func (t tag) stage(target Endpoint) Endpoint {
	return target.parent().join(stagingPrefix + string(t) + "-" + rand.Text()[:13])
}

// stagedFor returns the tag in the name of a folder's entry, if it has one.
func stagedFor(entry string) (tag, bool) {
	rest, ok := strings.CutPrefix(entry, stagingPrefix)
	t, _, _ := strings.Cut(rest, "-")
	return tag(t), ok
}
