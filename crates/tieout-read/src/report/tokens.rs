//! Text as words, numbers and signs.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Sign,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub kind: Kind,
    /// Its byte offset.
    pub start: usize,
    /// No space parts it from the token before.
    pub glued: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// Lookups that may run off either end.
pub trait Tokens<'a> {
    fn text(&self, index: usize) -> &'a str;
    fn is(&self, index: usize, kind: Kind) -> bool;
    fn glued(&self, index: usize) -> bool;

    /// The text of the token that stands `distance` before `index`.
    fn back(&self, index: usize, distance: usize) -> &'a str {
        self.text(index.wrapping_sub(distance))
    }
}

impl<'a> Tokens<'a> for [Token<'a>] {
    fn text(&self, index: usize) -> &'a str {
        self.get(index).map_or("", |token| token.text)
    }

    fn is(&self, index: usize, kind: Kind) -> bool {
        self.get(index).is_some_and(|token| token.kind == kind)
    }

    fn glued(&self, index: usize) -> bool {
        self.get(index).is_some_and(|token| token.glued)
    }
}

/// Splits text that `to_ascii_lowercase` has lowered, so that offsets also hold for the original.
pub fn tokenize(text: &str) -> Vec<Token<'_>> {
    let bytes = text.as_bytes();
    let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 4 + 1);
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        if first.is_whitespace() {
            start += first.len_utf8();
            continue;
        }
        let glued = tokens.last().is_some_and(|last| last.end() == start);
        let after_sign = !glued || tokens.last().is_some_and(|last| last.kind == Kind::Sign && last.text != ".");
        let bare_fraction = first == '.' && after_sign && bytes.get(start + 1).is_some_and(u8::is_ascii_digit);
        let (kind, length) = if first.is_ascii_digit() || bare_fraction {
            (Kind::Number, number_length(&bytes[start..]))
        } else if first.is_alphabetic() {
            (Kind::Word, text[start..].find(|c: char| !c.is_alphabetic()).unwrap_or(text.len() - start))
        } else {
            (Kind::Sign, first.len_utf8())
        };
        tokens.push(Token { text: &text[start..start + length], kind, start, glued });
        start += length;
    }
    tokens
}

fn number_length(bytes: &[u8]) -> usize {
    let digits = |from: usize| bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = digits(0);
    if end <= 3 {
        while bytes.get(end) == Some(&b',') && digits(end + 1) == 3 {
            end += 4;
        }
    }
    if bytes.get(end) == Some(&b'.') && digits(end + 1) > 0 {
        end += 1 + digits(end + 1);
    }
    end
}

/// Collapses white space, and drops or spells out the characters that only serve typesetting.
pub fn clean(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    clean_into(text, &mut cleaned);
    cleaned.truncate(cleaned.trim_end().len());
    cleaned
}

/// Appends cleaned text, which may leave one space at the end.
pub fn clean_into(text: &str, cleaned: &mut String) {
    for c in text.chars() {
        match c {
            '!'..='~' => cleaned.push(c),
            '\u{200b}'..='\u{200d}' | '\u{feff}' | '\u{ad}' | '\u{2060}' => {}
            '\u{2010}' | '\u{2011}' | '\u{2212}' => cleaned.push('-'),
            'ﬀ'..='ﬄ' => cleaned.push_str(["ff", "fi", "fl", "ffi", "ffl"][c as usize - 'ﬀ' as usize]),
            c if c.is_whitespace() || c.is_control() => {
                if !cleaned.is_empty() && !cleaned.ends_with(' ') {
                    cleaned.push(' ');
                }
            }
            c => cleaned.push(c),
        }
    }
}

/// The text without trailing footnote marks such as `(1)`, `[a]`, `*` and `²`.
pub fn without_marks(text: &str) -> &str {
    let mut rest = text.trim();
    loop {
        let bare = rest.trim_end_matches(['*', '†', '‡', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹', ' ']);
        let bracketed = bare.strip_suffix([')', ']']).and_then(|open| open.rsplit_once(['(', '[']));
        let shorter = match bracketed {
            Some((before, inside)) if is_mark(inside) && before.chars().any(char::is_alphanumeric) => before,
            _ => bare,
        };
        let shorter = if shorter.len() < rest.len() { shorter.trim_end_matches([' ', ',']) } else { shorter };
        if shorter.is_empty() || shorter.len() == rest.len() {
            return rest;
        }
        rest = shorter;
    }
}

/// Whether this, printed in brackets or raised, would point to a footnote.
pub fn is_mark(inside: &str) -> bool {
    inside.split(',').map(str::trim).all(|mark| match mark.as_bytes() {
        [one] => one.is_ascii_alphanumeric() || *one == b'*',
        [b'1', digit] => digit.is_ascii_digit(),
        _ => matches!(mark, "ii" | "iii" | "iv" | "**"),
    })
}

/// The words of a label in lower case, each between spaces, so that `contains(" per share ")` matches whole words.
pub fn spaced(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let mut words = String::from(" ");
    for token in tokenize(&lower).iter().filter(|token| token.kind != Kind::Sign || token.text == "%") {
        words.push_str(token.text);
        words.push(' ');
    }
    words
}

pub fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// Joins the parts that are not empty with spaces.
pub fn joined<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}
