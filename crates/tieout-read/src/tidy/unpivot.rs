//! Turns periods across the top into a column of periods and a column for each measure.

use rustc_hash::FxHashMap;
use tieout_core::{Grain, Role, Unit, Value, a1};

use super::frame::{AGGREGATE_FLAG, Field, Frame};
use super::period::Period;
use super::sums::{Footing, footing};
use super::totals::{self, Label};

/// What becomes of each of a wide table's columns.
pub(super) struct Unpivot {
    labels: Vec<usize>,
    periods: Vec<Period>,
    /// Each measure's name, and its column for each period.
    measures: Vec<(String, Vec<Option<usize>>)>,
    /// Figures for no period, such as a total. Repeating them on each period's row would count them many times.
    others: Vec<usize>,
}

struct Heading {
    column: usize,
    period: Period,
    measure: String,
    /// The period is only a part of the name, as in "Sales 2022".
    is_embedded: bool,
}

fn heading(column: usize, levels: &[String]) -> Option<Heading> {
    let (mut period, mut rest, mut is_embedded) = (None::<(Period, &str)>, Vec::new(), false);
    for level in levels {
        match (Period::parse(level), period.take()) {
            (Some(lower), Some((upper, text))) => {
                let joined = upper.with(&lower);
                rest.extend(joined.is_none().then(|| text.to_string()));
                period = Some((joined.unwrap_or(lower), level));
            }
            (Some(only), None) => period = Some((only, level)),
            (None, earlier) => {
                period = earlier;
                rest.push(level.clone());
            }
        }
    }
    if period.is_none() {
        let (at, (found, name)) =
            rest.iter().enumerate().rev().find_map(|(at, text)| Some((at, Period::within(text)?)))?;
        (rest[at], period, is_embedded) = (name, Some((found, "")), true);
    }
    Some(Heading { column, period: period?.0, measure: rest.join(" ").trim().to_string(), is_embedded })
}

/// The headings of the columns that can be unpivoted together.
fn headings<'a>(columns: impl Iterator<Item = (usize, &'a [String])> + Clone) -> Vec<Heading> {
    let mut found: Vec<Heading> = columns.clone().filter_map(|(column, levels)| heading(column, levels)).collect();
    let leaf = |at: usize| columns.clone().find(|(column, _)| *column == at).and_then(|(_, levels)| levels.last());
    // 2003-04 beside 2004-05 is a season, not April.
    if let Some(seasons) = found.iter().map(|h| Period::season(leaf(h.column)?)).collect::<Option<Vec<_>>>() {
        found.iter_mut().zip(seasons).for_each(|(heading, season)| heading.period = season);
    }
    let mut families = FxHashMap::<_, usize>::default();
    found.iter().for_each(|heading| *families.entry(heading.period.family()).or_default() += 1);
    let family = families.into_iter().max_by_key(|&(family, count)| (count, family)).map(|(family, _)| family);
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|h| Some(h.period.family()) == family && seen.insert((h.measure.clone(), h.period.clone())));
    let mut counts = FxHashMap::<String, usize>::default();
    found.iter().for_each(|heading| *counts.entry(heading.measure.clone()).or_default() += 1);
    let is_grid = counts.values().filter(|&&count| count > 1).count() > 1;
    found.retain(|heading| counts[&heading.measure] > if heading.is_embedded && !is_grid { 2 } else { 1 });
    // Q1 to Q9 are a survey's questions.
    let is_survey = columns.clone().any(|(_, levels)| levels.last().is_some_and(|name| name == "Q5"));
    if is_survey { Vec::new() } else { found }
}

/// Whether columns with these stacked headers would be unpivoted, if they held numbers.
pub(crate) fn has_periods<'a>(levels: impl Iterator<Item = &'a [String]> + Clone) -> bool {
    !headings(levels.enumerate()).is_empty()
}

impl Unpivot {
    pub fn plan(frame: &Frame) -> Option<Unpivot> {
        let numeric = frame.fields.iter().enumerate().filter(|(_, field)| field.is_number() || field.is_empty());
        let headings =
            headings(numeric.map(|(at, field)| (at, field.levels.as_slice())).collect::<Vec<_>>().into_iter());
        let mut periods: Vec<Period> = Vec::new();
        let mut measures: Vec<(String, Vec<Option<usize>>)> = Vec::new();
        for heading in &headings {
            if !periods.contains(&heading.period) {
                periods.push(heading.period.clone());
            }
            if measures.iter().all(|(name, _)| *name != heading.measure) {
                measures.push((heading.measure.clone(), Vec::new()));
            }
        }
        for (name, columns) in &mut measures {
            let column =
                |period: &Period| headings.iter().find(|h| h.period == *period && h.measure == *name).map(|h| h.column);
            *columns = periods.iter().map(column).collect();
        }
        let rest = (0..frame.fields.len()).filter(|at| headings.iter().all(|heading| heading.column != *at));
        let is_measure = |&at: &usize| frame.fields[at].is_number() && frame.fields[at].column().role == Role::Measure;
        (!headings.is_empty()).then(|| {
            let (others, labels) = rest.partition(is_measure);
            Unpivot { labels, periods, measures, others }
        })
    }

