package flow

import (
	"context"
	"log/slog"
	"time"
	"unsafe"
)

// A State is what a worker is doing.
type State string

// A worker is Ready only when its loads are done. A Failed one could not start, and is tried again.
const (
	Starting State = "starting"
	Ready    State = "ready"
	Failed   State = "failed"
	Stopping State = "stopping"
	Stopped  State = "stopped"
)

// WorkerInfo describes a worker.
type WorkerInfo struct {
	PID           int // 0 while there is no process
	State         State
	Streams       int
	Restarts      int
	ResidentBytes int64
	LastError     error // why a worker with this index last died, was killed or could not start
}

// An Event is something that has happened to a worker.
type Event struct {
	Kind    string // "started", "ready", "retired", "lost" (it died) or "failed" (it could not start)
	Index   int
	PID     int
	Message string // a sentence for a log
}

// Workers describes each worker, by index. It returns nil once the pool is closed.
func (p *Pool) Workers() []WorkerInfo {
	workers, err := p.retain()
	if err != nil {
		return nil
	}
	defer c.objectRelease(workers)
	list := make([]workerInfo, c.workersList(workers, nil, 0, 0))
	c.workersList(workers, unsafe.SliceData(list), uintptr(len(list)), unsafe.Sizeof(workerInfo{}))
	described := make([]WorkerInfo, len(list))
	for i, w := range list {
		state := [...]State{Starting, Ready, Failed, Stopping, Stopped}[w.state]
		lastError := c.workersLastError(workers, uintptr(i))
		described[i] = WorkerInfo{int(w.pid), state, int(w.streams), int(w.restarts), w.residentBytes, fromCore(lastError)}
		c.errorRelease(lastError)
	}
	return described
}

// A RestartOrder says whether an old worker and its replacement may exist at once.
type RestartOrder int32

const (
	// StartFirst has the replacement start and load while the old worker still serves.
	StartFirst RestartOrder = iota
	// StopFirst ends the old worker first, for when two models do not fit one GPU.
	StopFirst
)

// Restart replaces every worker, one at a time, so that they run the newest code. An old worker
// gets no new calls, and its streams get grace to finish.
//
// If a replacement cannot start or load, or if ctx ends, the remaining workers go on as they are.
func (p *Pool) Restart(ctx context.Context, grace time.Duration, order RestartOrder) error {
	return await(ctx, p.publisherOf(func(workers uintptr, _ *reader) (uintptr, error) {
		return c.workersRestart(workers, max(int64(grace), 0), order), nil
	}))
}

func logTrouble(event Event) {
	if event.Kind != "started" && event.Kind != "ready" {
		slog.Warn("libflow: "+event.Message, "kind", event.Kind, "index", event.Index, "pid", event.PID)
	}
}

// watchEvents passes on the events until the pool has stopped. It takes the flow_publisher.
func watchEvents(events uintptr, onEvent func(Event)) {
	if onEvent == nil {
		onEvent = logTrouble
	}
	for event, err := range Read[Event](context.Background(), Publisher{make: func(*reader) (uintptr, error) { return events, nil }}) {
		if err == nil {
			onEvent(event)
		}
	}
}
