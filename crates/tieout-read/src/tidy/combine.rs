//! Stacks blocks and sheets of one shape into one table.

use super::draft::{Draft, RawColumn};
use super::period::Period;
use super::unpivot::measure_in;
use crate::grid::Cell;

/// A block's draft, with what may tell it from others of its shape.
pub(super) struct Part<'a> {
    pub draft: Draft<'a>,
    pub sheet: &'a Cell,
    pub title: &'a Cell,
    pub has_header: bool,
}

/// Each table, with its sheet if it has only one.
pub(super) fn combine(parts: Vec<Part<'_>>) -> Vec<(Draft<'_>, Option<&str>)> {
    let mut groups: Vec<(Vec<String>, Vec<Part>)> = Vec::new();
    for part in parts {
        let shape: Vec<String> = part.draft.names().iter().map(|name| name.to_lowercase()).collect();
        let fits = |(names, group): &&mut (Vec<String>, Vec<Part>)| {
            let (first, stated) = (&group[0], part.draft.stated.as_ref());
            // A header that repeats down a sheet has its scale stated once.
            let continues = first.sheet.value == part.sheet.value && stated == Some(&Default::default());
            *names == shape
                && part.has_header
                && !measure_differently(first, &part)
                && (first.draft.stated.as_ref() == stated || continues)
        };
        match groups.iter_mut().find(fits) {
            Some((_, group)) => group.push(part),
            None => groups.push((shape, vec![part])),
        }
    }
    groups.into_iter().filter_map(|(_, group)| stack(group)).collect()
}

/// Whether two sheets are each named for what it measures, as Admissions and Beds are. Their figures must not add up.
fn measure_differently(a: &Part, b: &Part) -> bool {
    let last_word = |text: &str| text.split_whitespace().next_back().map(str::to_lowercase);
    let measure = |part: &Part| {
        let measure = measure_in(part.draft.title.as_deref().or(part.title.text())).to_lowercase();
        let sheet = last_word(part.sheet.text()?)?;
        (last_word(&measure)? == sheet && measure != sheet).then_some(sheet)
    };
    measure(a).zip(measure(b)).is_some_and(|(a, b)| a != b)
}

fn stack<'a>(parts: Vec<Part<'a>>) -> Option<(Draft<'a>, Option<&'a str>)> {
    let first = parts.first()?;
    let has_sheets = parts.iter().any(|part| part.sheet.value != first.sheet.value);
    let shares_a_sheet = |pair: &[Part]| pair[0].sheet.value == pair[1].sheet.value;
    let has_titles = parts
        .windows(2)
        .any(|pair| shares_a_sheet(pair) && !pair[1].title.is_blank() && pair[0].title.value != pair[1].title.value);
    let sheets = has_sheets.then(|| source_column("Sheet", &parts, |part| part.sheet));
    let titles = has_titles.then(|| source_column("Block", &parts, |part| part.title));
    let sheet = first.sheet.text().filter(|_| !has_sheets);
    let count = parts.len();
    let mut draft = parts.into_iter().map(|part| part.draft).reduce(append)?;
    if has_sheets || has_titles {
        draft
            .remarks
            .push(format!("{count} {} of one shape were combined", if has_titles { "blocks" } else { "sheets" }));
        draft.title.take_if(|_| has_titles);
        draft.add_in_front(sheets.into_iter().chain(titles).collect());
        draft.find_labels();
    }
    Some((draft, sheet))
}

fn append<'a>(mut draft: Draft<'a>, more: Draft<'a>) -> Draft<'a> {
    for (column, more) in draft.columns.iter_mut().zip(more.columns) {
        column.cells.extend(more.cells);
        column.spots.extend(more.spots);
    }
    draft.rows.extend(more.rows);
    draft.notes.extend(more.notes);
    draft.cautions.extend(more.cautions);
    draft
}

/// A column that says which part each row came from. Parts named for periods give it the period's name.
fn source_column<'a>(name: &str, parts: &[Part<'a>], label: impl Fn(&Part<'a>) -> &'a Cell) -> RawColumn<'a> {
    let cells: Vec<&Cell> =
        parts.iter().flat_map(|part| std::iter::repeat_n(label(part), part.draft.rows.len())).collect();
    let grain = |part: &Part<'a>| Period::parse(label(part).text()?)?.family().1;
    let shared = grain(&parts[0]).filter(|first| parts.iter().all(|part| grain(part) == Some(*first)));
    let period = shared.map(|grain| format!("{grain:?}"));
    let name = period.filter(|period| !parts[0].draft.names().contains(period)).unwrap_or(name.to_string());
    RawColumn { levels: vec![name], spots: vec![None; cells.len()], cells, is_heading: true, ..RawColumn::default() }
}
