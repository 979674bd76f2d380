//! Access lists on Linux. They are extended attributes, and are read and written with the others.

use std::fs::File;
use std::io;

use xattr::FileExt;

use super::permissions::attribute_names;

pub fn read_acl(_: &File) -> io::Result<Option<String>> {
    Ok(None)
}

pub fn write_acl(_: &File, _: &str) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Takes away what a new file or folder has inherited from the default list of its folder.
pub fn remove_acl(file: &File) -> io::Result<()> {
    for name in attribute_names(file)? {
        if name.starts_with("system.posix_acl_") {
            file.remove_xattr(name)?;
        }
    }
    Ok(())
}
