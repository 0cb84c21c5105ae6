package flow

// #include <flow.h>
import "C"

import (
	"sync"
	"sync/atomic"
)

// One goroutine waits in C for every stream. The others wait on channels, and hold no thread.
var (
	port      = C.flow_port_new()
	watches   sync.Map // token to watch
	lastToken atomic.Uint64
)

func init() {
	go func() {
		var event C.flow_event
		for C.flow_port_take(port, &event, C.FLOW_FOREVER) == C.FLOW_OK {
			if w, open := watches.Load(event.token); open {
				w.(watch).events <- struct{}{}
			}
		}
	}()
}

// A watch receives the events for one token. Ask for one at a time, so that the port never waits.
type watch struct {
	token  C.uint64_t
	events chan struct{}
}

func newWatch() watch {
	w := watch{C.uint64_t(lastToken.Add(1)), make(chan struct{}, 1)}
	watches.Store(w.token, w)
	return w
}

func (w watch) close() { watches.Delete(w.token) }
