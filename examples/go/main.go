// CPATH=<prefix>/include LIBRARY_PATH=<prefix>/lib LD_LIBRARY_PATH=<prefix>/lib go run .
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"example/flow"
)

func main() {
	for _, demo := range []func(context.Context){consume, produce, backpressure, cancel, fail} {
		demo(context.Background())
	}
	untilIdle()
}

func consume(ctx context.Context) {
	show(ctx, "consume", flow.Range(1, 3))
}

func produce(ctx context.Context) {
	values := flow.Publish("values", func(_ context.Context, send func(any) error) error {
		return errors.Join(send(int64(42)), send(2.5), send("héllo"), send([]byte("bytes")), send("unwanted"))
	})
	show(ctx, "produce", flow.Take(values, 4))
}

func backpressure(ctx context.Context) {
	var consumed, produced int64
	done := make(chan struct{})
	endless := flow.Publish("endless", func(_ context.Context, send func(any) error) error {
		defer close(done)
		for send(produced) == nil {
			produced++
		}
		return nil
	})
	for _, err := range flow.Read(ctx, endless, 4) {
		if err != nil {
			log.Fatal(err)
		}
		time.Sleep(time.Millisecond)
		if consumed++; consumed == 20 {
			break
		}
	}
	<-done
	fmt.Printf("backpressure: consumed %d, produced %d\n", consumed, produced)
}

func cancel(ctx context.Context) {
	ctx, stop := context.WithTimeoutCause(ctx, 10*time.Millisecond, errors.New("cancelled"))
	defer stop()
	source := make(chan string)
	stalled := flow.Publish("stalled", func(ctx context.Context, _ func(any) error) error {
		<-ctx.Done()
		source <- "cleaned up"
		return nil
	})
	show(ctx, "cancel", stalled)
	fmt.Println("source:", <-source)
}

func fail(ctx context.Context) {
	failing := flow.Publish("failing", func(_ context.Context, send func(any) error) error {
		return errors.Join(send(int64(1)), send(int64(2)), errors.New("the disk is full"))
	})
	show(ctx, "error", failing)
}

func show(ctx context.Context, label string, publisher flow.Publisher) {
	fmt.Print(label, ":")
	for value, err := range flow.Read(ctx, publisher, 0) {
		if err != nil {
			fmt.Printf(" (%v)", err)
		} else if data, isBytes := value.([]byte); isBytes {
			fmt.Printf(" %s", data)
		} else {
			fmt.Printf(" %v", value)
		}
	}
	fmt.Println()
}

func untilIdle() {
	if !flow.WaitIdle(30 * time.Second) {
		log.Fatal("a stream is still open")
	}
}
