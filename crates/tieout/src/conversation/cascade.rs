//! Asks a language model where the built-in planner is in doubt, and weighs the two against each other.

use std::sync::Arc;

use tieout_core::{Outcome, Plan, Program, Refusal, Value};
use tieout_llm::{Finding, ModelError, ModelPlanner, Question};

use super::{Conversation, Settled};
use crate::answering::{Author, ByModel};
use crate::model::Runner;
use crate::{Answer, Planner, ReasonKind, Reply, Status};

/// A built-in reading at least this likely is weighed against the model's. A weaker one gives way to it.
const CONTENDS: f64 = 0.5;
/// How much of the remaining doubt each agreeing sample leaves. Samples of one model are far from independent.
const DOUBT_LEFT: f64 = 0.75;

/// A program of the model, and how many of its samples gave that result.
struct Vote {
    plan: Plan,
    outcome: Outcome,
    wording: Option<String>,
    samples: usize,
}

impl Conversation {
    pub(super) fn by_cascade(&mut self, model: &ModelPlanner, question: &str) -> Settled {
        let is_alone = self.options.planner == Planner::Llm || !model.strategy().runs_a_program();
        let builtin = (!is_alone).then(|| self.by_builtin(question));
        let builtin =
            builtin.map(|own| if self.edits_model_turn(&own) { Settled { confidence: 0.0, ..own } } else { own });
        let builtin = match builtin {
            Some(own)
                if own.confidence >= model.settings().below.max(self.options.min_confidence)
                    || self.cancel.is_set() =>
            {
                return own;
            }
            doubtful => doubtful,
        };
        let runner = self.runner();
        let consulted = model.consult(self.question(question, &runner));
        let mut settled = match (consulted.findings, builtin) {
            (Ok(findings), builtin) => self.weigh(question, findings, builtin),
            (Err(error), Some(mut own)) if !self.cancel.is_set() => {
                own.reply
                    .notes
                    .push(format!("The built-in planner's result stands, as the language model failed. {error}"));
                own
            }
            (Err(error), _) => {
                let kind = if matches!(error, ModelError::Limit(_)) { ReasonKind::Limit } else { ReasonKind::Model };
                without_plan(Reply::declined(question, kind.because(error.to_string())))
            }
        };
        (settled.reply.tokens, settled.reply.snapshots) = (Some(consulted.tokens), consulted.snapshots);
        settled
    }

    /// The request that a model would be sent for this question.
    pub(crate) fn prompt(&self, model: &ModelPlanner, question: &str) -> String {
        tieout_llm::Message::printed(&model.prompt(self.question(question, &self.runner())))
    }

    fn runner(&self) -> Runner {
        Runner { sources: self.sources.clone(), limits: self.options.limits(), cancel: self.cancel.clone() }
    }

    fn question<'a>(&'a self, text: &'a str, sql: &'a Runner) -> Question<'a> {
        Question { text, history: &self.turns, catalog: self.sources.catalog(), sql, guess: self.options.guess }
    }

    /// The built-in planner cannot edit the model's SQL, so such a follow-up goes back to its author.
    fn edits_model_turn(&self, own: &Settled) -> bool {
        fn uses(program: &Program, part: &Program) -> bool {
            program.node == part.node || program.operands().into_iter().any(|operand| uses(operand, part))
        }
        let last =
            self.turns.last().and_then(|turn| turn.plan.as_ref()).filter(|plan| Author::of(plan) == Author::Model);
        last.is_some_and(|last| {
            tieout_llm::is_follow_up(&own.reply.question)
                && !own.plan.as_ref().is_some_and(|plan| uses(&plan.program, &last.program))
        })
    }

    fn weigh(&mut self, question: &str, findings: Vec<Finding>, builtin: Option<Settled>) -> Settled {
        if let Some(stated) = commonest_statement(&findings) {
            return without_plan(stated_reply(question, stated));
        }
        let (mut votes, refusal) = count(findings);
        let own = builtin.filter(|own| own.reply.status != Status::Error);
        // Even a reading that was too doubtful to run counts if the model agrees with it.
        let own_outcome = own.as_ref().and_then(|own| {
            let run = || self.answerer(Author::Builtin).run.query(&own.plan.as_ref()?.program.sql()).ok();
            own.outcome.clone().or_else(|| run().map(|traced| traced.outcome.clone()))
        });
        let contends =
            |own: &&Settled| own.confidence >= CONTENDS.min(self.options.min_confidence) && own.confidence > 0.0;
        let rival =
            own.as_ref().filter(contends).filter(|_| own_outcome.as_ref().is_some_and(|outcome| !outcome.is_blank()));
        let mut rival = rival.filter(|own| own.reply.status != Status::Unanswerable).and_then(|own| own.plan.clone());
        if let Some((vote, (plan, outcome))) = votes.first_mut().zip(own.and_then(|own| own.plan).zip(own_outcome))
            && !outcome.is_blank()
            && agree(&vote.outcome, &outcome)
        {
            let confidence = 1.0 - (1.0 - plan.confidence) * (1.0 - vote.plan.confidence);
            // The built-in reading is the better one to keep where it was likely: follow-ups can edit it for free.
            if let Some(plan) = rival.take() {
                vote.plan = plan;
            }
            vote.plan.confidence = confidence;
            vote.plan.notes.push("The built-in planner and the language model agree".into());
        }
        self.choose(question, votes, rival, refusal)
    }

    /// Answers if one reading stands alone, and otherwise lists them.
    fn choose(&mut self, question: &str, votes: Vec<Vote>, rival: Option<Plan>, refusal: Option<Refusal>) -> Settled {
        let doubt = match (&refusal, &rival) {
            (Some(refusal), _) => format!("The language model holds that the data cannot answer: {}", refusal.message),
            (None, Some(_)) => "The built-in planner and the language model disagree".into(),
            (None, None) if votes.len() > 1 => "The language model's samples disagree".into(),
            (None, None) => "No reading is likely enough".into(),
        };
        self.readings = votes.iter().map(|vote| vote.plan.clone()).chain(rival).collect();
        self.readings.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        self.alternatives = None;
        let Some(best) = self.readings.first().cloned() else {
            let reason = refusal.map_or_else(|| ReasonKind::Model.because(doubt), Into::into);
            return without_plan(Reply::declined(question, reason));
        };
        let is_disputed = self.readings.len() > 1 || refusal.is_some();
        if !self.options.guess && (is_disputed || best.confidence < self.options.min_confidence) {
            let kind = if is_disputed { ReasonKind::Ambiguous } else { ReasonKind::NotUnderstood };
            let alternatives = self.run_alternatives().iter().map(|(_, found)| found.clone()).collect();
            let unsure = without_plan(Reply { alternatives, ..Reply::declined(question, kind.because(doubt)) });
            return Settled { plan: Some(best), ..unsure };
        }
        let (mut reply, outcome) = self.answerer(Author::of(&best)).reply(question, &best);
        reply.notes.extend(is_disputed.then_some(doubt));
        if let Some(answer) = &mut reply.answer {
            answer.wording =
                votes.into_iter().find(|vote| vote.plan.program == best.program).and_then(|vote| vote.wording);
        }
        Settled { confidence: best.confidence, plan: Some(best), outcome, reply }
    }
}

