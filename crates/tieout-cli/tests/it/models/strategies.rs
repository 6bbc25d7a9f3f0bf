//! The requests that each strategy makes, and what it does with the replies.

use serde_json::json;

use super::server::Server;
use super::{Desk, NORTH, fenced, message};

const REPORT: &str = "# Results\n\nRevenue grew well.\n\n(in millions of dollars)\n\n| | 2024 | 2023 |\n|---|---|---|\n\
                      | Revenue | $77 | $55 |\n| Rent | 12 | 11 |\n";

#[test]
fn arc_uses_the_models_own_exemplar_only_if_it_is_right() {
    let right = "SELECT SUM(amount) FILTER (WHERE region = 'North') / SUM(amount) FROM orders WHERE year = 2024";
    for (practice, is_used) in [(right, true), ("SELECT MIN(amount) FROM orders", false)] {
        let server = Server::saying(&[&fenced(practice), &fenced(NORTH)]);
        assert_eq!(Desk::new().ask(&server, "")["answer"]["value"], 130);
        assert_eq!(server.requests()[1].body["messages"][2]["content"].as_str().unwrap().contains(practice), is_used);
    }
}

#[test]
fn an_error_goes_back_for_repair_five_times() {
    let broken = fenced("SELECT SUM(price) FROM orders");
    let server = Server::after_practice(&[&broken, &broken, &fenced(NORTH)]);
    assert_eq!(Desk::new().ask(&server, "")["answer"]["value"], 130);
    assert!(server.requests()[2].last_message().contains("price"));

    let server = Server::after_practice(&[&broken]);
    assert_eq!(Desk::new().ask(&server, "")["reason"]["kind"], "model");
    assert_eq!(server.requests().len(), 1 + 1 + 5);
}

#[test]
fn finding_nothing_is_an_answer_only_if_the_model_expects_it() {
    let nothing = fenced("SELECT region FROM orders WHERE region = 'north'");
    let ask = |second: &str| Desk::new().ask(&Server::after_practice(&[&nothing, second]), "");
    assert_eq!(ask(&fenced(NORTH))["answer"]["value"], 130);
    assert_eq!(ask(&nothing)["reason"]["kind"], "out_of_scope");
    assert_eq!(ask(&format!("Empty: expected\n{nothing}"))["answer"]["value"], json!([]));
}

#[test]
fn the_model_may_decline_while_answering_or_before() {
    let decline = "Decline: subjective: the data has no measure of charm";
    for flags in ["", "--llm-decline classify-first"] {
        let reply = Desk::new().ask(&Server::saying(&[decline]), flags);
        assert!(reply["status"] == "unanswerable" && reply["reason"]["kind"] == "subjective");
        assert_eq!(message(&reply), "the data has no measure of charm");
    }
    let server = Server::saying(&["Answerable", &fenced(NORTH)]);
    assert_eq!(Desk::new().ask(&server, "--llm-decline classify-first --strategy pal")["answer"]["value"], 130);
    assert!(!server.requests()[1].body.to_string().contains("Decline"));
}

#[test]
fn react_is_shown_what_it_looks_at() {
    let look = format!("Thought: which regions?\nAction: look\n{}", fenced("SELECT MAX(region) AS last FROM orders"));
    let server = Server::saying(&[&look, &fenced(NORTH)]);
    assert_eq!(Desk::new().ask(&server, "--strategy react")["answer"]["value"], 130);
    assert_eq!(server.requests()[1].last_message(), "<data>\nlast\nSouth\n</data>");
    assert_eq!(Desk::new().ask(&Server::saying(&[&look]), "--strategy react")["status"], "error");
}

#[test]
fn a_calculation_on_printed_figures_is_tied_to_their_cells() {
    let desk = Desk::new().with("results.md", REPORT);
    let ask = |strategy: &str, said: &str| {
        let url = Server::saying(&[said]).url;
        desk.run(
            &format!("ask results.md --json --planner llm --llm-url {url} --strategy {strategy}"),
            &["revenue change?"],
        )
        .last()
    };
    let growth = ask("program-original", "Program: subtract(77, 55), divide(#0, 55)");
    assert_eq!(
        (&growth["answer"]["value"], growth["evidence"].as_array().unwrap().len()),
        (&json!(0.4), 2),
        "{growth}"
    );
    assert_eq!(ask("program-normal", "77 - 55")["answer"]["value"], 22_000_000);
    assert_eq!(ask("program-normal", "Program: 22")["status"], "error");
}

#[test]
fn the_model_can_be_the_retriever() {
    let server = Server::saying(&["Lines: 2, 999", "Program: 12"]);
    let words =
        format!("ask results.md --json --planner llm --llm-url {} --strategy retrieve+program-normal", server.url);
    assert_eq!(
        Desk::new().with("results.md", REPORT).run(&words, &["lease cost?"]).last()["answer"]["value"],
        12_000_000
    );
    let requests = server.requests();
    assert!(requests[0].last_message().contains("[1] Revenue") && !requests[1].last_message().contains("77"));
}

#[test]
fn a_strategy_that_runs_no_program_is_refused_outside_eval() {
    let server = Server::saying(&["Answer: 130"]);
    assert!(message(&Desk::new().ask(&server, "--strategy zero-shot")).contains("eval only"));
    assert!(message(&Desk::new().ask(&server, "--strategy magic")).contains("few-shot-cot"));
    assert!(server.requests().is_empty());
}
