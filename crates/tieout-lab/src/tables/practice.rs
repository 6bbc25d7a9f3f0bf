//! Puts one lesson to the planner, and keeps what it can learn from.

use rustc_hash::FxHashMap;
use tieout_core::{Catalog, Plan, Proposal, Role, Turn};
use tieout_lang::rank::{Assembled, Example};
use tieout_plan_tables::{Model, Search, Standing, TablePlanner};

use super::syllabus::Course;
use super::{Gold, Lesson};
use crate::questions::{Tally, Verdict};

/// Of each question's candidates, training sees the likeliest right and wrong ones, and a few wrong ones at random.
const LIKELY_RIGHT: usize = 16;
const LIKELY_WRONG: usize = 90;
const RANDOM_WRONG: usize = 40;
/// A right candidate counts as sound if its search score is this near the best right one's, and not far below all.
const SOUND_MARGIN: f32 = 0.45;
const LEAST_WORTH: f32 = -3.0;

/// A wrong answer does more harm than a right one does good, so the gate counts it for more.
const WRONG_WEIGHT: f32 = 1.5;

/// The least confidence that is answered, as in the planner's default policy.
const ANSWERED: f64 = 0.5;

#[derive(Default)]
pub struct Harvest {
    pub rankings: Vec<Assembled>,
    pub doubts: Vec<Example>,
    pub marks: Marks,
    /// Each turn whose first reading was wrong, for error analysis.
    pub misses: Vec<String>,
}

/// How a model did on questions that it was not trained on. Only the verdicts follow its own earlier readings.
#[derive(Debug, Clone, Copy, Default)]
pub struct Marks {
    pub answerable: usize,
    /// A right answer was among the candidates.
    pub reachable: usize,
    pub ranked_first: usize,
    pub verdicts: Tally,
}

impl Marks {
    pub fn add(&mut self, other: &Marks) {
        self.answerable += other.answerable;
        self.reachable += other.reachable;
        self.ranked_first += other.ranked_first;
        self.verdicts.right += other.verdicts.right;
        self.verdicts.declined += other.verdicts.declined;
        self.verdicts.wrong += other.verdicts.wrong;
    }
}

struct Practice<'a> {
    course: &'a Course,
    lesson: &'a Lesson,
    planner: &'a TablePlanner,
    model: &'a Model,
    random: fastrand::Rng,
    harvest: Harvest,
}

/// The ranker learns after right readings of the earlier turns. The gate learns after the planner's own, as it is used.
#[derive(Default)]
struct Histories {
    taught: Vec<Turn>,
    /// `None` while it is the same.
    own: Option<Vec<Turn>>,
    /// Whether every turn so far had a right reading.
    is_sound: bool,
}

pub fn practise(course: &Course, lesson: &Lesson, model: &Model) -> Harvest {
    let Some(planner) = TablePlanner::new(&lesson.catalog) else { return Harvest::default() };
    let mut practice = Practice {
        course,
        lesson,
        planner: &planner,
        model,
        random: fastrand::Rng::with_seed(1),
        harvest: Harvest::default(),
    };
    for dialogue in &lesson.dialogues {
        let mut histories = Histories { is_sound: true, ..Histories::default() };
        dialogue.iter().for_each(|(question, gold)| practice.turn(question, gold, &mut histories));
    }
    practice.harvest
}

/// Which candidates give the right answer. For a question without one, those that ask for a period the table lacks.
fn mark(search: &Search, gold: &Gold) -> Vec<bool> {
    let mut known: FxHashMap<u64, bool> = FxHashMap::default();
    let is_right = |candidate: usize| {
        let (rows, columns) = search.size(candidate);
        if gold.is_unanswerable() || search.asks_for_absent(candidate) {
            return gold.is_unanswerable()
                && search.asks_for_absent(candidate)
                && search.is_among_the_fullest(candidate);
        }
        let accepts = || gold.accepts(&search.outcome(candidate).to_json());
        let is_short = rows <= 1;
        gold.fits(rows, columns)
            && if is_short { *known.entry(search.signature(candidate)).or_insert_with(accepts) } else { accepts() }
    };
    search.candidates().map(is_right).collect()
}

