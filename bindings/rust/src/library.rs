//! Finding and loading the core. One of the `load` functions comes before any use of `sys`.

use crate::sys::{self, Runtime, SONAME};
use crate::{Error, ErrorKind, Result};
use std::env;
use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, DirBuilder};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::process::Command;

const PYTHON_ADVICE: &str = "It needs CPython 3.11 or later, with libflow-streams installed. \
    Activate that environment, or name its python as the executable or in LIBFLOW_PYTHON";
const JAVA_ADVICE: &str = "It needs Java 17 or later, as the executable, in JAVA_HOME or on the \
    PATH, and libflow's jar of this release on the pool's path";
const FOLDER_ADVICE: &str = "Set TMPDIR to a folder that is writable and allows execution";

/// The error is a reason and its remedy.
type Attempt<T = ()> = std::result::Result<T, String>;

/// For a stream that is used before any pool has started.
pub fn load() -> Result<()> {
    load_by(|| {
        let from_system = sys::load(SONAME.as_ref());
        from_system.or_else(|_| from_python(&Runtime::default())).map_err(|reason| {
            format!("{reason}. If the program has a pool, start it before this stream")
        })
    })
}

pub fn load_for(pool: &Runtime) -> Result<()> {
    load_by(|| {
        let own = if pool.is_jvm { from_jar(pool) } else { from_python(pool) };
        own.or_else(|reason| sys::load(SONAME.as_ref()).map_err(|_| reason))
    })
}

/// Searches only if the process has no core, and `LIBFLOW_LIBRARY` names none.
fn load_by(search: impl FnOnce() -> Attempt) -> Result<()> {
    let attempt = match sys::is_in_process() {
        true => sys::load(SONAME.as_ref()),
        false => variable("LIBFLOW_LIBRARY").map_or_else(search, |named| from_variable(&named)),
    };
    attempt.map_err(|why| Error::new(ErrorKind::Library, format!("cannot load libflow: {why}")))
}

fn from_variable(path: &OsStr) -> Attempt {
    let remedy = "set it to the path that `python -m libflow library` prints";
    sys::load(path).map_err(|reason| format!("{reason}; unset LIBFLOW_LIBRARY, or {remedy}"))
}

fn from_python(pool: &Runtime) -> Attempt {
    let python = variable("LIBFLOW_PYTHON").or_else(|| in_home("VIRTUAL_ENV", "bin/python"));
    let mut command = command(pool, python.unwrap_or("python3".into()));
    command.args(pool.options.iter().map(as_os)).args(["-P", "-m", "libflow", "library"]);
    let said = ask(&mut command).map_err(|reason| format!("{reason}. {PYTHON_ADVICE}"))?;
    // A site's own code may print too.
    let path = said.split(|&byte| byte == b'\n').find(|line| line.ends_with(SONAME.as_bytes()));
    let python = command.get_program().display();
    let silent = || format!("{python} did not say where its core is. {PYTHON_ADVICE}");
    sys::load(OsStr::from_bytes(path.ok_or_else(silent)?))
}

fn from_jar(pool: &Runtime) -> Attempt {
    let folder = env::temp_dir().join(format!("libflow{}", RandomState::new().hash_one(())));
    let created = DirBuilder::new().mode(0o700).create(&folder);
    created.map_err(|error| format!("{}: {error}. {FOLDER_ADVICE}", folder.display()))?;
    let attempt = unpack_and_load(pool, &folder);
    _ = fs::remove_dir_all(&folder); // The file can go once it is mapped.
    attempt
}

/// Java unpacks the core, since only it can read every form of a class path.
fn unpack_and_load(pool: &Runtime, folder: &Path) -> Attempt {
    let mut command = command(pool, in_home("JAVA_HOME", "bin/java").unwrap_or("java".into()));
    // Options may start an agent or reserve a heap, so they serve only if they may hold the path.
    match Vec::from_iter(pool.path.iter().map(as_os)).as_slice() {
        [] => command.args(pool.options.iter().map(as_os)),
        path => command.arg("-cp").arg(path.join(OsStr::new(":"))),
    };
    command.arg("org.libflow.core.Unpack").arg(folder);
    ask(&mut command).map_err(|reason| format!("{reason}. {JAVA_ADVICE}"))?;
    sys::load(folder.join(SONAME).as_ref()).map_err(|reason| format!("{reason}. {FOLDER_ADVICE}"))
}

fn command(pool: &Runtime, default: OsString) -> Command {
    let chosen = Some(as_os(&pool.executable)).filter(|chosen| !chosen.is_empty());
    let mut command = Command::new(chosen.unwrap_or(&default));
    for setting in &pool.environment {
        let mut parts = setting.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        // As in the core, the executable is found through this process's own PATH.
        if let (Some(name), Some(value)) = (parts.next(), parts.next())
            && name != "PATH"
        {
            command.env(name, value);
        }
    }
    command
}

fn ask(command: &mut Command) -> Attempt<Vec<u8>> {
    let reason = match command.output() {
        Ok(done) if done.status.success() => return Ok(done.stdout),
        Ok(done) => format!("{}: {}", done.status, String::from_utf8_lossy(&done.stderr).trim()),
        Err(error) => error.to_string(),
    };
    Err(format!("asking {} for its core: {reason}", command.get_program().display()))
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn in_home(home: &str, program: &str) -> Option<OsString> {
    Some(Path::new(&variable(home)?).join(program).into())
}

fn as_os(text: &CString) -> &OsStr {
    OsStr::from_bytes(text.as_bytes())
}
