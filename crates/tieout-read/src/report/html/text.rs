//! Collects the text of a paragraph or cell.

use std::sync::Arc;

use scraper::ElementRef;

use crate::report::document::Tag;
use crate::report::tokens::{clean_into, is_mark};

#[derive(Default)]
pub struct Text {
    text: String,
    tags: Vec<(usize, Arc<Tag>)>,
    has_plain: bool,
    /// In points, before the first word.
    pub indent: f32,
}

impl Text {
    pub fn push(&mut self, text: &str, emphasised: bool) {
        if self.text.is_empty() {
            let leading = text.chars().take_while(|c| c.is_whitespace());
            self.indent += 3.0 * leading.filter(|c| !c.is_ascii()).count() as f32;
        }
        self.has_plain |= !emphasised && text.contains(char::is_alphanumeric);
        clean_into(text, &mut self.text);
    }

    pub fn indent_by(&mut self, points: f32) {
        if self.text.is_empty() {
            self.indent += points;
        }
    }

    /// Tags the figure that comes next.
    pub fn tag(&mut self, tag: Option<Tag>) {
        self.tags.extend(tag.map(|tag| (self.text.len(), Arc::new(tag))));
    }

    pub fn is_emphasised(&self) -> bool {
        !self.has_plain
    }

    /// Whether a line break here ends a title or a sentence, rather than wrapping one.
    pub fn may_end(&self) -> bool {
        self.text.len() < 60 || self.text.trim_end().ends_with(['.', ':'])
    }

    pub fn finish(mut self) -> (String, Vec<(usize, Arc<Tag>)>) {
        self.text.truncate(self.text.trim_end().len());
        (self.text, self.tags)
    }
}

pub fn is_footnote_mark(raised: ElementRef) -> bool {
    let text: String = raised.text().take(8).collect();
    let marks = text.replace(")(", ",").replace(") (", ",");
    is_mark(marks.trim_matches(|c: char| c.is_whitespace() || "()[],".contains(c)))
}
