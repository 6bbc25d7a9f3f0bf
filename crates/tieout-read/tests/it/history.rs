//! Dated exports, timelines, diffs and MediaWiki exports.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::TempDir;
use tieout_core::{Catalog, Shape, SourceError, Table};
use tieout_read::history::{Timeline, TimelineOptions, diff_dates, diff_tables, timelines};
use tieout_read::{FilesAre, ReadOptions};

const PRICES: &str = "sku,price\nA1,10\nB2,20\nC3,30\n";
const LATER_PRICES: &str = "sku,price\nA1,11.1\nB2,20\nD4,5\n";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn read_with(files: &[(&str, &str)], options: &ReadOptions) -> Result<Catalog, SourceError> {
    tieout_read::read(&[folder(files).path().into()], options)
}

fn read(files: &[(&str, &str)]) -> Catalog {
    read_with(files, &ReadOptions::default()).unwrap()
}

fn column(table: &Table, name: &str) -> String {
    let names = || table.columns.iter().map(|column| &column.name).collect::<Vec<_>>();
    let position = table.column(name).unwrap_or_else(|| panic!("no {name} among {:?}", names()));
    let text = |cell: &tieout_core::Value| if cell.is_null() { "-".into() } else { cell.to_string() };
    table.cells.columns[position].iter().map(text).collect::<Vec<String>>().join("|")
}

fn assert_says(table: &Table, words: &str) {
    let said: Vec<&String> = table.remarks.iter().chain(&table.cautions).collect();
    assert!(said.iter().any(|line| line.contains(words)), "{words:?} is not in {said:?}");
}

fn dates(catalog: &Catalog) -> String {
    let history = &catalog.histories[0];
    history.dates.iter().map(|date| history.grain.label(*date)).collect::<Vec<_>>().join(" ")
}

#[test]
fn dates_are_found_in_the_names_of_files_and_folders() {
    for (first, second, expected) in [
        ("p_2023-12-31.csv", "p_2024-01-31.csv", "2023-12-31 2024-01-31"),
        ("p20231231.csv", "p20240131.csv", "2023-12-31 2024-01-31"),
        ("12-31-2023.csv", "01-02-2024.csv", "2023-12-31 2024-01-02"),
        ("31.12.2023.csv", "01.02.2024.csv", "2023-12-31 2024-02-01"),
        ("Prices Dec 2023.csv", "Prices January 2024.csv", "2023-12 2024-01"),
        ("p-2023Q4.csv", "p-2024Q1.csv", "2023-Q4 2024-Q1"),
        ("fy2023.csv", "fy2024.csv", "2023 2024"),
        ("2023-12-31/p.csv", "2024-01-31/p.csv", "2023-12-31 2024-01-31"),
    ] {
        assert_eq!(dates(&read(&[(first, PRICES), (second, LATER_PRICES)])), expected, "{first}");
    }
}

#[test]
fn a_flag_dates_files_whose_names_do_not() {
    let files = [("old.csv", PRICES), ("new.csv", LATER_PRICES)];
    let dated = |date: &str| ReadOptions {
        snapshots: vec![("old.csv".into(), "2023-05-01".into()), ("new.csv".into(), date.into())],
        ..Default::default()
    };
    assert_eq!(dates(&read_with(&files, &dated("2024-02-03")).unwrap()), "2023-05-01 2024-02-03");
    assert!(read_with(&files, &dated("soon")).unwrap_err().to_string().contains("\"soon\" is not a date"));
}

