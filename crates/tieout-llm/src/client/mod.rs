//! Sends a chat to a server, with time-outs, bounded retries and a cache.

mod cache;
mod dialect;

use std::ops::AddAssign;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ureq::http::HeaderMap;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};
use url::{Host, Url};

use self::cache::Cache;
use crate::{Model, ModelError};

const MOST_RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(25);
const LONGEST_ERROR: usize = 300;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Message {
    pub role: &'static str,
    pub content: String,
}

impl Message {
    pub(crate) fn system(content: impl Into<String>) -> Message {
        Message { role: "system", content: content.into() }
    }

    pub(crate) fn user(content: impl Into<String>) -> Message {
        Message { role: "user", content: content.into() }
    }

    pub(crate) fn assistant(content: impl Into<String>) -> Message {
        Message { role: "assistant", content: content.into() }
    }

    /// A chat as people read it.
    pub fn printed(messages: &[Message]) -> String {
        messages.iter().map(|message| format!("=== {} ===\n{}\n", message.role, message.content)).collect()
    }
}

/// What a model was asked for, as its server counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tokens {
    /// The tokens of the prompts.
    pub input: u64,
    /// The tokens of the replies.
    pub output: u64,
    /// The requests that had a reply.
    pub requests: u64,
    /// How many of those the cache answered. Their tokens are counted, though they cost nothing.
    pub cached: u64,
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Tokens) {
        self.input += other.input;
        self.output += other.output;
        self.requests += other.requests;
        self.cached += other.cached;
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    /// Without any thinking.
    pub text: String,
    pub cut_off: bool,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

pub struct Request<'a> {
    pub messages: &'a [Message],
    /// Tells apart samples and tries that send the same messages, so that the cache does not merge them.
    pub draw: (u32, u32),
}

struct Response {
    status: u16,
    retry_after: Option<Duration>,
    body: String,
}

pub struct Client {
    model: Model,
    endpoint: Url,
    key: Option<String>,
    agent: ureq::Agent,
    cache: Option<Cache>,
    /// OpenAI's reasoning models reject `max_tokens`, and some other servers read nothing else.
    caps_completion: AtomicBool,
}

