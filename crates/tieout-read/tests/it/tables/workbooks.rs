use std::io::{Cursor, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};
use tieout_read::{Limits, ReadOptions};

use super::{error, mentions, place, read, shown};

/// A sheet from rows of cells between bars. What parses as a number is stored as one.
fn sheet(name: &str, rows: &[&str]) -> Worksheet {
    let mut sheet = Worksheet::new();
    sheet.set_name(name).unwrap();
    for (row, line) in (0..).zip(rows) {
        for (column, text) in (0..).zip(line.split('|')) {
            match text.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, text).unwrap(),
            };
        }
    }
    sheet
}

fn book(sheets: impl IntoIterator<Item = Worksheet>) -> Vec<u8> {
    let mut book = Workbook::new();
    sheets.into_iter().for_each(|sheet| book.push_worksheet(sheet));
    book.save_to_buffer().unwrap()
}

#[test]
fn formats_give_dates_units_and_codes() {
    let mut data = sheet("Data", &["day|rate|cost|zip"]);
    let format = |code: &str| Format::new().set_num_format(code);
    data.write_with_format(1, 0, ExcelDateTime::from_ymd(2024, 3, 4).unwrap(), &format("dd/mm/yyyy")).unwrap();
    data.write_with_format(1, 1, 0.125, &format("0.0%")).unwrap();
    data.write_with_format(1, 2, 0.1 + 0.2, &format("[$€-407]#,##0.00")).unwrap();
    data.write_with_format(1, 3, 2134, &format("00000")).unwrap();
    data.set_row_hidden(1).unwrap();
    let read = read("t.xlsx", book([sheet("About", &["These figures were made up for a test."]), data]));
    assert_eq!(shown(read.table("t")), "day|rate|cost|zip; 2024-03-04|0.125|0.3|02134");
    assert_eq!(
        read.first().columns.iter().filter_map(|column| column.unit.name()).collect::<Vec<_>>(),
        ["percent", "EUR"]
    );
    assert!(mentions(&read.first().cautions, "Hidden rows") && mentions(&read.catalog.skipped, "sheet About"));
}

#[test]
fn a_published_table_is_tidied() {
    let rows = [
        "Table 1. Sheep by county",
        "",
        "|Base|2021|2022",
        "Land¹|9|30|33",
        ".Ayr|4|10|(D)",
        ".Bute|3|15|16",
        ".Fife|2|5|6",
        "1 Without the isles.",
        "Source: a test",
    ];
    let mut data = sheet("T1", &rows);
    data.merge_range(1, 0, 2, 0, "County", &Format::new()).unwrap();
    data.merge_range(1, 2, 1, 3, "Flock", &Format::new()).unwrap();
    let read = read("t.xlsx", book([data]));
    let long = shown(read.first());
    assert!(long.starts_with("County|Parent|Year|Flock|is_aggregate; Land||2021|30|true; Land||2022|33|true; Ayr|Land|2021|10|false; Ayr|Land|2022||false"), "{long}");
    assert_eq!((read.first().rows, place(read.first(), 7, "Flock")), (8, "T1!D7".into()));
    assert!(shown(read.table("t_other")).contains("Ayr|Land|4|false"));
}

#[test]
fn sheets_of_one_shape_combine() {
    let mut hidden = sheet("Old", &["shop|sum", "a|9"]);
    hidden.set_hidden(true);
    let sheets = [
        sheet("2023", &["shop|sum", "a|1", "b|2", "Total|3"]),
        sheet("2024", &["shop|sum", "a|4"]),
        hidden,
        sheet("Shops", &["shop|town", "a|Ayr", "b|Ulm"]),
    ];
    let read = read("t.xlsx", book(sheets));
    assert_eq!(read.names(), ["t", "t_totals", "Shops"]);
    assert_eq!(shown(read.first()), "Year|shop|sum; 2023|a|1; 2023|b|2; 2024|a|4");
    assert_eq!(place(read.first(), 2, "sum"), "2024!B2");
    assert!(mentions(&read.catalog.skipped, "Old: it is hidden") && read.catalog.keys[0].target_table == "Shops");
}

#[test]
fn an_open_document_sheet_is_read() {
    let text = |text: &str| {
        format!("<table:table-cell office:value-type=\"string\"><text:p>{text}</text:p></table:table-cell>")
    };
    let record = r#"<table:table-cell office:value-type="date" office:date-value="2024-03-04"/><table:table-cell office:value-type="float" office:value="2.5"/>"#;
    let rows = [text("day") + &text("sum"), record.into()]
        .map(|row| format!("<table:table-row>{row}</table:table-row>"))
        .concat();
    let content = format!(
        "<office:document-content><table:table table:name=\"S\">{rows}</table:table></office:document-content>"
    );
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<m/>"),
        ("content.xml", &content),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    assert_eq!(shown(read("t.ods", zip.finish().unwrap().into_inner()).first()), "day|sum; 2024-03-04|2.5");
}

#[test]
fn broken_and_oversized_workbooks_are_refused() {
    let mut data = sheet("Data", &["a|b", "x|1"]);
    data.write(5000, 3, 1).unwrap();
    let bytes = book([data]);
    assert!(error("t.xlsx", &bytes[..200], &ReadOptions::default()).problem.contains("not a sound workbook"));
    for limits in [Limits { cells: 1000, ..Limits::default() }, Limits { expanded_bytes: 1000, ..Limits::default() }] {
        assert!(error("t.xlsx", &bytes, &ReadOptions { limits, ..ReadOptions::default() }).over_limit);
    }
    assert_eq!(shown(read("export.xls", "a\tb\nx\t1\n").first()), "a|b; x|1");
}

#[test]
fn sheets_of_one_shape_stay_apart_when_they_measure_different_things() {
    let wards = |name, title| sheet(name, &[title, "", "Ward|2022|2023", "East|5|6", "West|7|8"]);
    let apart =
        [wards("Admissions", "Table 1: Inpatient admissions by ward"), wards("Beds", "Table 2: Staffed beds by ward")];
    assert_eq!(read("t.xlsx", book(apart)).names(), ["Admissions", "Beds"]);
    let alike = [wards("Leeds", "Leeds admissions by ward"), wards("York", "York admissions by ward")];
    assert_eq!(read("t.xlsx", book(alike)).names(), ["t"]);
}
