//! Dated sources: folders of exports, tables with a snapshot column, and timelines of infoboxes.
//!
//! It also tells snapshots of one table from parts of one table.

mod align;
mod diff;
mod exports;
mod infobox;
mod key;
mod names;
mod parts;
mod wiki;

use std::sync::Arc;

use chrono::NaiveDate;
use tieout_core::{Catalog, Grain, History, Role, Shape, SourceError, Table, Value, header_words};

pub use diff::{Change, Diff, Side, diff_dates, diff_tables};
pub use wiki::{Timeline, TimelineOptions, timelines};

use crate::{FilesAre, ReadOptions, SourceFile, TABLE_EXTENSIONS, report, workbook};
use names::Dating;

/// The column that dates a row.
const SNAPSHOT: &str = "snapshot";
/// The column with the date of the next snapshot.
const VALID_UNTIL: &str = "valid_until";
/// Headers that say a date is that of a whole snapshot. A plain "date" or "year" says no such thing.
const SNAPSHOT_HEADERS: [&str; 8] =
    ["snapshot", "as of", "as at", "asof", "extract", "export date", "exported", "scraped"];

/// A numeric column with no more different values than this holds levels, not amounts.
const FEWEST_AMOUNTS: u64 = 8;

/// Some rows of a table, as they stood on one date.
#[derive(Clone)]
struct Snapshot {
    date: NaiveDate,
    table: Arc<Table>,
    rows: Vec<usize>,
}

