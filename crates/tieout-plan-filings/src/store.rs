//! Finds facts as the programs' SQL does, in memory.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use chrono::NaiveDate;
use rustc_hash::FxHashMap;
use tieout_core::filings::{FiledFact, Filings};
use tieout_lang::data_lines;

use crate::people::People;
use crate::reading::{Concept, Version};

/// One fact for each company that has it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Lookup {
    /// Best first.
    pub concepts: Vec<u32>,
    /// Best first.
    pub units: Vec<u16>,
    pub quarters: u8,
    pub end: Ending,
    pub version: Version,
    /// Its name in SQL.
    pub name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ending {
    Fiscal { year: i32, quarter: u8 },
    Between(NaiveDate, NaiveDate),
}

impl Lookup {
    pub fn admits(&self, fact: &FiledFact) -> bool {
        let ends_then = match self.end {
            Ending::Fiscal { year, quarter } => i32::from(fact.fiscal_year) == year && fact.fiscal_quarter == quarter,
            Ending::Between(first, last) => (first..=last).contains(&fact.end),
        };
        fact.quarters == self.quarters && ends_then && self.units.contains(&fact.unit)
    }
}

pub type Found = Arc<Vec<Option<FiledFact>>>;

pub struct Store {
    pub filings: Arc<Filings>,
    pub people: Option<People>,
    /// The currency of most companies.
    pub currency: Option<u16>,
    found: Mutex<FxHashMap<Lookup, Found>>,
}

/// The most facts that the cache of lookups holds.
const CACHED_FACTS: usize = 1 << 21;

impl Store {
    pub fn new(filings: Arc<Filings>, people: Option<People>) -> Store {
        let mut store = Store { filings, people, currency: None, found: Mutex::default() };
        let users = |unit: &u16| (0..store.company_count()).filter(|c| store.currency_of(*c) == Some(*unit)).count();
        let currencies = (0..store.filings.units.len() as u16).filter(|unit| store.is_currency(*unit));
        store.currency = currencies.max_by_key(|unit| (users(unit), &*store.filings.units[*unit as usize] == "USD"));
        store
    }

    pub fn company_count(&self) -> u32 {
        self.filings.companies.len() as u32
    }

    pub fn name(&self, company: u32) -> &str {
        &self.filings.companies[company as usize].name
    }

    pub fn currency_of(&self, company: u32) -> Option<u16> {
        let code = self.filings.companies[company as usize].currency.as_ref()?;
        self.filings.units.iter().position(|unit| unit == code).map(|position| position as u16)
    }

    pub fn is_currency(&self, unit: u16) -> bool {
        let code = &self.filings.units[unit as usize];
        code.len() == 3 && code.bytes().all(|letter| letter.is_ascii_uppercase())
    }

    /// The tags of a concept that the data has, best first.
    pub fn tags(&self, concept: Concept) -> Vec<u32> {
        match concept {
            Concept::Tag(tag) => vec![tag],
            Concept::Standard(measure) => {
                let tags = measure.tags.iter().filter_map(|tag| self.filings.concept(tag));
                // A filer's own tag may share a standard one's name, but not its meaning.
                tags.filter(|tag| &*self.filings.concepts[*tag as usize].taxonomy != "custom").collect()
            }
        }
    }

    /// Those of a measure's tags that do not merely stand in for it.
    pub fn exact(&self, tags: &[u32]) -> Vec<u32> {
        static NEAR: LazyLock<Vec<&str>> =
            LazyLock::new(|| data_lines(include_str!("../data/near-tags.txt")).collect());
        tags.iter().copied().filter(|tag| !NEAR.contains(&&*self.filings.concepts[*tag as usize].tag)).collect()
    }

    /// Whether a tag's facts are mostly balances, and their unit unless they are mostly money.
    pub fn nature(&self, tag: u32) -> (bool, Option<u16>) {
        let facts = self.filings.facts_of(tag);
        let sample: Vec<&FiledFact> = facts.iter().step_by(facts.len() / 15 + 1).collect();
        let is_most = |count: usize| count * 2 > sample.len();
        let counted: Vec<u16> = sample.iter().map(|fact| fact.unit).filter(|unit| !self.is_currency(*unit)).collect();
        let unit = counted.iter().max_by_key(|unit| counted.iter().filter(|other| other == unit).count());
        (
            is_most(sample.iter().filter(|fact| fact.quarters == 0).count()),
            unit.copied().filter(|_| is_most(counted.len())),
        )
    }

    pub fn find(&self, lookup: &Lookup) -> Found {
        let mut cache = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = cache.get(lookup) {
            return found.clone();
        }
        if cache.len() * self.filings.companies.len() > CACHED_FACTS {
            cache.clear();
        }
        let found = Arc::new(self.search(lookup));
        cache.insert(lookup.clone(), found.clone());
        found
    }

    /// The best tag wins, then the best unit, then the latest filing, then the latest date.
    fn search(&self, lookup: &Lookup) -> Vec<Option<FiledFact>> {
        let place = |fact: &FiledFact| {
            let filing =
                if lookup.version == Version::First { i64::from(fact.filing) } else { -i64::from(fact.filing) };
            let tag = lookup.concepts.iter().position(|concept| *concept == fact.concept);
            // What was first reported is in the first filing, under whichever tag.
            let first = if lookup.version == Version::First { filing } else { 0 };
            (first, tag, lookup.units.iter().position(|unit| *unit == fact.unit), filing, std::cmp::Reverse(fact.end))
        };
        let is_known = |fact: &FiledFact| match lookup.version {
            Version::AsOf(date) => self.filings.filings[fact.filing as usize].filed <= date,
            _ => true,
        };
        let mut found: Vec<Option<FiledFact>> = vec![None; self.filings.companies.len()];
        for fact in lookup.concepts.iter().flat_map(|concept| self.filings.facts_of(*concept)) {
            let best = &mut found[fact.company as usize];
            if lookup.admits(fact) && is_known(fact) && best.is_none_or(|best| place(fact) < place(&best)) {
                *best = Some(*fact);
            }
        }
        found
    }
}
