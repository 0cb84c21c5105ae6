package flow

// #include <flow.h>
import "C"

import (
	"bytes"
	"fmt"
	"runtime"
	"unsafe"
)

func toValue(item *C.flow_item) (any, error) {
	data := unsafe.Slice((*byte)(item.data), item.size)
	switch item.kind {
	case C.FLOW_INT:
		return int64(item.integer), nil
	case C.FLOW_FLOAT:
		return float64(item.real), nil
	case C.FLOW_TEXT:
		return string(data), nil
	case C.FLOW_BYTES:
		return bytes.Clone(data), nil
	}
	return nil, fmt.Errorf("this example cannot read items of kind %d", item.kind)
}

// The item points into value, so it lasts until the pinner lets go.
func toItem(value any, pinner *runtime.Pinner) (C.flow_item, error) {
	view := func(kind C.flow_kind, data *byte, size int) C.flow_item {
		pinner.Pin(data)
		return C.flow_item{kind: kind, data: unsafe.Pointer(data), size: C.size_t(size)}
	}
	switch v := value.(type) {
	case int64:
		return C.flow_item{kind: C.FLOW_INT, integer: C.int64_t(v)}, nil
	case float64:
		return C.flow_item{kind: C.FLOW_FLOAT, real: C.double(v)}, nil
	case string:
		return view(C.FLOW_TEXT, unsafe.StringData(v), len(v)), nil
	case []byte:
		return view(C.FLOW_BYTES, unsafe.SliceData(v), len(v)), nil
	}
	return C.flow_item{}, fmt.Errorf("this example cannot write a value of type %T", value)
}
