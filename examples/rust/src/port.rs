//! One Rust thread drains a port and wakes tasks, so any executor will do.

use crate::abi::*;
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex};
use std::task::{Context, Poll, ready};
use std::thread;

struct Port(Handle);

// SAFETY: flow.h lets any thread use a port.
unsafe impl Send for Port {}
unsafe impl Sync for Port {}

static PORT: LazyLock<Port> = LazyLock::new(|| {
    let port = flow_port_new();
    assert!(!port.is_null(), "out of memory");
    thread::spawn(dispatch);
    Port(port)
});
static WATCHES: Mutex<BTreeMap<u64, UnboundedSender<()>>> = Mutex::new(BTreeMap::new());
static NEXT_TOKEN: AtomicU64 = AtomicU64::new(1);

fn dispatch() {
    let mut event = Event::default();
    while unsafe { flow_port_take(PORT.0, &mut event, FOREVER) } == OK {
        let sender = WATCHES.lock().unwrap().get(&event.token).cloned();
        if let Some(sender) = sender {
            let _ = sender.unbounded_send(()); // the watch may have just been dropped
        }
    }
}

/// One kind of event from one reader or writer.
pub struct Watch {
    token: u64,
    events: UnboundedReceiver<()>,
    armed: bool,
}

impl Watch {
    pub fn new() -> Self {
        let token = NEXT_TOKEN.fetch_add(1, Ordering::Relaxed);
        let (sender, events) = unbounded();
        WATCHES.lock().unwrap().insert(token, sender);
        Self {
            token,
            events,
            armed: false,
        }
    }

    /// Asks for one event, by calling `watch` with a port and a token.
    pub fn arm(&mut self, watch: impl FnOnce(Handle, u64)) {
        self.armed = true;
        watch(PORT.0, self.token);
    }

    /// Ready unless an event that was asked for is still to come.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if self.armed {
            ready!(self.events.poll_next_unpin(cx));
            self.armed = false;
        }
        Poll::Ready(())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHES.lock().unwrap().remove(&self.token);
    }
}
