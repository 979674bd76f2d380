//! Putting an entry's whole files back. A file that is there already is the newer one, and stays.

use anyhow::{Context, Result};

use super::{FileHead, Record};
use crate::model::Place;
use crate::sys::{AtomicFile, FileExt};

pub struct FileReturn<'a> {
    folder: &'a Place,
    open: Option<(AtomicFile, FileHead)>,
}

impl<'a> FileReturn<'a> {
    pub fn to(folder: &'a Place) -> Self {
        Self { folder, open: None }
    }

    pub fn take(&mut self, record: Record) -> Result<()> {
        match (record, &self.open) {
            (Record::File(head), _) => {
                self.finish()?;
                let place = self.folder.join(&head.file);
                place.require_no_namesake().with_context(|| format!("cannot write {place}"))?;
                if place.item()?.is_none() {
                    let draft = head.draft_at(&place).with_context(|| format!("cannot write {place}"))?;
                    self.open = Some((draft, head));
                }
            }
            (Record::Bytes { offset, bytes }, Some((draft, _))) => draft.file.write_all_at(&bytes, offset)?,
            _ => {}
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        let Some((draft, head)) = self.open.take() else { return Ok(()) };
        draft.set_modified(head.modified)?;
        Ok(draft.commit()?)
    }
}
