//! Finds the cells that a reply cites in the views.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use tieout::{Reply, internal};
use tieout_core::{Origin, Place};

use super::{Subject, Views};

/// Beyond this many cells of a column, the rest are counted but not lit.
const MOST_LIT: usize = 50_000;

/// What a reply cites in one view.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Mark {
    view: String,
    #[serde(skip)]
    pub source: Arc<str>,
    count: u64,
    runs: Vec<Run>,
    facts: BTreeSet<u64>,
    sentences: BTreeSet<u64>,
}

#[derive(Debug, Clone, Serialize)]
struct Run {
    column: u32,
    first: u64,
    last: u64,
}

/// A mark in the making, with its cells as column and row.
struct Draft {
    subject: Subject,
    mark: Mark,
    cells: BTreeSet<(u32, u64)>,
}

impl Views {
    pub fn marks(&self, reply: &Reply) -> Vec<Mark> {
        let mut drafts = Vec::new();
        for (cited, rows) in &internal::trace(reply).cells {
            let lit = rows.iter().take(MOST_LIT).map(|row| self.add(&mut drafts, cited.table, cited.column, row));
            if let Some(last) = lit.last() {
                drafts[last].mark.count += rows.len().saturating_sub(MOST_LIT as u64);
            }
        }
        drafts.into_iter().filter_map(|draft| self.finish(draft)).collect()
    }

    /// Adds a cell to the draft for its view, and gives that draft's position.
    fn add(&self, drafts: &mut Vec<Draft>, table: usize, column: usize, row: u64) -> usize {
        let origin = self.catalog().tables[table].scan.as_ref().and_then(|scan| scan.origin(row, column));
        let subject = self.subject(table, origin.as_ref());
        let position = drafts.iter().rposition(|draft| draft.subject == subject).unwrap_or_else(|| {
            drafts.push(Draft { subject: subject.clone(), mark: Mark::default(), cells: BTreeSet::new() });
            drafts.len() - 1
        });
        let Draft { mark, cells, .. } = &mut drafts[position];
        let is_new = match (origin.map(|Origin { place, .. }| place), subject) {
            (Some(Place::Cell { row, column, .. }), _) => cells.insert((column, row)),
            (Some(Place::Sentence { number, .. }), Subject::Report(_)) => mark.sentences.insert(u64::from(number) - 1),
            (_, Subject::Report(_)) => mark.facts.insert(row),
            _ => cells.insert((column as u32, row)),
        };
        mark.count += u64::from(is_new);
        position
    }

    fn finish(&self, Draft { subject, mark, cells }: Draft) -> Option<Mark> {
        let view = self.all().iter().find(|view| view.subject == subject)?;
        let cells: Vec<_> = cells.into_iter().collect();
        let run = |run: &[(u32, u64)]| Run { column: run[0].0, first: run[0].1, last: run[run.len() - 1].1 };
        let runs = cells.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1).map(run).collect();
        Some(Mark { view: view.id.clone(), source: view.source.clone(), runs, ..mark })
    }
}
