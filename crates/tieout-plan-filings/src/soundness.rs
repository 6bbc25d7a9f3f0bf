//! Tells readings that are well typed, but that nobody would ask for.

use tieout_core::program::Aggregate;
use tieout_core::{Outcome, Value};
use tieout_lang::Token;

use crate::reading::{Axis, Filter, Operation, Quantity, Reading, Show};
use crate::store::Store;

/// A list of all the companies that is longer than this comes of a lost subject.
const MOST_UNASKED_ROWS: usize = 60;

pub fn is_odd(store: &Store, tokens: &[Token], reading: &Reading, outcome: &Outcome) -> bool {
    let lists_everyone = reading.companies.is_empty()
        && reading.axis == Axis::Companies
        && (outcome.rows.len() > MOST_UNASKED_ROWS || reading.show == Show::Labels);
    let has_odd_options = match &reading.axis {
        Axis::Options(options) => {
            reading.keep.is_none() && (reading.show == Show::Labels || outcome.rows.len() < options.len())
                || reading.keep.is_some() && outcome.rows.len() == options.len()
                || options.iter().any(|(label, _)| label.contains("companies"))
        }
        _ => false,
    };
    let is_winner =
        |filter: &Filter| matches!(filter, Filter::Top(rank, _) if rank.first == rank.last && !rank.percent);
    let ranks_one = reading.companies.iter().filter(|filter| is_winner(filter)).count() > 1
        || matches!(reading.show, Show::Any | Show::All | Show::Count)
            && matches!(reading.companies.last(), Some(Filter::Top(..)))
            && (reading.show != Show::Count || reading.companies.last().is_some_and(is_winner));
    let lost_its_subject = reading.companies.is_empty()
        && reading.axis == Axis::Companies
        && !reading.is_derived()
        && store.company_count() > 1
        && tokens.iter().any(|token| token.text == "its");
    let spans_one = reading.steps().len() == 1 && (reading.over.is_some() || reading.axis == Axis::Periods);
    let tested = reading.companies.iter().any(|filter| matches!(filter, Filter::Test(_, left, right) if left == right));
    let counts_counts = reading.show == Show::Count
        && reading.pool == Some(Aggregate::Count)
        && outcome.single().is_some_and(is_trivial);
    lists_everyone
        || counts_counts
        || lost_its_subject
        || has_odd_options
        || ranks_one
        || spans_one
        || tested
        || reading.measure.iter().any(|measure| is_odd_formula(store, &reading.timed(measure.clone())))
}

fn is_trivial(count: &Value) -> bool {
    count.as_number().is_some_and(|count| count < 2.0)
}

/// A figure set against itself, or money added to a rate or dividing one.
fn is_odd_formula(store: &Store, quantity: &Quantity) -> bool {
    let is_odd = match quantity {
        Quantity::Apply(operation, left, right)
            if !matches!(**left, Quantity::Number(_)) && !matches!(**right, Quantity::Number(_)) =>
        {
            let money = (store.is_money(left), store.is_money(right));
            match operation {
                Operation::Multiply => money == (true, true),
                // A place adds nothing times the figure, so as to be missing where that is.
                Operation::Add => money.0 != money.1 && !right.parts().contains(&&Quantity::Number(0.0)),
                Operation::Subtract => money.0 != money.1 || left == right,
                Operation::Divide | Operation::Share => money == (false, true) || left == right,
            }
        }
        _ => false,
    };
    is_odd || quantity.parts().into_iter().any(|part| is_odd_formula(store, part))
}
