//! Proposes plans for a question, or refuses it.

use std::sync::{Arc, OnceLock};

use tieout_core::{Catalog, Plan, Planner, Proposal, Refusal, RefusalKind, Report, Turn};

use crate::judge::unexplained;
use crate::memory::{History, Standing};
use crate::model::Ranking;
use crate::notes::{missing_item, missing_period, notes};
use crate::question::{Cue, Question};
use crate::scene::Scene;
use crate::{Calc, Earlier, FigureId, Index, Memory, Model, Units, quote};

/// A reading is answered from this confidence on, by the default policy.
pub(crate) const LIKELY: f32 = 0.5;
/// A doubtful question is called unanswerable from this chance on.
const SUSPECT: f32 = 0.4;

pub struct ReportPlanner {
    reports: Vec<Arc<Report>>,
    /// Built for the first question, so that SQL and `describe` do not wait for it.
    index: OnceLock<Arc<Index>>,
    model: Option<Arc<Model>>,
    only: Option<Vec<FigureId>>,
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

    fn index(&self) -> &Arc<Index> {
        self.index.get_or_init(|| Arc::new(Index::new(self.reports.clone())))
    }

    fn read(&self, text: &str, history: &[Earlier]) -> (Scene<'_>, Ranking) {
        let scene =
            Scene::new(self.index(), text, history, &|id| self.only.as_ref().is_none_or(|only| only.contains(&id)));
        let ranking = self.model.as_deref().unwrap_or_else(|| Model::embedded()).rank(&scene);
        (scene, ranking)
    }

    /// A reading shares the doubt of the turn before it, unless it would be the same without that turn.
    fn trust(&self, text: &str, history: &History, ranking: &Ranking) -> f32 {
        let Some((place, trust)) = history.latest.filter(|(_, trust)| *trust < 0.97) else { return 1.0 };
        let answer = |ranking: &Ranking| ranking.readings.first()?.calc.answer(self.index(), Units::Base);
        let stands_alone =
            !history.is_pointed_to && answer(&self.read(text, &history.turns[..place]).1) == answer(ranking);
        if stands_alone { 1.0 } else { trust }
    }

    fn remembering(&self, plan: Plan, calc: Calc, ranking: &Ranking, standing: Standing) -> Plan {
        let memory = Memory { index: self.index().clone(), calc, retrieved: ranking.retrieved.clone(), standing };
        Plan { memory: Some(Arc::new(memory)), ..plan }
    }

    fn plans(&self, scene: &Scene, ranking: &Ranking, trust: f32, standing: Standing) -> Vec<Plan> {
        let best = ranking.readings.first().map_or(1.0, |best| best.chance);
        // The judge rules on the best reading; the others share what is left of the chance that one is right.
        let rest = (1.0 - ranking.chances.right - ranking.chances.unanswerable).max(0.0) / (1.0 - best).max(0.05);
        let plan = |(place, reading): (usize, &crate::Reading)| {
            let chance =
                if place == 0 { ranking.chances.right } else { (reading.chance * rest).min(ranking.chances.right) };
            let plan = Plan::new(reading.calc.program(scene.index), f64::from(chance * trust));
            self.remembering(
                Plan { notes: notes(scene, &reading.calc), ..plan },
                reading.calc.clone(),
                ranking,
                standing,
            )
        };
        ranking.readings.iter().enumerate().map(plan).collect()
    }

    /// Answers a "why", and remembers the figure that it is about for "by how much?".
    fn explain(&self, scene: &Scene, ranking: &Ranking) -> Proposal {
        let is_clear = |figure: &FigureId| unexplained(scene, &Calc::Figure(*figure)) == 0;
        let is_comparable = |figure: &FigureId| {
            scene.index.preceding(*figure).is_some() && scene.link_of(*figure).is_some_and(|link| link.fit.is_exact())
        };
        let figure = ranking.retrieved.iter().copied().take(6).filter(is_clear).find(is_comparable);
        let mut proposal = quote::reason(scene, figure);
        if let Some(calc) = figure.map(Calc::Figure) {
            let plan = proposal.plans.pop().unwrap_or_else(|| Plan::new(calc.program(scene.index), 0.0));
            proposal.plans.push(self.remembering(plan, calc, ranking, Standing::Sound));
        }
        proposal
    }
}

impl Planner for ReportPlanner {
    fn propose(&self, text: &str, turns: &[Turn]) -> Proposal {
        let index = self.index();
        let history = History::new(turns, &Question::new(text));
        let (scene, ranking) = self.read(text, &history.turns);
        let question = &scene.question;
        if question.has(Cue::Why) && !question.has(Cue::Percent) {
            return self.explain(&scene, &ranking);
        }
        let (is_lost, asks_meaning) = (ranking.chances.right < LIKELY, quote::asks_meaning(question));
        if (asks_meaning || is_lost && quote::asks_what(question))
            && let Some(plan) = quote::meaning(index, question)
        {
            return Proposal { plans: vec![plan], refusal: None };
        }
        let best = ranking.readings.first().map(|reading| &reading.calc);
        let is_clear = best.is_some_and(|calc| unexplained(&scene, calc) == 0);
        let figures = best.map(Calc::figures).unwrap_or_default();
        let period = figures.first().zip(scene.wanted.unmet(question, index, &figures));
        let out_of_scope = |message, confidence| Some(Refusal { kind: RefusalKind::OutOfScope, message, confidence });
        let (refusal, standing) = match (not_a_figure(question, is_lost), &period) {
            (Some((kind, message)), _) => {
                (Some(Refusal { kind, message: message.into(), confidence: 0.9 }), Standing::Aside)
            }
            _ if history.is_missing => {
                let message = "This goes on from the last question, for which the report has no figure. Name an item";
                (out_of_scope(message.into(), 0.6), Standing::Missing)
            }
            (_, Some((figure, missing))) => (
                out_of_scope(missing_period(index, missing, **figure), 0.8),
                if is_clear { Standing::Sound } else { Standing::Missing },
            ),
            _ if is_lost && (ranking.chances.unanswerable > SUSPECT || asks_meaning) && !question.is_cut => {
                (out_of_scope(missing_item(&scene, best), ranking.chances.unanswerable.into()), Standing::Missing)
            }
            _ => (None, Standing::Proposed),
        };
        let trust = if question.is_cut || asks_meaning { 0.1 } else { self.trust(text, &history, &ranking) };
        Proposal { plans: self.plans(&scene, &ranking, trust, standing), refusal }
    }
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
