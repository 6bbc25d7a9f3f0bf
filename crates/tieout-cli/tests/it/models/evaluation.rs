//! `eval` with a model: the baselines, resuming, tokens and the judge.

use serde_json::{Value, json};

use super::server::{Canned, Server};
use super::{Desk, NORTH, fenced};

/// A set whose nth question expects n.
fn numbered_set(size: usize) -> Desk {
    let line = |n: usize| {
        format!(
            "{}\n",
            json!({"id": format!("q{n}"), "sources": ["orders.csv"], "turns": [{"q": format!("say {n}"), "expect": n}]})
        )
    };
    Desk::new().with("set.jsonl", &(0..size).map(line).collect::<String>())
}

#[test]
fn conversations_run_side_by_side_and_a_second_run_resumes() {
    let server = Server::new(|_, request| {
        Canned::Says(format!("Let me see.\nAnswer: {}", request.last_message().rsplit(' ').next().unwrap()))
    });
    let (desk, words) =
        (numbered_set(6), format!("eval set.jsonl --json --jobs 3 --strategy few-shot-cot --llm-url {}", server.url));
    desk.run(&format!("{words} --limit 2"), &[]);
    let lines = desk.run(&words, &[]).lines();
    assert_eq!(lines[..6].iter().map(|line| line["id"].as_str().unwrap()).collect::<String>(), "q0q1q2q3q4q5");
    assert_eq!(lines[6]["all"]["right"], 6);
    assert_eq!(lines[7]["tokens"], json!({"input": 60, "output": 18, "requests": 6, "cached": 2}));
    assert_eq!(server.requests().len(), 6);
}

#[test]
fn the_judge_marks_each_answer() {
    for (marking, marks, mean) in
        [("binary", ["{\"result\": \"yes\"}", "No."], 0.5), ("score", ["8/10", "unclear"], 0.4)]
    {
        let server = Server::saying(&["Answer: none", marks[0], "Answer: two", marks[1]]);
        let words = format!(
            "eval set.jsonl --json --jobs 1 --strategy zero-shot --judge {marking} --judge-model big --llm-url {}",
            server.url
        );
        assert_eq!(numbered_set(2).run(&words, &[]).last()["judge"]["mean"], mean);
        let request = server.requests().remove(3);
        assert!(request.body["model"] == "big" && request.last_message().contains("Reference answer: 1"));
    }
}

#[test]
fn crtqa_is_scored_by_label_and_for_answerability() {
    let entry =
        json!({"Question name": "Did the reds win?", "Tittle": "cup", "Answer": "Yes", "Directness": "Implicit"});
    let desk = (Desk::new().with("crt/all_csv/1.csv", "team#goals\nreds#3\nblues#1\n"))
        .with("crt/dataset.json", &json!({"1.csv": [entry]}).to_string())
        .with("crt/unanswerable.json", &json!([{"csv file": "1.csv", "Question name": "Why?"}]).to_string());
    let server = Server::saying(&["Answer: yes.", "Decline: out_of_scope: no causes"]);
    let printed =
        desk.run(&format!("eval crtqa --data crt --jobs 1 --strategy zero-shot --llm-url {}", server.url), &[]).out;
    for line in [
        "Directness: Implicit: exact match 100.0 (1 of 1)",
        "unanswerable: precision 1.000, recall 1.000",
        "tokens: 20 in",
    ] {
        assert!(printed.contains(line), "{printed}");
    }
    assert!(server.requests()[0].last_message().contains("cup\nteam | goals\nreds | 3"));
}

#[test]
fn pooled_sets_measure_both_approaches_to_answerability() {
    let set = |turns: &[(&str, Value)]| -> String {
        let line =
            |(q, expect): &(&str, Value)| json!({"sources": ["orders.csv"], "turns": [{"q": q, "expect": expect}]});
        turns.iter().map(|turn| format!("{}\n", line(turn))).collect()
    };
    let desk = Desk::new()
        .with("a.jsonl", &set(&[("North?", json!(130)), ("South?", json!(160))]))
        .with("b.jsonl", &set(&[("why?", Value::Null), ("how tall?", Value::Null)]));
    // This model sees through "why?" either way, and through "how tall?" only when it tries to answer.
    let server = Server::new(|_, request| {
        let (may_decline, asked) = (request.body.to_string().contains("Decline"), request.last_message());
        let classifies = request.body.to_string().contains("Answerable");
        let declines = asked.ends_with("why?") || asked.ends_with("tall?") && may_decline && !classifies;
        Canned::Says(if declines { "Decline: out_of_scope: not there".into() } else { fenced(NORTH) })
    });
    let words = format!("eval a.jsonl b.jsonl --planner llm --strategy pal --llm-url {}", server.url);
    let scores = desk.run(&format!("{words} --json --llm-decline classify-first"), &[]).lines().remove(4);
    assert_eq!(scores["answerability"]["unanswerable"], json!({"precision": 1.0, "recall": 0.5, "f1": 2.0 / 3.0}));
    assert_eq!(scores["curve"][0], json!({"confidence": 0.5, "answers": 3, "coverage": 0.75, "error": 2.0 / 3.0}));
    let printed = desk.run(&words, &[]).out;
    for line in ["answerability: accuracy 1.000", "b.jsonl: 100.0% right", "all: 75.0% right", "50.0%  50.0%"] {
        assert!(printed.contains(line), "{printed}");
    }
}
