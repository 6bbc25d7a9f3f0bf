//! Lists whose items carry years: awards, medals, results.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;
use tieout_core::Layout;

use super::Revision;
use super::records::{Record, Records, YEAR};
use super::values::{pattern, text};

static A_YEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:1[89]|20)\d\d\b"));

/// A list of `Label: text` items. Those with a year are events; the rest are headings for the events below them.
pub(super) fn events(revision: &Revision, key: &str, value: &Json) -> Option<Records> {
    static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{.*\}\}|[{}]"));
    let written: Vec<String> = value.as_array()?.iter().filter(|item| item.is_string()).filter_map(text).collect();
    let items: Vec<(&str, &str)> = written.iter().map(|item| item.split_once(':').unwrap_or(("", item))).collect();
    let is_event = |label: &str| {
        let alike = || items.iter().filter(|(other, _)| *other == label);
        alike().filter(|(_, text)| A_YEAR.is_match(text)).count() * 2 > alike().count()
    };
    let labels: Vec<&str> = items.iter().map(|(label, _)| *label).filter(|label| is_event(label)).collect();
    let is_shared =
        |word: &&str| labels.iter().all(|label| label.contains(' ') && label.split(' ').any(|other| other == *word));
    // With one kind of event every word is shared, and the headings tell which is the noun.
    let is_everywhere = |word: &&str| items.iter().all(|(label, _)| label.split(' ').any(|other| other == *word));
    let shared = labels.first()?.rsplit(' ').filter(is_shared);
    let noun = shared.clone().find(is_everywhere).or(shared.clone().next());
    let without_noun = |label: &str| label.split(' ').filter(|word| Some(*word) != noun).collect::<Vec<_>>().join(" ");
    let mut records = Records::new(key, Layout::Events, None);
    let mut headings: Vec<(String, String)> = Vec::new();
    for (label, written) in &items {
        let is_like_events = noun.is_some_and(|noun| labels[0].ends_with(noun) && label.ends_with(noun));
        if !is_event(label) && !is_like_events {
            headings.retain(|(other, _)| *other != without_noun(label));
            headings.push((without_noun(label), written.replace(['{', '}'], "").trim().into()));
            continue;
        }
        let mut record = Record::new(revision);
        if !label.is_empty() {
            record.label(&noun.map_or("kind".into(), str::to_lowercase), key, &without_noun(label));
        }
        A_YEAR
            .find(written)
            .and_then(|year| year.as_str().parse::<i32>().ok())
            .into_iter()
            .for_each(|year| record.number(YEAR, key, year));
        let rest =
            TEMPLATE.replace_all(&A_YEAR.replace(written, ""), "").split_whitespace().collect::<Vec<_>>().join(" ");
        record.label("event", key, &rest);
        headings.iter().for_each(|(heading, text)| record.label(&heading.to_lowercase(), key, text));
        records.rows.push(record);
    }
    Some(records)
}

/// Fields such as `masters = T2: 1969, 1972`: a result, and the years in which it was reached.
pub(super) fn results(revision: &Revision) -> Records {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([^:(]{1,20}?) ?[:(] ?((?:\d{4}[, ]*)+)\)?$"));
    let mut records = Records::new("results", Layout::Events, None);
    for (key, written) in revision.fields.iter().filter_map(|(key, value)| Some((key, text(value)?))) {
        let Some(found) = RESULT.captures(&written).filter(|_| written.contains(':')) else { continue };
        for year in A_YEAR.find_iter(&found[2]).filter_map(|year| year.as_str().parse::<i32>().ok()) {
            let mut record = Record::new(revision);
            record.label("event", key, key);
            record.label("result", key, &found[1]);
            record.number(YEAR, key, year);
            records.rows.push(record);
        }
    }
    records
}
