// A stage written in Go, as a C library. It does not know that Java is on both sides of it.
//
//	go build -buildmode=c-shared -o libtotals.so ./java
package main

// #include <flow.h>
import "C"

import (
	"context"
	"fmt"

	"example/flow"
)

// running_totals sums a stream of integers, and cancels it once the sum reaches limit.
//
//export running_totals
func running_totals(numbers *C.flow_publisher, limit int64) *C.flow_publisher {
	totals := flow.Publish("totals", func(ctx context.Context, send func(any) error) error {
		var total int64
		for value, err := range flow.Read(ctx, flow.Publisher(numbers), 4) {
			if err != nil {
				return fmt.Errorf("Go saw %w", err)
			}
			number, isInteger := value.(int64)
			if !isInteger {
				return fmt.Errorf("cannot add a %T", value)
			}
			total += number
			if err := send(total); err != nil || total >= limit {
				return err
			}
		}
		return nil
	})
	return (*C.flow_publisher)(totals)
}

func main() {}
