//! The workbook is tested against LibreOffice, in `tests/interfaces`.

use serde_json::json;
use tieout::{Replay, Status};

use crate::folder::{Folder, ORDERS};

const NONE: [&str; 0] = [];

fn saved(queries: &[&str]) -> Folder {
    let folder = Folder::with_orders();
    let mut conversation = folder.talk();
    queries.iter().for_each(|query| drop(conversation.sql(query)));
    conversation.save(folder.path("saved.json")).unwrap();
    folder
}

fn moved(replay: &Replay) -> Vec<bool> {
    replay.turns.iter().map(|turn| turn.moved).collect()
}

#[test]
fn replay_shows_what_moved_in_a_file_of_another_name() {
    let by_region = "SELECT region, SUM(sales) FROM orders GROUP BY region";
    let folder = saved(&["SELECT SUM(sales) FROM orders", "SELECT MAX(refunds) FROM orders", by_region, "SELECT x"]);
    let same = tieout::replay(folder.path("saved.json"), NONE, &folder.options()).unwrap();
    assert_eq!((moved(&same), same.changed.len()), (vec![false; 4], 0));

    let next = folder.write("next month.csv", &format!("{ORDERS}2025-02-01,West,Desk,4,0\n"));
    let replay = tieout::replay(folder.path("saved.json"), [&next], &folder.options()).unwrap();
    assert_eq!(moved(&replay), [true, false, true, false]);
    assert_eq!(replay.changed, [next.to_string_lossy()]);
    let total = json!(replay.turns[0]);
    assert_eq!(
        [&total["before"], &total["answer"]["value"], &total["evidence"][0]["cells"][0]],
        [&json!(846), &json!(850), &json!("D2:D9")]
    );
}

#[test]
fn replay_gives_no_figure_where_a_column_has_gone() {
    let folder = saved(&["SELECT SUM(refunds) FROM orders"]);
    folder.write("orders.csv", &ORDERS.replace("refunds", "returns"));
    let replay = tieout::replay(folder.path("saved.json"), NONE, &folder.options()).unwrap();
    assert!(replay.turns[0].moved && replay.turns[0].reply.status == Status::Unanswerable);
}

#[test]
fn replay_refuses_other_files_and_newer_versions() {
    let folder = saved(&["SELECT 1"]);
    let text = folder.read("saved.json");
    assert!(text.contains("\"sha256\": \""));
    for (text, hint) in
        [(&text[..40], "not a saved conversation"), (&text.replace("\"version\": 1", "\"version\": 2"), "newer")]
    {
        let reason = tieout::replay(folder.write("other.json", text), NONE, &folder.options()).unwrap_err();
        assert!(reason.message.contains(hint), "{reason}");
    }
}

#[test]
fn text_stays_text_in_csv_and_markdown() {
    let folder = Folder::with_orders();
    folder.write("orders.csv", "name,amount\n=1+1,-5\n<b>a|b</b> [x](y),7\n");
    let mut conversation = folder.talk();
    conversation.sql("SELECT name, amount FROM orders -- ```");
    conversation.ask("@SUM(A1)\n# heading");
    for name in ["answers.csv", "answers.md"] {
        conversation.export(folder.path(name)).unwrap();
    }
    let (csv, markdown) = (folder.read("answers.csv"), folder.read("answers.md"));
    assert!(csv.contains(",'=1+1,-5,") && csv.contains("\"'@SUM(A1)"), "{csv}");
    assert!(markdown.contains(r"| \<b\>a\|b\</b\> \[x\](y) | 7 |"), "{markdown}");
    assert!(markdown.contains("````sql\n") && markdown.contains(r"## @SUM(A1) \# heading"), "{markdown}");
}

#[test]
fn an_export_never_replaces_a_source() {
    let folder = Folder::with_orders();
    assert!(folder.talk().export(folder.path("orders.csv")).unwrap_err().message.contains("never changed"));
    assert_eq!(folder.read("orders.csv"), ORDERS);
}
