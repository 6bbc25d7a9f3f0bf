//! The `tieout` command as a script or a person meets it.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const ORDERS: &str = "region,amount\nNorth,100\nSouth,70\nNorth,30\n";

struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Ran {
    fn lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Runs in a folder that holds `orders.csv` and `files`.
fn tieout_with(files: &[(&str, &str)], input: &str, arguments: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("orders.csv", ORDERS)].iter().chain(files) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_tieout"));
    command.args(arguments).current_dir(folder.path()).env_remove("CLICOLOR_FORCE");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

fn tieout(arguments: &[&str]) -> Ran {
    tieout_with(&[], "", arguments)
}

#[test]
fn json_gives_the_answer_with_its_cells() {
    let sql = "SELECT SUM(amount) FROM orders WHERE region = 'North'";
    let ran = tieout(&["sql", "orders.csv", "-q", sql, "--json"]);
    let reply = &ran.lines()[0];
    assert_eq!((ran.status, &reply["status"], &reply["sql"]), (0, &json!("answered"), &json!(sql)));
    assert_eq!(reply["answer"], json!({"value": 130, "text": "130", "unit": null, "scale": 1}));
    assert_eq!(
        reply["evidence"],
        json!([{"source": "orders.csv", "cells": ["B2", "B4"], "count": 2, "precision": "cells"}])
    );
}

#[test]
fn text_is_aligned_and_holds_no_escapes() {
    let files = [("t.csv", "name,amount\n東京,5\nred\u{1b}[31m,12345\n")];
    let ran = tieout_with(&files, "", &["sql", "t.csv", "-q", "SELECT * FROM t"]);
    assert!(!ran.out.contains('\u{1b}'));
    let widths: Vec<_> = ran.out.lines().take(3).map(unicode_width::UnicodeWidthStr::width).collect();
    assert_eq!(widths, [widths[0]; 3], "{}", ran.out);
    assert!(ran.out.contains("12,345\n  from     t.csv, A2:A3 B2:B3 (4 cells)"), "{}", ran.out);
}

#[test]
fn the_worst_turn_decides_the_exit_status() {
    assert_eq!(tieout(&["sql", "orders.csv", "-q", "SELECT 1", "-q", "DROP TABLE orders"]).status, 1);
    assert_eq!(tieout(&["sql", "orders.csv", "-q", "SELECT * FROM orders", "--max-rows", "2"]).status, 2);
    assert_eq!(tieout(&["ask", "orders.csv"]).status, 2);
    assert_eq!(tieout(&["ask", "--help"]).status, 0);
}

#[test]
fn a_source_error_is_one_json_line_a_question() {
    let ran = tieout(&["ask", "absent.csv", "-q", "total amount", "-q", "just North", "--json"]);
    let kinds: Vec<_> = ran.lines().iter().map(|reply| reply["reason"]["kind"].clone()).collect();
    assert_eq!((ran.status, kinds), (2, vec![json!("source"); 2]));
    let ran = tieout(&["ask", "absent.csv", "-q", "total amount"]);
    assert!(ran.out.is_empty() && ran.err.starts_with("error: absent.csv"), "{}", ran.err);
}

#[test]
fn a_flag_settles_how_a_file_is_read() {
    let files = [("t.csv", "day,amount\n03/04/2024,1\n05/04/2024,2\n")];
    let first =
        |order| tieout_with(&files, "", &["sql", "t.csv", "--dates", order, "-q", "SELECT MIN(day) FROM t"]).out;
    assert!(first("dmy").starts_with("2024-04-03") && first("mdy").starts_with("2024-03-04"));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        Command::new(env!("CARGO_BIN_EXE_tieout")).args(["completions", "bash"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn describe_shows_roles_and_values() {
    let text = tieout(&["describe", "orders.csv"]).out;
    assert!(
        text.starts_with("orders 3 rows from orders.csv")
            && text.contains("North, South")
            && text.contains("30 to 100")
    );
    let described = tieout(&["describe", "orders.csv", "--json"]).lines();
    assert_eq!(described[0]["tables"][0]["columns"][0]["role"], "category");
}

#[test]
fn chat_takes_lines_from_a_pipe() {
    let input = "/sql SELECT MAX(amount) FROM orders\n/cells\n/pick 9\n/nonsense\n/quit\n/help\n";
    let ran = tieout_with(&[], input, &["chat", "orders.csv"]);
    assert!(ran.out.starts_with("100\n") && ran.out.matches("orders.csv, B2").count() == 2, "{}", ran.out);
    assert!(ran.out.contains("Give the number") && ran.out.contains("no such command") && !ran.out.contains("Ctrl-D"));
}

#[test]
fn eval_scores_a_set_and_names_a_faulty_line() {
    let set = r#"{"id": "gone", "kind": "table", "sources": ["absent.csv"], "turns": [{"q": "total amount", "expect": 200}]}"#;
    let ran = tieout_with(&[("set.jsonl", set)], "", &["eval", "set.jsonl", "--misses", "--wrong", "0.5"]);
    assert_eq!(ran.status, 1);
    assert!(ran.out.starts_with("wrong gone: total amount | want 200 | got absent.csv"), "{}", ran.out);
    assert!(ran.out.ends_with("all: 0.0% right, 0.0% declined, 100.0% wrong of 1 turns\n"));
    let ran = tieout_with(&[("set.jsonl", &format!("{set}\n{{"))], "", &["eval", "set.jsonl"]);
    assert!(ran.status == 2 && ran.err.contains("set.jsonl, line 2"), "{}", ran.err);
}

fn report_page(labels: Value) -> String {
    let mut page = json!({
        "id": "Single_ACME/2019/page_7.pdf-1",
        "filename": "ACME/2019/page_7.pdf",
        "pre_text": ["the following table shows our results ( in millions ) :"],
        "post_text": ["rent expense was $ 12 million in 2019 ."],
        "table": [["", "2019", "2018"], ["net sales", "$ 500", "$ 400"], ["operating income", "80", "70"]],
    });
    page.as_object_mut().unwrap().extend(labels.as_object().unwrap().clone());
    json!([page]).to_string()
}

#[test]
fn convfinqa_is_scored_by_its_own_rules_and_written_as_a_submission() {
    let split = report_page(json!({"annotation": {
        "dialogue_break": ["what were net sales in 2019?", "and in 2018?", "what is the percent change?", "what was rent expense in 2019?"],
        "turn_program": ["500", "400", "subtract(500, 400), divide(#0, 400)", "13"],
        "exe_ans_list": [500, 400, 0.25, 13],
    }}));
    let folder = tempfile::tempdir().unwrap();
    let submission = folder.path().join("predictions.json");
    let arguments = ["eval", "convfinqa", "--data", "dev.json", "--json", "--submission", submission.to_str().unwrap()];
    let summary = tieout_with(&[("dev.json", &split)], "", &arguments).lines().pop().unwrap();
    assert_eq!(summary["accuracy"]["all"], json!({"turns": 4, "execution": 0.75, "program": 0.75}));
    assert_eq!(summary["accuracy"]["program"]["execution"], 1.0);
    assert_eq!(summary["oracle"]["turns"], 4);
    let predictions: Value = serde_json::from_str(&fs::read_to_string(submission).unwrap()).unwrap();
    let tokens = ["subtract(", "500", "400", ")", "divide(", "#0", "400", ")", "EOF"];
    assert_eq!(predictions[2], json!({"id": "Single_ACME/2019/page_7.pdf-1_2", "predicted": tokens}));
}

#[test]
fn a_split_of_the_wrong_benchmark_is_named() {
    let question = "what percent of net sales was operating income in 2019?";
    let split = report_page(json!({"qa": {"question": question, "program": "divide(80, 500)", "exe_ans": 0.16}}));
    let eval = |name| tieout_with(&[("dev.json", &split)], "", &["eval", name, "--data", "dev.json", "--right", "1"]);
    assert_eq!(eval("finqa").status, 0);
    let wrong = eval("convfinqa");
    assert!(wrong.status == 2 && wrong.err.contains("no questions of this benchmark"), "{}", wrong.err);
}

#[test]
fn steps_are_labelled_in_json_and_on_request_in_text() {
    let sql = ["sql", "orders.csv", "-q", "SELECT SUM(amount) FROM orders WHERE region = 'North'"];
    let with = |flag| tieout(&[&sql[..], &[flag]].concat());
    assert_eq!(
        with("--json").lines()[0]["reasoning"]["steps"][0],
        json!({"kind": "filtering", "text": "rows by region"})
    );
    assert!(with("--explain").out.contains("aggregating: sum of amount") && !tieout(&sql).out.contains("aggregating"));
}

#[test]
fn a_number_picks_among_the_readings_of_an_ambiguous_question() {
    let files = [("t.csv", "region,gross sales,net sales\nNorth,100,80\nSouth,70,60\nNorth,30,20\n")];
    let ran = tieout_with(&files, "total sales\n2\n", &["chat", "t.csv", "--min-confidence", "1"]);
    let (offered, picked) = ran.out.split_once("\n\n").unwrap();
    let second = offered.lines().find_map(|line| line.strip_prefix("  2. ")).unwrap_or_else(|| panic!("{offered}"));
    let value = picked.lines().next().unwrap();
    assert!(offered.starts_with("Not sure.") && second.contains(&format!(": {value} (")), "{}", ran.out);
}
