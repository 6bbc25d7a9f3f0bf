//! SEC data sets, companyfacts and submissions.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use tieout_core::filings::FiledFact;
use tieout_core::{Catalog, Place, SourceError, Value};
use tieout_read::{ReadOptions, read};

const FILINGS: &str = "adsh\tcik\tname\tsic\tcountryba\tstprba\tcityba\tfye\tform\tperiod\tfy\tfp\tfiled\tinstance
a-1\t7\tOLD BOLT CO\t3452\tUS\tCA\tFresno\t0131\t10-K\t20100131\t2009\tFY\t20100320\tblt-20100131.xml
a-2\t7\tBOLT INC\t3452\tUS\tCA\tFresno\t0131\t10-Q\t20100430\t2010\tQ1\t20100601\tblt-20100430.xml
b-1\t9\tMAPLE LTD\t1040\tCA\tON\tToronto\t1231\t40-F\t20091231\t2009\tFY\t20100301\tx.xml
";
const OLD_LAYOUT: &str = "adsh\ttag\tversion\tcoreg\tddate\tqtrs\tuom\tvalue\tfootnote
a-1\tRevenues\tus-gaap/2009\t\t20100131\t4\tUSD\t100.0000\t
a-1\tRevenues\tus-gaap/2009\tParent\t20100131\t4\tUSD\t60.0000\t
a-2\tRevenues\tus-gaap/2009\t\t20100430\t1\tUSD\t30.0000\t
b-1\tAssets\tus-gaap/2009\t\t20091231\t0\tCAD\t500.0000\t
";
const NEW_LAYOUT: &str = "adsh\ttag\tversion\tddate\tqtrs\tuom\tsegments\tcoreg\tvalue\tfootnote
a-1\tRevenues\tus-gaap/2009\t20100131\t4\tUSD\t\t\t100.0000\t
a-1\tRevenues\tus-gaap/2009\t20100131\t4\tUSD\t\"Area=West\tCoast;\"\t\t60.0000\t
a-2\tRevenues\tus-gaap/2009\t20100430\t1\tUSD\t\t\t30.0000\t
b-1\tAssets\tus-gaap/2009\t20091231\t0\tCAD\t\t\t500.0000\t
";

fn open(paths: &[PathBuf]) -> Result<Catalog, SourceError> {
    read(paths, &ReadOptions::default())
}

fn folder(numbers: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sub.txt"), FILINGS).unwrap();
    fs::write(folder.path().join("num.txt"), numbers).unwrap();
    folder
}

fn zipped(folder: &Path, numbers: &str) -> PathBuf {
    let path = folder.join("quarter.zip");
    let mut archive = zip::ZipWriter::new(fs::File::create(&path).unwrap());
    for (name, text) in [("sub.txt", FILINGS), ("num.txt", numbers)] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    path
}

fn periods(catalog: &Catalog) -> Vec<(f64, i16, u8, u8)> {
    let period = |fact: &FiledFact| (fact.value, fact.fiscal_year, fact.fiscal_quarter, fact.quarters);
    catalog.filings.as_ref().unwrap().facts.iter().map(period).collect()
}

#[test]
fn both_layouts_give_the_consolidated_facts_once_in_their_fiscal_periods() {
    let (unpacked, other) = (folder(OLD_LAYOUT), tempfile::tempdir().unwrap());
    let sources = [unpacked.path().into(), zipped(other.path(), NEW_LAYOUT)];
    for given in [&sources[..1], &sources[1..], &sources[..]] {
        assert_eq!(periods(&open(given).unwrap()), [(500.0, 2009, 4, 0), (100.0, 2010, 4, 4), (30.0, 2011, 1, 1)]);
    }
}

