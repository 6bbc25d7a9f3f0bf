//! Finds the column, or the few columns, that identifies a row from one snapshot to the next.

use rustc_hash::{FxHashMap, FxHashSet};
use tieout_core::{Kind, Role, Value, header_words};
use unicode_normalization::UnicodeNormalization;

use super::Snapshot;
use super::align::{Track, paired};
use crate::cell::without_footnote;

/// Whole numbers under these headers count rows or rank them.
const POSITIONS: [&str; 8] = ["rank", "ranking", "position", "pos", "index", "row", "rownames", "unnamed"];

/// Below this share of rows carried from one file to the next, the files are not one table over time.
pub(super) const LEAST_OVERLAP: f64 = 0.3;
/// How many columns are tried as parts of a key.
const MOST_PARTS_TRIED: usize = 6;

pub(super) struct Key {
    pub tracks: Vec<Track>,
    /// By snapshot and row, in one spelling.
    pub values: Vec<Vec<Value>>,
    /// The mean share of rows that the next snapshot has too.
    pub overlap: f64,
    /// Spellings that were replaced, with what replaced them.
    pub respelled: Vec<(Value, Value)>,
    /// Rows whose key an earlier row of their snapshot has.
    pub repeats: usize,
}

/// A key without case, accents, spacing or footnote marks.
fn folded(value: &Value) -> String {
    let text = value.to_string();
    let kept = without_footnote(&text).nfkd().filter(|c| c.is_alphanumeric() || "+#/".contains(*c));
    kept.flat_map(char::to_lowercase).collect()
}

/// A country's row may leave its province empty.
fn joined(first: &Value, second: &Value) -> Value {
    match (first, second) {
        (Value::Null, only) | (only, Value::Null) => only.clone(),
        _ => format!("{first} / {second}").into(),
    }
}

impl Key {
    pub fn of(snapshots: &[Snapshot], tracks: Vec<Track>) -> Key {
        let in_snapshot = |(at, snapshot): (usize, &Snapshot)| {
            let mut parts = tracks.iter().filter_map(|track| track.0[at]).map(|column| snapshot.cells(column));
            let first: Vec<Value> = parts.next().into_iter().flatten().cloned().collect();
            parts.fold(first, |keys, more| keys.iter().zip(more).map(|(a, b)| joined(a, b)).collect())
        };
        let mut values: Vec<Vec<Value>> = snapshots.iter().enumerate().map(in_snapshot).collect();
        let respelled = respell(&mut values);
        let sets: Vec<FxHashSet<&Value>> =
            values.iter().map(|keys| keys.iter().filter(|key| !key.is_null()).collect()).collect();
        let shared = |pair: &[FxHashSet<&Value>]| {
            pair[0].intersection(&pair[1]).count() as f64 / pair[0].len().min(pair[1].len()).max(1) as f64
        };
        let overlap = sets.windows(2).map(shared).sum::<f64>() / (sets.len().max(2) - 1) as f64;
        let repeats = values.iter().zip(&sets).map(|(keys, set)| keys.len() - set.len()).sum();
        Key { tracks, values, overlap, respelled, repeats }
    }

    fn rows(&self) -> usize {
        self.values.iter().map(Vec::len).sum()
    }

    fn is_unique(&self) -> bool {
        self.repeats * 25 <= self.rows()
    }

