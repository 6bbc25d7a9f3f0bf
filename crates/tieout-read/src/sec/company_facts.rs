//! Reads companyfacts JSON: every fact that one company has filed.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use tieout_core::SourceError;
use tieout_core::filings::{Company, FiledFact, Filing};

use super::calendar;
use super::collector::{Collector, Submission};
use crate::{ReadOptions, SourceFile};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    cik: serde_json::Value,
    entity_name: String,
    /// By taxonomy, then by tag.
    facts: BTreeMap<String, BTreeMap<String, Tagged>>,
}

#[derive(Deserialize)]
struct Tagged {
    label: Option<String>,
    units: BTreeMap<String, Vec<Row>>,
}

/// `fy` and `fp` are not read: they describe the filing, not the fact.
#[derive(Deserialize)]
struct Row {
    start: Option<NaiveDate>,
    end: NaiveDate,
    val: Option<f64>,
    accn: String,
    form: Option<String>,
    filed: NaiveDate,
}

pub fn read(file: &SourceFile, options: &ReadOptions, collector: &mut Collector) -> Result<(), SourceError> {
    let document: Document = super::parse_json(file, &file.text(options)?, "companyfacts")?;
    let cik = super::cik(file, &document.cik)?;
    let company = Company { cik, name: document.entity_name.into(), ..Company::default() };
    collector.company(company, NaiveDate::MIN, &file.source);
    let mut filings: FxHashMap<&str, u32> = FxHashMap::default();
    let mut ends: BTreeMap<u32, BTreeMap<NaiveDate, u32>> = BTreeMap::new();
    for (taxonomy, tag, tagged) in
        document.facts.iter().flat_map(|(name, tags)| tags.iter().map(move |(a, b)| (name, a, b)))
    {
        let concept = collector.concept(tag, taxonomy);
        let per_share = tagged.units.keys().any(|unit| unit.ends_with("/shares"));
        collector.describe(tag, taxonomy, tagged.label.as_deref().unwrap_or_default(), per_share);
        for (unit, row) in tagged.units.iter().flat_map(|(unit, rows)| rows.iter().map(move |row| (unit, row))) {
            let quarters = row.start.map_or(Some(0), |start| calendar::quarters(start, row.end));
            let Some((value, quarters)) = row.val.zip(quarters) else {
                collector.left_out += 1;
                continue;
            };
            let filing = *filings.entry(&row.accn).or_insert_with(|| collector.submission(submission(row, cik, file)));
            *ends.entry(filing).or_default().entry(row.end).or_default() += 1;
            let unit = collector.unit(unit);
            collector.fact(FiledFact { value, concept, filing, end: row.end, unit, quarters, ..FiledFact::default() });
        }
    }
    for (filing, ends) in ends {
        collector.submission_mut(filing).period = balance_sheet_date(&ends);
    }
    Ok(())
}

fn submission(row: &Row, cik: u64, file: &SourceFile) -> Submission {
    let form = row.form.as_deref().unwrap_or_default();
    let (accession, source) = (row.accn.as_str().into(), file.source.clone());
    Submission {
        filing: Filing { accession, company: 0, form: form.into(), filed: row.filed, source },
        cik,
        // An amendment may hold nothing but a cover page, whose dates say nothing of the fiscal year.
        is_annual: ["10-K", "10-KT", "20-F", "40-F"].contains(&form),
        ..Submission::default()
    }
}

/// The latest date on which a fair share of a filing's facts end. A few, such as those of its cover, end later.
fn balance_sheet_date(ends: &BTreeMap<NaiveDate, u32>) -> Option<NaiveDate> {
    let most = *ends.values().max()?;
    ends.iter().rev().find(|(_, count)| **count * 2 >= most).map(|(end, _)| *end)
}
