package flow

import (
	"math"

	"github.com/fxamacker/cbor/v2"
)

// A level of one of libflow's values can take a tag and a container.
const maxNesting = 2 * 128

var encoding = must(cbor.EncOptions{
	Time:            cbor.TimeRFC3339NanoUTC,
	TimeTag:         cbor.EncTagRequired,
	NilContainers:   cbor.NilContainerAsEmpty,
	TextMarshaler:   cbor.TextMarshalerTextString,
	BinaryMarshaler: cbor.BinaryMarshalerNone,
}.EncMode())

var decoding = must(cbor.DecOptions{
	MaxNestedLevels:  maxNesting,
	MaxArrayElements: math.MaxInt32,
	MaxMapPairs:      math.MaxInt32,
	IntDec:           cbor.IntDecConvertSignedOrBigInt,
	BigIntDec:        cbor.BigIntDecodePointer,
	TextUnmarshaler:  cbor.TextUnmarshalerTextString,
}.DecMode())

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
