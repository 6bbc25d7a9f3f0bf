//! A question in its conversation, with the figures that it could be about.

use tieout_core::program::Operator;
use tieout_lang::rank::Key;
use tieout_lang::{TimeMention, stem};

use crate::clauses::pieces;
use crate::context::{Context, Statement};
use crate::glossary::{Kind, glossary};
use crate::index::Spot;
use crate::index::words::WordId;
use crate::matching::{Match, Matcher, owner_name};
use crate::periods::{Fit, Wanted, YearFit};
use crate::question::{Cue, Mask, Question, mask_of, positions};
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
    /// How the last few questions, and the last that names an item, match its own labels: their share found there,
    /// and the item's share found in them.
    pub recalled: [(f32, f32); 2],
    pub context: Context,
    /// The words of its labels that the question does not say.
    pub unsaid: Vec<WordId>,
    /// The share of the conversation's topic that its labels have.
    pub inherits: f32,
    /// The share of the last answer's item that its labels have.
    pub echoes: f32,
    /// It is the whole company's figure for a measure that the question names without narrowing it.
    pub is_meant: bool,
    /// The most that it explains of any one piece of the question.
    pub of_piece: f32,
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
    /// The statement that the question says to look in.
    pub cited: Option<Statement>,
    /// The years of the latest earlier question that names any.
    pub earlier_years: Vec<i32>,
    /// The words for the segment, product or region that the last answer was about.
    pub topic: Vec<WordId>,
    /// The runs of known words that may each name a figure.
    pub pieces: Vec<Mask>,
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
        let past = past(index, history);
        let subject = past.first().and_then(|past| past.figures.first().copied());
        let topic = subject.map_or(Vec::new(), |id| index.part_words(id));
        let mut question = Question::new(text);
        if let Some(text) = subject.and_then(|id| with_owner(index, &question, id, &topic)) {
            question = Question::new(&text);
        }
        if let Some(text) = with_thereafter(index, &question) {
            question = Question::new(&text);
        }
        let source = if index.is_whole() { question.cue(Cue::Source) } else { 0 };
        let cited = (source != 0).then(|| Statement::named(&question.text_of(source)));
        question.ignore(owner_name(index, &question) | source);
        let wanted = Wanted::new(&question, index, &past.iter().map(|past| &past.figures[..]).collect::<Vec<_>>());
        let matcher = Matcher::new(&index.lexicon, &question).loosened(&question);
        let weights = Weights::new(index, &question, matcher.known);

        let pieces =
            pieces(&question).into_iter().map(|piece| piece & matcher.known).filter(|piece| *piece != 0).collect();
        let (links, earlier_years, known) = (Vec::new(), Vec::new(), matcher.known);
        let mut scene =
            Scene { topic, pieces, index, question, wanted, past, links, known, weights, cited, earlier_years };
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
        scene.add_contexts(&matcher, &matches);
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

    /// Whether some words are all that their piece of the question says.
    pub fn is_alone(&self, words: Mask) -> bool {
        self.pieces.iter().any(|piece| piece & words != 0 && piece & !words & !self.question.cue(Cue::Outflow) == 0)
    }

    fn inherits(&self, figure: &Figure) -> f32 {
        self.share_in(figure, &self.topic)
    }

    /// The share of some words that a figure's labels have.
    fn share_in(&self, figure: &Figure, words: &[WordId]) -> f32 {
        let labels = || Field::ALL[..4].iter().flat_map(|field| self.index.phrase(figure, *field).major());
        words.iter().filter(|word| labels().any(|own| own == **word)).count() as f32 / words.len().max(1) as f32
    }

    fn of_piece(&self, own: Mask) -> f32 {
        self.pieces.iter().map(|piece| self.share(own & piece) / self.share(*piece)).fold(0.0, f32::max)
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
        // A measure is only worked out for a question that may be about it.
        let is_wanted = named != 0
            || kinship > 0.7
            || figure.is_percent() && self.question.has(Cue::Margin)
            || own & self.question.content != 0
                && self.focus().iter().any(|id| self.figure(*id).is_percent())
                && figure.is_percent();
        // A cash flow statement lists the changes in balances under the balances' own names.
        let names_balance =
            |(measure, mask): &(usize, Mask)| glossary()[*measure].kind == Kind::Balance && own & mask != 0;
        let is_movement = self.question.measures.iter().any(names_balance)
            && self.index.says(figure, Field::Section, &["chang"])
            && !self.question.compares()
            && !self.question.says(&["flow"]);
        if self.index.is_whole() && (is_unrelated || is_movement) || figure.formula.is_some() && !is_wanted {
            return None;
        }
        let fit = self.wanted.fit(self.index, figure);
        let near_year = !matches!(fit.year, YearFit::OtherThanNamed | YearFit::LongBeforeBase | YearFit::LongAfterBase);
        let precision = if named != 0 && figure.is_main { 1.0 } else { of(Field::Item).precision };
        let bonuses = [
            (fit.is_exact(), 0.2),
            (fit.is_target, 0.3),
            (fit.is_aligned() && near_year, 0.35),
            (fit.year == YearFit::Named, 0.2),
            (figure.is_main, if named == 0 { 0.15 } else { 0.8 }),
            (figure.is_total, 0.2),
            (figure.table().is_some(), 0.3),
            (figure.formula.is_some() && named == 0 && kinship < 1.0, -0.7),
            (age.is_some(), 3.0),
        ];
        let bonus: f32 = bonuses.iter().filter(|(holds, _)| *holds).map(|(_, points)| points).sum();
        let words = 1.2 * self.share(own)
            + 0.7 * self.of_piece(own)
            + 1.2 * self.share(all)
            + self.share(loose)
            + 0.6 * self.inherits(figure);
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
            recalled: [(0.0, 0.0); 2],
            context: Context::default(),
            inherits: self.inherits(figure),
            echoes: self.focus().first().map_or(0.0, |id| {
                self.share_in(figure, &self.index.phrase(self.figure(*id), Field::Item).major().collect::<Vec<_>>())
            }),
            is_meant: figure.is_main && self.is_alone(named),
            of_piece: self.of_piece(own),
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
        let asked: Vec<&str> = history.iter().rev().take(REMEMBERED_TURNS).map(|it| it.question.as_str()).collect();
        if asked.is_empty() {
            return;
        }
        let questions: Vec<Question> = asked.iter().map(|text| Question::new(text)).collect();
        let years = |question: &Question| question.times.iter().filter_map(|time| time.year).collect::<Vec<_>>();
        self.earlier_years = questions.iter().map(years).find(|years| !years.is_empty()).unwrap_or_default();
        self.recall_question(&Question::new(&asked[..asked.len().min(3)].join(" ? ")), 0);
        if let Some(question) = questions.iter().find(|question| !question.lacks_subject()) {
            self.recall_question(question, 1);
        }
    }

    fn recall_question(&mut self, question: &Question, place: usize) {
        let matcher = Matcher::new(&self.index.lexicon, question);
        let weights = Weights::new(self.index, question, matcher.known);
        for link in &mut self.links {
            let figure = &self.index.figures[link.id];
            let found = [Field::Item, Field::Section, Field::Header, Field::Members, Field::Sentence]
                .map(|field| matcher.phrase(self.index.phrase(figure, field)));
            let words = found.iter().fold(0, |all, found| all | found.mask);
            link.recalled[place] = (weights.share(words), found[0].precision);
        }
    }
}

