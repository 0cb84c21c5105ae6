package flow

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
)

// Produce publishes what run sends. Each subscription calls run on a goroutine of its own, and its
// result ends the stream. So does a panic, as an error.
//
// send returns when the next item is wanted, and must not be called concurrently, or after run has
// returned. When the reader leaves, ctx is cancelled, and send returns its error.
func Produce[T any](run func(ctx context.Context, send func(T) error) error) Publisher {
	return Publisher{func() (uintptr, error) {
		source := lend(nil, "source", func(subscription event) { go serve(subscription.writer, run) })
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

func serve[T any](pointer uintptr, run func(context.Context, func(T) error) error) {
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
}

type writer struct {
	pointer     uintptr
	ctx         context.Context
	cancel      context.CancelFunc
	cancelToken uint64
	demand      watch
}

func openWriter(pointer uintptr) *writer {
	ctx, cancel := context.WithCancel(context.Background())
	token := listen(nil, func(event) { cancel() })
	c.writerWatchCancel(pointer, port, token)
	return &writer{pointer, ctx, cancel, token, newWatch(c.writerWatch, pointer)}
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
	data, err := encoding.Marshal(value)
	if err != nil {
		return err
	}
	c.writerWriteCBOR(w.pointer, data, uintptr(len(data)))
	return w.awaitDemand()
}

func (w *writer) close(err error) {
	w.cancel()
	isLate := c.writerFinish(w.pointer, toCore(err)) != statusOK
	if isLate && err != nil && !errors.Is(err, context.Canceled) {
		report(err)
	}
	listeners.Delete(w.cancelToken)
	w.demand.close()
	c.writerClose(w.pointer)
}
