//! A question in its conversation, with the figures that it could be about.

use tieout_core::program::Operator;
use tieout_lang::rank::Key;

use crate::index::Spot;
use crate::index::words::WordId;
use crate::matching::{Match, Matcher};
use crate::periods::{Fit, Wanted, YearFit};
use crate::question::{Cue, Mask, Question, positions};
use crate::{Calc, Field, Figure, FigureId, Index};

const REMEMBERED_TURNS: usize = 6;
const LINKS_ON_A_PAGE: usize = 36;
const LINKS_IN_A_REPORT: usize = 64;

/// An earlier turn: its question, and the calculation that answered it.
#[derive(Debug, Clone)]
pub struct Earlier {
    pub question: String,
    pub calc: Option<Calc>,
}

/// An earlier answer.
#[derive(Debug, Clone)]
pub(crate) struct Past {
    pub whole: Calc,
    /// The winner's value for a ranking, and otherwise the whole.
    pub calc: Calc,
    pub figures: Vec<FigureId>,
    /// A later answer has computed with it.
    pub is_used: bool,
}

/// How a figure answers to the question.
#[derive(Debug, Clone)]
pub(crate) struct Link {
    pub id: FigureId,
    pub fields: [Match; 8],
    /// The question's words in the figure's own labels or clause, and in those or anywhere around it.
    pub own: Mask,
    pub all: Mask,
    pub loose: Mask,
    /// The question's name for the figure's standard measure.
    pub named: Mask,
    pub fit: Fit,
    /// In prose: the question's words before and after the figure, the nearest counting most.
    pub before: f32,
    pub after: f32,
    /// How the earlier questions match its own labels: their share found there, and the item's share found in them.
    pub recalled: (f32, f32),
    /// The words of its labels that the question does not say.
    pub unsaid: Vec<WordId>,
    /// An untrained score, which only decides what the retriever sees.
    pub prior: f32,
}

impl Link {
    pub fn field(&self, field: Field) -> &Match {
        &self.fields[field as usize]
    }
}

pub(crate) struct Scene<'a> {
    pub index: &'a Index,
    pub question: Question,
    pub wanted: Wanted,
    /// The latest first.
    pub past: Vec<Past>,
    /// The best first, by their untrained scores.
    pub links: Vec<Link>,
    /// The question's words that the report has somewhere.
    pub known: Mask,
    weights: Weights,
}

/// How much each of a question's words says about which figure is meant.
struct Weights {
    of_word: Vec<f32>,
    total: f32,
}

impl Weights {
    fn new(index: &Index, question: &Question, known: Mask) -> Weights {
        let weight = |at: usize| {
            let word = index.lexicon.find(&question.tokens[at].stem);
            let rarity = word.map_or(0.7, |word| index.lexicon.word(word).rarity);
            let has = |mask: Mask| mask >> at & 1 == 1;
            match () {
                _ if has(question.content) => rarity,
                _ if has(question.timely) && index.is_whole() => 0.05,
                _ if has(question.timely | question.cue(Cue::Total) | question.cue(Cue::Mean)) => rarity * 0.5,
                _ => rarity * 0.2,
            }
        };
        let of_word: Vec<f32> = (0..question.tokens.len()).map(weight).collect();
        let named = question.measures.iter().fold(0, |all, (_, mask)| all | mask);
        Weights { total: positions(known | named).map(|at| of_word[at]).sum::<f32>() + 0.3, of_word }
    }

    fn share(&self, mask: Mask) -> f32 {
        positions(mask).map(|at| self.of_word[at]).sum::<f32>() / self.total
    }
}

impl<'a> Scene<'a> {
    /// Figures for which `visible` is false are left out.
    pub fn new(index: &'a Index, text: &str, history: &[Earlier], visible: &dyn Fn(FigureId) -> bool) -> Scene<'a> {
        let question = Question::new(text);
        let past = past(index, history);
        let wanted = Wanted::new(&question, index, &past.iter().map(|past| &past.figures[..]).collect::<Vec<_>>());
        let matcher = Matcher::new(&index.lexicon, &question).loosened(&question);
        let weights = Weights::new(index, &question, matcher.known);
        let mut scene = Scene { index, question, wanted, past, links: Vec::new(), known: matcher.known, weights };
        let matches: Vec<Match> = index.lexicon.phrases.iter().map(|phrase| matcher.phrase(phrase)).collect();
        let figures = (0..index.figures.len()).filter(|id| visible(*id));
        let mut ranked: Vec<(f32, FigureId)> =
            figures.filter_map(|id| Some((scene.prior(id, &matches)?, id))).collect();
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        ranked.truncate(if index.is_whole() { LINKS_IN_A_REPORT } else { LINKS_ON_A_PAGE });
        // The figures that the best ones would be compared with.
        for at in 0..ranked.len().min(12) {
            let (prior, id) = ranked[at];
            for other in [index.year_before(id), index.preceding(id)].into_iter().flatten() {
                if visible(other) && ranked.iter().all(|(_, known)| *known != other) {
                    ranked.push((prior - 1.0, other));
                }
            }
        }
        scene.links = ranked.into_iter().map(|(prior, id)| scene.link(id, prior, &matcher, &matches)).collect();
        scene.recall(history);
        scene
    }

    pub fn figure(&self, id: FigureId) -> &'a Figure {
        &self.index.figures[id]
    }

