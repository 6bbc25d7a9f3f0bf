//! Finds the values of a category that are one word typed in several ways: North, north, NORTH.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// Each rarer spelling, and the commonest one.
pub(super) type Spellings = FxHashMap<Arc<str>, Arc<str>>;

pub(super) fn variants<'a>(counts: impl Iterator<Item = (&'a str, u64)>) -> Spellings {
    let mut groups: FxHashMap<String, Vec<(&str, u64)>> = FxHashMap::default();
    let mut cells = 0;
    for (text, count) in counts {
        cells += count;
        groups.entry(text.trim_end_matches('.').to_lowercase()).or_default().push((text, count));
    }
    // Where values seldom repeat they are names or keys, and case may be all that tells two apart.
    if groups.len() as u64 * 5 > cells * 4 {
        return Spellings::default();
    }
    let mut spellings = Spellings::default();
    for (folded, group) in groups.iter().filter(|(_, group)| group.len() > 1) {
        let is_title = |text: &str| text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase);
        let best = group.iter().max_by_key(|(text, count)| (*count, !text.ends_with('.'), is_title(text), *text));
        let is_word = folded.chars().count() > 1 && !folded.contains(|c: char| c.is_ascii_digit());
        if let Some((best, _)) = best.filter(|_| is_word && group.iter().all(|(text, _)| !is_key(text))) {
            let others = group.iter().filter(|(text, _)| text != best);
            spellings.extend(others.map(|(text, _)| (Arc::from(*text), Arc::from(*best))));
        }
    }
    spellings
}

/// Such as `aXbQ`: capitals in places where no typist puts them.
fn is_key(text: &str) -> bool {
    text.starts_with(char::is_lowercase) && !text.contains(' ') && text.contains(char::is_uppercase)
}
