package flow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// Keywords, as the last argument of a call, are Python's keyword arguments.
type Keywords map[string]any

// A Receiver is a [Pool], whose names are "module:function" or "package.Class#method"; or an
// [Object], whose names are methods.
//
// An argument is a value, which is encoded at once; a [Publisher]; an [io.Reader], which is
// streamed as by [FromReader]; or an [Object].
type Receiver interface {
	// Publisher returns what a function yields or returns. It is called for each run.
	Publisher(name string, arguments ...any) Publisher
	// Map returns a Python function's result for each item, in order, using every worker.
	Map(name string, items Publisher, arguments ...any) Publisher
	// Stats counts what was called through it.
	Stats() Stats

	invoke(operation operation, name string, arguments []any) Publisher
}

// Call calls a function, and decodes its result into a T. Cancelling ctx cancels the call.
// For a function that may return nothing, T must be able to be nil, as any is.
func Call[T any](ctx context.Context, receiver Receiver, name string, arguments ...any) (T, error) {
	var zero T
	result, hasResult := zero, false
	subject := func(int) string { return "the result" }
	err := read(ctx, receiver.invoke(operationCall, name, arguments), subject, func(value T) bool {
		result, hasResult = value, true
		return true
	})
	if kind := reflect.TypeFor[T](); err == nil && !hasResult && !canBeNil(kind) {
		err = fmt.Errorf("%s returned null, which is no %v; ask for a pointer, or for any", name, kind)
	}
	if err != nil {
		return zero, err
	}
	return result, nil
}

// Native returns the publisher of a C function in a shared library, which is called for each run.
func Native(library, symbol string, arguments ...any) Publisher {
	prepared, err := prepare(arguments)
	if err = errors.Join(err, refuseNUL(library, symbol)); err != nil {
		return failed(err)
	}
	return Publisher{make: func(consumer *reader) (uintptr, error) {
		return withItems(consumer, prepared, func(items []item) (uintptr, error) {
			return orError(func(err *uintptr) uintptr {
				return c.native(library, symbol, items, uintptr(len(items)), err)
			})
		})
	}}
}

// An Object is in every worker of a pool, and in each replacement. [Pool.Load] makes one.
type Object struct{ receiver }

// Close is final. Its running streams finish, and later ones fail. The workers free it, and never
// load it again. The result is nil.
func (o *Object) Close() error {
	if object, err := o.retain(); err == nil {
		c.objectClose(object)
		c.objectRelease(object)
	}
	o.release()
	return nil
}

// A receiver is a pool or an object, with the limiter that its calls must pass.
type receiver struct {
	*handle
	limiter *limiter
}

// A handle holds a flow_object that can be called.
type handle struct {
	lock   sync.Mutex
	object uintptr
}

func (h *handle) retain() (uintptr, error) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.object == 0 {
		return 0, ErrClosed
	}
	return c.objectRetain(h.object), nil
}

func (h *handle) release() {
	h.lock.Lock()
	defer h.lock.Unlock()
	c.objectRelease(h.object)
	h.object = 0
}

// publisherOf makes a publisher from the object, which is borrowed for each run.
func (h *handle) publisherOf(make func(object uintptr, consumer *reader) (uintptr, error)) Publisher {
	return Publisher{make: func(consumer *reader) (uintptr, error) {
		object, err := h.retain()
		if err != nil {
			return 0, err
		}
		defer c.objectRelease(object)
		return make(object, consumer)
	}}
}

// Publisher returns what a function yields or returns. It is called for each run.
func (r receiver) Publisher(name string, arguments ...any) Publisher {
	return r.invoke(operationPublish, name, arguments)
}

// Map returns a Python function's result for each item, in order, using every worker.
func (r receiver) Map(name string, items Publisher, arguments ...any) Publisher {
	return r.invoke(operationMap, name, append([]any{items}, arguments...))
}

func (r receiver) invoke(operation operation, name string, arguments []any) Publisher {
	if count := len(arguments); count == 0 || !isKeywords(arguments[count-1]) {
		arguments = append(arguments[:count:count], Keywords{})
	}
	prepared, err := prepare(arguments)
	if err = errors.Join(err, refuseNUL(name)); err != nil {
		return failed(err)
	}
	call := r.publisherOf(func(object uintptr, consumer *reader) (uintptr, error) {
		return withItems(consumer, prepared, func(items []item) (uintptr, error) {
			count := len(items) - 1
			return r.limiter.apply(c.invoke(object, operation, name, items, uintptr(count), &items[count])), nil
		})
	})
	if (operation == operationPublish || operation == operationMap) && streamsOnlyReaders(prepared) {
		return call.Window(defaultWindow, 0) // It would inherit a reader's window of one.
	}
	return call
}

const defaultWindow = 256

func streamsOnlyReaders(arguments []argument) bool {
	return slices.ContainsFunc(arguments, func(a argument) bool { return a.stream.isReader }) &&
		!slices.ContainsFunc(arguments, func(a argument) bool { return a.stream.make != nil && !a.stream.isReader })
}

func isKeywords(argument any) bool {
	_, is := argument.(Keywords)
	return is
}

// An argument is one of these three.
type argument struct {
	encoded []byte
	stream  Publisher
	object  *Object
}

// retain returns a new flow_object for a stream or an object.
func (a argument) retain(consumer *reader) (uintptr, error) {
	if a.object != nil {
		return a.object.retain()
	}
	publisher, err := a.stream.open(consumer)
	if err != nil {
		return 0, err
	}
	return c.publisherBox(publisher), nil
}

func prepare(values []any) ([]argument, error) {
	prepared := make([]argument, len(values))
	for i, value := range values {
		var err error
		switch value := value.(type) {
		case Publisher:
			prepared[i].stream = value
		case *Object:
			prepared[i].object = value
		case io.Reader:
			prepared[i].stream = FromReader(value)
		default:
			prepared[i].encoded, err = new(encoder).encode(value)
		}
		if err != nil && isKeywords(value) {
			return nil, about("keywords", err)
		} else if err != nil {
			return nil, about(fmt.Sprint("argument ", i), err)
		}
	}
	return prepared, nil
}

func withItems(consumer *reader, arguments []argument, use func([]item) (uintptr, error)) (uintptr, error) {
	items := make([]item, len(arguments))
	for i, each := range arguments {
		if each.encoded != nil {
			items[i] = item{kind: kindCBOR, data: unsafe.SliceData(each.encoded), size: uintptr(len(each.encoded))}
			continue
		}
		object, err := each.retain(consumer)
		if err != nil {
			return 0, err
		}
		defer c.objectRelease(object)
		items[i] = item{kind: kindObject, objectCount: 1, objects: &object}
	}
	return use(items)
}
