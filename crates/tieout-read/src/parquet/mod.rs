//! Parquet files. Their text columns parse as a delimited file's do, so both forms of a table give the same answers.

mod cells;
mod file;
mod scan;
mod survey;

use std::sync::Arc;

use tieout_core::{SourceError, Table};

use self::cells::cells;
use self::file::Parquet;
pub(crate) use self::scan::ParquetScan;
use crate::cell::Stated;
use crate::column::Habits;
use crate::grid::{Cell, Grid};
use crate::large::{Described, Heading, Raw, cache};
use crate::tidy::frame::{Locate, Spot};
use crate::tidy::{self, draft::Draft};
use crate::{ReadOptions, SourceFile};

pub(crate) fn read(file: &SourceFile, options: &ReadOptions) -> Result<Vec<Table>, SourceError> {
    let parquet = Parquet::open(file)?;
    let (rows, habits) = (parquet.rows(), Habits::new(&file.source, options, None));
    if rows <= options.limits.held_rows && rows * parquet.names.len() as u64 <= options.limits.cells / 8 {
        return held(parquet, &habits);
    }
    let (described, sample) = cache::remembered((&parquet.file, &parquet.stamp), options, || {
        options.report_progress(&file.source, 0, rows);
        let (surveys, sample) = survey::run(&parquet, &options.limits)?;
        options.report_progress(&file.source, rows, rows);
        let heading = |name: &Arc<str>| Heading { name: name.to_string(), units: String::new() };
        let headings: Vec<Heading> = parquet.names.iter().map(heading).collect();
        Ok((Described::new(&headings, surveys, rows, &habits, &Stated::default())?, sample))
    })?;
    let scan = ParquetScan { parquet, layout: described.layout.clone() };
    Ok(vec![described.into_table(file, &sample, Arc::new(scan))])
}

fn held(parquet: Parquet, habits: &Habits) -> Result<Vec<Table>, SourceError> {
    let mut grid = Grid::from_texts([parquet.names.iter()]);
    let columns: Vec<usize> = (0..parquet.names.len()).collect();
    for group in 0..parquet.groups() {
        for chunk in parquet.plain_chunks(group, &columns, usize::MAX)? {
            let ((arrays, rows), first) = (chunk?, grid.rows.len());
            grid.rows.resize_with(first + rows, || Vec::with_capacity(arrays.len()));
            for array in &arrays {
                grid.rows[first..].iter_mut().zip(cells(array)).for_each(|(row, raw)| {
                    row.push(match raw {
                        Raw::Text(text) => Cell::from_text(&text),
                        Raw::Stored(value) => Cell::new(value),
                    });
                });
            }
        }
    }
    let file = parquet.file.clone();
    let locate: Locate = Arc::new(move |spot: Spot| parquet.origin(u64::from(spot.row) - 1, spot.column as usize));
    let draft = Draft { stated: Some(Stated::default()), ..Draft::of_records(&grid) };
    tidy::finish(draft, habits, &file.name, &file.source, &locate)
}
