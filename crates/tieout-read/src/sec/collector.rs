//! Gathers what the sources say, then sorts it and names its periods.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::NaiveDate;
use rustc_hash::FxHashMap;
use tieout_core::filings::{Company, Concept, FiledFact, Filing, Filings};

use super::{calendar, codes};

/// A filing, with what it tells of its company's calendar.
#[derive(Default)]
pub struct Submission {
    pub filing: Filing,
    pub cik: u64,
    /// Orders the filings of one day.
    pub accepted: String,
    /// The date of its balance sheet.
    pub period: Option<NaiveDate>,
    pub is_annual: bool,
    pub stated_year_end: Option<u32>,
}

#[derive(Default)]
pub struct Collector {
    /// Each company, as it was last described, with the date of that description and its source.
    companies: BTreeMap<u64, (Company, NaiveDate, Arc<str>)>,
    concepts: Vec<Concept>,
    concept_positions: FxHashMap<Arc<str>, u32>,
    submissions: Vec<Submission>,
    submission_positions: FxHashMap<(Arc<str>, u64), u32>,
    units: Vec<Arc<str>>,
    facts: Vec<FiledFact>,
    pub left_out: u64,
}

pub struct Collected {
    pub filings: Filings,
    /// The file that described each company.
    pub company_sources: Vec<Arc<str>>,
    /// Facts of segments and co-registrants, and those without a value or a regular period.
    pub left_out: u64,
}

impl Collector {
    pub fn is_empty(&self) -> bool {
        self.companies.is_empty()
    }

    /// The later description wins, and the earlier one fills its gaps.
    pub fn company(&mut self, company: Company, described: NaiveDate, source: &Arc<str>) {
        let mut later = (company, described, source.clone());
        if let Some(mut earlier) = self.companies.remove(&later.0.cik) {
            if earlier.1 > later.1 {
                std::mem::swap(&mut earlier, &mut later);
            }
            fill_gaps(&mut later.0, earlier.0);
        }
        self.companies.insert(later.0.cik, later);
    }

    pub fn concept(&mut self, tag: &str, taxonomy: &str) -> u32 {
        if let Some(position) = self.concept_positions.get(tag) {
            return *position;
        }
        let concept = Concept { tag: tag.into(), taxonomy: taxonomy.into(), ..Concept::default() };
        self.concept_positions.insert(concept.tag.clone(), self.concepts.len() as u32);
        self.concepts.push(concept);
        self.concepts.len() as u32 - 1
    }

    /// Describes a concept that has facts. A standard label is kept over a filer's own.
    pub fn describe(&mut self, tag: &str, taxonomy: &str, label: &str, per_share: bool) {
        let Some(position) = self.concept_positions.get(tag) else { return };
        let concept = &mut self.concepts[*position as usize];
        if concept.label.is_empty() || &*concept.taxonomy == "custom" && taxonomy != "custom" {
            (concept.taxonomy, concept.label, concept.per_share) = (taxonomy.into(), label.into(), per_share);
        }
    }

    pub fn unit(&mut self, unit: &str) -> u16 {
        let unit = unit.strip_suffix("/shares").unwrap_or(unit);
        let position = self.units.iter().position(|known| &**known == unit).unwrap_or_else(|| {
            self.units.push(unit.into());
            self.units.len() - 1
        });
        position.min(u16::MAX.into()) as u16
    }

    pub fn submission(&mut self, submission: Submission) -> u32 {
        let key = (submission.filing.accession.clone(), submission.cik);
        *self.submission_positions.entry(key).or_insert_with(|| {
            self.submissions.push(submission);
            self.submissions.len() as u32 - 1
        })
    }

    pub fn submission_mut(&mut self, position: u32) -> &mut Submission {
        &mut self.submissions[position as usize]
    }

    /// Its company and fiscal period are filled in later.
    pub fn fact(&mut self, fact: FiledFact) {
        self.facts.push(fact);
    }

    pub fn finish(mut self) -> Collected {
        let described = std::mem::take(&mut self.companies).into_values();
        let (mut companies, company_sources): (Vec<_>, _) = described.map(|(c, _, source)| (c, source)).unzip();
        let concept_order = sort_with_positions(&mut self.concepts, |concept| concept.tag.clone());
        let filing_order = sort_with_positions(&mut self.submissions, |s| {
            (s.filing.filed, s.accepted.clone(), s.filing.accession.clone())
        });
        for submission in &mut self.submissions {
            submission.filing.company = companies.partition_point(|company| company.cik < submission.cik) as u32;
        }
        let year_ends = year_ends(&self.submissions, &mut companies);
        for fact in &mut self.facts {
            (fact.concept, fact.filing) = (concept_order[fact.concept as usize], filing_order[fact.filing as usize]);
            let submission = &self.submissions[fact.filing as usize];
            // A cover page counts shares on a day near the filing, and is asked for by the period of the filing.
            let is_cover = &*self.concepts[fact.concept as usize].taxonomy == "dei";
            let end = submission.period.filter(|_| is_cover).unwrap_or(fact.end);
            fact.company = submission.filing.company;
            (fact.fiscal_year, fact.fiscal_quarter) = calendar::fiscal(end, year_ends[fact.filing as usize]);
        }
        let mut facts = sorted(self.facts, self.concepts.len());
        facts.dedup_by_key(|fact| (fact.concept, key(fact)));
        complete(&mut companies, &facts, &self.units);
        let filings = Filings {
            companies,
            concepts: self.concepts,
            filings: self.submissions.into_iter().map(|submission| submission.filing).collect(),
            units: self.units,
            facts,
            places: codes::PLACES.clone(),
            ..Filings::default()
        };
        Collected { filings, company_sources, left_out: self.left_out }
    }
}

