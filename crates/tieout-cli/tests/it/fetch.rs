//! `tieout fetch sec`, against a loopback server that has the SEC's paths.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tempfile::TempDir;

const AGENT: &str = "Jane Doe jane@example.com";

/// A server, the requests that it has heard, and a folder to fetch into.
struct Mirror {
    url: String,
    heard: Arc<Mutex<Vec<String>>>,
    folder: TempDir,
}

fn document(path: &str) -> Option<Value> {
    let revenue = json!({"start": "2023-01-01", "end": "2023-12-31", "val": 500, "accn": "a-1", "form": "10-K", "filed": "2024-02-01"});
    Some(match path {
        "/files/company_tickers.json" => json!({"0": {"cik_str": 7, "ticker": "BLT-B", "title": "Bolt Inc"}}),
        "/api/xbrl/companyfacts/CIK0000000007.json" => {
            json!({"cik": 7, "entityName": "Bolt Inc", "facts": {"us-gaap": {"Revenues": {"units": {"USD": [revenue]}}}}})
        }
        "/submissions/CIK0000000007.json" => {
            json!({"cik": "7", "entityType": "operating", "sicDescription": "", "name": "Bolt Inc", "tickers": ["BLT"]})
        }
        _ => return None,
    })
}

impl Mirror {
    /// `fault` may give another status and body for the request with this number.
    fn new(fault: fn(usize) -> Option<(u16, &'static str)>) -> Mirror {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mirror = Mirror { url, heard: Arc::default(), folder: tempfile::tempdir().unwrap() };
        let heard = mirror.heard.clone();
        std::thread::spawn(move || {
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let (mut reader, mut head) = (BufReader::new(&stream), String::new());
                while reader.read_line(&mut head).unwrap() > 2 {}
                let found = document(head.split(' ').nth(1).unwrap()).map(|json| (200, json.to_string()));
                let faulty = fault(number).map(|(status, body)| (status, body.into()));
                let (status, body) = faulty.or(found).unwrap_or((404, String::new()));
                heard.lock().unwrap().push(head);
                let headers = format!("retry-after: 0\r\nconnection: close\r\ncontent-length: {}", body.len());
                write!(stream, "HTTP/1.1 {status} X\r\n{headers}\r\n\r\n{body}").unwrap();
            }
        });
        mirror
    }

    fn fetch(&self, agent: &str, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tieout"));
        command.args(["fetch", "sec", "--url", &self.url, "--to"]).arg(self.folder.path()).args(arguments);
        command.env("TIEOUT_SEC_USER_AGENT", agent).output().unwrap()
    }

    fn heard(&self) -> Vec<String> {
        self.heard.lock().unwrap().clone()
    }

    fn answer(&self, question: &str) -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tieout"));
        let output = command.arg("ask").arg(self.folder.path()).args(["-q", question, "--json"]).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["answer"]["value"].take()
    }
}

fn assert_fails(output: Output, words: &str) {
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && output.stdout.is_empty() && message.contains(words), "{message}");
}

#[test]
fn fetched_files_answer_questions_and_are_kept() {
    let mirror = Mirror::new(|_| None);
    let printed = mirror.fetch(AGENT, &["blt.b", "7"]).stdout;
    assert_eq!(printed.lines().filter(|path| std::fs::exists(path.as_ref().unwrap()).unwrap()).count(), 2);
    assert_eq!(mirror.answer("BLT revenue in 2023"), 500);
    assert!(mirror.heard().iter().all(|head| head.contains(&format!("user-agent: {AGENT}\r\n"))));
    assert_eq!((mirror.fetch(AGENT, &["BLT-B"]).stdout, mirror.heard().len()), (printed, 3));
    mirror.fetch(AGENT, &["CIK0000000007", "--refresh"]);
    assert_eq!(mirror.heard().len(), 5);
}

#[test]
fn nothing_is_sent_without_a_declared_user_agent() {
    let mirror = Mirror::new(|_| None);
    assert_fails(mirror.fetch("", &["7"]), "TIEOUT_SEC_USER_AGENT");
    assert_fails(mirror.fetch("jane@example.com\r\nx-other: 1", &["7"]), "one line");
    assert!(mirror.heard().is_empty());
}

#[test]
fn an_unknown_company_fails_the_whole_fetch() {
    let mirror = Mirror::new(|_| None);
    assert_fails(mirror.fetch(AGENT, &["7", "../NOPE"]), "no ticker ../NOPE");
    assert_fails(mirror.fetch(AGENT, &["7", "8"]), "CIK0000000008.json: there is no such file");
}

#[test]
fn a_busy_server_is_asked_again_but_a_refusal_is_final() {
    let busy = Mirror::new(|number| (number < 2).then_some((429, "")));
    assert_eq!((busy.fetch(AGENT, &["7"]).status.code(), busy.heard().len()), (Some(0), 4));
    let refusing = Mirror::new(|_| Some((403, "")));
    assert_fails(refusing.fetch(AGENT, &["7"]), "refused");
    assert_eq!(refusing.heard().len(), 1);
}

#[test]
fn a_bad_reply_leaves_the_kept_file_as_it_was() {
    let mirror = Mirror::new(|number| (number == 2).then_some((200, "<html>Down for maintenance</html>")));
    mirror.fetch(AGENT, &["7"]);
    assert_fails(mirror.fetch(AGENT, &["7", "--refresh"]), "not the SEC's JSON");
    assert_eq!(mirror.answer("revenue in 2023"), 500);
}
