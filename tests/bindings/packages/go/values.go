package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing/iotest"
	"time"

	"github.com/google/uuid"
	"libflow.org/flow/v2"
)

type token struct {
	TokenID int64
	Text    string
}

// check converts a vector to a T, and returns what Python finds wrong with the outcome.
func check[T any](pool *flow.Pool, index int) *string {
	value, err := flow.Call[T](ctx, pool, "value_subjects:vector", "go", index)
	if err != nil {
		return must(flow.Call[*string](ctx, pool, "value_subjects:refused", "go", index, err.Error()))
	}
	return must(flow.Call[*string](ctx, pool, "value_subjects:converted", "go", index, value))
}

var checks = map[string]func(*flow.Pool, int) *string{
	"bool":                    check[bool],
	"int8":                    check[int8],
	"int32":                   check[int32],
	"int64":                   check[int64],
	"uint64":                  check[uint64],
	"bigint":                  check[*big.Int],
	"float32":                 check[float32],
	"float64":                 check[float64],
	"text":                    check[string],
	"bytes":                   check[[]byte],
	"bytes[4]":                check[[4]byte],
	"float32[3]":              check[[3]float32],
	"pair<int64>":             check[[2]int64],
	"list<float64>":           check[[]float64],
	"list<list<int64>>":       check[[][]int64],
	"list<optional<float64>>": check[[]*float64],
	"vector<float32>":         check[[]float32],
	"vector<float64>":         check[[]float64],
	"map<text,int64>":         check[map[string]int64],
	"map<int64,text>":         check[map[int64]string],
	"uuid":                    check[uuid.UUID],
	"zoned_time":              check[time.Time],
	"duration":                check[time.Duration],
	"tensor":                  check[any],
	"tensor<float32>":         check[flow.Tensor[float32]],
	"any":                     check[any],
	"Token":                   check[token],
	"Reply":                   check[struct{ Tokens []token }],
	"Request": check[struct {
		Prompt   string
		StopWord *string
	}],
}

func shown(pool *flow.Pool, values ...any) []string {
	return must(flow.Call[[]string](ctx, pool, "value_subjects:shown", values...))
}

// outcome is what a Python expression becomes as a T, or the error.
func outcome[T any](pool *flow.Pool, expression string) string {
	value, err := flow.Call[T](ctx, pool, "value_subjects:literal", expression)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(value)
}

// sent is what a value becomes in Python, or the error.
func sent(pool *flow.Pool, value any) string {
	text, err := flow.Call[string](ctx, pool, "builtins:repr", value)
	if err != nil {
		return err.Error()
	}
	return text
}

// raw is CBOR as a C producer may write it.
type raw string

func (r raw) MarshalCBOR() ([]byte, error) { return []byte(r), nil }

