//! Numbers inside cells such as "3-1".

use tieout_core::Kind;
use tieout_core::program::Comparison;

use super::conditions::Condition;
use super::{Builder, shared};
use crate::encode::second_figure;
use crate::frame::{Col, Field, Filter, ScorePart, Test};
use crate::proof::{Pool, Proof};
use crate::question::Concept;

/// The widest margin of a close game, and the narrowest of a rout.
pub const CLOSE: i32 = 1;
pub const ROUT: i32 = 3;

impl Builder<'_> {
    /// The columns that hold scores, each with the words that name it, if any do.
    fn score_columns(&self) -> Vec<(Col, Proof)> {
        let holds_scores = |col: &Col| {
            let column = self.schema.column(*col);
            let sample = &column.profile.values[..column.profile.values.len().min(20)];
            let is_score = |text: &str| second_figure(text).is_some() && !text.contains(':') && text.len() < 20;
            let scores = sample.iter().filter(|(value, _)| value.as_text().is_some_and(is_score)).count();
            column.kind == Kind::Text && scores * 3 > sample.len() * 2 && self.schema.grain(*col).is_none()
        };
        let said = |(index, col): (usize, Col)| match self.links.columns.iter().find(|link| link.col == col) {
            Some(link) => (col, shared(self.column("scores", link))),
            None => (col, self.implied_of("scores", Some(col), index, 0.2 + 0.1 * index as f32)),
        };
        self.nearby_columns().filter(holds_scores).take(3).enumerate().map(said).collect()
    }

    pub(super) fn score_fields(&self) -> Pool<Field> {
        let mut pool = Pool::default();
        let parts = [
            (Concept::Difference, ScorePart::Margin),
            (Concept::Scored, ScorePart::Total),
            (Concept::Conceded, ScorePart::Second),
        ];
        for (col, named) in self.score_columns() {
            for (concept, part) in parts {
                for cue in self.question.cues(concept).take(1) {
                    pool.add(Field::Score(col, part), named + self.literal("in a score", cue.tokens, None, concept));
                }
            }
            for cue in self.question.cues(Concept::Scored).take(1) {
                pool.add(Field::Figure(col), named + self.literal("first in a score", cue.tokens, None, ""));
            }
        }
        pool
    }

    pub(super) fn score_conditions(&self, pool: &mut Pool<Condition>) {
        let margins = [
            ("close", Concept::Close, Comparison::AtMost, CLOSE),
            ("rout", Concept::Rout, Comparison::AtLeast, ROUT),
            ("drawn", Concept::Drawn, Comparison::Equal, 0),
        ];
        for (col, named) in self.score_columns() {
            for (rule, concept, comparison, margin) in margins {
                let filter =
                    Filter::new(Field::Score(col, ScorePart::Margin), Test::Compare(comparison, margin.into()));
                self.cued(rule, concept).take(1).for_each(|cue| pool.add(vec![filter.clone()], named + cue));
            }
        }
    }
}
