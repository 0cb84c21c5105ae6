package flow

import (
	"errors"
	"fmt"
	"runtime"
	"time"
	"unsafe"
)

// A Publisher is a stream that runs afresh for each [Read]. It may also be an argument of a call.
type Publisher struct {
	// make gives a new flow_publisher, so that nothing is held between runs. The run is for that
	// reader, which is nil if it is not Go's.
	make     func(*reader) (uintptr, error)
	isReader bool // it is from FromReader
}

func failed(err error) Publisher {
	return Publisher{make: func(*reader) (uintptr, error) { return 0, err }}
}

func (p Publisher) open(consumer *reader) (uintptr, error) {
	if p.make == nil {
		return 0, errors.New("the zero Publisher has no source")
	}
	if err := load(); err != nil {
		return 0, err
	}
	return p.make(consumer)
}

// Window returns the same stream, at most so many items and bytes ahead of its reader.
// Zero keeps a limit as it is: by default 256 items and 16 MiB.
func (p Publisher) Window(items, bytes int64) Publisher {
	if items < 0 || bytes < 0 {
		return failed(fmt.Errorf("a window of %d items and %d bytes is negative", items, bytes))
	}
	return p.through(func(upstream uintptr) uintptr { return c.hop(upstream, &window{items, bytes}) })
}

// Timeout returns the same stream, which fails with [ErrTimeout] if any one item takes longer.
func (p Publisher) Timeout(limit time.Duration) Publisher {
	return p.through(func(upstream uintptr) uintptr { return c.timeout(upstream, max(int64(limit), 1)) })
}

// through adds one of the core's stages, which takes its upstream.
func (p Publisher) through(stage func(upstream uintptr) uintptr) Publisher {
	return Publisher{make: func(consumer *reader) (uintptr, error) {
		upstream, err := p.open(consumer)
		if err != nil {
			return 0, err
		}
		return stage(upstream), nil
	}}
}

// Adopt takes a flow_publisher from C, as a Go library gets one from a runtime that calls it.
func Adopt(publisher unsafe.Pointer) Publisher {
	if err := load(); err != nil {
		return failed(err)
	}
	held := &struct{ publisher unsafe.Pointer }{publisher}
	runtime.AddCleanup(held, c.publisherRelease, uintptr(publisher))
	return Publisher{make: func(*reader) (uintptr, error) {
		defer runtime.KeepAlive(held)
		return c.publisherRetain(uintptr(held.publisher)), nil
	}}
}

// Export returns a new flow_publisher for C, as a Go library gives one to a runtime that calls it.
func (p Publisher) Export() (unsafe.Pointer, error) {
	publisher, err := p.open(nil)
	return *(*unsafe.Pointer)(unsafe.Pointer(&publisher)), err
}
