//! Cleans text, and knows the marks that stand in for a value or follow one.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Text as it looks: composed accents, single plain spaces, plain digits, and nothing invisible.
pub fn clean(text: &str) -> Cow<'_, str> {
    let text = text.trim_ascii();
    let mut previous = 0;
    let is_plain =
        |byte: u8| (b' '..=b'~').contains(&byte) && (std::mem::replace(&mut previous, byte), byte) != (32, 32);
    if text.bytes().all(is_plain) {
        return Cow::Borrowed(text);
    }
    let mut cleaned = String::with_capacity(text.len());
    let mut chars = text.nfc();
    while let Some(c) = chars.next() {
        match c {
            // A terminal's colour code runs to its closing letter.
            '\u{1b}' => drop(chars.find(char::is_ascii_alphabetic)),
            c if c.is_whitespace() => cleaned.extend((!cleaned.is_empty() && !cleaned.ends_with(' ')).then_some(' ')),
            '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' => {}
            c if c.is_control() => {}
            '％' | '－' | '．' | '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' => {
                cleaned.extend(char::from_u32(c as u32 - 0xfee0))
            }
            c => cleaned.push(c),
        }
    }
    cleaned.truncate(cleaned.trim_end().len());
    Cow::Owned(cleaned)
}

#[rustfmt::skip]
const MISSING: &[&str] = &[
    "na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "nan", "nat", "null", "none", "nil", "nm", "n/m", "n.m.", "\\n", "<na>",
    "missing", "unknown", "tbd", "k.a.", "x", "s", "inf", "-inf", "infinity", "-infinity", "suppressed", "withheld",
    "confidential", "not available", "not applicable", "no data", "(blank)", "(null)",
];

/// Whether text in a column of numbers or dates stands for no value: `n/a`, a dash, `(D)`, `#DIV/0!`.
pub fn is_missing(text: &str) -> bool {
    let text = text.trim();
    if text.len() > 14 || text.ends_with(|c: char| c.is_ascii_digit()) || text.starts_with(|c: char| c.is_ascii_digit())
    {
        return false;
    }
    let inner =
        text.strip_prefix(['(', '[']).and_then(|rest| rest.strip_suffix([')', ']'])).or(text.strip_prefix(".."));
    text.chars().all(|c| "-–—−.…*?:_$€£% ".contains(c))
        || inner.is_some_and(|mark| mark.len() <= 2 && mark.bytes().all(|byte| byte.is_ascii_alphabetic()))
        || (text.starts_with('#') && (text.ends_with(['!', '?', '#']) || text == "#N/A"))
        || MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(text))
}

/// Text without the footnote marks at its end: `*`, `†`, `¹`, `[2]`, `[note 2]`, `(a)`, `1)`, `3/`.
pub fn without_footnote(text: &str) -> &str {
    let mut rest = text;
    loop {
        let shorter = without_one_mark(rest).trim_end();
        if shorter.len() == rest.len() || !shorter.contains(char::is_alphanumeric) {
            return rest;
        }
        rest = shorter;
    }
}

fn without_one_mark(text: &str) -> &str {
    let is_mark = |mark: &str| match mark.as_bytes() {
        [only] => only.is_ascii_digit() || only.is_ascii_lowercase(),
        [first, second] => first.is_ascii_digit() && second.is_ascii_digit() && text.ends_with(']'),
        _ => mark.strip_prefix("note ").is_some_and(|number| number.parse::<u8>().is_ok()),
    };
    let bracketed = text.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '[']));
    let ends = if text.contains('(') { &['/'][..] } else { &['/', ')'] };
    let slashed = || text.strip_suffix(ends).and_then(|rest| rest.rsplit_once(' '));
    match bracketed.or_else(slashed) {
        // "Item(s)" is a plural, and "401(k)" a name.
        Some((before, mark)) if is_mark(mark) && !matches!(mark, "s" | "k" | "m") => before,
        _ if ["m²", "m³", "ft²", "mi²"].iter().any(|unit| text.ends_with(unit)) => text,
        _ => text.trim_end_matches(|c| "*†‡§¹²³⁴⁵⁶⁷⁸⁹⁰".contains(c)),
    }
}