#[test]
fn snapshots_are_told_from_parts_and_a_flag_overrides() {
    let snapshots = [("p_2024-01.csv", PRICES), ("p_2024-02.csv", LATER_PRICES)];
    assert_says(&read(&snapshots).tables[0], "read as snapshots of one table");
    let as_parts = ReadOptions { files_are: Some(FilesAre::Parts), ..Default::default() };
    assert_eq!(read_with(&snapshots, &as_parts).unwrap().tables[0].shape, Shape::Records);

    let orders =
        read(&[("o_2024-01.csv", "order,amount\nX1,5\nX2,7\n"), ("o_2024-02.csv", "amount,order\n9,X3\n4,X4\n")]);
    assert_says(&orders.tables[0], "read as parts of one table");
    assert_eq!((column(&orders.tables[0], "amount"), orders.histories.len()), ("5|7|9|4".into(), 0));

    let log = |month: &str| format!("shop,day,amount\nNorth,2024-{month}-03,5\nSouth,2024-{month}-09,7\n");
    assert!(read(&[("s_2024-01.csv", &log("01")), ("s_2024-02.csv", &log("02"))]).histories.is_empty());
    let stamped = |month: &str| log(month).replace("day", "last_updated");
    assert_eq!(read(&[("s_2024-01.csv", &stamped("01")), ("s_2024-02.csv", &stamped("02"))]).histories.len(), 1);
}

#[test]
fn columns_are_followed_through_renames_reordering_and_a_change_of_unit() {
    let catalog = read(&[
        ("2022.csv", "Firm,Sector,Sales\nAcme,Tools,12\nBolt,Food,30\nCove,Tools,7\nDune,Toys,51\n"),
        (
            "2023.csv",
            "Industry,Firm,Sales,City\nTools,Acme,13000,Oslo\nFood,Bolt*,29000,Rome\nToys,Cove,7500,Oslo\nToys,Dune,50000,Bern\n",
        ),
    ]);
    let table = &catalog.tables[0];
    assert_eq!(column(table, "Industry"), "Tools|Food|Tools|Toys|Tools|Food|Toys|Toys");
    assert_eq!(column(table, "Sales"), "12000|30000|7000|51000|13000|29000|7500|50000");
    assert_eq!(column(table, "Firm"), "Acme|Bolt|Cove|Dune|Acme|Bolt|Cove|Dune");
    for words in [
        "identified by Firm",
        "Industry was renamed",
        "City first appears in 2023",
        "reordered in 2023",
        "factor of 1000",
    ] {
        assert_says(table, words);
    }
    let origin = table.scan.as_ref().unwrap().origin(5, table.column("Sales").unwrap()).unwrap();
    let (date, field) = origin.snapshot.unwrap();
    assert!(origin.source.ends_with("2023.csv") && date.to_string() == "2023-01-01" && &*field == "Sales");
}

#[test]
fn a_key_may_join_columns_with_gaps() {
    let export =
        |cases: u32| format!("Province,Country,Cases\n,Belmora,9\nTarn,Arvia,{cases}\nEsk,Arvia,4\n,Corland,2\n");
    let catalog = read(&[("2021.csv", &export(1)), ("2022.csv", &export(3))]);
    assert!(column(&catalog.tables[0], "Province / Country").starts_with("Belmora|Tarn / Arvia|Esk / Arvia|Corland"));
}

#[test]
fn a_snapshot_column_dates_a_table_and_a_plain_date_does_not() {
    let rows = "2024-01-31,Lamp,4\n2024-01-31,Drill,9\n2024-02-29,Lamp,6\n2024-02-29,Drill,8\n";
    assert_eq!(dates(&read(&[("t.csv", &format!("as_of,product,units\n{rows}"))])), "2024-01-31 2024-02-29");
    assert!(read(&[("t.csv", &format!("date,product,units\n{rows}"))]).histories.is_empty());
}

#[test]
fn an_infobox_is_split_into_fields_groups_roles_and_lists() {
    let fields = json!({
        "record": "150/165 (217 draws, 1 tie)", "gdp": "$2.8 billion", "rank": "78th",
        "leader_title2": "Chair", "leader_name2": "Ann Lee",
        "Test": {"matches": "12", "runs": "1,040", "100s/50s": "2/9"},
        "years1": "1998–01", "clubs1": "Selby",
        "medals": ["Medal Competition: County Games", "Medal Gold: 2018 Marlow Team"],
    });
    let catalog =
        read(&[("club.json", &json!({"2020-03-01T10:00:00Z": fields, "2021-03-01T10:00:00Z": fields}).to_string())]);
    for (table, name, expected) in [
        ("club", "record wins", "150|150"),
        ("club", "record matches", "533|533"),
        ("club", "gdp", "2800000000|2800000000"),
        ("club", "rank", "78|78"),
        ("club_roles", "role", "Chair|Chair"),
        ("club_roles", "holder", "Ann Lee|Ann Lee"),
        ("club_groups", "runs", "1040|1040"),
        ("club_groups", "50s", "9|9"),
        ("club_spells", "years", "4"),
        ("club_medals", "medal", "Gold"),
        ("club_medals", "competition", "County Games"),
    ] {
        assert_eq!(column(catalog.table(table).unwrap(), name), expected, "{table} {name}");
    }
}

