package monitor_test

import (
	"fmt"

	"github.com/howdah-project/howdah/monitor"
)

// flaky is a rule of one's own. A build of howdah applies it with cli.Main(actions.Builtin(), flaky{}).
type flaky struct{}

func (flaky) Name() string { return "flaky" }

func (flaky) Check(run *monitor.Run) []monitor.Finding {
	if run.FailedAttempts < 10 {
		return nil
	}
	return []monitor.Finding{{Severity: monitor.Warning, Message: fmt.Sprintf("%d attempts of its tasks have failed", run.FailedAttempts)}}
}

func ExampleRule() {
	var rule monitor.Rule = flaky{}
	fmt.Println(rule.Check(&monitor.Run{FailedAttempts: 12})[0].Message)
	// Output: 12 attempts of its tasks have failed
}
