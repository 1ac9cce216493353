package actiontest_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/actiontest"
	"github.com/howdah-project/howdah/actions/hcat/hcattest"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

func Example() {
	kit := actiontest.New()
	kit.HDFS.Seed(dfstest.Tree{"/out/08/part-0": "stale", "/out/09/part-0": "kept"})
	kit.Metastore.Seed(hcattest.Table{Name: "logs.clicks", Partitions: []string{"hour=08", "hour=09"}})
	kit.Properties["hour"] = "08"

	result, err := kit.Run(context.Background(), `<fs>
		<delete path="/out/${hour}"/>
		<delete path="hcat://metastore:9083/logs/clicks/hour=${hour}"/>
	</fs>`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Outcome, kit.HDFS.Dump("/out"), kit.Metastore.Partitions("logs.clicks"))
	// Output: SUCCEEDED map[/out/09/part-0:kept] [hour=09]
}

// cache is an action group for cache://NAME, whose delete evicts an entry.
type cache map[string]bool

func (cache) Claims(op prepare.Op) bool { return strings.HasPrefix(op.Subject().Value, "cache://") }

func (c cache) Check(_ context.Context, op prepare.Op) (driver.Step, error) {
	if op.Kind() != prepare.KindDelete {
		return nil, fmt.Errorf("a cache has no %s; it takes only delete", op.Kind())
	}
	return eviction{c, op.Subject().Value}, prepare.CheckHoles(op.Subject())
}

type eviction struct {
	cache cache
	uri   string
}

func (e eviction) effect() driver.Effect {
	return driver.Effect{Op: prepare.KindDelete, Path: e.uri, Unchanged: !e.cache[e.uri]}
}

func (e eviction) Preview(context.Context) ([]driver.Effect, error) {
	return []driver.Effect{e.effect()}, nil
}

func (e eviction) Apply(_ context.Context, task driver.Task) error {
	effect := e.effect()
	delete(e.cache, e.uri)
	task.Done(effect)
	return nil
}

func Example_customGroup() {
	entries := cache{"cache://prices": true, "cache://stock": true}
	kit := actiontest.New()
	kit.Catalog.Groups = append(kit.Catalog.Groups, func(*actions.Cluster, driver.Group) driver.Group { return entries })

	for _, action := range []string{
		`<fs><delete path="cache://prices"/><mkdir path="/out"/></fs>`,
		`<fs><delete path="cache://stock"/><delete path="cache://${wf:conf('name')}"/></fs>`,
	} {
		result, err := kit.Run(context.Background(), action)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Outcome, len(result.Events), entries)
	}
	// Output:
	// SUCCEEDED 2 map[cache://stock:true]
	// FAILED 0 map[cache://stock:true]
}

func Example_customType() {
	kit := actiontest.New()
	kit.Catalog.Types["greet"] = actions.Type{
		Namespace: "uri:example:greet:1",
		Describe: func(action *workflows.Resolved, program *actions.Program) error {
			who := action.Body.(*workflows.Custom).Element.SelectAttrValue("who", "world")
			program.Exec, program.Args, program.Capture = "echo", []string{"greeting=hello " + who}, actions.CaptureStdout
			return nil
		},
	}
	result, err := kit.Run(context.Background(), `<greet xmlns="uri:example:greet:1" who="${wf:user()}">
		<prepare><mkdir path="/greetings"/></prepare>
	</greet>`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Data["greeting"], kit.HDFS.Dump("/"))
	// Output: hello ada map[/greetings/:]
}
