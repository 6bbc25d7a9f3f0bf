//! Trains the retriever, the ranker and the judge from questions and their answers.

use std::sync::Arc;

use tieout_lang::rank::{Assembled, Assembly, Example, Ranker, Settings};

use crate::judge::{self, Verdict};
use crate::model::{readings, retrieve};
use crate::scene::Scene;
use crate::search::{Breadth, Search};
use crate::{Answer, Calc, Earlier, FigureId, Index, Model, Units};

/// The retriever learns from at most this many figures of one answer.
const MOST_TARGETS: usize = 3;
/// Smaller weights are not stored.
const LEAST_WEIGHT: f32 = 0.02;

/// What a question should give.
#[derive(Clone)]
pub enum Expected {
    /// Any of these numbers, each within its tolerance.
    Numbers(Vec<(f64, f64)>),
    Other(Arc<dyn Fn(&Answer) -> bool>),
    Unanswerable,
}

#[derive(Clone)]
pub struct Lesson {
    pub question: String,
    pub expected: Expected,
    /// The answer is right if it is in any of these.
    pub units: &'static [Units],
    /// The figures that a right calculation may use, where they are known.
    pub figures: Option<Vec<FigureId>>,
    /// What later turns build on if the search finds no right calculation.
    pub calc: Option<Calc>,
}

/// One conversation to learn from.
#[derive(Clone)]
pub struct Course {
    pub index: Arc<Index>,
    pub lessons: Vec<Lesson>,
    /// Figures to leave out, which makes a question about them unanswerable.
    pub hidden: Vec<FigureId>,
    /// Its questions were picked for needing a calculation, so a plainly worded one is no evidence against a lookup.
    pub always_computes: bool,
    /// Its weight for the retriever and ranker, and for the judge.
    pub weight: f32,
    pub judge_weight: f32,
    /// Conversations that share a page share this number, and so stay on one side of every split.
    pub group: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct Plan {
    pub retriever: Settings,
    pub ranker: Settings,
    pub judge: Settings,
    /// How many rankers and retrievers are trained on everything, and vote with those of the halves.
    pub rankers: u64,
}

impl Default for Plan {
    fn default() -> Plan {
        let settings = Settings {
            epochs: 5,
            wide_rate: 0.06,
            deep_rate: 0.005,
            decay: 5e-3,
            dropout: 0.15,
            least_examples: 6,
            seed: 1,
        };
        Plan {
            retriever: Settings { wide_rate: 0.1, deep_rate: 0.015, decay: 0.02, ..settings },
            ranker: settings,
            judge: Settings { epochs: 6, dropout: 0.0, least_examples: 3, ..Settings::default() },
            rankers: 2,
        }
    }
}

pub struct Trained {
    pub model: Model,
    /// The retrievers and rankers of the even groups and of the odd ones.
    pub halves: Model,
}

/// For the even groups and the odd ones, a model that saw only the others. `None` if these are not halves.
pub fn strangers(halves: &Model) -> Option<[Model; 2]> {
    let stranger = |half: usize| Model {
        retrievers: vec![halves.retrievers[half].clone()],
        rankers: vec![halves.rankers[half].clone()],
        judges: halves.judges.clone(),
    };
    (halves.retrievers.len() == 2 && halves.rankers.len() == 2).then(|| [1, 0].map(stranger))
}

impl Lesson {
    pub fn accepts(&self, index: &Index, calc: &Calc) -> bool {
        let is_right = |units: &Units| match &self.expected {
            Expected::Numbers(_) if matches!(calc, Calc::Greater(..) | Calc::Best(..)) => false,
            Expected::Numbers(numbers) => calc
                .value(index, *units)
                .is_some_and(|value| numbers.iter().any(|(number, tolerance)| (value - number).abs() <= *tolerance)),
            Expected::Other(accepts) => {
                matches!(calc, Calc::Greater(..) | Calc::Best(..) | Calc::Series(_))
                    && calc.answer(index, *units).is_some_and(|answer| accepts(&answer))
            }
            Expected::Unanswerable => false,
        };
        self.units.iter().any(is_right)
    }

    /// Which candidates give the answer from the right figures, and not by chance.
    fn marks(&self, search: &Search) -> Vec<bool> {
        let index = search.scene.index;
        let is_sound = |calc: &Calc| calc.figures().into_iter().all(|figure| self.allows(index, figure));
        search
            .candidates
            .iter()
            .map(|candidate| self.accepts(index, &candidate.calc) && is_sound(&candidate.calc))
            .collect()
    }

