//! What a question means: which companies, what of them, when, and what is to be shown.

use chrono::NaiveDate;
use tieout_core::Value;
use tieout_core::filings::Company;
use tieout_core::program::{Aggregate, Comparison, Order};
use tieout_lang::Measure;

use crate::people::Link;
use crate::period::Period;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reading {
    /// Applied in order to all the companies.
    pub companies: Vec<Filter>,
    /// How many of those filters an earlier question set.
    pub inherited: usize,
    pub measure: Option<Quantity>,
    /// The measure was only implied, by a condition or a rank.
    pub implied: bool,
    /// Empty in a reading that is part of another and follows its period.
    pub periods: Vec<Period>,
    /// From the first period to the last, or else from the year before.
    pub change: Option<Change>,
    /// Across the periods.
    pub over: Option<Aggregate>,
    /// Across the companies.
    pub pool: Option<Aggregate>,
    /// A change or ratio of the pooled figures, rather than a pool of changes or ratios.
    pub pool_first: bool,
    pub axis: Axis,
    /// Which rows to keep, on any axis but companies.
    pub keep: Option<Keep<Quantity>>,
    pub show: Show,
    pub version: Version,
    /// A state is given by its code.
    pub coded: bool,
}

/// What the rows of the result are.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Axis {
    #[default]
    Companies,
    Periods,
    Groups(Attribute),
    Options(Vec<(String, Quantity)>),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Show {
    #[default]
    Values,
    Labels,
    Both,
    Count,
    Attribute(Attribute),
    People(Link),
    /// Whether any row is left.
    Any,
    /// Whether the last condition leaves every row.
    All,
    /// Whether the value compares so with another.
    Whether(Comparison, Quantity),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Keep<Q> {
    Test(Comparison, Q),
    Top(Rank),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rank {
    pub order: Order,
    pub first: u64,
    pub last: u64,
    /// `last` is a percentage of the rows, rounded down.
    pub percent: bool,
}

impl Rank {
    pub fn best(order: Order) -> Rank {
        Rank { order, first: 1, last: 1, percent: false }
    }

    pub fn reversed(self) -> Rank {
        Rank { order: if self.order == Order::Ascending { Order::Descending } else { Order::Ascending }, ..self }
    }
}

/// Which filing of a fact counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Version {
    #[default]
    Latest,
    First,
    AsOf(NaiveDate),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Filter {
    Named(Vec<u32>),
    Is(Attribute, Vec<Value>),
    /// The attribute is one that the other reading gives.
    Among(Attribute, Box<Reading>),
    /// A user's table links the company to a person.
    Linked(Link),
    Test(Comparison, Quantity, Quantity),
    Reports(Quantity),
    Top(Rank, Quantity),
    /// Leaves out what these filters keep of the companies so far.
    Not(Vec<Filter>),
    Either(Vec<Vec<Filter>>),
}

/// A number for each company, in the period under discussion.
#[derive(Debug, Clone, PartialEq)]
pub enum Quantity {
    Concept(Concept),
    Number(f64),
    Apply(Operation, Box<Quantity>, Box<Quantity>),
    Size(Box<Quantity>),
    At(Period, Box<Quantity>),
    /// Since a period, or since the year before.
    Change(Change, Option<Period>, Box<Quantity>),
    Over(Aggregate, Vec<Period>, Box<Quantity>),
    /// The mean of the opening and the closing balance.
    Averaged(Box<Quantity>),
    /// The single value of another reading, the same for every company.
    Of(Box<Reading>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Concept {
    Standard(&'static Measure),
    Tag(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// A quotient shown as a percentage.
    Share,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Change {
    pub kind: ChangeKind,
    /// A fall counts as positive.
    pub falling: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    Amount,
    Percent,
    Compound,
}

/// A column of the company table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attribute(pub &'static str);

impl Attribute {
    pub fn of(self, company: &Company) -> Value {
        let text = |text: Option<&std::sync::Arc<str>>| text.cloned().map_or(Value::Null, Value::Text);
        let address = match self.0.split_once('_') {
            Some(("mail", _)) => &company.mail,
            Some(("incorporation", _)) => &company.incorporation,
            _ => &company.business,
        };
        match self.0 {
            "name" => Value::Text(company.name.clone()),
            "cik" => (company.cik as f64).into(),
            "ticker" => text(company.tickers.first()),
            "former_name" => text(company.former_names.first()),
            "sic" => company.sic.map(i32::from).into(),
            "industry" => text(company.industry.as_ref()),
            "sector" => text(company.sector.as_ref()),
            "filer_status" => text(company.filer_status.as_ref()),
            "year_end_month" => company.year_end.map(f64::from).into(),
            "currency" => text(company.currency.as_ref()),
            place if place.ends_with("city") => text(address.city.as_ref()),
            place if place.ends_with("state") => text(address.state.as_ref()),
            _ => text(address.country.as_ref()),
        }
    }

    /// Attributes of one family answer the same question, so that a new one takes the place of an old one.
    pub fn family(self) -> &'static str {
        match self.0 {
            "sic" | "industry" | "sector" => "industry",
            "city" | "state" | "country" => "business",
            other => other.split('_').next().unwrap_or(other),
        }
    }
}

impl Quantity {
    pub fn standard(name: &str) -> Option<Quantity> {
        tieout_lang::measure(name).map(|measure| Quantity::Concept(Concept::Standard(measure)))
    }

    pub fn apply(self, operation: Operation, other: Quantity) -> Quantity {
        Quantity::Apply(operation, Box::new(self), Box::new(other))
    }

    pub fn at(self, period: Period) -> Quantity {
        Quantity::At(period, Box::new(self))
    }

    /// Whether it is the same for every company.
    pub fn is_scalar(&self) -> bool {
        match self {
            Quantity::Concept(_) => false,
            Quantity::Number(_) | Quantity::Of(_) => true,
            _ => self.parts().iter().all(|part| part.is_scalar()),
        }
    }

    pub fn parts(&self) -> Vec<&Quantity> {
        use Quantity::{Apply, At, Averaged, Change, Over, Size};
        match self {
            Apply(_, left, right) => vec![left, right],
            Size(inner) | At(_, inner) | Change(_, _, inner) | Over(_, _, inner) | Averaged(inner) => vec![inner],
            _ => Vec::new(),
        }
    }

    /// What is measured, whenever that is.
    pub fn timeless(&self) -> &Quantity {
        match self {
            Quantity::At(_, inner) | Quantity::Change(_, _, inner) | Quantity::Over(_, _, inner) => inner.timeless(),
            other => other,
        }
    }

    /// The readings whose values it computes with.
    pub fn readings(&self) -> Vec<&Reading> {
        match self {
            Quantity::Of(reading) => vec![reading],
            other => other.parts().into_iter().flat_map(Quantity::readings).collect(),
        }
    }

    pub fn concepts(&self) -> Vec<Concept> {
        match self {
            Quantity::Concept(concept) => vec![*concept],
            Quantity::Of(reading) => reading.measure.iter().flat_map(Quantity::concepts).collect(),
            other => other.parts().into_iter().flat_map(Quantity::concepts).collect(),
        }
    }
}

impl Filter {
    /// The attribute that it selects by, if it does.
    pub fn attribute(&self) -> Option<Attribute> {
        match self {
            Filter::Is(attribute, _) | Filter::Among(attribute, _) => Some(*attribute),
            Filter::Either(options) => options.first()?.first()?.attribute(),
            _ => None,
        }
    }

    /// Whether it is a class, and the same as another or a part of it: national banks are among the banks.
    pub fn is_within(&self, other: &Filter) -> bool {
        matches!((self, other), (Filter::Is(a, some), Filter::Is(b, all)) if a == b && some.iter().all(|value| all.contains(value)))
    }

    /// The number that it holds a figure to, if it does.
    pub fn threshold(&self) -> Option<f64> {
        if let Filter::Test(_, _, Quantity::Number(number)) = self { Some(*number) } else { None }
    }

    /// The quantity that it selects by, if it does.
    pub fn quantity(&self) -> Option<&Quantity> {
        match self {
            Filter::Test(_, quantity, _) | Filter::Reports(quantity) | Filter::Top(_, quantity) => Some(quantity),
            Filter::Not(inner) => inner.first()?.quantity(),
            Filter::Either(options) => options.first()?.first()?.quantity(),
            _ => None,
        }
    }
}

impl Reading {
    /// The reading of a value that belongs to no company.
    pub fn of_value(measure: Quantity, periods: Vec<Period>) -> Reading {
        Reading { measure: Some(measure), periods, ..Reading::default() }
    }

    /// Whether its value is computed from other readings alone.
    pub fn is_derived(&self) -> bool {
        self.measure.as_ref().is_some_and(Quantity::is_scalar)
    }

    /// The companies that it names.
    pub fn named(&self) -> Vec<u32> {
        let named = |filter: Filter| if let Filter::Named(named) = filter { named } else { Vec::new() };
        self.unpacked().companies.into_iter().flat_map(named).collect()
    }

    /// After filters were removed, no more can be inherited than are left.
    pub fn trim_inherited(&mut self) {
        self.inherited = self.inherited.min(self.companies.len());
    }

    /// Whether its values are ratios or rates of change, which do not add up.
    pub fn is_relative(&self) -> bool {
        self.measure.as_ref().is_some_and(crate::task::is_quotient)
            || self.change.is_some_and(|change| change.kind != ChangeKind::Amount)
    }

    pub fn period(&self) -> Option<Period> {
        self.periods.last().copied()
    }

    /// Applies the change and the aggregate across periods to a quantity.
    pub fn timed(&self, quantity: Quantity) -> Quantity {
        let is_stepwise = self.axis == Axis::Periods || self.over.is_some();
        let from = self.periods.first().copied().filter(|_| self.periods.len() > 1 && !is_stepwise);
        let quantity = match self.change {
            Some(change) => Quantity::Change(change, from, Box::new(quantity)),
            None => quantity,
        };
        match self.over {
            Some(aggregate) => Quantity::Over(aggregate, self.steps().to_vec(), Box::new(quantity)),
            None => quantity,
        }
    }

    /// The periods that have a value of their own: a series of changes starts at its second period.
    pub fn steps(&self) -> &[Period] {
        &self.periods[usize::from(self.change.is_some() && self.periods.len() > 1)..]
    }

    /// What it measures of each company, fixed at its period.
    pub fn quantity(&self) -> Option<Quantity> {
        Some(self.timed(self.measure.clone()?).at(self.period()?))
    }

    /// Its single value, for another reading to compute with.
    pub fn value(&self) -> Quantity {
        let show = if self.show == Show::Count { Show::Count } else { Show::Values };
        Quantity::Of(Box::new(Reading { show, ..self.clone() }))
    }
}