    pub fn link_of(&self, id: FigureId) -> Option<&Link> {
        self.links.iter().find(|link| link.id == id)
    }

    /// The share of the question that these words are.
    pub fn share(&self, mask: Mask) -> f32 {
        self.weights.share(mask)
    }

    pub fn weight(&self, at: usize) -> f32 {
        self.weights.of_word[at]
    }

    /// The figures of the last answer.
    pub fn focus(&self) -> &[FigureId] {
        self.past.first().map_or(&[], |past| &past.figures)
    }

    /// How many answers ago a figure was last used.
    pub fn age(&self, id: FigureId) -> Option<usize> {
        self.past.iter().position(|past| past.figures.contains(&id))
    }

    fn named(&self, figure: &Figure) -> Mask {
        let named = self.question.measures.iter().find(|(measure, _)| Some(*measure) == figure.measure);
        named.map_or(0, |(_, mask)| *mask)
    }

    /// `None` for a figure of a whole report that has nothing to do with the question.
    fn prior(&self, id: FigureId, matches: &[Match]) -> Option<f32> {
        let figure = self.figure(id);
        let of = |field: Field| &matches[figure.field(field)];
        let named = self.named(figure);
        let own =
            named | of(Field::Item).mask | of(Field::Section).mask | of(Field::Header).mask | of(Field::Members).mask;
        let all = own | of(Field::Title).mask | of(Field::Tag).mask | of(Field::Sentence).mask | of(Field::Entity).mask;
        let loose = (of(Field::Item).loose | of(Field::Header).loose) & !all;
        let kinship = self.focus().iter().map(|other| self.kinship(figure, self.figure(*other))).fold(0.0, f32::max);
        let age = self.age(id);
        let is_unrelated = (all | loose) & !self.question.timely == 0 && kinship == 0.0 && age.is_none();
        if self.index.is_whole() && is_unrelated {
            return None;
        }
        let fit = self.wanted.fit(self.index, figure);
        let near_year = !matches!(fit.year, YearFit::OtherThanNamed | YearFit::LongBeforeBase | YearFit::LongAfterBase);
        let precision = if named != 0 && figure.is_main { 1.0 } else { of(Field::Item).precision };
        let bonuses = [
            (fit.is_exact(), 0.35),
            (fit.is_aligned() && near_year, 0.35),
            (fit.year == YearFit::Named, 0.2),
            (figure.is_main, if named == 0 { 0.15 } else { 0.8 }),
            (figure.is_total, 0.2),
            (figure.table().is_some(), 0.3),
            (figure.formula.is_some() && named == 0 && kinship < 1.0, -0.7),
            (age.is_some(), 3.0),
        ];
        let bonus: f32 = bonuses.iter().filter(|(holds, _)| *holds).map(|(_, points)| points).sum();
        let words = 1.6 * self.share(own) + 1.2 * self.share(all) + self.share(loose);
        Some(words + precision + 0.3 * of(Field::Header).precision + kinship + bonus)
    }

    fn kinship(&self, figure: &Figure, earlier: &Figure) -> f32 {
        let same_measure = figure.measure.is_some() && figure.measure == earlier.measure;
        match () {
            _ if figure.line == earlier.line => 1.4,
            _ if figure.is_same_thing(earlier) => 1.1,
            _ if same_measure || figure.field(Field::Item) == earlier.field(Field::Item) => 0.8,
            _ if figure.is_beside(earlier) => 0.4,
            _ => 0.0,
        }
    }

