//! Turns ranked readings into plans with a confidence, or into a refusal with a reason.

use std::sync::Arc;

use tieout_core::{Outcome, Plan, Proposal, Refusal, RefusalKind, Unit};
use tieout_lang::rank::{Features, Ranker};

use crate::doubt;
use crate::evaluate::evaluate;
use crate::link::{Mask, positions};
use crate::lower::{if_blank, lower};
use crate::reading::{Reading, When};
use crate::search::{Candidate, Parse};
use crate::sheet::{Class, Sheet};
use crate::sketch::{Quantity, Subset};

const MOST_READINGS: usize = 10;
/// How many different answers the gate chooses among.
const MOST_JUDGED: usize = 5;
/// The chance of there being no answer from which the planner says so, and not that it is unsure.
const LEAST_TO_REFUSE: f64 = 0.45;
/// Only the reading that the gate prefers is ever answered.
const MOST_FOR_A_RIVAL: f64 = 0.45;
/// Above this many rows, readings are not run to see whether they agree.
const MOST_ROWS_TO_TRY: u64 = 100_000;

/// What a plan keeps for the turns that follow.
pub(crate) struct Memory {
    pub reading: Reading,
    /// That the question was understood, whether or not it had an answer.
    pub chance: f64,
}

/// A proposal, with what the gate judged.
#[derive(Default)]
pub struct Judged {
    pub proposal: Proposal,
    /// One set for each of the outcomes, then one for "misread" and one for "the data lacks it".
    pub doubts: Vec<Features>,
    /// In the ranker's order: what the readings give, and whether that is a percentage. `None` where they find nothing.
    pub outcomes: Vec<Option<(Outcome, bool)>>,
    /// The position of the outcome that the gate prefers.
    pub chosen: usize,
}

pub(crate) struct Ranking<'a> {
    pub parse: &'a Parse<'a>,
    pub candidates: &'a [Candidate],
    /// One entry a candidate, and then those of [`Parse::abstentions`].
    pub chances: &'a [f32],
    pub ellipsis: f32,
    /// The chance that the turn before was understood.
    pub inherited: Option<f64>,
    pub last_outcome: Option<&'a Outcome>,
}

/// Readings that give one answer, or one refusal.
pub(crate) struct Agreement<'a> {
    /// The likeliest of them.
    pub candidate: &'a Candidate,
    pub result: Result<Plan, Refusal>,
    pub outcome: Option<Outcome>,
    pub chance: f64,
}

impl Agreement<'_> {
    /// Whether the reading itself shows that the data has no answer.
    pub fn finds_nothing(&self) -> bool {
        let is_blank = self.outcome.as_ref().is_some_and(Outcome::is_blank);
        self.result.as_ref().map_or(true, |plan| is_blank && plan.if_blank.is_some())
    }

    /// What it gives, and whether that is a percentage.
    fn answer(&self) -> Option<(Outcome, bool)> {
        let is_percent = self.result.as_ref().is_ok_and(|plan| plan.program.unit == Unit::Percent);
        self.outcome.clone().filter(|_| !self.finds_nothing()).map(|outcome| (outcome, is_percent))
    }
}

/// Likeliest first.
fn agreements<'a>(sheets: &[Sheet], ranking: &Ranking<'a>) -> Vec<Agreement<'a>> {
    let Ranking { parse, candidates, chances, .. } = *ranking;
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    order.sort_by(|a, b| chances[*b].total_cmp(&chances[*a]));
    let mut agreements: Vec<Agreement> = Vec::new();
    for &at in order.iter().take(MOST_READINGS) {
        let (sheet, chance) = (&sheets[candidates[at].reading.sheet], f64::from(chances[at]));
        if chance < 0.001 && agreements.iter().any(|known| known.result.is_ok()) {
            break;
        }
        let result = plan(sheet, parse, &candidates[at]);
        let small = result.as_ref().ok().filter(|_| sheet.table().rows <= MOST_ROWS_TO_TRY);
        let mut outcome = small.and_then(|plan| evaluate(&plan.program, sheet.table()));
        outcome.iter_mut().for_each(|outcome| outcome.rows.sort_unstable());
        let agrees = |known: &&mut Agreement| match (&known.result, &result, &known.outcome, &outcome) {
            (Err(_), Err(_), ..) => true,
            (_, _, Some(a), Some(b)) => a.rows == b.rows,
            (Ok(a), Ok(b), ..) => a.program.node == b.program.node,
            _ => false,
        };
        match agreements.iter_mut().find(agrees) {
            Some(known) => known.chance += chance,
            None => agreements.push(Agreement { candidate: &candidates[at], result, outcome, chance }),
        }
    }
    agreements.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    agreements
}

