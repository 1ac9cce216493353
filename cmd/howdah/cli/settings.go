package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/retention"
	"github.com/howdah-project/howdah/internal/server"
)

const settingsFile = "howdah.yaml"

// settings come from flags, then HOWDAH_* variables, then howdah.yaml. Job and
// Hadoop properties are not among them: viper folds case and splits on dots.
type settings struct {
	Home          string        `mapstructure:"home"`
	HadoopConfDir string        `mapstructure:"hadoop-conf-dir"`
	OozieSite     string        `mapstructure:"oozie-site"`
	ShareLib      string        `mapstructure:"sharelib"`
	Sandbox       string        `mapstructure:"sandbox"`
	Runner        string        `mapstructure:"runner"`
	Launcher      string        `mapstructure:"launcher"`
	MaxLaunchers  int           `mapstructure:"max-launchers"`
	Lease         time.Duration `mapstructure:"lease"`
	// ProtectedPaths adds up over all sources, so that a user's file cannot drop the operator's.
	ProtectedPaths []string `mapstructure:"protected-paths"`
	SkipTrash      bool     `mapstructure:"skip-trash"`

	// Monitor is as written, and monitor what that comes to.
	Monitor map[string]any `mapstructure:"monitor"`
	monitor monitorSettings

	// For email actions.
	SMTPHost       string `mapstructure:"smtp-host"`
	SMTPPort       int    `mapstructure:"smtp-port"`
	SMTPFrom       string `mapstructure:"smtp-from"`
	SMTPUser       string `mapstructure:"smtp-user"`
	SMTPPassword   string `mapstructure:"smtp-password"`
	SMTPTLS        string `mapstructure:"smtp-tls"`
	SMTPCA         string `mapstructure:"smtp-ca"`
	MaxAttachments string `mapstructure:"max-attachments"`

	// For listeners to history.
	HistoryDir    string   `mapstructure:"history-dir"`
	WebhookURL    string   `mapstructure:"webhook-url"`
	WebhookSecret string   `mapstructure:"webhook-secret"`
	WebhookKinds  []string `mapstructure:"webhook-kinds"`

	// For reaching a server. The token has no flag, which other users could read.
	URL   string `mapstructure:"url"`
	Token string `mapstructure:"token"`
	TLSCA string `mapstructure:"tls-ca"`

	// For being one.
	Listen         string   `mapstructure:"listen"`
	TLSCert        string   `mapstructure:"tls-cert"`
	TLSKey         string   `mapstructure:"tls-key"`
	AllowPlainHTTP bool     `mapstructure:"allow-plain-http"`
	TrustCallers   bool     `mapstructure:"trust-callers"`
	Hosts          []string `mapstructure:"hosts"`
	MaxJobs        int      `mapstructure:"max-jobs"`
	MaxUpload      string   `mapstructure:"max-upload"`
	RetentionDays  int      `mapstructure:"retention-days"`
	LogLevel       string   `mapstructure:"log-level"`
	LogFormat      string   `mapstructure:"log-format"`
}

const (
	minLease             = 5 * time.Second
	defaultMaxLaunchers  = 64
	defaultMaxJobs       = 20_000
	defaultRetentionDays = int(retention.DefaultAge / (24 * time.Hour))
	// maxRetentionDays is within what a time.Duration holds.
	maxRetentionDays = 36_500
)

var defaultSettings = map[string]any{
	"runner": actions.RunnerLocal, "lease": 2 * time.Minute, "max-launchers": defaultMaxLaunchers,
	"listen": server.DefaultAddress, "max-jobs": defaultMaxJobs, "max-upload": "256MiB", "retention-days": defaultRetentionDays,
	"log-level": "info", "log-format": "text",
}

func settingKeys() (keys []string) {
	for field := range reflect.TypeFor[settings]().Fields() {
		if field.IsExported() {
			keys = append(keys, field.Tag.Get("mapstructure"))
		}
	}
	return keys
}

