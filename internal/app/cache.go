package app

import (
	"crypto/sha256"
	"runtime"
	"sync"
	"time"
	"weak"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/workflows"
)

// recentFor is how long a file whose size and time are unchanged is taken to be
// unchanged. It spares a burst of submissions a DataNode call each.
const recentFor = time.Second

// cache lets jobs share what they read and parse. Its zero value is ready.
type cache struct {
	files       sync.Map // From fileKey to []byte.
	definitions sync.Map // From definitionKey to weak.Pointer[definition].
}

// fileKey holds the file system, and with it the user, who may not be allowed to read.
type fileKey struct {
	fs             dfs.FS
	name           string
	size, modified int64
}

func (c *cache) recent(key fileKey, read func() ([]byte, error)) ([]byte, error) {
	if data, ok := c.files.Load(key); ok {
		return data.([]byte), nil
	}
	data, err := read()
	if err == nil {
		c.files.Store(key, data)
		time.AfterFunc(recentFor, func() { c.files.Delete(key) })
	}
	return data, err
}

type definitionKey struct {
	file   string
	digest [sha256.Size]byte
}

// definition is a parsed file. The cache holds it for as long as any job does.
type definition struct {
	xml      []byte
	workflow *workflows.Workflow
	problems workflows.Problems
}

func (c *cache) parse(file string, xml []byte, catalog actions.Catalog) *definition {
	key := definitionKey{file, sha256.Sum256(xml)}
	if known, ok := c.definitions.Load(key); ok {
		if d := known.(weak.Pointer[definition]).Value(); d != nil {
			return d
		}
	}
	d := &definition{xml: xml}
	d.workflow, d.problems = workflows.Parse(file, xml, catalog.ParseOptions()...)
	pointer := weak.Make(d)
	c.definitions.Store(key, pointer)
	runtime.AddCleanup(d, func(key definitionKey) { c.definitions.CompareAndDelete(key, pointer) }, key)
	return d
}
