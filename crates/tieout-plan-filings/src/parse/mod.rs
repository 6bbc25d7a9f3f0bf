//! Reads a question as a chain of steps, each an edit of an earlier reading or a new one that borrows from it.

mod aggregates;
mod answer;
mod arithmetic;
mod axis;
mod classes;
mod clause;
mod combine;
mod conditions;
mod context;
mod descriptions;
mod ellipsis;
mod measures;
mod named;
mod neighbours;
mod operands;
mod periods;
mod phrases;
mod pronouns;
mod ranking;
mod recall;
mod senses;
mod sentences;
mod show;
mod sides;
mod subjects;
mod thresholds;
mod variations;
mod wants;

use tieout_lang::Token;
use tieout_lang::rank::Key;

use crate::choice::Chooser;
use crate::link::{Item, Mention, Role, Sense};
use crate::period::Period;
use crate::reading::{Axis, Filter, Quantity, Reading, Show};
use crate::store::Store;
use clause::Clause;
pub use recall::Members;
pub use sentences::sentences;
use wants::Wants;

/// Symbols that may be left over without changing what a question means.
pub const HARMLESS: &str = "and|or|of|by|with|as|comma|own|dash|to|from|what|which|who|how-much|list|take|amounts|companies|company|\
    it|they|group|that|both|each|any|all|whole|again|keep|back|question|sort|years|quarters|end|other|than|amount|restated|\
    everywhere|span|add|adjust|threshold|based|between|when|net|whether|previous|original|reports|latest|ratio|share|swap|calendar|\
    numerator|denominator|included";

/// Symbols for what filings cannot answer.
pub const BEYOND: &str = "beyond|opinion|future|why|mutate";

/// A step of an earlier question, or an earlier step of this one.
#[derive(Debug, Clone)]
pub struct Past {
    pub reading: Reading,
    pub turn: usize,
}

#[derive(Debug, Default)]
pub struct Parsed {
    /// A reading for each step; the last is the answer. Empty if some step made no sense.
    pub steps: Vec<Reading>,
    pub unexplained: Vec<Item>,
    /// Words with a sense that the reading does without.
    pub skipped: Vec<Item>,
    /// The symbols that were left over, but seldom matter.
    pub idle: Vec<&'static str>,
    /// The symbols of each sentence once its phrases were joined, and the kind of reading that it started from.
    pub shapes: Vec<(Vec<&'static str>, &'static str)>,
    pub notes: Vec<String>,
}

/// A question, and what all its readings start from.
pub struct Question<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub sentences: Vec<Vec<Mention>>,
    pub history: &'a [Past],
    pub turn: usize,
    /// The earlier turns that had one of its unknown words, in some form.
    pub echoed: Vec<usize>,
    pub members: Members,
}

struct Parser<'a> {
    store: &'a Store,
    chooser: &'a mut Chooser,
    history: Vec<Past>,
    turn: usize,
    question: &'a Question<'a>,
    notes: Vec<String>,
}

pub fn parse(store: &Store, question: &Question, chooser: &mut Chooser) -> Parsed {
    let Question { tokens, sentences, turn, .. } = question;
    let (history, turn) = (question.history.to_vec(), *turn);
    let mut parser = Parser { store, chooser, history, turn, question, notes: Vec::new() };
    let (mut parsed, mut is_whole, mut carried) = (Parsed::default(), true, Vec::new());
    let mut has_dropped = false;
    for (number, sentence) in sentences.iter().enumerate() {
        parser.chooser.sentence = parsed.shapes.len();
        let is_last = number + 1 == sentences.len();
        if sentences.len() > 1 && parser.is_aside(sentence, is_last) {
            parsed
                .skipped
                .extend(sentence.iter().map(|mention| mention.senses[0].0.clone()).filter(|item| !item.is("_|?")));
            continue;
        }
        let (mut clause, skipped) = senses::clause(sentence, tokens, parser.chooser);
        parsed.skipped.extend(skipped);
        clause.items.splice(0..0, std::mem::take(&mut carried));
        parsed.unexplained.extend(clause.take_where(|item| item.is("?") || item.is(BEYOND)));
        let base = parser.join_phrases(&mut clause);
        parsed.shapes.push((clause.items.iter().map(|item| item.symbol).collect(), base.shape()));
        // Once something was left out, "the rest" are those that were kept.
        if has_dropped {
            clause.merge("rest", "", |_| Some(Item::cue("they")));
        }
        has_dropped |= clause.has("drop") || clause.items.iter().any(|item| item.role == Role::Dropped);
        if !is_last && clause.has("back|again") && clause.items.iter().all(|item| item.is(HARMLESS)) {
            carried.push(Item::cue("again"));
        }
        // "Keep that cutoff" and "using those margins" only confirm what there is.
        let is_idle =
            !is_last && clause.has("keep") && clause.items.iter().all(|item| item.is("keep|that|again|threshold"));
        match if is_idle { Some(base) } else { parser.step(&mut clause, &base) } {
            Some(reading) => {
                parser.history.push(Past { reading: reading.clone(), turn });
                parsed.steps.push(reading);
            }
            None => is_whole = false,
        }
        parsed.idle.extend(clause.take(HARMLESS).iter().map(|item| item.symbol));
        parsed.unexplained.extend(clause.items);
    }
    if !is_whole || !parsed.steps.last().is_some_and(is_answer) {
        parsed.steps.clear();
    }
    Parsed { notes: parser.notes, ..parsed }
}

