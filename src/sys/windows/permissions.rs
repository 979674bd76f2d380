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
use crate::sys::{Kept, Permissions};

/// How the id of a local or domain account begins, and that of an Entra ID account.
const ACCOUNTS: [&str; 2] = ["S-1-5-21-", "S-1-12-1-"];

/// HomeState that Windows has allocated for an answer.
struct Allocated(*mut c_void);

impl Drop for Allocated {
    fn drop(&mut self) {
        // SAFETY: it is null or comes from `LocalAlloc`, and nothing else frees it.
        unsafe { LocalFree(self.0) };
    }
}

/// The text that `call` allocates and stores in the pointer that it is given.
fn text_from(call: impl FnOnce(*mut *mut u16) -> i32) -> io::Result<String> {
    let mut text = null_mut();
    checked(call(&raw mut text))?;
    let _owned = Allocated(text.cast());
    // SAFETY: the call has succeeded, so the text is there and ends in a zero.
    let units = unsafe { std::slice::from_raw_parts(text, (0..).take_while(|at| *text.add(*at) != 0).count()) };
    Ok(String::from_utf16_lossy(units))
}

/// A security descriptor.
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

    /// For something new in `folder`. It inherits nothing, and is for this user, the user whose folder that is, and
    /// those who can read everything anyway. `OW` is its owner, for a server that knows this user by another id.
    pub(super) fn private(folder: &Path, is_folder: bool) -> io::Result<Self> {
        let mut allowed = vec!["SY".into(), "BA".into(), "OW".into(), this_user()?];
        allowed.extend(user_of(folder).filter(|user| !allowed.contains(user)));
        let inheritance = if is_folder { "OICI" } else { "" };
        let entries: String = allowed.iter().map(|who| format!("(A;{inheritance};FA;;;{who})")).collect();
        Self::parse(&format!("D:P{entries}"))
    }

    /// For a call that creates something. They are valid for as long as `self` is.
    pub(super) fn attributes(&self) -> SECURITY_ATTRIBUTES {
        let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: self.0.0, bInheritHandle: 0 }
    }
}

/// These parts of the file's descriptor. There is none on a drive without access lists.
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

fn this_user() -> io::Result<String> {
    let mut token = null_mut();
    // SAFETY: the call writes only the handle.
    checked(unsafe { OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token) })?;
    // SAFETY: the handle is new, and nothing else closes it.
    let token = unsafe { OwnedHandle::from_raw_handle(token) };
    // Room for the structure and the longest id, aligned as a pointer is.
    let mut answer = [0_usize; 32];
    let size = size_of_val(&answer) as u32;
    let mut used = 0;
    // SAFETY: the call writes at most `size` bytes.
    checked(unsafe {
        GetTokenInformation(token.as_raw_handle(), TokenUser, answer.as_mut_ptr().cast(), size, &raw mut used)
    })?;
    // SAFETY: the answer now begins with that structure, whose id lies in the answer too.
    text_from(|text| unsafe { ConvertSidToStringSidW((*answer.as_ptr().cast::<TOKEN_USER>()).User.Sid, text) })
}

/// The nearest owner at or above the folder that is a person. What an administrator makes belongs to a group.
fn user_of(folder: &Path) -> Option<String> {
    let owner_of = |path: &Path| {
        let open =
            File::options().access_mode(READ_CONTROL).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?;
        let described = describe(&open, OWNER_SECURITY_INFORMATION).ok()??;
        Some(described.strip_prefix("O:")?.to_owned())
    };
    folder.ancestors().filter_map(owner_of).find(|owner| ACCOUNTS.iter().any(|start| owner.starts_with(start)))
}

pub(in crate::sys) fn read_acl(file: &File) -> io::Result<Option<String>> {
    describe(file, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION)
}

pub(in crate::sys) fn read_attributes(_: &File) -> io::Result<BTreeMap<String, String>> {
    Ok(BTreeMap::new())
}

/// Whether the recorded list names the user whose folder this is. One from another machine does not.
pub(in crate::sys) fn has_same_owner(recorded: &Permissions, folder: &Dir) -> io::Result<bool> {
    let user = match user_of(folder.path()) {
        Some(user) => user,
        None => this_user()?,
    };
    let names_user = |acl: &String| acl.contains(&format!(";{user})")) || acl.starts_with(&format!("O:{user}D:"));
    Ok(recorded.acl.as_ref().is_some_and(names_user))
}

/// Gives the permissions to a file that is still private, and that stays so if its list cannot be set.
pub(in crate::sys) fn apply(wanted: &Permissions, file: &File) -> io::Result<Kept> {
    let Some(text) = &wanted.acl else { return Ok(Kept::Part) };
    let descriptor = Descriptor::parse(text)?;
    if inherits_automatically(text) {
        // Without this request, Windows drops the mark by which later changes to the folder's list reach the file.
        // SAFETY: the descriptor is valid, and ours to change.
        checked(unsafe {
            SetSecurityDescriptorControl(descriptor.0.0, SE_DACL_AUTO_INHERIT_REQ, SE_DACL_AUTO_INHERIT_REQ)
        })?;
    }
    let Some(path) = path_of(file) else { return Ok(Kept::Part) };
    // Unlike its successors, this call sets the list as it is given, and adds nothing from the folder.
    // SAFETY: the path ends in a zero, and the descriptor is valid.
    let set = |parts| unsafe { SetFileSecurityW(path.as_ptr(), parts, descriptor.0.0) } != 0;
    if set(OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION) {
        return Ok(Kept::All);
    }
    // Giving a file away takes a privilege.
    set(DACL_SECURITY_INFORMATION);
    Ok(Kept::Part)
}

/// Like [`apply`], for a file that has permissions already.
pub(in crate::sys) fn replace(wanted: &Permissions, file: &File) -> io::Result<()> {
    apply(wanted, file).map(drop)
}

/// The flags of the list stand between `D:` and its first entry.
fn inherits_automatically(text: &str) -> bool {
    let before_entries = text.split('(').next().unwrap_or_default();
    before_entries.split_once("D:").is_some_and(|(_, flags)| flags.contains("AI"))
}

/// Ends in a zero.
fn path_of(file: &File) -> Option<Vec<u16>> {
    // SAFETY: the handle is open, and with no room the call only says how much it needs.
    let room = unsafe { GetFinalPathNameByHandleW(file.as_raw_handle(), null_mut(), 0, 0) };
    let mut path = vec![0; room as usize + 1];
    // SAFETY: the call writes at most `room` units.
    let length = unsafe { GetFinalPathNameByHandleW(file.as_raw_handle(), path.as_mut_ptr(), room, 0) };
    (length > 0 && length < room).then_some(path)
}

/// A new file that is not private keeps what it has inherited from its folder.
pub(in crate::sys) fn set_mode(_: &File, _: u32) -> io::Result<()> {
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
