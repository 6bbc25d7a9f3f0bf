//! Places periods in a company's fiscal calendar.

use chrono::{Datelike, Days, NaiveDate};

/// The year and month of the nearest month end: a year of 52 weeks that ends on 2 January ends in December.
pub fn nearest_month(date: NaiveDate) -> (i32, u32) {
    let shifted = date.checked_sub_days(Days::new(15)).unwrap_or(date);
    (shifted.year(), shifted.month())
}

/// The fiscal year in which a date falls, and the quarter that it ends, or 0 if it ends none.
pub fn fiscal(end: NaiveDate, year_end: u32) -> (i16, u8) {
    let (year, month) = nearest_month(end);
    let months_in = (month + 11 - year_end) % 12 + 1;
    let quarter = if months_in.is_multiple_of(3) { months_in / 3 } else { 0 };
    ((year + i32::from(month > year_end)) as i16, quarter as u8)
}

/// The length of a period, if it is a whole number of quarters. Quarters of 12 to 17 weeks count.
pub fn quarters(start: NaiveDate, end: NaiveDate) -> Option<u8> {
    let days = (end - start).num_days() as f64;
    let quarters = (days / 91.3).round();
    let slack = if quarters == 4.0 { 12.0 } else { 29.0 };
    (quarters >= 1.0 && (days - quarters * 91.3).abs() <= slack).then_some(quarters.min(255.0) as u8)
}

/// The month in which a fiscal year ends, from a month and day such as `0131`.
pub fn year_end(month_and_day: &str) -> Option<u32> {
    let number: u32 = month_and_day.parse().ok()?;
    Some(nearest_month(NaiveDate::from_ymd_opt(2000, number / 100, number % 100)?).1)
}

/// A date written `20091231`.
pub fn compact_date(text: &str) -> Option<NaiveDate> {
    let number: u32 = text.parse().ok().filter(|_| text.len() == 8)?;
    NaiveDate::from_ymd_opt((number / 10_000) as i32, number / 100 % 100, number % 100)
}
