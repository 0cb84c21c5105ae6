// Runs the scenario that test_scenarios.py names, and prints its result as JSON.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"sync"

	"libflow.org/flow/v2"
)

type object = map[string]any

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func take[T any](count int, publisher flow.Publisher) ([]T, error) {
	var items []T
	for item, err := range flow.Read[T](ctx, publisher) {
		if err != nil {
			return items, err
		}
		if items = append(items, item); len(items) == count {
			break
		}
	}
	return items, nil
}

func all[T any](publisher flow.Publisher) ([]T, error) { return take[T](-1, publisher) }

func failure(publisher flow.Publisher) object {
	items, err := all[int](publisher)
	var remote *flow.Error
	if !errors.As(err, &remote) {
		log.Fatal("not a flow.Error: ", err)
	}
	return object{
		"items": items, "message": err.Error(), "type": remote.Type, "trace": remote.Trace,
		"cause": fmt.Sprint(errors.Unwrap(err)), "lost": errors.Is(err, flow.ErrWorkerLost),
	}
}

func hasStopped(pool *flow.Pool) bool {
	return must(flow.Call[bool](ctx, pool, "subjects:has_stopped"))
}

// A telltale context says when a call begins to wait on it, which is after the call was made.
type telltale struct {
	context.Context
	tell func()
}

func (t telltale) Done() <-chan struct{} {
	t.tell()
	return t.Context.Done()
}

