//! Surveys a large Parquet file. Where its statistics and dictionaries vouch for a column, only a sample is decoded.

use std::ops::Range;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use rayon::prelude::*;
use tieout_core::{Kind, SourceError, Value};

use super::cells::{cells, plain};
use super::file::{Parquet, is_all_dictionary, is_text};
use crate::Limits;
use crate::column::Tally;
use crate::large::{Raw, Survey, Vouched, share};
use crate::tidy::{aggregates, totals};

const SAMPLED_GROUPS: usize = 4;
const ROWS_OF_A_SAMPLED_GROUP: usize = 4096;

/// A survey of each column, and some rows.
type Surveyed = (Vec<Survey>, Vec<Vec<Raw<'static>>>);

pub(super) fn run(parquet: &Parquet, limits: &Limits) -> Result<Surveyed, SourceError> {
    let (all, groups): (Vec<usize>, _) = ((0..parquet.names.len()).collect(), parquet.groups());
    let every_group: Vec<usize> = (0..groups).collect();
    let is_flat = parquet.metadata()?.parquet_schema().num_columns() == all.len();
    let stride = |rows: u64| rows.div_ceil(limits.sample_rows).max(1);
    if parquet.rows() <= limits.surveyed_rows || !is_flat {
        return decode(parquet, &every_group, &all, usize::MAX, stride(parquet.rows()));
    }
    let mut spread: Vec<usize> = (0..SAMPLED_GROUPS).map(|at| at * (groups - 1) / (SAMPLED_GROUPS - 1)).collect();
    spread.dedup();
    let sampled = (spread.len() * ROWS_OF_A_SAMPLED_GROUP) as u64;
    let (mut surveys, sample) = decode(parquet, &spread, &all, ROWS_OF_A_SAMPLED_GROUP, stride(sampled))?;
    surveys.par_iter_mut().enumerate().try_for_each(|(column, survey)| {
        vouch(parquet, column, (survey, &sample)).map(|vouched| survey.vouched = vouched)
    })?;
    let rest: Vec<usize> = all.into_iter().filter(|column| surveys[*column].vouched.is_none()).collect();
    if !rest.is_empty() {
        let (whole, _) = decode(parquet, &every_group, &rest, usize::MAX, u64::MAX)?;
        rest.into_iter().zip(whole).for_each(|(column, survey)| surveys[column] = survey);
    }
    Ok((surveys, sample))
}

/// Surveys the first `most` rows of these groups on all cores, and keeps every `stride`th row.
fn decode(
    parquet: &Parquet,
    groups: &[usize],
    columns: &[usize],
    most: usize,
    stride: u64,
) -> Result<Surveyed, SourceError> {
    let lane = |part: Range<usize>| {
        let (mut surveys, mut sample, mut seen) = (vec![Survey::default(); columns.len()], Vec::new(), 0u64);
        for &group in &groups[part] {
            for chunk in parquet.plain_chunks(group, columns, most)? {
                let (arrays, rows) = chunk?;
                let add = |(survey, array): (&mut Survey, &ArrayRef)| cells(array).for_each(|raw| survey.add(&raw));
                surveys.par_iter_mut().zip(&arrays).for_each(add);
                for row in ((stride - seen % stride) % stride..rows as u64).step_by(stride as usize) {
                    let own = |array: &ArrayRef| cells(&array.slice(row as usize, 1)).next().map(Raw::into_owned);
                    sample.push(arrays.iter().filter_map(own).collect());
                }
                seen += rows as u64;
            }
        }
        Ok((surveys, sample))
    };
    let lanes = groups.len().clamp(1, rayon::current_num_threads());
    let parts = (0..lanes).into_par_iter().map(|part| lane(share(groups.len(), part, lanes)));
    let (mut surveys, mut sample) = (vec![Survey::default(); columns.len()], Vec::new());
    for (own, rows) in parts.collect::<Result<Vec<Surveyed>, SourceError>>()? {
        surveys.iter_mut().zip(own).for_each(|(all, own)| all.merge(own));
        sample.extend(rows);
    }
    Ok((surveys, sample))
}

/// Completes a sample's survey from the file's metadata. `None` where only reading every cell can tell.
fn vouch(
    parquet: &Parquet,
    column: usize,
    (survey, sample): (&mut Survey, &[Vec<Raw>]),
) -> Result<Option<Vouched>, SourceError> {
    let metadata = parquet.metadata()?;
    let (field, groups) = (metadata.schema().field(column), metadata.metadata().row_groups());
    let chunks = || groups.iter().map(|group| group.column(column));
    let missing: Option<u64> = chunks().map(|chunk| chunk.statistics()?.null_count_opt()).sum();
    let Some(missing) = missing else { return Ok(None) };
    if is_text(field.data_type()) {
        let mut tally = Tally::default();
        survey.words().for_each(|text| tally.add(text, 1));
        let (is_listed, repeats) = (chunks().all(is_all_dictionary), survey.words().count() < sample.len());
        // Figures written as text are counted one by one, as notes say how many could not be read.
        if tally.texts.count * 2 <= tally.filled() || repeats && !is_listed {
            return Ok(None);
        }
        for chunk in chunks().filter(|_| is_listed) {
            if !survey.is_cut() {
                parquet.dictionary(chunk, |text| survey.add_unless_seen(&Raw::Text(text.into())))?;
            }
        }
        let has_aggregates = !aggregates::well_known(&survey.words().collect()).is_empty()
            || survey.words().any(|text| totals::label(text) == Some(totals::Label::Plain));
        return Ok((!has_aggregates).then_some(Vouched { numbers: Kind::Float, missing, has_every_value: is_listed }));
    }
    let has_time = || sample.iter().any(|row| matches!(row[column], Raw::Stored(Value::Time(_))));
    let numbers = match field.data_type() {
        DataType::Decimal128(_, places @ 1..=6) => Kind::Decimal(*places as u8),
        DataType::Timestamp(..) if has_time() => Kind::Float,
        DataType::Date32 | DataType::Boolean => Kind::Float,
        whole if whole.is_signed_integer() => Kind::Integer,
        other if other.is_floating() => Kind::Float,
        _ => return Ok(None),
    };
    let bounds = StatisticsConverter::try_new(field.name(), metadata.schema(), metadata.parquet_schema())
        .and_then(|statistics| Ok([statistics.row_group_mins(groups)?, statistics.row_group_maxes(groups)?]));
    let Some(bounds) = bounds.ok().filter(|bounds| bounds.iter().all(|ends| ends.null_count() == 0)) else {
        return Ok(None);
    };
    for ends in bounds {
        cells(&plain(&ends).map_err(|error| parquet.broken(error))?).for_each(|raw| survey.add_unless_seen(&raw));
    }
    Ok(Some(Vouched { numbers, missing, has_every_value: false }))
}