    /// The key that most rows keep from one snapshot to the next: one column if any will do, or else the fewest.
    pub fn find(snapshots: &[Snapshot], tracks: &[Track]) -> Option<Key> {
        let column = |track: &Track| track.present().next().map(|(at, column)| &snapshots[at].table.columns[column]);
        let could_be = |track: &&Track| {
            let Some(column) = column(track) else { return false };
            let is_position = header_words(&column.name).iter().any(|word| POSITIONS.contains(&word.as_str()));
            let is_first = track.0[0] == Some(0) && column.unit == tieout_core::Unit::None;
            column.kind == Kind::Text
                || column.kind == Kind::Integer && !is_position && (column.role == Role::Identifier || is_first)
        };
        let candidates: Vec<&Track> = tracks.iter().filter(could_be).collect();
        let is_everywhere = |track: &Track| track.present().count() == snapshots.len();
        let singles = candidates
            .iter()
            .filter(|track| is_everywhere(track))
            .map(|track| Key::of(snapshots, vec![(*track).clone()]));
        let (singles, repeating): (Vec<Key>, Vec<Key>) = singles.partition(Key::is_unique);
        let is_number = |key: &Key| column(&key.tracks[0]).is_some_and(|column| column.kind != Kind::Text);
        // Row numbers recur in every file, but beside other names each time.
        let numbers_rows = |key: &Key| {
            is_number(key)
                && singles.iter().any(|name| !is_number(name) && name.overlap > 0.3 && !key.keeps(name, snapshots))
        };
        let merit =
            |at: usize| singles[at].overlap - 0.02 * at as f64 - if singles[at].repeats > 0 { 0.05 } else { 0.0 };
        let best =
            (0..singles.len()).filter(|at| !numbers_rows(&singles[*at])).max_by(|a, b| merit(*a).total_cmp(&merit(*b)));
        if let Some(best) = best {
            return singles.into_iter().nth(best);
        }
        // A column that only later exports have may split their rows further, as counties split states.
        let few = &candidates[..candidates.len().min(MOST_PARTS_TRIED)];
        let of_size = |size: u32| {
            let chosen = |bits: u32| -> Vec<Track> {
                (0..few.len()).filter(|at| bits >> at & 1 == 1).map(|at| few[at].clone()).collect()
            };
            let sets = (0..1u32 << few.len()).filter(|bits| bits.count_ones() == size).map(chosen);
            let keys = sets.filter(|tracks| tracks.iter().any(is_everywhere)).map(|tracks| Key::of(snapshots, tracks));
            keys.filter(Key::is_unique).reduce(|best, key| if key.overlap > best.overlap + 0.05 { key } else { best })
        };
        let mostly_unique = || repeating.into_iter().find(|key| key.repeats * 5 <= key.rows() && key.overlap > 0.6);
        (2..=3)
            .filter_map(of_size)
            .find(|key| key.overlap >= LEAST_OVERLAP)
            .or_else(mostly_unique)
            .or_else(|| of_size(2))
    }

    /// Whether rows with one of these keys mostly keep their value of another.
    fn keeps(&self, other: &Key, snapshots: &[Snapshot]) -> bool {
        let present: Vec<_> = other.tracks[0].present().collect();
        let pairs: Vec<_> =
            present.windows(2).flat_map(|pair| paired(snapshots, &self.values, pair[0], pair[1])).collect();
        pairs.iter().filter(|(a, b)| a == b).count() * 2 >= pairs.len()
    }
}

/// Gives each key its commonest spelling, unless two spellings share a snapshot and so are two things.
fn respell(values: &mut [Vec<Value>]) -> Vec<(Value, Value)> {
    let mut seen: FxHashMap<&Value, Vec<usize>> = FxHashMap::default();
    for (at, keys) in values.iter().enumerate() {
        keys.iter().filter(|key| key.as_text().is_some()).for_each(|key| seen.entry(key).or_default().push(at));
    }
    let mut spellings: FxHashMap<String, Vec<&Value>> = FxHashMap::default();
    seen.keys().for_each(|key| spellings.entry(folded(key)).or_default().push(key));
    let mut replaced: FxHashMap<Value, Value> = FxHashMap::default();
    for keys in spellings.values().filter(|keys| keys.len() > 1) {
        let snapshots: Vec<usize> = keys.iter().flat_map(|key| seen[key].iter().copied()).collect();
        let usual = keys.iter().max_by_key(|key| (seen[*key].len(), std::cmp::Reverse(key.to_string().len()), **key));
        if let Some(usual) = usual.filter(|_| snapshots.iter().collect::<FxHashSet<_>>().len() == snapshots.len()) {
            replaced.extend(keys.iter().filter(|key| *key != usual).map(|key| ((*key).clone(), (*usual).clone())));
        }
    }
    for key in values.iter_mut().flatten() {
        if let Some(usual) = replaced.get(key) {
            *key = usual.clone();
        }
    }
    let mut replaced: Vec<_> = replaced.into_iter().collect();
    replaced.sort_unstable();
    replaced
}
