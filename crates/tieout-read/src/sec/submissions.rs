//! Reads submissions JSON, which gives a company's tickers, industry and addresses.

use chrono::NaiveDate;
use serde_json::Value;
use tieout_core::SourceError;
use tieout_core::filings::{Address, Company};

use super::collector::Collector;
use super::{calendar, codes};
use crate::{ReadOptions, SourceFile};

pub fn read(file: &SourceFile, options: &ReadOptions, collector: &mut Collector) -> Result<(), SourceError> {
    let document: Value = super::parse_json(file, &file.text(options)?, "submissions")?;
    let items = |key: &str| document[key].as_array().into_iter().flatten();
    let company = Company {
        cik: super::cik(file, &document["cik"])?,
        name: codes::present(text(&document["name"])).ok_or_else(|| file.error("it gives no name for the company"))?,
        former_names: items("formerNames").filter_map(|former| codes::present(text(&former["name"]))).collect(),
        tickers: items("tickers").filter_map(|ticker| codes::present(text(ticker))).collect(),
        sic: text(&document["sic"]).parse().ok(),
        industry: codes::present(text(&document["sicDescription"])),
        business: address(&document["addresses"]["business"]),
        mail: address(&document["addresses"]["mailing"]),
        incorporation: place("", &document["stateOfIncorporation"], &document["stateOfIncorporationDescription"]),
        filer_status: codes::present(&text(&document["category"]).replace("<br>", ", ").to_lowercase()),
        year_end: calendar::year_end(text(&document["fiscalYearEnd"])),
        ..Company::default()
    };
    collector.company(company, NaiveDate::MAX, &file.source);
    Ok(())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn address(address: &Value) -> Address {
    place(text(&address["city"]), &address["stateOrCountry"], &address["stateOrCountryDescription"])
}

/// Outside the US, EDGAR has codes of its own, and describes them as "Ireland" or "Ontario, Canada".
fn place(city: &str, code: &Value, description: &Value) -> Address {
    if codes::is_us_state(text(code)) {
        return codes::address(city, text(code), "US");
    }
    let (state, country) = match text(description).split_once(", ") {
        Some((province, country)) if country.eq_ignore_ascii_case("Canada") => (province, country),
        _ => ("", text(description)),
    };
    Address { state: codes::place_name(state), country: codes::place_name(country), ..codes::address(city, "", "") }
}
