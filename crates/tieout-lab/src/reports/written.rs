//! Question sets over whole reports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tieout_core::SourceError;
use tieout_plan_reports::train::{Course, Lesson};
use tieout_plan_reports::{Index, Units};

use super::courses::{course, expected, figures_in};
use crate::questions::{self, Dialogue, Question};

const REPORT_EXTENSIONS: [&str; 6] = ["html", "htm", "pdf", "md", "txt", "xlsx"];

/// A whole report, with the questions written for it.
pub(super) struct Written {
    pub index: Arc<Index>,
    pub dialogues: Vec<Dialogue>,
}

/// The conversations of some sets, by the report that they are about. `../data` in a source stands for `data`.
pub(super) fn load(sets: &[PathBuf], data: &Path) -> Result<Vec<Written>, SourceError> {
    let mut by_source: BTreeMap<Vec<PathBuf>, Vec<Dialogue>> = BTreeMap::new();
    for set in sets {
        for mut dialogue in questions::load_over(set, Path::new(""))? {
            let resolve = |source: &PathBuf| match source.strip_prefix("../data") {
                Ok(inside) => data.join(inside),
                Err(_) => set.with_file_name(source),
            };
            dialogue.sources = dialogue.sources.iter().map(resolve).collect();
            by_source.entry(dialogue.sources.clone()).or_default().push(dialogue);
        }
    }
    let may_be_report = |source: &PathBuf| REPORT_EXTENSIONS.iter().any(|it| source.extension() == Some(it.as_ref()));
    let mut written = Vec::new();
    for (sources, dialogues) in by_source.into_iter().filter(|(sources, _)| sources.iter().all(may_be_report)) {
        let reports = tieout_read::read(&sources, &Default::default())?.reports;
        written.extend((!reports.is_empty()).then(|| Written { index: Arc::new(Index::new(reports)), dialogues }));
    }
    Ok(written)
}

impl Written {
    pub fn courses(&self, group: u64) -> impl Iterator<Item = Course> {
        self.dialogues.iter().map(move |dialogue| {
            let lessons = (0..dialogue.turns.len()).map(|at| self.lesson(&dialogue.turns[..=at])).collect();
            Course { weight: 3.0, judge_weight: 1.0, ..course(&self.index, lessons, group) }
        })
    }

    /// The lesson of the last of these turns.
    pub fn lesson(&self, turns: &[Question]) -> Lesson {
        let turn = &turns[turns.len() - 1];
        // Half of all comparisons give the right truth, so only those of the labeller's figures count.
        let own = figures_in(&self.index, turn.how.as_str().filter(|how| how.len() > 8).unwrap_or(""));
        let earlier =
            || turns.iter().flat_map(|turn| figures_in(&self.index, turn.how.as_str().unwrap_or(""))).collect();
        let is_loose = turn.tolerance.is_some() && own.len() > 1;
        let figures = (turn.expect.is_boolean() || is_loose).then(|| if own.len() < 2 { earlier() } else { own });
        Lesson {
            question: turn.q.clone(),
            expected: expected(&turn.expect, turn.tolerance),
            units: &[Units::Base],
            figures,
            calc: None,
        }
    }
}