    /// One row for each row and period. Columns that `frame` has gained since the plan are labels.
    pub fn long(&self, frame: &Frame) -> Frame {
        let (rows, count) = (frame.rows(), self.periods.len());
        let repeated = (0..rows).flat_map(|row| std::iter::repeat_n(row, count));
        let labels = self.labels(frame).map(|field| field.select(repeated.clone()));
        let (flags, mut fields): (Vec<Field>, Vec<Field>) = labels.partition(|field| field.name == AGGREGATE_FLAG);
        fields.push(self.time_field(rows));
        for (name, columns) in &self.measures {
            let sources: Vec<Option<&Field>> =
                columns.iter().map(|column| column.map(|at| &frame.fields[at])).collect();
            let filled = || sources.iter().flatten().filter(|field| !field.is_empty());
            let unit =
                filled().next().map(|first| &first.unit).filter(|unit| filled().all(|field| field.unit == **unit));
            let cells = || (0..rows).flat_map(|row| sources.iter().map(move |source| (row, *source)));
            fields.push(Field {
                name: if name.is_empty() { measure_in(frame.title.as_deref()) } else { name.clone() },
                unit: unit.cloned().unwrap_or(Unit::None),
                power: filled().map(|field| field.power).max().unwrap_or(0),
                values: cells().map(|(row, field)| field.map_or(Value::Null, |f| f.values[row].clone())).collect(),
                spots: cells().map(|(row, field)| field?.spots[row]).collect(),
                ..Field::default()
            });
        }
        fields.extend(flags);
        let mut remarks = frame.remarks.clone();
        remarks.push(format!("The {count} periods across the top became rows"));
        let cautions = frame.cautions.iter().cloned().chain(self.fault_across(frame)).collect();
        Frame { title: frame.title.clone(), fields, remarks, cautions }
    }

    /// The figures that are for no period, beside their labels.
    pub fn others(&self, frame: &Frame) -> Option<Frame> {
        let mut fields: Vec<Field> =
            self.labels(frame).chain(self.others.iter().map(|&at| &frame.fields[at])).cloned().collect();
        fields.sort_by_key(|field| field.name == AGGREGATE_FLAG);
        let remarks = vec!["These columns stood beside periods, which became the rows of another table".to_string()];
        (!self.others.is_empty()).then(|| Frame { title: frame.title.clone(), fields, remarks, cautions: Vec::new() })
    }

    fn labels<'a>(&self, frame: &'a Frame) -> impl Iterator<Item = &'a Field> {
        let planned =
            self.labels.len() + self.others.len() + self.measures.iter().flat_map(|m| m.1.iter().flatten()).count();
        self.labels.iter().copied().chain(planned..frame.fields.len()).map(|at| &frame.fields[at])
    }

    fn time_field(&self, rows: usize) -> Field {
        let mut grain = self.periods[0].family().1;
        let is_monthly = self.periods.iter().all(Period::is_first_of_month) && grain == Some(Grain::Day);
        let name = match grain {
            Some(Grain::Year) | None => "Year",
            Some(Grain::Quarter) => "Quarter",
            Some(Grain::Month) => "Month",
            Some(Grain::Day) => "Date",
        };
        grain.take_if(|_| is_monthly);
        let values = (0..rows).flat_map(|_| self.periods.iter().map(Period::value)).collect();
        Field { grain, ..Field::derived(name, values) }
    }

    /// The first figure in a Total column that is not the sum of its row.
    fn fault_across(&self, frame: &Frame) -> Option<String> {
        let [(_, columns)] = &self.measures[..] else { return None };
        let total =
            self.others.iter().map(|&at| &frame.fields[at]).find(|f| totals::label(&f.name) == Some(Label::Plain))?;
        (0..frame.rows()).find_map(|row| {
            let sum: f64 = columns.iter().flatten().filter_map(|&at| frame.fields[at].values[row].as_number()).sum();
            let (printed, spot) = (total.values[row].as_number()?, total.spots[row]?);
            let is_off = footing(printed, sum, columns.len() as u64, 10f64.powi(total.power)) == Footing::Off;
            is_off.then(|| totals::fault("a row", &a1(spot.row.into(), spot.column), printed, sum))
        })
    }
}

/// What a title says is measured: "Sales" in "Table 2. Sales by region".
pub(super) fn measure_in(title: Option<&str>) -> String {
    let mut text = title.unwrap_or_default();
    if text.starts_with("Table ") || text.starts_with("Dataset:") {
        text = text
            .split_once([':', '.', '–'])
            .map_or("", |(_, rest)| rest.trim_start_matches(|c: char| !c.is_alphabetic()));
    }
    let text = text.split([',', ':', '(', '[', ';', '–']).next().unwrap_or_default();
    let goes_on = |word: &&str| !["by", "for", "in", "from", "-", "across"].contains(&word.to_lowercase().as_str());
    let words: Vec<&str> =
        text.split_whitespace().take_while(goes_on).filter(|word| Period::parse(word).is_none()).collect();
    let is_document = |word: &&str| {
        const WORDS: [&str; 9] =
            ["report", "statement", "statements", "summary", "inc", "ltd", "corp", "sheet", "export"];
        WORDS.contains(&word.trim_end_matches('.').to_lowercase().as_str())
    };
    if (1..=7).contains(&words.len()) && !words.iter().any(is_document) { words.join(" ") } else { "Value".to_string() }
}
