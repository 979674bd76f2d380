//! Reading and setting the access list of an open file on macOS. Its entries apply whatever the file's mode says.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use super::permissions::is_unsupported;

const ACL_TYPE_EXTENDED: c_int = 0x100;

unsafe extern "C" {
    fn acl_init(count: c_int) -> *mut c_void;
    fn acl_free(object: *mut c_void) -> c_int;
    fn acl_get_fd_np(file: c_int, kind: c_int) -> *mut c_void;
    fn acl_set_fd_np(file: c_int, acl: *mut c_void, kind: c_int) -> c_int;
    fn acl_to_text(acl: *mut c_void, length: *mut isize) -> *mut c_char;
    fn acl_from_text(text: *const c_char) -> *mut c_void;
}

/// A list or a text that one of the `acl_` functions has allocated. Dropping it frees the memory.
struct Allocated(*mut c_void);

impl Allocated {
    /// Takes what such a function has just returned. A null pointer means that it failed.
    fn new(returned: *mut c_void) -> io::Result<Self> {
        if returned.is_null() { Err(io::Error::last_os_error()) } else { Ok(Self(returned)) }
    }
}

impl Drop for Allocated {
    fn drop(&mut self) {
        // SAFETY: the library has allocated it, and nothing else frees it.
        unsafe { acl_free(self.0) };
    }
}

/// The file's access list as text, if it has one.
pub fn read_acl(file: &File) -> io::Result<Option<String>> {
    // SAFETY: the descriptor is open.
    let acl = unsafe { acl_get_fd_np(file.as_raw_fd(), ACL_TYPE_EXTENDED) };
    let acl = match Allocated::new(acl) {
        Ok(acl) => acl,
        Err(error) if error.kind() == io::ErrorKind::NotFound || is_unsupported(&error) => return Ok(None),
        Err(error) => return Err(error),
    };
    // SAFETY: the list is valid, and the length may be left out.
    let text = unsafe { acl_to_text(acl.0, std::ptr::null_mut()) };
    let text = Allocated::new(text.cast())?;
    // SAFETY: the text ends in a zero, and lives until the copy is made.
    let borrowed = unsafe { CStr::from_ptr(text.0.cast()) };
    Ok(Some(borrowed.to_string_lossy().into_owned()))
}

/// Gives the file the access list that [`read_acl`] has returned as `text`.
pub fn write_acl(file: &File, text: &str) -> io::Result<()> {
    let text = CString::new(text)?;
    // SAFETY: the text ends in a zero.
    let acl = Allocated::new(unsafe { acl_from_text(text.as_ptr()) })?;
    set_acl(file, &acl)
}

/// Removes the access list that a new file or folder has inherited from its folder.
pub fn remove_acl(file: &File) -> io::Result<()> {
    if read_acl(file)?.is_none() {
        return Ok(());
    }
    // SAFETY: the call only allocates an empty list.
    let empty = Allocated::new(unsafe { acl_init(0) })?;
    set_acl(file, &empty)
}

fn set_acl(file: &File, acl: &Allocated) -> io::Result<()> {
    // SAFETY: the descriptor is open, and the list is valid.
    match unsafe { acl_set_fd_np(file.as_raw_fd(), acl.0, ACL_TYPE_EXTENDED) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
