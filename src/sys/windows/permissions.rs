//! Reading and setting a file's owner and access list, which are held in Windows' own text form, SDDL.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSecurityDescriptorToStringSecurityDescriptorW, ConvertSidToStringSidW,
    ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo, SDDL_REVISION_1, SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetTokenInformation, OWNER_SECURITY_INFORMATION, SE_DACL_AUTO_INHERIT_REQ,
    SECURITY_ATTRIBUTES, SetFileSecurityW, SetSecurityDescriptorControl, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, GetFinalPathNameByHandleW, READ_CONTROL};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{Dir, checked, wide};
use crate::model::Kind;
use crate::sys::{Kept, Permissions};

/// How the security id (SID) of a person begins: for a local or domain account, and for an Entra ID account.
const PERSON_PREFIXES: [&str; 2] = ["S-1-5-21-", "S-1-12-1-"];

// SDDL has abbreviations for well-known accounts.
const LOCAL_SYSTEM: &str = "SY";
const ADMINISTRATORS: &str = "BA";
const FILE_OWNER: &str = "OW";

/// Memory that a Windows function has allocated for its result. Dropping it frees the memory.
struct Allocated(*mut c_void);

impl Drop for Allocated {
    fn drop(&mut self) {
        // SAFETY: it is null or comes from `LocalAlloc`, and nothing else frees it.
        unsafe { LocalFree(self.0) };
    }
}

/// Runs a Windows function that allocates a text and stores its address in the given pointer, and returns the text.
fn text_from(call: impl FnOnce(*mut *mut u16) -> i32) -> io::Result<String> {
    let mut text = null_mut();
    checked(call(&raw mut text))?;
    let _owned = Allocated(text.cast());
    let mut length = 0;
    // SAFETY: the call has succeeded, so the text is there and ends in a zero.
    while unsafe { *text.add(length) } != 0 {
        length += 1;
    }
    // SAFETY: the loop has just read these units.
    let units = unsafe { std::slice::from_raw_parts(text, length) };
    Ok(String::from_utf16_lossy(units))
}

/// A security descriptor, which holds an owner and an access list in binary form.
pub(super) struct Descriptor(Allocated);

impl Descriptor {
    fn parse(text: &str) -> io::Result<Self> {
        let text = wide(text);
        let mut parsed = Allocated(null_mut());
        // SAFETY: the text ends in a zero, and the call writes only the pointer.
        checked(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &raw mut parsed.0,
                null_mut(),
            )
        })?;
        Ok(Self(parsed))
    }

    /// The descriptor for a new private file or folder in `folder`.
    ///
    /// It lets in this user, the user whose folder that is, and the accounts that can read everything anyway. It also
    /// lets in the file's owner, for a server that knows this user by another id.
    pub(super) fn private(folder: &Path, kind: Kind) -> io::Result<Self> {
        let mut allowed = vec![LOCAL_SYSTEM.into(), ADMINISTRATORS.into(), FILE_OWNER.into(), this_user()?];
        if let Some(user) = user_of(folder)
            && !allowed.contains(&user)
        {
            allowed.push(user);
        }
        // `OICI` makes the files and subfolders of a folder inherit an entry.
        let inheritance = if kind == Kind::Folder { "OICI" } else { "" };
        // Each entry allows (`A`) full access (`FA`). The list is protected (`P`), so it inherits no entries itself.
        let entries: String = allowed.iter().map(|account| format!("(A;{inheritance};FA;;;{account})")).collect();
        Self::parse(&format!("D:P{entries}"))
    }

    fn as_ptr(&self) -> *mut c_void {
        let Self(Allocated(pointer)) = self;
        *pointer
    }

    /// The descriptor as the functions that create a file or folder take it. It is valid for as long as `self` is.
    pub(super) fn attributes(&self) -> SECURITY_ATTRIBUTES {
        let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: self.as_ptr(), bInheritHandle: 0 }
    }
}

