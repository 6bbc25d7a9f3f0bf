//! Files with like names that are parts of one table of records.

use tieout_core::{Grain, Profile, Role, Table, header_words};

use super::{Member, free_header};
use crate::stacked::{self, Label};

const STAMPS: [&str; 6] = ["update", "modified", "refresh", "scraped", "retrieved", "synced"];

/// Whether each file takes up a column of dates where the one before left off.
pub(super) fn follow_on(series: &[Member]) -> bool {
    let is_log = |name: &str| {
        let profile = |member: &Member| Some(member.table.columns[member.table.column(name)?].profile.clone());
        let profiles: Option<Vec<Profile>> = series.iter().map(profile).collect();
        profiles.is_some_and(|all| {
            all.iter().any(|one| one.distinct > 1) && all.windows(2).all(|pair| pair[0].max < pair[1].min)
        })
    };
    // The time at which a row was last refreshed moves on with each export too.
    let is_stamp =
        |name: &str| header_words(name).iter().any(|word| STAMPS.iter().any(|stamp| word.starts_with(stamp)));
    series[0]
        .table
        .columns
        .iter()
        .any(|column| column.kind.is_date() && !is_stamp(&column.name) && is_log(&column.name))
}

/// `None` unless all the files have the same columns, in any order.
pub(super) fn stack(series: &[Member], name: &str, source: &str) -> Option<Table> {
    let tables: Vec<&Table> = series.iter().map(|member| &*member.table).collect();
    // Where the rows have no date of their own, the file's is all that places them.
    let is_dated = tables.iter().flat_map(|table| &table.columns).any(|column| column.kind.is_date());
    let mut table = stacked::stack(&tables, (!is_dated).then(|| file_label(series)).as_slice(), name, source)?;
    table
        .cautions
        .insert(0, format!("The {} files were read as parts of one table, not as snapshots of one", tables.len()));
    Some(table)
}

fn file_label(series: &[Member]) -> Label {
    let grain = series.iter().filter_map(|member| Some(member.dating.date?.1)).max();
    let name =
        grain.map_or("File".into(), |grain| if grain == Grain::Day { "Date".into() } else { format!("{grain:?}") });
    let label = |member: &Member| member.dating.date.map_or(member.file.name.as_str().into(), |(day, _)| day.into());
    Label {
        name: free_header(&name, series[0].table.columns.iter().map(|column| column.name.as_str())),
        values: series.iter().map(label).collect(),
        role: Some(grain.map_or(Role::Category, Role::Time)),
    }
}
