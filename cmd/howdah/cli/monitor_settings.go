package cli

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"

	"github.com/howdah-project/howdah/internal/watch"
	"github.com/howdah-project/howdah/monitor"
)

// monitorSettings are those under the key "monitor".
type monitorSettings struct {
	Interval time.Duration `mapstructure:"interval"`
	// Cluster watches every application on YARN, if the site files name a ResourceManager.
	Cluster     bool     `mapstructure:"cluster"`
	MaxRequests int      `mapstructure:"max-requests"`
	AuditLog    string   `mapstructure:"audit-log"`
	Email       []string `mapstructure:"email"`

	monitor.Builtin `mapstructure:",squash"`
}

const minMonitorInterval = 100 * time.Millisecond

// readMonitorSettings lays what was written over the defaults.
func readMonitorSettings(written map[string]any) (monitorSettings, error) {
	s := monitorSettings{Interval: watch.DefaultInterval, Cluster: true, MaxRequests: watch.DefaultMaxRequests, Builtin: monitor.Defaults()}
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: &s, ErrorUnused: true,
		DecodeHook: mapstructure.ComposeDecodeHookFunc(mapstructure.StringToTimeDurationHookFunc(), mapstructure.StringToSliceHookFunc(","), readSize),
	})
	if err != nil {
		return s, err
	}
	switch err = decoder.Decode(written); {
	case err != nil:
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		err = fmt.Errorf("%s; docs/monitor.md lists the settings", strings.NewReplacer("\n", "; ", "'' has", "it has").Replace(err.Error()))
	case s.Interval < minMonitorInterval:
		err = fmt.Errorf("interval is %s; give %s or more, with its unit", s.Interval, minMonitorInterval)
	case s.MaxRequests < 1:
		err = fmt.Errorf("max-requests is %d; give 1 or more", s.MaxRequests)
	default:
		err = s.Validate()
	}
	if err != nil {
		return s, fmt.Errorf("monitor: %w", err)
	}
	return s, nil
}

func readSize(_, to reflect.Type, value any) (any, error) {
	if text, ok := value.(string); ok && to == reflect.TypeFor[monitor.Size]() {
		return monitor.ParseSize(text)
	}
	return value, nil
}
