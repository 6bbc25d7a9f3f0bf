use tieout_core::Shape;

use super::{assert_has, read, read_report};

#[test]
fn markdown_has_headings_tables_and_sentences() {
    let note = "# Results\n\n*In millions*\n\n| | Q1 2024 | Q1 2023 |\n|---|---|---|\n| **Revenue**<sup>1</sup> | €410 | €380 |\n\n\
                - Headcount was 1,200 in 2024.\n";
    let report = read_report("results.md", note);
    assert_has(&report, &["Revenue, 2023 Q1 3m = 380000000 EUR", "Headcount, 2024 = 1200"]);
    assert_eq!(&*report.facts[0].title, "Results");
}

#[test]
fn a_markdown_table_of_records_is_a_table() {
    let catalog =
        read("team.md", "# Team\n\n| Name | Joined | Pay |\n|-|-|-|\n| Ann | 2020 | 50 |\n| Bo | 2021 | 40 |\n")
            .unwrap();
    assert_eq!(
        catalog.tables.iter().map(|table| (&table.shape, table.rows)).collect::<Vec<_>>(),
        [(&Shape::Records, 2)]
    );
}

#[test]
fn plain_text_has_tables_set_out_with_spaces() {
    let text = "
Net sales for the year ended March 31, 1999 rose to $4.2 million, as the
new plant came into use.

                         BALANCE SHEETS
                         (In thousands)

                                                March 31,
                                          --------------------
                                            1999        1998
                                          --------    --------
Current assets:
  Cash ................................   $  1,250    $    900
  Receivables, net ....................        310        (12)
                                          --------    --------
                                             1,560         888
";
    assert_has(
        &read_report("annual.txt", text),
        &[
            "Net sales, 1999 Q4 12m = 4200000 USD",
            "Current assets > Cash, 1999 Q4 = 1250000 USD",
            "Current assets > Receivables, net, 1998 Q4 = -12000 USD",
            "Current assets > Total Current assets, 1998 Q4 = 888000 USD",
        ],
    );
}

#[test]
fn delimited_text_is_no_report() {
    let catalog = read("orders.txt", "item\tamount\nred pen\t4\nblue ink\t6\n").unwrap();
    assert!(catalog.reports.is_empty());
    assert_eq!(catalog.tables[0].rows, 2);
}
