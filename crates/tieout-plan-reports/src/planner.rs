//! Proposes plans for a question, or refuses it.

use std::sync::{Arc, OnceLock};

use tieout_core::{Catalog, Plan, Planner, Proposal, Refusal, RefusalKind, Report, Turn};

use crate::judge::unexplained;
use crate::model::Ranking;
use crate::notes::{missing_item, missing_period, notes};
use crate::question::{Cue, Question};
use crate::scene::Scene;
use crate::{Calc, Earlier, FigureId, Index, Model, quote};

/// A reading is answered from this confidence on, by the default policy.
const LIKELY: f32 = 0.5;

pub struct ReportPlanner {
    reports: Vec<Arc<Report>>,
    /// Built for the first question, so that SQL and `describe` do not wait for it.
    index: OnceLock<Arc<Index>>,
    model: Option<Arc<Model>>,
    only: Option<Vec<FigureId>>,
}

/// What a plan remembers for later turns.
#[derive(Debug)]
pub struct Memory {
    pub index: Arc<Index>,
    pub calc: Calc,
    /// The figures that the retriever scored, best first.
    pub retrieved: Vec<FigureId>,
    /// Only its period was missing, so a follow-up may name another.
    lacks_period: bool,
}

impl ReportPlanner {
    /// `None` if the catalog has no report.
    pub fn new(catalog: &Arc<Catalog>) -> Option<ReportPlanner> {
        let reports = catalog.reports.clone();
        (!reports.is_empty()).then(|| ReportPlanner { reports, index: OnceLock::new(), model: None, only: None })
    }

    /// A planner with other weights than the embedded ones, where a model is given.
    pub fn over(index: Arc<Index>, model: Option<Arc<Model>>) -> ReportPlanner {
        ReportPlanner { reports: Vec::new(), index: index.into(), model, only: None }
    }

    /// The same planner, seeing only these figures.
    pub fn limited_to(self, figures: Vec<FigureId>) -> ReportPlanner {
        ReportPlanner { only: Some(figures), ..self }
    }

    fn plans(&self, index: &Arc<Index>, scene: &Scene, ranking: &Ranking, trust: f32, lacks_period: bool) -> Vec<Plan> {
        let best = ranking.readings.first().map_or(1.0, |best| best.chance);
        // The judge rules on the best reading; the others share what is left of the chance that one is right.
        let rest = (1.0 - ranking.chances.right - ranking.chances.unanswerable).max(0.0) / (1.0 - best).max(0.05);
        let plan = |(place, reading): (usize, &crate::Reading)| {
            let chance =
                if place == 0 { ranking.chances.right } else { (reading.chance * rest).min(ranking.chances.right) };
            let memory = Memory {
                index: index.clone(),
                calc: reading.calc.clone(),
                retrieved: ranking.retrieved.clone(),
                lacks_period,
            };
            Plan {
                notes: notes(scene, &reading.calc),
                memory: Some(Arc::new(memory)),
                ..Plan::new(reading.calc.program(index), f64::from(chance * trust))
            }
        };
        ranking.readings.iter().enumerate().map(plan).collect()
    }
}