var scenarios = map[string]func(pool *flow.Pool) any{
	"answered_at_close": func(pool *flow.Pool) any {
		results := make([]int, 20)
		var made, answered sync.WaitGroup
		for i := range results {
			made.Add(1)
			answered.Go(func() {
				results[i] = must(flow.Call[int](telltale{ctx, sync.OnceFunc(made.Done)}, pool, "builtins:abs", -i))
			})
		}
		made.Wait()
		must(0, pool.Shutdown(ctx))
		answered.Wait()
		return results
	},

	"demand": func(pool *flow.Pool) any {
		for number, err := range flow.Read[int](ctx, pool.Publisher("subjects:counting").Window(4, 0)) {
			if must(number, err) == 10 {
				return must(flow.Call[int](ctx, pool, "subjects:settled_steps"))
			}
		}
		return 0
	},

	"leave": func(pool *flow.Pool) any {
		return []any{must(take[int](3, pool.Publisher("subjects:counting"))), hasStopped(pool)}
	},

	"cancel": func(pool *flow.Pool) any {
		reason := errors.New("enough")
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		for _, err := range flow.Read[int](ctx, pool.Publisher("subjects:stalled")) {
			if err != nil {
				return err == reason && hasStopped(pool)
			}
			go cancel(reason)
		}
		return false
	},

	"error": func(pool *flow.Pool) any { return failure(pool.Publisher("subjects:failing")) },

	"values": func(pool *flow.Pool) any {
		values := must(all[any](pool.Publisher("subjects:values")))
		return must(flow.Call[[]string](ctx, pool, "subjects:changed", values))
	},

	"records": func(pool *flow.Pool) any {
		type order struct {
			ID    int      `json:"order_id"`
			Day   string   `json:"day"`
			Price string   `json:"price"`
			Tags  []string `json:"tags"`
			Note  *string  `json:"note"`
		}
		return must(all[order](pool.Publisher("subjects:orders")))
	},

	"mismatch": func(pool *flow.Pool) any {
		_, err := all[string](pool.Publisher("subjects:counting"))
		return []any{err.Error(), hasStopped(pool)}
	},

	"null": func(pool *flow.Pool) any {
		_, err := flow.Call[int](ctx, pool, "time:sleep", 0)
		return []any{err.Error(), must(flow.Call[*int](ctx, pool, "time:sleep", 0))}
	},

	"nil_error": func(pool *flow.Pool) any {
		var none *os.PathError
		failing := flow.Produce(func(context.Context, func(int) error) error { return none })
		return must(flow.Call[string](ctx, pool, "subjects:caught", failing))
	},

	"killed": func(pool *flow.Pool) any {
		end := failure(pool.Publisher("subjects:dying"))
		afterwards := must(flow.Call[int](ctx, pool, "builtins:abs", -1))
		return object{"lost": end["lost"], "message": end["message"], "afterwards": afterwards}
	},

	"feed": func(pool *flow.Pool) any {
		cleanedUp := make(chan int)
		endless := flow.From(func(yield func(int) bool) {
			steps := 1
			for yield(steps) {
				steps++
			}
			cleanedUp <- steps
		})
		items := must(flow.Call[[]int](ctx, pool, "subjects:first", 3, endless))
		return object{"items": items, "steps": <-cleanedUp}
	},

	"own_error": func(pool *flow.Pool) any {
		full := errors.New("the disk is full")
		failing := flow.Produce(func(context.Context, func(int) error) error { return full })
		_, err := all[int](pool.Publisher("subjects:doubled", failing))
		seen := must(flow.Call[string](ctx, pool, "subjects:caught", failing))
		return object{"seen": seen, "home": err == full}
	},

	"cut_short": func(pool *flow.Pool) any {
		endings := map[string]int{}
		for range 100 {
			call, cancel := context.WithCancel(ctx)
			rows := flow.From(func(yield func(int) bool) {
				yield(1)
				cancel()
			})
			_, err := flow.Call[any](call, pool, "subjects:store", rows)
			endings[fmt.Sprint(err, ", ", must(flow.Call[string](ctx, pool, "subjects:next_ending")))]++
		}
		return endings
	},

	"panic": func(pool *flow.Pool) any {
		panicking := flow.From(func(func(int) bool) { panic("out of range") })
		return must(flow.Call[string](ctx, pool, "subjects:caught", panicking))
	},

	"objects": func(pool *flow.Pool) any {
		model := must(pool.Load(ctx, "subjects:Model", "tiny"))
		defer model.Close()
		numbers := flow.From(slices.Values([]int{1, 2, 3}))
		return []any{
			must(flow.Call[string](ctx, model, "greet", "you")),
			must(flow.Call[string](ctx, pool, "subjects:name_of", model)),
			must(all[int](pool.Map("subjects:scaled", numbers, 10, flow.Keywords{"offset": 1}))),
		}
	},

	"many": func(pool *flow.Pool) any {
		numbers := flow.From(func(yield func(int) bool) {
			for i := 0; i < 300 && yield(i); i++ {
			}
		})
		doubled, sums := pool.Publisher("subjects:doubled", numbers), make([]int, 50)
		var group sync.WaitGroup
		for i := range sums {
			group.Go(func() {
				for number, err := range flow.Read[int](ctx, doubled) {
					sums[i] += must(number, err)
				}
			})
		}
		group.Wait()
		return sums
	},

	"c": func(pool *flow.Pool) any {
		sensor := flow.Native("libsensor.so", "sensor_open", "mic0", 4)
		inPython := must(flow.Call[[]float64](ctx, pool, "subjects:first", 2, sensor))
		return []any{must(take[float64](2, sensor)), inPython}
	},

	"jvm": func(*flow.Pool) any {
		jvm := must(flow.StartJVM(ctx, flow.Options{Path: []string{os.Getenv("LIBFLOW_JAR")}}))
		defer jvm.Close()
		return object{
			"items": must(all[string](jvm.Publisher("java.util.stream.Stream#of", "a", "b"))),
			"type":  failure(jvm.Publisher("java.lang.Integer#parseInt", "x"))["type"],
		}
	},

	"idle": func(pool *flow.Pool) any {
		for range flow.Read[int](ctx, pool.Publisher("subjects:stalled")) {
			fmt.Println("waiting")
		}
		return nil
	},

	"exit": func(pool *flow.Pool) any {
		for pid := range flow.Read[int](ctx, pool.Publisher("subjects:announcing")) {
			fmt.Println(pid)
			os.Exit(0)
		}
		return nil
	},
}

func main() {
	maps.Copy(scenarios, poolScenarios)
	maps.Copy(scenarios, valueScenarios)
	maps.Copy(scenarios, largeScenarios)
	pool := must(flow.StartPython(ctx, flow.Options{Path: []string{os.Getenv("SUBJECTS")}}))
	defer pool.Close()
	fmt.Println(string(must(json.Marshal(scenarios[os.Args[1]](pool)))))
}