var valueScenarios = map[string]func(pool *flow.Pool) any{
	"vectors": func(pool *flow.Pool) any {
		types, faults := must(flow.Call[[]string](ctx, pool, "value_subjects:types", "go")), []string{}
		for index, name := range types {
			if fault := checks[name](pool, index); fault != nil {
				faults = append(faults, *fault)
			}
		}
		return []any{len(types), faults}
	},

	"usual_types": func(pool *flow.Pool) any {
		return shown(pool,
			time.Date(2020, 2, 29, 21, 0, 0, 123456000, must(time.LoadLocation("Asia/Tokyo"))),
			1500*time.Millisecond,
			uuid.MustParse("00010203-0405-0607-0809-0a0b0c0d0eff"),
			flow.Tensor[int16]{Shape: []int{2, 2}, Data: []int16{1, 2, 3, 4}})
	},

	"more_types": func(pool *flow.Pool) any {
		times := must(flow.Call[any](ctx, pool, "value_subjects:times")).(object)
		return shown(pool, times["at"], times["took"], time.Unix(0, 0).In(time.FixedZone("CET", 3600)))
	},

	"struct_tags": func(pool *flow.Pool) any {
		type Base struct{ ID, Name string }
		type whole struct {
			*Base
			Name    string
			Retries int    `json:"tries,omitempty"`
			Hidden  string `json:"-"`
		}
		sent := whole{Base: &Base{"7", "shadowed"}, Name: "a", Hidden: "b"}
		back := must(flow.Call[whole](ctx, pool, "builtins:dict", sent))
		return []any{must(flow.Call[any](ctx, pool, "builtins:dict", sent)), back.ID, back.Base.Name}
	},

	"hyphens": func(pool *flow.Pool) any {
		return outcome[token](pool, "{'token-id': 7, 'text': 'a'}")
	},

	"embedded_text": func(pool *flow.Pool) any {
		type day struct{ time.Time }
		type visit struct {
			time.Time
			Count int
		}
		type ambiguous struct {
			time.Time
			uuid.UUID
		}
		epoch := time.Unix(0, 0).UTC()
		return []string{
			sent(pool, day{epoch}),
			sent(pool, visit{epoch, 1}),
			sent(pool, struct{ visit }{visit{epoch, 1}}),
			sent(pool, ambiguous{Time: epoch}),
			outcome[visit](pool, "{'time': datetime.now(UTC), 'count': 1}"),
			outcome[visit](pool, "datetime.now(UTC)"),
		}
	},

	"other_numbers": func(pool *flow.Pool) any {
		return []string{
			sent(pool, []json.Number{"12", "0.1", "2.0", "1E2", "18446744073709551616"}),
			sent(pool, json.Number("0.12345678901234567890")),
			outcome[[]json.Number](pool, "[2**64, 2.0, 0.1, Decimal('19.90')]"),
			outcome[json.Number](pool, "'12'"),
			outcome[[]*big.Float](pool, "[2**70 + 1, Decimal('0.5')]"),
			outcome[*big.Float](pool, "Decimal('0.1')"),
		}
	},

	"remedies": func(pool *flow.Pool) any {
		return []string{outcome[time.Time](pool, "datetime(2020, 1, 2)"), outcome[map[int]int](pool, "{'a': 1}")}
	},

	"indefinite_lengths": func(*flow.Pool) any {
		items := []raw{"\xBF\x61a\x9F\x9F\xFF\x01\xFF\x7F\x61b\x61c\xFF\x9F\xFF\xFF", "\x9F\x7F\xFF\xFF"}
		return must(all[any](flow.From(slices.Values(items))))
	},

	"byte_streams": func(pool *flow.Pool) any {
		content := make([]byte, 300_000)
		for i := range content {
			content[i] = byte(i % 251)
		}
		reader := iotest.DataErrReader(bytes.NewReader(content))
		return [][]int{must(flow.Call[[]int](ctx, pool, "value_subjects:digest", reader))}
	},

	"simple_values": func(*flow.Pool) any {
		read := func(number, isInList int) string {
			items, err := all[any](flow.Native(os.Getenv("RAW"), "simple_value", number, isInList))
			if err != nil {
				return err.Error()
			}
			return "no error, but " + string(must(json.Marshal(items[0])))
		}
		return []string{read(22, 1), read(22, 0), read(23, 0), read(23, 1)}
	},

	"bad_item": func(pool *flow.Pool) any {
		items, err := all[any](pool.Publisher("value_subjects:opaque_second"))
		return []any{items, err.Error()}
	},

	"ignored_object": func(pool *flow.Pool) any {
		return must(flow.Call[token](ctx, pool, "value_subjects:with_opaque_extra")).TokenID
	},

	"bad_argument": func(pool *flow.Pool) any {
		send := func(value any) string {
			_, err := flow.Call[any](ctx, pool, "builtins:repr", 0, object{"a": []any{value}})
			return err.Error()
		}
		return []string{send(errors.New("x")), send(strings.NewReader("x"))}
	},

	"null_item": func(pool *flow.Pool) any {
		careless := flow.Produce(func(_ context.Context, send func(any) error) error {
			_, _, _ = send(1), send(nil), send(2)
			return nil
		})
		return must(flow.Call[string](ctx, pool, "subjects:caught", careless))
	},
}
