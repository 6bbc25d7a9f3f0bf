//! Works out how a column parses, from all of its cells. Held and scanned tables share this, so they agree.
//!
//! A [`Tally`] gathers evidence cell by cell, [`Habits`] pools it over a file, and a [`Rule`] is the verdict.

mod habits;
mod rule;
mod spelling;
mod tally;

pub(crate) use habits::Habits;
pub(crate) use rule::Rule;
pub(crate) use tally::Tally;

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
