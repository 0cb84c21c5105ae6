//! Rust's own streams, as publishers. Each serves one reader.

use crate::port::{self, Origin, Watch};
use crate::value::Bytes;
use crate::{Error, ErrorKind, Publisher, library, sys, value};
use futures::channel::oneshot;
use futures::stream::Fuse;
use futures::{Stream, StreamExt, stream};
use pollster::block_on; // which can nest, as the iterator may have an executor of its own
use serde::Serialize;
use std::any::{Any, type_name};
use std::convert::Infallible;
use std::ffi::CString;
use std::future::poll_fn;
use std::io::{self, Read};
use std::iter;
use std::panic::AssertUnwindSafe;
use std::pin::{Pin, pin};
use std::task::{Poll, ready};
use std::thread;

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A fast reader must leave the executor time for its other tasks.
const ITEMS_PER_TURN: usize = 256;
const CHUNK_SIZE: usize = 64 << 10;

/// Publishes an iterator, which a thread of its own steps as items are wanted, and drops on cancel.
pub fn from_iter<I>(items: I) -> Publisher
where
    I: IntoIterator<Item: Serialize> + Send + 'static,
{
    spawn(Pump::open(true), || items.into_iter().map(Ok::<_, Infallible>))
}

/// As [`from_iter`]. An error fails the stream.
pub fn try_from_iter<I, T: Serialize, E: Into<BoxError>>(items: I) -> Publisher
where
    I: IntoIterator<Item = Result<T, E>> + Send + 'static,
{
    spawn(Pump::open(true), || items.into_iter())
}

/// Publishes a reader's bytes in chunks, which a thread of its own reads as they are wanted.
pub fn from_reader(mut reader: impl Read + Send + 'static) -> Publisher {
    let mut buffer = vec![0; CHUNK_SIZE];
    let next_chunk = move || loop {
        match reader.read(&mut buffer) {
            Ok(0) => return None,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return Some(result.map(|size| Bytes(buffer[..size].to_vec()))),
        }
    };
    spawn(Pump::open(false), || iter::from_fn(next_chunk))
}

/// Publishes a stream. Run the future on your executor: it polls the stream as items are wanted,
/// and drops it at the end or on cancel.
pub fn from_stream(items: impl Stream<Item: Serialize>) -> (Publisher, impl Future<Output = ()>) {
    try_from_stream(items.map(Ok::<_, Infallible>))
}

/// As [`from_stream`]. An error fails the stream.
pub fn try_from_stream<T: Serialize, E: Into<BoxError>>(
    items: impl Stream<Item = Result<T, E>>,
) -> (Publisher, impl Future<Output = ()>) {
    let (publisher, pump) = Pump::open(true);
    (publisher, async {
        if let Ok(mut pump) = pump.await {
            pump.run(items).await;
        }
    })
}

/// As [`try_from_stream`], for chunks of bytes, such as the body of a request. The future gives the
/// stream back with whatever was not read, so that a server can discard the rest of an upload.
pub fn from_byte_stream<S, B: AsRef<[u8]>, E: Into<BoxError>>(
    chunks: S,
) -> (Publisher, impl Future<Output = Pin<Box<Fuse<S>>>>)
where
    S: Stream<Item = Result<B, E>>,
{
    let (publisher, pump) = Pump::open(false);
    let mut chunks = Box::pin(chunks.fuse());
    (publisher, async {
        if let Ok(mut pump) = pump.await {
            pump.run(chunks.as_mut().map(|chunk| chunk.map(Bytes))).await;
        }
        chunks
    })
}

fn spawn<I, T: Serialize, E: Into<BoxError>>(
    (publisher, pump): (Publisher, oneshot::Receiver<Pump>),
    items: impl FnOnce() -> I + Send + 'static,
) -> Publisher
where
    I: Iterator<Item = Result<T, E>>,
{
    thread::spawn(move || {
        if let Ok(mut pump) = block_on(pump) {
            block_on(pump.run(stream::iter(items())));
        }
    });
    publisher
}

fn describe(panic: &dyn Any) -> String {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied());
    format!("the source panicked: {}", message.unwrap_or("with no message"))
}

struct Pump {
    writer: sys::Writer,
    watch: Watch,
    count: usize,
    /// False for an upload, which fails whenever its client goes away.
    logs_late_errors: bool,
}

impl Pump {
    /// The pump comes once the publisher is used, and is cancelled if it never is.
    fn open(logs_late_errors: bool) -> (Publisher, oneshot::Receiver<Self>) {
        let (sender, pump) = oneshot::channel();
        let publisher = Publisher::on_first_use(move || {
            library::load()?;
            let watch = Watch::new();
            let (writer, publisher) =
                sys::Writer::open(watch.token()).map_err(|failure| Error::from_core(*failure))?;
            // If its future has been dropped, so is the pump, which fails the stream.
            drop(sender.send(Self { writer, watch, count: 0, logs_late_errors }));
            Ok(publisher)
        });
        (publisher, pump)
    }

    async fn run<T: Serialize, E: Into<BoxError>>(
        &mut self,
        items: impl Stream<Item = Result<T, E>>,
    ) {
        let mut items = pin!(AssertUnwindSafe(items).catch_unwind());
        poll_fn(|context| {
            self.watch.register(context.waker());
            for _ in 0..ITEMS_PER_TURN {
                match self.writer.poll() {
                    sys::OK => match ready!(items.poll_next_unpin(context)).transpose() {
                        Ok(next) => self.send(next),
                        Err(panic) => self.fail(describe(&*panic)),
                    },
                    sys::TIMEOUT => break,
                    _ => return Poll::Ready(()),
                }
            }
            self.writer.watch(self.watch.token());
            Poll::Pending
        })
        .await;
    }

    fn send<T: Serialize, E: Into<BoxError>>(&mut self, next: Option<Result<T, E>>) {
        match next.map(|item| item.map(|item| self.encode(item))) {
            Some(Ok(Ok(cbor))) => self.writer.write(&cbor),
            Some(Ok(Err(refusal))) => self.fail(refusal),
            Some(Err(error)) => self.fail(error),
            None => self.writer.complete(),
        }
    }

    fn encode(&mut self, item: impl Serialize) -> crate::Result<Vec<u8>> {
        let index = self.count;
        self.count += 1;
        let cbor = value::encode(item, format_args!("item {index}"))?;
        if cbor == value::NULL {
            let reason = "an item cannot be None or (); wrap it in a Vec or a struct";
            return Err(Error::new(ErrorKind::Value, format!("item {index}: {reason}")));
        }
        Ok(cbor)
    }

    fn fail<E: Into<BoxError>>(&mut self, error: E) {
        let origin = Origin::from(error.into());
        let [message, name, trace] =
            [origin.to_string(), type_name::<E>().into(), format!("{origin:?}")]
                .map(|text| CString::new(text.replace('\0', "\\0")).unwrap_or_default());
        if !self.writer.fail(
            &message,
            &name,
            &trace,
            port::keep(origin.clone(), self.logs_late_errors),
        ) && self.logs_late_errors
        {
            port::report(&origin);
        }
    }
}

/// A server drops a call and its source together when their client leaves. The stream fails with
/// an error of the caller's own, since a worker does not log one of those after a cancel.
impl Drop for Pump {
    fn drop(&mut self) {
        if matches!(self.writer.poll(), sys::OK | sys::TIMEOUT) {
            self.logs_late_errors = false;
            let reason = "the source was dropped before its end; keep its future running";
            self.fail(Error::new(ErrorKind::Source, reason));
        }
    }
}
