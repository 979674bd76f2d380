//! Access lists on Linux. They are extended attributes, and are read and written with the others.

use std::fs::File;
use std::io;

use xattr::FileExt;

use super::permissions::attribute_names;

/// Linux has no access list apart from the attributes.
pub fn read_acl(_file: &File) -> io::Result<Option<String>> {
    Ok(None)
}

/// Linux cannot take an access list in the text form of another system.
pub fn write_acl(_file: &File, _text: &str) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Removes the access list that a new file or folder has inherited from its folder.
pub fn remove_acl(file: &File) -> io::Result<()> {
    for name in attribute_names(file)? {
        if name.starts_with("system.posix_acl_") {
            file.remove_xattr(name)?;
        }
    }
    Ok(())
}
