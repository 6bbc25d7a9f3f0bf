//! Finds a page's infobox, and turns its wikitext into plain values.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value as Json};
use tieout_core::header_words;

const DEEPEST: usize = 16;
/// Templates that print none of their arguments.
const SILENT: [&str; 12] = [
    "efn",
    "sfn",
    "refn",
    "cite",
    "citation",
    "cn",
    "flagicon",
    "increase",
    "decrease",
    "steady",
    "small note",
    "update",
];
const LISTS: [&str; 7] = ["plainlist", "plain list", "flatlist", "ubl", "unbulleted list", "hlist", "bulleted list"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The fields of the first infobox that say anything.
pub(super) fn infobox(page: &str) -> Option<Map<String, Json>> {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\{\{\s*infobox"));
    static HIDDEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?is)<!--.*?-->|<ref[^>]*/>|<ref[^>]*>.*?</ref>"));
    let visible = HIDDEN.replace_all(page, "");
    let (body, _) = enclosed(&visible[START.find(&visible)?.start()..])?;
    let field = |argument: &str| {
        let (name, written) = argument.split_once('=')?;
        Some((name.trim().to_string(), value(written.trim()))).filter(|(name, value)| !name.is_empty() && *value != "")
    };
    Some(arguments(body).into_iter().skip(1).filter_map(field).collect())
}

/// What stands between the brackets that a text opens with, and what follows them.
fn enclosed(text: &str) -> Option<(&str, &str)> {
    let (open, close) = if text.starts_with("{{") { (b"{{", b"}}") } else { (b"[[", b"]]") };
    let (bytes, mut depth, mut at) = (text.as_bytes(), 0, 0);
    while at < bytes.len() {
        let step = if bytes[at..].starts_with(open) { 1 } else { -i32::from(bytes[at..].starts_with(close)) };
        at += if step == 0 { 1 } else { 2 };
        depth += step;
        if depth == 0 {
            return Some((text.get(2..at.checked_sub(2)?)?, text.get(at..)?));
        }
    }
    None
}

/// Splits at the bars that no template or link encloses.
fn arguments(body: &str) -> Vec<&str> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0usize, 0);
    for (at, byte) in body.bytes().enumerate() {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            b'|' if depth == 0 => parts.push(&body[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
    }
    parts.push(&body[start..]);
    parts
}

fn value(written: &str) -> Json {
    labelled_items(written).map_or_else(|| tidy(&plain(written, 0)).into(), Json::from)
}

/// A run of kindred templates is a list: `{{MedalGold|2008 Beijing|Team}}` is `Medal Gold: 2008 Beijing Team`.
fn labelled_items(written: &str) -> Option<Vec<String>> {
    let (mut rest, mut items) = (written, Vec::new());
    while !rest.is_empty() {
        let (body, after) = enclosed(rest).filter(|_| rest.starts_with("{{"))?;
        let parts = arguments(body);
        let texts: Vec<String> = parts[1..].iter().map(|part| tidy(&plain(part, 1))).collect();
        items.push((header_words(parts[0]), texts.join(" ")));
        rest = after.trim_start();
    }
    let family = items.first()?.0.first()?;
    let is_list = items.len() > 1 && items.iter().all(|(words, _)| words.len() > 1 && words[0] == *family);
    is_list.then(|| {
        items
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(words, text)| format!("{}: {text}", titled(words)))
            .collect()
    })
}

fn titled(words: &[String]) -> String {
    let capitalised = |word: &String| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    words.iter().map(capitalised).collect::<Vec<_>>().join(" ")
}

fn plain(written: &str, depth: usize) -> String {
    let (mut text, mut rest) = (String::new(), written);
    while let Some(start) = [rest.find("{{"), rest.find("[[")].into_iter().flatten().min() {
        let Some((body, after)) = enclosed(&rest[start..]).filter(|_| depth < DEEPEST) else { break };
        text += &rest[..start];
        let parts = arguments(body);
        text += &if rest[start..].starts_with("{{") { template(&parts, depth + 1) } else { link(&parts, depth + 1) };
        rest = after;
    }
    text + rest
}

fn link(parts: &[&str], depth: usize) -> String {
    let is_picture = ["file:", "image:", "category:"].iter().any(|space| parts[0].to_lowercase().starts_with(space));
    if is_picture { String::new() } else { plain(parts[parts.len() - 1], depth) }
}

fn template(parts: &[&str], depth: usize) -> String {
    let name = parts[0].trim().to_lowercase();
    let is_named = |part: &&&str| part.split_once('=').is_some_and(|(key, _)| !key.contains(['{', '[', '<']));
    let texts: Vec<String> =
        parts[1..].iter().filter(|part| !is_named(part)).map(|part| plain(part, depth).trim().into()).collect();
    let numbers: Vec<u32> = texts.iter().map_while(|text| text.parse().ok()).collect();
    match (name.as_str(), &numbers[..]) {
        _ if SILENT.iter().any(|silent| name.starts_with(silent)) => String::new(),
        (_, [year, month, day, ..]) if name.contains("date") => format!("{year:04}-{month:02}-{day:02}"),
        _ if LISTS.contains(&name.as_str()) => texts.join("\n"),
        ("convert" | "cvt", _) => texts[..texts.len().min(2)].join(" "),
        ("ndash" | "snd", _) => "–".into(),
        ("nbsp" | "spaces", _) => " ".into(),
        ("us$" | "usd", _) => format!("${}", texts.join(" ")),
        // A country's template is its code.
        _ if texts.is_empty() && parts[0].trim().chars().all(|c| c.is_ascii_uppercase()) => parts[0].trim().into(),
        _ => texts.join(" "),
    }
}

/// Without tags, emphasis or entities, and with the items of a list between commas.
fn tidy(text: &str) -> String {
    static BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<\s*/?br\s*/?>"));
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"</?[A-Za-z][^>]*>|'{2,}|\[https?://\S+\]"));
    static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[https?://\S+ ([^\]]*)\]"));
    let text = MARKUP
        .replace_all(&BREAK.replace_all(text, "\n"), "")
        .replace("&nbsp;", " ")
        .replace("&ndash;", "–")
        .replace("&amp;", "&");
    let text = LINK.replace_all(&text, "$1");
    let items = text
        .lines()
        .map(|line| line.trim_start_matches(['*', '#', ':', ' ']).split_whitespace().collect::<Vec<_>>().join(" "));
    items.filter(|item| !item.is_empty()).collect::<Vec<_>>().join(", ").replace(", (", " (")
}
