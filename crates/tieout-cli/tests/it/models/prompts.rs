//! What is sent, and how much.

use super::server::Server;
use super::{Desk, NORTH, fenced};

const STAFF: &str = "name,team,pay\nAda Quill,Rigging,5121\nBo Lantern,Rigging,6232\nCy Marrow,Sails,7343\n";

#[test]
fn the_user_chooses_how_much_is_sent() {
    let desk = Desk::new().with("staff.csv", STAFF);
    let heard = |share: &str| {
        let replies = ["SELECT CAST(name AS INT) FROM staff", "SELECT SUM(pay) FROM staff"].map(fenced);
        let server = Server::after_practice(&[&replies[0], &replies[1]]);
        let words = format!("ask staff.csv --planner llm --llm-url {} --llm-share {share}", server.url);
        assert_eq!(desk.run(&words, &["total pay?", "and again?"]).code, 0);
        server.heard()
    };
    let schema = heard("schema");
    assert!(
        schema.contains("pay") && !["Quill", "Rigging", "5121", "18696"].iter().any(|value| schema.contains(value)),
        "{schema}"
    );
    let samples = heard("samples");
    assert!(samples.contains("Rigging") && samples.contains("Its result: 18696") && !samples.contains("Sails | 7343"));
    assert!(heard("tables").contains("Cy Marrow | Sails | 7343"));
}

#[test]
fn the_printed_prompt_is_the_one_that_is_sent() {
    let (desk, server) = (Desk::new(), Server::after_practice(&[&fenced(NORTH)]));
    let printed =
        desk.run(&format!("ask orders.csv --print-prompt --llm-url {}", server.url), &["total for North?"]).out;
    assert!(server.requests().is_empty());
    desk.ask(&server, "");
    let messages = server.requests()[1].body["messages"].as_array().unwrap().clone();
    let part = |message: &serde_json::Value| {
        format!("=== {} ===\n{}\n", message["role"].as_str().unwrap(), message["content"].as_str().unwrap())
    };
    assert_eq!(printed.trim_end(), messages.iter().map(part).collect::<String>().trim_end());
}

#[test]
fn a_catalog_of_200_tables_is_cut_to_what_the_question_needs() {
    let table = |number: usize| format!("code,weight_{number},colour\nA{number},1,red\nB{number},2,blue\n");
    let desk = (0..200).fold(Desk::new(), |desk, number| desk.with(&format!("db/misc{number}.csv"), &table(number)));
    let desk = desk.with("db/staff.csv", STAFF);
    let printed = desk.run("ask db --print-prompt --llm-prompt-tokens 2000", &["what is the salary of marow?"]).out;
    assert!(printed.len() < 2000 * 4 && printed.contains("- \"pay\" integer"), "{printed}");
    assert!(printed.contains("\"staff\".\"name\": 'Cy Marrow'"), "{printed}");
}

#[test]
fn a_long_report_is_cut_to_the_facts_that_the_question_needs() {
    let note = |number: usize| {
        format!("## Note {number}\n\n| | 2024 | 2023 |\n|---|---|---|\n| Sundry item {number} | 1{number} | 5 |\n\n")
    };
    let notes: String = (0..300).map(note).collect();
    let report = format!("{notes}## Results\n\n| | 2024 | 2023 |\n|---|---|---|\n| Net sales | 7,777 | 6,666 |\n");
    let printed = Desk::new()
        .with("annual.md", &report)
        .run("ask annual.md --print-prompt --llm-prompt-tokens 2000", &["revenue in 2024?"])
        .out;
    assert!(printed.len() < 2000 * 4 && printed.contains("#601 = 7777"), "{printed}");
}
