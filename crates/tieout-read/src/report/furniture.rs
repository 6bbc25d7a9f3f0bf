//! Running headers, footers and page numbers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{Content, Part};
use super::stated::is_only_statement;
use super::time;
use super::tokens::joined;

/// How many pieces at the top and at the bottom of a page may be furniture.
const MARGIN: usize = 3;
const LONGEST: usize = 200;

/// Drops what recurs at the edges of pages, but for its first printing, and every page number.
pub fn strip<T>(pages: &mut [Vec<T>], text: impl Fn(&T) -> Option<String>) {
    let edges = |page: &[T]| {
        let indices = (0..page.len()).filter(|&index| index < MARGIN || index + MARGIN >= page.len());
        indices
            .filter_map(|index| Some((index, text(&page[index]).filter(|text| text.len() <= LONGEST)?)))
            .collect::<Vec<_>>()
    };
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for page in pages.iter() {
        for pattern in edges(page).iter().map(|(_, text)| pattern(text)).collect::<FxHashSet<_>>() {
            *counts.entry(pattern).or_default() += 1;
        }
    }
    let needed = (pages.len() * 3 / 5).clamp(2, 12);
    let is_paged = pages.len() > 1;
    let mut seen = FxHashSet::default();
    for page in pages {
        let last = page.len().saturating_sub(1);
        for (index, text) in edges(page).into_iter().rev() {
            let pattern = pattern(&text);
            let recurs = counts.get(&pattern).is_some_and(|&count| count >= needed);
            let is_number = is_paged && (index == 0 || index == last || recurs) && is_page_number(&text);
            let heads_a_table = || is_only_statement(&text) && !text.contains("otherwise") || time::read(&text).pure;
            let is_kept_once = !pattern.contains('#') && seen.insert(pattern);
            if is_number || recurs && !is_kept_once && !heads_a_table() && text.contains(char::is_alphabetic) {
                page.remove(index);
            }
        }
    }
}

/// The text with its page number masked. Longer numbers stay, so that rows of figures differ.
fn pattern(text: &str) -> String {
    let is_short_number = |word: &str| word.len() <= 3 && word.parse::<u16>().is_ok();
    let words: Vec<&str> = text.split([' ', '/']).collect();
    let may_be_page = |index: usize| index == 0 || index + 3 >= words.len();
    joined(
        words
            .iter()
            .enumerate()
            .map(|(index, word)| if may_be_page(index) && is_short_number(word) { "#" } else { word }),
    )
}

/// "12", "- 12 -", "F-3", "Page 2 of 9".
fn is_page_number(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let words = || lower.split([' ', '-', '/', '–']).filter(|word| !word.is_empty());
    let is_number = |word: &str| word.len() <= 3 && word.parse::<u16>().is_ok();
    let numbers = words().filter(|word| is_number(word)).count();
    (numbers == 1 || numbers == 2 && (lower.contains("of") || lower.contains('/')))
        && words().all(|word| is_number(word) || matches!(word, "page" | "of" | "f"))
}

pub fn without_furniture(parts: Vec<Part>) -> Vec<Part> {
    let mut pages: Vec<Vec<Part>> = Vec::new();
    for part in parts {
        match pages.last_mut().filter(|page| page[0].page == part.page) {
            Some(page) => page.push(part),
            None => pages.push(vec![part]),
        }
    }
    strip(&mut pages, |part| match &part.content {
        Content::Table(table) => {
            (table.rows.len() <= 2).then(|| joined(table.rows.iter().flatten().map(|cell| cell.text.as_str())))
        }
        _ => part.text().filter(|text| text.len() <= LONGEST).map(str::to_string),
    });
    rejoin(pages.into_iter().flatten())
}

/// Joins the halves of a sentence that a page break has parted.
pub fn rejoin(parts: impl Iterator<Item = Part>) -> Vec<Part> {
    let mut whole: Vec<Part> = Vec::new();
    for part in parts {
        if let (Some(Part { page, content: Content::Paragraph(first, tags) }), Content::Paragraph(second, more)) =
            (whole.last_mut(), &part.content)
            && *page != part.page
            && first.len() > 60
            && !first.ends_with(['.', ':', ';', '”', '"'])
            && second.starts_with(|c: char| c.is_lowercase() || c.is_ascii_digit() || c == '$')
        {
            first.push(' ');
            tags.extend(more.iter().map(|(offset, tag)| (offset + first.len(), tag.clone())));
            first.push_str(second);
        } else {
            whole.push(part);
        }
    }
    whole
}
