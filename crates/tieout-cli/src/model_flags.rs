//! The flags that name a language model. Each overrides its key in the config file.

use std::path::PathBuf;

use clap::Args;
use tieout::{Api, Decline, Model, Share};

use crate::flags::share;

#[derive(Args)]
#[command(next_help_heading = "Language model (with no URL or model, nothing leaves the machine)")]
pub struct ModelFlags {
    /// The server's protocol: openai (the default), anthropic or ollama
    #[arg(long, value_name = "API")]
    llm_api: Option<Api>,
    /// The server's base, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    llm_url: Option<String>,
    /// The server's name for the model
    #[arg(long, value_name = "NAME")]
    llm_model: Option<String>,
    /// What is sent: schema, samples (the default), or tables, which sends small ones whole
    #[arg(long, value_name = "LEVEL")]
    llm_share: Option<Share>,
    /// arc (the default), pal, react, program-original, program-normal, retrieve, extract or retrieve-extract; for
    /// eval also zero-shot, zero-shot-cot, few-shot, few-shot-cot and answer-only; or a pair such as retrieve+pal
    #[arg(long, value_name = "NAME")]
    strategy: Option<String>,
    /// When the model may decline: while-answering (the default) or classify-first
    #[arg(long, value_name = "WHEN")]
    llm_decline: Option<Decline>,
    /// With --planner auto, ask the model below this confidence [default: 0.8]
    #[arg(long, value_name = "P", value_parser = share)]
    llm_below: Option<f64>,
    /// Ask for this many programs, which must agree [default: 1]
    #[arg(long, value_name = "N")]
    llm_samples: Option<u32>,
    /// How many times a failed program goes back to the model [default: 5]
    #[arg(long, value_name = "N")]
    llm_repairs: Option<u32>,
    /// The budget for a prompt [default: 6000]
    #[arg(long, value_name = "N")]
    llm_prompt_tokens: Option<u32>,
    /// The cap on a reply, with any thinking [default: 2000]
    #[arg(long, value_name = "N")]
    llm_reply_tokens: Option<u32>,
    /// Sent only if given
    #[arg(long, value_name = "T")]
    llm_temperature: Option<f64>,
    /// How long to wait for one reply [default: 120]
    #[arg(long, value_name = "SECONDS")]
    llm_timeout: Option<u64>,
    /// Where replies are kept [default: tieout/replies in your cache folder]
    #[arg(long, value_name = "FOLDER")]
    llm_cache_folder: Option<PathBuf>,
    /// Neither reuse nor keep replies
    #[arg(long)]
    llm_no_cache: bool,
    /// Print every request and reply to standard error
    #[arg(long)]
    llm_trace: bool,
    /// A file with these settings under [llm] [default: tieout/config.toml in your config folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ModelFlags {
    pub fn model(&self) -> Result<Model, String> {
        let mut model = Model::from_config(self.config.as_deref())?;
        // The file's URL belongs to the file's API, and must not be sent another API's key.
        if self.llm_api.is_some_and(|api| api != model.api) {
            model.url = None;
        }
        model.api = self.llm_api.unwrap_or(model.api);
        model.url = self.llm_url.clone().or(model.url);
        model.model = self.llm_model.clone().or(model.model);
        model.share = self.llm_share.unwrap_or(model.share);
        model.strategy = self.strategy.clone().unwrap_or(model.strategy);
        model.decline = self.llm_decline.unwrap_or(model.decline);
        model.below = self.llm_below.unwrap_or(model.below);
        model.samples = self.llm_samples.unwrap_or(model.samples);
        model.repairs = self.llm_repairs.unwrap_or(model.repairs);
        model.prompt_tokens = self.llm_prompt_tokens.unwrap_or(model.prompt_tokens);
        model.reply_tokens = self.llm_reply_tokens.unwrap_or(model.reply_tokens);
        model.temperature = self.llm_temperature.or(model.temperature);
        model.timeout = self.llm_timeout.unwrap_or(model.timeout);
        model.cache_folder = self.llm_cache_folder.clone().or(model.cache_folder);
        model.cache &= !self.llm_no_cache;
        model.trace |= self.llm_trace;
        Ok(model)
    }

    /// Whether a flag shows that the user expects a model to answer.
    pub fn expects_a_model(&self) -> bool {
        self.llm_api.is_some() || self.strategy.is_some()
    }
}
