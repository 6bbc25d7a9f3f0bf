//! Numbered fields that belong together: a title with its holder, or a range of years with its club.

use std::sync::LazyLock;

use chrono::Datelike;
use regex::Regex;
use tieout_core::Layout;

use super::Revision;
use super::records::{Content, LAST_YEAR, Record, Records, YEAR};
use super::values::{leading_number, pattern, text};

pub(crate) const ROLE: &str = "role";
pub(super) const HOLDER: &str = "holder";
const PERIOD_WORDS: [&str; 4] = ["years", "term", "period", "tenure"];

pub(super) struct Families<'a> {
    pub holders: Vec<Record>,
    pub spells: Records,
    /// The fields that these stand for.
    pub taken: Vec<&'a str>,
}

/// A field, with its name split into the number and the rest.
struct Field<'a> {
    key: &'a str,
    stem: String,
    number: &'a str,
    text: Option<String>,
}

pub(super) fn find<'a>(revision: &Revision<'a>) -> Families<'a> {
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\D+?)(\d*)((?:[_ ]\D+)?)$"));
    let field = |(key, value): (&'a String, _)| {
        let parts = NUMBERED.captures(key)?;
        Some(Field {
            key,
            stem: format!("{}{}", &parts[1], &parts[3]).to_lowercase(),
            number: parts.get(2)?.as_str(),
            text: text(value),
        })
    };
    let fields: Vec<Field> = revision.fields.iter().filter_map(field).collect();
    let mut families =
        Families { holders: Vec::new(), spells: Records::new("spells", Layout::Events, None), taken: Vec::new() };
    families.add_spells(revision, &fields);
    families.add_holders(revision, &fields);
    families
}

/// The first and last year of `2007–2010`, `2013`, `1998–01` or `2017–present`.
fn years(written: &str, now: i32) -> Option<(Option<i32>, i32)> {
    static RANGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\d{4})?\s*([-–—−]|to)?\s*(\d{4}|\d\d\b)?"));
    let found = RANGE.captures(written.trim())?;
    let year = |group: usize| found.get(group).and_then(|year| year.as_str().parse::<i32>().ok());
    let first = year(1).filter(|year| *year > 0);
    let last = match (found.get(2), year(3), first) {
        (None, ..) => first?,
        (_, Some(short), Some(first)) if short < 100 => first + (short - first).rem_euclid(100),
        (_, Some(last), _) => last,
        (_, None, first) => now.max(first?),
    };
    Some((first.filter(|first| *first <= last), last))
}

impl<'a> Families<'a> {
    fn add_holders(&mut self, revision: &Revision, fields: &[Field<'a>]) {
        let mut seen = Vec::new();
        for holder in fields.iter().filter(|field| !field.number.is_empty()) {
            let Some(prefix) = holder.stem.strip_suffix("name").filter(|prefix| !prefix.is_empty()) else { continue };
            let is_title = |field: &&Field| {
                let is_words = field.text.as_deref().is_some_and(|text| leading_number(text).is_none());
                field.number == holder.number && field.key != holder.key && field.stem.starts_with(prefix) && is_words
            };
            let titles = fields.iter().filter(is_title);
            let is_usual = |field: &&Field| ["title", "position", "role"].iter().any(|word| field.stem.ends_with(word));
            let title = titles.clone().find(is_usual).or(titles.clone().next());
            self.taken.extend([holder.key].into_iter().chain(title.map(|title| title.key)));
            let Some(name) = &holder.text else { continue };
            let role = title.and_then(|title| title.text.as_deref()).unwrap_or(prefix.trim_end_matches(['_', ' ']));
            if !seen.contains(&(role, name)) {
                seen.push((role, name));
                let mut record = Record::new(revision);
                record.label(ROLE, title.map_or(holder.key, |title| title.key), role);
                record.label(HOLDER, holder.key, name);
                self.holders.push(record);
            }
        }
    }

    fn add_spells(&mut self, revision: &Revision, fields: &[Field<'a>]) {
        let prefix_of =
            |field: &Field| PERIOD_WORDS.iter().find_map(|word| field.stem.strip_suffix(word)).map(String::from);
        let prefixes: Vec<String> = fields.iter().filter_map(prefix_of).collect();
        let family = |field: &Field| {
            prefixes.iter().filter(|prefix| field.stem.starts_with(*prefix)).max_by_key(|prefix| prefix.len())
        };
        // `leader_title2` and `leader_name2` share only their number with `years2`.
        let is_office = |field: &Field| {
            let has = |stem: String| fields.iter().any(|other| other.stem == stem);
            let office = field.stem.strip_suffix("title").or(field.stem.strip_suffix("name"));
            office.is_some_and(|office| {
                !office.is_empty() && has(format!("{office}title")) && has(format!("{office}name"))
            })
        };
        for period in fields {
            let (Some(prefix), Some(written)) = (prefix_of(period), &period.text) else { continue };
            // Without a number or a prefix, nothing ties a field to these years.
            let is_tied = !(prefix.is_empty() && period.number.is_empty());
            let is_sibling = |field: &&Field| {
                field.number == period.number
                    && field.key != period.key
                    && family(field) == Some(&prefix)
                    && !(prefix.is_empty() && is_office(field))
            };
            let siblings: Vec<&Field> = fields.iter().filter(is_sibling).filter(|_| is_tied).collect();
            let is_words = |field: &&&Field| {
                field.text.as_deref().is_some_and(|text| text.chars().filter(|c| c.is_alphabetic()).count() > 1)
            };
            let Some(named) = siblings.iter().filter(is_words).min_by_key(|field| field.stem.len()) else { continue };
            let (ranges, names) = parallel(written, named.text.as_deref().unwrap_or(""), period.number.is_empty());
            let rest = |field: &Field| field.stem[prefix.len()..].trim_matches(['_', ' ']).to_string();
            let section = format!("{} {}", prefix.trim_matches(['_', ' ']), rest(named));
            let before = self.spells.rows.len();
            for (range, name) in ranges.into_iter().zip(names) {
                let Some((first, last)) = years(range, revision.date.year()) else { continue };
                let mut record = Record::new(revision);
                record.label("club or team", named.key, name.trim());
                record.label("section", named.key, section.trim());
                record.number(YEAR, period.key, first.unwrap_or(last));
                record.number(LAST_YEAR, period.key, last);
                first.into_iter().for_each(|first| record.number("years", period.key, last - first + 1));
                for other in siblings.iter().filter(|other| other.key != named.key && !period.number.is_empty()) {
                    other
                        .text
                        .iter()
                        .for_each(|text| record.put(&rest(other), other.key, Content::Written(text.clone())));
                }
                self.spells.rows.push(record);
            }
            if self.spells.rows.len() > before {
                self.taken.extend([period.key, named.key]);
                self.taken.extend(siblings.iter().filter(|_| !period.number.is_empty()).map(|field| field.key));
            }
        }
        self.spells
            .cautions
            .push("A spell counts both its first and its last year; an open one runs to the snapshot's year".into());
    }
}

/// Two lists that pair up item by item, or else one pair.
fn parallel<'t>(ranges: &'t str, names: &'t str, may_be_lists: bool) -> (Vec<&'t str>, Vec<&'t str>) {
    let items = |list: &'t str| list.split(',').filter(|item| !item.trim().is_empty()).collect::<Vec<_>>();
    match (items(ranges), items(names)) {
        _ if !may_be_lists => (vec![ranges], vec![names]),
        (ranges, names) if ranges.len() == names.len() => (ranges, names),
        _ => (Vec::new(), Vec::new()),
    }
}
