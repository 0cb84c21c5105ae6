//! The part of flow.h that this crate uses.

use libloading::os::unix::{Library, RTLD_NOW};
use std::error::Error;
use std::ffi::{OsStr, c_char, c_int, c_void};
use std::sync::{Mutex, OnceLock};

pub type Handle = *mut c_void;

#[repr(C)]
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
pub struct Event {
    pub kind: c_int,
    pub token: u64,
    pub writer: Handle,
    pub call: *const Item,
    pub error: Handle,
}

#[repr(C)]
pub struct ErrorInfo {
    pub code: c_int,
    pub message: *const c_char,
    pub type_name: *const c_char,
    pub trace: *const c_char,
    pub cause: Handle,
    pub origin: Handle,
}

#[repr(C)]
pub struct RuntimeOptions {
    pub size: usize,
    pub executable: *const c_char,
    pub path: *const *const c_char,
    pub options: *const *const c_char,
    pub environment: *const *const c_char,
    pub count: usize,
    pub kill_after: i64,
    pub worker_environments: *const *const *const c_char,
    pub recycle_above: i64,
    pub serial: bool,
}

#[derive(Clone, Default)]
#[repr(C)]
pub struct WorkerInfo {
    pub pid: i64,
    pub streams: u64,
    pub restarts: u64,
    pub state: c_int,
    pub resident_bytes: u64,
}

/// The members of `flow_limiter_stats`, in order.
pub type LimiterStats = [u64; 7];

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        fn bind(library: &Library) -> Result<Functions, libloading::Error> {
            // SAFETY: these are the signatures of flow.h.
            unsafe { Ok(Functions { $($name: *library.get(concat!("flow_", stringify!($name)))?,)* }) }
        }
    };
}

functions! {
    status_text(c_int) -> *const c_char;
    error_from(*const ErrorInfo) -> Handle;
    error_get(Handle) -> *const ErrorInfo;
    error_status(Handle) -> c_int;
    error_index(Handle) -> i64;
    error_release(Handle);
    object_lend(Handle, u64, *const c_char) -> Handle;
    object_token(Handle, Handle) -> u64;
    object_retain(Handle) -> Handle;
    object_close(Handle);
    object_release(Handle);
    publisher_box(Handle) -> Handle;
    publisher_retain(Handle) -> Handle;
    publisher_release(Handle);
    reader_open(Handle, *const [i64; 2], c_int, *mut Handle) -> c_int;
    reader_take(Handle, *mut Item, usize, *mut usize, i64) -> c_int;
    reader_attachment(Handle, u64, *mut usize) -> *const u8;
    reader_take_labelled(Handle, *mut *const u8, *mut usize, i64) -> c_int;
    reader_error(Handle) -> Handle;
    reader_watch(Handle, Handle, u64);
    reader_close(Handle);
    pipe_new(*const c_char, *mut Handle, *mut Handle) -> c_int;
    writer_wait(Handle, i64) -> c_int;
    writer_write_value(Handle, *const u8, usize) -> c_int;
    writer_finish(Handle, Handle) -> c_int;
    writer_watch(Handle, Handle, u64);
    writer_watch_cancel(Handle, Handle, u64);
    writer_close(Handle);
    port_new() -> Handle;
    port_take(Handle, *mut Event, i64) -> c_int;
    hop(Handle, *const [i64; 2]) -> Handle;
    timeout(Handle, i64) -> Handle;
    limiter_new(Handle, i64, i64) -> Handle;
    limiter_per_worker(Handle, Handle, i64, i64) -> Handle;
    limiter_read(Handle, *mut LimiterStats, usize);
    limit_with(Handle, Handle) -> Handle;
    native(*const c_char, *const c_char, *const Item, usize, *mut Handle) -> Handle;
    python_start(*const RuntimeOptions, *mut Handle) -> Handle;
    jvm_start(*const RuntimeOptions, *mut Handle) -> Handle;
    workers_ready(Handle) -> Handle;
    workers_restart(Handle, i64, c_int) -> Handle;
    workers_events(Handle) -> Handle;
    workers_list(Handle, *mut WorkerInfo, usize, usize) -> usize;
    workers_last_error(Handle, usize) -> Handle;
    workers_shutdown(Handle, i64) -> Handle;
    invoke(Handle, c_int, *const c_char, *const Item, usize, *const Item) -> Handle;
}

const IS_MACOS: bool = cfg!(target_os = "macos");
pub const SONAME: &str = if IS_MACOS { "libflow.1.dylib" } else { "libflow.so.1" };
const RTLD_NOLOAD: c_int = if IS_MACOS { 0x10 } else { 4 };

pub static FUNCTIONS: OnceLock<Functions> = OnceLock::new();

fn open(path: &OsStr, flags: c_int) -> Result<Library, libloading::Error> {
    // SAFETY: loading libflow starts nothing, and it is linked so that it is never unloaded.
    unsafe { Library::open(Some(path), RTLD_NOW | flags) }
}

pub fn is_in_process() -> bool {
    FUNCTIONS.get().is_some() || open(SONAME.as_ref(), RTLD_NOLOAD).is_ok()
}

/// Prefers the copy that the process has, since streams meet only within one copy.
pub fn load(path: &OsStr) -> Result<(), String> {
    static LOADING: Mutex<()> = Mutex::new(());
    if FUNCTIONS.get().is_none() {
        let _one_copy = LOADING.lock();
        let explain = |error: libloading::Error| error.source().unwrap_or(&error).to_string();
        let library = open(SONAME.as_ref(), RTLD_NOLOAD).or_else(|_| open(path, 0));
        let too_old = "so it is not libflow 2.0 or later; use one release of every package";
        let functions = bind(&library.map_err(explain)?)
            .map_err(|error| format!("{}, {too_old}", explain(error)))?;
        FUNCTIONS.get_or_init(|| functions);
    }
    Ok(())
}
