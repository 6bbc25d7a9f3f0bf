use rust_xlsxwriter::Workbook;
use tieout_core::Place;

use super::{assert_has, read, read_report};

/// A sheet for each text, with a row a line and `;` between cells.
fn workbook(sheets: &[&str]) -> Vec<u8> {
    let mut book = Workbook::new();
    for rows in sheets {
        let sheet = book.add_worksheet();
        for (line, row) in rows.lines().zip(0..) {
            for (text, column) in line.split(';').map(str::trim).zip(0..).filter(|(text, _)| !text.is_empty()) {
                match text.parse::<f64>() {
                    Ok(number) => sheet.write_number(row, column, number).unwrap(),
                    Err(_) => sheet.write_string(row, column, text).unwrap(),
                };
            }
        }
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn the_secs_workbook_keeps_segments_apart_from_the_whole() {
    let report = read_report(
        "Financial_Report.xlsx",
        workbook(&[
            "Cover Page; 3 Months Ended\n; Dec. 28, 2024\nEntity Registrant Name; Acme Inc.
         Document Period End Date; Dec. 28, 2024\nDocument Fiscal Year Focus; 2025\nDocument Fiscal Period Focus; Q1",
            "Operations - USD ($) shares in Thousands, $ in Millions; 3 Months Ended\n; Dec. 28, 2024
         Income Statement [Abstract]\nNet sales; 2024\nDiluted (in dollars per share); 2.4\nDiluted (in shares); 15000
         Services\nNet sales; 600",
            "Balance Sheets - USD ($) $ in Millions; Dec. 28, 2024; Sep. 28, 2024\nCash; 30; 29",
        ]),
    );
    assert_has(
        &report,
        &[
            "Net sales, 2025 Q1 3m = 2024000000 USD",
            "Diluted (in dollars per share), 2025 Q1 3m = 2.4 USD",
            "Diluted (in shares), 2025 Q1 3m = 15000000 shares",
            "Services > Net sales, 2025 Q1 3m = 600000000 USD",
            "Cash, 2024 Q4 = 29000000 USD",
        ],
    );
    let services = report.facts.iter().find(|fact| fact.value == 6e8).unwrap();
    assert_eq!((&services.members[..], &*services.title), (&["Services".into()][..], "Operations"));
    assert_eq!(services.origin.place, Place::Cell { sheet: Some("Sheet2".into()), row: 7, column: 1 });
}

#[test]
fn a_sheet_laid_out_as_a_statement_is_a_report() {
    let sheet =
        "Acme Inc.\nIncome Statement\n($ in thousands)\n\n; 2023; 2024\nRevenue; 900; 1000\nCost of sales; 500; 550
                 Gross profit; 400; 450\nNet income; 90; 120";
    assert_has(&read_report("model.xlsx", workbook(&[sheet])), &["Net income, 2024 = 120000 USD"]);
}

#[test]
fn other_workbooks_stay_tables() {
    let catalog = read("people.xlsx", workbook(&["State; 2018; 2019\nOhio; 11; 12\nIowa; 3; 4"])).unwrap();
    assert!(catalog.reports.is_empty() && !catalog.tables.is_empty());
}
