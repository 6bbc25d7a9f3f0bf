//! The model planner, through the command: against scripted servers, and against a real `llama-server`.

mod cascade;
mod evaluation;
mod generation;
mod history;
mod prompts;
mod providers;
mod real;
mod server;
mod strategies;
mod trust;

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use self::server::Server;

const ORDERS: &str = "region,year,amount\nNorth,2023,100\nSouth,2023,70\nNorth,2024,30\nSouth,2024,90\n";
const NORTH: &str = "SELECT SUM(amount) FROM orders WHERE region = 'North'";
const KEY: &str = "not-a-real-key-4711";

fn fenced(sql: &str) -> String {
    format!("```sql\n{sql}\n```")
}

/// A folder with `orders.csv`, which is also the home of the command, so that it has its own cache and config.
struct Desk(TempDir);

struct Ended {
    code: i32,
    out: String,
    err: String,
}

impl Ended {
    fn lines(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{line}\n{}", self.err)))
            .collect()
    }

    fn last(&self) -> Value {
        self.lines().pop().unwrap_or_else(|| panic!("nothing was printed: {}", self.err))
    }
}

impl Desk {
    fn new() -> Desk {
        Desk(tempfile::tempdir().unwrap()).with("orders.csv", ORDERS)
    }

    fn with(self, name: &str, text: &str) -> Desk {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    /// Runs the command with these words, and each question as a `-q`.
    fn run(&self, words: &str, questions: &[&str]) -> Ended {
        self.run_typing("", words, questions)
    }

    fn run_typing(&self, typed: &str, words: &str, questions: &[&str]) -> Ended {
        let keyboard = self.0.path().join(".typed");
        std::fs::write(&keyboard, typed).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_tieout"));
        command
            .current_dir(self.0.path())
            .args(words.split_whitespace())
            .args(questions.iter().flat_map(|q| ["-q", q]));
        command.env("HOME", self.0.path()).env_remove("XDG_CACHE_HOME").env_remove("XDG_CONFIG_HOME");
        command.envs(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OLLAMA_API_KEY"].map(|name| (name, KEY)));
        let output = command.stdin(std::fs::File::open(keyboard).unwrap()).output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Ended { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    /// The model planner's reply to one question about `orders.csv`.
    fn ask(&self, server: &Server, flags: &str) -> Value {
        self.run(
            &format!("ask orders.csv --json --planner llm --llm-url {} {flags}", server.url),
            &["total for North?"],
        )
        .last()
    }
}

fn has_note(reply: &Value, part: &str) -> bool {
    reply["notes"].as_array().unwrap().iter().any(|note| note.as_str().unwrap().contains(part))
}

fn message(reply: &Value) -> &str {
    reply["reason"]["message"].as_str().unwrap_or_else(|| panic!("no reason in {reply}"))
}
