//! Infers what a column is for from its header and its profile.

use std::sync::LazyLock;

use chrono::Datelike;
use rustc_hash::FxHashMap;

use crate::{Additivity, Grain, Kind, Profile, Role, Unit, Value};

/// Lower-case words of a header, split at punctuation and at camel-case humps.
pub fn header_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        previous = c;
    }
    spaced.to_lowercase().split_whitespace().map(String::from).collect()
}

pub(crate) fn list(name: &str) -> &'static [&'static str] {
    static LISTS: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
        let lines = include_str!("../data/headers.txt").lines().filter_map(|line| line.split_once(": "));
        lines.map(|(name, words)| (name, words.split(' ').collect())).collect()
    });
    LISTS.get(name).map_or(&[], Vec::as_slice)
}

struct Header(Vec<String>);

impl Header {
    fn has(&self, word: &str) -> bool {
        self.0.iter().any(|own| own == word)
    }

    fn mentions(&self, name: &str) -> bool {
        list(name).iter().any(|word| self.has(word))
    }

    fn first(&self) -> &str {
        self.0.first().map_or("", String::as_str)
    }

    fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// "Month", "Month number" and "Order month", but not "Cost per month" or "Day of month".
    fn is_about(&self, word: &str) -> bool {
        self.first() == word || (self.last() == word && !self.has("per") && !self.has("of"))
    }

    /// "Customer ID", "customerid", "Order No".
    fn names_a_key(&self, is_unique: bool) -> bool {
        let is_numbered = |noun: &str| list("numbered").contains(&noun);
        let is_number = self.0.len() == 2 && list("number").contains(&self.last());
        list("identifier").contains(&self.last())
            || (self.first() == "id" && self.0.len() == 2)
            || ["id", "no", "key"].iter().any(|end| self.last().strip_suffix(end).is_some_and(is_numbered))
            || (is_number && (is_numbered(self.first()) || (is_unique && self.last() != "number")))
    }
}

pub(crate) fn role(name: &str, kind: Kind, unit: &Unit, profile: &Profile, rows: u64) -> Role {
    let header = Header(header_words(name));
    match kind {
        Kind::Bool => Role::Flag,
        Kind::Date => Role::Time(grain_of_dates(profile)),
        Kind::Time => Role::Time(Grain::Day),
        Kind::Text => role_of_text(&header, profile, rows),
        Kind::Integer if *unit == Unit::None => role_of_integers(&header, profile, rows),
        _ => Role::Measure,
    }
}

/// Dates that are all the first of a month stand for months, and likewise for quarters and years.
fn grain_of_dates(profile: &Profile) -> Grain {
    let starts = |months: u32| {
        let is_start =
            |(value, _): &(Value, u64)| value.as_date().is_some_and(|day| day.day() == 1 && day.month0() % months == 0);
        profile.complete && profile.distinct >= 3 && profile.values.iter().all(is_start)
    };
    let grains = [(12, Grain::Year), (3, Grain::Quarter), (1, Grain::Month)];
    grains.into_iter().find(|&(months, _)| starts(months)).map_or(Grain::Day, |(_, grain)| grain)
}

fn role_of_text(header: &Header, profile: &Profile, rows: u64) -> Role {
    let all = |is: &dyn Fn(&str) -> bool| {
        let holds = |(value, _): &(Value, u64)| value.as_text().is_some_and(|text| is(&text.to_lowercase()));
        !profile.values.is_empty() && profile.values.iter().take(200).all(holds)
    };
    let is_month =
        |text: &str| text.len() >= 3 && list("month").iter().any(|name| name.starts_with(text.trim_end_matches('.')));
    let is_quarter = |text: &str| {
        ["q", "qtr", "quarter"]
            .iter()
            .any(|word| matches!(text.strip_prefix(word).map(str::trim), Some("1" | "2" | "3" | "4")))
    };
    let is_code = |text: &str| text.contains(|c: char| c.is_ascii_digit()) && !text.contains(' ');
    let is_unique = profile.is_unique(rows);
    if profile.distinct <= 2 && all(&|text| list("truth").contains(&text)) {
        Role::Flag
    } else if (profile.distinct > 2 || header.has("month")) && all(&is_month) {
        Role::Time(Grain::Month)
    } else if !header.has("question") && all(&is_quarter) {
        Role::Time(Grain::Quarter)
    } else if is_unique && (header.names_a_key(true) || (rows >= 50 && all(&is_code))) {
        Role::Identifier
    } else {
        Role::Category
    }
}

fn role_of_integers(header: &Header, profile: &Profile, rows: u64) -> Role {
    let (low, high) = (profile.min.as_number().unwrap_or(f64::NAN), profile.max.as_number().unwrap_or(f64::NAN));
    let within = |least: f64, most: f64| low >= least && high <= most;
    let is_unique = profile.is_unique(rows);
    let counts_rows = is_unique && low <= 1.0 && high - low + 1.0 == rows as f64;
    let is_plain = header.0.len() <= 3 && !header.has("per");
    if is_year(header, profile, low, high) {
        Role::Time(Grain::Year)
    } else if header.is_about("month") && within(1.0, 12.0) {
        Role::Time(Grain::Month)
    } else if (header.is_about("quarter") || header.is_about("qtr")) && within(1.0, 4.0) {
        Role::Time(Grain::Quarter)
    } else if header.names_a_key(is_unique)
        || (counts_rows && (header.0.is_empty() || list("position").contains(&header.first())))
    {
        Role::Identifier
    } else if is_plain && within(0.0, 53.0) && (names_a_cycle(header) || header.0 == ["date", "of", "month"]) {
        Role::Category
    } else if profile.distinct == 2
        && within(0.0, 1.0)
        && !header.mentions("count")
        && (rows >= 8 || header.mentions("flag"))
    {
        Role::Flag
    } else {
        Role::Measure
    }
}

