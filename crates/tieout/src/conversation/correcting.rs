//! Takes corrections, and answers by those already made.

use std::sync::Arc;

use tieout_core::program::Node;
use tieout_core::{Outcome, Plan, Planner as _, Program, Shape, Turn, Unit};

use super::Conversation;
use crate::answering::Author;
use crate::corrections::carry::{self, Swaps};
use crate::corrections::{ColumnFix, Edit, Reading, unit_named};
use crate::{Correction, Reason, ReasonKind, Reply, Sources};

/// Kept with a turn that remembered SQL answered, so that "and 2013?" can follow it.
struct Recalled {
    reading: Reading,
    /// The question, in full.
    words: Vec<String>,
}

type Answered = (Plan, Reply, Option<Outcome>);

impl Conversation {
    /// Makes a correction, and keeps it in the file that [`Options::corrections`](crate::Options::corrections) names,
    /// or without one for this conversation. A corrected reading answers the last question again, and gives the reply.
    ///
    /// ```
    /// # use tieout::{Conversation, Correction, Options, Sources};
    /// # let folder = tempfile::tempdir()?;
    /// # let orders = folder.path().join("orders.csv");
    /// # std::fs::write(&orders, "region,amount\nNorth,100\nSouth,70\nNorth,30\n")?;
    /// # let sources = Sources::open([orders], &Options::default())?;
    /// let mut conversation = Conversation::new(&sources, &Options::default())?;
    /// conversation.ask("the haul in North");
    /// let sql = "SELECT SUM(amount) FROM orders WHERE region = 'North'".into();
    /// conversation.correct(Correction::Sql { sql })?;
    /// assert_eq!(conversation.ask("the haul in South").answer.unwrap().value, 70);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`IllPosed`](ReasonKind::IllPosed) if it does not fit the sources or the last question, the query's own reason
    /// if that fails, and [`Source`](ReasonKind::Source) if the file is broken or cannot be written.
    pub fn correct(&mut self, correction: Correction) -> Result<Option<Reply>, Reason> {
        let edit = match correction {
            Correction::Pick { alternative } => return self.correct_by_pick(alternative).map(Some),
            Correction::Sql { sql } => return self.correct_by_sql(sql.trim()).map(Some),
            Correction::Term { name, meaning } if name.trim().is_empty() || meaning.trim().is_empty() => {
                return Err(ReasonKind::IllPosed.because("A term needs both a name and a meaning"));
            }
            Correction::Term { name, meaning } => {
                Edit::Term { name: name.trim().into(), meaning: meaning.trim().into() }
            }
            Correction::Column { table, name, role, unit, adds_up } => {
                let fix = ColumnFix { table, name, role, unit, adds_up };
                fix.check(&self.sources.basis().as_read).map_err(|problem| ReasonKind::IllPosed.because(problem))?;
                Edit::Column(fix)
            }
            Correction::Forget { name } => Edit::Forget(name),
        };
        self.keep(edit).map(|()| None)
    }

    /// Goes on over other sources, or the same ones with other corrections.
    pub(crate) fn switch_to(&mut self, sources: &Sources) {
        let (old, new) = (self.sources.basis(), sources.basis());
        if !Arc::ptr_eq(&old.as_read, &new.as_read) || !old.corrections.gives_same_catalog(&new.corrections) {
            // A planner's own form of a reading points into the catalog that it was built for.
            self.begin_turn();
            self.turns.iter_mut().flat_map(|turn| &mut turn.plan).for_each(|plan| plan.memory = None);
        }
        self.sources = sources.clone();
    }

    fn keep(&mut self, edit: Edit) -> Result<(), Reason> {
        let corrections = self.sources.basis().corrections.edited(edit)?;
        self.switch_to(&self.sources.with_corrections(corrections));
        Ok(())
    }

    fn correct_by_pick(&mut self, alternative: usize) -> Result<Reply, Reason> {
        self.cancel.set(false);
        let found = self.run_alternatives().get(alternative).map(|(plan, _)| plan.clone());
        let plan = found.ok_or_else(|| ReasonKind::IllPosed.because("The last question has no such reading"))?;
        let Program { text, unit, .. } = &plan.program;
        let reading = self.last_read_as(plan.program.sql(), Some(text.clone()), unit)?;
        let answered = self.answer_by_pick(&reading.question, plan);
        self.replace_last(reading, answered)
    }

    fn correct_by_sql(&mut self, sql: &str) -> Result<Reply, Reason> {
        self.cancel.set(false);
        let reading = self.last_read_as(sql.into(), None, &self.unit_of(sql))?;
        let recalled = Recalled { words: reading.words(), reading: reading.clone() };
        let answered = self.answer_by_sql(&reading.question, recalled, &Swaps::default());
        self.replace_last(reading, answered.ok_or_else(|| ReasonKind::Internal.because("The query was lost"))?)
    }

    /// Nothing changes unless the new reading has an answer and can be kept.
    fn replace_last(&mut self, reading: Reading, (plan, reply, outcome): Answered) -> Result<Reply, Reason> {
        if let Some(reason) = reply.reason {
            return Err(reason);
        }
        self.keep(Edit::Reading(reading))?;
        self.turns.pop();
        Ok(self.end_turn(Some(plan), outcome, reply))
    }

    fn last_read_as(&self, sql: String, reading: Option<String>, unit: &Unit) -> Result<Reading, Reason> {
        let none = || ReasonKind::IllPosed.because("There is no question to correct");
        let (last, earlier) = self.turns.split_last().ok_or_else(none)?;
        let start = (0..self.turns.len()).rfind(|turn| self.stands_alone(*turn)).unwrap_or(0);
        let after = earlier[start..].iter().map(|turn| turn.question.clone()).collect();
        Ok(Reading { after, question: last.question.clone(), reading, sql, unit: unit.name().map(String::from) })
    }