    fn link(&self, id: FigureId, prior: f32, matcher: &Matcher, matches: &[Match]) -> Link {
        let figure = self.figure(id);
        let fields = figure.fields.map(|phrase| matches[phrase]);
        let named = self.named(figure);
        let mut own = fields[..4].iter().fold(named, |own, found| own | found.mask);
        let (mut before, mut after) = (0.0, 0.0);
        if let Spot::Prose { word, clause, .. } = &figure.spot {
            let uses = &self.index.phrase(figure, Field::Sentence).uses;
            own |= matcher.words_of(&uses[clause.clone()]).mask;
            before = self.nearness(matcher, uses[..*word].iter().rev().map(|used| used.word), 0.88);
            after = self.nearness(matcher, uses[*word..].iter().map(|used| used.word), 0.75);
        }
        let labels = Field::ALL[..3].iter().flat_map(|field| self.index.phrase(figure, *field).major());
        Link {
            id,
            own,
            all: fields.iter().fold(own, |all, found| all | found.mask),
            loose: fields[..7].iter().fold(0, |loose, found| loose | found.loose),
            fit: self.wanted.fit(self.index, figure),
            unsaid: labels.filter(|word| matcher.same(*word) == 0).take(6).collect(),
            recalled: (0.0, 0.0),
            fields,
            named,
            before,
            after,
            prior,
        }
    }

    fn nearness(&self, matcher: &Matcher, words: impl Iterator<Item = WordId>, decay: f32) -> f32 {
        let (mut seen, mut sum, mut weight) = (0, 0.0, 1.0);
        for word in words.take(24) {
            sum += weight * self.share(matcher.same(word) & !seen);
            seen |= matcher.same(word);
            weight *= decay;
        }
        sum
    }

    /// Matches the links with the last few questions, which name what a follow-up leaves out.
    fn recall(&mut self, history: &[Earlier]) {
        if history.is_empty() {
            return;
        }
        let asked: Vec<&str> = history.iter().rev().take(3).map(|earlier| earlier.question.as_str()).collect();
        let question = Question::new(&asked.join(" ? "));
        let matcher = Matcher::new(&self.index.lexicon, &question);
        let weights = Weights::new(self.index, &question, matcher.known);
        for link in &mut self.links {
            let figure = &self.index.figures[link.id];
            let found = [Field::Item, Field::Section, Field::Header, Field::Members, Field::Sentence]
                .map(|field| matcher.phrase(self.index.phrase(figure, field)));
            link.recalled = (weights.share(found.iter().fold(0, |all, found| all | found.mask)), found[0].precision);
        }
    }
}

fn past(index: &Index, history: &[Earlier]) -> Vec<Past> {
    let mut past: Vec<Past> = Vec::new();
    for whole in history.iter().rev().filter_map(|earlier| earlier.calc.as_ref()).take(REMEMBERED_TURNS) {
        let calc = whole.winner(index).map_or(whole, |(_, winner)| winner).clone();
        let is_used = past.iter().any(|later| later.calc != calc && holds(&later.calc, &calc));
        past.push(Past { whole: whole.clone(), figures: calc.figures(), calc, is_used });
    }
    past
}

fn holds(calc: &Calc, part: &Calc) -> bool {
    let is_its_change = || match (calc, part) {
        (Calc::Growth(from, to), Calc::Arithmetic(Operator::Subtract, left, right)) => (to, from) == (left, right),
        _ => false,
    };
    calc == part || is_its_change() || calc.parts().into_iter().any(|inner| holds(inner, part))
}

/// The kind of a calculation's last step.
pub(crate) fn shape(calc: &Calc) -> Key {
    Key::of(match calc {
        Calc::Figure(_) => "figure",
        Calc::Number(_) => "number",
        Calc::Size(inner) => return shape(inner),
        Calc::Scaled(..) => "scaled",
        Calc::Arithmetic(Operator::Divide, left, right) | Calc::Share(left, right) => match (&**left, &**right) {
            (Calc::Arithmetic(Operator::Subtract, _, from), _) if from == right => "growth",
            (_, Calc::Number(_)) => "per number",
            _ => "quotient",
        },
        Calc::Arithmetic(Operator::Subtract, _, right) if matches!(**right, Calc::Number(_)) => "less number",
        Calc::Arithmetic(operator, ..) => operator.in_words(),
        Calc::Growth(..) | Calc::Compound(..) => "growth",
        Calc::Mean(_) => "per number",
        Calc::Extreme(..) => "extreme",
        Calc::Greater(..) => "greater",
        Calc::Series(_) => "series",
        Calc::Best(..) => "best",
    })
}

/// The number of thresholds that a value reaches.
pub(crate) fn bucket(value: f32, thresholds: &[f32]) -> usize {
    thresholds.iter().take_while(|threshold| value >= **threshold).count()
}
