//! Dates in the names of files and folders.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::{Captures, Regex};
use tieout_core::{Grain, SourceError, Value};

use super::Member;
use crate::{DateOrder, ReadOptions, SourceFile, cell};

/// What a file's name says of its place in a series.
#[derive(Debug, Clone)]
pub(super) struct Dating {
    /// The folder, and the name without its date or number. The files of a series share it.
    pub pattern: (PathBuf, String),
    pub date: Option<(NaiveDate, Grain)>,
}

impl Dating {
    pub fn day(&self) -> NaiveDate {
        self.date.map_or(NaiveDate::MIN, |(day, _)| day)
    }
}

/// Finest first. `a` and `b` are a day and a month in either order, and `~` is a separator. A season goes by its first year.
static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let forms = [
        r"YEAR~(?<m>\d{1,2})~(?<d>\d{1,2})(?:[tT _-]\d\d[-:._]?\d\d(?:[-:._]?\d\d)?[zZ]?)?",
        r"YEAR(?<m>\d\d)(?<d>\d\d)(?:[tT _-]?\d{4}(?:\d\d)?[zZ]?)?",
        r"(?<a>\d{1,2})~(?<b>\d{1,2})~YEAR",
        r"(?<a>\d\d)(?<b>\d\d)YEAR",
        r"(?<d>\d{1,2})(?:st|nd|rd|th)?~?MONTH~?YEAR",
        r"MONTH~?(?<d>\d{1,2})(?:st|nd|rd|th)?,?~YEAR",
        r"YEAR~?MONTH~?(?<d>\d{1,2})",
        r"YEAR~?[qQ](?<q>[1-4])",
        r"[qQ](?<q>[1-4])~?YEAR",
        r"MONTH~?YEAR",
        r"YEAR~?MONTH",
        r"YEAR~?[mM]?(?<m>\d\d)",
        r"(?<m>\d\d)~YEAR",
        r"YEAR(?:[-_]\d\d(?:\d\d)?)?",
    ];
    let compile = |form: &str| {
        let form = form.replace('~', "[-_. /]").replace("YEAR", r"(?<y>(?:19|20)\d\d)");
        let form = form.replace("MONTH", "(?<name>[A-Z]?[a-z]{2,9}|[A-Z]{3,9})");
        Regex::new(&format!(r"(?<all>{form})(?:\D|$)")).ok()
    };
    forms.into_iter().filter_map(compile).collect()
});

fn date_of(found: &Captures, order: DateOrder) -> Option<(NaiveDate, Grain)> {
    let number = |name: &str| found.name(name).and_then(|part| part.as_str().parse::<u32>().ok());
    let (day, month) = match (found.name("name"), number("a").zip(number("b")), order) {
        (Some(name), ..) => (number("d"), Some(cell::month(name.as_str())?)),
        (_, Some((a, b)), DateOrder::DayFirst) | (_, Some((b, a)), DateOrder::MonthFirst) => (Some(a), Some(b)),
        _ => (number("d"), number("m")),
    };
    let (month, grain) = match (day, month, number("q")) {
        (Some(_), Some(month), _) => (month, Grain::Day),
        (_, Some(month), _) => (month, Grain::Month),
        (_, _, Some(quarter)) => (quarter * 3 - 2, Grain::Quarter),
        _ => (1, Grain::Year),
    };
    Some((NaiveDate::from_ymd_opt(number("y")? as i32, month, day.unwrap_or(1))?, grain))
}

/// The date in a name, and the rest of the name.
fn split(name: &str, order: DateOrder) -> Option<((NaiveDate, Grain), String)> {
    FORMS.iter().flat_map(|form| form.captures_iter(name)).find_map(|found| {
        let span = found.name("all")?.range();
        let stands_alone = !name[..span.start].ends_with(|c: char| c.is_ascii_digit());
        Some((
            date_of(&found, order).filter(|_| stands_alone)?,
            format!("{} {}", &name[..span.start], &name[span.end..]),
        ))
    })
}

