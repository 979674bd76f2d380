//! Access lists on macOS, by descriptor. Their entries hold whatever the mode says.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use super::permissions::is_not_offered;

const ACL_TYPE_EXTENDED: c_int = 0x100;

unsafe extern "C" {
    fn acl_init(count: c_int) -> *mut c_void;
    fn acl_free(object: *mut c_void) -> c_int;
    fn acl_get_fd_np(file: c_int, kind: c_int) -> *mut c_void;
    fn acl_set_fd_np(file: c_int, acl: *mut c_void, kind: c_int) -> c_int;
    fn acl_to_text(acl: *mut c_void, length: *mut isize) -> *mut c_char;
    fn acl_from_text(text: *const c_char) -> *mut c_void;
}

/// A list or a text that one of those calls has allocated.
struct Allocated(*mut c_void);

impl Allocated {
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

pub fn read_acl(file: &File) -> io::Result<Option<String>> {
    // SAFETY: the descriptor is open.
    let acl = match Allocated::new(unsafe { acl_get_fd_np(file.as_raw_fd(), ACL_TYPE_EXTENDED) }) {
        Ok(acl) => acl,
        Err(error) if error.kind() == io::ErrorKind::NotFound || is_not_offered(&error) => return Ok(None),
        Err(error) => return Err(error),
    };
    // SAFETY: the list is valid, and the length may be left out.
    let text = Allocated::new(unsafe { acl_to_text(acl.0, std::ptr::null_mut()) }.cast())?;
    // SAFETY: the text ends in a zero, and lives until the copy is made.
    Ok(Some(unsafe { CStr::from_ptr(text.0.cast()) }.to_string_lossy().into_owned()))
}

pub fn write_acl(file: &File, text: &str) -> io::Result<()> {
    let text = CString::new(text)?;
    // SAFETY: the text ends in a zero.
    set(file, &Allocated::new(unsafe { acl_from_text(text.as_ptr()) })?)
}

/// Takes away what a new file or folder has inherited from its folder.
pub fn remove_acl(file: &File) -> io::Result<()> {
    if read_acl(file)?.is_none() {
        return Ok(());
    }
    // SAFETY: the call only allocates an empty list.
    set(file, &Allocated::new(unsafe { acl_init(0) })?)
}

fn set(file: &File, acl: &Allocated) -> io::Result<()> {
    // SAFETY: the descriptor is open, and the list is valid.
    match unsafe { acl_set_fd_np(file.as_raw_fd(), acl.0, ACL_TYPE_EXTENDED) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
