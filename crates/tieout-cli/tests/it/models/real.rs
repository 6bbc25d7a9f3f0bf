//! Every strategy against a real `llama-server` with SmolLM2-135M-Instruct, which `scripts/setup-tests-llm.sh` fetches.
//! So small a model is seldom right: these tests show that its replies are had and handled.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::Desk;

struct Llama {
    process: Child,
    port: u16,
}

impl Llama {
    fn start() -> Llama {
        let variable = |name: &str| std::env::var_os(name).map(PathBuf::from);
        let cache = variable("XDG_CACHE_HOME").or(variable("HOME").map(|home| home.join(".cache"))).unwrap();
        let folder = variable("TIEOUT_TEST_LLM").unwrap_or(cache.join("tieout-tests/llm"));
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = Command::new(folder.join("llama-server"));
        command.arg("--model").arg(folder.join("model.gguf")).args([
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
        ]);
        command
            .args(["--threads", "1", "--parallel", "1", "--ctx-size", "2048"])
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let process = command.spawn().expect("llama-server is missing: run scripts/setup-tests-llm.sh");
        let mut llama = Llama { process, port };
        let mut log = BufReader::new(llama.process.stderr.take().unwrap()).split(b'\n').map_while(Result::ok);
        let is_ready = log.any(|line| String::from_utf8_lossy(&line).contains("model loaded"));
        assert!(is_ready, "llama-server did not load its model: run scripts/setup-tests-llm.sh");
        std::thread::spawn(move || log.count());
        llama
    }
}

impl Drop for Llama {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn every_strategy_runs_against_a_real_server() {
    let llama = Llama::start();
    // This is the practice question over other figures, so copying the exemplar is enough.
    let turn = json!({"q": "What share of the 2024 amount came from North?", "expect": 0.25});
    let desk = Desk::new().with("set.jsonl", &json!({"sources": ["orders.csv"], "turns": [turn]}).to_string());
    let run = |flags: &str| -> Vec<Value> {
        let model =
            format!("--planner llm --llm-url http://127.0.0.1:{}/v1 --llm-temperature 0 --llm-timeout 900", llama.port);
        let lines = desk.run(&format!("eval set.jsonl --json {model} --llm-repairs 0 {flags}"), &[]).lines();
        let reply = &lines[0]["reply"];
        assert!(
            reply["tokens"]["input"].as_u64() > Some(50) && reply["tokens"]["output"].as_u64() > Some(0),
            "{flags}: {reply}"
        );
        let is_own_fault =
            |said: &str| said.starts_with("The model gave no usable answer") || said.contains("was cut off");
        assert!(reply["status"] != "error" || is_own_fault(super::message(reply)), "{flags}: {reply}");
        lines
    };
    for flags in ["--strategy arc", "--strategy arc --llm-api anthropic --judge binary"] {
        let lines = run(&format!("{flags} --llm-reply-tokens 90"));
        assert_eq!(lines[0]["verdict"], "right", "{flags}: {}", lines[0]);
    }
    let programs = ["retrieve", "extract", "retrieve-extract", "pal", "react"].map(|name| (name, 90));
    let short =
        ["program-original", "program-normal", "retrieve+program-normal", "zero-shot", "few-shot", "answer-only"];
    for (strategy, cap) in
        programs.into_iter().chain(short.map(|name| (name, 30))).chain([("zero-shot-cot", 60), ("few-shot-cot", 60)])
    {
        run(&format!("--strategy {strategy} --llm-reply-tokens {cap}"));
    }
    let judged = run("--strategy few-shot --llm-decline classify-first --judge score --llm-reply-tokens 30");
    assert_eq!(judged[2]["judge"]["turns"], 1);
}