#[test]
fn a_diff_lists_what_was_added_dropped_and_changed() {
    let exports = folder(&[("p_2023.csv", PRICES), ("p_2024.csv", LATER_PRICES)]);
    let diff = |from| diff_dates(&[exports.path().into()], from, None, &ReadOptions::default());
    let found = json!(diff(None).unwrap()[0]);
    assert_eq!(
        (&found["added"], &found["dropped"]),
        (&json!([{"sku": "D4", "price": 5}]), &json!([{"sku": "C3", "price": 30}]))
    );
    assert_eq!(found["changed"], json!([{"key": "A1", "field": "price", "from": 10, "to": 11.1, "difference": 1.1}]));
    assert!(diff(Some("2019")).unwrap_err().to_string().contains("before the first snapshot, 2023"));
}

#[test]
fn two_tables_are_matched_on_a_key_that_they_name_differently() {
    let files = folder(&[
        ("plan.csv", "Line,Budget\nRent,100\nFuel,40\nPost,5\n"),
        ("books.csv", "Account,Actual\nFuel,55\nRent,100\nPost,5\n"),
    ]);
    let diff = |keys: &[String]| {
        diff_tables(&files.path().join("plan.csv"), &files.path().join("books.csv"), keys, &ReadOptions::default())
    };
    for keys in [vec![], vec!["Line=Account".to_string()]] {
        let found = diff(&keys).unwrap();
        assert_eq!((found.unchanged, found.changed.len(), found.changed[0].difference), (2, 1, Some(15.0)));
    }
    assert!(diff(&["Code".into()]).unwrap_err().to_string().contains("no column \"Code\""));
}

/// An export of one page, with a revision on the first of each month, or a day later where marked with `+`.
fn export(revisions: &[&str]) -> String {
    let mut month = 0;
    let revision = |fields: &&str| {
        let day = if fields.starts_with('+') { 2 } else { 1 };
        month += 2 - day;
        let text = format!("Lead. {{{{Infobox team|{}}}}} Rest.", fields.trim_start_matches('+'))
            .replace('&', "&amp;")
            .replace('<', "&lt;");
        format!("<revision><timestamp>2020-{month:02}-0{day}T00:00:00Z</timestamp><text>{text}</text></revision>")
    };
    format!(
        "<mediawiki><page><title>Rovers</title>{}</page></mediawiki>",
        revisions.iter().map(revision).collect::<String>()
    )
}

fn built(export: &str, min_changes: usize, at_most: Option<usize>) -> Result<Vec<Timeline>, SourceError> {
    let (options, mut all) = (TimelineOptions { min_changes, fields: Vec::new(), at_most, page: None }, Vec::new());
    timelines("export.xml", export.as_bytes(), &options, |timeline| {
        all.push(timeline);
        Ok::<_, SourceError>(())
    })?;
    Ok(all)
}

fn field(timeline: &Timeline, name: &str) -> Vec<Value> {
    timeline.snapshots.values().map(|fields| fields[name].clone()).collect()
}

#[test]
fn a_timeline_drops_reverted_and_implausible_edits() {
    let revisions = [
        "coach=Ann|caps=100",
        "coach=LOL|caps=100",
        "+coach=Ann|caps=100",
        "coach=Ann|caps=99999",
        "coach=Bo|caps=104",
    ];
    let timeline = built(&export(&revisions), 1, None).unwrap().remove(0);
    assert_eq!(
        (field(&timeline, "coach"), field(&timeline, "caps")),
        (vec![json!("Ann"), json!("Bo")], vec![json!("100"), json!("104")])
    );
    assert_eq!((timeline.revisions, timeline.reverted, timeline.implausible), (5, 1, 1));
}

