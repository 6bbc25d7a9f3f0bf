//! What a careful analyst would add to an answer, and why there is none where there is none.

use std::collections::BTreeSet;

use tieout_core::filings::FiledFact;

use crate::describe::listed;
use crate::reading::{Concept, Version};
use crate::store::{Ending, Lookup, Store};
use crate::task::{Cell, Use};

/// Facts of more companies than this are not described one by one.
const MOST_DESCRIBED: usize = 6;

impl Store {
    fn lacking(&self, used: &Use) -> Vec<u32> {
        let values = self.column(&used.cell, &used.companies);
        used.companies.iter().zip(values).filter(|(_, value)| value.is_none()).map(|(company, _)| *company).collect()
    }

    fn names(&self, companies: &[u32]) -> String {
        listed(companies.iter().map(|company| self.name(*company)), "and")
    }

    /// A figure that none of the companies has, or that a named one has only in another currency.
    pub fn gap(&self, uses: &[Use]) -> Option<String> {
        let foreign = uses.iter().filter(|used| used.is_named).find_map(|used| {
            let has_other = |company: &u32| {
                let units = self.currency_of(*company).filter(|unit| !used.lookup.units.contains(unit));
                units.is_some_and(|unit| {
                    self.find(&Lookup { units: vec![unit], ..used.lookup.clone() })[*company as usize].is_some()
                })
            };
            let company = self.lacking(used).into_iter().find(has_other)?;
            let (own, wanted) = (self.currency_of(company)?, *used.lookup.units.first()?);
            let [own, wanted] = [own, wanted].map(|unit| &self.filings.units[unit as usize]);
            Some(format!(
                "{} reports in {own}, not {wanted}, and the filings give no exchange rate",
                self.name(company)
            ))
        });
        let is_absent = |used: &&Use| !used.companies.is_empty() && self.lacking(used).len() == used.companies.len();
        foreign.or_else(|| uses.iter().find(is_absent).map(|used| self.absence(used)))
    }

    /// Names what is missing and what is there.
    pub fn absence(&self, used: &Use) -> String {
        let name = self.concept_name(used.concept);
        let who = if used.is_named { self.names(&used.companies) } else { "these companies".into() };
        let facts = used.lookup.concepts.iter().flat_map(|tag| self.filings.facts_of(*tag));
        let ends: BTreeSet<_> =
            facts.filter(|fact| used.companies.contains(&fact.company)).map(|fact| fact.end).collect();
        match ends.first().zip(ends.last()) {
            Some((first, last)) => {
                format!(
                    "The filings have no {name} of {who} for {}. They have it for some periods ending from {first} to {last}",
                    used.period
                )
            }
            None => format!("The filings have no {name} of {who}. The table of concepts lists what they do have"),
        }
    }

    pub fn notes(&self, uses: &[Use]) -> Vec<String> {
        let mut notes = Vec::new();
        for used in uses {
            let (name, lacking) = (self.concept_name(used.concept), self.lacking(used));
            let found = self.find(&used.lookup);
            let facts: Vec<FiledFact> = used.companies.iter().filter_map(|company| found[*company as usize]).collect();
            let tags: BTreeSet<&str> =
                facts.iter().map(|fact| &*self.filings.concepts[fact.concept as usize].tag).collect();
            if matches!(used.concept, Concept::Standard(_)) && !tags.is_empty() {
                notes.push(format!("\"{name}\" was read as the tag {}", listed(tags, "or")));
            }
            notes.extend(derivation(&used.cell, &name));
            if !lacking.is_empty() && used.is_named {
                notes.push(format!("{} was left out, with no {name} for {}", self.names(&lacking), used.period));
            } else if !lacking.is_empty() {
                let unit = used.lookup.units.first().map_or("", |unit| &self.filings.units[*unit as usize]);
                notes.push(format!(
                    "{} companies with no {name} in {unit} for {} were left out",
                    lacking.len(),
                    used.period
                ));
            }
            if facts.len() <= MOST_DESCRIBED && uses.len() <= MOST_DESCRIBED {
                notes.extend(facts.iter().flat_map(|fact| self.remarks(fact, used, &name)));
            } else if matches!(used.lookup.end, Ending::Fiscal { .. }) {
                notes.push("A fiscal year is named by the calendar year in which it ends".into());
            }
        }
        let mut seen = BTreeSet::new();
        notes.retain(|note| seen.insert(note.clone()));
        notes
    }

    /// The date of a fiscal period that is not the calendar's, and what a restated figure replaced.
    fn remarks(&self, fact: &FiledFact, used: &Use, name: &str) -> Vec<String> {
        let company = self.name(fact.company);
        let is_offset = self.filings.companies[fact.company as usize].year_end != Some(12);
        let dated = (is_offset && matches!(used.lookup.end, Ending::Fiscal { .. }))
            .then(|| format!("For {company}, {} ended on {}", used.period, fact.end));
        let is_other = |other: &&FiledFact| {
            (other.end, other.quarters, other.unit) == (fact.end, fact.quarters, fact.unit) && other.value != fact.value
        };
        let other = self.filings.company_facts(fact.concept, fact.company).iter().rfind(is_other);
        let restated = other.map(|other| {
            let filed = self.filings.filings[other.filing as usize].filed;
            let verb = if used.lookup.version == Version::Latest { "replaced" } else { "differs from" };
            format!(
                "The {name} of {company} for {} was restated: {} {verb} the {} filed on {filed}",
                used.period, fact.value, other.value
            )
        });
        dated.into_iter().chain(restated).collect()
    }
}

fn derivation(cell: &Cell, name: &str) -> Option<String> {
    let lookup = |cell: &Cell| match cell {
        Cell::Fact(lookup) => Some(lookup.name.clone()),
        Cell::Size(inner) => {
            if let Cell::Fact(lookup) = &**inner {
                Some(lookup.name.clone())
            } else {
                None
            }
        }
        _ => None,
    };
    match cell {
        Cell::Size(_) => Some(format!("{name} is filed as a negative number by some, and was taken as its size")),
        Cell::First(_, other) => derivation(other, name),
        Cell::Apply(_, left, _) if lookup(left).as_deref() == Some(name) => Some(format!(
            "Where {name} was not filed for the period, it is the difference between two year-to-date figures"
        )),
        Cell::Apply(..) => Some(format!("Where {name} was not filed, it was worked out from its parts")),
        _ => None,
    }
}
