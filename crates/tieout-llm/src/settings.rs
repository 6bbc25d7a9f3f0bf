//! Which model to ask, and how.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;
use serde::de::IntoDeserializer;

/// A language model, and how to use it. The fields are the keys of `[llm]` in the config file.
///
/// Its key comes from `OPENAI_API_KEY`, `ANTHROPIC_API_KEY` or `OLLAMA_API_KEY`.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Model {
    /// The protocol that the server speaks.
    pub api: Api,
    /// The base, such as `http://127.0.0.1:8080/v1`. Unless set, that of the API's maker, or a local Ollama.
    pub url: Option<String>,
    /// The server's name for the model.
    pub model: Option<String>,
    /// How much of the data is sent.
    pub share: Share,
    /// Such as `arc`, `pal`, `react` or `retrieve-extract`.
    pub strategy: String,
    /// When the model may say that the data cannot answer.
    pub decline: Decline,
    /// The automatic planner asks the model when the built-in one is less confident than this.
    pub below: f64,
    /// How many programs the model writes for one question. They must agree.
    pub samples: u32,
    /// How many times a program that fails goes back to the model.
    pub repairs: u32,
    /// The budget for a prompt.
    pub prompt_tokens: u32,
    /// The cap on a reply, with any thinking.
    pub reply_tokens: u32,
    /// Sent only if set, since several hosted models reject it.
    pub temperature: Option<f64>,
    /// The seconds to wait for one reply.
    pub timeout: u64,
    /// Whether replies are kept on disk, so that no request is paid for twice.
    pub cache: bool,
    /// Where they are kept. Unless set, `tieout/replies` in the user's cache folder.
    pub cache_folder: Option<PathBuf>,
    /// Whether every request and reply is printed to standard error.
    pub trace: bool,
}

impl Default for Model {
    fn default() -> Model {
        Model {
            api: Api::OpenAi,
            url: None,
            model: None,
            share: Share::Samples,
            strategy: "arc".into(),
            decline: Decline::WhileAnswering,
            below: 0.8,
            samples: 1,
            repairs: 5,
            prompt_tokens: 6000,
            reply_tokens: 2000,
            temperature: None,
            timeout: 120,
            cache: true,
            cache_folder: None,
            trace: false,
        }
    }
}

/// The URL is left out, as it may hold a password.
impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("api", &self.api).field("model", &self.model).finish_non_exhaustive()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConfigFile {
    version: Option<u32>,
    #[serde(default)]
    llm: Model,
}

impl Model {
    /// Reads a config file, or else `tieout/config.toml` in the user's config folder if that exists.
    ///
    /// # Errors
    ///
    /// A message, if the file is unreadable or malformed.
    pub fn from_config(path: Option<&Path>) -> Result<Model, String> {
        let usual = || Some(dirs::config_dir()?.join("tieout/config.toml")).filter(|path| path.exists());
        let Some(path) = path.map(Path::to_path_buf).or_else(usual) else { return Ok(Model::default()) };
        let text = std::fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        // The parser's own message would print the line, which may hold a key.
        let file: ConfigFile = toml::from_str(&text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            format!(
                "{}, line {}: {}",
                path.display(),
                1 + before.filter(|&byte| byte == b'\n').count(),
                error.message()
            )
        })?;
        match file.version {
            None | Some(1) => Ok(file.llm),
            Some(version) => Err(format!("{}: version {version} needs a newer tieout", path.display())),
        }
    }

    /// Whether a server or a model is named. If not, nothing is ever sent.
    pub fn is_set(&self) -> bool {
        self.url.is_some() || self.model.is_some()
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let rules = [
            ((0.0..=1.0).contains(&self.below), "below must be from 0 to 1"),
            ((1..=20).contains(&self.samples), "samples must be from 1 to 20"),
            (self.repairs <= 20, "repairs must be at most 20"),
            (self.prompt_tokens >= 500, "prompt-tokens must be at least 500"),
            (self.reply_tokens > 0, "reply-tokens must be at least 1"),
            ((1..=1_000_000).contains(&self.timeout), "timeout must be from 1 to 1000000 seconds"),
            (self.temperature.is_none_or(|heat| (0.0..=2.0).contains(&heat)), "temperature must be from 0 to 2"),
        ];
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err(format!("The model's setting {rule}")))
    }
}

/// The protocol of a model's server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Api {
    /// Chat completions, as OpenAI, llama.cpp, vLLM and most others serve them.
    OpenAi,
    /// Anthropic's messages.
    Anthropic,
    /// Ollama's own chat, in which the size of the context can be set.
    Ollama,
}

/// How much of the data a model sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Share {
    /// Names, types, roles and units. No value, and no result.
    Schema,
    /// Also ranges, common values, a few rows, what the question refers to, and results.
    Samples,
    /// Also small tables whole.
    Tables,
}

/// When a model may say that the data cannot answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Decline {
    /// In place of its program.
    WhileAnswering,
    /// In a request of its own, before it is asked for a program.
    ClassifyFirst,
}

macro_rules! parse_by_name {
    ($($choice:ty),*) => {$(
        impl FromStr for $choice {
            type Err = serde::de::value::Error;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                Self::deserialize(name.into_deserializer())
            }
        }
    )*};
}

parse_by_name!(Api, Share, Decline);