impl Client {
    pub fn new(model: &Model) -> Result<Client, String> {
        let endpoint = dialect::endpoint(model)?;
        let key = std::env::var(dialect::key_variable(model.api)).ok().map(|key| key.trim().to_string());
        let tls = TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier);
        let mut config = (ureq::Agent::config_builder().tls_config(tls.build()).http_status_as_error(false))
            // A redirect would take the key and the data to a server that the user did not name.
            .max_redirects(0)
            .timeout_global(Some(Duration::from_secs(model.timeout)));
        if is_local(&endpoint) {
            config = config.proxy(None);
        }
        Ok(Client {
            model: model.clone(),
            key: key.filter(|key| !key.is_empty()),
            agent: config.build().into(),
            cache: Cache::of(model),
            caps_completion: (endpoint.host_str() == Some("api.openai.com")).into(),
            endpoint,
        })
    }

    /// The reply that the cache holds, if any.
    pub fn recall(&self, request: &Request) -> Option<Completion> {
        self.cache.as_ref()?.get(&self.identity(request))
    }

    pub fn complete(
        &self,
        request: &Request,
        tokens: &mut Tokens,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Completion, ModelError> {
        if self.model.trace {
            eprint!("{}", without_controls(&Message::printed(request.messages)));
        }
        let recalled = self.recall(request);
        let cached = recalled.is_some();
        let completion = recalled.map_or_else(|| self.fetch(request.messages, is_cancelled), Ok)?;
        if let Some(cache) = self.cache.as_ref().filter(|_| !cached && !completion.text.is_empty()) {
            cache.put(&self.identity(request), &completion);
        }
        if self.model.trace {
            eprintln!("=== reply ===\n{}\n", without_controls(&completion.text));
        }
        let (input, output) = (completion.input_tokens, completion.output_tokens);
        *tokens += Tokens { input, output, requests: 1, cached: cached.into() };
        Ok(completion)
    }

    fn identity(&self, request: &Request) -> String {
        format!("{} {:?} {}", self.endpoint, request.draw, dialect::body(&self.model, request.messages, false))
    }

    fn fetch(&self, messages: &[Message], is_cancelled: &dyn Fn() -> bool) -> Result<Completion, ModelError> {
        let mut retries = 0;
        loop {
            let caps_completion = self.caps_completion.load(Ordering::Relaxed);
            let sent = self.send(&dialect::body(&self.model, messages, caps_completion), is_cancelled)?;
            let (failure, pause) = match sent {
                Ok(response) if (200..300).contains(&response.status) => return self.completion(&response.body),
                Ok(Response { status: 400, body, .. })
                    if !caps_completion && body.contains("max_completion_tokens") =>
                {
                    self.caps_completion.store(true, Ordering::Relaxed);
                    continue;
                }
                Ok(response) if !is_passing(&response) => return Err(self.refused(&response)),
                Ok(response) => (self.refused(&response), response.retry_after),
                Err(ureq::Error::Timeout(_)) => {
                    let seconds = self.model.timeout;
                    return Err(self.failed(&format!("gave no reply in {seconds} s. Allow more with --llm-timeout")));
                }
                Err(error) => (self.failed(&format!("cannot be reached: {error}")), None),
            };
            let pause = pause.unwrap_or(FIRST_PAUSE * (1 << retries));
            retries += 1;
            if retries > MOST_RETRIES || pause > LONGEST_PAUSE {
                return Err(failure);
            }
            let started = Instant::now();
            while started.elapsed() < pause {
                check(is_cancelled)?;
                std::thread::sleep(POLL);
            }
        }
    }

    /// Waits beside the request rather than in it, so that the user can stop the turn.
    fn send(&self, body: &Value, is_cancelled: &dyn Fn() -> bool) -> Result<Result<Response, ureq::Error>, ModelError> {
        let mut request = self.agent.post(self.endpoint.as_str()).content_type("application/json");
        for (name, value) in dialect::headers(self.model.api, self.key.as_deref()) {
            request = request.header(name, value);
        }
        let (body, (sender, receiver)) = (body.to_string(), mpsc::channel());
        std::thread::spawn(move || {
            let response = request.send(&body).and_then(|mut response| {
                let (status, retry_after) = (response.status().as_u16(), retry_after(response.headers()));
                Ok(Response { status, retry_after, body: response.body_mut().read_to_string()? })
            });
            sender.send(response).is_ok()
        });
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(response) => return Ok(response),
                Err(RecvTimeoutError::Timeout) => check(is_cancelled)?,
                Err(RecvTimeoutError::Disconnected) => return Err(self.failed("cannot be reached")),
            }
        }
    }

    fn completion(&self, body: &str) -> Result<Completion, ModelError> {
        let reply = serde_json::from_str(body).unwrap_or_default();
        dialect::completion(self.model.api, &reply).map_err(|problem| self.failed(&self.quoted(&problem)))
    }

    fn refused(&self, response: &Response) -> ModelError {
        let said = self.quoted(&dialect::error_message(&response.body));
        let fix = match response.status {
            401 | 403 => format!(". Check {}", dialect::key_variable(self.model.api)),
            300..=399 | 404 => ". Check --llm-api, --llm-url and --llm-model".into(),
            _ => String::new(),
        };
        match self.failed(&format!("replied {}: {}{fix}", response.status, said.trim_end_matches('.'))) {
            ModelError::Failed(message) if dialect::is_too_long(&response.body) => ModelError::TooLong(message),
            other => other,
        }
    }

    /// A server's own words, which may repeat the key.
    fn quoted(&self, said: &str) -> String {
        let said = self.key.iter().fold(said.to_string(), |said, key| said.replace(key, "[key]"));
        said.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_ERROR).collect()
    }

    fn failed(&self, problem: &str) -> ModelError {
        ModelError::Failed(format!("The model at {} {problem}", self.endpoint.origin().ascii_serialization()))
    }
}

fn check(is_cancelled: &dyn Fn() -> bool) -> Result<(), ModelError> {
    if is_cancelled() { Err(ModelError::Limit("the request was stopped".into())) } else { Ok(()) }
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Whether the same request may succeed later.
fn is_passing(response: &Response) -> bool {
    matches!(response.status, 408 | 409 | 429 | 500..)
        && !response.body.contains("insufficient_quota")
        && !dialect::is_too_long(&response.body)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name: &str, unit: f64| Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? * unit).ok();
    let date = || httpdate::parse_http_date(text("retry-after")?).ok();
    let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
    number("retry-after-ms", 1e-3).or_else(|| number("retry-after", 1.0)).or_else(|| date().map(until))
}

fn without_controls(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}
