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
