//! SEC facts in compact form. The catalog's tables of [`Shape::Filings`](crate::Shape) show the same data to SQL.

use std::sync::Arc;

use chrono::NaiveDate;

#[derive(Debug, Clone, Default)]
pub struct Filings {
    /// In order of CIK.
    pub companies: Vec<Company>,
    /// In order of tag.
    pub concepts: Vec<Concept>,
    /// In the order in which they were filed.
    pub filings: Vec<Filing>,
    /// Currency codes, `shares`, `pure` and the like. An amount per share has its currency alone.
    pub units: Vec<Arc<str>>,
    /// Consolidated facts, in order of concept, company, end, length, unit and filing.
    pub facts: Vec<FiledFact>,
    /// Every state, province and country that the reader knows, whether or not a company is there.
    pub places: Vec<Region>,
    /// The names in SQL of the two tables that programs read.
    pub company_table: String,
    pub fact_table: String,
}

impl Filings {
    pub fn concept(&self, tag: &str) -> Option<u32> {
        self.concepts.binary_search_by(|concept| (*concept.tag).cmp(tag)).ok().map(|position| position as u32)
    }

    pub fn facts_of(&self, concept: u32) -> &[FiledFact] {
        let start = self.facts.partition_point(|fact| fact.concept < concept);
        let rest = &self.facts[start..];
        &rest[..rest.partition_point(|fact| fact.concept == concept)]
    }

    pub fn company_facts(&self, concept: u32, company: u32) -> &[FiledFact] {
        let facts = self.facts_of(concept);
        let rest = &facts[facts.partition_point(|fact| fact.company < company)..];
        &rest[..rest.partition_point(|fact| fact.company == company)]
    }
}

/// A filer, as its latest filing describes it.
#[derive(Debug, Clone, Default)]
pub struct Company {
    pub cik: u64,
    pub name: Arc<str>,
    pub former_names: Vec<Arc<str>>,
    pub tickers: Vec<Arc<str>>,
    pub sic: Option<u16>,
    /// The title of its SIC code.
    pub industry: Option<Arc<str>>,
    /// The division of the SIC that its code lies in.
    pub sector: Option<Arc<str>>,
    pub business: Address,
    pub mail: Address,
    pub incorporation: Address,
    /// Such as "large accelerated filer".
    pub filer_status: Option<Arc<str>>,
    /// The month in which its fiscal year ends, 1 to 12.
    pub year_end: Option<u32>,
    /// The currency of most of its facts.
    pub currency: Option<Arc<str>>,
}

/// Places by name, since a code such as `CA` is a state in one column and a country in another.
#[derive(Debug, Clone, Default)]
pub struct Address {
    pub city: Option<Arc<str>>,
    pub state: Option<Arc<str>>,
    pub country: Option<Arc<str>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Region {
    /// `state`, `province` or `country`.
    pub kind: &'static str,
    pub code: &'static str,
    pub name: &'static str,
}

#[derive(Debug, Clone, Default)]
pub struct Concept {
    pub tag: Arc<str>,
    /// `us-gaap`, `ifrs-full`, `dei`, or `custom` for a filer's own tag.
    pub taxonomy: Arc<str>,
    pub label: Arc<str>,
    pub per_share: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Filing {
    pub accession: Arc<str>,
    pub company: u32,
    pub form: Arc<str>,
    pub filed: NaiveDate,
    /// The file that it was read from.
    pub source: Arc<str>,
}

/// One number as one filing gave it. Concept, company, filing and unit are positions in [`Filings`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct FiledFact {
    pub value: f64,
    pub concept: u32,
    pub company: u32,
    pub filing: u32,
    pub end: NaiveDate,
    pub unit: u16,
    /// Named by the calendar year in which it ends.
    pub fiscal_year: i16,
    /// The fiscal quarter at whose end the period ends, or 0 if it ends at none.
    pub fiscal_quarter: u8,
    /// The length of the period, or 0 for a balance.
    pub quarters: u8,
}
