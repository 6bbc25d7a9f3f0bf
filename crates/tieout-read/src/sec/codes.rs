//! Names for the SEC's codes of industries, places and kinds of filer.

use std::sync::{Arc, LazyLock};

use tieout_core::filings::{Address, Region};

fn entries(text: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '))
}

pub static PLACES: LazyLock<Vec<Region>> = LazyLock::new(|| {
    let region = |(kind, rest): (_, &'static str)| rest.split_once(' ').map(|(code, name)| Region { kind, code, name });
    entries(include_str!("../../data/places.txt")).filter_map(region).collect()
});

/// The first and last code that each title covers.
static SIC: LazyLock<Vec<(u16, u16, &str)>> = LazyLock::new(|| {
    let entry = |(codes, title): (&str, _)| {
        let (first, last) = codes.split_once('-').unwrap_or((codes, codes));
        Some((first.parse().ok()?, last.parse().ok()?, title))
    };
    entries(include_str!("../../data/sic.txt")).filter_map(entry).collect()
});

pub fn industry(sic: u16) -> Option<Arc<str>> {
    SIC.iter().find(|(first, last, _)| *first == sic && *last == sic).map(|(.., title)| (*title).into())
}

pub fn sector(sic: u16) -> Option<Arc<str>> {
    SIC.iter().find(|(first, last, _)| first < last && (*first..=*last).contains(&sic)).map(|(.., name)| (*name).into())
}

pub fn is_us_state(code: &str) -> bool {
    PLACES.iter().any(|place| place.kind == "state" && place.code == code)
}

pub fn present(text: &str) -> Option<Arc<str>> {
    (!text.trim().is_empty()).then(|| text.trim().into())
}

/// An address from a city's name and the codes of its state and country.
pub fn address(city: &str, state: &str, country: &str) -> Address {
    let name = |code: &str, is_country: bool| {
        let place = PLACES.iter().find(|place| place.code == code && (place.kind == "country") == is_country);
        present(place.map_or(code, |place| place.name))
    };
    Address { city: present(&city.to_uppercase()), state: name(state, false), country: name(country, true) }
}

/// The usual spelling of a place that is given by name in any case.
pub fn place_name(written: &str) -> Option<Arc<str>> {
    let place = PLACES.iter().find(|place| place.name.eq_ignore_ascii_case(written.trim()));
    present(place.map_or(written, |place| place.name))
}

pub fn filer_status(code: &str) -> Option<Arc<str>> {
    present(match code {
        "1-LAF" => "large accelerated filer",
        "2-ACC" => "accelerated filer",
        "3-SRA" => "smaller reporting accelerated filer",
        "4-NON" => "non-accelerated filer",
        "5-SML" => "smaller reporting company",
        other => other,
    })
}