/// These `parts` of the file's security descriptor, as text. There is none on a drive without access lists.
fn describe(file: &File, parts: u32) -> io::Result<Option<String>> {
    let mut found = Allocated(null_mut());
    let handle = file.as_raw_handle();
    // SAFETY: the handle is open, and the call writes only the one pointer that it is given.
    let code = unsafe {
        GetSecurityInfo(handle, SE_FILE_OBJECT, parts, null_mut(), null_mut(), null_mut(), null_mut(), &raw mut found.0)
    };
    match code {
        0 => {}
        ERROR_NOT_SUPPORTED | ERROR_INVALID_FUNCTION => return Ok(None),
        _ => return Err(io::Error::from_raw_os_error(code.cast_signed())),
    }
    // SAFETY: the descriptor is valid, and the call writes only the pointer.
    let text = text_from(|text| unsafe {
        ConvertSecurityDescriptorToStringSecurityDescriptorW(found.0, SDDL_REVISION_1, parts, text, null_mut())
    })?;
    Ok(Some(text))
}

/// The SID of the user that this process runs as.
fn this_user() -> io::Result<String> {
    let mut token = null_mut();
    // SAFETY: the call writes only the handle.
    checked(unsafe { OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token) })?;
    // SAFETY: the handle is new, and nothing else closes it.
    let token = unsafe { OwnedHandle::from_raw_handle(token) };
    // This has room for the structure and the longest SID, and is aligned like a pointer.
    let mut buffer = [0_usize; 32];
    let size = size_of_val(&buffer) as u32;
    let mut used = 0;
    // SAFETY: the call writes at most `size` bytes.
    checked(unsafe {
        GetTokenInformation(token.as_raw_handle(), TokenUser, buffer.as_mut_ptr().cast(), size, &raw mut used)
    })?;
    // SAFETY: the call has succeeded, so the buffer begins with a `TOKEN_USER`.
    let sid = unsafe { (*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid };
    // SAFETY: the SID lies in the buffer, which is still alive.
    text_from(|text| unsafe { ConvertSidToStringSidW(sid, text) })
}

/// The SID of the person who owns the folder, or else the nearest folder above it that a person owns.
///
/// The folder's own owner is often not a person, because what an administrator creates belongs to a group.
fn user_of(folder: &Path) -> Option<String> {
    folder.ancestors().filter_map(owner_of).find(|owner| is_person(owner))
}

fn owner_of(path: &Path) -> Option<String> {
    let file = File::options().access_mode(READ_CONTROL).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?;
    let Ok(Some(text)) = describe(&file, OWNER_SECURITY_INFORMATION) else { return None };
    Some(text.strip_prefix("O:")?.to_owned())
}

fn is_person(sid: &str) -> bool {
    PERSON_PREFIXES.iter().any(|prefix| sid.starts_with(prefix))
}

/// The file's owner and access list as text, if its drive has access lists.
pub(in crate::sys) fn read_acl(file: &File) -> io::Result<Option<String>> {
    describe(file, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION)
}

/// Extended attributes are not kept on Windows.
pub(in crate::sys) fn read_attributes(_file: &File) -> io::Result<BTreeMap<String, String>> {
    Ok(BTreeMap::new())
}

/// Whether the recorded list names the user whose folder this is. One from another machine does not.
pub(in crate::sys) fn has_same_owner(recorded: &Permissions, folder: &Dir) -> io::Result<bool> {
    let user = match user_of(folder.path()) {
        Some(user) => user,
        None => this_user()?,
    };
    let Some(acl) = &recorded.acl else { return Ok(false) };
    let has_entry = acl.contains(&format!(";{user})"));
    let is_owner = acl.starts_with(&format!("O:{user}D:"));
    Ok(has_entry || is_owner)
}