/// "Hour" and "Day of week" place a row in time. Their numbers are not amounts.
fn names_a_cycle(header: &Header) -> bool {
    let goes_on = header.0.get(1).map_or("of", String::as_str);
    list("cycle").contains(&header.first()) && (goes_on == "of" || list("number").contains(&goes_on))
}

fn is_year(header: &Header, profile: &Profile, low: f64, high: f64) -> bool {
    if header.mentions("year") && !header.has("per") {
        return low >= 1000.0 && high <= 2200.0;
    }
    if header.mentions("dated") && !header.mentions("count") && low >= 1500.0 && (1800.0..=2100.0).contains(&high) {
        return true;
    }
    // With no word to go by, the values must fill most of their range, or step by decades.
    let fills = |step: f64| profile.distinct as f64 * step * 1.25 > high - low;
    let are_round = || profile.values.iter().all(|(value, _)| value.as_number().is_some_and(|year| year % 5.0 == 0.0));
    let is_unexplained =
        !header.mentions("count") && !header.names_a_key(false) && !header.first().starts_with(char::is_numeric);
    let is_recent = low >= 1900.0 && (1950.0..=2060.0).contains(&high);
    is_unexplained
        && is_recent
        && profile.values.len() >= 3
        && (fills(1.0) || (profile.distinct > 4 && fills(10.0) && are_round()))
}

pub(crate) fn additivity(name: &str, unit: &Unit) -> Additivity {
    let header = Header(header_words(name));
    let ends_as_rate = |word: &String| {
        list("rate ending").iter().any(|end| word.ends_with(end)) && !list("not rate").contains(&&**word)
    };
    let is_amount = ["total", "extended"].contains(&header.first()) && header.last().ends_with("price");
    let is_rate = header.mentions("rate")
        || name.contains('%')
        || name.split_once('/').is_some_and(|(a, b)| a.len() > 3 && b.starts_with(char::is_alphabetic))
        || list("rate last").contains(&header.last())
        || header.0.iter().any(ends_as_rate)
        || header.first().starts_with("perc")
        || header.0.windows(2).any(|pair| pair == ["unit", "cost"]);
    if *unit == Unit::Percent || (is_rate && !is_amount) {
        Additivity::Rate
    } else if header.mentions("balance") && !header.mentions("running") || header.has("balance") {
        Additivity::Balance
    } else if header.mentions("running") || header.0.ends_with(&["to".into(), "date".into()]) {
        Additivity::RunningTotal
    } else {
        Additivity::Flow
    }
}

#[cfg(test)]
mod tests {
    use chrono::NaiveDate;

    use crate::{Additivity, Column, Grain, Role, Unit, Value};

    fn column<T: Into<Value> + Copy>(name: &str, values: &[T]) -> Column {
        Column::of(name, Unit::None, &values.iter().map(|&value| value.into()).collect::<Vec<_>>())
    }

    #[test]
    fn roles_follow_from_headers_and_values() {
        let firsts = |months: [u32; 3]| months.map(|month| NaiveDate::from_ymd_opt(2024, month, 1));
        let cases = [
            (column("Campaign", &[2019, 2020, 2021]), Role::Time(Grain::Year)),
            (column("Rent", &[1900, 2050, 1975]), Role::Measure),
            (column("Cost per year", &[1200, 1900]), Role::Measure),
            (column("Month Name", &["January", "Sept."]), Role::Time(Grain::Month)),
            (column("Period", &["Q1", "Q2"]), Role::Time(Grain::Quarter)),
            (column("Date", &firsts([1, 2, 3])), Role::Time(Grain::Month)),
            (column("Date", &firsts([1, 4, 7])), Role::Time(Grain::Quarter)),
            (column("EmployeeNumber", &[7, 9]), Role::Identifier),
            (column("Column A", &[1, 2, 3]), Role::Identifier),
            (column("day_of_week", &[1, 7]), Role::Category),
            (column("is_open", &[0, 1]), Role::Flag),
            (column("Goals", &[0, 1]), Role::Measure),
        ];
        for (column, role) in cases {
            assert_eq!(column.role, role, "{}", column.name);
        }
    }

    #[test]
    fn headers_say_how_a_measure_adds_up() {
        use Additivity::{Balance, Flow, Rate, RunningTotal};
        let cases = [
            ("Price/Earnings", Rate),
            ("popdensity", Rate),
            ("Total price", Flow),
            ("Corporate", Flow),
            ("Running balance", Balance),
            ("Sales to date", RunningTotal),
        ];
        for (name, additivity) in cases {
            assert_eq!(column(name, &[1.5]).additivity, additivity, "{name}");
        }
    }
}
