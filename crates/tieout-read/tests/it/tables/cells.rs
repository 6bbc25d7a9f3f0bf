use chrono::NaiveDate;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tieout_core::{Grain, Unit};
use tieout_read::cell;

fn grouped(whole: u64) -> String {
    if whole < 1000 { whole.to_string() } else { format!("{},{:03}", grouped(whole / 1000), whole % 1000) }
}

#[test]
fn numbers_come_in_base_units() {
    let cases = [
        ("$(1.2) million", -1_200_000.0, Some("USD")),
        ("12.5%", 0.125, Some("percent")),
        ("(3.5)%", -0.035, Some("percent")),
        ("€ 4bn", 4e9, Some("EUR")),
        ("1,23,456 INR", 123_456.0, Some("INR")),
        ("1'250.50", 1250.5, None),
        ("200.25-", -200.25, None),
        ("−7", -7.0, None),
        ("1.5E+3", 1500.0, None),
        ("１２", 12.0, None),
        ("45 (a)", 45.0, None),
        ("(5)", -5.0, None),
    ];
    for (text, value, unit) in cases {
        let number = cell::number(text).unwrap_or_else(|| panic!("{text} is a number"));
        assert_eq!((number.value, number.unit.name()), (value, unit), "{text}");
    }
    for text in ["77-B", "1,23", "1.2.3", "(5", "5B", "USD-100", "555 1234", "10-12", "1e999", "--5"] {
        assert_eq!(cell::number(text), None, "{text}");
    }
}

#[test]
fn months_and_quarters_are_their_first_days() {
    let july = NaiveDate::from_ymd_opt(2010, 7, 1).unwrap();
    for text in ["2010-07", "Jul 2010", "July, 2010", "Jul-10", "07/2010", "2010M07"] {
        assert_eq!(cell::date(text), Some((july, Grain::Month)), "{text}");
    }
    for text in ["2010 Q3", "2010-Q3", "Q3 2010", "3Q10"] {
        assert_eq!(cell::date(text), Some((july, Grain::Quarter)), "{text}");
    }
    for text in ["1.2.10", "10-2-12", "May 12", "2024-02-30", "2010.07"] {
        assert_eq!(cell::date(text), None, "{text}");
    }
}

#[test]
fn a_scale_is_stated_only_in_so_many_words() {
    let cases = [
        ("(in thousands of dollars)", 3),
        ("Sales ($m)", 6),
        ("Revenue, EUR bn", 9),
        ("Staff ('000)", 3),
        ("Height (m)", 0),
        ("Deaths per million", 0),
        ("Cities over 1 million", 0),
        ("Thousand Oaks branch", 0),
    ];
    for (text, power) in cases {
        assert_eq!(cell::stated(text).power, power, "{text}");
    }
    assert_eq!(cell::stated("Sales (£000)").unit, Unit::Currency("GBP".into()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn printed_money_reads_back(cents in 0u64..100_000_000_000_000, style in 0usize..5) {
        let digits = format!("{}.{:02}", grouped(cents / 100), cents % 100);
        let texts = [format!("-{digits}"), format!("(${digits})"), format!("$ ({digits})"), format!("{digits}-"), format!("−{digits} EUR")];
        prop_assert_eq!(cell::number(&texts[style]).map(|number| -number.value), Some(cents as f64 / 100.0));
    }

    #[test]
    fn any_float_reads_back(number in proptest::num::f64::NORMAL) {
        prop_assert_eq!(cell::number(&format!("{number:e}")).map(|read| read.value), Some(number));
    }

    #[test]
    fn printed_dates_read_back(days in -7000i32..29_000, style in 0usize..9) {
        let styles = ["%F", "%Y/%m/%d", "%d.%m.%Y", "%-m/%-d/%Y", "%-d %b %Y", "%B %-d, %Y", "%d-%b-%y", "%a, %d %b %Y 10:30:00 GMT", "%FT23:59:59Z"];
        let day = NaiveDate::from_epoch_days(days).unwrap();
        prop_assert_eq!(cell::date(&day.format(styles[style]).to_string()), Some((day, Grain::Day)));
    }

    #[test]
    fn cleaning_twice_changes_nothing_and_any_number_is_finite(text in "[0-9 .,()$€%:/eEQMT'*¹−年a-cé\u{a0}-]{0,14}") {
        let cleaned = cell::clean(&text);
        prop_assert_eq!(&cell::clean(&cleaned), &cleaned);
        prop_assert!(cell::number(&text).is_none_or(|number| number.value.is_finite()));
        prop_assert!(text.starts_with(cell::without_footnote(&text)));
        prop_assert!(cell::date(&text).is_none() || !cell::is_missing(&text));
        prop_assert!(cell::stated(&text).power <= 12);
    }

    #[test]
    fn any_text_is_read_or_refused(text in "(([0-9]{1,4}|Total|2020|2021|é|a b|1/2/2024|n/a|\"| {0,3}|5%|-)[,,,;\n\n\r]){0,40}") {
        for options in [Default::default(), super::scanning()] {
            match super::read_with("t.csv", &text, &options) {
                Ok(read) => read.catalog.tables.iter().for_each(|table| drop(super::shown(table))),
                Err(error) => prop_assert!(error.fix.is_some(), "{error}"),
            }
        }
    }
}
