//! What is said when a session is not found, or when a name fits several.

use crate::engine::facts::{ListedBy, SelectFact};
use crate::model::text::clipped;
use crate::model::units::day;
use crate::model::{Fact, Phrase, SessionInfo, Text};
use crate::ui::wording::{phrase, text};

const TITLE_COLUMNS: usize = 30;

impl Fact for SelectFact {
    fn text(&self) -> Text {
        match self {
            Self::NoSuchSession { wanted, similar, listed_by } => {
                let text = text!("select-no-such-session", wanted);
                if similar.is_empty() {
                    text.hint(where_to_look(*listed_by))
                } else {
                    text.hint(phrase!("select-these-are-close", sessions = lines(similar)))
                }
            }
            Self::Ambiguous { wanted, count, first } => {
                text!("select-ambiguous", wanted, count, sessions = lines(first))
            }
            Self::MayBeArchived { similar } => text!("select-may-be-archived", similar = lines(similar)),
            Self::NotFoundButUnreadable { not_found, unreadable } => {
                text!("select-not-found-but-unreadable", not_found, unreadable).hint_of(unreadable)
            }
            Self::NotCalledByOpenCode => text!("select-not-called-by-open-code"),
            Self::SeveralCallers => text!("select-several-callers"),
            Self::NoCaller => text!("select-no-caller"),
        }
    }
}

fn where_to_look(listing: ListedBy) -> Phrase {
    match listing {
        ListedBy::Sessions => phrase!("select-listed-by-sessions"),
        ListedBy::Archived => phrase!("select-listed-by-archived"),
        ListedBy::Both => phrase!("select-listed-by-both"),
        ListedBy::Elsewhere => phrase!("elsewhere-listed-by"),
    }
}

/// Each session on an indented line of its own.
fn lines(sessions: &[SessionInfo]) -> String {
    let mut text = String::new();
    for session in sessions {
        let title = clipped(&session.title, TITLE_COLUMNS);
        text += &format!("\n  {}  {}  {title}", session.id, day(session.last_active));
    }
    text
}
