// Command howdah-launcher runs the attempts of a job's actions. Howdah starts it.
package main

import (
	"os"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/launcher"
)

func main() { os.Exit(launcher.Main(actions.Builtin())) }
