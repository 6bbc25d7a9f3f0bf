//! The phrases for industries, places and people.

use tieout_core::Value;

use super::words::{Match, Phrases, entries};
use super::{Item, Sense};
use crate::reading::{Attribute, Filter};
use crate::store::Store;

pub fn place_item(kind: &'static str, name: &str) -> Item {
    Item::new(Sense::Place(if kind == "province" { "state" } else { kind }, name.into()))
}

pub fn kinds(store: &Store) -> Phrases<Item> {
    let mut kinds = Phrases::new(Match::Loose);
    let companies = &store.filings.companies;
    let mut codes: Vec<u16> = companies.iter().filter_map(|company| company.sic).collect();
    codes.sort_unstable();
    codes.dedup();
    let industry = |name: &str, codes: Vec<u16>| {
        Item::class(name, Filter::Is(Attribute("sic"), codes.into_iter().map(|code| i32::from(code).into()).collect()))
    };
    for (ranges, phrases) in entries(include_str!("../../data/industries.txt")) {
        let bounds =
            |range: &str| Some(range.get(..4)?.parse::<u16>().ok()?..=range.get(range.len() - 4..)?.parse().ok()?);
        let ranges: Vec<_> = ranges.split(' ').filter_map(bounds).collect();
        let mut within: Vec<u16> =
            codes.iter().copied().filter(|code| ranges.iter().any(|range| range.contains(code))).collect();
        if within.is_empty() {
            within.extend(ranges.first().map(|range| *range.start()));
        }
        phrases.iter().for_each(|phrase| kinds.add(phrase, industry(phrase, within.clone())));
    }
    for place in &store.filings.places {
        kinds.add(place.name, place_item(place.kind, place.name));
    }
    for (name, phrases) in entries(include_str!("../../data/places.txt")) {
        let place = store.filings.places.iter().find(|place| place.name == name);
        phrases
            .iter()
            .for_each(|phrase| place.iter().for_each(|place| kinds.add(phrase, place_item(place.kind, name))));
    }
    for company in companies {
        if let Some((title, sic)) = company.industry.as_ref().zip(company.sic) {
            kinds.add(title, industry(title, vec![sic]));
        }
        for city in [&company.business.city, &company.mail.city].into_iter().flatten() {
            kinds.add(city, place_item("city", city));
            kinds.add(&format!("{city} city"), place_item("city", city));
        }
        if let Some(status) = &company.filer_status {
            kinds.add(
                status,
                Item::class(&**status, Filter::Is(Attribute("filer_status"), vec![Value::Text(status.clone())])),
            );
        }
    }
    for phrase in [
        "calendar-year filers",
        "calendar-year companies",
        "december year end",
        "december fiscal year end",
        "december filers",
    ] {
        kinds.add(phrase, Item::class(phrase, Filter::Is(Attribute("year_end_month"), vec![12.into()])));
    }
    if let Some(people) = &store.people {
        for column in [&people.everyone.person].into_iter().chain(&people.role) {
            for value in people.values(column).iter().filter(|value| !value.is_null()) {
                kinds.add(&value.to_string(), Item::new(Sense::Person(column.clone(), value.clone())));
            }
        }
    }
    kinds
}