#[test]
fn a_revision_is_kept_when_enough_fields_have_changed() {
    let export = export(&["a=1|b=1|c=1", "a=2|b=1|c=1", "a=2|b=2|c=1", "a=3|b=3|c=3", "a=4|b=3|c=3"]);
    let kept = |min_changes, at_most| json!(field(&built(&export, min_changes, at_most).unwrap()[0], "a"));
    assert_eq!(kept(2, None), json!(["1", "2", "3", "4"]));
    assert_eq!(kept(1, Some(3)), json!(["1", "3", "4"]));
}

#[test]
fn wikitext_becomes_plain_values() {
    for (written, plain) in [
        ("[[Ann Lee (coach)|Ann Lee]]<ref name=a>{{cite web|url=x}}</ref>", json!("Ann Lee")),
        ("{{birth date and age|1980|2|3}}<!-- check -->", json!("1980-02-03")),
        ("{{increase}} $2.8&nbsp;billion", json!("$2.8 billion")),
        ("{{ubl|''Ann''|Bo}}", json!("Ann, Bo")),
        (
            "{{MedalGold|2018 Marlow|Team}}{{MedalSilver|2021 Selby|Team}}",
            json!(["Medal Gold: 2018 Marlow Team", "Medal Silver: 2021 Selby Team"]),
        ),
    ] {
        assert_eq!(field(&built(&export(&[&format!("x = {written}")]), 1, None).unwrap()[0], "x"), [plain]);
    }
}

#[test]
fn a_broken_export_is_named_with_its_fault() {
    let whole = export(&["a=1"]);
    for (text, fault) in
        [("<html></html>", "not a MediaWiki export"), (whole.trim_end_matches("</mediawiki>"), "cut short")]
    {
        assert!(built(text, 1, None).unwrap_err().to_string().contains(fault));
    }
}

fn pieces(pieces: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces.split('¦').collect::<Vec<_>>()), 0..14)
        .prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_wikitext_spoils_the_field_before_it(noise in pieces("{{¦}}¦[[¦]]¦|¦=¦é¦<br>¦<ref>¦''¦date¦ubl¦1¦ ¦*¦\n¦{¦]")) {
        for timeline in built(&export(&[&format!("first = kept|second = {noise}")]), 1, None).unwrap() {
            prop_assert_eq!(field(&timeline, "first"), [json!("kept")]);
        }
    }

    #[test]
    fn any_infobox_values_are_read_beside_a_plain_one(
        noise in prop::collection::vec(pieces("1¦2019¦–¦/¦(¦)¦,¦:¦$¦%¦ billion¦ draws¦é¦ ¦th¦.¦-¦Gold¦99999999999"), 6)
    ) {
        let fields = json!({
            "plain": "7", "record": noise[0], "a/b": noise[1], "years1": noise[2], "clubs1": noise[3], "list": noise[4..], "x_name1": noise[5],
        });
        let catalog = read(&[("t.json", &json!({"2020-01-01": fields}).to_string())]);
        prop_assert_eq!(column(&catalog.tables[0], "plain"), "7");
    }

    #[test]
    fn a_diff_accounts_for_every_row(tables in prop::array::uniform2(prop::collection::btree_map(0..12u8, 0..3u8, 2..10))) {
        let text = |side: usize| tables[side].iter().fold("code,units\n".to_string(), |text, (key, units)| format!("{text}K{key},{units}\n"));
        let files = folder(&[("a.csv", &text(0)), ("b.csv", &text(1))]);
        let diff = diff_tables(&files.path().join("a.csv"), &files.path().join("b.csv"), &["code".into()], &ReadOptions::default()).unwrap();
        let only_in = |side: usize| tables[side].keys().filter(|key| !tables[1 - side].contains_key(key)).count();
        let changed = tables[0].iter().filter(|(key, units)| tables[1].get(key).is_some_and(|later| later != *units)).count();
        prop_assert_eq!((diff.dropped.len(), diff.added.len(), diff.changed.len()), (only_in(0), only_in(1), changed));
    }
}
