//! Puts [`Blocks`] between SQLite and its own file layer, which still does all opening, locking and syncing.
//!
//! It offers no shared memory, so SQLite refuses to use it on a WAL database that is not locked exclusively.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null;
use std::sync::Once;

use rusqlite::ffi::{self, SQLITE_OK, sqlite3_file, sqlite3_io_methods, sqlite3_vfs};

use super::blocks::{Blocks, Disk, Outcome};

const NAME: &CStr = c"blocks";

thread_local! {
    static GATHERS_WRITES: Cell<bool> = const { Cell::new(false) };
}

/// The name to open a connection with.
pub fn in_blocks() -> &'static CStr {
    static REGISTERED: Once = Once::new();
    // SAFETY: SQLite always has a default VFS, whose functions take a copy of it as well. The copy is never freed.
    REGISTERED.call_once(|| unsafe {
        let size = size_of::<File>() as c_int;
        let vfs =
            sqlite3_vfs { zName: NAME.as_ptr(), szOsFile: size, xOpen: Some(open), ..*ffi::sqlite3_vfs_find(null()) };
        ffi::sqlite3_vfs_register(Box::leak(Box::new(vfs)), 0);
    });
    NAME
}

/// Lets the writes of `work` wait for their neighbours. A commit that failed may then still reach the file later, so
/// this is only for work that is as good done as undone.
pub fn gathering_writes<T>(work: impl FnOnce() -> T) -> T {
    let before = GATHERS_WRITES.replace(true);
    let result = work();
    GATHERS_WRITES.set(before);
    result
}

/// What SQLite allocates for us.
#[repr(C)]
struct File {
    base: sqlite3_file,
    blocks: Blocks<Inner>,
}

/// An open file of the default VFS, in memory from `sqlite3_malloc`.
struct Inner(*mut sqlite3_file);

/// Calls a method of an [`Inner`].
macro_rules! call {
    ($inner:expr, $method:ident $(, $argument:expr)*) => {{
        let file = $inner.0;
        // SAFETY: the file is open, and each pointer is SQLite's own or that of a slice of the length beside it.
        unsafe { (*(*file).pMethods).$method.map_or(ffi::SQLITE_MISUSE, |method| method(file $(, $argument)*)) }
    }};
}

impl Disk for Inner {
    fn read(&mut self, bytes: &mut [u8], offset: u64) -> Outcome {
        outcome(call!(self, xRead, bytes.as_mut_ptr().cast(), bytes.len() as c_int, offset as i64))
    }

    fn write(&mut self, bytes: &[u8], offset: u64) -> Outcome {
        outcome(call!(self, xWrite, bytes.as_ptr().cast(), bytes.len() as c_int, offset as i64))
    }
}

fn outcome(code: c_int) -> Outcome {
    if code == SQLITE_OK { Ok(()) } else { Err(code) }
}

fn code(outcome: Outcome) -> c_int {
    outcome.err().unwrap_or(SQLITE_OK)
}

unsafe extern "C" fn open(
    _: *mut sqlite3_vfs,
    name: *const c_char,
    file: *mut sqlite3_file,
    flags: c_int,
    granted: *mut c_int,
) -> c_int {
    // SAFETY: `file` has room for a `File`, and `inner` the room that the default VFS asks for. Without methods,
    // SQLite does not close a file that failed to open.
    unsafe {
        (*file).pMethods = null();
        let default = ffi::sqlite3_vfs_find(null());
        let inner = ffi::sqlite3_malloc((*default).szOsFile).cast::<sqlite3_file>();
        let Some(open) = (*default).xOpen.filter(|_| !inner.is_null()) else { return ffi::SQLITE_NOMEM };
        match open(default, name, inner, flags, granted) {
            SQLITE_OK => {
                file.cast::<File>()
                    .write(File { base: sqlite3_file { pMethods: &METHODS }, blocks: Blocks::new(Inner(inner)) });
                SQLITE_OK
            }
            failure => {
                ffi::sqlite3_free(inner.cast());
                failure
            }
        }
    }
}

unsafe extern "C" fn close(file: *mut sqlite3_file) -> c_int {
    // SAFETY: `open` wrote this, and SQLite does not use it again.
    let mut blocks = unsafe { file.cast::<File>().read() }.blocks;
    let (flushed, closed) = (blocks.flush(), call!(blocks.disk, xClose));
    // SAFETY: `open` allocated it, and it is closed.
    unsafe { ffi::sqlite3_free(blocks.disk.0.cast()) };
    code(flushed.and(outcome(closed)))
}

/// A method of an open file.
macro_rules! method {
    (|$blocks:ident $(, $name:ident: $type:ty)*| $body:expr) => {{
        unsafe extern "C" fn method(file: *mut sqlite3_file $(, $name: $type)*) -> c_int {
            // SAFETY: `open` wrote this, and SQLite calls one method of a file at a time.
            let $blocks = unsafe { &mut (*file.cast::<File>()).blocks };
            $body
        }
        Some(method)
    }};
}

/// A method that is passed on, once `$first` has succeeded.
macro_rules! pass_on {
    ($method:ident($($name:ident: $type:ty),*) $(after $first:ident($($argument:expr)?))?) => {
        method!(|blocks $(, $name: $type)*| {
            $(if let Err(code) = blocks.$first($($argument)?) {
                return code;
            })?
            call!(blocks.disk, $method $(, $name)*)
        })
    };
}

static METHODS: sqlite3_io_methods = sqlite3_io_methods {
    iVersion: 1,
    xClose: Some(close),
    xRead: method!(|blocks, bytes: *mut c_void, length: c_int, offset: i64| {
        // SAFETY: SQLite lends us a buffer of that length, which has no value until it is zeroed here.
        let bytes = unsafe {
            bytes.cast::<u8>().write_bytes(0, length as usize);
            std::slice::from_raw_parts_mut(bytes.cast(), length as usize)
        };
        code(blocks.read(bytes, offset as u64))
    }),
    xWrite: method!(|blocks, bytes: *const c_void, length: c_int, offset: i64| {
        // SAFETY: SQLite lends us a buffer of that length.
        let bytes = unsafe { std::slice::from_raw_parts(bytes.cast(), length as usize) };
        code(if GATHERS_WRITES.get() {
            blocks.write(bytes, offset as u64)
        } else {
            blocks.write_through(bytes, offset as u64)
        })
    }),
    xTruncate: pass_on!(xTruncate(length: i64) after cut(length as u64)),
    xSync: pass_on!(xSync(flags: c_int) after flush()),
    xFileSize: pass_on!(xFileSize(length: *mut i64) after flush()),
    xLock: pass_on!(xLock(level: c_int) after forget()),
    xUnlock: pass_on!(xUnlock(level: c_int) after forget()),
    xCheckReservedLock: pass_on!(xCheckReservedLock(answer: *mut c_int)),
    // With `synchronous = OFF`, one of these is the only sign of a commit.
    xFileControl: pass_on!(xFileControl(operation: c_int, argument: *mut c_void) after flush()),
    xSectorSize: pass_on!(xSectorSize()),
    xDeviceCharacteristics: pass_on!(xDeviceCharacteristics()),
    xShmMap: None,
    xShmLock: None,
    xShmBarrier: None,
    xShmUnmap: None,
    xFetch: None,
    xUnfetch: None,
};
