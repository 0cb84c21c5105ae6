// Package flow reads streams from Python, the JVM and C, and feeds Go's own into them, with their
// backpressure. It needs no cgo.
//
// Start a [Pool], name a function to get a [Publisher], and range over [Read]. Values cross as CBOR,
// so a struct's fields are named by `cbor` or `json` tags. Everything here is safe for concurrent
// use.
package flow
