//! Puts figures, periods and operations into words, at random.

use std::sync::LazyLock;

use fastrand::Rng;
use rustc_hash::FxHashMap;
use tieout_core::Period;
use tieout_lang::data_lines;

static WORDINGS: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let lines = data_lines(include_str!("../../data/report-wordings.txt")).filter_map(|line| line.split_once(": "));
    lines.map(|(kind, wordings)| (kind, wordings.split(" | ").collect())).collect()
});

pub(super) fn pick<T: Clone>(random: &mut Rng, items: &[T]) -> Option<T> {
    random.choice(items).cloned()
}

/// A wording of this kind, with its slots filled.
pub(super) fn say(random: &mut Rng, kind: &str, slots: &[(&str, &str)]) -> Option<String> {
    let wording = pick(random, WORDINGS.get(kind)?)?.to_string();
    let filled = slots.iter().fold(wording, |text, (slot, words)| text.replace(&format!("{{{slot}}}"), words));
    Some(
        filled
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace(" ?", "?")
            .replace(" ,", ",")
            .trim_start_matches(", ")
            .into(),
    )
}

/// A period's name, which stands without a preposition.
pub(super) fn period_name(random: &mut Rng, period: Period, own: Period) -> Option<String> {
    let year = period.year?;
    let date = period.end.map(|end| end.format("%B %-d, %Y").to_string());
    let is_current = period.year == own.year;
    let mut names = Vec::new();
    match (period.months, period.quarter) {
        (Some(3), Some(quarter)) => {
            let ordinal = ["first", "second", "third", "fourth"].get(usize::from(quarter) - 1)?;
            names.extend([
                format!("Q{quarter} {year}"),
                format!("the {ordinal} quarter of {year}"),
                format!("Q{quarter} FY{:02}", year % 100),
            ]);
            names.extend(date.map(|date| format!("the three months ended {date}")));
            names.extend(is_current.then(|| format!("Q{quarter}")));
            names.extend((is_current && own.quarter == Some(quarter)).then(|| "the quarter".into()));
        }
        (Some(months @ (6 | 9)), _) => {
            let (count, short) =
                if months == 6 { ("six", "the first half") } else { ("nine", "the first nine months") };
            names.extend([
                format!("{short} of {year}"),
                format!("the {count} months of {year}"),
                format!("YTD {year}"),
            ]);
            names.extend((months == 6).then(|| format!("H1 {year}")));
            names.extend(date.map(|date| format!("the {count} months ended {date}")));
            names.extend(
                [short.into(), format!("the {count} months"), "the year to date".into()]
                    .into_iter()
                    .filter(|_| is_current),
            );
        }
        (None, Some(..4)) => names.push(date?),
        (Some(12) | None, _) => {
            names.extend([
                year.to_string(),
                year.to_string(),
                format!("fiscal {year}"),
                format!("FY{year}"),
                format!("FY{:02}", year % 100),
            ]);
            names
                .extend(date.map(|date| if period.months.is_some() { format!("the year ended {date}") } else { date }));
        }
        _ => return None,
    }
    pick(random, &names)
}

/// A period with a preposition.
pub(super) fn period_phrase(random: &mut Rng, period: Period, own: Period) -> Option<String> {
    let name = period_name(random, period, own)?;
    let is_date = period.months.is_none() && name.contains(',');
    let prepositions: &[&str] = if is_date { &["at", "as of"] } else { &["in", "for", "in", "for", ""] };
    Some(format!("{} {name}", pick(random, prepositions)?))
}

/// A label as someone would say it: without brackets, years or closing punctuation.
pub(super) fn spoken(label: &str) -> String {
    let outside: Vec<&str> = label.split(['(', ')']).step_by(2).flat_map(str::split_whitespace).collect();
    let is_year = |word: &&str| word.len() == 4 && word.starts_with("20") && word.parse::<u16>().is_ok();
    outside
        .into_iter()
        .filter(|word| !is_year(word))
        .collect::<Vec<_>>()
        .join(" ")
        .trim_matches([':', ',', '.', ' '])
        .to_lowercase()
}