impl Snapshot {
    /// Rows such as "World" are left out, so that nothing sums or ranks them.
    fn whole(date: NaiveDate, table: Arc<Table>) -> Snapshot {
        // In a list of codes or names, "European Union" totals nothing.
        let has_amounts = table
            .columns
            .iter()
            .any(|column| column.role == Role::Measure && column.profile.distinct > FEWEST_AMOUNTS.min(table.rows / 4));
        let is_aggregate = |row: &usize| {
            has_amounts && table.aggregate_flag.is_some_and(|flag| table.cells.columns[flag][*row] == true.into())
        };
        let rows = (0..table.cells.rows()).filter(|row| !is_aggregate(row)).collect();
        Snapshot { date, table, rows }
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &Value> {
        self.rows.iter().map(move |row| &self.table.cells.columns[column][*row])
    }
}

/// One file of a series.
struct Member {
    file: SourceFile,
    dating: Dating,
    table: Arc<Table>,
}

/// Reads the timelines and the series of files, and removes them from `files`.
pub(crate) fn claim(
    files: &mut Vec<SourceFile>,
    options: &ReadOptions,
    catalog: &mut Catalog,
) -> Result<(), SourceError> {
    let mut taken = Vec::new();
    for file in files.iter() {
        if infobox::read(file, options, catalog)? {
            taken.push(file.path.clone());
        }
    }
    files.retain(|file| !taken.contains(&file.path));
    for series in series(files, options)? {
        if read_series(&series, options, catalog)? {
            files.retain(|file| series.iter().all(|member| member.file.path != file.path));
        }
    }
    Ok(())
}

/// Files whose names differ only in a date or a number, oldest first.
fn series(files: &[SourceFile], options: &ReadOptions) -> Result<Vec<Vec<Member>>, SourceError> {
    let tabular = files.iter().filter(|file| TABLE_EXTENSIONS.contains(&file.extension.as_str()));
    let datings = names::datings(tabular.collect(), options)?;
    let alike = |dating: &Dating| datings.iter().filter(|(_, other)| other.pattern == dating.pattern).count();
    let has_company = |file: &SourceFile, dating: &Dating| {
        let is_neighbour =
            |(other, its): &&(&SourceFile, Dating)| its.date.is_some() && other.path.parent() == file.path.parent();
        alike(dating) > 1 || file.in_folder && dating.date.is_some() && datings.iter().filter(is_neighbour).count() > 1
    };
    let mut members = Vec::new();
    for (file, dating) in datings.iter().filter(|(file, dating)| has_company(file, dating)) {
        if let Some(table) = only_table(file, options)? {
            members.push(Member { file: (*file).clone(), dating: dating.clone(), table: Arc::new(table) });
        }
    }
    members.sort_by_key(|member| (alike(&member.dating) == 1, member.dating.date));
    let mut all: Vec<Vec<Member>> = Vec::new();
    for member in members {
        // An export that was named differently one time still belongs with its neighbours.
        let is_stray = alike(&member.dating) == 1;
        let fits = |series: &&mut Vec<Member>| {
            let last = &series[series.len() - 1];
            let is_like = last.file.path.parent() == member.file.path.parent()
                && series.iter().all(|other| other.dating.date.is_some() && other.dating.date != member.dating.date)
                && series.iter().any(|other| align::shared_headers(&other.table, &member.table) >= 0.6);
            last.dating.pattern == member.dating.pattern || is_stray && is_like
        };
        match all.iter_mut().find(fits) {
            Some(series) => series.push(member),
            None => all.push(vec![member]),
        }
    }
    all.retain(|series| series.len() > 1);
    all.iter_mut().for_each(|series| series.sort_by_key(|member| member.dating.date));
    Ok(all)
}

/// A file's table, unless it has several of like size or holds financial statements.
fn only_table(file: &SourceFile, options: &ReadOptions) -> Result<Option<Table>, SourceError> {
    if workbook::is_workbook(file)? && report::from_grids(file, &workbook::grids(file, options)?.0).is_some() {
        return Ok(None);
    }
    // A file that cannot be read as a table is left to the ordinary reader, which says why.
    let mut tables = crate::tables(file, options).unwrap_or_default();
    tables.retain(|table| table.shape == Shape::Records);
    tables.sort_by_key(|table| table.rows);
    let Some(mut largest) = tables.pop() else { return Ok(None) };
    largest.remarks.extend(tables.iter().map(|other| format!("the small table {} was left out", other.name)));
    Ok(tables.iter().all(|other| other.rows * 5 < largest.rows).then_some(largest))
}

fn read_series(series: &[Member], options: &ReadOptions, catalog: &mut Catalog) -> Result<bool, SourceError> {
    let (name, source) = names::of_series(series);
    let is_dated =
        series.windows(2).all(|pair| pair[0].dating.date.is_some() && pair[0].dating.day() < pair[1].dating.day());
    let may_be_snapshots = match options.files_are {
        Some(choice) => choice == FilesAre::Snapshots,
        None => !parts::follow_on(series),
    };
    if is_dated && may_be_snapshots {
        let snapshots = snapshots(series, options)?;
        let grain = series.iter().filter_map(|member| Some(member.dating.date?.1)).max().unwrap_or(Grain::Day);
        let about = exports::About {
            name: &name,
            source: &source,
            grain,
            time: SNAPSHOT,
            is_forced: options.files_are.is_some(),
        };
        if let Some((mut table, history)) = exports::build(&snapshots, &about) {
            table.cautions.insert(
                0,
                format!("The {} files were read as snapshots of one table, not as parts of one", series.len()),
            );
            add(catalog, table, history);
            return Ok(true);
        }
    }
    if options.files_are == Some(FilesAre::Snapshots) {
        let problem = if is_dated {
            "no column, or set of columns, identifies a row in every file"
        } else {
            "the files have no dates of their own"
        };
        return Err(
            SourceError::new(source, problem).fix("Date each file with --snapshot FILE=DATE, or use --files-are parts")
        );
    }
    match parts::stack(series, &catalog.free_name(&name), &source) {
        Some(table) => catalog.tables.push(table),
        None if options.files_are.is_some() => {
            return Err(SourceError::new(source, "the files do not have the same columns").fix("Leave out --files-are"));
        }
        None => return Ok(false),
    }
    Ok(true)
}

fn snapshots(series: &[Member], options: &ReadOptions) -> Result<Vec<Snapshot>, SourceError> {
    let cells: u64 = series.iter().map(|member| member.table.rows * member.table.columns.len() as u64).sum();
    if cells > options.limits.cells {
        let problem = format!("the snapshots hold {cells} cells, and at most {} are compared", options.limits.cells);
        return Err(series[0]
            .file
            .error(problem)
            .fix("Name fewer files, use --files-are parts, or allow more with --max-cells")
            .over_limit());
    }
    let snapshot = |member: &Member| {
        let table = if member.table.is_held() { None } else { only_table(&member.file, &holding(options))? };
        Ok(Snapshot::whole(member.dating.day(), table.map_or(member.table.clone(), Arc::new)))
    };
    series.iter().map(snapshot).collect()
}

/// Options under which a table is held whole, as matching rows across snapshots needs.
fn holding(options: &ReadOptions) -> ReadOptions {
    let mut options = options.clone();
    (options.limits.held_bytes, options.limits.held_rows) = (options.limits.expanded_bytes, options.limits.cells);
    options
}

/// Turns each table that has a snapshot column and a key into a dated one.
pub(crate) fn recognise(catalog: &mut Catalog) {
    for table in catalog.tables.iter_mut().filter(|table| table.shape == Shape::Records && table.is_held()) {
        if let Some((dated, history)) = by_snapshot_column(table) {
            *table = dated;
            catalog.histories.push(history);
        }
    }
}

fn by_snapshot_column(table: &Table) -> Option<(Table, History)> {
    let is_named = |name: &str| {
        let words = format!(" {} ", header_words(name).join(" "));
        SNAPSHOT_HEADERS.iter().any(|header| words.contains(&format!(" {header} ")))
    };
    let dates_of = |column: usize| table.cells.columns[column].iter().map(names::of_cell).collect::<Option<Vec<_>>>();
    let named = (0..table.columns.len()).filter(|column| is_named(&table.columns[*column].name));
    let (column, dates) = named.into_iter().find_map(|column| Some((column, dates_of(column)?)))?;
    let whole = Snapshot::whole(NaiveDate::MIN, Arc::new(table.clone()));
    let mut rows = whole.rows.clone();
    rows.sort_by_key(|row| dates[*row].0);
    let snapshot =
        |rows: &[usize]| Snapshot { date: dates[rows[0]].0, rows: rows.to_vec(), table: whole.table.clone() };
    let snapshots: Vec<Snapshot> = rows.chunk_by(|a, b| dates[*a].0 == dates[*b].0).map(snapshot).collect();
    let grain = match table.columns[column].role {
        Role::Time(grain) => grain,
        _ => dates.iter().map(|(_, grain)| *grain).max()?,
    };
    let time = &table.columns[column].name;
    let about = exports::About { name: &table.name, source: &table.source, grain, time, is_forced: false };
    let (mut dated, history) = exports::build(&snapshots, &about).filter(|_| snapshots.len() > 1)?;
    dated.cautions.insert(0, format!("The rows were read as snapshots of one table, dated by {time}"));
    Some((dated, history))
}

fn add(catalog: &mut Catalog, mut table: Table, mut history: History) {
    table.name = catalog.free_name(&table.name);
    history.table.clone_from(&table.name);
    catalog.tables.push(table);
    catalog.histories.push(history);
}

/// `wanted`, with a number added while a column has that name.
fn free_header<'a>(wanted: &str, taken: impl Iterator<Item = &'a str> + Clone) -> String {
    let names = std::iter::once(wanted.to_string()).chain((2..).map(|copy| format!("{wanted}_{copy}")));
    names.into_iter().find(|name| !taken.clone().any(|other| other.eq_ignore_ascii_case(name))).unwrap_or_default()
}