    fn allows(&self, index: &Index, figure: FigureId) -> bool {
        self.figures.as_ref().is_none_or(|allowed| {
            allowed.contains(&figure)
                || Calc::Figure(figure).printed_figures(index).iter().all(|id| allowed.contains(id))
        })
    }
}

/// A lesson in its scene, with the earlier turns answered rightly.
struct Case<'a> {
    course: &'a Course,
    lesson: &'a Lesson,
    scene: Scene<'a>,
    /// For each figure that the answer needs, the links that would serve.
    targets: Vec<Vec<usize>>,
}

impl Case<'_> {
    fn half(&self) -> usize {
        (self.course.group % 2) as usize
    }
}

fn cases(course: &Course) -> Vec<Case<'_>> {
    let mut history = Vec::new();
    let mut cases = Vec::new();
    for lesson in &course.lessons {
        let scene = Scene::new(&course.index, &lesson.question, &history, &|figure| !course.hidden.contains(&figure));
        let right = right_calcs(lesson, &scene);
        let calc = right.first().or(lesson.calc.as_ref());
        let targets = targets(&scene, calc, &right);
        history.push(Earlier { question: lesson.question.clone(), calc: calc.cloned() });
        cases.push(Case { course, lesson, scene, targets });
    }
    cases
}

/// The right calculations that a wide, untrained search finds, the likeliest first.
fn right_calcs(lesson: &Lesson, scene: &Scene) -> Vec<Calc> {
    if matches!(lesson.expected, Expected::Unanswerable) {
        return Vec::new();
    }
    let prior =
        |link: &crate::scene::Link| if lesson.allows(scene.index, link.id) { link.prior } else { f32::NEG_INFINITY };
    let priors: Vec<f32> = scene.links.iter().map(prior).collect();
    let breadth =
        if lesson.figures.is_some() { Breadth { figures: 6, pairs: 36 } } else { Breadth { figures: 64, pairs: 200 } };
    let search = Search::new(scene, &priors, breadth);
    let right = search.candidates.iter().zip(lesson.marks(&search)).filter(|(_, right)| *right);
    let likelihood = |calc: &Calc| {
        let figures = calc.figures();
        let priors = figures.iter().map(|id| scene.link_of(*id).map_or(0.0, |link| link.prior));
        priors.sum::<f32>() / figures.len().max(1) as f32 - 0.3 * figures.len().min(3) as f32
    };
    let mut calcs: Vec<(f32, Calc)> = right.map(|(found, _)| (likelihood(&found.calc), found.calc.clone())).collect();
    calcs.sort_by(|a, b| b.0.total_cmp(&a.0));
    calcs.into_iter().map(|(_, calc)| calc).collect()
}

fn targets(scene: &Scene, calc: Option<&Calc>, right: &[Calc]) -> Vec<Vec<usize>> {
    let usable: Vec<FigureId> = right.iter().chain(calc).flat_map(Calc::figures).collect();
    let copies = |id: FigureId| {
        let figure = scene.figure(id);
        let is_copy = |other: FigureId| {
            let copy = scene.figure(other);
            copy.value.abs() == figure.value.abs()
                && (usable.contains(&other) || scene.index.is_whole() && copy.period == figure.period)
        };
        (0..scene.links.len()).filter(|at| is_copy(scene.links[*at].id)).collect::<Vec<_>>()
    };
    calc.iter().flat_map(|calc| calc.figures()).map(copies).filter(|links| !links.is_empty()).collect()
}

fn retrieval_examples(case: &Case) -> Vec<Assembled> {
    let example = |target: &Vec<usize>| {
        let is_other_target = |at: &usize| !target.contains(at) && case.targets.iter().any(|other| other.contains(at));
        let links: Vec<usize> = (0..case.scene.links.len()).filter(|at| !is_other_target(at)).collect();
        let right = links.iter().map(|at| target.contains(at)).collect();
        Assembled { candidates: case.scene.retrieval(links.into_iter()), right, weight: case.course.weight }
    };
    case.targets.iter().take(MOST_TARGETS).map(example).collect()
}

