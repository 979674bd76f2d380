//! What is said when a session is not found, or when a name fits several.

use crate::engine::facts::{ListedBy, SelectFact};
use crate::model::text::{clipped, counted};
use crate::model::units::day;
use crate::model::{Fact, SessionInfo, Text};

const TITLE_COLUMNS: usize = 30;

impl Fact for SelectFact {
    fn text(&self) -> Text {
        match self {
            Self::NoSuchSession { wanted, similar, listed_by } => {
                let text = Text::new(format!("no session has the id or title \"{wanted}\""));
                if similar.is_empty() {
                    text.hint(where_to_look(*listed_by))
                } else {
                    text.hint(format!("these are close:{}", lines(similar)))
                }
            }
            Self::Ambiguous { wanted, count, first } => {
                Text::new(format!("\"{wanted}\" could mean {}", counted(*count, "session")))
                    .hint(format!("name one by its id:{}", lines(first)))
            }
            Self::MayBeArchived { similar } => {
                Text::new("it may have been deleted already").hint(format!("the archive has:{}", lines(similar)))
            }
            Self::NotFoundButUnreadable { not_found, unreadable } => {
                Text::new(format!("{not_found}, but {unreadable}")).hint_of(unreadable)
            }
            Self::NotCalledByOpenCode => no_current_session("this is not OpenCode's shell tool"),
            Self::SeveralCallers => no_current_session("several are running such a command; try again"),
            Self::NoCaller => no_current_session("none has a running command with that word"),
        }
    }
}

fn where_to_look(listing: ListedBy) -> &'static str {
    match listing {
        ListedBy::Sessions => "`sessions` lists them",
        ListedBy::Archived => "`sessions --archived` lists them",
        ListedBy::Both => "`sessions` or `sessions --archived` lists them",
    }
}

fn no_current_session(why: &str) -> Text {
    Text::new(format!("cannot tell which session is `current`: {why}")).hint(where_to_look(ListedBy::Sessions))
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
