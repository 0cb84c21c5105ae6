//! Rust's own streams, as publishers. Each serves one reader.

use crate::error::load_library;
use crate::port::{self, Origin, Watch};
use crate::{Error, Publisher, sys, value};
use futures::{Stream, StreamExt, stream};
use pollster::block_on; // which can nest, as the iterator may have an executor of its own
use serde::Serialize;
use std::any::{Any, type_name};
use std::convert::Infallible;
use std::ffi::CString;
use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::task::{Poll, ready};
use std::thread;

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// So that a fast reader leaves the executor its other tasks.
const ITEMS_PER_TURN: usize = 256;

/// Publishes an iterator, which a thread of its own steps as items are wanted, and drops on cancel.
pub fn from_iter<I>(items: I) -> Publisher
where
    I: IntoIterator<Item: Serialize> + Send + 'static,
{
    spawn(|| items.into_iter().map(Ok::<_, Infallible>))
}

/// As [`from_iter`]. An error fails the stream.
pub fn try_from_iter<I, T: Serialize, E: Into<BoxError>>(items: I) -> Publisher
where
    I: IntoIterator<Item = Result<T, E>> + Send + 'static,
{
    spawn(|| items.into_iter())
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
    let (publisher, pump) = Pump::open();
    (publisher, async {
        if let Some(mut pump) = pump {
            pump.run(items).await;
        }
    })
}

fn spawn<I, T: Serialize, E: Into<BoxError>>(
    items: impl FnOnce() -> I + Send + 'static,
) -> Publisher
where
    I: Iterator<Item = Result<T, E>>,
{
    let (publisher, pump) = Pump::open();
    if let Some(mut pump) = pump {
        thread::spawn(move || block_on(pump.run(stream::iter(items()))));
    }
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
}

impl Pump {
    fn open() -> (Publisher, Option<Self>) {
        let opened = load_library().and_then(|()| {
            let watch = Watch::new();
            let (writer, publisher) =
                sys::Writer::open(watch.token()).map_err(|failure| Error::from_core(*failure))?;
            Ok((publisher, Self { writer, watch }))
        });
        match opened {
            Ok((publisher, pump)) => (Publisher(Ok(publisher)), Some(pump)),
            Err(error) => (Publisher(Err(error)), None),
        }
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
        match next.map(|item| item.map(value::encode)) {
            Some(Ok(Ok(cbor))) => self.writer.write(&cbor),
            Some(Ok(Err(refusal))) => self.fail(refusal),
            Some(Err(error)) => self.fail(error),
            None => self.writer.complete(),
        }
    }

    fn fail<E: Into<BoxError>>(&mut self, error: E) {
        let origin = Origin::from(error.into());
        let [message, name, trace] =
            [origin.to_string(), type_name::<E>().into(), format!("{origin:?}")]
                .map(|text| CString::new(text.replace('\0', "\\0")).unwrap_or_default());
        if !self.writer.fail(&message, &name, &trace, port::keep(origin.clone())) {
            port::report(&origin);
        }
    }
}
