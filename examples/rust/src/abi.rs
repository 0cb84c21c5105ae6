//! The part of flow.h that this example uses. Handles are plain pointers.

use std::ffi::{c_char, c_int, c_void};

pub type Handle = *mut c_void;

// Plain integers, as a later libflow may add values that a Rust enum could not hold.
pub const OK: c_int = 0;
pub const TIMEOUT: c_int = 1;
pub const FAILED: c_int = 5;

pub const INT: c_int = 2;
pub const FLOAT: c_int = 3;
pub const TEXT: c_int = 4;
pub const BYTES: c_int = 5;

pub const READ_AHEAD: c_int = 0;
pub const FOREVER: i64 = -1;

#[repr(C)]
#[derive(Default)]
pub struct Item {
    pub kind: c_int,
    pub object_count: u32,
    pub integer: i64,
    pub real: f64,
    pub data: *const u8,
    pub size: usize,
    pub objects: *const Handle,
}

#[repr(C)]
pub struct Window {
    pub items: i64,
    pub bytes: i64,
}

#[repr(C)]
#[derive(Default)]
pub struct Event {
    pub kind: c_int,
    pub token: u64,
    pub writer: Handle,
    pub call: *const Item,
    pub error: Handle,
}

/// Only ever read through libflow's pointer, so the leading members are enough.
#[repr(C)]
pub struct ErrorInfo {
    pub code: c_int,
    pub message: *const c_char,
}

#[link(name = "flow")]
unsafe extern "C" {
    pub safe fn flow_status_text(status: c_int) -> *const c_char;
    pub fn flow_error_new(code: c_int, message: *const c_char) -> Handle;
    pub fn flow_error_get(error: Handle) -> *const ErrorInfo;
    pub fn flow_publisher_release(publisher: Handle);

    pub fn flow_reader_open(
        publisher: Handle,
        window: &Window,
        demand: c_int,
        reader: &mut Handle,
    ) -> c_int;
    pub fn flow_reader_take(
        reader: Handle,
        items: *mut Item,
        capacity: usize,
        count: &mut usize,
        timeout: i64,
    ) -> c_int;
    pub fn flow_reader_error(reader: Handle) -> Handle;
    pub fn flow_reader_watch(reader: Handle, port: Handle, token: u64);
    pub fn flow_reader_close(reader: Handle);

    pub fn flow_pipe_new(name: *const c_char, writer: &mut Handle, publisher: &mut Handle)
    -> c_int;
    pub fn flow_writer_wait(writer: Handle, timeout: i64) -> c_int;
    pub fn flow_writer_write(writer: Handle, item: &Item) -> c_int;
    pub fn flow_writer_finish(writer: Handle, error: Handle) -> c_int;
    pub fn flow_writer_watch(writer: Handle, port: Handle, token: u64);
    pub fn flow_writer_watch_cancel(writer: Handle, port: Handle, token: u64);
    pub fn flow_writer_close(writer: Handle);

    pub safe fn flow_port_new() -> Handle;
    pub fn flow_port_take(port: Handle, event: &mut Event, timeout: i64) -> c_int;

    pub safe fn flow_range(start: i64, count: i64) -> Handle;
    pub fn flow_take(upstream: Handle, count: i64) -> Handle;
    pub safe fn flow_wait_idle(timeout: i64) -> bool;
}
