//! Follows each column through the snapshots: by its header, and where that changed, by its values.

use rustc_hash::{FxHashMap, FxHashSet};
use tieout_core::{Kind, Role, Table, Value, header_words};

use super::Snapshot;

/// A column over time: its position in each snapshot that has it.
#[derive(Debug, Clone)]
pub(super) struct Track(pub Vec<Option<usize>>);

impl Track {
    /// The snapshots that have it, each with its position there.
    pub fn present(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + Clone {
        self.0.iter().enumerate().filter_map(|(snapshot, column)| Some((snapshot, (*column)?)))
    }

    pub fn headers<'a>(&self, snapshots: &'a [Snapshot]) -> Vec<&'a str> {
        self.present().map(|(at, column)| snapshots[at].table.columns[column].name.as_str()).collect()
    }

    /// The commonest header, or the latest of those that tie.
    pub fn name<'a>(&self, snapshots: &'a [Snapshot]) -> &'a str {
        let headers = self.headers(snapshots);
        headers.iter().max_by_key(|header| headers.iter().filter(|other| other == header).count()).unwrap_or(&"")
    }
}

fn plain(header: &str) -> String {
    // A sign alone, such as `%` or `#`, tells two headers apart.
    header.chars().filter(|c| c.is_alphanumeric() || "%#".contains(*c)).flat_map(char::to_lowercase).collect()
}

/// The share of the narrower table's headers that the other has too.
pub(super) fn shared_headers(a: &Table, b: &Table) -> f64 {
    let shared =
        a.columns.iter().filter(|column| b.columns.iter().any(|other| plain(&other.name) == plain(&column.name)));
    shared.count() as f64 / a.columns.len().min(b.columns.len()).max(1) as f64
}

/// Tracks by header, then by the values of columns of labels. `skipped` names a column to leave out.
pub(super) fn by_headers_and_labels(snapshots: &[Snapshot], skipped: Option<&str>) -> Vec<Track> {
    let mut tracks: Vec<(String, Track)> = Vec::new();
    for (at, snapshot) in snapshots.iter().enumerate() {
        for (position, column) in snapshot.table.columns.iter().enumerate() {
            if Some(position) == snapshot.table.aggregate_flag || Some(column.name.as_str()) == skipped {
                continue;
            }
            let header = plain(&column.name);
            let known = tracks.iter().position(|(other, track)| *other == header && track.0[at].is_none());
            let track = known.unwrap_or_else(|| {
                tracks.push((header, Track(vec![None; snapshots.len()])));
                tracks.len() - 1
            });
            tracks[track].1.0[at] = Some(position);
        }
    }
    let mut tracks = tracks.into_iter().map(|(_, track)| track).collect();
    merge(&mut tracks, |a, b| shared_labels(&snapshots[a.0], a.1, &snapshots[b.0], b.1));
    tracks
}

/// Joins tracks whose values agree row by row. `keys` holds each snapshot's keys.
pub(super) fn by_rows(tracks: &mut Vec<Track>, snapshots: &[Snapshot], keys: &[Vec<Value>]) {
    merge(tracks, |a, b| {
        let header = |(at, column): (usize, usize)| header_words(&snapshots[at].table.columns[column].name);
        let (words, others) = (header(a), header(b));
        let shared = words.iter().filter(|word| word.len() > 2 && others.contains(word)).count();
        agreement(&paired(snapshots, keys, a, b), shared as f64 / words.len().min(others.len()).max(1) as f64)
    });
}

/// The cells of two columns, for the keys that have both.
pub(super) fn paired<'a>(
    snapshots: &'a [Snapshot],
    keys: &[Vec<Value>],
    a: (usize, usize),
    b: (usize, usize),
) -> Vec<(&'a Value, &'a Value)> {
    let earlier: FxHashMap<&Value, &Value> = keys[a.0].iter().zip(snapshots[a.0].cells(a.1)).collect();
    let pairs =
        keys[b.0].iter().zip(snapshots[b.0].cells(b.1)).filter_map(|(key, cell)| Some((*earlier.get(key)?, cell)));
    pairs.filter(|(a, b)| !a.is_null() && !b.is_null()).take(5000).collect()
}

