package cli

import (
	"strings"
	"time"
)

// readScheduleHistory reads the events of a coordinator, one of its runs or a bundle, which the feed of workflows lacks.
func readScheduleHistory(call jobCall, out eventSink) error {
	var run string
	call.id, run, _ = strings.Cut(call.id, "@")
	for seen := int64(0); ; time.Sleep(schedulePoll) {
		_, summary, err := summaryOf(call)
		if err != nil {
			return err
		}
		for event, err := range call.History(call.ctx, call.id, seen) {
			if seen = event.Seq; err == nil && (run == "" || run == event.Action) {
				err = out.Write(event)
			}
			if err != nil {
				return err
			}
		}
		if err := out.flush(); err != nil || summary.Done || !out.follow {
			return err
		}
	}
}
