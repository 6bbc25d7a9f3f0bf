//! Says a reading in English.

use tieout_core::Unit;
use tieout_core::program::{Aggregate, Order};

use crate::period::Period;
use crate::reading::{
    Attribute, Axis, ChangeKind, Concept, Filter, Keep, Operation, Quantity, Rank, Reading, Show, Version,
};
use crate::store::Store;

pub fn listed(items: impl IntoIterator<Item = impl ToString>, last: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.as_slice() {
        [] => String::new(),
        [only] => only.clone(),
        [a, b, c, d, rest @ ..] if rest.len() > 3 => format!("{a}, {b}, {c}, {d} {last} {} others", rest.len()),
        [most @ .., end] => format!("{} {last} {end}", most.join(", ")),
    }
}

pub fn span(periods: &[Period]) -> String {
    match periods {
        [first, _, .., last] if *periods == crate::period::range(*first, *last) => format!("{first} to {last}"),
        few => listed(few, "and"),
    }
}

fn aggregate(aggregate: Aggregate) -> &'static str {
    match aggregate {
        Aggregate::Sum => "total",
        Aggregate::Mean => "mean",
        Aggregate::Median => "median",
        Aggregate::Min => "lowest",
        Aggregate::Max => "highest",
        Aggregate::Count | Aggregate::CountDistinct => "count",
        Aggregate::StandardDeviation => "standard deviation",
        Aggregate::Percentile(_) => "percentile",
    }
}

fn rank(rank: Rank) -> String {
    let end = if rank.order == Order::Descending { "highest" } else { "lowest" };
    match (rank.first, rank.last) {
        (_, share) if rank.percent => format!("{end} {share}%"),
        (1, 1) => end.into(),
        (1, count) => format!("{count} {end}"),
        (place, _) => format!("number {place} from the {end}"),
    }
}

fn attribute(attribute: Attribute) -> String {
    match attribute.0 {
        "sic" => "SIC code".into(),
        "city" | "state" | "country" => format!("business {}", attribute.0),
        other => other.replace('_', " "),
    }
}

fn number(number: f64) -> String {
    let scales = [(1e12, "trillion"), (1e9, "billion"), (1e6, "million")];
    let scale = scales.iter().find(|(scale, _)| number.abs() >= *scale);
    scale.map_or(number.to_string(), |(scale, word)| format!("{} {word}", number / scale))
}

impl Store {
    pub fn concept_name(&self, concept: Concept) -> String {
        match concept {
            Concept::Standard(measure) => measure.name.into(),
            Concept::Tag(tag) => self.filings.concepts[tag as usize].tag.to_string(),
        }
    }

    pub fn describe(&self, reading: &Reading) -> String {
        let companies = self.describe_companies(&reading.companies);
        let measured = || {
            let measure = reading.measure.clone().unwrap_or(Quantity::Number(1.0));
            let when = match (&reading.axis, reading.over, reading.period()) {
                (Axis::Periods, ..) => format!(" in each of {}", span(reading.steps())),
                (_, None, Some(period)) if measure.readings().iter().all(|part| part.periods.is_empty()) => {
                    format!(" for {period}")
                }
                _ => String::new(),
            };
            let what = match &reading.axis {
                Axis::Options(options) => listed(
                    options.iter().map(|(label, option)| {
                        format!("{label} ({})", self.describe_quantity(&reading.timed(option.clone())))
                    }),
                    "and",
                ),
                _ => self.describe_quantity(&reading.timed(measure)),
            };
            match reading.pool {
                _ if reading.is_derived() => format!("{what}{when}"),
                Some(Aggregate::Count) => format!("the number of {companies}"),
                Some(pool) if reading.pool_first => {
                    format!("{what}{when}, from the {} over {companies}", aggregate(pool))
                }
                Some(pool) => format!("the {} of {what}{when} over {companies}", aggregate(pool)),
                None => format!("{what}{when} of {companies}"),
            }
        };
        let rows = match (&reading.axis, &reading.show) {
            (Axis::Companies, Show::Labels | Show::Count | Show::Any | Show::All) => companies.clone(),
            (_, Show::Attribute(shown)) => format!("the {} of {companies}", attribute(*shown)),
            (_, Show::People(link)) => format!(
                "{} of {companies}",
                listed(link.conditions.iter().map(|(_, value)| value).chain([&"people".into()]).take(1), "and")
            ),
            (Axis::Groups(by), _) => format!("{} by {}", measured(), attribute(*by)),
            _ => measured(),
        };
        let kept = match &reading.keep {
            Some(Keep::Top(top)) => format!("{rows}: the {}", rank(*top)),
            Some(Keep::Test(comparison, other)) => {
                format!("{rows}, where it {} {}", comparison.in_words(), self.describe_quantity(other))
            }
            None => rows,
        };
        let text = match &reading.show {
            Show::Count => format!("the number of {kept}"),
            Show::Any => format!("whether there are any {kept}"),
            Show::All => format!("whether all are {kept}"),
            Show::Whether(comparison, other) => {
                format!("whether {kept} {} {}", comparison.in_words(), self.describe_quantity(other))
            }
            _ => kept,
        };
        match reading.version {
            Version::Latest => text,
            Version::First => format!("{text}, as first reported"),
            Version::AsOf(date) => format!("{text}, as filed by {date}"),
        }
    }