/// Trains a model, telling `progress` of each stage. The same courses and plan give the same weights.
pub fn train(courses: &[Course], plan: &Plan, progress: &dyn Fn(&str)) -> Trained {
    let cases: Vec<Case> = courses.iter().flat_map(cases).collect();
    progress(&format!(
        "linked {} questions, {} with figures to retrieve",
        cases.len(),
        cases.iter().filter(|case| !case.targets.is_empty()).count()
    ));
    let half = |half: usize| cases.iter().filter(move |case| case.half() == half);
    let retriever =
        |number| Ranker::train_assembled(repeated(half(number).flat_map(retrieval_examples)), &plan.retriever, 1);
    let retrievers: Vec<Ranker> = (0..2).flat_map(retriever).collect();
    progress("trained the retrievers");
    // Each question is retrieved for by the retriever that has not seen it, as it will be in use.
    let chances: Vec<Vec<f32>> =
        cases.iter().map(|case| retrieve(&retrievers[1 - case.half()..][..1], &case.scene)).collect();

    let example = |(case, chances): (&Case, &Vec<f32>)| {
        let search = search(case, chances);
        Assembled { candidates: search.assembly(), right: case.lesson.marks(&search), weight: case.course.weight }
    };
    let examples: Vec<Assembled> = cases.iter().zip(&chances).map(example).collect();
    let teaches = |(case, example): &(&Case, &Assembled)| !case.targets.is_empty() && example.right.contains(&true);
    let teaching = || cases.iter().zip(&examples).filter(teaches);
    progress(&format!("built candidates: {} questions have a right one", teaching().count()));
    let half = |number| teaching().filter(move |(case, _)| case.half() == number).map(|(_, example)| example.clone());
    let rankers: Vec<Ranker> =
        (0..2).flat_map(|number| Ranker::train_assembled(repeated(half(number)), &plan.ranker, 1)).collect();
    progress("trained a ranker on each half");
    let judged = cases.iter().zip(&chances).zip(&examples).filter(|((case, _), _)| case.course.judge_weight > 0.0);
    let verdicts: Vec<Example> = judged
        .filter_map(|((case, chances), example)| {
            verdict(case, &search(case, chances), &example.candidates, &rankers[1 - case.half()..][..1])
        })
        .collect();
    let halves = Model { retrievers, rankers, judges: vec![Ranker::train(&verdicts, &plan.judge)] };
    progress("trained the judge");
    if plan.rankers == 0 {
        return Trained { model: halves.clone(), halves };
    }
    let examples = cases.iter().zip(examples).filter(|(case, example)| teaches(&(case, example)));
    let rankers = Ranker::train_assembled(repeated(examples.map(|(_, example)| example)), &plan.ranker, plan.rankers);
    progress("trained the rankers");
    let examples = repeated(cases.iter().flat_map(retrieval_examples));
    let retrievers = Ranker::train_assembled(examples, &plan.retriever, plan.rankers);
    let (retrievers, rankers) = (pooled(retrievers, &halves.retrievers), pooled(rankers, &halves.rankers));
    Trained { model: Model { retrievers, rankers, judges: halves.judges.clone() }, halves }
}

/// The models vote, and their wide weights are stored once.
fn pooled(mut whole: Vec<Ranker>, halves: &[Ranker]) -> Vec<Ranker> {
    whole.extend_from_slice(halves);
    Ranker::pool_wide(&mut whole, LEAST_WEIGHT);
    whole
}

fn search<'a>(case: &'a Case<'a>, chances: &'a [f32]) -> Search<'a> {
    let mut search = Search::new(&case.scene, chances, Breadth::USUAL);
    if case.course.always_computes && !case.scene.question.asks_to_compute() {
        search.drop_lookups();
    }
    search
}

/// AdaGrad evens out large steps, so a weight above one is better spent on repeats.
fn repeated(examples: impl Iterator<Item = Assembled>) -> Vec<Assembled> {
    let copies = |example: Assembled| {
        let count = example.weight.ceil();
        std::iter::repeat_n(Assembled { weight: example.weight / count, ..example }, count as usize)
    };
    examples.flat_map(copies).collect()
}

fn verdict(case: &Case, search: &Search, assembly: &Assembly, rankers: &[Ranker]) -> Option<Example> {
    let readings = readings(rankers, search, assembly);
    let verdict = match case.lesson.expected {
        Expected::Unanswerable => Verdict::Unanswerable,
        _ if case.lesson.accepts(case.scene.index, &readings.first()?.calc) => Verdict::Right,
        _ => Verdict::Wrong,
    };
    readings.first()?;
    Some(judge::example(search, &readings, verdict, case.course.judge_weight))
}

/// A right calculation, if the search offers one at all. It tells faults of search from faults of ranking.
pub fn reachable(model: &Model, index: &Index, lesson: &Lesson, history: &[Earlier]) -> Option<Calc> {
    let scene = Scene::new(index, &lesson.question, history, &|_| true);
    let chances = retrieve(&model.retrievers, &scene);
    let search = Search::new(&scene, &chances, Breadth::USUAL);
    let right = lesson.marks(&search).iter().position(|right| *right)?;
    Some(search.candidates[right].calc.clone())
}
