//! libflow streams as `futures::Stream`s, in both directions.

mod abi;
mod port;
mod value;

pub use value::{Outcome, Value};

use abi::*;
use futures::future::{Either, poll_fn, select};
use futures::{Stream, StreamExt};
use port::Watch;
use std::mem::ManuallyDrop;
use std::pin::{Pin, pin};
use std::ptr::null_mut;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use value::{from_c, to_c};

/// One reference to a `flow_publisher`.
pub struct Publisher(Handle);

/// A subscription. Dropping it cancels.
pub struct Reader {
    handle: Handle,
    readable: Watch,
    ended: bool,
}

struct Writer {
    handle: Handle,
    demand: Watch,
}

// SAFETY: flow.h ties no handle to a thread, and `&mut self` admits one thread at a time.
unsafe impl Send for Publisher {}
unsafe impl Send for Reader {}
unsafe impl Send for Writer {}

/// Whether every stream ended and cleaned up in time.
pub fn wait_idle(timeout: Duration) -> bool {
    flow_wait_idle(timeout.as_nanos().try_into().unwrap_or(FOREVER))
}

fn check(status: i32) -> Result<(), String> {
    match status {
        OK => Ok(()),
        _ => Err(unsafe { from_c(flow_status_text(status)) }),
    }
}

impl Publisher {
    /// Counts, in C.
    pub fn range(start: i64, count: i64) -> Self {
        Self(flow_range(start, count))
    }

    /// Passes on the first items, in C.
    pub fn take(self, count: i64) -> Self {
        Self(unsafe { flow_take(ManuallyDrop::new(self).0, count) })
    }

    /// A publisher for one subscriber, and the task to spawn that feeds it. The task polls `source`
    /// only on demand, and drops it on cancel.
    pub fn from_stream<S: Stream<Item = Outcome>>(
        name: &str,
        source: S,
    ) -> Result<(Self, impl Future<Output = ()> + use<S>), String> {
        let (mut handle, mut publisher) = (null_mut(), null_mut());
        check(unsafe { flow_pipe_new(to_c(name).as_ptr(), &mut handle, &mut publisher) })?;
        let demand = Watch::new();
        Ok((Self(publisher), Writer { handle, demand }.pump(source)))
    }

    /// Subscribes, and reads up to `window` items ahead (0 for the default).
    pub fn read(&self, window: i64) -> Result<Reader, String> {
        let window = Window {
            items: window,
            bytes: 0,
        };
        let mut handle = null_mut();
        check(unsafe { flow_reader_open(self.0, &window, READ_AHEAD, &mut handle) })?;
        Ok(Reader {
            handle,
            readable: Watch::new(),
            ended: false,
        })
    }
}

impl Stream for Reader {
    type Item = Outcome;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Outcome>> {
        let reader = self.handle;
        while !self.ended {
            ready!(self.readable.poll(cx));
            let mut item = Item::default();
            match unsafe { flow_reader_take(reader, &mut item, 1, &mut 0, 0) } {
                OK => return Poll::Ready(Some(unsafe { Value::copy_of(&item) })),
                TIMEOUT => self
                    .readable
                    .arm(|port, token| unsafe { flow_reader_watch(reader, port, token) }),
                FAILED => {
                    self.ended = true;
                    let info = unsafe { &*flow_error_get(flow_reader_error(reader)) };
                    return Poll::Ready(Some(Err(unsafe { from_c(info.message) })));
                }
                _ => self.ended = true,
            }
        }
        Poll::Ready(None)
    }
}

impl Writer {
    async fn pump(mut self, source: impl Stream<Item = Outcome>) {
        let mut cancelled = Watch::new();
        cancelled.arm(|port, token| unsafe { flow_writer_watch_cancel(self.handle, port, token) });
        let result = match select(pin!(self.copy(source)), poll_fn(|cx| cancelled.poll(cx))).await {
            Either::Left((result, _)) => result,
            Either::Right(_) => return,
        };
        let error = match result {
            Ok(()) => null_mut(),
            Err(message) => unsafe { flow_error_new(FAILED, to_c(&message).as_ptr()) },
        };
        unsafe { flow_writer_finish(self.handle, error) };
    }

    async fn copy(&mut self, source: impl Stream<Item = Outcome>) -> Result<(), String> {
        let mut source = pin!(source);
        while poll_fn(|cx| self.poll_wanted(cx)).await {
            let Some(value) = source.next().await.transpose()? else {
                break;
            };
            unsafe { flow_writer_write(self.handle, &value.as_item()) };
        }
        Ok(())
    }

    fn poll_wanted(&mut self, cx: &mut Context<'_>) -> Poll<bool> {
        let writer = self.handle;
        loop {
            ready!(self.demand.poll(cx));
            match unsafe { flow_writer_wait(writer, 0) } {
                TIMEOUT => self
                    .demand
                    .arm(|port, token| unsafe { flow_writer_watch(writer, port, token) }),
                status => return Poll::Ready(status == OK),
            }
        }
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        unsafe { flow_publisher_release(self.0) }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        unsafe { flow_reader_close(self.handle) }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        unsafe { flow_writer_close(self.handle) }
    }
}
