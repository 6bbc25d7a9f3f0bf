//! How each API spells a request and a reply.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use url::Url;

use super::{Completion, Message};
use crate::{Api, Model};

pub fn key_variable(api: Api) -> &'static str {
    match api {
        Api::OpenAi => "OPENAI_API_KEY",
        Api::Anthropic => "ANTHROPIC_API_KEY",
        Api::Ollama => "OLLAMA_API_KEY",
    }
}

/// Where chats go. The base may be given with or without its `/v1`.
pub fn endpoint(model: &Model) -> Result<Url, String> {
    let (usual, route) = match model.api {
        Api::OpenAi => ("https://api.openai.com", "/chat/completions"),
        Api::Anthropic => ("https://api.anthropic.com", "/v1/messages"),
        Api::Ollama => ("http://127.0.0.1:11434", "/api/chat"),
    };
    let url = Url::parse(model.url.as_deref().unwrap_or(usual)).ok().filter(|url| url.scheme().starts_with("http"));
    let mut url = url.ok_or("The model's URL is malformed. Give a base such as http://127.0.0.1:8080/v1")?;
    let base = url.path().trim_end_matches('/').trim_end_matches(route);
    let base = match model.api {
        Api::OpenAi if base.is_empty() => "/v1",
        Api::OpenAi => base,
        Api::Anthropic => base.trim_end_matches("/v1"),
        Api::Ollama => base.trim_end_matches("/v1").trim_end_matches("/api"),
    };
    url.set_path(&format!("{base}{route}"));
    Ok(url)
}

pub fn headers(api: Api, key: Option<&str>) -> Vec<(&'static str, String)> {
    if api != Api::Anthropic {
        return key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect();
    }
    [("anthropic-version", "2023-06-01".into())].into_iter().chain(key.map(|key| ("x-api-key", key.into()))).collect()
}

pub fn body(model: &Model, messages: &[Message], caps_completion: bool) -> Value {
    let mut body = json!({"model": model.model.as_deref().unwrap_or("default"), "messages": messages, "stream": false});
    match model.api {
        Api::OpenAi if caps_completion => body["max_completion_tokens"] = model.reply_tokens.into(),
        Api::OpenAi => body["max_tokens"] = model.reply_tokens.into(),
        Api::Anthropic => {
            body["max_tokens"] = model.reply_tokens.into();
            if let [Message { role: "system", content }, rest @ ..] = messages {
                (body["system"], body["messages"]) = (json!(content), json!(rest));
            }
        }
        // Ollama would otherwise cut the prompt to 4,096 tokens in silence. A repair holds an earlier reply.
        Api::Ollama => {
            let context = u64::from(model.prompt_tokens) + 2 * u64::from(model.reply_tokens) + 256;
            body["options"] = json!({"num_ctx": context, "num_predict": model.reply_tokens});
            body["truncate"] = false.into();
        }
    }
    if let Some(temperature) = model.temperature {
        let options = if model.api == Api::Ollama { &mut body["options"] } else { &mut body };
        options["temperature"] = temperature.into();
    }
    body
}

pub fn completion(api: Api, reply: &Value) -> Result<Completion, String> {
    let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
    let (message, end, input, output) = match api {
        Api::OpenAi => {
            (&choice["message"], &choice["finish_reason"], &usage["prompt_tokens"], &usage["completion_tokens"])
        }
        Api::Anthropic => (reply, &reply["stop_reason"], &usage["input_tokens"], &usage["output_tokens"]),
        Api::Ollama => (&reply["message"], &reply["done_reason"], &reply["prompt_eval_count"], &reply["eval_count"]),
    };
    if !reply["error"].is_null() {
        return Err(format!("replied with an error: {}", error_message(&reply.to_string())));
    }
    let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    if let Some(refusal) = refusal.or(end.as_str().filter(|end| matches!(*end, "refusal" | "content_filter"))) {
        return Err(format!("refused the request: {refusal}"));
    }
    if !message.is_object() || api == Api::Anthropic && !message["content"].is_array() {
        return Err("replied in another form than its API's. Check --llm-api and --llm-url".into());
    }
    let reused = ["cache_read_input_tokens", "cache_creation_input_tokens"].map(|part| usage[part].as_u64());
    Ok(Completion {
        text: said(message),
        cut_off: matches!(end.as_str(), Some("length" | "max_tokens" | "model_context_window_exceeded"))
            || reply["done"] == false,
        input_tokens: input.as_u64().into_iter().chain(reused.into_iter().flatten()).sum(),
        output_tokens: output.as_u64().unwrap_or(0),
    })
}

/// What the model said after thinking. Some servers file the whole of a reply as thinking: then it is that.
fn said(message: &Value) -> String {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)<(/?)(?:think|thinking|reasoning|thought)>").expect("a valid pattern"));
    let blocks = |field: &str| -> String {
        message["content"].as_array().into_iter().flatten().filter_map(|block| block[field].as_str()).collect()
    };
    let content = message["content"].as_str().map_or_else(|| blocks("text"), String::from);
    let thinking_ends = TAG.captures_iter(&content).filter(|tag| !tag[1].is_empty()).filter_map(|tag| tag.get(0));
    let after = &content[thinking_ends.last().map_or(0, |tag| tag.end())..];
    let spoken = TAG.split(after).next().unwrap_or_default();
    let fields =
        ["thinking", "reasoning", "reasoning_content"].map(|field| message[field].as_str().unwrap_or_default());
    let texts = [spoken, &TAG.replace_all(&content, "\n"), &fields.concat(), &blocks("thinking")];
    texts.iter().map(|text| text.trim()).find(|text| !text.is_empty()).unwrap_or_default().into()
}

pub fn error_message(body: &str) -> String {
    let reply: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [&reply["error"]["message"], &reply["error"], &reply["message"]];
    places.iter().find_map(|place| place.as_str()).unwrap_or(body).into()
}

pub fn is_too_long(body: &str) -> bool {
    let signs =
        ["context_length_exceeded", "exceed_context_size", "context length", "context size", "prompt is too long"];
    signs.iter().any(|sign| body.contains(sign))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_is_understood_with_or_without_its_version() {
        for (api, base, path) in [
            (Api::OpenAi, "http://host", "/v1/chat/completions"),
            (Api::OpenAi, "http://host/beta/openai/", "/beta/openai/chat/completions"),
            (Api::OpenAi, "http://host/v1/chat/completions", "/v1/chat/completions"),
            (Api::Anthropic, "http://host/v1", "/v1/messages"),
            (Api::Anthropic, "http://host", "/v1/messages"),
            (Api::Ollama, "http://host/v1", "/api/chat"),
        ] {
            assert_eq!(endpoint(&Model { api, url: Some(base.into()), ..Model::default() }).unwrap().path(), path);
        }
        assert!(endpoint(&Model { url: Some("localhost:8080".into()), ..Model::default() }).is_err());
    }

    #[test]
    fn thinking_is_set_aside_wherever_it_arrives() {
        for message in [
            json!({"content": "<think>draft</think> final"}),
            json!({"content": "draft</think>\nfinal"}),
            json!({"content": "final <think>draft"}),
            json!({"content": "<think>final"}),
            json!({"content": "final", "reasoning": "draft"}),
            json!({"content": null, "reasoning_content": "final"}),
            json!({"content": [{"type": "thinking", "thinking": "draft"}, {"type": "text", "text": "final"}]}),
        ] {
            assert_eq!(said(&message), "final", "{message}");
        }
    }
}
