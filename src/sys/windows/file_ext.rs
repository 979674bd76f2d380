//! Reading and writing at an offset, as on Unix, where the file's own position stays as it is.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::windows::fs::FileExt as _;

/// The methods of `std::os::unix::fs::FileExt` that the janitor uses.
pub trait FileExt {
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<usize>;
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;

    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        let mut filled = 0;
        while filled < bytes.len() {
            let read = self.read_at(&mut bytes[filled..], offset + filled as u64)?;
            if read == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            filled += read;
        }
        Ok(())
    }
}

impl FileExt for File {
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
        keeping_position(self, || self.seek_read(bytes, offset))
    }

    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let written = keeping_position(self, || self.seek_write(bytes, offset))?;
        if written != bytes.len() {
            return Err(io::ErrorKind::WriteZero.into());
        }
        Ok(())
    }
}

/// Runs `operation`, and then puts the file's position back, even if the operation failed.
fn keeping_position<T>(mut file: &File, operation: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let position = file.stream_position()?;
    let result = operation();
    file.seek(SeekFrom::Start(position))?;
    result
}