func loadSettings(flags *pflag.FlagSet) (s settings, err error) {
	v := viper.New()
	v.SetDefault("home", defaultHome())
	for key, value := range defaultSettings {
		v.SetDefault(key, value)
	}
	for _, key := range settingKeys() {
		variables := []string{key, "HOWDAH_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))}
		if key == "hadoop-conf-dir" {
			variables = append(variables, "HADOOP_CONF_DIR")
		}
		err = errors.Join(err, v.BindEnv(variables...))
		if flag := flags.Lookup(key); flag != nil && flag.Changed {
			err = errors.Join(err, v.BindPFlag(key, flag))
		}
	}
	named, flagErr := flags.GetString("settings")
	if err = errors.Join(err, flagErr); err != nil {
		return s, err
	}
	var protected []string
	for _, file := range settingsFiles(v.GetString("home"), named) {
		own, err := mergeFile(v, file)
		if err != nil && (file == named || !errors.Is(err, fs.ErrNotExist)) {
			return s, fmt.Errorf("%s: %w", file, err)
		}
		protected = append(protected, own.ProtectedPaths...)
	}
	if err := v.Unmarshal(&s); err != nil {
		return s, fmt.Errorf("a HOWDAH_ variable is wrong: %w", err)
	}
	s.ProtectedPaths = slices.Compact(slices.Sorted(slices.Values(append(protected, s.ProtectedPaths...))))
	return s, s.check()
}

// settingsFiles lists the files that may hold settings, weakest first.
func settingsFiles(home, named string) []string {
	files := []string{filepath.Join("/etc/howdah", settingsFile)}
	if dir, err := os.UserConfigDir(); err == nil {
		files = append(files, filepath.Join(dir, "howdah", settingsFile))
	}
	files = append(files, filepath.Join(home, settingsFile), settingsFile)
	if named != "" {
		files = append(files, named)
	}
	return files
}

func mergeFile(into *viper.Viper, file string) (own settings, err error) {
	v := viper.New()
	v.SetConfigFile(file)
	v.SetConfigType("yaml")
	if err := v.ReadInConfig(); err != nil {
		return own, err
	}
	for _, key := range v.AllKeys() {
		if !slices.Contains(settingKeys(), key) && !strings.HasPrefix(key, "monitor.") {
			return own, fmt.Errorf("there is no setting %q; the settings are %s", key, strings.Join(settingKeys(), ", "))
		}
	}
	if err := v.Unmarshal(&own); err != nil {
		return own, err
	}
	if _, err := readMonitorSettings(own.Monitor); err != nil {
		return own, err
	}
	return own, into.MergeConfigMap(v.AllSettings())
}

func defaultHome() string {
	user, _ := os.UserHomeDir() // Without one, the state is kept below the current folder.
	return filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(user, ".local", "state")), "howdah")
}

func (s *settings) check() (err error) {
	switch {
	case !slices.Contains([]string{actions.RunnerLocal, actions.RunnerYARN, actions.RunnerMapReduce}, s.Runner):
		return fmt.Errorf("there is no runner %q; give local, yarn or mapreduce", s.Runner)
	case s.Lease < minLease:
		return fmt.Errorf("lease is %s; give %s or more, with its unit", s.Lease, minLease)
	case s.MaxLaunchers < 1:
		return fmt.Errorf("max-launchers is %d; give 1 or more", s.MaxLaunchers)
	case s.MaxJobs < 1:
		return fmt.Errorf("max-jobs is %d; give 1 or more", s.MaxJobs)
	case s.RetentionDays < 0 || s.RetentionDays > maxRetentionDays:
		return fmt.Errorf("retention-days is %d; give 1 to %d, or 0 to keep every job", s.RetentionDays, maxRetentionDays)
	}
	if s.monitor, err = readMonitorSettings(s.Monitor); err != nil {
		return err
	}
	if s.Token = strings.TrimSpace(s.Token); s.URL != "" {
		if s.URL, err = serverRoot(s.URL); err != nil {
			return err
		}
	}
	for _, path := range []*string{&s.Home, &s.HadoopConfDir, &s.Sandbox, &s.Launcher} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	return nil
}
