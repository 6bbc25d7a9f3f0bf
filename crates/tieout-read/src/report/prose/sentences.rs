//! Splits a paragraph into sentences.

use std::ops::Range;

use crate::report::words;

/// A run of text longer than this, in bytes, is cut at a space, which bounds the work on any one sentence.
const LONGEST: usize = 4000;

pub fn split(text: &str) -> Vec<Range<usize>> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (space, _) in text.match_indices(' ') {
        let (before, after) = (&text[start..space], &text[space + 1..]);
        if !before.is_empty() && (ends_sentence(before, after) || after.starts_with('•') || before.len() > LONGEST) {
            sentences.push(start..space);
            start = space + 1;
        }
    }
    sentences.push(start..text.len());
    let unbulleted = |range: Range<usize>| {
        let bare = text[range.clone()].trim_start_matches(['•', '●', '◦', '▪', '■', '·', '\u{f0b7}', '\u{f0a7}', ' ']);
        range.end - bare.len()..range.end
    };
    sentences.into_iter().map(unbulleted).filter(|range| !range.is_empty()).collect()
}

fn ends_sentence(before: &str, after: &str) -> bool {
    let Some(body) = before.trim_end_matches(['"', '”', '’', ')']).strip_suffix(['.', '?', '!']) else {
        return false;
    };
    let word = body.rsplit([' ', '(']).next().unwrap_or("").to_ascii_lowercase();
    let is_initial = word.len() == 1 && word.starts_with(char::is_alphabetic);
    let opens = after.trim_start_matches(['"', '“', '(']).starts_with(char::is_uppercase);
    opens && !is_initial && !words::ABBREVIATION.has(&word)
}
