//! Brings a session of 1.x from elsewhere into the tables of 2.x.

use anyhow::Result;

use super::placing::{Line, Placement, is_spoken};
use crate::agents::opencode::restore::carry_over::{self, OldRows};
use crate::agents::opencode::restore::conversion::{Conversion, Extent, convert};
use crate::agents::opencode::restore::numbering::{self, Arrival};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::rows::Cell;
use crate::model::{Problem, Rows};

/// A converted session.
pub struct Converting {
    old: OldRows,
    conversion: Conversion,
}

impl Converting {
    pub fn read(from: &Db, id: &str) -> Result<Self> {
        let mut old = carry_over::old_rows(from, id, &[])?;
        let conversion = convert(&std::mem::take(&mut old.messages), Extent::WholeSession);
        Ok(Self { old, conversion })
    }

    pub fn lines(&self) -> Vec<Line> {
        let messages = self.conversion.messages.iter();
        messages
            .map(|row| Line { id: row.id.clone(), time: row.time, seq: None, is_spoken: is_spoken(row.kind) })
            .collect()
    }

    /// The rows that the database lacks.
    pub fn measure(&self, to: &Db, placement: &Placement) -> Result<Rows> {
        let mut missing = Rows { count: u64::from(!to.holds_in(to.current(), &placement.session)?), bytes: 0 };
        for message in &self.conversion.messages {
            if let Some(id_here) = placement.messages.get(&message.id)
                && !carry_over::has_message(to, id_here)?
            {
                missing += Rows { count: 1, bytes: message.data.len() as u64 };
            }
        }
        Ok(missing)
    }

    /// Writes inside the caller's transaction. Returns warnings.
    pub fn write(mut self, to: &Db, placement: &Placement, title: &str, parent: Option<&str>) -> Result<Vec<Problem>> {
        let session = placement.session.as_str();
        self.conversion.messages.retain_mut(|message| {
            let Some(id_here) = placement.messages.get(&message.id) else { return false };
            message.id.clone_from(id_here);
            true
        });
        if placement.is_whole() {
            self.adapt_own_row(session, title, parent);
            carry_over::add_whole_session(to, session, &self.old, &self.conversion)?;
        } else {
            self.add_missing_messages(to, session)?;
        }
        Ok(carry_over::warnings_of(session, &self.conversion))
    }

    fn adapt_own_row(&mut self, session: &str, title: &str, parent: Option<&str>) {
        let row = &mut self.old.session;
        let text = |text: &str| Cell::Text(text.into());
        let is_renamed = row.insert("id".into(), text(session)) != Some(text(session));
        row.insert("title".into(), text(title));
        row.insert("parent_id".into(), parent.map(text).unwrap_or_default());
        row.remove("workspace_id");
        if is_renamed {
            row.remove("share_url");
        }
    }

    fn add_missing_messages(&self, to: &Db, session: &str) -> Result<()> {
        let messages = &self.conversion.messages;
        let arrivals: Vec<Arrival> =
            messages.iter().map(|row| Arrival { id: row.id.clone(), time: row.time }).collect();
        let numbers = numbering::make_room(to, session, &arrivals)?;
        for message in messages {
            if let Some(seq) = numbers.get(&message.id) {
                carry_over::insert_message(to, session, message, *seq)?;
            }
        }
        let sql = "UPDATE session_v2 SET time_updated = max(time_updated, ?2) WHERE id = ?1";
        to.connection.execute(sql, (session, messages.iter().map(|row| row.time).max().unwrap_or(0)))?;
        Ok(())
    }
}