/// "Its operating margin", after an answer about a segment, with the segment named.
fn with_owner(index: &Index, question: &Question, subject: FigureId, topic: &[WordId]) -> Option<String> {
    let named = question.measures.iter().fold(0, |all, (_, mask)| all | mask);
    let is_plain =
        question.clauses.len() == 1 && named != 0 && question.content & !named & !question.cue(Cue::Segment) == 0;
    index.figures[subject]
        .measure
        .filter(|_| is_plain && question.has(Cue::Owner) && index.is_whole() && !topic.is_empty())?;
    let name: Vec<&str> = topic.iter().map(|word| index.lexicon.word(*word).text.as_str()).collect();
    Some(question.reworded(question.cue(Cue::Owner), &name.join(" ")))
}

/// A schedule of payments calls the years after its last one "thereafter".
fn with_thereafter(index: &Index, question: &Question) -> Option<String> {
    let follows = |time: &&TimeMention| {
        time.is_year()
            && time.span.start > 0
            && ["after", "beyond"].contains(&question.tokens[time.span.start - 1].text.as_str())
    };
    let time = question.times.iter().find(follows)?;
    let word = index.lexicon.find(&stem("thereafter"))?;
    let is_later = |figure: &&Figure| {
        [Field::Item, Field::Header].iter().any(|field| index.phrase(figure, *field).major().any(|own| own == word))
    };
    let ends_then = |figure: &Figure| {
        let beside = figure.table().into_iter().flat_map(|table| &index.tables[table]);
        beside.filter_map(|id| index.figures[*id].period.year).max() == time.year
    };
    let is_scheduled = index.figures.iter().filter(is_later).any(ends_then);
    is_scheduled.then(|| question.reworded(mask_of(time.span.start - 1..time.span.end), "thereafter"))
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

pub(crate) fn holds(calc: &Calc, part: &Calc) -> bool {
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
