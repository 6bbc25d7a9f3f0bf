//! Joins lines into paragraphs and headings.

use super::lines::Line;
use crate::report::document::Content;
use crate::report::words;

const LONGEST_HEADING: usize = 160;

/// `page` is every line of the page, which shows how wide a full line is.
pub fn of(lines: &[Line], page: &[Line]) -> Vec<Content> {
    let mut pitches: Vec<f32> = page
        .windows(2)
        .filter(|pair| pair[1].cells[0].text.starts_with(char::is_lowercase))
        .map(|pair| pitch(&pair[0], &pair[1]))
        .collect();
    pitches.sort_by(f32::total_cmp);
    let usual = pitches.get(pitches.len() / 2).map_or(1.25, |pitch| pitch.clamp(1.0, 2.2));
    let mut widths: Vec<f32> =
        page.iter().filter(|line| line.cells.len() == 1).map(|line| line.right() - line.left()).collect();
    widths.sort_by(f32::total_cmp);
    let full = widths.get(widths.len() * 9 / 10).copied().unwrap_or(0.0);
    lines.chunk_by(|a, b| continues(a, b, usual, full)).map(content).collect()
}

/// The distance between two lines, as a multiple of the type size.
fn pitch(above: &Line, below: &Line) -> f32 {
    (below.baseline - above.baseline) / above.size
}

fn continues(above: &Line, below: &Line, usual_pitch: f32, full_width: f32) -> bool {
    let (first, second) = (above.text(), below.text());
    let is_unfinished = second.starts_with(char::is_lowercase)
        || first.ends_with(',')
        || first.rsplit(' ').next().is_some_and(|word| words::CONNECTIVE.has(word));
    let is_close = pitch(above, below) < usual_pitch * 1.25 && (pitch(above, below) > 0.0 || is_unfinished);
    let is_alike = above.bold == below.bold && (above.size - below.size).abs() < above.size * 0.12;
    let is_full = above.right() - above.left() > full_width * 0.8 && first.len() > 55 && !second.starts_with("(In ");
    let is_listed = second.starts_with('(') && first.ends_with('.');
    is_close && !below.is_bullet && !is_listed && (is_unfinished || is_alike && is_full)
}

fn content(lines: &[Line]) -> Content {
    let mut text = String::new();
    for line in lines {
        text.extend((!text.is_empty() && !text.ends_with('-')).then_some(' '));
        text.push_str(&line.text());
    }
    let is_title =
        lines.len() == 1 && text.len() < 80 && text.starts_with(char::is_uppercase) && !text.ends_with([':', ',']);
    let stands_out = is_title || lines.iter().all(|line| line.bold);
    let is_sentence = text.ends_with('.') && text.split(' ').count() > 4;
    match stands_out && !is_sentence && !lines[0].is_bullet && text.len() <= LONGEST_HEADING {
        true => Content::Heading(text),
        false => Content::Paragraph(text, Vec::new()),
    }
}
