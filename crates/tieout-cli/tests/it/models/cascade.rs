//! The built-in planner and a model together.

use serde_json::{Value, json};

use super::server::{Canned, Server};
use super::{Desk, NORTH, fenced, has_note, message};

const EASY: &str = "total amount for North";
const SOUTH: &str = "SELECT SUM(amount) FROM orders WHERE region = 'South'";
/// Makes every built-in answer doubtful.
const ALWAYS: &str = "--llm-below 1";

fn auto(server: &Server, flags: &str, questions: &[&str]) -> Value {
    Desk::new().run(&format!("ask orders.csv --json --strategy pal --llm-url {} {flags}", server.url), questions).last()
}

#[test]
fn the_model_is_not_asked_what_the_builtin_planner_is_sure_of() {
    let server = Server::saying(&[&fenced(SOUTH)]);
    for flags in ["--llm-below 0.5", "--llm-below 1 --planner builtin"] {
        let reply = auto(&server, flags, &[EASY]);
        assert!(
            reply["answer"]["value"] == 130 && reply["planner"] == "builtin" && reply["tokens"].is_null(),
            "{reply}"
        );
    }
    assert!(server.requests().is_empty());
}

#[test]
fn agreement_raises_confidence_and_disagreement_gives_both_readings() {
    let ask = |said: &str, flags: &str| auto(&Server::saying(&[said]), flags, &[EASY]);
    let (alone, agreed) = (ask("", "--planner builtin"), ask(&fenced(NORTH), ALWAYS));
    assert!(agreed["confidence"].as_f64() > alone["confidence"].as_f64() && has_note(&agreed, "agree"), "{agreed}");

    let disputed = ask(&fenced(SOUTH), ALWAYS);
    let mut values: Vec<_> =
        disputed["alternatives"].as_array().unwrap().iter().map(|one| one["answer"]["value"].as_u64()).collect();
    values.sort();
    assert_eq!((&disputed["status"], values), (&json!("unsure"), vec![Some(130), Some(160)]));
    assert!(message(&ask("Decline: other: no idea", ALWAYS)).contains("no idea"));
}

#[test]
fn the_builtin_result_stands_when_the_model_is_down() {
    let reply = auto(&Server::scripted([Canned::Raw(503, "retry-after: 0\r\n", "down".into())]), ALWAYS, &[EASY]);
    assert!(reply["answer"]["value"] == 130 && has_note(&reply, "503"), "{reply}");
}

#[test]
fn the_model_takes_what_is_not_understood_and_the_edits_of_its_own_turns() {
    let server = Server::saying(&[&fenced("SELECT MAX(amount) - MIN(amount) FROM orders"), &fenced(SOUTH)]);
    let reply = auto(&server, "", &["zorble the quux", "and for South?"]);
    assert!(reply["answer"]["value"] == 160 && reply["planner"] == "llm", "{reply}");
    assert!(server.requests()[1].last_message().contains("Its query: SELECT MAX(amount) - MIN(amount)"));
}

#[test]
fn samples_must_agree() {
    let ask = |second: &str, samples: u32| {
        auto(
            &Server::saying(&[&fenced(NORTH), &fenced(second)]),
            &format!("--planner llm --llm-samples {samples}"),
            &[EASY],
        )
    };
    assert!(ask(NORTH, 3)["confidence"].as_f64() > ask(NORTH, 1)["confidence"].as_f64());
    let split = ask(SOUTH, 2);
    assert!(split["status"] == "unsure" && split["alternatives"].as_array().unwrap().len() == 2, "{split}");
}
