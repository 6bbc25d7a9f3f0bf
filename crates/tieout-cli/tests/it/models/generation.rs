//! `tieout generate`, alone and with a model.

use serde_json::{Value, json};

use super::server::{Canned, Server};
use super::{Desk, NORTH, fenced};

fn turns(lines: &[Value]) -> Vec<&Value> {
    lines.iter().flat_map(|line| line["turns"].as_array().unwrap()).collect()
}

#[test]
fn each_answer_is_what_its_sql_gives() {
    let (desk, words) = (Desk::new(), "generate orders.csv --count 12 --unanswerable 0.3 --seed 7");
    let ended = desk.run(words, &[]);
    let lines = ended.lines();
    assert_eq!((ended.code, lines.len(), &ended.out), (0, 12, &desk.run(words, &[]).out));
    let (lacking, answered): (Vec<_>, Vec<_>) = turns(&lines).into_iter().partition(|turn| turn["expect"].is_null());
    assert!(!lacking.is_empty() && lacking.len() + answered.len() > lines.len(), "{}", ended.out);
    let queries: Vec<&str> = answered.iter().map(|turn| turn["how"].as_str().unwrap()).collect();
    let rerun = desk.run("sql orders.csv --json", &queries).lines();
    assert!(rerun.iter().map(|reply| &reply["answer"]["value"]).eq(answered.iter().map(|turn| &turn["expect"])));
}

#[test]
fn a_set_of_one_kind_can_be_scored_from_its_own_folder() {
    let desk = Desk::new().with("sets/.keep", "");
    let words = "generate orders.csv --kind total --depth 1 --unanswerable 0 --count 4 --output sets/a.jsonl";
    assert_eq!(desk.run(words, &[]).code, 0);
    let scores = desk.run("eval sets/a.jsonl --json --guess", &[]).last();
    assert!(scores["kinds"]["total"] == scores["all"] && scores["all"]["right"].as_u64() > Some(1), "{scores}");
    for (words, said) in [
        (words, "sets/a.jsonl"),
        ("generate orders.csv --output orders.csv", "a new file"),
        ("generate orders.csv --kind riddle", "breakdown"),
        ("generate orders.csv --paraphrase", "--llm-url"),
    ] {
        let ended = desk.run(words, &[]);
        assert!(ended.code == 2 && ended.err.contains(said), "{words}: {}", ended.err);
    }
}

#[test]
fn a_chat_for_tuning_ends_in_a_reply_that_the_model_planner_understands() {
    let (desk, words) = (Desk::new(), "generate orders.csv --kind total --depth 1 --unanswerable 0 --count 1");
    let (set, chat) = (desk.run(words, &[]).last(), desk.run(&format!("{words} --format chat"), &[]).last());
    let content = |place: usize| chat["messages"][place]["content"].as_str().unwrap();
    assert!(content(1).contains("\"amount\"") && content(1).ends_with(set["turns"][0]["q"].as_str().unwrap()));
    assert_eq!(desk.ask(&Server::after_practice(&[content(2)]), "")["answer"]["value"], set["turns"][0]["expect"]);
}

#[test]
fn a_paraphrase_that_changes_a_number_is_dropped() {
    let server = Server::new(|count, request| {
        let question = request.last_message().lines().nth(1).unwrap();
        Canned::Says(format!("{question}{}", [" please", " in 1999"][count]))
    });
    let words = format!("generate orders.csv --count 2 --depth 1 --paraphrase --llm-url {}", server.url);
    let lines = Desk::new().run(&words, &[]).lines();
    let [kept, dropped] = turns(&lines)[..] else { panic!("{lines:?}") };
    assert_eq!(kept["q"], format!("{} please", kept["original"].as_str().unwrap()));
    assert!(dropped["original"].is_null() && !dropped["q"].as_str().unwrap().contains("1999"));
}

#[test]
fn the_user_accepts_rejects_and_steers_harder_questions() {
    let server = Server::new(|_, request| {
        Canned::Says(match request.last_message() {
            asked if asked.contains("use more maths") => "Here:\n1. Broken?\n2. Tall?\n3. **Fourth?**".into(),
            asked if asked.ends_with("new questions.") => "- First?\n- Second?\n- Third?\n- Unseen?".into(),
            asked if asked.ends_with("Broken?") => "I give up".into(),
            asked if asked.ends_with("Tall?") => "Decline: out_of_scope: no heights".into(),
            _ => fenced(NORTH),
        })
    });
    let words = format!("generate orders.csv --count 0 --harder 3 --strategy pal --llm-url {}", server.url);
    let ended = Desk::new().run_typing("y\nn\nuse more maths\ny\n\nYes\n", &words, &[]);
    let lines = ended.lines();
    let accepted: Value = turns(&lines).iter().map(|turn| json!([turn["q"], turn["expect"]])).collect();
    assert_eq!(accepted, json!([["First?", 130], ["Tall?", null], ["Fourth?", 130]]), "{}", ended.err);
    assert!(ended.err.contains(NORTH) && server.heard().contains("The user rejected: Second?"));

    let mute = format!("generate orders.csv --count 0 --harder 1 --llm-url {}", Server::saying(&["No."]).url);
    let ended = Desk::new().run(&mute, &[]);
    assert!(ended.code == 1 && ended.err.contains("nothing new"), "{}", ended.err);
}
