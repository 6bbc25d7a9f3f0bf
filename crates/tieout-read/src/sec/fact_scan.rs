//! Shows the compact facts to SQL, a batch at a time.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt64Array};
use arrow::datatypes::SchemaRef;
use tieout_core::filings::{FiledFact, Filings};
use tieout_core::{Kind, Origin, Place, RowBatch, RowBatches, Scan, SourceError, Value};

pub const COLUMNS: [(&str, Kind); 11] = [
    ("cik", Kind::Integer),
    ("tag", Kind::Text),
    ("fiscal_year", Kind::Integer),
    ("fiscal_quarter", Kind::Integer),
    ("quarters", Kind::Integer),
    ("period_end", Kind::Date),
    ("unit", Kind::Text),
    ("value", Kind::Decimal(6)),
    ("accession", Kind::Text),
    ("filed", Kind::Date),
    ("filing_order", Kind::Integer),
];
const CIK: usize = 0;
const TAG: usize = 1;
pub const VALUE: usize = 7;
const BATCH_ROWS: usize = 1 << 15;

pub fn cell(filings: &Filings, fact: &FiledFact, column: usize) -> Value {
    match column {
        CIK => (filings.companies[fact.company as usize].cik as f64).into(),
        TAG => Value::Text(filings.concepts[fact.concept as usize].tag.clone()),
        2 => i32::from(fact.fiscal_year).into(),
        3 => (fact.fiscal_quarter > 0).then_some(i32::from(fact.fiscal_quarter)).into(),
        4 => i32::from(fact.quarters).into(),
        5 => fact.end.into(),
        6 => Value::Text(filings.units[fact.unit as usize].clone()),
        VALUE => fact.value.into(),
        8 => Value::Text(filings.filings[fact.filing as usize].accession.clone()),
        9 => filings.filings[fact.filing as usize].filed.into(),
        _ => f64::from(fact.filing).into(),
    }
}

#[derive(Clone)]
pub struct FactScan {
    pub filings: Arc<Filings>,
    pub schema: SchemaRef,
}

impl fmt::Debug for FactScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FactScan({} rows)", self.filings.facts.len())
    }
}

impl FactScan {
    fn batch(&self, rows: Vec<u64>, columns: &[usize]) -> Result<RowBatch, SourceError> {
        let array = |&column: &usize| -> ArrayRef {
            let cell = |row: &u64| cell(&self.filings, &self.filings.facts[*row as usize], column);
            COLUMNS[column].1.array(&rows.iter().map(cell).collect::<Vec<_>>())
        };
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        let batch = (self.schema.project(columns))
            .and_then(|s| RecordBatch::try_new_with_options(s.into(), columns.iter().map(array).collect(), &options))
            .map_err(|error| SourceError::new("the SEC facts", error))?;
        Ok(RowBatch { rows: UInt64Array::from(rows), batch })
    }

    /// The runs of rows that have these tags, in order.
    fn runs(&self, tags: &[Value]) -> Vec<Range<usize>> {
        let mut concepts: Vec<u32> = tags.iter().filter_map(|tag| self.filings.concept(tag.as_text()?)).collect();
        concepts.sort_unstable();
        concepts.dedup();
        let start = |concept: u32| self.filings.facts.partition_point(|fact| fact.concept < concept);
        concepts.into_iter().map(|concept| start(concept)..start(concept + 1)).collect()
    }
}

impl Scan for FactScan {
    fn batches(&self, partition: usize, columns: &[usize]) -> Result<RowBatches, SourceError> {
        self.batches_where(partition, columns, &[])
    }

    fn batches_where(
        &self,
        _partition: usize,
        columns: &[usize],
        wanted: &[(usize, Vec<Value>)],
    ) -> Result<RowBatches, SourceError> {
        let runs = match wanted.iter().find(|(column, _)| *column == TAG) {
            Some((_, tags)) => self.runs(tags),
            None => std::iter::once(0..self.filings.facts.len()).collect(),
        };
        let ciks = wanted.iter().find(|(column, _)| *column == CIK).map(|(_, ciks)| ciks.clone());
        let (scan, filings, columns) = (self.clone(), self.filings.clone(), columns.to_vec());
        let is_wanted = move |row: &usize| {
            ciks.as_ref().is_none_or(|ciks| ciks.contains(&cell(&filings, &filings.facts[*row], CIK)))
        };
        let mut rows = runs.into_iter().flatten().filter(is_wanted).map(|row| row as u64);
        Ok(Box::new(std::iter::from_fn(move || {
            let batch: Vec<u64> = rows.by_ref().take(BATCH_ROWS).collect();
            (!batch.is_empty()).then(|| scan.batch(batch, &columns))
        })))
    }

    fn origin(&self, row: u64, _column: usize) -> Option<Origin> {
        let fact = self.filings.facts.get(row as usize)?;
        let (filing, concept) =
            (&self.filings.filings[fact.filing as usize], &self.filings.concepts[fact.concept as usize]);
        let tag = format!("{}:{}", concept.taxonomy, concept.tag).into();
        Some(Origin::new(filing.source.clone(), Place::Filing { accession: filing.accession.clone(), tag }))
    }
}
