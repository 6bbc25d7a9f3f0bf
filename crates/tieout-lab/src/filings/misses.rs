//! Plays conversations in memory, without the engine, and sorts the misses by cause.

use std::collections::BTreeMap;

use tieout_core::Turn;
use tieout_plan_filings::{Candidate, Judged};

use super::{Planners, is_right};
use crate::questions::{Dialogue, Question, Tally, Verdict};

/// The confidence below which the product declines by default.
const LEAST_CONFIDENCE: f64 = 0.5;

/// Prints each turn, the reading of each miss, and how many misses have each cause.
pub(super) fn score(planners: &Planners, dialogues: &[Dialogue]) -> Tally {
    let (mut tally, mut causes) = (Tally::default(), BTreeMap::<&str, usize>::new());
    for dialogue in dialogues {
        let (planner, mut history, mut is_astray) = (&planners.0[&dialogue.sources], Vec::new(), false);
        println!("{}", dialogue.id);
        for question in &dialogue.turns {
            let ranked = planner.candidates(&question.q, &history);
            let judged = planner.judge(&question.q, &ranked, &history);
            let (verdict, plan) = (verdict(&judged, question), judged.proposal.plans.first());
            tally.add(verdict);
            let right = ranked.iter().map(|(candidate, _)| candidate).find(|candidate| is_right(candidate, question));
            let cause = match right {
                _ if question.expect.is_null() => "not refused",
                _ if judged.candidate.is_some_and(|candidate| is_right(candidate, question)) => "gate",
                Some(_) => "ranking",
                None if is_astray => "no reading, after a miss",
                None => "no reading",
            };
            is_astray |= !matches!(cause, "not refused" | "gate");
            if verdict == Verdict::Right {
                println!("  {}", question.q);
            } else {
                *causes.entry(cause).or_default() += 1;
                println!("  {} => {verdict} ({cause})", question.q);
                explain(&judged, question, right.filter(|_| cause == "ranking"));
            }
            history.push(Turn { question: question.q.clone(), plan: plan.cloned(), outcome: None });
        }
    }
    println!("causes: {causes:?}");
    tally
}

fn verdict(Judged { proposal, candidate, .. }: &Judged, question: &Question) -> Verdict {
    let is_sure = proposal.plans.first().is_some_and(|plan| plan.confidence >= LEAST_CONFIDENCE);
    match (&proposal.refusal, candidate.filter(|_| is_sure)) {
        (Some(_), _) if question.expect.is_null() => Verdict::Right,
        (None, Some(candidate)) if is_right(candidate, question) => Verdict::Right,
        (None, Some(_)) => Verdict::Wrong,
        _ => Verdict::Declined,
    }
}

fn explain(judged: &Judged, question: &Question, right: Option<&Candidate>) {
    let got = judged.candidate.and_then(|candidate| Some(candidate.outcome.as_ref()?.to_json())).unwrap_or_default();
    let (want, got) = (question.expect.to_string(), got.to_string());
    let trace = judged.candidate.map(Candidate::trace).unwrap_or_default();
    let why = judged.proposal.refusal.as_ref().map(|refusal| refusal.message.as_str()).unwrap_or_default();
    let read = judged.proposal.plans.first().map(|plan| format!("{:.2} {}", plan.confidence, plan.program.text));
    println!("    want {want:.40} | got {got:.40} | {trace} | {why:.80} | {:.400}", read.unwrap_or_default());
    if let Some(right) = right {
        println!("    right: {}", right.trace());
    }
}
