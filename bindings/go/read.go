package flow

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"unsafe"
)

// Read runs a stream, and decodes each item into a T. An error is the last thing that it yields.
// An item that a T cannot hold exactly is an error, and cancels the stream.
//
// Leaving the loop cancels the stream. So does ctx, whose cause is then the error.
func Read[T any](ctx context.Context, publisher Publisher) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := read(ctx, publisher, nameItem, func(value T) bool { return yield(value, nil) }); err != nil {
			var zero T
			yield(zero, err)
		}
	}
}

func nameItem(index int) string { return fmt.Sprint("item ", index) }

// read passes each item to yield. subject names an item that does not fit.
func read[T any](ctx context.Context, publisher Publisher, subject func(int) string, yield func(T) bool) error {
	r, err := openReader(ctx, publisher)
	if err != nil {
		return err
	}
	defer r.close()
	var data *byte
	var size uintptr
	var value, zero T
	target := reflect.ValueOf(&value).Elem()
	take := func() status { return c.readerTakeLabelled(r.pointer, &data, &size, 0) }
	for count := 0; r.await(take); {
		for batch := (decoder{unsafe.Slice(data, size), r.pointer}); batch.hasMore(); count++ {
			value = zero
			if err := batch.decode(target); err != nil {
				return about(subject(count), err)
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if !yield(value) {
				return nil
			}
		}
	}
	return r.err
}

// await reads a stream to its end, and discards its items.
func await(ctx context.Context, publisher Publisher) error {
	return read(ctx, publisher, nameItem, func(any) bool { return true })
}

type reader struct {
	ctx       context.Context
	pointer   uintptr
	readable  watch
	stop      func() bool
	cancelled chan struct{} // closed once the stream is cancelled, by ctx or by close
	err       error         // why await was false, unless the stream completed
}

func openReader(ctx context.Context, publisher Publisher) (*reader, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	r := &reader{ctx: ctx, cancelled: make(chan struct{})}
	source, err := publisher.open(r)
	if err != nil {
		return nil, err
	}
	defer c.publisherRelease(source)
	var pointer uintptr
	if code := c.readerOpen(source, nil, readAhead, &pointer); code != statusOK {
		return nil, &Error{Code: int(code), Message: c.statusText(code)}
	}
	r.pointer = pointer
	r.readable = newWatch(c.readerWatch, pointer)
	r.stop = context.AfterFunc(ctx, func() {
		c.readerCancel(pointer)
		close(r.cancelled)
	})
	return r, nil
}

// await repeats take until that has items, or the stream is over.
func (r *reader) await(take func() status) bool {
	code := take()
	for ; code == statusTimeout; code = take() {
		r.readable.wait()
	}
	if code == statusFailed {
		r.err = fromCore(c.readerError(r.pointer))
	} else if code != statusOK && code != statusEnd {
		r.err = context.Cause(r.ctx)
	}
	return code == statusOK
}

// awaitCancel waits, if ctx is done, until the core has heard of that.
func (r *reader) awaitCancel() {
	if r.ctx.Err() != nil {
		<-r.cancelled
	}
}

func (r *reader) close() {
	if r.stop() {
		defer close(r.cancelled)
	} else {
		<-r.cancelled // which uses the pointer
	}
	r.readable.close()
	c.readerClose(r.pointer)
}
