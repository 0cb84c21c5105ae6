use crate::error::{c_string, load_library};
use crate::{Call, Error, ErrorKind, Publisher, Result, sys};
use futures::TryStreamExt;
use std::ffi::{CString, OsStr, OsString};
use std::time::Duration;

const DROP_GRACE: Duration = Duration::from_secs(1);

fn nanoseconds(time: Duration) -> i64 {
    time.as_nanos().try_into().unwrap_or(i64::MAX)
}

/// Worker processes. One that dies fails its own streams, and is replaced.
///
/// Dropping it starts a shutdown that gives streams one second, and does not wait.
#[derive(Debug)]
pub struct Pool(sys::Object);

impl Pool {
    /// Describes Python workers. Their executable is by default `$LIBFLOW_PYTHON`, `$VIRTUAL_ENV`'s
    /// `python`, or `python3`.
    pub fn python() -> Builder {
        Builder(Ok(sys::Runtime::default()))
    }

    /// Describes JVM workers. Their executable is by default `$JAVA_HOME`'s `java`, or `java`.
    pub fn jvm() -> Builder {
        Builder(Ok(sys::Runtime { is_jvm: true, ..Default::default() }))
    }

    /// Names `"module:function"` or `"package.Class#method"`.
    pub fn function(&self, name: &str) -> Call {
        Call::new(&self.0, name)
    }

    /// Takes no new work, gives streams `grace`, cancels them, and waits until the workers end.
    pub fn shutdown(&self, grace: Duration) -> Result<()> {
        self.stop(grace).iter::<()>().collect()
    }

    /// As [`shutdown`](Self::shutdown).
    pub async fn shutdown_async(&self, grace: Duration) -> Result<()> {
        completion(self.stop(grace)).await
    }

    fn stop(&self, grace: Duration) -> Publisher {
        Publisher(Ok(self.0.shutdown(nanoseconds(grace))))
    }

    fn ready(&self) -> Publisher {
        Publisher(Ok(self.0.ready()))
    }
}

async fn completion(publisher: Publisher) -> Result<()> {
    publisher.stream::<()>().try_collect().await
}

impl Drop for Pool {
    fn drop(&mut self) {
        drop(self.stop(DROP_GRACE));
    }
}

/// How to start a [`Pool`].
#[derive(Clone, Debug)]
#[must_use = "nothing is started yet"]
pub struct Builder(Result<sys::Runtime>);

impl Builder {
    /// The number of processes. The default is one.
    pub fn workers(self, count: usize) -> Self {
        Self(self.0.and_then(|runtime| match count.try_into() {
            Ok(count @ 1..) => Ok(sys::Runtime { count, ..runtime }),
            _ => Err(Error::new(ErrorKind::Value, format!("a pool cannot have {count} workers"))),
        }))
    }

    /// The `python` or `java` to run.
    pub fn executable(self, path: impl AsRef<OsStr>) -> Self {
        self.set(path, |runtime, path| runtime.executable = path)
    }

    /// Adds to the front of Python's `sys.path`; or to the class path, which needs libflow's jar.
    pub fn path(self, entry: impl AsRef<OsStr>) -> Self {
        self.set(entry, |runtime, entry| runtime.path.push(entry))
    }

    /// Adds an option for the executable itself, such as `-Xmx1g`.
    pub fn option(self, option: impl AsRef<OsStr>) -> Self {
        self.set(option, |runtime, option| runtime.options.push(option))
    }

    /// Adds to the environment that the workers inherit.
    pub fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        let setting = OsString::from_iter([name.as_ref(), "=".as_ref(), value.as_ref()]);
        self.set(setting, |runtime, setting| runtime.environment.push(setting))
    }

    /// Replaces a worker whose cancelled stream has not cleaned up by then.
    pub fn kill_after(self, limit: Duration) -> Self {
        Self(
            self.0.map(|runtime| sys::Runtime { kill_after: nanoseconds(limit).max(1), ..runtime }),
        )
    }

    /// Starts the workers, and waits until all are ready.
    pub fn start(self) -> Result<Pool> {
        let pool = self.launch()?;
        pool.ready().iter::<()>().collect::<Result<()>>().map(|()| pool)
    }

    /// As [`start`](Self::start).
    pub async fn start_async(self) -> Result<Pool> {
        let pool = self.launch()?;
        completion(pool.ready()).await.map(|()| pool)
    }

    fn launch(self) -> Result<Pool> {
        load_library()?;
        sys::Object::start(&self.0?).map(Pool).map_err(|failure| Error::from_core(*failure))
    }

    fn set(self, text: impl AsRef<OsStr>, set: impl FnOnce(&mut sys::Runtime, CString)) -> Self {
        Self(self.0.and_then(|mut runtime| {
            set(&mut runtime, c_string(text)?);
            Ok(runtime)
        }))
    }
}
