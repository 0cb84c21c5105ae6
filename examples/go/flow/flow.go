// Package flow offers libflow streams as iterators. Items are int64, float64, string or []byte.
package flow

// #cgo LDFLAGS: -lflow
// #include <flow.h>
// #include <stdlib.h>
import "C"

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"time"
	"unsafe"
)

// A Publisher is one reference to a flow_publisher. Whatever it is passed to takes that reference.
type Publisher unsafe.Pointer

// Range counts, in C.
func Range(start, count int64) Publisher {
	return Publisher(C.flow_range(C.int64_t(start), C.int64_t(count)))
}

// Take passes on the first items, in C.
func Take(upstream Publisher, count int64) Publisher {
	return Publisher(C.flow_take((*C.flow_publisher)(upstream), C.int64_t(count)))
}

// WaitIdle reports whether every stream ended and cleaned up in time.
func WaitIdle(timeout time.Duration) bool {
	return bool(C.flow_wait_idle(C.int64_t(timeout)))
}

// Read iterates a publisher once, up to window items ahead (0 for the default). An error is the
// last thing it yields. Leaving the loop cancels the stream, and so does ctx.
func Read(ctx context.Context, publisher Publisher, window int64) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		var reader *C.flow_reader
		limits := C.flow_window{items: C.int64_t(window)}
		status := C.flow_reader_open((*C.flow_publisher)(publisher), &limits, C.FLOW_READ_AHEAD, &reader)
		C.flow_publisher_release((*C.flow_publisher)(publisher))
		if status != C.FLOW_OK {
			yield(nil, errors.New(C.GoString(C.flow_status_text(status))))
			return
		}
		defer C.flow_reader_close(reader)
		if err := drain(ctx, reader, yield); err != nil {
			yield(nil, err)
		}
	}
}

func drain(ctx context.Context, reader *C.flow_reader, yield func(any, error) bool) error {
	readable := newWatch()
	defer readable.close()
	var item C.flow_item
	var count C.size_t
	for ctx.Err() == nil {
		switch C.flow_reader_take(reader, &item, 1, &count, 0) {
		case C.FLOW_OK:
			value, err := toValue(&item)
			if err != nil || !yield(value, nil) {
				return err
			}
		case C.FLOW_TIMEOUT:
			C.flow_reader_watch(reader, port, readable.token)
			select {
			case <-readable.events:
			case <-ctx.Done():
			}
		case C.FLOW_FAILED:
			return errorOf(reader)
		default:
			return nil
		}
	}
	return context.Cause(ctx)
}

func errorOf(reader *C.flow_reader) error {
	info := C.flow_error_get(C.flow_reader_error(reader))
	if class := C.GoString(info._type); class != "" {
		return errors.New(class + ": " + C.GoString(info.message))
	}
	return errors.New(C.GoString(info.message))
}

// A Source passes items to send, which waits for demand, and its result ends the stream. Once the
// consumer has left, send fails and ctx is done.
type Source func(ctx context.Context, send func(any) error) error

// Publish runs source in a goroutine, for one subscriber.
func Publish(name string, source Source) Publisher {
	var writer *C.flow_writer
	var publisher *C.flow_publisher
	label := C.CString(name)
	defer C.free(unsafe.Pointer(label))
	// On failure the publisher is NULL, which tells its subscriber that memory ran out.
	if C.flow_pipe_new(label, &writer, &publisher) == C.FLOW_OK {
		go pump(source, writer)
	}
	return Publisher(publisher)
}

func pump(source Source, writer *C.flow_writer) {
	defer C.flow_writer_close(writer)
	demand, cancelled := newWatch(), newWatch()
	defer demand.close()
	defer cancelled.close()

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	C.flow_writer_watch_cancel(writer, port, cancelled.token)
	go func() {
		select {
		case <-cancelled.events:
			cancel()
		case <-ctx.Done():
		}
	}()

	finish(writer, source(ctx, func(value any) error { return send(writer, demand, value) }))
}

func send(writer *C.flow_writer, demand watch, value any) error {
	for C.flow_writer_wait(writer, 0) == C.FLOW_TIMEOUT {
		C.flow_writer_watch(writer, port, demand.token)
		<-demand.events
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	item, err := toItem(value, &pinner)
	if err == nil && C.flow_writer_write(writer, &item) != C.FLOW_OK {
		return context.Canceled
	}
	return err
}

func finish(writer *C.flow_writer, err error) {
	var failure *C.flow_error
	if err != nil {
		message := C.CString(err.Error())
		defer C.free(unsafe.Pointer(message))
		failure = C.flow_error_new(C.FLOW_FAILED, message)
	}
	C.flow_writer_finish(writer, failure)
}
