//! The little of an element's style that bears on its meaning.

use memchr::{memchr, memmem, memrchr2};
use rustc_hash::FxHashMap;
use scraper::node::Element;

#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    pub hidden: bool,
    /// Bold, italic or underlined; `None` where it is inherited.
    pub emphasis: Option<bool>,
    pub raised: bool,
    /// In points.
    pub indent: f32,
    pub breaks_before: bool,
    pub breaks_after: bool,
}

/// By a scan of the few attributes, which is quicker than `Element::attr`: that interns the name first.
pub fn attribute<'a>(element: &'a Element, name: &str) -> Option<&'a str> {
    element.attrs().find_map(|(key, value)| (key == name).then_some(value))
}

/// The distinct styles of a page. Most of a filing's bytes are a few styles repeated, which the parser is spared.
#[derive(Default)]
pub struct Styles(Vec<Style>);

impl Styles {
    /// Also gives the page with a number in place of each style.
    pub fn extract(source: &str) -> (Styles, String) {
        const OPENING: &str = " style=\"";
        let bytes = source.as_bytes();
        let mut numbers: FxHashMap<&str, String> = FxHashMap::default();
        let (mut styles, mut page, mut copied) = (Vec::new(), String::with_capacity(source.len() / 2), 0);
        for start in memmem::find_iter(bytes, OPENING).map(|at| at + OPENING.len()) {
            let Some(before) = bytes.get(copied..start) else { continue };
            let is_in_tag = memrchr2(b'<', b'>', before).is_some_and(|at| before[at] == b'<');
            let Some(length) = memchr(b'"', &bytes[start..]).filter(|_| is_in_tag) else { continue };
            let text = &source[start..start + length];
            page.push_str(&source[copied..start]);
            page.push_str(numbers.entry(text).or_insert_with(|| {
                styles.push(Style::parse(text));
                (styles.len() - 1).to_string()
            }));
            copied = start + length;
        }
        page.push_str(&source[copied..]);
        (Styles(styles), page)
    }

    pub fn of(&self, element: &Element) -> Style {
        let Some(text) = attribute(element, "style") else { return Style::default() };
        text.parse().ok().and_then(|number: usize| self.0.get(number).copied()).unwrap_or_else(|| Style::parse(text))
    }
}

impl Style {
    fn parse(text: &str) -> Style {
        let mut style = Style::default();
        let lower = text.to_ascii_lowercase();
        let mut start = 0;
        for end in memchr::memchr_iter(b';', lower.as_bytes()).chain([lower.len()]) {
            if let Some(colon) = memchr(b':', &lower.as_bytes()[start..end]) {
                style.declare(lower[start..start + colon].trim_ascii(), lower[start + colon + 1..end].trim_ascii());
            }
            start = end + 1;
        }
        style
    }

    fn declare(&mut self, property: &str, value: &str) {
        let breaks = || matches!(value, "always" | "page");
        match property {
            "display" => self.hidden = value == "none",
            "font-weight" => {
                let is_bold = matches!(value, "bold" | "bolder" | "600" | "700" | "800" | "900");
                self.emphasis = Some(is_bold || self.emphasis == Some(true));
            }
            "font" | "font-style" | "text-decoration"
                if ["bold", "italic", "underline"].iter().any(|word| value.contains(word)) =>
            {
                self.emphasis = Some(true);
            }
            "vertical-align" => self.raised |= value == "super",
            "top" => self.raised |= value.starts_with('-'),
            "padding-left" | "margin-left" | "text-indent" => self.indent += points(value),
            "padding" | "margin" => {
                let mut sides = value.split_ascii_whitespace();
                let [top, right, _, left] = [(); 4].map(|()| sides.next());
                self.indent += left.or(right).or(top).map_or(0.0, points);
            }
            "page-break-before" | "break-before" => self.breaks_before |= breaks(),
            "page-break-after" | "break-after" => self.breaks_after |= breaks(),
            _ => {}
        }
    }
}

fn points(length: &str) -> f32 {
    let number = length.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    let unit = match &length[number.len()..] {
        "px" => 0.75,
        "em" | "rem" => 10.0,
        "in" => 72.0,
        "cm" => 28.0,
        _ => 1.0,
    };
    number.parse().ok().filter(|number: &f32| number.is_finite()).map_or(0.0, |number| number * unit)
}
