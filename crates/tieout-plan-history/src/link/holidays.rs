//! Dates that go by a name, from `data/holidays.txt`.

use tieout_lang::{TimeMention, data_lines};

use super::Question;

/// Turns the year of "Christmas 2023" or "the summer of 2021" into that day or month.
pub(super) fn named(question: &Question, time: TimeMention) -> TimeMention {
    let start = time.span.start;
    let end = start - usize::from(matches!(question.word(start.wrapping_sub(1)), "of" | "in" | ","));
    let dated = |line: &str| {
        let (name, date) = line.split_once(" = ")?;
        let first = end.checked_sub(name.split(' ').count())?;
        let mut parts = date.split(' ').filter_map(|part| part.parse().ok());
        let is_said = (first..end).map(|at| question.word(at)).eq(name.split(' '));
        is_said.then(|| TimeMention { span: first..time.span.end, month: parts.next(), day: parts.next(), ..time })
    };
    let mut lines = data_lines(include_str!("../../data/holidays.txt"));
    time.is_year().then(|| lines.find_map(dated)).flatten().unwrap_or(time)
}
