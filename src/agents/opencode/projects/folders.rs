//! The paths of folders as OpenCode stores them. They may be those of another system, so they are treated as text.

/// Whether OpenCode takes this for a whole path. One session with any other makes its whole list fail.
pub fn is_absolute(folder: &str) -> bool {
    folder.starts_with('/') || folder.starts_with(r"\\") || has_drive(folder)
}

/// Whether the path begins with a drive of Windows.
pub fn has_drive(folder: &str) -> bool {
    matches!(folder.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// The path with slashes as its separators. On Windows, some releases store backslashes and some store slashes.
/// Elsewhere, a backslash is part of a name and stays.
pub fn with_slashes(folder: &str) -> String {
    if folder.starts_with('/') { folder.to_owned() } else { folder.replace('\\', "/") }
}

/// The path as its own system spells it.
pub fn native(folder: &str) -> String {
    let is_of_windows = has_drive(folder) || folder.starts_with("//");
    if is_of_windows { folder.replace('/', "\\") } else { folder.to_owned() }
}

/// The folder, and then each one above it. The path must have slashes.
pub fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| Some(folder.rsplit_once('/')?.0)).filter(|folder| !folder.is_empty())
}

/// The way from `top` to `folder`, if that is `top` or lies in it. Both must have slashes.
pub fn relative<'a>(folder: &'a str, top: &str) -> Option<&'a str> {
    let rest = folder.strip_prefix(top.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// The way from the root of its disk to the folder. The path must have slashes.
pub fn from_root(folder: &str) -> &str {
    folder.split_once('/').map_or(folder, |(_, rest)| rest)
}