/// Whether a reading asks something, and asks it soundly.
fn is_answer(reading: &Reading) -> bool {
    fn is_pinned(quantity: &Quantity) -> bool {
        match quantity {
            Quantity::At(..) => true,
            Quantity::Of(reading) => !reading.periods.is_empty(),
            other => other.parts().into_iter().any(is_pinned),
        }
    }
    let moves = reading.change.is_some() || reading.over.is_some() || reading.axis == Axis::Periods;
    let only_names = reading.axis == Axis::Companies
        && reading.show == Show::Labels
        && matches!(reading.companies.as_slice(), [Filter::Named(_)]);
    !(only_names || moves && reading.measure.as_ref().is_some_and(is_pinned))
}

impl Parser<'_> {
    /// Whether a sentence only gives a reason for asking, or the form that the answer should have.
    fn is_aside(&mut self, sentence: &[Mention], is_last: bool) -> bool {
        let has = |symbols: &str| sentence.iter().any(|mention| mention.is(symbols));
        let is_named = sentence.iter().any(|mention| mention.guess.class == "name");
        if has("C|K|L|T|H") || is_named || is_last && has(BEYOND) {
            return false;
        }
        let is_reason = self.question.tokens[sentence[0].span.start].text == "i"
            && sentence.iter().filter(|mention| mention.is("Q|N|deficit")).count() < 2;
        let is_empty =
            (is_reason || sentence.iter().all(|mention| mention.is("_|?|and|comma|dash|of|as|by|with"))) && !is_last;
        let taken = self.chooser.whether("aside", is_empty, if has("Q|N") { 4.0 } else { 2.5 });
        let symbols = sentence.iter().map(|mention| Key::of(mention.symbol()));
        self.chooser.describe(symbols.chain([Key::of("last").and(is_last)]).filter(|_| taken));
        taken
    }

    /// Joins the clause's phrases, and gives the reading that it starts from.
    fn join_phrases(&mut self, clause: &mut Clause) -> Reading {
        clause.join_times(self.chooser);
        clause.join_references();
        self.join_people(clause);
        clause.join_subjects();
        let current = self.history.last().and_then(|past| past.reading.period()).unwrap_or(Period::year(0));
        self.join_descriptions(clause);
        self.compose_groups(clause);
        self.recall_measures(clause);
        clause.join_terms(current, self.chooser);
        clause.join_conditions();
        clause.join_ranks();
        clause.mark_roles();
        let base = self.pooled_before(clause).unwrap_or_else(|| self.base(clause));
        let base = self.recall_turn(clause, base);
        self.spell_out(clause, &base);
        base
    }

    fn base(&mut self, clause: &mut Clause) -> Reading {
        let is_operand = combine::has_operation(clause) && !clause.has("back");
        if let Some(at) = clause.position("B").filter(|_| !is_operand)
            && let Sense::Turn(turn) = clause.items[at].sense
            && let Some(reading) = self.reading_of_turn(turn)
        {
            clause.items[at] = Item::cue("back");
            return reading;
        }
        if let Some(Sense::Recalled(step, _)) =
            clause.all("they").map(|item| &item.sense).find(|sense| **sense != Sense::Cue)
            && !is_operand
        {
            return self.history[*step].reading.clone();
        }
        let mentioned = clause.position("back").and_then(|at| self.turn_about(clause, at));
        mentioned.or_else(|| self.history.last().map(|past| past.reading.clone())).unwrap_or_default()
    }

    fn step(&mut self, clause: &mut Clause, base: &Reading) -> Option<Reading> {
        let weight = aggregates::take_weight(clause);
        let reading =
            if combine::has_operation(clause) { self.combine(clause, base) } else { self.simple(clause, base, None) }?;
        match weight {
            Some(weight) => self.weighted(reading, &weight),
            None => Some(reading),
        }
    }

    /// A step with no arithmetic between readings. It edits `base`, or asks anew with what `base` was about.
    fn simple(&mut self, clause: &mut Clause, base: &Reading, as_edit: Option<bool>) -> Option<Reading> {
        let mut wants = Wants::of(clause);
        wants.is_edit = *base != Reading::default()
            && as_edit.unwrap_or_else(|| {
                let (usual, cost) = wants.looks_like_edit(clause);
                self.chooser.whether("edit", usual, cost)
            });
        let mut reading = self.start(clause, base, &wants);
        self.recall_group(clause, &mut reading, &wants, as_edit.is_some());
        if as_edit.is_none() {
            self.recall_figure(clause, &mut reading, &wants);
        }
        reading.coded = clause.took("coded") || reading.coded && wants.is_edit;
        self.version(clause, &mut reading);
        self.subjects(clause, &mut reading, &wants)?;
        let term = self.measure(clause, &mut reading, &wants)?;
        self.settle_change(clause, &mut reading, &wants, &term);
        self.periods(clause, &mut reading, &wants, &term)?;
        self.thresholds(clause, &mut reading)?;
        self.answer(clause, &mut reading, &wants, &term)?;
        if as_edit.is_none() {
            self.vary(&mut reading, &wants);
        }
        Some(reading)
    }
}

impl Reading {
    /// Its kind of answer in a word, for the ranker.
    pub fn shape(&self) -> &'static str {
        match (&self.show, &self.axis) {
            _ if *self == Reading::default() => "nothing",
            (Show::Count, _) => "count",
            (Show::Any | Show::All | Show::Whether(..), _) => "truth",
            (Show::Attribute(_) | Show::People(_), _) => "attribute",
            (_, Axis::Periods) => "periods",
            (_, Axis::Groups(_)) => "groups",
            (_, Axis::Options(_)) => "options",
            _ if self.is_derived() => "derived",
            _ if self.pool.is_some() => "pooled",
            _ if matches!(self.companies.last(), Some(Filter::Top(..))) => "ranked",
            (Show::Labels, _) => "list",
            _ if matches!(self.companies.as_slice(), [Filter::Named(named)] if named.len() == 1)
                || self.companies.is_empty() =>
            {
                "value"
            }
            _ => "values",
        }
    }
}
