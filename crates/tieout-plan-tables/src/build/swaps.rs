//! The last question again, with one thing changed wherever it occurs.

use super::Builder;
use super::conditions::Condition;
use super::thresholds::plain_value;
use crate::frame::{Filter, Frame, Pick};
use crate::proof::Pool;
use crate::question::mask;

impl Builder<'_> {
    pub(super) fn swaps(&self, conditions: &Pool<Condition>) -> Pool<Frame> {
        let mut pool = Pool::default();
        let Some(last) = self.context.last() else { return pool };
        let (mut filters, mut bounds) = (Vec::new(), Vec::new());
        last.visit(&mut |frame| {
            filters.extend(frame.all_filters());
            bounds.extend(matches!(frame.pick, Pick::Having(..)).then_some(&frame.pick));
        });
        let is_flag = |filter: &Filter| filter.field.col().is_some_and(|col| self.schema.flag_values(col).is_some());
        let view = &self.schema.views[last.view];
        for condition in conditions.iter().take(10) {
            let [new] = condition.value.as_slice() else { continue };
            let is_alike = |old: &&&Filter| {
                let same_test = std::mem::discriminant(&old.test) == std::mem::discriminant(&new.test);
                let stays_in_table =
                    old.field.tables().eq(new.field.tables()) && new.field.tables().all(|table| view.reaches(table));
                **old != new && same_test && (old.field == new.field || is_flag(old) && is_flag(new) && stays_in_table)
            };
            let Some(&old) = filters.iter().find(is_alike) else { continue };
            let is_plain = old.field == new.field && filters.len() == last.filters.len();
            let mut sides = filters.iter().filter(|other| other.field == old.field && **other != old);
            if is_plain || sides.any(|other| !is_flag(other) && Some(*other) != old.negated().as_ref()) {
                continue;
            }
            let swap = |filter: &Filter| match filter {
                _ if filter == old => new.clone(),
                _ if filter.field == old.field => new.negated().unwrap_or_else(|| filter.clone()),
                _ => filter.clone(),
            };
            let proof = condition.proof + self.implied_of("swap throughout", None, old.field == new.field, 0.05);
            pool.add_with(proof, || last.rewrite(&|frame| frame.map_filters(&swap)));
        }
        if let ([Pick::Having(comparison, _)], [number], Pick::All) =
            (bounds.as_slice(), self.question.numbers.as_slice(), &last.pick)
        {
            let bound = plain_value(number);
            let pick = Pick::Having(*comparison, bound.into());
            let swap =
                |frame: Frame| if frame.pick == *bounds[0] { Frame { pick: pick.clone(), ..frame } } else { frame };
            pool.add(last.rewrite(&swap), self.literal("swap inner bound", mask(&number.span), None, ""));
        }
        pool
    }
}
