//! `delete`.

use crate::support::Generation;
use crate::support::family::family;

#[test]
fn delete_shows_what_goes_and_needs_an_answer_and_one_meaning() {
    let sandbox = family(Generation::V2);
    let files = sandbox.files();

    insta::assert_snapshot!("unconfirmed", sandbox.run(&["delete", "ses_par"]).shown());
    insta::assert_snapshot!("ambiguous", sandbox.run(&["delete", "--yes", "ses_child", "Twin"]).shown());
    sandbox.run(&["delete", "--yes", ""]).exits_with(1).says("no session has the id or title");
    sandbox.run(&["delete", "--dry-run", "Look around"]).success().says("Delete sessions");

    assert!(sandbox.files() == files);
}
