//! Spells out a named ratio for which no table has a column.

use tieout_lang::{data_lines, words};

use crate::sheet::Sheet;

/// The question with the ratio in place of its name, and a note that says so.
pub(crate) fn spelled_out(text: &str, sheets: &[Sheet]) -> Option<(String, String)> {
    let lower = text.to_ascii_lowercase().replace('-', " ");
    data_lines(include_str!("../../data/ratios.txt")).find_map(|line| {
        let (names, meaning) = line.split_once(" = ")?;
        let (name, start) = names.split(", ").find_map(|name| Some((name, lower.find(name)?)))?;
        let end = start + name.len() + usize::from(lower[start + name.len()..].starts_with('s'));
        let is_telling =
            |word: &String| words(names).contains(word) && !words(meaning).iter().any(|part| part.starts_with(word));
        let mut columns = sheets.iter().flat_map(|sheet| &sheet.table().columns);
        let is_column = columns.any(|column| words(&column.name).iter().any(is_telling));
        (!is_column).then(|| {
            (format!("{}{meaning}{}", &text[..start], &text[end..]), format!("\"{name}\" was read as {meaning}"))
        })
    })
}
