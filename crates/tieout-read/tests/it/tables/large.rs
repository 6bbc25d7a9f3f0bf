use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use tieout_core::Kind;
use tieout_read::ReadOptions;

use super::{both, mentions, place, read_with, scanning, shown};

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

#[test]
fn a_profile_is_kept_until_the_file_changes_in_any_way() {
    let (folder, surveys) = (tempfile::tempdir().unwrap(), Arc::new(AtomicU64::new(0)));
    let (path, cache, counted) = (folder.path().join("t.csv"), folder.path().join("cache"), surveys.clone());
    let count = move |_: &str, done, all| _ = counted.fetch_add(u64::from(done == all), Ordering::Relaxed);
    let options = ReadOptions { cache: Some(cache.clone()), progress: Some(Arc::new(count)), ..scanning() };
    let read = || {
        let catalog = tieout_read::read(std::slice::from_ref(&path), &options).unwrap();
        (shown(&catalog.tables[0]), surveys.load(Ordering::Relaxed))
    };
    std::fs::write(&path, "item,amount\na,1\nb,2\n").unwrap();
    assert_eq!([read(), read()], [1, 1].map(|surveys| ("item|amount; a|1; b|2".to_string(), surveys)));

    // The same size and the same time of change.
    let modified = path.metadata().unwrap().modified().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(20));
    std::fs::write(&path, "item,amount\na,x\nb,y\n").unwrap();
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(read(), ("item|amount; a|x; b|y".into(), 2));

    let entry = std::fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path();
    let whole = std::fs::read(&entry).unwrap();
    std::fs::write(&entry, &whole[..whole.len() - 9]).unwrap();
    assert_eq!(read().1, 3);
    std::fs::remove_dir_all(&cache).unwrap();
    assert_eq!(read(), ("item|amount; a|x; b|y".into(), 4));
}

#[test]
fn a_partitioned_folder_is_one_table_that_another_process_can_scan() {
    let folder = tempfile::tempdir().unwrap();
    for (partition, text) in
        [("year=2023/shop=New%20York", "item,amount\na,1\nb,2\n"), ("year=2024/shop=Leeds", "amount,item\n$3.5,c\n")]
    {
        let partition = folder.path().join("sales").join(partition);
        std::fs::create_dir_all(&partition).unwrap();
        std::fs::write(partition.join("part-0.csv"), text).unwrap();
    }
    for options in [ReadOptions::default(), scanning()] {
        let mut table = tieout_read::read(&[folder.path().join("sales")], &options).unwrap().tables.remove(0);
        let rows = "item|amount|year|shop; a|1.0|2023|New York; b|2.0|2023|New York; c|3.5|2024|Leeds";
        assert_eq!(
            (table.name.as_str(), shown(&table).as_str(), place(&table, 2, "amount").as_str()),
            ("sales", rows, "A2")
        );
        let sent = serde_json::to_string(&table.scan.unwrap().portable(&[0, 1, 2, 3])).unwrap();
        table.scan = Some(tieout_read::revive(serde_json::from_str(&sent).unwrap()).unwrap());
        assert_eq!(shown(&table), rows);
    }
}

#[test]
fn parquet_statistics_and_dictionaries_stand_in_for_the_rows_that_are_not_sampled() {
    let rows = || 0..6000i64;
    let columns: [(&str, ArrayRef); 4] = [
        ("town", Arc::new(StringArray::from_iter_values(rows().map(|row| if row == 5500 { "Rare" } else { "Usual" })))),
        ("units", Arc::new(Int64Array::from_iter(rows().map(|row| (row != 5600).then_some(row))))),
        ("price", Arc::new(Float64Array::from_iter_values(rows().map(|row| if row == 5700 { 0.125 } else { 2.0 })))),
        (
            "cost",
            Arc::new(StringArray::from_iter_values(rows().map(|row| if row == 5800 { "$1,000.5" } else { "$3" }))),
        ),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    let mut options = scanning();
    options.limits.surveyed_rows = 0;
    let read = read_with("t.parquet", writer.into_inner().unwrap(), &options).unwrap();
    let [town, units, price, cost] = &read.first().columns[..] else { panic!() };
    assert!(town.profile.complete && town.profile.values.iter().any(|(value, _)| value.to_string() == "Rare"));
    assert_eq!((units.profile.missing, units.profile.max.as_number()), (1, Some(5999.0)));
    assert_eq!([units.kind, price.kind, cost.kind], [Kind::Integer, Kind::Float, Kind::Decimal(1)]);
    let rows = shown(read.first());
    assert!(["; Rare|5500|", "; Usual||", "|0.125|", "|1000.5;"].iter().all(|cells| rows.contains(cells)));
}
