use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tieout_core::Kind;
use tieout_read::ReadOptions;

use super::{both, mentions, read_with, scanning};

fn orders(rows: u32) -> String {
    (0..rows).fold("code,note,amount,qty\n".to_string(), |mut text, row| {
        let note = if row % 7 == 0 { "\"a,\nb\"" } else { "c" };
        writeln!(text, "{row},{note},{row}.5,{}", row % 9).unwrap();
        text
    })
}

#[test]
fn one_odd_value_after_the_dictionaries_are_cut_still_counts() {
    let lanes = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let read = lanes.install(|| both("t.csv", orders(51_000) + "77-B,c,\"$1,000.125\",see note\n"));
    let kinds: Vec<Kind> = read.first().columns.iter().map(|column| column.kind).collect();
    assert_eq!(kinds, [Kind::Text, Kind::Text, Kind::Decimal(3), Kind::Integer]);
    assert!(mentions(&read.first().cautions, "see note"));
}

#[test]
fn an_encoding_that_shows_late_is_found() {
    let read = both("t.csv", [orders(9000).as_bytes(), b"1,K\xf6ln und M\xfcnchen,2,3\n"].concat());
    assert_eq!(read.first().cells.columns[1][9000].to_string(), "Köln und München");
}

#[test]
fn well_known_aggregates_are_flagged_in_a_scan() {
    let read = both("t.csv", "land,gdp\nFrance,3\nWorld,99\nItaly,2\nJapan,4\n");
    assert_eq!(read.first().aggregate_flag, Some(2));
}

#[test]
fn a_scanned_table_holds_a_sample_and_reports_progress() {
    let (text, done) = (orders(9000), Arc::new(AtomicU64::new(0)));
    let seen = done.clone();
    let options =
        ReadOptions { progress: Some(Arc::new(move |_, done, _| seen.store(done, Ordering::Relaxed))), ..scanning() };
    let read = read_with("t.csv", &text, &options).unwrap();
    assert!((1500..2500).contains(&read.first().cells.rows()) && read.first().rows == 9000);
    assert_eq!(done.load(Ordering::Relaxed), text.len() as u64);
    let profile = &read.first().columns[3].profile;
    assert!(profile.complete && profile.values.iter().all(|(_, count)| *count == 1000));
}

#[test]
fn a_file_that_changes_under_a_scan_is_an_error() {
    let read = read_with("t.csv", orders(100), &scanning()).unwrap();
    std::fs::write(&*read.first().source, orders(99)).unwrap();
    let first = read.first().scan.as_ref().unwrap().batches(0, &[0]).unwrap().next().unwrap();
    assert!(first.unwrap_err().problem.contains("changed"));
}
