//! The sets that the table planner trains on, and how much each counts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tieout_core::{Catalog, SourceError};
use tieout_plan_tables::{Generated, Recipe, TablePlanner};
use tieout_read::ReadOptions;

use crate::questions::Question;

use super::{Gold, Lesson, failed, spider, sqa, wtq};
use crate::{crtqa, questions};

/// Kinds of question set that are about tables of records.
const KINDS: [&str; 3] = ["table", "messy", "database"];

/// The small sets among the public data show the style that the rest imitate.
const REFERENCE_WEIGHT: f32 = 6.0;
const GENERATED_FOR_A_TABLE: usize = 4;

pub struct Course {
    pub name: String,
    pub lessons: Vec<Lesson>,
    pub weight: f32,
    /// Whether its questions are an analyst's, some with no answer. The gate learns mostly from these.
    pub is_analysts: bool,
}

pub fn read_sources(paths: &[PathBuf]) -> Result<Catalog, SourceError> {
    tieout_read::read(paths, &ReadOptions::default())
}

/// `keep` is the share of each public set's tables to use.
pub fn courses(data: &Path, questions: &Path, keep: f64) -> Result<Vec<Course>, SourceError> {
    let mut courses = Vec::new();
    let listed = super::read_text(&questions.join("trained-on.txt"))?;
    // A batch may use databases of Spider's dev split, which must stay untrained on.
    let dev_databases = spider::databases(&data.join("spider"), "dev")?;
    for name in tieout_lang::data_lines(&listed).filter(|name| !name.contains("filings-")) {
        courses.push(Course {
            name: name.into(),
            lessons: question_set(&questions.join(name), &dev_databases)?,
            weight: if name.starts_with("data/") { REFERENCE_WEIGHT } else { 1.0 },
            is_analysts: true,
        });
    }
    let tables = courses.iter().flat_map(|course| &course.lessons).map(|lesson| (&lesson.name, lesson));
    let lessons = tables.collect::<BTreeMap<_, _>>().into_values().filter_map(generated).collect();
    courses.push(Course { name: "generated".into(), lessons, weight: 0.4, is_analysts: true });
    if keep == 0.0 {
        return Ok(courses);
    }
    let held_out: BTreeSet<String> = dev_tables(data)?;
    let mut conversations = sqa::load(&data.join("sqa"), "train")?;
    conversations.retain(|lesson| !held_out.contains(&lesson.name));
    conversations.iter_mut().for_each(|lesson| lesson.dialogues.truncate(4));
    let mut wiki = wtq::load(&data.join("wtq"), "train")?;
    wiki.retain(|lesson| !held_out.contains(&lesson.name));
    let public = [
        ("spider", spider::load(&data.join("spider"), "train_spider")?, 0.5),
        ("wtq", wiki, 0.3),
        ("sqa", conversations, 0.15),
        ("crtqa", reasoning(&data.join("crtqa"))?, 0.3),
    ];
    for (name, mut lessons, weight) in public {
        let mut random = fastrand::Rng::with_seed(1);
        lessons.retain(|_| name == "crtqa" || random.f64() < keep);
        courses.push(Course { name: name.into(), lessons, weight, is_analysts: false });
    }
    Ok(courses)
}

/// Conversations made from programs over a lesson's tables.
fn generated(lesson: &Lesson) -> Option<Lesson> {
    let seed = lesson.name.bytes().map(u64::from).sum();
    let recipe = Recipe { kinds: Vec::new(), depth: 3, unanswerable: 0.08, seed };
    let turn = |turn: Generated| {
        let (how, expect) =
            turn.answer.map(|(program, outcome)| (program.sql().into(), outcome.to_json())).unwrap_or_default();
        (
            turn.question.clone(),
            Gold::Expected(Question { q: turn.question, expect, tolerance: None, as_printed: false, how }),
        )
    };
    let conversations = TablePlanner::new(&lesson.catalog)?.generate(&recipe, GENERATED_FOR_A_TABLE);
    let dialogues = conversations.into_iter().map(|turns| turns.into_iter().map(turn).collect()).collect();
    let is_held = lesson.catalog.tables.iter().all(|table| table.is_held());
    is_held.then(|| Lesson { name: lesson.name.clone(), catalog: lesson.catalog.clone(), dialogues })
}

/// The two Wikipedia sets share tables, so each one's dev tables stay out of both trainings.
fn dev_tables(data: &Path) -> Result<BTreeSet<String>, SourceError> {
    let dev = wtq::load(&data.join("wtq"), "dev")?.into_iter().chain(sqa::load(&data.join("sqa"), "dev")?);
    Ok(dev.map(|lesson| lesson.name).collect())
}

fn reasoning(folder: &Path) -> Result<Vec<Lesson>, SourceError> {
    let lesson = |page: crtqa::Page| Lesson {
        name: page.table.source.rsplit('/').next().unwrap_or_default().into(),
        catalog: Arc::new(page.catalog()),
        dialogues: page
            .cases
            .into_iter()
            .filter_map(|case| Some(vec![(case.question, Gold::Worded(case.answer?))]))
            .collect(),
    };
    Ok(crtqa::load(folder, "dataset")?.into_iter().map(lesson).collect())
}

fn question_set(path: &Path, held_out: &BTreeSet<String>) -> Result<Vec<Lesson>, SourceError> {
    let mut by_sources: BTreeMap<Vec<PathBuf>, Vec<Vec<(String, Gold)>>> = BTreeMap::new();
    for dialogue in questions::load(path)?.into_iter().filter(|dialogue| KINDS.contains(&dialogue.kind.as_str())) {
        let turns = dialogue.turns.into_iter().map(|turn| (turn.q.clone(), Gold::Expected(turn))).collect();
        by_sources.entry(dialogue.sources).or_default().push(turns);
    }
    let is_held_out =
        |source: &PathBuf| source.file_stem().is_some_and(|stem| held_out.contains(&*stem.to_string_lossy()));
    by_sources.retain(|sources, _| !sources.iter().any(is_held_out));
    let lesson = |(sources, dialogues): (Vec<PathBuf>, _)| {
        let name = sources
            .first()
            .and_then(|source| source.file_name())
            .ok_or_else(|| failed(path, "a conversation has no source"))?;
        Ok(Lesson { name: name.to_string_lossy().into(), catalog: Arc::new(read_sources(&sources)?), dialogues })
    };
    by_sources.into_iter().map(lesson).collect()
}
