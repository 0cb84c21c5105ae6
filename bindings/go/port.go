package flow

import (
	"sync"
	"sync/atomic"
)

// One goroutine takes the events of every stream, so a waiting stream holds no thread.
var (
	port      uintptr
	listeners sync.Map // by token
	lastToken atomic.Uint64
)

type listener struct {
	value   any         // what a lent object stands for
	onEvent func(event) // must not block
}

func startPort() {
	port = c.portNew()
	go func() {
		var next event
		for c.portTake(port, &next, forever) == statusOK {
			if next.kind == eventRelease {
				listeners.Delete(next.token)
			} else if found, ok := listeners.Load(next.token); ok {
				found.(listener).onEvent(next)
			}
		}
	}()
}

func listen(value any, onEvent func(event)) uint64 {
	token := lastToken.Add(1)
	listeners.Store(token, listener{value, onEvent})
	return token
}

// lend returns a new flow_object that stands for value.
func lend(value any, kind string, onEvent func(event)) uintptr {
	return c.objectLend(port, listen(value, onEvent), "go:"+kind)
}

// reclaim returns the value that object stands for, or nil if it was not lent from here.
func reclaim(object uintptr) any {
	if found, ok := listeners.Load(c.objectToken(object, port)); ok {
		return found.(listener).value
	}
	return nil
}

// A watch waits for one kind of event from one reader or writer. A cancel wakes it too.
type watch struct {
	arm   func(end, port uintptr, token uint64)
	end   uintptr
	token uint64
	ready chan struct{}
}

func newWatch(arm func(end, port uintptr, token uint64), end uintptr) watch {
	ready := make(chan struct{}, 1)
	return watch{arm, end, listen(nil, func(event) { ready <- struct{}{} }), ready}
}

func (w watch) wait() {
	w.arm(w.end, port, w.token)
	<-w.ready
}

func (w watch) close() { listeners.Delete(w.token) }