impl Planner for ReportPlanner {
    fn propose(&self, text: &str, turns: &[Turn]) -> Proposal {
        let index = self.index.get_or_init(|| Arc::new(Index::new(self.reports.clone())));
        let (history, trust) = history(text, turns);
        let scene = Scene::new(index, text, &history, &|id| self.only.as_ref().is_none_or(|only| only.contains(&id)));
        let question = &scene.question;
        let ranking = self.model.as_deref().unwrap_or_else(|| Model::embedded()).rank(&scene);
        let best = ranking.readings.first().map(|reading| &reading.calc);
        if question.has(Cue::Why) && !question.has(Cue::Percent) {
            let is_clear = |figure: &FigureId| unexplained(&scene, &Calc::Figure(*figure)) == 0;
            let is_comparable = |figure: &FigureId| {
                index.preceding(*figure).is_some() && scene.link_of(*figure).is_some_and(|link| link.fit.is_exact())
            };
            return quote::reason(
                &scene,
                ranking.retrieved.iter().copied().take(6).filter(is_clear).find(is_comparable),
            );
        }
        let is_lost = ranking.chances.right < LIKELY;
        if (quote::asks_meaning(question) || is_lost && quote::asks_what(question))
            && let Some(plan) = quote::meaning(index, question)
        {
            return Proposal { plans: vec![plan], refusal: None };
        }
        let figures = best.map(Calc::figures).unwrap_or_default();
        let period = figures.first().zip(scene.wanted.unmet(question, index, &figures));
        let refusal = |kind, message, confidence| Some(Refusal { kind, message, confidence });
        let refusal = match (not_a_figure(question, is_lost), &period) {
            (Some((kind, message)), _) => refusal(kind, message.into(), 0.9),
            (_, Some((figure, missing))) => {
                refusal(RefusalKind::OutOfScope, missing_period(index, missing, **figure), 0.8)
            }
            _ if is_lost
                && (ranking.chances.unanswerable > 0.2 || quote::asks_meaning(question))
                && !question.is_cut =>
            {
                refusal(RefusalKind::OutOfScope, missing_item(&scene, best), ranking.chances.unanswerable.into())
            }
            _ => None,
        };
        let lacks_period = period.is_some() && best.is_some_and(|calc| unexplained(&scene, calc) == 0);
        let trust = if question.is_cut || quote::asks_meaning(question) { 0.1 } else { trust };
        Proposal { plans: self.plans(index, &scene, &ranking, trust, lacks_period), refusal }
    }
}

/// The earlier turns that a question can build on, and how far they can be trusted.
fn history(text: &str, turns: &[Turn]) -> (Vec<Earlier>, f32) {
    let is_bare = Question::new(text).content == 0;
    let mut trust = 1.0;
    let mut history = Vec::new();
    for (place, turn) in turns.iter().enumerate() {
        let memory = turn.plan.as_ref().and_then(|plan| plan.remembered::<Memory>());
        let is_last = place + 1 == turns.len();
        let is_repaired = is_last && memory.is_some_and(|memory| memory.lacks_period);
        // A bare follow-up to a turn that went unanswered is about that turn, and as doubtful.
        if is_last && is_bare && turn.outcome.is_none() && !is_repaired {
            trust = turn.plan.as_ref().map_or(0.4, |plan| plan.confidence.min(0.45) as f32);
        }
        let stands = turn.outcome.is_some() || is_repaired || is_last && is_bare;
        history.push(Earlier {
            question: turn.question.clone(),
            calc: memory.filter(|_| stands).map(|memory| memory.calc.clone()),
        });
    }
    (history, trust)
}

/// Why no figure could answer a question, if that is so. Guidance that the report prints is a figure like any other.
fn not_a_figure(question: &Question, is_lost: bool) -> Option<(RefusalKind, &'static str)> {
    let is_order = question.cue(Cue::Action) & 1 == 1
        || question.tokens.first().is_some_and(|token| token.text == "change")
            && question.says(&["to"])
            && question.numbers.iter().any(|number| number.value > 31.0);
    let is_guidance = question.says(&["guidance", "outlook", "expect", "expects", "expected", "due", "estimated"]);
    if is_order {
        Some((
            RefusalKind::Other,
            "tieout only reads a report and answers from its figures; it changes and sends nothing",
        ))
    } else if question.has(Cue::Opinion) {
        Some((
            RefusalKind::Subjective,
            "This asks for an opinion. The report has figures, which can be looked up and compared",
        ))
    } else if question.has(Cue::Forecast)
        && (is_lost
            || !is_guidance
                && question.cue(Cue::Forecast) & question.cue(Cue::Forward) == 0
                && question.says(&["will", "predict", "forecast"]))
    {
        Some((RefusalKind::OutOfScope, "This asks for a forecast. The report has only the figures that it states"))
    } else {
        None
    }
}
