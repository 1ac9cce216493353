package doctor_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/doctor"
)

func thisMachine(t *testing.T) elf.Machine {
	t.Helper()
	self, err := elf.Open("/proc/self/exe")
	require.NoError(t, err)
	defer self.Close()
	return self.Machine
}

// executable writes the headers of a program with one segment.
func executable(t *testing.T, machine elf.Machine, segment elf.ProgType) string {
	t.Helper()
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	var content bytes.Buffer
	require.NoError(t, binary.Write(&content, binary.LittleEndian, header))
	require.NoError(t, binary.Write(&content, binary.LittleEndian, elf.Prog64{Type: uint32(segment)}))
	file := filepath.Join(t.TempDir(), "howdah-launcher")
	require.NoError(t, os.WriteFile(file, content.Bytes(), 0o700))
	return file
}

// sound returns options that pass on a machine with no cluster.
func sound(t *testing.T) doctor.Options {
	t.Helper()
	home := filepath.Join(t.TempDir(), "home")
	require.NoError(t, os.Mkdir(home, 0o700))
	return doctor.Options{Home: home, Launcher: executable(t, thisMachine(t), elf.PT_LOAD), Runner: "local", User: "ada"}
}

// setSite adds key and value pairs to the site file that is read last.
func setSite(t *testing.T, dir string, pairs ...string) string {
	t.Helper()
	var properties []byte
	for i := 0; i < len(pairs); i += 2 {
		properties = fmt.Appendf(properties, "<property><name>%s</name><value>%s</value></property>", pairs[i], pairs[i+1])
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hive-site.xml"), fmt.Appendf(nil, "<configuration>%s</configuration>", properties), 0o600))
	return dir
}

func expect(t *testing.T, report doctor.Report, check string, status doctor.Status, text string) {
	t.Helper()
	for _, finding := range report {
		if finding.Check == check {
			assert.Equal(t, status, finding.Status, "%+v", finding)
			assert.Contains(t, finding.Detail+"\n"+finding.Fix, text)
			return
		}
	}
	t.Errorf("there is no finding on %s in %+v", check, report)
}

func TestLaptopPassesAndIsLeftAsItWas(t *testing.T) {
	o := sound(t)
	existing := o.Home
	for _, o.Home = range []string{existing, filepath.Join(existing, "not", "yet")} {
		report := doctor.Run(t.Context(), o)
		assert.Equal(t, 2, report.Count(doctor.OK), "%+v", report)
		expect(t, report, "site files", doctor.Skipped, "HADOOP_CONF_DIR is not set")
		entries, err := os.ReadDir(existing)
		require.NoError(t, err)
		assert.Empty(t, entries)
	}
}

func TestMistakesOnThisMachine(t *testing.T) {
	machine := thisMachine(t)
	for _, c := range []struct {
		check  string
		status doctor.Status
		text   string
		change func(*doctor.Options)
	}{
		{"state folder", doctor.Failed, "is not a folder", func(o *doctor.Options) { o.Home = o.Launcher }},
		{"state folder", doctor.Warning, "chmod 700", func(o *doctor.Options) { require.NoError(t, os.Chmod(o.Home, 0o755)) }},
		{"launcher", doctor.Failed, "HOWDAH_LAUNCHER", func(o *doctor.Options) { o.Launcher += "-missing" }},
		{"launcher", doctor.Failed, "permission denied", func(o *doctor.Options) { require.NoError(t, os.Chmod(o.Launcher, 0o600)) }},
		{"launcher", doctor.Failed, "is for sparc", func(o *doctor.Options) { o.Launcher = executable(t, elf.EM_SPARC, elf.PT_LOAD) }},
		{"launcher", doctor.Warning, "CGO_ENABLED=0", func(o *doctor.Options) { o.Launcher = executable(t, machine, elf.PT_INTERP) }},
		{"launcher", doctor.Failed, "CGO_ENABLED=0", func(o *doctor.Options) { o.Launcher, o.Runner = executable(t, machine, elf.PT_INTERP), "yarn" }},
		{"site files", doctor.Failed, "the yarn runner needs a cluster", func(o *doctor.Options) { o.Runner = "yarn" }},
		{"site files", doctor.Failed, "holds no site file", func(o *doctor.Options) { o.ConfDir = t.TempDir() }},
		{"site files", doctor.Failed, "hive-site.xml:1", func(o *doctor.Options) { o.ConfDir = setSite(t, t.TempDir(), "a", "<") }},
		{"site files", doctor.Failed, "Kerberos", func(o *doctor.Options) {
			o.ConfDir = setSite(t, t.TempDir(), "hadoop.security.authentication", "kerberos")
		}},
		{"site files", doctor.Skipped, "sandbox", func(o *doctor.Options) { o.Sandbox = t.TempDir() }},
	} {
		o := sound(t)
		c.change(&o)
		expect(t, doctor.Run(t.Context(), o), c.check, c.status, c.text)
	}
}

// hangingUp returns the address of a server that closes every connection.
func hangingUp(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestServicesThatDoNotAnswer(t *testing.T) {
	o, address := sound(t), hangingUp(t)
	o.ConfDir = setSite(t, t.TempDir(), "fs.defaultFS", "hdfs://"+address, "hive.metastore.uris", "thrift://"+address, "yarn.resourcemanager.webapp.address", address)
	report := doctor.Run(t.Context(), o)
	for _, check := range []string{"NameNode", "metastore", "ResourceManager"} {
		expect(t, report, check, doctor.Failed, address)
	}
	assert.Len(t, report, 6, "nothing is said of what lies behind them")
}