/// Gives the permissions to a file that is still private. It stays private if its access list cannot be set.
pub(in crate::sys) fn apply(wanted: &Permissions, file: &File) -> io::Result<Kept> {
    let Some(text) = &wanted.acl else { return Ok(Kept::Part) };
    let descriptor = Descriptor::parse(text)?;
    if inherits_automatically(text) {
        // Without this request, Windows drops the mark by which later changes to the folder's list reach the file.
        // SAFETY: the descriptor is valid, and ours to change.
        checked(unsafe {
            SetSecurityDescriptorControl(descriptor.as_ptr(), SE_DACL_AUTO_INHERIT_REQ, SE_DACL_AUTO_INHERIT_REQ)
        })?;
    }
    let Some(path) = path_of(file) else { return Ok(Kept::Part) };
    if set_security(&path, &descriptor, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION).is_ok() {
        return Ok(Kept::All);
    }
    // Changing the owner needs a privilege. Without it, the access list alone can still be set.
    let _ = set_security(&path, &descriptor, DACL_SECURITY_INFORMATION);
    Ok(Kept::Part)
}

/// Sets these `parts` of the descriptor on the file at a path that [`path_of`] has returned.
fn set_security(path: &[u16], descriptor: &Descriptor, parts: u32) -> io::Result<()> {
    // Unlike its successors, this call sets the list as it is given, and adds nothing from the folder.
    // SAFETY: the path ends in a zero, and the descriptor is valid.
    checked(unsafe { SetFileSecurityW(path.as_ptr(), parts, descriptor.as_ptr()) })
}

/// Replaces the permissions that a file already has.
pub(in crate::sys) fn replace(wanted: &Permissions, file: &File) -> io::Result<()> {
    apply(wanted, file)?;
    Ok(())
}

/// Whether the access list has the flag `AI`, with which it follows later changes to the list of its folder.
fn inherits_automatically(text: &str) -> bool {
    // The flags stand between `D:` and the first entry.
    let before_entries = text.split('(').next().unwrap_or_default();
    before_entries.split_once("D:").is_some_and(|(_, flags)| flags.contains("AI"))
}

/// The path of an open file, in UTF-16 with a zero at the end.
fn path_of(file: &File) -> Option<Vec<u16>> {
    // SAFETY: the handle is open, and with no room the call only says how much it needs.
    let room = unsafe { GetFinalPathNameByHandleW(file.as_raw_handle(), null_mut(), 0, 0) };
    let mut path = vec![0; room as usize + 1];
    // SAFETY: the call writes at most `room` units.
    let length = unsafe { GetFinalPathNameByHandleW(file.as_raw_handle(), path.as_mut_ptr(), room, 0) };
    if length == 0 || length >= room {
        return None;
    }
    Some(path)
}

/// Windows has no umask.
pub(in crate::sys) fn umask() -> u32 {
    0
}

/// Does nothing, as Windows has no modes. A new file that is not private keeps the access list that it inherited.
pub(in crate::sys) fn set_mode(_file: &File, _mode: u32) -> io::Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::model::Place;
    use crate::sys::{Permissions, replace};

    fn acl_of(place: &Place) -> String {
        Permissions::of(&place.open().unwrap()).unwrap().acl.unwrap()
    }

    fn lets_everybody_in(acl: &str) -> bool {
        [";WD)", ";BU)", ";AU)"].iter().any(|group| acl.contains(group))
    }

    #[test]
    fn a_private_file_is_not_for_everybody_and_a_replaced_one_keeps_its_list() {
        let folder = tempfile::tempdir().unwrap();
        let place = Place::root(folder.path()).join("file");
        replace(&place, b"one", 0o600).unwrap();
        assert!(!lets_everybody_in(&acl_of(&place)), "{}", acl_of(&place));

        let mut shared = Permissions::of(&place.open().unwrap()).unwrap();
        shared.acl = shared.acl.map(|acl| acl + "(A;;FR;;;WD)");
        super::apply(&shared, &place.open().unwrap()).unwrap();
        let before = acl_of(&place);
        assert!(lets_everybody_in(&before), "{before}");

        replace(&place, b"two", 0o600).unwrap();
        assert_eq!(acl_of(&place), before);
    }
}