fn tidied(name: &str) -> String {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// The name without the number or month that makes it one of several parts: `orders_2`, `part-0001`, `sales_jan`.
fn unnumbered(name: &str) -> Option<String> {
    let name = tidied(name);
    let (rest, last) = name.rsplit_once('_').unwrap_or(("", &name));
    let is_number = |word: &str| word.trim_start_matches("part").trim_start_matches(['q', 'Q']).parse::<u32>().is_ok();
    (is_number(last) || cell::month(last).is_some()).then(|| rest.to_string())
}

fn dating(file: &SourceFile, order: DateOrder) -> Option<Dating> {
    let folder = file.path.parent().unwrap_or(Path::new(""));
    let own = split(&file.name, order).map(|(date, rest)| (folder, Some(date), tidied(&rest)));
    let of_folder = || {
        let (date, _) =
            split(&folder.file_name()?.to_string_lossy(), order).filter(|_| unnumbered(&file.name).is_none())?;
        Some((folder.parent()?, Some(date), tidied(&file.name)))
    };
    let (folder, date, rest) = own.or_else(of_folder).or_else(|| Some((folder, None, unnumbered(&file.name)?)))?;
    // Dated and undated files never share a series.
    let mark = if date.is_some() { "" } else { " " };
    Some(Dating { pattern: (folder.into(), rest.to_lowercase() + mark), date })
}

/// The files that may belong to a series. Those that the user has dated form one.
pub(super) fn datings<'a>(
    files: Vec<&'a SourceFile>,
    options: &ReadOptions,
) -> Result<Vec<(&'a SourceFile, Dating)>, SourceError> {
    let day_count =
        |order| files.iter().filter(|file| matches!(split(&file.name, order), Some(((_, Grain::Day), _)))).count();
    let likelier = if day_count(DateOrder::DayFirst) > day_count(DateOrder::MonthFirst) {
        DateOrder::DayFirst
    } else {
        DateOrder::MonthFirst
    };
    let order = options.dates.unwrap_or(likelier);
    let mut all: Vec<_> = files.iter().filter_map(|file| Some((*file, dating(file, order)?))).collect();
    let is_given = |file: &SourceFile| options.snapshots.iter().any(|(name, _)| file.path.ends_with(name));
    all.retain(|(file, _)| !is_given(file));
    let pattern = all.iter().find(|(_, dating)| dating.date.is_some()).map(|(_, dating)| dating.pattern.clone());
    for (name, text) in &options.snapshots {
        let failed = |problem: String| SourceError::new(name.display().to_string(), problem);
        let file = files.iter().find(|file| file.path.ends_with(name));
        let file =
            file.ok_or_else(|| failed("it is dated with --snapshot, but is not a table among the sources".into()))?;
        let date = parse(text)
            .ok_or_else(|| failed(format!("{text:?} is not a date")).fix("Write it as 2024-03-31, 2024-03 or 2024"))?;
        all.push((file, Dating { pattern: pattern.clone().unwrap_or_default(), date: Some(date) }));
    }
    Ok(all)
}

/// A day, a month, a quarter or a year, as its first day.
pub(super) fn parse(text: &str) -> Option<(NaiveDate, Grain)> {
    let year = text.trim().parse().ok().filter(|year| (1000..=9999).contains(year));
    year.and_then(|year| Some((NaiveDate::from_ymd_opt(year, 1, 1)?, Grain::Year))).or_else(|| cell::date(text))
}

pub(super) fn of_cell(cell: &Value) -> Option<(NaiveDate, Grain)> {
    let compact = || split(&cell.to_string(), DateOrder::MonthFirst).map(|(date, _)| date);
    cell.as_date().map(|day| (day, Grain::Day)).or_else(|| parse(&cell.to_string())).or_else(compact)
}

/// The name of a series' table, and its source as the user would name it.
pub(super) fn of_series(series: &[Member]) -> (String, String) {
    let first = &series[0];
    let (shared_folder, stem) = &first.dating.pattern;
    let folder = if shared_folder.as_os_str().is_empty() {
        first.file.path.parent().unwrap_or(shared_folder)
    } else {
        shared_folder
    };
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let of_folder = || Some(std::fs::canonicalize(folder).ok()?.file_name()?.to_string_lossy().into_owned());
    let name =
        Some(stem.trim().to_string()).filter(|stem| !matches!(stem.as_str(), "" | "part" | "fy")).or_else(of_folder);
    (name.unwrap_or_else(|| "snapshots".into()), folder.display().to_string())
}
