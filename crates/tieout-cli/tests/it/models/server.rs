//! A loopback server that gives scripted replies, and keeps the requests.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

#[derive(Clone)]
pub enum Canned {
    /// The model's words, in the form of the API that was called.
    Says(String),
    CutOff(String),
    /// A status, header lines and a body.
    Raw(u16, &'static str, String),
    /// No reply, until the client hangs up.
    Silence,
}

#[derive(Clone)]
pub struct Request {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: Value,
}

impl Request {
    pub fn last_message(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Gives these replies in turn, and then the last again and again.
    pub fn scripted(script: impl IntoIterator<Item = Canned>) -> Server {
        let script: Vec<Canned> = script.into_iter().collect();
        Server::new(move |count, _| script[count.min(script.len() - 1)].clone())
    }

    pub fn saying(replies: &[&str]) -> Server {
        Server::scripted(replies.iter().map(|reply| Canned::Says(reply.to_string())))
    }

    /// As `saying`, after a first reply to ARC's practice question.
    pub fn after_practice(replies: &[&str]) -> Server {
        Server::saying(&[&["I cannot."], replies].concat())
    }

    /// `reply` is given the number of requests before this one.
    pub fn new(reply: impl Fn(usize, &Request) -> Canned + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { url: format!("http://{}/v1", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for (count, stream) in listener.incoming().flatten().enumerate() {
                let request = read(&stream);
                requests.lock().unwrap().push(request.clone());
                write(stream, &request, reply(count, &request));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// All that was sent.
    pub fn heard(&self) -> String {
        self.requests().iter().map(|request| request.body.to_string()).collect()
    }
}

fn read(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
    let mut body = vec![0; length];
    reader.read_exact(&mut body).unwrap();
    Request { head, body: serde_json::from_slice(&body).unwrap() }
}

fn write(mut stream: TcpStream, request: &Request, canned: Canned) {
    let (status, headers, body) = match canned {
        Canned::Says(text) => (200, "", completion(request, &text, false).to_string()),
        Canned::CutOff(text) => (200, "", completion(request, &text, true).to_string()),
        Canned::Raw(status, headers, body) => (status, headers, body),
        Canned::Silence => return drop(stream.read(&mut [0])),
    };
    let length = body.len();
    write!(stream, "HTTP/1.1 {status} X\r\n{headers}connection: close\r\ncontent-length: {length}\r\n\r\n{body}")
        .unwrap();
}

fn completion(request: &Request, text: &str, is_cut_off: bool) -> Value {
    let (message, end) = (json!({"role": "assistant", "content": text}), if is_cut_off { "length" } else { "stop" });
    if request.head.starts_with("post /v1/messages ") {
        let end = if is_cut_off { "max_tokens" } else { "end_turn" };
        json!({"content": [{"type": "text", "text": text}], "stop_reason": end, "usage": {"input_tokens": 10, "output_tokens": 3}})
    } else if request.head.starts_with("post /api/chat ") {
        json!({"message": message, "done": true, "done_reason": end, "prompt_eval_count": 10, "eval_count": 3})
    } else {
        json!({"choices": [{"message": message, "finish_reason": end}], "usage": {"prompt_tokens": 10, "completion_tokens": 3}})
    }
}
