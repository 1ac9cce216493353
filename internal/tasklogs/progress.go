package tasklogs

import "sync/atomic"

// Progress counts the logs and bytes of a download. It may be read while that runs.
type Progress struct {
	Logs, LogsDone   atomic.Int64
	Bytes, BytesDone atomic.Int64
}

func (p *Progress) begin(logs []Log) {
	var size int64
	for _, log := range logs {
		size += max(log.Size, 0)
	}
	p.Logs.Store(int64(len(logs)))
	p.Bytes.Store(size)
	p.LogsDone.Store(0)
	p.BytesDone.Store(0)
}

// meter counts one log's bytes, up to the size that was expected.
type meter struct {
	*Progress
	left int64
}

func (p *Progress) meter(log Log) *meter { return &meter{p, max(log.Size, 0)} }

func (m *meter) Write(p []byte) (int, error) {
	m.pass(int64(len(p)))
	return len(p), nil
}

func (m *meter) pass(n int64) {
	n = min(n, m.left)
	m.left -= n
	m.BytesDone.Add(n)
}

func (m *meter) done() {
	m.pass(m.left)
	m.LogsDone.Add(1)
}
