// Fades in a C sensor's samples, and has Python measure them. See docs/runtimes.md to run it.
package main

import (
	"context"
	"fmt"
	"log"

	"libflow.org/flow"
)

type loudness struct {
	Frame int
	Level float64
}

func fadeIn(samples flow.Publisher) flow.Publisher {
	return flow.Produce(func(ctx context.Context, send func(float64) error) error {
		count := 0.0
		for sample, err := range flow.Read[float64](ctx, samples) {
			if err == nil {
				err = send(sample * min(count/300, 1))
			}
			if err != nil {
				return err
			}
			count++
		}
		return nil
	})
}

func run(ctx context.Context) error {
	python, err := flow.StartPython(ctx, flow.Options{Path: []string{".."}})
	if err != nil {
		return err
	}
	defer python.Close()
	samples := fadeIn(flow.Native("libsensor.so", "sensor_open", "mic0", 100))
	for each, err := range flow.Read[loudness](ctx, python.Publisher("levels:loudness", samples, 100)) {
		if err != nil {
			return err
		}
		fmt.Printf("%d %.2f\n", each.Frame, each.Level)
		if each.Level > 0.7 {
			break // stops the generator, fadeIn and the sensor
		}
	}
	return nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