pub(crate) fn judge(sheets: &[Sheet], ranking: &Ranking, gate: &Ranker) -> Judged {
    let mut agreements = agreements(sheets, ranking);
    let Some(first) = agreements.first() else {
        let lacking = f64::from(ranking.chances[0]);
        let refusal = refusal(ranking.parse, None, lacking).filter(|_| lacking >= LEAST_TO_REFUSE);
        return Judged { proposal: Proposal { plans: Vec::new(), refusal }, ..Judged::default() };
    };
    // The gate learns from exports alone, so over a timeline the ranker's order stands.
    let most = if sheets[first.candidate.reading.sheet].is_timeline() { 1 } else { MOST_JUDGED };
    let judged = &agreements[..most.min(agreements.len())];
    let doubts = doubt::features(ranking, judged);
    let chances = if gate.is_trained() { gate.probabilities(&doubts) } else { doubt::priors(ranking, judged) };
    let outcomes = judged.iter().map(Agreement::answer).collect();
    let unlinked = f64::from(chances[judged.len() + 1]);
    let empty = judged.iter().zip(&chances).filter(|(agreed, _)| agreed.finds_nothing());
    let lacking = unlinked + empty.map(|(_, chance)| f64::from(*chance)).sum::<f64>();
    let chosen = (0..judged.len()).rev().max_by(|a, b| chances[*a].total_cmp(&chances[*b])).unwrap_or(0);
    agreements[..=chosen].rotate_right(1);
    let (best, own) = (&agreements[0], f64::from(chances[chosen]));
    let (reading, finds_nothing) = (&best.candidate.reading, best.finds_nothing());
    let right = if finds_nothing { 0.0 } else { doubt::confidence(ranking, best, own) };
    // A reading that finds nothing is right if the question has no answer.
    let understood = if finds_nothing { lacking } else { right };
    let is_explained = finds_nothing && best.chance >= f64::from(ranking.chances[ranking.candidates.len()]);
    let refusal = match &best.result {
        _ if lacking < LEAST_TO_REFUSE || right > lacking => None,
        Err(refusal) if is_explained => Some(Refusal { confidence: lacking, ..refusal.clone() }),
        Ok(plan) if is_explained => {
            let kind = if presumes(reading) { RefusalKind::FalsePremise } else { RefusalKind::OutOfScope };
            plan.if_blank.clone().map(|message| Refusal { kind, message, confidence: lacking })
        }
        _ => refusal(ranking.parse, Some(best.candidate.unexplained), lacking),
    };
    let remembered = |plan: Plan, reading: &Reading, chance: f64| Plan {
        memory: Some(Arc::new(Memory { reading: reading.clone(), chance })),
        ..plan
    };
    // The rivals share what the gate leaves.
    let rest = (1.0 - understood) / (1.0 - best.chance).max(1e-6);
    let plan = |(place, agreed): (usize, &Agreement)| {
        let chance = if place == 0 { understood } else { agreed.chance.min(understood).min(MOST_FOR_A_RIVAL) };
        let confidence = if place == 0 { chance } else { chance.min(agreed.chance * rest) };
        Some(remembered(Plan { confidence, ..agreed.result.clone().ok()? }, &agreed.candidate.reading, chance))
    };
    let mut plans: Vec<Plan> = agreements.iter().enumerate().filter_map(plan).collect();
    // A follow-up edits what was asked, also where that had no snapshot.
    if let Some(refusal) = &refusal {
        if plans.is_empty() {
            plans.extend(lower(&sheets[reading.sheet], &Reading { when: When::Unsaid, ..reading.clone() }));
            plans.iter_mut().for_each(|plan| plan.notes.insert(0, refusal.message.clone()));
        }
        if let Some(plan) = plans.first_mut() {
            *plan = remembered(plan.clone(), reading, understood);
        }
    }
    Judged { proposal: Proposal { plans, refusal }, doubts, outcomes, chosen }
}

/// Whether the question takes for granted that something left, changed or came back.
fn presumes(reading: &Reading) -> bool {
    use Quantity::{After, Before, ChangedWhen, Gone};
    matches!(reading.sketch.quantity, Gone | ChangedWhen | Before | After) || reading.sketch.subset == Subset::Returning
}

fn plan(sheet: &Sheet, parse: &Parse, candidate: &Candidate) -> Result<Plan, Refusal> {
    let mut plan = lower(sheet, &candidate.reading)?;
    let loose = candidate.loose.iter().map(|(words, meaning)| (parse.question.written(*words), meaning));
    plan.notes.extend(
        loose
            .filter(|(said, meaning)| said != meaning)
            .map(|(said, meaning)| format!("\"{said}\" was read as {meaning}")),
    );
    plan.notes.extend(parse.note.clone());
    plan.if_blank = if_blank(sheet, &candidate.reading);
    Ok(plan)
}

fn refusal(parse: &Parse, unexplained: Option<Mask>, confidence: f64) -> Option<Refusal> {
    let (question, view) = (&parse.question, &parse.views[0]);
    let (sheet, table) = (view.sheet, &view.sheet.history.table);
    let says = |cue: &str| question.cues.contains(&Some(cue));
    let dates = &sheet.history.dates;
    let span = format!("from {} to {}", sheet.date_text(dates[0]), sheet.date_text(dates[dates.len() - 1]));
    let columns = (0..sheet.classes.len()).filter(|column| sheet.classes[*column] != Class::Clock);
    let columns = columns.take(30).map(|column| sheet.name(column)).collect::<Vec<_>>().join(", ");
    let (kind, message) = match () {
        _ if says("command") => (RefusalKind::Other, "Sources are only read, never changed or sent".to_string()),
        _ if says("future") => (RefusalKind::OutOfScope, format!("The snapshots run {span}, and hold no forecast")),
        _ if says("opinion") => (RefusalKind::Subjective, format!("That asks for a judgement. {table} has {columns}")),
        _ if says("why") => {
            (RefusalKind::OutOfScope, format!("The snapshots show what changed, not why. {table} has {columns}"))
        }
        _ => {
            let unknown = unexplained.unwrap_or(view.links.content) & !view.links.time.words;
            let words: Vec<&str> = positions(unknown).map(|at| question.written(1 << at)).collect();
            if words.is_empty() {
                return None;
            }
            let message = format!("No field or value matches \"{}\". {table} has {columns}, {span}", words.join(" "));
            (RefusalKind::OutOfScope, message)
        }
    };
    Some(Refusal { kind, message, confidence })
}
