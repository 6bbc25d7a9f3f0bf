use super::{paragraph, report, shown};

fn facts(text: &str) -> Vec<String> {
    shown(&report(vec![paragraph(text)]))
}

#[test]
fn figures_pair_with_years_respectively() {
    assert_eq!(
        facts(
            "Rent expense was $9.3 million and $8.2 million for the years ended December 31, 2023 and 2022, respectively."
        ),
        ["Rent expense, 2023 Q4 12m = 9300000 USD", "Rent expense, 2022 Q4 12m = 8200000 USD"]
    );
    assert_eq!(
        facts("In 2023, interest and taxes were $5 and $3, respectively."),
        ["interest, 2023 = 5 USD", "taxes, 2023 = 3 USD"]
    );
}

#[test]
fn a_change_a_level_and_a_baseline_are_told_apart() {
    assert_eq!(
        facts("In fiscal 2024, net sales increased 5% to $3.2 billion from $3.0 billion."),
        [
            "net sales increase, 2024 12m = 0.05 percent",
            "net sales, 2024 12m = 3200000000 USD",
            "net sales, 2023 12m = 3000000000 USD",
        ]
    );
    assert_eq!(
        facts("Gross profit was $40 million, or 37.6% of sales, in 2024 compared to $30 million in 2023."),
        [
            "Gross profit, 2024 = 40000000 USD",
            "Gross profit % of sales, 2024 = 0.376 percent",
            "Gross profit, 2023 = 30000000 USD",
        ]
    );
}

#[test]
fn names_and_dates_are_not_figures() {
    assert_eq!(
        facts("See Note 7 of Form 10-K, filed March 3, 2024, on the H100 (1). We had about 36,000 employees."),
        ["employees, 2024 = 36000 employees"]
    );
}

#[test]
fn tokenised_text_reads_like_any_other() {
    assert_eq!(
        facts("the margin was 39% ( 39 % ) in 2008 and the loss was $ -1.5 ( 1.5 ) million in 2007 ."),
        ["margin, 2008 = 0.39 percent", "loss, 2007 = -1500000 USD",]
    );
}

#[test]
fn a_list_of_fiscal_years_is_read_in_order() {
    assert_eq!(
        facts("Depreciation for fiscal years 2025, 2024, and 2023 was $3, $2, and $1, respectively."),
        ["Depreciation, 2025 12m = 3 USD", "Depreciation, 2024 12m = 2 USD", "Depreciation, 2023 12m = 1 USD",]
    );
}

#[test]
fn a_heading_dates_the_figures_that_a_sentence_only_compares() {
    let heading = tieout_read::report::Block::Heading { text: "Fourth Quarter of Fiscal 2022".into(), page: None };
    let text = "Earnings per share were $6.68, including a $0.02 benefit, compared to $5.41 in the fourth quarter of fiscal 2021.";
    assert_eq!(
        shown(&report(vec![heading, paragraph(text)])),
        [
            "Earnings per share, 2022 Q4 3m = 6.68 USD",
            "benefit, 2022 Q4 3m = 0.02 USD",
            "Earnings per share, 2021 Q4 3m = 5.41 USD",
        ]
    );
}