fn fill_gaps(company: &mut Company, earlier: Company) {
    for name in earlier.former_names.into_iter().chain([earlier.name]) {
        if name != company.name && !company.former_names.contains(&name) {
            company.former_names.push(name);
        }
    }
    if company.tickers.is_empty() {
        company.tickers = earlier.tickers;
    }
    if company.sic.is_none() {
        (company.sic, company.industry) = (earlier.sic, earlier.industry);
    }
    if company.business.country.is_none() && company.business.city.is_none() {
        (company.business, company.mail) = (earlier.business, earlier.mail);
    }
    if company.incorporation.country.is_none() {
        company.incorporation = earlier.incorporation;
    }
    company.filer_status = company.filer_status.take().or(earlier.filer_status);
    company.year_end = company.year_end.or(earlier.year_end);
}

/// Sorts the items, and gives the new position for each old one.
fn sort_with_positions<T, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K) -> Vec<u32> {
    let mut numbered: Vec<(usize, T)> = items.drain(..).enumerate().collect();
    numbered.sort_by_cached_key(|(_, item)| key(item));
    let mut positions = vec![0; numbered.len()];
    for (new, (old, item)) in numbered.into_iter().enumerate() {
        positions[old] = new as u32;
        items.push(item);
    }
    positions
}

/// The month in which the year ends, for each filing: that of its company's nearest annual report, if there is one.
fn year_ends(submissions: &[Submission], companies: &mut [Company]) -> Vec<u32> {
    let mut annual: Vec<Vec<(NaiveDate, u32)>> = vec![Vec::new(); companies.len()];
    for submission in submissions.iter().filter(|submission| submission.is_annual) {
        let month = submission.period.map(|period| (submission.filing.filed, calendar::nearest_month(period).1));
        annual[submission.filing.company as usize].extend(month);
    }
    let year_end = |submission: &Submission| {
        let company = submission.filing.company as usize;
        let nearest = annual[company].iter().min_by_key(|(filed, _)| (*filed - submission.filing.filed).abs());
        let month = nearest.map(|(_, month)| *month).or(submission.stated_year_end).or(companies[company].year_end);
        companies[company].year_end = month;
        month.unwrap_or(12)
    };
    submissions.iter().map(year_end).collect()
}

fn key(fact: &FiledFact) -> (u32, NaiveDate, u8, u16, u32) {
    (fact.company, fact.end, fact.quarters, fact.unit, fact.filing)
}

/// Deals the facts out by concept first, which leaves only short runs to compare.
fn sorted(facts: Vec<FiledFact>, concepts: usize) -> Vec<FiledFact> {
    let mut next = vec![0; concepts + 1];
    facts.iter().for_each(|fact| next[fact.concept as usize + 1] += 1);
    (1..=concepts).for_each(|concept| next[concept] += next[concept - 1]);
    let mut dealt = vec![FiledFact::default(); facts.len()];
    for fact in facts {
        dealt[next[fact.concept as usize]] = fact;
        next[fact.concept as usize] += 1;
    }
    dealt.chunk_by_mut(|a, b| a.concept == b.concept).for_each(|run| run.sort_unstable_by_key(key));
    dealt
}

/// Gives each company its currency, and names for its SIC code.
fn complete(companies: &mut [Company], facts: &[FiledFact], units: &[Arc<str>]) {
    let is_currency: Vec<bool> =
        units.iter().map(|unit| unit.len() == 3 && unit.bytes().all(|b| b.is_ascii_uppercase())).collect();
    let mut counts: Vec<Vec<(u16, u32)>> = vec![Vec::new(); companies.len()];
    for fact in facts.iter().filter(|fact| is_currency[fact.unit as usize]) {
        let counts = &mut counts[fact.company as usize];
        match counts.iter_mut().find(|(unit, _)| *unit == fact.unit) {
            Some((_, count)) => *count += 1,
            None => counts.push((fact.unit, 1)),
        }
    }
    for (company, counts) in companies.iter_mut().zip(counts) {
        company.currency = counts.iter().max_by_key(|(_, count)| *count).map(|(unit, _)| units[*unit as usize].clone());
        company.industry = company.sic.and_then(codes::industry).or(company.industry.take());
        company.sector = company.sic.and_then(codes::sector);
    }
}
