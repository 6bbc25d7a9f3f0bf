//! Works out how a column parses, from all of its cells. Held and scanned tables share this, so they agree.
//!
//! A [`Tally`] gathers evidence cell by cell, [`Habits`] pools it over a file, and a [`Rule`] is the verdict.

mod habits;
mod rule;
mod spelling;
mod tally;

pub(crate) use habits::Habits;
pub(crate) use rule::{Reading, Rule};
pub(crate) use tally::Tally;

/// The remarks and the cautions of a table's columns.
pub(crate) fn mentions<'a>(rules: impl Iterator<Item = (&'a str, &'a Rule)> + Clone) -> (Vec<String>, Vec<String>) {
    let mut remarks: Vec<String> = rules.clone().flat_map(|(_, rule)| rule.remarks.clone()).collect();
    let marked: Vec<_> = rules.clone().filter_map(|(name, rule)| Some((name, rule.mark.as_ref()?))).collect();
    if let Some((name, mark)) = marked.first() {
        let columns = if marked.len() > 1 { counted(marked.len() as u64, "column") } else { name.to_string() };
        remarks.push(format!("Marks such as {mark:?} in {columns} count as missing"));
    }
    (remarks, rules.flat_map(|(_, rule)| rule.cautions.clone()).collect())
}

/// Gives blank names one from their position, and numbers those that repeat. SQL ignores case, and so does this.
pub(crate) fn unique_names(names: impl IntoIterator<Item = (String, usize)>) -> Vec<String> {
    let mut taken = rustc_hash::FxHashSet::from_iter([tieout_core::ROW_COLUMN.to_string()]);
    let unique = |(name, position): (String, usize)| {
        let wanted = if name.is_empty() { format!("Column {}", letters(position)) } else { name };
        let (mut name, mut copy) = (wanted.clone(), 1);
        while !taken.insert(name.to_lowercase()) {
            copy += 1;
            name = format!("{wanted} {copy}");
        }
        name
    };
    names.into_iter().map(unique).collect()
}

pub(crate) fn letters(position: usize) -> String {
    tieout_core::a1(0, position as u32).trim_end_matches('1').to_string()
}

/// "1 row" or "3 rows".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
