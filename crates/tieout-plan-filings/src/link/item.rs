//! The pieces of a question: linked spans at first, and then the phrases that rules make of them.

use std::ops::Range;

use tieout_core::Value;
use tieout_core::program::{Aggregate, Comparison};
use tieout_lang::NumberMention;

use crate::period::Time;
use crate::reading::{Attribute, Change, Filter, Quantity, Rank};

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    /// What rules call it: a cue's name, or a capital letter for a kind of [`Sense`].
    pub symbol: &'static str,
    pub sense: Sense,
    /// Token positions.
    pub span: Range<usize>,
    /// The periods said of it.
    pub times: Vec<Time>,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    /// After "without" or "not".
    Dropped,
    /// After "instead of".
    Replaced,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Sense {
    Cue,
    Companies(Vec<u32>),
    /// Companies of a kind, with the words that named it.
    Classes(Vec<(String, Filter)>),
    /// A place, before it is known which address is meant.
    Place(&'static str, Value),
    Attribute(Attribute),
    /// Companies that share an attribute with these, or with the company under discussion.
    Peers {
        attribute: Attribute,
        of: Option<Vec<u32>>,
        apart: bool,
    },
    Term(Term),
    Time(Time),
    Number(NumberMention),
    Rank(Rank, Option<Term>),
    Condition(Box<Condition>),
    /// An earlier turn, counted from 0, or from the end if negative.
    Turn(isize),
    /// Earlier companies, and the step that first had them.
    Recalled(usize, Vec<Filter>),
    /// A column of the table of people, and a value in it.
    Person(String, Value),
}

/// A measure and what is done to it. Any part may be left to the conversation.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Term {
    pub measure: Option<Quantity>,
    pub change: Option<Change>,
    /// The change was a verb ("fell"), which may state a condition.
    pub is_verb: bool,
    /// The change has a direction.
    pub is_directed: bool,
    /// The change was spelled out as a subtraction, which fixes its kind and sign.
    pub is_exact: bool,
    pub aggregate: Option<Aggregate>,
    /// "Total" may be a sum, or just part of the measure's name.
    pub total: bool,
    /// The aggregate was said before the change ("average growth", not "growth of the average").
    pub aggregate_first: bool,
    pub loss: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    pub left: Term,
    pub comparison: Comparison,
    /// Empty for "reports it".
    pub right: Vec<Item>,
    /// Multiplies the right side: "twice", "10% of".
    pub factor: f64,
}

impl Sense {
    fn symbol(&self) -> &'static str {
        match self {
            Sense::Cue => "?",
            Sense::Companies(_) => "C",
            Sense::Classes(_) => "K",
            Sense::Place(..) => "L",
            Sense::Attribute(_) => "A",
            Sense::Peers { .. } => "P",
            Sense::Term(_) => "Q",
            Sense::Time(_) => "T",
            Sense::Number(number) if number.ordinal => "O",
            Sense::Number(_) => "N",
            Sense::Rank(..) => "R",
            Sense::Condition(_) => "F",
            Sense::Turn(_) => "B",
            Sense::Recalled(..) => "they",
            Sense::Person(..) => "H",
        }
    }
}

impl Item {
    pub fn new(sense: Sense) -> Item {
        Item { symbol: sense.symbol(), sense, span: 0..0, times: Vec::new(), role: Role::Plain }
    }

    pub fn cue(symbol: &'static str) -> Item {
        Item { symbol, ..Item::new(Sense::Cue) }
    }

    pub fn measure(measure: Quantity) -> Item {
        Item::new(Sense::Term(Term { measure: Some(measure), ..Term::default() }))
    }

    pub fn class(name: impl Into<String>, filter: Filter) -> Item {
        Item::new(Sense::Classes(vec![(name.into(), filter)]))
    }

    pub fn constant(value: f64) -> Item {
        Item::new(Sense::Number(NumberMention {
            span: 0..0,
            value,
            scale: 1.0,
            percent: false,
            currency: true,
            ordinal: false,
        }))
    }

    pub fn percent(value: f64) -> Item {
        Item::new(Sense::Number(NumberMention {
            span: 0..0,
            value,
            scale: 1.0,
            percent: true,
            currency: false,
            ordinal: false,
        }))
    }

    /// The same piece of the question with another sense.
    pub fn with(&self, sense: Sense) -> Item {
        Item { symbol: sense.symbol(), sense, ..self.clone() }
    }

    /// Whether its symbol is one of these, separated by `|`.
    pub fn is(&self, symbols: &str) -> bool {
        // This is the parser's innermost loop, and `split` is several times slower.
        let (list, own) = (symbols.as_bytes(), self.symbol.as_bytes());
        let (mut at, mut matched) = (0, 0);
        while at < list.len() {
            if list[at] != b'|' {
                matched = if matched < own.len() && own[matched] == list[at] { matched + 1 } else { usize::MAX };
            } else if matched == own.len() {
                return true;
            } else {
                matched = 0;
            }
            at += 1;
        }
        matched == own.len()
    }

    pub fn term(&self) -> Option<&Term> {
        if let Sense::Term(term) = &self.sense { Some(term) } else { None }
    }

    pub fn number(&self) -> Option<&NumberMention> {
        if let Sense::Number(number) = &self.sense { Some(number) } else { None }
    }

    /// A small whole number, as in "top five".
    pub fn count(&self) -> Option<u64> {
        let number = self.number().filter(|n| !n.currency && !n.percent && n.value.fract() == 0.0);
        number.filter(|n| (1.0..=1000.0).contains(&n.value)).map(|n| n.value as u64)
    }

    pub fn time(&self) -> Option<Time> {
        if let Sense::Time(time) = &self.sense { Some(*time) } else { None }
    }

    pub fn attribute(&self) -> Option<Attribute> {
        if let Sense::Attribute(attribute) = &self.sense { Some(*attribute) } else { None }
    }

    pub fn companies(&self) -> &[u32] {
        if let Sense::Companies(companies) = &self.sense { companies } else { &[] }
    }

    pub fn classes(&self) -> &[(String, Filter)] {
        if let Sense::Classes(classes) = &self.sense { classes } else { &[] }
    }
}

impl Term {
    /// Both together, unless they disagree.
    pub fn merged(&self, later: &Term) -> Option<Term> {
        let differs = self.measure.is_some() && later.measure.is_some() && self.measure != later.measure;
        let is_twice = self.aggregate.is_some() && later.aggregate.is_some() && self.aggregate != later.aggregate;
        let changer = if later.is_directed || self.change.is_none() { later } else { self };
        (!differs && !is_twice).then(|| Term {
            measure: self.measure.clone().or(later.measure.clone()),
            change: changer.change,
            is_verb: changer.is_verb,
            is_directed: changer.is_directed,
            is_exact: changer.is_exact,
            aggregate: self.aggregate.or(later.aggregate),
            total: self.total || later.total,
            aggregate_first: self.aggregate_first
                || later.aggregate_first
                || self.aggregate.is_some() && later.change.is_some() && !later.is_verb,
            loss: self.loss || later.loss,
        })
    }
}
