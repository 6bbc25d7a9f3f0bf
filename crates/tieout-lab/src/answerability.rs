//! How well a planner knows when not to answer: the two classes of question, and error against coverage.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

const THRESHOLDS: [f64; 12] = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];
const CLASSES: [(&str, bool); 2] = [("answerable", true), ("unanswerable", false)];

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// Questions by whether they have an answer, then by whether they were taken to have one.
#[derive(Debug, Clone, Default)]
pub struct Answerability([[usize; 2]; 2]);

impl Answerability {
    pub fn add(&mut self, is_answerable: bool, was_taken_to_be: bool) {
        self.0[usize::from(is_answerable)][usize::from(was_taken_to_be)] += 1;
    }

    pub fn accuracy(&self) -> f64 {
        share(self.0[0][0] + self.0[1][1], self.0.iter().flatten().sum())
    }

    /// Precision, recall and F1 for the answerable class, or for the other. `None` if no question is of that class.
    pub fn class(&self, answerable: bool) -> Option<[f64; 3]> {
        let class = usize::from(answerable);
        let (right, members, taken) =
            (self.0[class][class], self.0[class].iter().sum(), self.0[0][class] + self.0[1][class]);
        (members > 0).then(|| [share(right, taken), share(right, members), share(2 * right, members + taken)])
    }

    pub fn to_json(&self) -> Value {
        let mut scores = json!({"accuracy": self.accuracy()});
        for (name, class) in CLASSES {
            scores[name] = json!(self.class(class).map(|[p, r, f1]| json!({"precision": p, "recall": r, "f1": f1})));
        }
        scores
    }
}

impl fmt::Display for Answerability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "answerability: accuracy {:.3}", self.accuracy())?;
        for (name, class) in CLASSES {
            if let Some([precision, recall, f1]) = self.class(class) {
                write!(f, "\n{name}: precision {precision:.3}, recall {recall:.3}, F1 {f1:.3}")?;
            }
        }
        Ok(())
    }
}

/// The confidence of each answer that was given, and whether it was right.
#[derive(Debug, Clone, Default)]
pub struct Confidences {
    turns: usize,
    answers: Vec<(f64, bool)>,
}

/// What is left if only answers of this confidence or more are given.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Point {
    pub confidence: f64,
    pub answers: usize,
    /// Those answers, as a share of all turns.
    pub coverage: f64,
    /// The share of them that are wrong. `None` if there are none.
    pub error: Option<f64>,
}

impl Confidences {
    /// Counts a turn, with its answer if it had one.
    pub fn add(&mut self, answer: Option<(f64, bool)>) {
        self.turns += 1;
        self.answers.extend(answer);
    }

    pub fn at(&self, confidence: f64) -> Point {
        let kept = || self.answers.iter().filter(|(own, _)| *own >= confidence);
        let (answers, wrong) = (kept().count(), kept().filter(|(_, is_right)| !is_right).count());
        let error = (answers > 0).then(|| share(wrong, answers));
        Point { confidence, answers, coverage: share(answers, self.turns), error }
    }

    /// The curve from the confidence below which the run gave no answer.
    pub fn curve(&self, least: f64) -> Vec<Point> {
        let above = THRESHOLDS.into_iter().filter(|threshold| *threshold > least);
        std::iter::once(least).chain(above).map(|threshold| self.at(threshold)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_has_its_own_precision_and_recall() {
        let mut scores = Answerability::default();
        for (is_answerable, was_taken_to_be, count) in [(true, true, 6), (true, false, 2), (false, false, 2)] {
            (0..count).for_each(|_| scores.add(is_answerable, was_taken_to_be));
        }
        assert_eq!(scores.accuracy(), 0.8);
        assert_eq!(scores.class(true), Some([1.0, 0.75, 6.0 / 7.0]));
        assert_eq!(scores.class(false), Some([0.5, 1.0, 2.0 / 3.0]));
    }

    #[test]
    fn a_higher_threshold_trades_coverage_for_error() {
        let mut confidences = Confidences::default();
        [Some((0.9, true)), Some((0.86, false)), None, None].into_iter().for_each(|turn| confidences.add(turn));
        let points: Vec<_> = confidences.curve(0.85).iter().map(|at| (at.confidence, at.coverage, at.error)).collect();
        assert_eq!(points, [(0.85, 0.5, Some(0.5)), (0.9, 0.25, Some(0.0)), (0.95, 0.0, None), (0.99, 0.0, None)]);
    }
}