    pub fn describe_companies(&self, filters: &[Filter]) -> String {
        let (head, rest) = match filters {
            [Filter::Named(named), rest @ ..] => (listed(named.iter().map(|company| self.name(*company)), "and"), rest),
            [] if self.company_count() == 1 => (self.name(0).into(), filters),
            _ => ("companies".into(), filters),
        };
        let conditions: Vec<String> = rest.iter().map(|filter| self.describe_filter(filter)).collect();
        format!("{head} {}", conditions.join(", ")).trim_end().into()
    }

    fn describe_filter(&self, filter: &Filter) -> String {
        let of = |quantity| self.describe_quantity(quantity);
        match filter {
            Filter::Named(named) => format!("among {}", listed(named.iter().map(|company| self.name(*company)), "and")),
            Filter::Is(by, values) => format!("whose {} is {}", attribute(*by), listed(values, "or")),
            Filter::Among(by, other) => format!("whose {} is ({})", attribute(*by), self.describe(other)),
            Filter::Linked(link) => {
                format!("that list {}", listed(link.conditions.iter().map(|(_, value)| value), "as"))
            }
            Filter::Test(comparison, left, right) => {
                format!("whose {} {} {}", of(left), comparison.in_words(), of(right))
            }
            Filter::Reports(quantity) => format!("that report {}", of(quantity)),
            Filter::Top(top, quantity) => format!("with the {} {}", rank(*top), of(quantity)),
            Filter::Not(inner) => format!(
                "other than {}",
                self.describe_companies(inner).replace("companies among companies", "companies")
            ),
            Filter::Either(options) => {
                format!("among {}", listed(options.iter().map(|o| self.describe_companies(o)), "or"))
            }
        }
    }

    pub fn describe_quantity(&self, quantity: &Quantity) -> String {
        let of = |inner: &Quantity| match inner {
            Quantity::Apply(..) | Quantity::Of(_) => format!("({})", self.describe_quantity(inner)),
            _ => self.describe_quantity(inner),
        };
        match quantity {
            Quantity::Concept(concept) => self.concept_name(*concept),
            Quantity::Number(value) => number(*value),
            Quantity::Apply(operation, left, right) => {
                let word = match operation {
                    Operation::Add => "plus",
                    Operation::Subtract => "minus",
                    Operation::Multiply => "times",
                    Operation::Divide => "divided by",
                    Operation::Share => "as a share of",
                };
                format!("{} {word} {}", of(left), of(right))
            }
            Quantity::Size(inner) => format!("the size of {}", of(inner)),
            Quantity::At(_, inner) if matches!(**inner, Quantity::Over(..)) => of(inner),
            Quantity::At(period, inner) => format!("{} for {period}", of(inner)),
            Quantity::Change(change, from, inner) => {
                let kind = match change.kind {
                    ChangeKind::Amount => "",
                    ChangeKind::Percent => "percent ",
                    ChangeKind::Compound => "compound annual ",
                };
                let from = from.map_or("a year before".into(), |from| from.to_string());
                format!("{kind}{} since {from} in {}", if change.falling { "fall" } else { "change" }, of(inner))
            }
            Quantity::Over(over, periods, inner) => {
                format!("{} {} over {}", aggregate(*over), of(inner), span(periods))
            }
            Quantity::Averaged(inner) => format!("the mean of opening and closing {}", of(inner)),
            Quantity::Of(reading) => self.describe(reading),
        }
    }

    /// Whether a quantity is an amount of money.
    pub fn is_money(&self, quantity: &Quantity) -> bool {
        matches!(crate::task::unit(self, quantity, &Unit::Currency("USD".into())), Unit::Currency(_))
    }
}
