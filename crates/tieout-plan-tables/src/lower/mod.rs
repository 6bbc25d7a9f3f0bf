//! Lowers a frame to a program.

mod query;
mod wording;

use std::sync::Arc;

use tieout_core::program::{Aggregate, Operator};
use tieout_core::{Program, Turn, Unit};

use crate::evaluate::Evaluator;
use crate::frame::{By, Combination, Field, Filter, Frame, Metric, Pick, Show};
use crate::schema::Schema;
pub use wording::Wording;

pub struct Lowering<'a> {
    pub schema: &'a Schema,
    pub history: &'a [Turn],
    pub evaluator: Evaluator<'a>,
}

impl Lowering<'_> {
    /// `None` where the frame has no SQL, as when it needs a turn that had no program.
    pub fn program(&mut self, frame: &Frame) -> Option<Program> {
        let guarded = self.schema.guarded(frame);
        match (&guarded.by, &guarded.show, &guarded.metric) {
            (By::Whole, Show::Metric, Some(metric)) => self.single(frame.view, &guarded.filters, metric),
            _ => self.leaf(&guarded),
        }
    }

    fn leaf(&self, guarded: &Frame) -> Option<Program> {
        let (unit, scale) = self.shown_unit(guarded);
        let text = Wording(self.schema).frame(guarded);
        Some(Program::query(query::guarded(self.schema, guarded)?, text).measured_in(unit, scale))
    }

    /// One number as arithmetic over small queries, so that each is a step which the user can check.
    fn single(&mut self, view: usize, filters: &[Filter], metric: &Arc<Metric>) -> Option<Program> {
        match &**metric {
            Metric::Constant(value) => Some(Program::constant(value.as_number()?)),
            Metric::Earlier(turn, _) => Some(self.history.get(*turn)?.plan.as_ref()?.program.clone()),
            Metric::Single(frame) => self.program(frame),
            Metric::Where(more, inner) => self.single(view, &[filters, more].concat(), inner),
            Metric::Combine(combination, a, b) => {
                Some(combined(*combination, self.single(view, filters, a)?, self.single(view, filters, b)?))
            }
            _ => {
                let frame = Frame::whole(view, filters.to_vec(), metric.clone());
                let frame = self.as_lookup(&frame).unwrap_or(frame);
                self.leaf(&frame)
            }
        }
    }

    /// A sum or mean of one row is a lookup, and reads better as one.
    fn as_lookup(&mut self, frame: &Frame) -> Option<Frame> {
        let Metric::Of(Aggregate::Sum | Aggregate::Mean, field) = **frame.metric.as_ref()? else { return None };
        let is_held = self.schema.table(self.schema.views[frame.view].base).is_held();
        let lookup =
            Frame { by: By::Row, metric: None, pick: Pick::All, show: Show::Labels(vec![field]), ..frame.clone() };
        (is_held && self.evaluator.run(frame).rows_used == 1).then_some(lookup)
    }

    fn shown_unit(&self, frame: &Frame) -> (Unit, f64) {
        match (&frame.show, &frame.metric) {
            (Show::Labels(labels) | Show::DistinctLabels(labels), _) => {
                labels.last().map_or((Unit::None, 1.0), |f| self.field_unit(*f))
            }
            (Show::Across(across), Some(metric)) if across.winner.is_none() => self.metric_unit(metric),
            (Show::Metric | Show::Both(_) | Show::Summary(_), Some(metric)) => self.metric_unit(metric),
            _ => (Unit::None, 1.0),
        }
    }

    fn field_unit(&self, field: Field) -> (Unit, f64) {
        let of = |col| (self.schema.column(col).unit.clone(), self.schema.column(col).scale);
        match field {
            Field::Column(col) | Field::Computed(Operator::Add | Operator::Subtract, col, _) => of(col),
            Field::Computed(Operator::Multiply, a, b) => [of(a), of(b)]
                .into_iter()
                .find(|(unit, _)| matches!(unit, Unit::Currency(_)))
                .unwrap_or((Unit::None, 1.0)),
            Field::Days(..) => (Unit::Other("days".into()), 1.0),
            _ => (Unit::None, 1.0),
        }
    }

    fn metric_unit(&self, metric: &Metric) -> (Unit, f64) {
        use Combination::{Cagr, Decline, Difference, Gap, Growth, Mean, Share, Sum};
        match metric {
            Metric::Of(Aggregate::Count | Aggregate::CountDistinct, _) => (Unit::None, 1.0),
            Metric::Of(_, field) => self.field_unit(*field),
            Metric::ShareOfAll(_)
            | Metric::Step(Growth, _)
            | Metric::Combine(Share | Growth | Decline | Cagr(_), ..) => (Unit::Percent, 1.0),
            Metric::Where(_, inner)
            | Metric::Step(_, inner)
            | Metric::Running(inner)
            | Metric::Combine(Sum | Mean | Difference | Gap, inner, _) => self.metric_unit(inner),
            _ => (Unit::None, 1.0),
        }
    }
}

fn combined(combination: Combination, a: Program, b: Program) -> Program {
    let arithmetic = Program::arithmetic;
    match combination {
        Combination::Sum => arithmetic(Operator::Add, a, b),
        Combination::Mean => arithmetic(Operator::Divide, arithmetic(Operator::Add, a, b), Program::constant(2.0)),
        Combination::Difference => arithmetic(Operator::Subtract, a, b),
        Combination::Gap => arithmetic(Operator::Subtract, a, b).magnitude(),
        Combination::Product => arithmetic(Operator::Multiply, a, b),
        Combination::Ratio => arithmetic(Operator::Divide, a, b),
        Combination::Share => Program::share(a, b),
        Combination::Growth => Program::growth(b, a),
        Combination::Decline => Program::share(arithmetic(Operator::Subtract, b.clone(), a), b),
        Combination::Cagr(years) => Program::compound_growth(b, a, years.into()),
        Combination::Compare(comparison) => Program::compare(comparison, a, b),
    }
}
