//! HTML, and above all SEC filings with inline XBRL.

mod style;
mod table;
mod text;
mod xbrl;

use scraper::{ElementRef, Html, Node};
use tieout_core::SourceError;

use self::style::Styles;
use self::text::Text;
use self::xbrl::Resources;
use super::document::{Content, Document, Part};
use super::{furniture, printed};
use crate::SourceFile;

const LONGEST_HEADING: usize = 180;

pub fn read(file: &SourceFile, source: &str, deepest: usize) -> Result<Document, SourceError> {
    let too_deep = || {
        let problem = format!("its elements are nested more than {deepest} deep, the most that is read");
        file.error(problem)
            .fix("Open it in a browser and print it to PDF, or allow more with --max-html-depth")
            .over_limit()
    };
    if apparent_depth(source) > deepest * 8 {
        return Err(too_deep());
    }
    let (styles, source) = Styles::extract(source);
    let html = Html::parse_document(&source);
    let mut walker = Walker { resources: Resources::of(&html), styles, page: 1, deepest, ..Walker::default() };
    walker.element(html.root_element(), false, 0);
    walker.flush();
    if walker.too_deep {
        return Err(too_deep());
    }
    let mut parts = furniture::without_furniture(walker.parts);
    if walker.page == 1 {
        parts.iter_mut().for_each(|part| part.page = None);
    }
    Ok(Document { parts, cover: walker.resources.cover, ..Document::default() })
}

/// The depth by counting tags, which is quick however deep it is. Tags that need no closing are left out.
fn apparent_depth(source: &str) -> usize {
    const SELF_CLOSING: [&str; 17] = [
        "p", "br", "hr", "td", "th", "tr", "li", "dd", "dt", "img", "col", "meta", "link", "input", "option", "wbr",
        "page",
    ];
    let bytes = source.as_bytes();
    let (mut depth, mut deepest) = (0usize, 0);
    for open in memchr::memchr_iter(b'<', bytes) {
        let closes = bytes.get(open + 1) == Some(&b'/');
        let rest = &bytes[open + 1 + usize::from(closes)..];
        let name = &rest[..rest.iter().take(8).take_while(|byte| byte.is_ascii_alphanumeric()).count()];
        if !name.is_empty() && !SELF_CLOSING.iter().any(|tag| tag.as_bytes().eq_ignore_ascii_case(name)) {
            depth = if closes { depth.saturating_sub(1) } else { depth + 1 };
            deepest = deepest.max(depth);
        }
    }
    deepest
}

fn is_block(name: &str) -> bool {
    is_heading(name)
        || matches!(
            name,
            "p" | "div" | "li" | "tr" | "td" | "th" | "hr" | "ul" | "ol" | "dd" | "dt" | "table" | "caption"
        )
        || matches!(name, "section" | "article" | "header" | "footer" | "main" | "blockquote" | "center" | "figcaption")
}

fn is_heading(name: &str) -> bool {
    matches!(name, "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
}

#[derive(Default)]
struct Walker {
    resources: Resources,
    styles: Styles,
    parts: Vec<Part>,
    page: u32,
    text: Text,
    /// Inside a cell, blocks run together.
    in_cell: bool,
    deepest: usize,
    too_deep: bool,
}

impl Walker {
    fn element(&mut self, element: ElementRef, emphasised: bool, depth: usize) {
        let name = element.value().name();
        let style = self.styles.of(element.value());
        self.too_deep |= depth > self.deepest;
        let is_unseen =
            matches!(name, "head" | "script" | "style" | "nav" | "svg" | "template" | "select" | "ix:header");
        if self.too_deep
            || is_unseen
            || style.hidden
            || (style.raised || name == "sup") && text::is_footnote_mark(element)
        {
            return;
        }
        let is_block = is_block(name) || name == "br" && (emphasised || self.text.may_end());
        if is_block || style.breaks_before {
            self.flush();
        } else if name == "br" || style.indent > 0.0 {
            self.text.push(" ", emphasised);
        }
        self.page += u32::from(style.breaks_before);
        self.text.indent_by(style.indent);
        let emphasised = style
            .emphasis
            .unwrap_or(emphasised || is_heading(name) || matches!(name, "b" | "strong" | "i" | "em" | "u"));
        match name {
            "table" if !self.in_cell && table::holds_data(element) => self.table(element, depth),
            "pre" if !self.in_cell => self.preformatted(element),
            "ix:nonfraction" => {
                self.text.tag(self.resources.tag(element.value()));
                self.children(element, emphasised, depth);
            }
            _ => self.children(element, emphasised, depth),
        }
        if is_block {
            self.flush();
        }
        self.page += u32::from(style.breaks_after);
    }

    fn children(&mut self, element: ElementRef, emphasised: bool, depth: usize) {
        for child in element.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(text), _) => self.text.push(text, emphasised),
                (_, Some(child)) => self.element(child, emphasised, depth + 1),
                _ => {}
            }
        }
    }

    fn preformatted(&mut self, element: ElementRef) {
        self.flush();
        let parts = printed::read_text(&element.text().collect::<String>()).parts;
        self.parts.extend(parts.into_iter().map(|part| Part { page: Some(self.page), ..part }));
    }

    fn flush(&mut self) {
        if self.in_cell {
            return self.text.push(" ", true);
        }
        let is_emphasised = self.text.is_emphasised();
        let (text, tags) = std::mem::take(&mut self.text).finish();
        let is_heading = is_emphasised
            && tags.is_empty()
            && text.len() <= LONGEST_HEADING
            && (text.len() < 60 || !text.ends_with('.'));
        if !text.is_empty() {
            let content = if is_heading { Content::Heading(text) } else { Content::Paragraph(text, tags) };
            self.parts.push(Part { page: Some(self.page), content });
        }
    }
}
