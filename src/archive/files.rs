//! Puts the whole files of an entry back. A file that exists already is the newer one, and stays.

use anyhow::{Context, Result};

use super::{FileHead, Record};
use crate::model::units::Millis;
use crate::model::{Failure, Place};
use crate::sys::{AtomicFile, FileExt};

/// Writes the files of an entry into a folder. Pass it each record in turn, and call [`Self::finish`] at the end.
pub struct FileReturn<'a> {
    folder: &'a Place,
    /// The file whose bytes are arriving. It is `None` while those of a file that exists already are skipped.
    current: Option<UnfinishedFile>,
}

struct UnfinishedFile {
    temporary: AtomicFile,
    modified: Millis,
}

impl<'a> FileReturn<'a> {
    pub fn to(folder: &'a Place) -> Self {
        Self { folder, current: None }
    }

    /// Takes the entry's next record. Rows are ignored.
    pub fn take(&mut self, record: Record) -> Result<()> {
        match record {
            Record::File(head) => {
                self.finish()?;
                self.begin(&head)?;
            }
            Record::Bytes { offset, bytes } => {
                if let Some(current) = &self.current {
                    current.temporary.file.write_all_at(&bytes, offset)?;
                }
            }
            Record::Row(_) => {}
        }
        Ok(())
    }

    fn begin(&mut self, head: &FileHead) -> Result<()> {
        let place = self.folder.join(&head.file);
        place.require_no_namesake().with_context(|| Failure::to_write(&place))?;
        if place.item()?.is_none() {
            let temporary = head.draft_at(&place).with_context(|| Failure::to_write(&place))?;
            self.current = Some(UnfinishedFile { temporary, modified: head.modified });
        }
        Ok(())
    }

    /// Gives the file that is being written its old time and its real name.
    pub fn finish(&mut self) -> Result<()> {
        if let Some(file) = self.current.take() {
            file.temporary.set_modified(file.modified)?;
            file.temporary.commit()?;
        }
        Ok(())
    }
}
