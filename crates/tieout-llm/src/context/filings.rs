//! The companies and XBRL tags that a question is about.

use std::ops::RangeInclusive;

use tieout_core::filings::{FiledFact, Filings};
use tieout_core::program::literal;
use tieout_lang::MeasureKind;

use super::topic::{Topic, ranked, spaced};

const MOST_COMPANIES: usize = 6;
const MOST_CONCEPTS: usize = 10;

/// Most useful first.
pub fn lines(filings: &Filings, topic: &Topic) -> Vec<String> {
    let companies = companies(filings, topic);
    let mut lines: Vec<String> = companies.iter().map(|&company| company_line(filings, company)).collect();
    let mut listed = Vec::new();
    for measure in &topic.measures {
        let concepts: Vec<u32> = measure.tags.iter().filter_map(|tag| filings.concept(tag)).collect();
        let tags: Vec<String> = concepts.iter().filter_map(|&concept| coverage(filings, concept, &companies)).collect();
        if !tags.is_empty() {
            let sign = if measure.kind == MeasureKind::Outflow { " (some filers make it negative)" } else { "" };
            lines.push(format!("Tags for {}{sign}, best first: {}", measure.name, tags.join(", ")));
            listed.extend(concepts);
        }
    }
    let others = nearest_concepts(filings, topic, &companies).into_iter().filter(|concept| !listed.contains(concept));
    let others = others.filter_map(|concept| coverage(filings, concept, &companies)).take(MOST_CONCEPTS);
    lines.extend(others.map(|tag| format!("Another tag: {tag}")));
    lines
}

fn companies(filings: &Filings, topic: &Topic) -> Vec<u32> {
    if filings.companies.len() <= MOST_COMPANIES {
        return (0..filings.companies.len() as u32).collect();
    }
    let names = filings
        .companies
        .iter()
        .map(|company| (&company.name, [&company.tickers[..], &company.former_names].concat().join(" ")));
    let nearness = topic.nearness(names);
    let named = ranked(nearness.iter().map(|near| near.score)).into_iter().filter(|&index| nearness[index].is_named);
    named.take(MOST_COMPANIES).map(|index| index as u32).collect()
}

fn company_line(filings: &Filings, company: u32) -> String {
    let company = &filings.companies[company as usize];
    let year_end = company.year_end.map(|month| format!(", year ends in month {month}")).unwrap_or_default();
    let currency = company.currency.as_ref().map(|code| format!(", reports in {code}")).unwrap_or_default();
    format!("Company {}: cik {}{year_end}{currency}", literal(&(*company.name).into()), company.cik)
}

/// Among many thousands of tags, the common ones are likelier, and so are those that the named companies use.
fn nearest_concepts(filings: &Filings, topic: &Topic, companies: &[u32]) -> Vec<u32> {
    let is_used = |concept: u32| companies.iter().any(|&company| !filings.company_facts(concept, company).is_empty());
    let is_standard = |concept: u32| &*filings.concepts[concept as usize].taxonomy != "custom";
    let concepts: Vec<u32> =
        (0..filings.concepts.len() as u32).filter(|&concept| is_standard(concept) || is_used(concept)).collect();
    let described = |concept: &u32| &filings.concepts[*concept as usize];
    let nearness = topic.nearness(concepts.iter().map(described).map(|concept| (spaced(&concept.tag), &concept.label)));
    let score = |(index, &concept): (usize, &u32)| {
        nearness[index].score
            * (20.0 + filings.facts_of(concept).len() as f32).ln()
            * if is_used(concept) { 1.5 } else { 1.0 }
    };
    let order = ranked(concepts.iter().enumerate().map(score));
    order.into_iter().filter(|&index| nearness[index].score > 0.0).map(|index| concepts[index]).collect()
}

/// A tag, with the kind of its facts, their unit, and the years that they span.
fn coverage(filings: &Filings, concept: u32, companies: &[u32]) -> Option<String> {
    let of_companies = companies.iter().flat_map(|&company| filings.company_facts(concept, company));
    let facts: Vec<&FiledFact> = if companies.len() == 1 { of_companies.collect() } else { Vec::new() };
    let facts = if facts.is_empty() { filings.facts_of(concept).iter().collect() } else { facts };
    let middle = facts.get(facts.len() / 2)?;
    let years = years(&facts);
    let kind = if middle.quarters == 0 { "balance" } else { "flow" };
    let tag = literal(&(*filings.concepts[concept as usize].tag).into());
    Some(format!(
        "{tag} ({kind}, {}, {} to {}, {} facts)",
        filings.units[middle.unit as usize],
        years.start(),
        years.end(),
        facts.len()
    ))
}

fn years(facts: &[&FiledFact]) -> RangeInclusive<i16> {
    let years = || facts.iter().map(|fact| fact.fiscal_year);
    years().min().unwrap_or(0)..=years().max().unwrap_or(0)
}
