package history

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
)

// Writer takes events in order.
type Writer interface {
	Write(Event) error
}

// Reader gives events in order, and then [io.EOF].
type Reader interface {
	Read() (Event, error)
}

// All ranges over what is left in r. An error other than the end is yielded last.
func All(r Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for {
			event, err := r.Read()
			if errors.Is(err, io.EOF) || !yield(event, err) || err != nil {
				return
			}
		}
	}
}

// Copy writes events until one cannot be read or written.
func Copy(w Writer, events iter.Seq2[Event, error]) error {
	for event, err := range events {
		if err == nil {
			err = w.Write(event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Listener hears of events once they are durable: in order, and at least once. It runs
// apart from the jobs, so it may take as long as it needs.
type Listener interface {
	// Listen takes one or more events. After an error or a crash it gets them again,
	// perhaps with later ones; their Cursor tells a repeat.
	Listen(ctx context.Context, events []Event) error
}

// ListenerFunc is a function as a [Listener].
type ListenerFunc func(context.Context, []Event) error

// Listen implements [Listener].
func (f ListenerFunc) Listen(ctx context.Context, events []Event) error { return f(ctx, events) }

// WriteTo returns a listener that writes each event.
func WriteTo(w Writer) Listener {
	return ListenerFunc(func(_ context.Context, events []Event) error {
		for _, event := range events {
			if err := w.Write(event); err != nil {
				return err
			}
		}
		return nil
	})
}

// Only returns a listener that passes on to next the events that match.
func Only(filter Filter, next Listener) Listener {
	return ListenerFunc(func(ctx context.Context, events []Event) error {
		wanted := slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return !filter.Match(e) })
		if len(wanted) == 0 {
			return nil
		}
		return next.Listen(ctx, wanted)
	})
}
