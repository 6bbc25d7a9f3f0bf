//! Reads a JSON timeline, `{timestamp: {field: value}}`, into dated tables.
//!
//! Plain fields become one row a snapshot. Nested groups, holders of roles, spells and lists each get a table.

mod families;
mod lists;
mod records;
mod values;

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde_json::{Map, Value as Json};
use tieout_core::{Catalog, Grain, Layout, SourceError};

pub(super) use families::ROLE;
pub(super) use values::leading_number;

use super::names;
use crate::{ReadOptions, SourceFile};
use records::{Record, Records};

const GROUP: &str = "group";
/// A nested object with fewer fields than this is no row of a table.
const LEAST_GROUP_FIELDS: usize = 3;

type Infobox = Map<String, Json>;

/// One snapshot of a timeline.
struct Revision<'a> {
    date: NaiveDate,
    stamp: &'a str,
    fields: &'a Infobox,
}

/// Whether the file was a timeline.
pub(super) fn read(file: &SourceFile, options: &ReadOptions, catalog: &mut Catalog) -> Result<bool, SourceError> {
    if file.extension != "json" || !opens_with_a_date(&String::from_utf8_lossy(&file.head(256)?)) {
        return Ok(false);
    }
    // Broken JSON is left to the JSON reader, which says where.
    let Ok(Json::Object(timeline)) = serde_json::from_str(&file.text(options)?) else { return Ok(false) };
    let mut dated = Vec::new();
    for (stamp, fields) in &timeline {
        let (Some(date), Some(fields)) = (date_of(stamp), fields.as_object()) else { return Ok(false) };
        dated.push((date, stamp.as_str(), fields));
    }
    dated.sort_by_key(|((date, _), stamp, _)| (*date, *stamp));
    let grain = dated.iter().map(|((_, grain), ..)| *grain).max().unwrap_or(Grain::Day);
    let last_of_day: BTreeMap<_, _> =
        dated.iter().map(|&((date, _), stamp, fields)| (date, Revision { date, stamp, fields })).collect();
    let revisions: Vec<Revision> = last_of_day.into_values().collect();
    let dates: Vec<NaiveDate> = revisions.iter().map(|revision| revision.date).collect();
    let before = catalog.tables.len();
    for records in tables(&revisions).into_iter().filter(|records| !records.rows.is_empty()) {
        let (table, history) = records.into_table(file, &dates, grain);
        super::add(catalog, table, history);
    }
    if let Some(table) = catalog.tables.get_mut(before) {
        table.remarks.insert(
            0,
            format!(
                "{} snapshots, from {} to {}",
                dates.len(),
                grain.label(dates[0]),
                grain.label(dates[dates.len() - 1])
            ),
        );
        let superseded = dated.len() - dates.len();
        table.remarks.extend(
            (superseded > 0)
                .then(|| format!("{superseded} revisions were replaced on the same day, and were left out")),
        );
    }
    Ok(true)
}

fn opens_with_a_date(head: &str) -> bool {
    let rest = head.trim_start_matches('\u{feff}').trim_start().strip_prefix('{').unwrap_or("");
    rest.trim_start().strip_prefix('"').and_then(|rest| date_of(rest.split_once('"')?.0)).is_some()
}

fn date_of(stamp: &str) -> Option<(NaiveDate, Grain)> {
    let is_year_of_ours = |(date, _): &(NaiveDate, Grain)| (1800..2200).contains(&chrono::Datelike::year(date));
    names::parse(stamp).or_else(|| Some((stamp.get(..10)?.parse().ok()?, Grain::Day))).filter(is_year_of_ours)
}

fn tables(revisions: &[Revision]) -> Vec<Records> {
    let mut main = Records::new("", Layout::Single, None);
    let mut groups = Records::new("groups", Layout::Keyed, Some(GROUP));
    let mut roles = Records::new("roles", Layout::Holders, Some(families::HOLDER));
    let mut listed: Vec<Records> = Vec::new();
    for revision in revisions {
        let families = families::find(revision);
        roles.rows.extend(families.holders);
        let mut lists = vec![families.spells, lists::results(revision)];
        let mut record = Record::new(revision);
        for (key, value) in revision.fields.iter().filter(|(key, _)| !families.taken.contains(&key.as_str())) {
            match (value, lists::events(revision, key, value)) {
                (_, Some(events)) => lists.push(events),
                (Json::Object(inner), _) if inner.len() >= LEAST_GROUP_FIELDS => {
                    let mut group = Record::new(revision);
                    group.label(GROUP, key, key);
                    inner
                        .iter()
                        .for_each(|(name, value)| values::add(&mut group, name, &format!("{key} {name}"), value));
                    groups.rows.push(group);
                }
                _ => values::add(&mut record, key, key, value),
            }
        }
        main.rows.push(record);
        // A list carries its own years, so its latest version replaces the earlier ones.
        for list in lists.into_iter().filter(|list| !list.rows.is_empty()) {
            listed.retain(|old| old.suffix != list.suffix);
            listed.push(list);
        }
    }
    [main, groups, roles].into_iter().chain(listed).collect()
}