fn without_plan(reply: Reply) -> Settled {
    let reply = Reply { planner: Some(Author::Model.name().into()), ..reply };
    Settled { plan: None, outcome: None, confidence: 0.0, reply }
}

/// The programs by result, commonest first, and the first refusal.
fn count(findings: Vec<Finding>) -> (Vec<Vote>, Option<Refusal>) {
    let (mut votes, mut refusal, all) = (Vec::<Vote>::new(), None, findings.len());
    for finding in findings {
        match finding {
            Finding::Program { plan, outcome, wording } => {
                match votes.iter_mut().find(|vote| agree(&vote.outcome, &outcome)) {
                    Some(vote) => vote.samples += 1,
                    None => votes.push(Vote {
                        plan: Plan { memory: Some(Arc::new(ByModel)), ..plan },
                        outcome,
                        wording,
                        samples: 1,
                    }),
                }
            }
            Finding::Declined(said) => refusal = refusal.or(Some(said)),
            Finding::Stated(_) => {}
        }
    }
    for vote in votes.iter_mut().filter(|_| all > 1) {
        let doubt = (1.0 - vote.plan.confidence) * DOUBT_LEFT.powi(vote.samples as i32 - 1);
        vote.plan.confidence = (1.0 - doubt) * vote.samples as f64 / all as f64;
        vote.plan.notes.push(format!("{} of the model's {all} samples gave this result", vote.samples));
    }
    votes.sort_by_key(|vote| std::cmp::Reverse(vote.samples));
    (votes, refusal)
}

/// The same rows in any order. A label or a number alone agrees with the two side by side.
fn agree(a: &Outcome, b: &Outcome) -> bool {
    let (narrow, wide) = if a.columns.len() <= b.columns.len() { (a, b) } else { (b, a) };
    let width = narrow.columns.len();
    let sorted = |outcome: &Outcome, start: usize| {
        let mut rows: Vec<Vec<Value>> = outcome.rows.iter().map(|row| row[start..start + width].to_vec()).collect();
        rows.sort();
        rows.concat()
    };
    let same = |(a, b): (&Value, &Value)| match (a, b) {
        (Value::Number(a), Value::Number(b)) => (a - b).abs() <= 1e-6 * a.abs().max(b.abs()),
        (Value::Bool(truth), Value::Text(word)) | (Value::Text(word), Value::Bool(truth)) => {
            word.eq_ignore_ascii_case(if *truth { "yes" } else { "no" })
        }
        _ => a.to_string() == b.to_string(),
    };
    let mut starts = [0, wide.columns.len() - width].into_iter();
    a.rows.len() == b.rows.len() && starts.any(|start| sorted(narrow, 0).iter().zip(&sorted(wide, start)).all(same))
}

fn commonest_statement(findings: &[Finding]) -> Option<&str> {
    let stated = || {
        findings
            .iter()
            .filter_map(|finding| if let Finding::Stated(text) = finding { Some(text.as_str()) } else { None })
    };
    stated().rev().max_by_key(|text| stated().filter(|other| other.eq_ignore_ascii_case(text)).count())
}

/// For the baselines of `eval`, in which no program runs.
fn stated_reply(question: &str, stated: &str) -> Reply {
    let number = stated
        .trim_end_matches('%')
        .replace([',', '$'], "")
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite());
    let mut program = Program::constant(0.0);
    let value = match number {
        Some(number) if stated.ends_with('%') => {
            program.unit = tieout_core::Unit::Percent;
            Value::Number(number / 100.0)
        }
        number => number.map_or_else(|| stated.into(), Value::Number),
    };
    let answer = Answer::new(&Outcome { columns: vec!["answer".into()], rows: vec![vec![value]] }, &program);
    let notes = vec!["No program ran: this is the model's word alone".into()];
    Reply { answer: Some(Answer { text: stated.into(), ..answer }), notes, ..Reply::new(question) }
}
