//! The three APIs, their failures, the cache and the config file.

use serde_json::json;

use super::server::{Canned, Server};
use super::{Desk, KEY, NORTH, fenced, message};

/// PAL makes one request, so each test sees only the requests that it is about.
const ONCE: &str = "--strategy pal";

fn error(status: u16, headers: &'static str, said: &str) -> Canned {
    Canned::Raw(status, headers, json!({"error": {"message": said}}).to_string())
}

#[test]
fn each_api_is_spoken_in_its_own_form() {
    let sent = |api: &str| {
        let server = Server::saying(&[&fenced(NORTH)]);
        let reply = Desk::new().ask(&server, &format!("{ONCE} --llm-api {api} --llm-model tiny --llm-reply-tokens 99"));
        assert_eq!(reply["answer"]["value"], 130, "{reply}");
        assert_eq!(reply["tokens"], json!({"input": 10, "output": 3, "requests": 1, "cached": 0}));
        let request = server.requests().remove(0);
        assert_eq!(request.body["model"], "tiny");
        assert!(!request.body.to_string().contains("temperature"));
        request
    };
    let openai = sent("openai");
    assert!(openai.head.starts_with("post /v1/chat/completions") && openai.head.contains(&format!("bearer {KEY}")));
    assert_eq!(openai.body["max_tokens"], 99);
    let anthropic = sent("anthropic");
    assert!(anthropic.head.contains(&format!("x-api-key: {KEY}")) && anthropic.head.contains("anthropic-version"));
    assert!(anthropic.body["system"].is_string() && anthropic.body["messages"][0]["role"] == "user");
    let ollama = sent("ollama").body;
    assert!(ollama["options"]["num_ctx"].as_u64() > Some(6000) && ollama["truncate"] == false);
}

#[test]
fn passing_failures_are_retried_a_few_times() {
    let busy = [
        error(429, "retry-after-ms: 1\r\n", "slow down"),
        error(503, "retry-after: Thu, 01 Jan 2015 00:00:00 GMT\r\n", "busy"),
    ];
    let server = Server::scripted([busy[0].clone(), busy[1].clone(), Canned::Says(fenced(NORTH))]);
    assert_eq!(Desk::new().ask(&server, ONCE)["answer"]["value"], 130);

    let server = Server::scripted([busy[0].clone()]);
    let reply = Desk::new().ask(&server, ONCE);
    assert!(reply["reason"]["kind"] == "model" && message(&reply).contains("429: slow down"));
    assert_eq!(server.requests().len(), 4);
}

#[test]
fn lasting_failures_are_not_retried_and_never_show_the_key() {
    for (failure, part) in [
        (error(429, "", "insufficient_quota"), "insufficient_quota"),
        (error(429, "retry-after: 3600\r\n", "come back later"), "come back later"),
        (error(401, "", &format!("{KEY} is wrong")), "OPENAI_API_KEY"),
        (error(307, "location: /elsewhere\r\n", "moved"), "--llm-url"),
        (Canned::Raw(200, "", "<html>".into()), "--llm-api"),
        (Canned::Raw(200, "", json!({"choices": [{"message": {"refusal": "I won't"}}]}).to_string()), "I won't"),
        (Canned::Silence, "--llm-timeout"),
    ] {
        let seconds = if matches!(failure, Canned::Silence) { 2 } else { 120 };
        let server = Server::scripted([failure]);
        let words =
            format!("ask orders.csv --planner llm --llm-trace --llm-timeout {seconds} --llm-url {}", server.url);
        let ended = Desk::new().run(&words, &["total?"]);
        let printed = ended.out + &ended.err;
        assert!(ended.code == 2 && printed.contains(part) && !printed.contains(KEY), "{printed}");
        assert!(server.requests().len() <= 1);
    }
}

#[test]
fn a_rejected_token_cap_is_respelled_and_a_long_prompt_is_cut() {
    let rows: String = (0..150).map(|row| format!("North,{},{row}\n", 1800 + row)).collect();
    let server = Server::scripted([
        error(400, "", "Use 'max_completion_tokens' instead"),
        error(400, "", "the request exceeds the available context size"),
        Canned::Says(fenced(NORTH)),
    ]);
    let desk = Desk::new().with("orders.csv", &format!("region,year,amount\n{rows}"));
    assert_eq!(desk.ask(&server, &format!("{ONCE} --llm-share tables --llm-prompt-tokens 3000"))["status"], "answered");
    let requests = server.requests();
    assert!(requests[1].body["max_completion_tokens"].is_number() && requests[1].body["max_tokens"].is_null());
    assert!(requests[2].last_message().len() < requests[1].last_message().len());
}

#[test]
fn a_cut_off_program_is_never_run() {
    let whole_table = fenced("SELECT SUM(amount) FROM orders");
    for api in ["openai", "anthropic", "ollama"] {
        let reply =
            Desk::new().ask(&Server::scripted([Canned::CutOff(whole_table.clone())]), &format!("--llm-api {api}"));
        assert!(reply["status"] == "error" && message(&reply).contains("--llm-reply-tokens"), "{reply}");
    }
}

#[test]
fn a_draft_in_thinking_tags_is_not_the_program() {
    let said = format!("{}</think>\n{}<think>{}", fenced("SELECT 1"), fenced(NORTH), fenced("SELECT 2"));
    assert_eq!(Desk::new().ask(&Server::saying(&[&said]), ONCE)["answer"]["value"], 130);
}

#[test]
fn the_cache_answers_a_request_that_was_made_before() {
    let (desk, server) = (Desk::new(), Server::saying(&[&fenced(NORTH)]));
    let cached = |flags: &str| desk.ask(&server, &format!("{ONCE} {flags}"))["tokens"]["cached"].clone();
    assert_eq!([cached(""), cached(""), cached("--llm-no-cache"), cached("--llm-model other")], [0, 1, 0, 0]);
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn flags_override_the_config_file() {
    let server = Server::saying(&[&fenced(NORTH)]);
    let config = format!("[llm]\nurl = \"{}\"\nmodel = \"filed\"\nstrategy = \"pal\"\ntemperature = 0.5\n", server.url);
    let desk = Desk::new().with("mine.toml", &config).with("bad.toml", &format!("[llm]\nkey = \"{KEY}\"\n"));
    assert_eq!(desk.run("ask orders.csv --planner llm --config mine.toml --llm-model flagged", &["total?"]).code, 0);
    let body = server.requests().remove(0).body;
    assert!(body["model"] == "flagged" && body["temperature"] == 0.5);

    let ended = desk.run("ask orders.csv --config bad.toml", &["total?"]);
    assert!(ended.code == 2 && ended.err.contains("bad.toml, line 2") && !ended.err.contains(KEY), "{}", ended.err);
    assert!(desk.run("ask orders.csv --planner llm", &["total?"]).err.contains("No language model is set"));
}
