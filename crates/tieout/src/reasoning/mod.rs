//! Labels a program's steps in the taxonomy of CRT-QA (Zhang et al., 2023).

mod clauses;

use std::fmt;

use serde::Serialize;
use tieout_core::program::{Node, Operator, Relation};
use tieout_core::{Catalog, Plan, Program, Shape};

const MOST_STEPS: usize = 40;

/// The kinds of work that went into an answer. It is derived from the program that ran.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Reasoning {
    /// How the steps combine. `None` for a plain lookup or aggregate.
    pub composition: Option<Composition>,
    /// Innermost first. One that recurs is given once.
    pub steps: Vec<ReasoningStep>,
}

/// How the parts of a question combine. Where several apply, the last of these is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Composition {
    /// Rows must meet independent conditions.
    Intersection,
    /// One result is needed to find the next.
    Bridging,
    /// Results are set against each other.
    Comparison,
}

/// One step of a [`Reasoning`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ReasoningStep {
    /// Its label.
    pub kind: StepKind,
    /// What it works on, in English. The wording may change.
    pub text: String,
}

/// Four operations on a table, and then the kinds of reasoning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepKind {
    /// Finds cells, or the rows of another table that go with them.
    Indexing,
    /// Keeps the rows or groups that meet a condition.
    Filtering,
    /// Groups rows.
    Grouping,
    /// Orders or ranks.
    Sorting,
    /// Sums, counts, averages and the like.
    Aggregating,
    /// Computes with values, or compares them.
    Arithmetic,
    /// Ties a phrase to a column or a condition that is named otherwise.
    Grounding,
    /// Makes categories that the table lacks.
    Categorizing,
    /// Works with dates or periods.
    Temporal,
    /// Takes several places together.
    Spatial,
    /// Asks about all, any or none.
    Quantifying,
}

impl fmt::Display for Composition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for StepKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Reasoning {
    pub(crate) fn of(plan: &Plan, catalog: &Catalog) -> Reasoning {
        let mut reasoning = Reasoning::default();
        let grounds = |note: &&String| {
            note.starts_with('"') && ["\" was read as ", "\" is defined as "].iter().any(|tie| note.contains(tie))
        };
        plan.notes.iter().filter(grounds).for_each(|note| reasoning.add(StepKind::Grounding, note.clone()));
        reasoning.follow(&plan.program, catalog);
        reasoning
    }

    fn follow(&mut self, program: &Program, catalog: &Catalog) {
        let operands = program.operands();
        operands.iter().for_each(|operand| self.follow(operand, catalog));
        let has_two_figures = operands.iter().all(|operand| !matches!(operand.node, Node::Constant(_)));
        let is_report = |name: &str| catalog.table(name).is_some_and(|table| table.shape == Shape::Report);
        let (kind, composition) = match &program.node {
            Node::Constant(_) => return,
            // A report's figures are selected by position, which says nothing to a reader.
            Node::Query(query) if matches!(&query.from, Relation::Table { name, .. } if is_report(name)) => {
                return self.add(StepKind::Indexing, program.text.clone());
            }
            Node::Query(_) | Node::Sql(_) => return clauses::follow(&program.sql(), catalog, self),
            Node::Labelled(_) => return self.combine(Composition::Comparison),
            Node::Winner(..) => (StepKind::Sorting, Composition::Comparison),
            Node::Compare(..) | Node::Arithmetic(Operator::Subtract, ..) if has_two_figures => {
                (StepKind::Arithmetic, Composition::Comparison)
            }
            Node::Compare(..) | Node::Arithmetic(..) | Node::Magnitude(_) => {
                (StepKind::Arithmetic, Composition::Bridging)
            }
        };
        self.add(kind, program.text.clone());
        self.combine(composition);
    }

    fn add(&mut self, kind: StepKind, text: String) {
        let step = ReasoningStep { kind, text };
        if self.steps.len() < MOST_STEPS && !self.steps.contains(&step) {
            self.steps.push(step);
        }
    }

    fn combine(&mut self, composition: Composition) {
        self.composition = self.composition.max(Some(composition));
    }
}
