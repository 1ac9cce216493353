// Command howdah runs Apache Oozie applications.
package main

import (
	"os"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/cmd/howdah/cli"
)

func main() { os.Exit(cli.Main(actions.Builtin())) }
