package flow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime/debug"
	"sync/atomic"
)

// Produce publishes what run sends. Each subscription calls run on a goroutine of its own, and its
// result ends the stream. So does a panic, as an error.
//
// send returns when the next item is wanted, and must not be called concurrently, or after run has
// returned. When the reader leaves, ctx is cancelled, and send returns its error.
func Produce[T any](run func(ctx context.Context, send func(T) error) error) Publisher {
	return Publisher{make: func(consumer *reader) (uintptr, error) {
		source := lend(nil, "source", func(subscription event) { go serve(subscription.writer, consumer, run) })
		defer c.objectRelease(source)
		return c.portPublisher("a Go source", source, nil), nil
	}}
}

// From publishes a sequence, which it steps as items are wanted.
func From[T any](items iter.Seq[T]) Publisher {
	return Produce(func(_ context.Context, send func(T) error) error {
		for value := range items {
			if err := send(value); err != nil {
				return err
			}
		}
		return nil
	})
}

// FromReader publishes a reader's bytes in chunks, for one run. It does not close the reader.
//
// It reads only while a chunk is awaited, since a Read cannot be interrupted. One that had run ahead
// would keep an HTTP handler from answering, and would take bytes that nobody wants.
func FromReader(reader io.Reader) Publisher {
	var isRead atomic.Bool
	chunks := Produce(func(_ context.Context, send func([]byte) error) error {
		if isRead.Swap(true) {
			return errors.New("this io.Reader has been read; to stream it again, open it in Produce")
		}
		for chunk := make([]byte, chunkSize); ; {
			size, err := reader.Read(chunk)
			if size > 0 {
				if err := send(chunk[:size]); err != nil {
					return err
				}
			}
			if err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
		}
	}).Window(1, 0)
	chunks.isReader = true
	return chunks
}

const chunkSize = 256 << 10

func serve[T any](pointer uintptr, consumer *reader, run func(context.Context, func(T) error) error) {
	w := openWriter(pointer)
	err := errors.New("the source's goroutine has exited")
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the source panicked: %v\n%s", value, debug.Stack())
		}
		w.close(err)
	}()
	if err = w.awaitDemand(); err == nil {
		err = run(w.ctx, func(value T) error { return w.send(value) })
	}
	if err == nil && consumer != nil {
		consumer.awaitCancel() // The source may have stopped early for the same context.
	}
}

type writer struct {
	pointer     uintptr
	ctx         context.Context
	cancel      context.CancelFunc
	cancelToken uint64
	demand      watch
	encoder     encoder
	count       int // of the items sent
	isFinished  bool
}

func openWriter(pointer uintptr) *writer {
	ctx, cancel := context.WithCancel(context.Background())
	token := listen(nil, func(event) { cancel() })
	c.writerWatchCancel(pointer, port, token)
	return &writer{pointer: pointer, ctx: ctx, cancel: cancel, cancelToken: token, demand: newWatch(c.writerWatch, pointer)}
}

func (w *writer) awaitDemand() error {
	code := c.writerWait(w.pointer, 0)
	for ; code == statusTimeout; code = c.writerWait(w.pointer, 0) {
		w.demand.wait()
	}
	if code != statusOK {
		w.cancel()
	}
	return w.ctx.Err()
}

func (w *writer) send(value any) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	data, err := w.encoder.encode(value)
	if err == nil && len(data) == 1 && data[0] == majorSimple<<5|infoNull {
		err = refuse("an item cannot be nil, or the zero time; wrap it in a slice or a struct")
	}
	if err != nil {
		// Finish now, as a source that ignored the error would lose the item without a word.
		err = about(nameItem(w.count), err)
		w.finish(err)
		return err
	}
	w.count++
	c.writerWriteValue(w.pointer, data, uintptr(len(data)))
	return w.awaitDemand()
}

func (w *writer) finish(err error) {
	if w.isFinished {
		return
	}
	w.isFinished = true
	w.cancel()
	if isLate := c.writerFinish(w.pointer, toCore(err)) != statusOK; isLate && err != nil {
		report(err)
	}
}

func (w *writer) close(err error) {
	w.finish(err)
	listeners.Delete(w.cancelToken)
	w.demand.close()
	c.writerClose(w.pointer)
}
