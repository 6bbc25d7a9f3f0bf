//! Partitioned folders, as Hive and Spark write them: `sales/year=2024/region=North/part-0.parquet`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use tieout_core::{Catalog, Shape, SourceError, Table, Value};

use crate::stacked::{self, Label};
use crate::{ReadOptions, SourceFile};

const MISSING: &str = "__HIVE_DEFAULT_PARTITION__";
/// How many distinct values of a column are kept, over all the files.
const MOST_VALUES: usize = 200_000;

/// A file, with the keys and values that its folders name.
type Member = (SourceFile, Vec<(String, String)>);

/// Reads each partitioned folder as one table, and removes its files from `files`.
pub(crate) fn claim(
    files: &mut Vec<SourceFile>,
    options: &ReadOptions,
    catalog: &mut Catalog,
) -> Result<(), SourceError> {
    let mut sets: BTreeMap<(PathBuf, Vec<String>), Vec<Member>> = BTreeMap::new();
    files.retain(|file| {
        let Some((root, parts)) = partition(file) else { return true };
        let keys = parts.iter().map(|(key, _)| key.clone()).collect();
        sets.entry((root.into(), keys)).or_default().push((file.clone(), parts));
        false
    });
    for ((root, keys), members) in sets {
        let table = read(&SourceFile::new(&root), &keys, &members, options)?;
        catalog.tables.push(Table { name: catalog.free_name(&table.name), ..table });
    }
    Ok(())
}

/// The folder above a file's `key=value` folders, and their keys and values.
fn partition(file: &SourceFile) -> Option<(&Path, Vec<(String, String)>)> {
    let (mut root, mut parts) = (file.path.parent()?, Vec::new());
    while let Some((key, value)) = root.file_name().and_then(|name| name.to_str()?.split_once('=')) {
        parts.insert(0, (key.to_string(), percent_decode_str(value).decode_utf8_lossy().into_owned()));
        root = root.parent()?;
    }
    let is_table = ["csv", "tsv", "parquet"].contains(&file.extension.as_str());
    (file.in_folder && is_table && !parts.is_empty()).then_some((root, parts))
}

fn read(root: &SourceFile, keys: &[String], members: &[Member], options: &ReadOptions) -> Result<Table, SourceError> {
    let mut options = ReadOptions { progress: None, ..options.clone() };
    let limits = &mut options.limits;
    // The files share what one file may hold.
    let count = members.len() as u64;
    (limits.held_bytes, limits.held_rows) = (limits.held_bytes / count, limits.held_rows / count);
    (limits.sample_rows, limits.surveyed_rows) = ((limits.sample_rows / count).max(20), limits.surveyed_rows / count);
    let table = |(file, _): &Member| {
        let mut tables = crate::tables(file, &options)?;
        tables.retain(|table| table.shape == Shape::Records);
        let [mut table] = <[Table; 1]>::try_from(tables).map_err(|_| file.error("a partition must hold one table"))?;
        for profile in table.columns.iter_mut().map(|column| &mut column.profile) {
            let most = (MOST_VALUES / members.len()).max(1000);
            profile.complete &= profile.values.len() <= most;
            profile.values.truncate(most);
        }
        Ok(table)
    };
    let tables: Vec<Table> = members.par_iter().map(table).collect::<Result<_, SourceError>>()?;
    let is_new =
        |(_, key): &(usize, &String)| tables[0].columns.iter().all(|column| !column.name.eq_ignore_ascii_case(key));
    let label = |(at, key): (usize, &String)| {
        let texts: Vec<&str> = members.iter().map(|(_, parts)| parts[at].1.as_str()).collect();
        Label { name: key.clone(), values: typed(&texts), role: None }
    };
    let labels: Vec<Label> = keys.iter().enumerate().filter(is_new).map(label).collect();
    let name = Some(root.absolute()).and_then(|root| Some(root.path.file_name()?.to_string_lossy().into_owned()));
    let stacked =
        stacked::stack(&tables.iter().collect::<Vec<_>>(), &labels, &name.unwrap_or("table".into()), &root.source);
    let mut table =
        stacked.ok_or_else(|| root.error("its partitions do not have the same columns").fix("Name one partition"))?;
    table.remarks.insert(0, format!("Its {count} files are partitioned by {}", keys.join(", ")));
    Ok(table)
}

/// Whole numbers or dates if all are, and text otherwise.
fn typed(texts: &[&str]) -> Vec<Value> {
    let all = |parse: fn(&str) -> Option<Value>| -> Option<Vec<Value>> {
        texts
            .iter()
            .map(|text| if [MISSING, "NULL", ""].contains(text) { Some(Value::Null) } else { parse(text) })
            .collect()
    };
    // `month=03` is a number, and `zip=02134` is not.
    all(|text| text.parse::<i32>().ok().filter(|_| text.len() <= 2 || !text.starts_with('0')).map(Value::from))
        .or_else(|| all(|text| text.parse::<chrono::NaiveDate>().ok().map(Value::from)))
        .or_else(|| all(|text| Some(text.into())))
        .unwrap_or_default()
}
