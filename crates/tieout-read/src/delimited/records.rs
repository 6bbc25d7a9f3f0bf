//! Splits delimited text into records without copying it.
//!
//! The `csv` crate drops blank lines, which would shift every address below them, and accepts a quote that never
//! closes, which would swallow the rest of a file in silence.

use std::borrow::Cow;

/// Where a field lies in the text, without its quotes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Field {
    start: usize,
    end: usize,
    has_quotes: bool,
}

impl Field {
    #[inline]
    pub fn text(self, all: &str) -> Cow<'_, str> {
        let text = &all[self.start..self.end];
        if self.has_quotes { Cow::Owned(text.replace("\"\"", "\"").replace("\\\"", "\"")) } else { Cow::Borrowed(text) }
    }

    #[inline]
    pub fn starts_with_letter(self, all: &str) -> bool {
        all.as_bytes()[self.start..self.end].trim_ascii_start().first().is_some_and(|&byte| byte >= b'A')
    }

    #[inline]
    pub fn is_blank(self, all: &str) -> bool {
        all.as_bytes()[self.start..self.end].iter().all(|&byte| byte <= b' ')
    }
}

/// A quote that never closes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct OpenQuote;

pub(crate) struct Records<'a> {
    bytes: &'a [u8],
    separator: u8,
    /// Where the next record starts.
    pub offset: usize,
}

impl<'a> Records<'a> {
    /// The separator must be ASCII.
    pub fn new(bytes: &'a [u8], separator: u8) -> Records<'a> {
        Records { bytes, separator, offset: 0 }
    }

    /// Fills `fields` with the next record, and gives false at the end. A blank line is a record.
    #[inline]
    pub fn next(&mut self, fields: &mut Vec<Field>) -> Result<bool, OpenQuote> {
        let (bytes, separator) = (self.bytes, self.separator);
        fields.clear();
        if self.offset >= bytes.len() {
            return Ok(false);
        }
        let mut at = self.offset;
        loop {
            let start = at;
            while at < bytes.len() && bytes[at] == b' ' && separator != b' ' {
                at += 1;
            }
            let quoted = if bytes.get(at) == Some(&b'"') { self.quoted(at + 1)? } else { None };
            if let Some((field, after)) = quoted {
                fields.push(field);
                at = after;
            } else {
                while at < bytes.len() && bytes[at] != separator && bytes[at] != b'\n' && bytes[at] != b'\r' {
                    at += 1;
                }
                fields.push(Field { start, end: at, has_quotes: false });
            }
            if bytes.get(at) != Some(&separator) {
                self.offset = at + if bytes[at..].starts_with(b"\r\n") { 2 } else { 1 };
                return Ok(true);
            }
            at += 1;
        }
    }

    /// The field that starts after a quote, and the position of what ends it. `None` for `"Big" Joe`, whose quotes
    /// are part of its text.
    fn quoted(&self, start: usize) -> Result<Option<(Field, usize)>, OpenQuote> {
        let bytes = self.bytes;
        let (mut at, mut has_quotes, mut strays) = (start, false, 0);
        loop {
            let quote = at + memchr::memchr(b'"', &bytes[at..]).ok_or(OpenQuote)?;
            let after =
                quote + 1 + bytes[quote + 1..].iter().take_while(|&&b| b == b' ' && self.separator != b' ').count();
            if bytes.get(after).is_none_or(|&byte| self.ends_field(byte)) {
                return Ok(Some((Field { start, end: quote, has_quotes }, after)));
            }
            let escaped = bytes[quote - 1] == b'\\' && bytes.get(quote + 2).is_none_or(|&b| self.ends_field(b));
            let doubled = bytes[quote + 1] == b'"' && !escaped;
            if !doubled && bytes[quote - 1] != b'\\' {
                // A quote that opens a later line's field shows that this one was never closed.
                if memchr::memchr2(b'\n', b'\r', &bytes[start..quote]).is_some() {
                    return Err(OpenQuote);
                }
                strays += 1;
                let rest = bytes[quote + 1..].iter().find(|&&byte| byte == b'"' || self.ends_field(byte));
                if strays == 1 && rest != Some(&b'"') {
                    return Ok(None);
                }
            }
            has_quotes = true;
            at = quote + 1 + usize::from(doubled);
        }
    }

    #[inline]
    fn ends_field(&self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n' || byte == b'\r'
    }
}

/// The length of the whole records at the start of `bytes`, which more bytes follow.
pub(crate) fn whole_records(bytes: &[u8], separator: u8) -> usize {
    // A final CR may be half of a CR LF.
    let Some(last) = memchr::memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes)) else { return 0 };
    let lines = &bytes[..=last];
    let mut records = Records::new(lines, separator);
    let mut fields = Vec::new();
    // Only a line with a quote can run on, so the others need no splitting.
    while let Some(quote) = memchr::memchr(b'"', &lines[records.offset..]) {
        let before = &lines[records.offset..records.offset + quote];
        records.offset += memchr::memrchr2(b'\n', b'\r', before).map_or(0, |end| end + 1);
        if records.next(&mut fields).is_err() {
            return records.offset;
        }
    }
    lines.len()
}
