package flow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
	"unsafe"
)

// Options say how to start a [Pool]. Each may be left zero.
type Options struct {
	// Workers is the number of processes. The default is one.
	Workers int
	// Executable is by default $LIBFLOW_PYTHON, $VIRTUAL_ENV's python or python3; or $JAVA_HOME's
	// java or java.
	Executable string
	// Path is the front of Python's sys.path; or the class path, which must have libflow's jar.
	Path []string
	// Flags are for the executable itself, such as "-Xmx1g".
	Flags []string
	// Env has settings of the form "NAME=value", which are added to this process's.
	Env []string
	// WorkerEnv gives the worker with each index, and its replacements, more settings of its own.
	WorkerEnv func(index int) []string
	// KillAfter replaces a worker whose cancelled stream has not cleaned up by then.
	KillAfter time.Duration
	// RecycleAbove replaces a worker whose resident memory exceeds so many bytes. Its streams get
	// 30 seconds.
	RecycleAbove int64
	// Serial has each Python worker run one call at a time, on its main thread.
	Serial bool
	// OnEvent hears of every event, in order, on a goroutine of its own. By default, a retired, lost
	// or failed worker is a warning of log/slog.
	OnEvent func(Event)
}

// A Pool has worker processes. One that dies fails its own streams, and is replaced.
type Pool struct{ receiver }

const (
	closeGrace = time.Second
	maxWorkers = 1024
)

// StartPython starts Python workers, and returns when all are ready. ctx only limits that wait.
func StartPython(ctx context.Context, options Options) (*Pool, error) {
	if err := loadBy(func() error { return loadFromPython(ctx, options) }); err != nil {
		return nil, err
	}
	return start(ctx, c.pythonStart, options)
}

// StartJVM starts JVM workers, and returns when all are ready. ctx only limits that wait.
func StartJVM(ctx context.Context, options Options) (*Pool, error) {
	if err := loadBy(func() error { return loadFromJar(ctx, options) }); err != nil {
		return nil, err
	}
	return start(ctx, c.jvmStart, options)
}

func cStrings(texts []string) **byte {
	list := make([]*byte, len(texts)+1)
	for i, text := range texts {
		list[i] = cString(text)
	}
	return &list[0]
}

func (o Options) toC() (*runtimeOptions, error) {
	texts := slices.Concat([]string{o.Executable}, o.Path, o.Flags, o.Env)
	var environments []**byte
	if o.WorkerEnv != nil && o.Workers <= maxWorkers { // The core refuses more.
		for index := range max(o.Workers, 1) {
			settings := o.WorkerEnv(index)
			texts, environments = append(texts, settings...), append(environments, cStrings(settings))
		}
	}
	return &runtimeOptions{
		unsafe.Sizeof(runtimeOptions{}), cString(o.Executable),
		cStrings(o.Path), cStrings(o.Flags), cStrings(o.Env), int64(o.Workers), int64(o.KillAfter),
		unsafe.SliceData(environments), o.RecycleAbove, o.Serial,
	}, refuseNUL(texts...)
}

func start(ctx context.Context, runtime func(*runtimeOptions, *uintptr) uintptr, o Options) (*Pool, error) {
	options, err := o.toC()
	if err != nil {
		return nil, err
	}
	object, err := orError(func(err *uintptr) uintptr { return runtime(options, err) })
	if err != nil {
		return nil, err
	}
	pool := &Pool{receiver{&handle{object: object}, adoptLimiter(c.limiterNew(0, Unlimited, Unlimited))}}
	go watchEvents(c.workersEvents(object), o.OnEvent)
	ready := pool.publisherOf(func(workers uintptr, _ *reader) (uintptr, error) { return c.workersReady(workers), nil })
	if err := await(ctx, ready); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return pool, nil
}

// Load calls a function or a class in every worker, and again in each replacement.
func (p *Pool) Load(ctx context.Context, name string, arguments ...any) (*Object, error) {
	r, err := openReader(ctx, p.invoke(operationLoad, name, arguments))
	if err != nil {
		return nil, err
	}
	defer r.close()
	var loaded item
	take := func() status { return c.readerTake(r.pointer, &loaded, 1, 0, 0) }
	if !r.await(take) {
		return nil, r.err
	}
	object := &handle{object: c.objectRetain(*loaded.objects)}
	r.await(take) // Without its end, the load would count as cancelled.
	return &Object{receiver{object, p.limiter.child(0, Unlimited, Unlimited)}}, nil
}

// Shutdown takes no new work, and waits for running streams until ctx is done. It then cancels
// them, and the result is the cause of ctx. Either way, the workers have ended when it returns.
func (p *Pool) Shutdown(ctx context.Context) error {
	defer p.release()
	err := p.stop(ctx, forever)
	if err != nil {
		return cmp.Or(p.stop(context.Background(), 0), err)
	}
	return nil
}

// Close shuts down, giving streams one second. Closing twice is harmless.
func (p *Pool) Close() error {
	defer p.release()
	return p.stop(context.Background(), int64(closeGrace))
}

func (p *Pool) stop(ctx context.Context, grace int64) error {
	err := await(ctx, p.publisherOf(func(workers uintptr, _ *reader) (uintptr, error) {
		return c.workersShutdown(workers, grace), nil
	}))
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}
