//! Turns ranked readings into plans with a confidence, or into a refusal with a reason.

use std::sync::Arc;

use tieout_core::{Outcome, Plan, Proposal, Refusal, RefusalKind};

use crate::evaluate::evaluate;
use crate::link::{Mask, positions};
use crate::lower::{if_blank, lower};
use crate::reading::{Reading, When};
use crate::search::{Candidate, Parse};
use crate::sheet::{Class, Sheet};
use crate::sketch::{Quantity, Subset};

const MOST_READINGS: usize = 8;
/// Above this many rows, readings are not run to see whether they agree.
const MOST_ROWS_TO_TRY: u64 = 100_000;

/// What a plan keeps for the turns that follow.
pub(crate) struct Memory {
    pub reading: Reading,
    /// That the question was understood, whether or not it had an answer.
    pub chance: f64,
}

/// Readings that give one answer, or one refusal.
struct Agreement<'a> {
    /// The likeliest of them.
    reading: &'a Reading,
    result: Result<Plan, Refusal>,
    outcome: Option<Outcome>,
    chance: f64,
}

/// `chances` has one entry a candidate, and then those of [`Parse::abstentions`].
pub(crate) fn propose(sheets: &[Sheet], parse: &Parse, candidates: &[Candidate], chances: &[f32]) -> Proposal {
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    order.sort_by(|a, b| chances[*b].total_cmp(&chances[*a]));
    let mut agreements: Vec<Agreement> = Vec::new();
    for &at in order.iter().take(MOST_READINGS) {
        let (sheet, chance) = (&sheets[candidates[at].reading.sheet], f64::from(chances[at]));
        if chance < 0.002 && agreements.iter().any(|known| known.result.is_ok()) {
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
            None => agreements.push(Agreement { reading: &candidates[at].reading, result, outcome, chance }),
        }
    }
    agreements.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    let lacking = f64::from(chances[candidates.len()]);
    let refusal = match agreements.first() {
        Some(Agreement { result: Err(refusal), chance, .. }) if *chance >= lacking && chance + lacking >= 0.4 => {
            Some(Refusal { confidence: chance + lacking, ..refusal.clone() })
        }
        Some(Agreement { result: Ok(plan), outcome: Some(outcome), chance, reading })
            if *chance >= 0.5 && outcome.is_blank() && presumes(reading) =>
        {
            plan.if_blank.clone().map(|message| Refusal {
                kind: RefusalKind::FalsePremise,
                message,
                confidence: *chance,
            })
        }
        best if lacking >= 0.3 && best.is_none_or(|best| best.chance < 0.5) => {
            refusal(parse, order.first().map(|best| candidates[*best].unexplained), lacking)
        }
        _ => None,
    };
    let best = agreements.first().map(|best| (best.reading, best.chance));
    let remembered = |plan: Plan, reading: &Reading, chance: f64| Plan {
        memory: Some(Arc::new(Memory { reading: reading.clone(), chance })),
        ..plan
    };
    let plan = |agreed: Agreement| {
        Some(remembered(
            Plan { confidence: agreed.chance.min(1.0), ..agreed.result.ok()? },
            agreed.reading,
            agreed.chance,
        ))
    };
    let mut plans: Vec<Plan> = agreements.into_iter().filter_map(plan).collect();
    // A follow-up edits what was asked, also where that had no snapshot.
    if let Some(((reading, chance), refusal)) = best.zip(refusal.as_ref()) {
        if plans.is_empty() {
            plans.extend(lower(&sheets[reading.sheet], &Reading { when: When::Unsaid, ..reading.clone() }));
            plans.iter_mut().for_each(|plan| plan.notes.insert(0, refusal.message.clone()));
        }
        if let Some(plan) = plans.first_mut() {
            *plan = remembered(plan.clone(), reading, chance);
        }
    }
    Proposal { plans, refusal }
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
            let unknown =
                unexplained.filter(|words| *words != 0).unwrap_or(view.links.content) & !view.links.time.words;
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
