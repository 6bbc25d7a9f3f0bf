//! Splits text into words, numbers and signs.

use std::ops::Range;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A run of letters, a number such as `1,200.5`, or one sign. `FY2024` is two tokens.
#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    /// In lower case, without accents.
    pub text: String,
    pub stem: String,
    /// Its bytes in the original text.
    pub bytes: Range<usize>,
    pub capitalised: bool,
    /// Written in capitals throughout.
    pub upper: bool,
    /// No space stands between it and the token before.
    pub attached: bool,
}

impl Token {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(char::is_alphabetic)
    }

    pub fn is_sign(&self) -> bool {
        !self.text.contains(char::is_alphanumeric)
    }

    pub fn is_stop_word(&self) -> bool {
        is_stop_word(&self.text)
    }

    /// The value of a token written in digits.
    pub fn number(&self) -> Option<f64> {
        if self.is_word() { None } else { self.text.replace(',', "").parse().ok() }
    }
}

pub fn is_stop_word(word: &str) -> bool {
    static STOP_WORDS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| include_str!("../data/stop-words.txt").split_whitespace().collect());
    STOP_WORDS.contains(word)
}

/// The stem of a lower-case word.
pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

pub fn tokens(text: &str) -> Vec<Token> {
    let mut previous_end = usize::MAX;
    let token = |bytes: Range<usize>| {
        let written = &text[bytes.clone()];
        let folded = fold(written);
        let attached = std::mem::replace(&mut previous_end, bytes.end) == bytes.start;
        Token {
            stem: if folded.len() > 2 && folded.starts_with(char::is_alphabetic) {
                stem(&folded)
            } else {
                folded.clone()
            },
            text: folded,
            capitalised: written.starts_with(char::is_uppercase),
            upper: written.chars().all(char::is_uppercase),
            attached,
            bytes,
        }
    };
    spans(text).into_iter().map(token).collect()
}

/// The folded words and numbers of a text, without signs or stems. Cheaper than [`tokens`].
pub fn words(text: &str) -> Vec<String> {
    let written = spans(text).into_iter().map(|bytes| &text[bytes]);
    written.filter(|word| word.contains(char::is_alphanumeric)).map(fold).collect()
}

/// The words and numbers of a header or tag, also split at camel-case humps: `NetPPESales` is net, ppe, sales.
pub fn header_tokens(name: &str) -> Vec<Token> {
    let chars: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let starts_word = || chars[at + 1..].iter().take(2).filter(|next| next.is_lowercase()).count() == 2;
        if at > 0 && c.is_uppercase() && (chars[at - 1].is_lowercase() || chars[at - 1].is_uppercase() && starts_word())
        {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    tokens(&spaced).into_iter().filter(|token| !token.is_sign()).collect()
}

fn fold(written: &str) -> String {
    match written {
        "’" | "‘" => "'".into(),
        "“" | "”" => "\"".into(),
        "–" | "—" | "−" => "-".into(),
        _ if written.is_ascii() => written.to_ascii_lowercase(),
        _ if !written.contains(char::is_alphanumeric) => written.into(),
        _ => written.nfkd().filter(|c| !is_combining_mark(*c)).flat_map(char::to_lowercase).collect(),
    }
}

fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let follows_space = start == 0 || text[..start].ends_with([' ', '$', '(']);
        let length = if first.is_ascii_digit() || first == '.' && follows_space && digits(&rest[1..]) > 0 {
            number_length(rest)
        } else if first.is_alphabetic() {
            rest.find(|c: char| !c.is_alphabetic() && !is_combining_mark(c)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        if !first.is_whitespace() {
            spans.push(start..start + length);
        }
        start += length;
    }
    spans
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn number_length(text: &str) -> usize {
    let mut end = digits(text);
    if end <= 3 {
        while text[end..].starts_with(',') && digits(&text[end + 1..]) == 3 {
            end += 4;
        }
    }
    if text[end..].starts_with('.') && digits(&text[end + 1..]) > 0 {
        end += 1 + digits(&text[end + 1..]);
    }
    end
}