    /// Whether a turn would be read the same without those before it.
    fn stands_alone(&self, turn: usize) -> bool {
        let question = &self.turns[turn].question;
        let best =
            |history: &[Turn]| Some(self.sources.planner().propose(question, history).plans.first()?.program.sql());
        turn == 0 || self.following(question, &self.turns[turn - 1]).is_none() && best(&[]) == best(&self.turns[..turn])
    }

    /// The unit of the one column that a query's result comes from, unless the query counts, multiplies or divides.
    fn unit_of(&self, sql: &str) -> Unit {
        let keeps_unit = !sql.contains(['/', '*']) && !sql.to_uppercase().contains("COUNT(");
        let Some(traced) = keeps_unit.then(|| self.run().query(sql).ok()).flatten() else { return Unit::None };
        let columns = traced.trace.cells.keys().map(|of| &self.sources.catalog().tables[of.table].columns[of.column]);
        let units: Vec<&Unit> = columns.filter(|column| column.kind.is_number()).map(|column| &column.unit).collect();
        units.first().filter(|first| units.iter().all(|unit| unit == *first)).map_or(Unit::None, |unit| (*unit).clone())
    }

    /// Answers by a corrected reading, if there is one for this question. The newest wins.
    pub(super) fn recall(&mut self, question: &str) -> Option<Reply> {
        let (corrections, catalog) = (self.sources.basis().corrections.clone(), self.sources.catalog().clone());
        let asked = |reading: &Reading| {
            let before = &self.turns[self.turns.len().checked_sub(reading.after.len())?..];
            let words = carry::words(before.iter().map(|turn| turn.question.as_str()).chain([question]));
            Some(Recalled { reading: reading.clone(), words })
        };
        let following = self.turns.last().and_then(|last| self.following(question, last));
        let mut candidates: Vec<_> = corrections.readings.iter().rev().filter_map(asked).chain(following).collect();
        // A correction of this very question outranks one that is carried over.
        candidates.sort_by_cached_key(|recalled| recalled.words != recalled.reading.words());
        let (plan, mut reply, outcome, corrected) = candidates.into_iter().find_map(|recalled| {
            let swaps = Swaps::between(&recalled.reading.words(), &recalled.words, corrections.entities(&catalog))?;
            let corrected = recalled.reading.question.clone();
            let (plan, reply, outcome) = self.answer_as_corrected(question, recalled, &swaps)?;
            Some((plan, reply, outcome, corrected))
        })?;
        reply.notes.insert(0, format!("Read as you corrected “{corrected}”"));
        Some(self.end_turn(Some(plan), outcome, reply))
    }

    fn following(&self, question: &str, last: &Turn) -> Option<Recalled> {
        let earlier = last.plan.as_ref()?.remembered::<Recalled>()?;
        let entities = self.sources.basis().corrections.entities(self.sources.catalog());
        let words = carry::completed(&earlier.words, &carry::words([question]), entities)?;
        Some(Recalled { reading: earlier.reading.clone(), words })
    }

    /// The planner's own plan is best, as follow-ups can edit it. Failing that, the remembered SQL runs.
    fn answer_as_corrected(&mut self, question: &str, recalled: Recalled, swaps: &Swaps) -> Option<Answered> {
        self.readings = self.sources.planner().propose(question, &self.turns).plans;
        let was_picked = recalled.reading.reading.is_some();
        let text = recalled.reading.reading.as_ref().and_then(|reading| swaps.in_english(reading));
        if let Some(plan) = self.readings.iter().find(|plan| Some(&plan.program.text) == text.as_ref()) {
            return Some(self.answer_by_pick(question, plan.clone()));
        }
        let (plan, reply, outcome) = self.answer_by_sql(question, recalled, swaps)?;
        // One file serves many sources: these may lack the query's tables.
        let is_foreign =
            outcome.is_none() && reply.reason.as_ref().is_some_and(|why| why.kind == ReasonKind::OutOfScope);
        if is_foreign || was_picked && self.reads_report(&reply) {
            return None;
        }
        if outcome.as_ref().is_some_and(Outcome::is_blank) {
            let reason =
                ReasonKind::OutOfScope.because("The data has nothing for this question, read as you corrected it");
            return Some((plan, Reply { sql: reply.sql, ..Reply::declined(question, reason) }, None));
        }
        Some((plan, reply, outcome))
    }

    /// A planner selects a report's figures by position, so its SQL holds for no other report.
    pub(crate) fn reads_report(&self, reply: &Reply) -> bool {
        let tables = &self.sources.catalog().tables;
        reply.trace.tables.iter().any(|table| tables.get(*table).is_some_and(|table| table.shape == Shape::Report))
    }

    fn answer_by_pick(&self, question: &str, plan: Plan) -> Answered {
        let plan = Plan { confidence: 1.0, ..plan };
        let (reply, outcome) = self.answerer(Author::of(&plan)).reply(question, &plan);
        (plan, reply, outcome)
    }

    fn answer_by_sql(&self, question: &str, recalled: Recalled, swaps: &Swaps) -> Option<Answered> {
        let Reading { sql, reading, unit, .. } = &recalled.reading;
        let text = reading.as_ref().and_then(|reading| swaps.in_english(reading));
        let program = Program::new(Node::Sql(swaps.in_sql(sql)?), text.unwrap_or_else(|| "your corrected SQL".into()));
        let program = program.measured_in(unit_named(unit.as_deref().unwrap_or_default()), 1.0);
        let plan = Plan { memory: Some(Arc::new(recalled)), ..Plan::new(program, 1.0) };
        let (reply, outcome) = self.answerer(Author::User).reply(question, &plan);
        Some((plan, reply, outcome))
    }
}
