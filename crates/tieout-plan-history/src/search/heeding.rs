//! Finds the cue words that a reading does nothing with, such as the "average" of a question read as a count.

use super::Draft;
use crate::link::{Links, Question, ValueLink, positions};
use crate::reading::{Filter, Test};
use crate::sketch::{Course, Lean, Pick, Quantity, Subset};

/// A reading that ignores one of these answers some other question.
const DECISIVE: [&str; 12] =
    ["most", "least", "peak", "more", "less", "rise", "fall", "mean", "median", "percent", "ratio", "not"];

/// Whether a cue is only part of a phrase, as in "no longer" and "over the years".
fn is_idiom(question: &Question, at: usize) -> bool {
    let before = question.word(at.wrapping_sub(1));
    match question.word(at) {
        "up" | "down" => !matches!(before, "go" | "goes" | "gone" | "went" | "moved" | "that" | "it" | "and"),
        "over" | "under" => question.tokens.get(at + 1).is_none_or(|token| token.is_word() || token.is_sign()),
        "longer" => before == "no",
        "no" | "not" => at == 0 || before == "or",
        "cut" | "lose" | "lost" | "broke" | "lead" | "pass" | "raised" => question.word(0) == "when",
        "mean" => before == "i",
        "fell" | "fall" | "falls" => matches!(question.word(at + 1), "short" | "under" | "into"),
        _ => false,
    }
}

impl Draft<'_> {
    pub(super) fn ignores_a_cue(&self, question: &Question, links: &Links) -> bool {
        self.unheeded(question, links).iter().any(|cue| DECISIVE.contains(cue))
    }

    /// The classes of those words.
    pub(super) fn unheeded(&self, question: &Question, links: &Links) -> Vec<&'static str> {
        // "Cheapest" names a column, and still asks for the least of it.
        let loose = self.columns.iter().filter_map(|slot| slot.link).filter(|link| link.quality < 0.9);
        let ranking =
            loose.flat_map(|link| positions(link.words)).filter(|at| matches!(question.cue(*at), "most" | "least"));
        let used = ranking.fold(self.words() | self.filters.naming, |used, at| used & !(1 << at)) | question.aside;
        let is_free =
            |at: &usize| used >> at & 1 == 0 && links.symbols[*at].starts_with('#') && !is_idiom(question, *at);
        let cues = (0..question.tokens.len()).filter(is_free).map(|at| question.cue(at));
        cues.filter(|cue| !self.heeds(cue)).collect()
    }

    fn heeds(&self, cue: &str) -> bool {
        use Quantity::*;
        let crate::Sketch { quantity, course, pick, subset, lean } = self.sketch;
        let is_bounded = !self.filters.bounds.is_empty() || self.sketch.takes_bound();
        let is_event = matches!(quantity, Changes | ChangedWhen | Before | After);
        let moves = course.is_move() || course.takes_steps() || is_event || course == Course::Moved;
        let switches = matches!(course, Course::Changed | Course::Left | Course::Unchanged | Course::Switched);
        let arrives =
            quantity == First || matches!(course, Course::Added | Course::Debut) || subset == Subset::Arriving;
        let leaves = matches!(quantity, Gone | Last)
            || course == Course::Dropped
            || matches!(subset, Subset::Leaving | Subset::Without | Subset::Returning);
        let compares = pick.is_contrast() || matches!(quantity, Minus | Ratio) || subset == Subset::Beyond;
        let is_negated = |filter: &Filter| !matches!(filter, Filter::Is { negated: false, .. });
        // "B or better".
        let spans_grades = |link: &&ValueLink| matches!(&link.choice.test, Test::OneOf(labels) if labels.len() > 1);
        match cue {
            "most" | "least" | "peak" => {
                lean != Lean::Level || is_bounded || pick == Pick::Top || matches!(quantity, Spread | Place)
            }
            "more" | "less" => is_bounded || compares || moves || self.filters.values.iter().any(spans_grades),
            "rise" | "growth" => moves || course == Course::Added || course.tests_snapshots(),
            "fall" | "drop" => moves || leaves || course.tests_snapshots(),
            "change" | "switch" => moves || switches || course == Course::Series,
            "add" => arrives || moves || subset == Subset::Returning,
            "remove" => leaves,
            "return" => subset == Subset::Returning,
            "mean" => quantity == Mean || matches!(course, Course::Typical | Course::Pace) || subset == Subset::Beyond,
            "median" => quantity == Median,
            "sum" => matches!(quantity, Sum | Rows | Plus | Product | Share | ShareOf | Days),
            "share" | "percent" => {
                matches!(quantity, Share | ShareOf | Ratio) || matches!(course, Course::Growth | Course::Yearly)
            }
            "ratio" => quantity == Ratio || pick == Pick::Times || course == Course::Multiple,
            "gap" | "compare" => compares || moves || quantity == Spread || course.is_cohort(),
            "each" | "trend" => {
                pick.is_grouped() || quantity == Ratio || course.is_series() || course.is_move() || course.is_cohort()
            }
            "not" if course == Course::Changed => self.filters.filters.iter().any(is_negated),
            "not" => self.filters.filters.iter().any(is_negated) || course.is_cohort() || leaves || is_bounded,
            "ever" | "every" => course != Course::At,
            "long" => matches!(quantity, Days | Span | DateCount),
            "before" | "after" => is_event || self.when.words != 0 || course.is_move(),
            "first" | "last" => course != Course::At || lean != Lean::Level,
            _ => true,
        }
    }
}