#[test]
fn companies_are_joined_on_cik_and_their_codes_are_named() {
    let catalog = open(&[folder(OLD_LAYOUT).path().into()]).unwrap();
    let table = catalog.table("company").unwrap();
    let column = |name: &str| table.cells.columns[table.column(name).unwrap()].clone();
    assert_eq!(column("name"), ["BOLT INC".into(), "MAPLE LTD".into()]);
    assert_eq!(column("former_name"), ["OLD BOLT CO".into(), Value::Null]);
    assert_eq!(column("state"), ["California".into(), "Ontario".into()]);
    assert_eq!(column("country"), ["United States".into(), "Canada".into()]);
    assert_eq!(column("currency"), ["USD".into(), "CAD".into()]);
    assert_eq!(column("industry")[1], "Gold and silver mining".into());
}

#[test]
fn a_fact_is_traced_to_its_filing_and_tag() {
    let catalog = open(&[folder(NEW_LAYOUT).path().into()]).unwrap();
    let facts = catalog.table("fact").unwrap();
    let (scan, value) = (facts.scan.as_ref().unwrap(), facts.column("value").unwrap());
    let wanted = [(facts.column("tag").unwrap(), vec!["Revenues".into()])];
    let batch = scan.batches_where(0, &[value], &wanted).unwrap().next().unwrap().unwrap();
    assert_eq!(batch.rows.values().to_vec(), [1, 2]);
    let place = Place::Filing { accession: "a-2".into(), tag: "us-gaap:Revenues".into() };
    assert_eq!(scan.origin(2, value).unwrap().place, place);
}

#[test]
fn companyfacts_take_their_periods_from_dates_and_their_company_from_submissions() {
    let folder = tempfile::tempdir().unwrap();
    let facts = r#"{"cik": "0000000007", "entityName": "Bolt", "facts": {"us-gaap": {"Revenues": {"label": null,
        "units": {"USD": [
        {"start": "2021-01-03", "end": "2022-01-01", "val": 90, "accn": "k", "fy": 2022, "form": "10-K", "filed": "2023-02-01"},
        {"start": "2022-01-02", "end": "2022-12-31", "val": 99, "accn": "k", "fy": 2022, "form": "10-K", "filed": "2023-02-01"},
        {"start": "2022-01-02", "end": "2022-10-01", "val": 70, "accn": "q", "fy": 2022, "form": "10-Q", "filed": "2022-11-01"}
    ]}}}}}"#;
    let submissions = r#"{"cik": "7", "entityType": "operating", "sic": "3452", "sicDescription": "Bolts",
        "name": "BOLT INC", "tickers": ["BLT"], "addresses": {"business":
        {"city": "Toronto", "stateOrCountry": "A6", "stateOrCountryDescription": "ONTARIO, CANADA"}}}"#;
    fs::write(folder.path().join("facts.json"), facts).unwrap();
    fs::write(folder.path().join("submissions.json"), submissions).unwrap();
    let catalog = open(&[folder.path().into()]).unwrap();
    assert_eq!(periods(&catalog), [(90.0, 2021, 4, 4), (70.0, 2022, 3, 3), (99.0, 2022, 4, 4)]);
    let company = &catalog.filings.as_ref().unwrap().companies[0];
    assert_eq!((&*company.tickers[0], company.business.country.as_deref()), ("BLT", Some("Canada")));
}

#[test]
fn a_bad_line_is_named() {
    let error = open(&[folder(&OLD_LAYOUT.replace("30.0000", "thirty")).path().into()]).unwrap_err();
    assert_eq!(error.place.as_deref(), Some("num.txt, line 4"));
    assert!(error.problem.contains("thirty"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_data_set_is_read_or_refused_with_a_place(at in 60..NEW_LAYOUT.len(), junk in "[\t\n\"0-9é-]{1,6}") {
        let damaged = format!("{}{junk}{}", &NEW_LAYOUT[..at], &NEW_LAYOUT[at..]);
        match open(&[folder(&damaged).path().into()]) {
            Ok(catalog) => prop_assert!(periods(&catalog).len() <= 4),
            Err(error) => prop_assert!(error.place.is_some()),
        }
    }
}