/// Joins the likeliest pairs of tracks that never share a snapshot, judged where they come closest in time.
fn merge(tracks: &mut Vec<Track>, likeness: impl Fn((usize, usize), (usize, usize)) -> Option<f64>) {
    let mut known = FxHashMap::default();
    loop {
        let mut best: Option<(f64, usize, usize)> = None;
        for (first, a) in tracks.iter().enumerate() {
            for (second, b) in tracks.iter().enumerate().skip(first + 1) {
                let pairs = a.present().flat_map(|a| b.present().map(move |b| (a.min(b), a.max(b))));
                let nearest =
                    pairs.min_by_key(|(early, late)| late.0 - early.0).filter(|(early, late)| early.0 != late.0);
                let Some((early, late)) = nearest else { continue };
                let score = *known.entry((early, late)).or_insert_with(|| likeness(early, late));
                if let Some(score) = score.filter(|score| best.is_none_or(|best| *score > best.0)) {
                    best = Some((score, first, second));
                }
            }
        }
        let Some((_, first, second)) = best else { return };
        for (at, column) in tracks.remove(second).present() {
            tracks[first].0[at] = Some(column);
        }
    }
}

fn shared_labels(a: &Snapshot, first: usize, b: &Snapshot, second: usize) -> Option<f64> {
    fn labels(snapshot: &Snapshot, position: usize) -> Option<FxHashSet<String>> {
        let column = &snapshot.table.columns[position];
        let is_label = column.kind == Kind::Text && column.role != Role::Flag || column.role == Role::Identifier;
        is_label.then(|| snapshot.cells(position).filter(|cell| !cell.is_null()).map(Value::to_string).collect())
    }
    let (a, b) = (labels(a, first)?, labels(b, second)?);
    let shared = a.intersection(&b).count();
    Some(shared as f64 / a.len().max(b.len()).max(1) as f64).filter(|share| *share >= 0.5 && shared > 1)
}

/// How surely two columns are one, given the share of header words that they have in common.
fn agreement(pairs: &[(&Value, &Value)], header: f64) -> Option<f64> {
    let count = pairs.len() as f64;
    let equal = pairs.iter().filter(|(a, b)| a == b).count() as f64 / count;
    let varies = pairs.iter().any(|(a, _)| *a != pairs[0].0);
    let distinct = pairs.iter().map(|(a, _)| *a).collect::<FxHashSet<_>>().len();
    if varies && equal >= if distinct > 3 { 0.5 } else { 0.9 } || header > 0.0 && equal >= 0.3 {
        return Some(1.0 + equal + header);
    }
    let numbers: Vec<(f64, f64)> = pairs.iter().filter_map(|(a, b)| a.as_number().zip(b.as_number())).collect();
    let factor = unit_change(&numbers).unwrap_or(1.0);
    let size = |pick: fn(&(f64, f64)) -> f64| numbers.iter().map(|pair| pick(pair).abs()).sum::<f64>();
    let drift = (size(|pair| pair.1) / size(|pair| pair.0) / factor).ln().abs();
    let correlation = correlation(&numbers);
    let is_close = numbers.len() >= 5 && correlation > 0.9 && drift < 0.2;
    let is_named_alike = numbers.len() >= 3 && header >= 0.5 && correlation > 0.6 && drift < 0.5;
    (is_close || is_named_alike).then_some(correlation + 0.5 * header - drift)
}

fn correlation(pairs: &[(f64, f64)]) -> f64 {
    let count = pairs.len() as f64;
    let (x, y) = pairs.iter().fold((0.0, 0.0), |(x, y), (a, b)| (x + a / count, y + b / count));
    let sum = |term: &dyn Fn(f64, f64) -> f64| pairs.iter().map(|(a, b)| term(a - x, b - y)).sum::<f64>();
    sum(&|a, b| a * b) / (sum(&|a, _| a * a) * sum(&|_, b| b * b)).sqrt()
}

/// The power of ten by which nearly every figure grew, if there is one: thousands to units, or percent to fractions.
pub(super) fn unit_change(pairs: &[(f64, f64)]) -> Option<f64> {
    let powers: Vec<f64> = pairs.iter().map(|(a, b)| (b / a).log10()).filter(|power| power.is_finite()).collect();
    let fits = |power: &i32| {
        powers.iter().filter(|found| (*found - f64::from(*power)).abs() < 0.2).count() * 10 >= powers.len() * 8
    };
    [2, 3, 6, 9, -2, -3, -6, -9].into_iter().find(fits).filter(|_| powers.len() >= 3).map(|power| 10f64.powi(power))
}
