// Master is an application master that a test steers through a folder. Attempt N
// writes registered-N, then obeys order-N: an outcome to finish with, or "exit".
// It writes lost-N if YARN forgets it.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	container := must(yarn.ThisContainer())
	file := func(name string) string { return filepath.Join(os.Args[1], fmt.Sprint(name, "-", container.Attempt)) }
	write := func(name string, content []byte) {
		check(os.WriteFile(file("new"), content, 0o600))
		check(os.Rename(file("new"), file(name)))
	}
	var settings map[string]string
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(os.Args[1], "settings"))), &settings))
	master := must(yarn.Register(ctx, hadoop.NewConf(settings).Lookup))
	write("tokens", must(os.ReadFile(os.Getenv("HADOOP_TOKEN_FILE_LOCATION"))))
	write("registered", must(json.Marshal(container)))
	for {
		select {
		case <-master.Lost():
			write("lost", fmt.Append(nil, master.Finish(ctx, yarn.Succeeded, "")))
			return
		case <-ctx.Done():
			return
		case <-time.After(20 * time.Millisecond):
		}
		switch order, _ := os.ReadFile(file("order")); string(order) {
		case "":
		case "exit":
			return
		default:
			check(master.Finish(ctx, yarn.FinalStatus(order), "as ordered: é\xff"))
			return
		}
	}
}