/// The right candidates that are not right by luck, and how far they can be trusted, from 0 to 1. They use the
/// columns that the gold code does, and explain the most.
fn sound(search: &Search, gold: &Gold, right: &[bool], catalog: &Catalog) -> (Vec<bool>, f32) {
    let code = gold.code().filter(|_| !gold.is_unanswerable()).unwrap_or_default();
    let mentions = |code: &str, name: &str| {
        let name = name.to_lowercase();
        let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric() && c != '_');
        code.match_indices(&name)
            .any(|(at, _)| is_edge(code[..at].chars().next_back()) && is_edge(code[at + name.len()..].chars().next()))
    };
    let is_coded = |name: &&str| mentions(&code, name);
    // A join's keys and a function's name are in the code too, so only measures must be used.
    let columns = catalog.tables.iter().flat_map(|table| &table.columns);
    let mut needed: Vec<&str> =
        columns.filter(|column| column.role == Role::Measure).map(|column| &*column.name).collect();
    needed.retain(|name| mentions(main_query(&code), name));
    needed.sort_unstable();
    needed.dedup();
    let merit = |candidate: usize| {
        let names = search.column_names(candidate);
        let strays = names.iter().filter(|name| !code.is_empty() && !is_coded(name)).count();
        let worth = search.prior(candidate) - needed.iter().filter(|name| !names.contains(name)).count() as f32;
        (worth - 0.5 * strays as f32, worth)
    };
    let merits: Vec<Option<(f32, f32)>> =
        search.candidates().map(|candidate| right[candidate].then(|| merit(candidate))).collect();
    let best = merits.iter().flatten().filter(|(_, worth)| *worth > LEAST_WORTH).max_by(|a, b| a.0.total_cmp(&b.0));
    let Some(&(best, worth)) = best else { return (vec![false; right.len()], 0.0) };
    // The more distinct answers there could be, the less likely is luck.
    let by_luck = right.iter().filter(|right| **right).count() as f32 / right.len() as f32;
    let trust = (0.5 * (worth + 0.5).min(0.0) * (1.0 + 8.0 * by_luck)).exp();
    (merits.iter().map(|merit| merit.is_some_and(|(merit, _)| merit > best - SOUND_MARGIN)).collect(), trust)
}

/// SQL without its `with` clauses, which may prepare columns that the question does not need.
fn main_query(code: &str) -> &str {
    let is_outermost = |at: &usize| code[..*at].matches('(').count() == code[..*at].matches(')').count();
    let start = code.match_indices("select").map(|(at, _)| at).find(is_outermost);
    &code[start.filter(|_| code.starts_with("with ")).unwrap_or(0)..]
}

