use super::{assert_has, paragraph, report, shown, table};

#[test]
fn three_months_stand_beside_nine_and_per_share_figures_escape_the_scale() {
    let report = report(vec![
        paragraph("(In millions, except per share data, and shares in thousands)"),
        table(
            "
            | Three Months Ended June 30, | | Nine Months Ended June 30, |
            | 2024 | 2023 | 2024 | 2023
            Revenue | $410 | $380 | $1,190 | $1,100
            Net income (loss)(1) | 41 | (12) | 96 | —
            Earnings per share: | | | |
            Diluted | 0.82 | (0.24) | 1.92 | 0.60
            Weighted average shares: | | | |
            Diluted | 50,100 | 50,000 | 50,050 | 49,900",
        ),
    ]);
    assert_has(
        &report,
        &[
            "Revenue, 2024 Q3 3m = 410000000 USD",
            "Revenue, 2023 Q3 9m = 1100000000 USD",
            "Net income (loss), 2023 Q3 3m = -12000000 USD",
            "Net income (loss), 2023 Q3 9m = 0 USD",
            "Earnings per share > Diluted, 2023 Q3 3m = -0.24 USD",
            "Weighted average shares > Diluted, 2024 Q3 9m = 50050000 shares",
        ],
    );
    assert_eq!((report.period.year, report.period.quarter), (Some(2024), Some(3)));
}

#[test]
fn a_retailers_year_keeps_its_own_name() {
    let report = report(vec![
        paragraph(
            "Acme Stores, Inc. (NYSE: ACME) announces fourth quarter fiscal 2022 results and a fiscal 2023 outlook",
        ),
        table(
            "
            | 13 Weeks Ended | | 52 Weeks Ended |
            | January 28, 2023 | January 29, 2022 | January 28, 2023 | January 29, 2022
            Net sales | $30 | $25 | $100 | $90",
        ),
        table(" | January 28, 2023 | October 29, 2022\nInventories | $7 | $9"),
    ]);
    assert_has(
        &report,
        &["Net sales, 2022 Q4 3m = 30 USD", "Net sales, 2021 Q4 12m = 90 USD", "Inventories, 2022 Q3 = 9 USD"],
    );
    assert_eq!(report.entity.as_deref(), Some("Acme Stores, Inc."));
}

#[test]
fn signs_in_cells_of_their_own_join_their_numbers_and_percent_columns_carry_down() {
    let report = report(vec![table(
        "
        ($ in thousands) | | 2024 | | | 2023 | | Change |
        Costs: | | | | | | | |
        Rent | $ | (5 | ) | $ | 4 | | 25.0 | %
        Wages and salaries paid to | | | | | | | |
        staff | | 9 | | | 10 | | (10.0 | )
        | $ | 4 | | $ | 14 | | (71.4 | )%",
    )]);
    assert_has(
        &report,
        &[
            "Costs > Rent, 2024 = -5000 USD",
            "Costs > Wages and salaries paid to staff, = -0.1 percent",
            "Costs > Total Costs, 2023 = 14000 USD",
            "Costs > Total Costs, = -0.714 percent",
        ],
    );
}

#[test]
fn years_may_run_down_the_side() {
    let report = report(vec![
        paragraph("future payments as of december 31 , 2013 are as follows ( in thousands ) : ."),
        table("2014 | $ 51637\n2015 | 2014\nthereafter | -2913 ( 2913 )\nrate | 5% ( 5 % )"),
    ]);
    let facts = shown(&report);
    assert_eq!(facts[..2], ["2014, 2014 = 51637000 USD", "2015, 2015 = 2014000 USD"]);
    assert_eq!(
        report.facts.iter().map(|fact| fact.value / fact.scale).collect::<Vec<_>>(),
        [51637.0, 2014.0, -2913.0, 0.05]
    );
}

#[test]
fn the_movements_of_a_roll_forward_belong_to_the_year_that_closes_it() {
    let report = report(vec![table(
        "
        | Shares | Amount
        Balance at December 31, 2022 | 10 | $100
        Issued | 2 | 30
        Balance at December 31, 2023 | 12 | $130",
    )]);
    assert_has(&report, &["Balance at December 31, 2022, 2022 = 10 shares", "Issued, 2023 12m = 30 USD"]);
}

#[test]
fn headers_may_start_again_in_the_middle() {
    let report = report(vec![table(
        "2005 | high | low\nquarter ended march 31 | $ 19.28 | $ 17.30\n2004 | high | low\nquarter ended march 31 | $ 13.12 | $ 9.89",
    )]);
    let years: Vec<_> = report.facts.iter().map(|fact| (fact.period.year, &*fact.header)).collect();
    assert_eq!(years, [(Some(2005), "high"), (Some(2005), "low"), (Some(2004), "high"), (Some(2004), "low")]);
}

#[test]
fn quarters_under_a_year_are_its_quarters() {
    let report = report(vec![table(
        " | Year ended June 30, 2024 | |\n | First Quarter | Second Quarter | Total\nSales | $4 | $5 | $9",
    )]);
    assert_has(&report, &["Sales, 2024 Q1 3m = 4 USD", "Sales, 2024 Q2 3m = 5 USD", "Sales, 2024 Q4 12m = 9 USD"]);
}

#[test]
fn counts_shares_and_references_to_notes_are_not_money() {
    let report = report(vec![table(
        "
        £m | Note | 2024 | 2023
        Revenue | 3 | 90.5 | 80.1
        % of group revenue | | 41.0 | 40.0
        Repurchase of common shares | 12 | (5.0) | (4.0)
        Number of stores | | 212 | 198",
    )]);
    assert_eq!(
        shown(&report).into_iter().step_by(2).collect::<Vec<_>>(),
        [
            "Revenue, 2024 = 90500000 GBP",
            "Revenue % of group revenue, 2024 = 0.41 percent",
            "Repurchase of common shares, 2024 = -5000000 GBP",
            "Number of stores, 2024 = 212",
        ]
    );
}

#[test]
fn a_table_without_a_scale_takes_that_of_one_with_the_same_rows() {
    let report = report(vec![
        table("(in millions) | 2024\nNet sales | $900"),
        paragraph("Sales by region were as follows:"),
        table(" | 2024\nEurope | $300\nNet sales | $900"),
        paragraph("Fees paid were as follows:"),
        table(" | 2024\nAudit fees | $450,000"),
    ]);
    assert_has(&report, &["Europe, 2024 = 300000000 USD", "Audit fees, 2024 = 450000 USD"]);
}
