package engine

import "sync"

// mailbox is an unbounded queue of functions for a job's loop. Posting never blocks.
// The loop has a goroutine only while there is mail, since most jobs mostly wait
// and a stack is the larger part of a job.
type mailbox struct {
	// serve runs the loop.
	serve func()

	mu       sync.Mutex
	messages []func()
	// due says that a message has been posted, and resting that no goroutine would see it.
	due, resting bool
}

func (m *mailbox) post(message func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.messages, m.due = append(m.messages, message), true
	if m.resting {
		m.resting = false
		go m.serve()
	}
}

// leave queues a message that can wait for the next one that is posted.
func (m *mailbox) leave(message func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.messages = append(m.messages, message)
}

func (m *mailbox) take() []func() {
	m.mu.Lock()
	defer m.mu.Unlock()
	messages := m.messages
	m.messages, m.due = nil, false
	return messages
}

// rest reports whether the loop's goroutine is to return, and leave the job to the next.
func (m *mailbox) rest() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.resting = !m.due
	return m.resting
}