impl Practice<'_> {
    fn turn(&mut self, question: &str, gold: &Gold, histories: &mut Histories) {
        let (planner, rankers) = (self.planner, &self.model.rankers);
        let search = planner.search(question, &histories.taught, rankers, None);
        let (leader, first_right) = (leader(&search), self.rank(question, &search, gold, histories));
        let followed = first_right.or(leader);
        let plan = followed.and_then(|it| planner.plan_as(&search, it, &histories.taught, gold.is_unanswerable()));
        let outcome = followed.filter(|_| !gold.is_unanswerable()).map(|candidate| search.outcome(candidate));
        let taught =
            Turn { question: question.into(), plan: plan.map(|plan| Plan { confidence: 1.0, ..plan }), outcome };
        match &mut histories.own {
            Some(own) => {
                let turn = self.judge(question, &planner.search(question, own, rankers, None), gold, own);
                own.push(turn);
            }
            None => {
                let turn = self.judge(question, &search, gold, &histories.taught);
                let agrees = followed == leader && turn.outcome.is_some() == taught.outcome.is_some();
                if agrees {
                    return histories.taught.push(turn);
                }
                histories.own =
                    self.course.is_analysts.then(|| histories.taught.iter().cloned().chain([turn]).collect());
            }
        }
        histories.taught.push(taught);
    }

    /// Keeps an example for the ranker, and gives the likeliest sound candidate.
    fn rank(&mut self, question: &str, search: &Search, gold: &Gold, histories: &mut Histories) -> Option<usize> {
        let right = mark(search, gold);
        let (sound, trust) = sound(search, gold, &right, &self.lesson.catalog);
        let first_right = sound.iter().position(|sound| *sound);
        if first_right.is_some() {
            let chosen = choose(&sound, &right, &mut self.random);
            let weight = self.course.weight * trust * if histories.is_sound { 1.0 } else { 0.3 };
            let right = chosen.iter().map(|index| right[*index]).collect();
            self.harvest.rankings.push(Assembled { candidates: search.features(&chosen), right, weight });
        }
        let (marks, standing) = (&mut self.harvest.marks, standing(search, gold));
        marks.answerable += usize::from(!gold.is_unanswerable());
        marks.reachable += usize::from(!gold.is_unanswerable() && first_right.is_some());
        marks.ranked_first += usize::from(standing == Standing::Right);
        if standing == Standing::Wrong && histories.is_sound {
            let miss = self.miss(search, gold, &histories.taught, [leader(search), first_right]);
            self.harvest.misses.push(format!("{}: {question}{miss}", self.lesson.name));
        }
        histories.is_sound &= trust > 0.3 || gold.is_unanswerable();
        first_right
    }

    /// Keeps examples for the gate, and gives the turn as the planner would have left it.
    fn judge(&mut self, question: &str, search: &Search, gold: &Gold, history: &[Turn]) -> Turn {
        let (leader, standing) = (leader(search), standing(search, gold));
        // With more weight, the gate would learn by heart which of a small set's questions were missed.
        let weight = if self.course.is_analysts { self.course.weight.min(1.0) } else { 0.2 * self.course.weight };
        self.harvest.doubts.extend(doubt(search, standing, weight));
        let mut proposal = self.planner.judge(search, &self.model.gate, history);
        self.harvest.marks.verdicts.add(verdict(&proposal, standing));
        // Without a column that it needs, the same question has no answer.
        if let Some(leader) =
            leader.filter(|_| standing == Standing::Right && self.course.is_analysts && self.random.f32() < 0.08)
            && let Some(hidden) = self.random.choice(search.needed_columns(leader))
        {
            let without = self.planner.search(question, history, &self.model.rankers, Some(hidden));
            if without
                .answers()
                .first()
                .is_some_and(|answer| without.signature(answer.leader) != search.signature(leader))
            {
                self.harvest.doubts.extend(doubt(&without, Standing::Unanswerable, 0.4));
            }
        }
        let plan = proposal.plans.drain(..).next();
        let is_answered = proposal.refusal.is_none() && plan.as_ref().is_some_and(|plan| plan.confidence >= ANSWERED);
        Turn { question: question.into(), plan, outcome: leader.filter(|_| is_answered).map(|it| search.outcome(it)) }
    }

    fn miss(&self, search: &Search, gold: &Gold, history: &[Turn], [leader, right]: [Option<usize>; 2]) -> String {
        let read = |candidate: usize| {
            let text = self.planner.plan(search, candidate, history).map(|plan| plan.program.text).unwrap_or_default();
            format!("{text} <{}>", search.rules(candidate))
        };
        let before = history.last().map(|turn| format!("\n    after {}", turn.question)).unwrap_or_default();
        let wanted = match right {
            Some(right) if Some(right) == leader => String::new(),
            Some(right) => format!("\n    want #{right} {}", read(right)),
            None => {
                format!("\n    no candidate gives {:.80} {:.200}", gold.to_string(), gold.code().unwrap_or_default())
            }
        };
        format!("{before}\n    got {}{wanted}", leader.map(read).unwrap_or_default())
    }
}

fn leader(search: &Search) -> Option<usize> {
    search.answers().first().map(|answer| answer.leader)
}

fn standing(search: &Search, gold: &Gold) -> Standing {
    match leader(search) {
        _ if gold.is_unanswerable() => Standing::Unanswerable,
        Some(leader) if gold.accepts(&search.outcome(leader).to_json()) => Standing::Right,
        _ => Standing::Wrong,
    }
}

/// Candidates that are right but unsound are left out, as they may be either.
fn choose(sound: &[bool], right: &[bool], random: &mut fastrand::Rng) -> Vec<usize> {
    let (rights, wrongs): (Vec<usize>, Vec<usize>) =
        (0..right.len()).filter(|index| sound[*index] == right[*index]).partition(|index| right[*index]);
    let others = random.choose_multiple(wrongs.iter().copied().skip(LIKELY_WRONG), RANDOM_WRONG);
    rights.into_iter().take(LIKELY_RIGHT).chain(wrongs.into_iter().take(LIKELY_WRONG)).chain(others).collect()
}

fn doubt(search: &Search, standing: Standing, weight: f32) -> Option<Example> {
    let candidates = Some(search.doubt()).filter(|candidates| !candidates.is_empty())?;
    let weight = if standing == Standing::Wrong { WRONG_WEIGHT * weight } else { weight };
    Some(Example { right: (0..candidates.len()).map(|class| class == standing as usize).collect(), candidates, weight })
}

fn verdict(proposal: &Proposal, standing: Standing) -> Verdict {
    let is_confident = proposal.plans.first().is_some_and(|plan| plan.confidence >= ANSWERED);
    match (proposal.refusal.is_some(), standing) {
        (true, Standing::Unanswerable) => Verdict::Right,
        (false, Standing::Right) if is_confident => Verdict::Right,
        (false, _) if is_confident => Verdict::Wrong,
        _ => Verdict::Declined,
    }
}
