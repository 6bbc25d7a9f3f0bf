//! Markdown.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use tieout_core::SourceError;

use super::document::{Block, Document, Part};
use super::html;
use crate::SourceFile;

#[derive(Default)]
struct Reader {
    parts: Vec<Part>,
    text: String,
    /// How many emphases are open, and whether any words stood outside them.
    emphases: usize,
    has_plain: bool,
    in_superscript: bool,
    rows: Vec<Vec<String>>,
}

pub fn read(file: &SourceFile, source: &str) -> Result<Document, SourceError> {
    let mut reader = Reader::default();
    for event in Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES) {
        match event {
            Event::End(TagEnd::HtmlBlock) => reader.parts.extend(
                html::read(file, &std::mem::take(&mut reader.text), crate::Limits::default().html_depth)?.parts,
            ),
            Event::End(TagEnd::CodeBlock) => {
                reader.parts.extend(super::printed::read_text(&std::mem::take(&mut reader.text)).parts)
            }
            event => reader.event(event),
        }
    }
    Ok(Document { parts: reader.parts, ..Document::default() })
}

impl Reader {
    fn event(&mut self, event: Event) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) if !self.in_superscript => {
                self.has_plain |= self.emphases == 0 && !text.trim().is_empty();
                self.text.push_str(&text);
            }
            Event::InlineHtml(tag) => {
                self.in_superscript = tag.starts_with("<sup");
                self.text.extend(tag.starts_with("<br").then_some(' '));
            }
            Event::SoftBreak | Event::HardBreak => self.text.push(' '),
            Event::Start(Tag::Strong | Tag::Emphasis) => self.emphases += 1,
            Event::End(TagEnd::Strong | TagEnd::Emphasis) => self.emphases -= 1,
            Event::Start(Tag::TableHead | Tag::TableRow) => self.rows.push(Vec::new()),
            Event::End(TagEnd::TableCell) => {
                let text = self.take_text();
                if let Some(row) = self.rows.last_mut() {
                    row.push(text);
                }
            }
            Event::End(TagEnd::Table) => {
                let rows = std::mem::take(&mut self.rows);
                self.parts.push(Block::Table { rows, page: None }.into());
            }
            Event::End(TagEnd::Heading(_)) => self.flush(true),
            Event::End(TagEnd::Paragraph | TagEnd::Item)
            | Event::Start(Tag::List(_) | Tag::CodeBlock(_) | Tag::HtmlBlock) => {
                self.flush(!self.has_plain && self.text.len() < 120);
            }
            _ => {}
        }
    }

    fn take_text(&mut self) -> String {
        (self.has_plain, self.in_superscript) = (false, false);
        std::mem::take(&mut self.text)
    }

    fn flush(&mut self, is_heading: bool) {
        let (text, page) = (self.take_text(), None);
        if !text.trim().is_empty() {
            self.parts
                .push(if is_heading { Block::Heading { text, page } } else { Block::Paragraph { text, page } }.into());
        }
    }
}
