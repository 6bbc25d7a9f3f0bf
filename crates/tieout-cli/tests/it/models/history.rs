//! The commands for dated sources, and the contexts and stages of TransientTables.

use serde_json::json;

use super::Desk;
use super::server::{Canned, Server};

const EXPORT: &str = "<mediawiki><page><title>Harbor Rovers</title>
<revision><timestamp>2019-03-01T10:00:00Z</timestamp><text>{{Infobox team|coach=[[Cy Adler]]|ground=Quay}}</text></revision>
<revision><timestamp>2021-06-01T10:00:00Z</timestamp><text>{{Infobox team|coach=Ed Park|ground=Quay}}</text></revision>
<revision><timestamp>2022-06-01T10:00:00Z</timestamp><text>{{Infobox team|coach=Flo Nash|ground=Dock}}</text></revision>
</page></mediawiki>";
const QUESTIONS: &str =
    "Category,Entity,Question,Answer,Snapshots\nteam,Harbor_Rovers,Who was the coach in 2021?,Ed Park,2021-06-01\n";

/// A set in the published layout, whose timeline the command has built.
fn benchmark() -> Desk {
    let desk = Desk::new().with("export.xml", EXPORT).with("set/question-answer.csv", QUESTIONS);
    let built = desk.run("timeline export.xml --min-changes 1 --out set/timelines/team", &[]);
    assert!(built.code == 0 && built.err.contains("3 snapshots of 3 revisions"), "{}", built.err);
    desk
}

#[test]
fn a_built_timeline_is_scored_by_category_and_kind() {
    let totals = benchmark().run("eval transient --data set --json", &[]).last();
    for scores in [&totals["categories"]["team"], &totals["kinds"]["extraction"], &totals["totals"]["all"]] {
        assert_eq!([&scores["exact"], &scores["rouge_l"], &scores["precision"], &scores["recall"]], [&json!(100.0); 4]);
    }
}

#[test]
fn each_context_shows_a_model_its_own_snapshots() {
    let shown = |context: &str| {
        let server = Server::saying(&["Answer: Ed Park"]);
        let words =
            format!("eval transient --data set --context {context} --strategy zero-shot --llm-url {}", server.url);
        let ended = benchmark().run(&words, &[]);
        assert!(ended.out.contains("all: EM 100.0"), "{context}: {}{}", ended.out, ended.err);
        ["Cy Adler", "Ed Park", "Flo Nash"]
            .into_iter()
            .filter(|coach| server.heard().contains(coach))
            .collect::<Vec<_>>()
    };
    assert_eq!([shown("closed-book").len(), shown("random").len(), shown("full").len()], [0, 1, 3]);
    assert_eq!([shown("latest"), shown("oracle")], [["Flo Nash"], ["Ed Park"]]);
}

#[test]
fn the_stages_narrow_the_timeline_and_retrieval_is_scored() {
    let script = ["Snapshots: 2019-03-01, 2021-06-01", "Fields: coach", "Answer: Ed Park"];
    let server = Server::scripted(script.map(|reply| Canned::Says(reply.into())));
    let words = format!("eval transient --data set --strategy retrieve-extract+zero-shot --llm-url {}", server.url);
    let printed = benchmark().run(&words, &[]).out;
    assert!(printed.contains("precision 50.0, recall 100.0"), "{printed}");
    let last = server.requests().remove(2);
    assert!(
        ["Ed Park", "Flo Nash", "Quay"].map(|text| last.last_message().contains(text)) == [true, false, false],
        "{}",
        last.body
    );
}

#[test]
fn diff_compares_two_dates_or_two_tables() {
    let printed = benchmark().run("diff set/timelines/team/Harbor_Rovers.json --from 2019 --to 2021", &[]).out;
    assert!(
        printed.starts_with("2019-03-01 → 2021-06-01: 0 added, 0 dropped, 1 changed") && printed.contains("Ed Park"),
        "{printed}"
    );

    let desk = Desk::new()
        .with("ledger.csv", "Ref,Amount\nR1,10.5\nR2,20\nR3,7\n")
        .with("bank.csv", "Ref,Amount\nR1,10.5\nR2,25\nR9,1\n");
    let diff = desk.run("diff ledger.csv bank.csv --json", &[]).last();
    assert_eq!([&diff["added"][0]["Ref"], &diff["dropped"][0]["Ref"], &diff["changed"][0]["key"]], ["R9", "R3", "R2"]);
    let undated = desk.run("diff ledger.csv", &[]);
    assert!(undated.code == 2 && undated.err.contains("no dated snapshots"), "{}", undated.err);
}
