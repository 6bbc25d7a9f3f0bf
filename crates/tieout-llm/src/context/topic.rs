//! What a conversation is about, and how near a text comes to that.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tieout_lang::{Measure, Vector, is_stop_word, measures, stem, synonyms, tokens, words};

/// How much less each earlier question counts.
const FADING: f32 = 0.6;
const MOST_QUESTIONS: usize = 6;
const MOST_TERMS: usize = 150;
const SYNONYM_WEIGHT: f32 = 0.4;
/// Most figures of a report share their period, so its words say little about which is meant.
const PERIOD_WEIGHT: f32 = 0.3;
const PERIOD_STEMS: [&str; 6] = ["fiscal", "fy", "year", "quarter", "end", "q"];
/// A word matches at least this well if it is the same, inflected or slightly misspelled.
const SPELLED_ALIKE: f32 = 0.8;

struct Term {
    word: String,
    stem: String,
    /// The stems of single words for the same thing.
    synonyms: &'static [String],
    vector: Option<Vector>,
    weight: f32,
}

impl Term {
    fn strength(&self, word: &str, stem: &str, vector: Option<&Vector>) -> f32 {
        let could_be_typo =
            word.len() > 4 && word.len().abs_diff(self.word.len()) < 2 && word.starts_with(char::is_alphabetic);
        if stem == self.stem {
            1.0
        } else if could_be_typo
            && word.as_bytes()[0] == self.word.as_bytes()[0]
            && strsim::osa_distance(word, &self.word) == 1
        {
            SPELLED_ALIKE
        } else if self.synonyms.iter().any(|other| other == stem) {
            0.7
        } else {
            let likeness = vector.zip(self.vector.as_ref()).map_or(0.0, |(a, b)| a.likeness(b));
            if likeness > 0.6 { likeness * 0.6 } else { 0.0 }
        }
    }
}

/// The terms that a word matches, with how well.
type Matches = Rc<[(usize, f32)]>;

pub struct Topic {
    terms: Vec<Term>,
    /// The standard measures that the questions name.
    pub measures: Vec<&'static Measure>,
    /// Short words in capitals, such as US.
    capitals: Vec<String>,
    seen: RefCell<FxHashMap<String, Matches>>,
}

/// How a text stands to a topic.
#[derive(Debug, Clone, Copy, Default)]
pub struct Nearness {
    pub score: f32,
    /// Whether the questions spell most of its label, or a word that few other labels have.
    pub is_named: bool,
}

impl Topic {
    /// `questions` has the latest first.
    pub fn new<'a>(questions: impl Iterator<Item = &'a str>) -> Topic {
        let mut topic =
            Topic { terms: Vec::new(), measures: Vec::new(), capitals: Vec::new(), seen: RefCell::default() };
        for (age, question) in (0..).zip(questions.take(MOST_QUESTIONS)) {
            let weight = FADING.powi(age.min(3));
            let stems = stems(question);
            topic.add(question, weight);
            let capitals = tokens(question).into_iter().filter(|word| word.upper && (2..=4).contains(&word.text.len()));
            topic.capitals.extend(capitals.map(|word| word.text));
            for phrase in (1..=3).flat_map(|length| stems.windows(length)) {
                let others = synonyms(&phrase.join(" ")).iter().filter(|other| phrase.len() > 1 || other.contains(' '));
                others.for_each(|other| topic.add(other, weight * SYNONYM_WEIGHT));
            }
            let is_said = |phrase: &&str| {
                let phrase = self::stems(phrase);
                !phrase.is_empty() && stems.windows(phrase.len()).any(|said| said == phrase)
            };
            measures()
                .iter()
                .filter(|m| m.phrases.iter().chain([&m.name]).any(is_said))
                .for_each(|m| topic.add_measure(m, weight));
        }
        topic
    }

    fn add(&mut self, text: &str, weight: f32) {
        for word in words(text).into_iter().filter(|word| !is_stop_word(word)) {
            let stem = stem(&word);
            let is_period = PERIOD_STEMS.contains(&stem.as_str()) || word.len() == 4 && word.parse::<u16>().is_ok();
            let weight = if is_period { weight * PERIOD_WEIGHT } else { weight };
            let is_implied = |term: &Term| term.weight > 2.0 * weight && term.synonyms.contains(&stem);
            if let Some(known) = self.terms.iter_mut().find(|term| term.stem == stem) {
                known.weight = known.weight.max(weight);
            } else if self.terms.len() < MOST_TERMS && !self.terms.iter().any(is_implied) {
                self.terms.push(Term { vector: Vector::of(&word), synonyms: synonyms(&stem), word, stem, weight });
            }
        }
    }

    /// Whether a question has this name in capitals, or its initials.
    pub fn abbreviates(&self, name: &str) -> bool {
        let initials = || {
            words(name)
                .iter()
                .filter(|word| !is_stop_word(word))
                .flat_map(|word| word.chars().next())
                .collect::<String>()
        };
        self.capitals.iter().any(|capitals| name.eq_ignore_ascii_case(capitals) || initials() == *capitals)
    }

    /// A measure that the source does not state is found through the parts of its formula.
    fn add_measure(&mut self, measure: &'static Measure, weight: f32) {
        if self.measures.iter().all(|known| known.name != measure.name) {
            self.measures.push(measure);
            self.add(measure.name, weight * SYNONYM_WEIGHT);
            super::glossary::parts(measure).into_iter().for_each(|part| self.add_measure(part, weight));
        }
    }

    fn matches(&self, word: &str) -> Matches {
        if let Some(matches) = self.seen.borrow().get(word) {
            return matches.clone();
        }
        let (stem, vector) = (stem(word), Vector::of(word));
        let strengths = self.terms.iter().map(|term| term.strength(word, &stem, vector.as_ref())).enumerate();
        let matches: Matches = strengths.filter(|(_, strength)| *strength > 0.0).collect();
        self.seen.borrow_mut().insert(word.into(), matches.clone());
        matches
    }

    /// The nearness of each text, given as its label and the words around it. Rare words count for more.
    pub fn nearness<L: AsRef<str>, A: AsRef<str>>(&self, texts: impl IntoIterator<Item = (L, A)>) -> Vec<Nearness> {
        let found: Vec<Found> =
            texts.into_iter().map(|(label, around)| self.find(label.as_ref(), around.as_ref())).collect();
        let mut counts = vec![0.0f32; self.terms.len()];
        found.iter().flat_map(|found| &found.terms).for_each(|(term, strength)| counts[*term] += strength);
        let rarity = |term: usize| (1.0 + found.len() as f32 / (counts[term] + 0.5)).ln();
        let nearness = |found: &Found| {
            let sum: f32 =
                found.terms.iter().map(|(term, strength)| self.terms[*term].weight * strength * rarity(*term)).sum();
            let is_telling = |(term, strength): &(usize, f32)| {
                *strength >= SPELLED_ALIKE && counts[*term] <= 6.0 && self.terms[*term].word.len() > 2
            };
            Nearness {
                score: sum * (1.0 + found.covered),
                is_named: found.covered > 0.5 || found.terms.iter().any(is_telling),
            }
        };
        found.iter().map(nearness).collect()
    }

    fn find(&self, label: &str, around: &str) -> Found {
        let mut terms: Vec<(usize, f32)> = Vec::new();
        let (mut count, mut covered) = (0.0f32, 0.0);
        for (text, is_label) in [(label, true), (around, false)] {
            for word in words(text).iter().filter(|word| !is_stop_word(word)) {
                let matches = self.matches(word);
                if is_label {
                    count += 1.0;
                    covered += matches.iter().map(|(_, strength)| *strength).fold(0.0, f32::max);
                }
                for &(term, strength) in matches.iter() {
                    let strength = if is_label { strength } else { strength * 0.6 };
                    match terms.iter_mut().find(|(known, _)| *known == term) {
                        Some((_, best)) => *best = best.max(strength),
                        None => terms.push((term, strength)),
                    }
                }
            }
        }
        Found { terms, covered: covered / count.max(1.0) }
    }
}

struct Found {
    terms: Vec<(usize, f32)>,
    /// The share of the label's words that match.
    covered: f32,
}

fn stems(text: &str) -> Vec<String> {
    tokens(text).into_iter().filter(|token| !token.is_sign()).map(|token| token.stem).collect()
}

/// Positions, best first. Equals keep their order.
pub fn ranked(scores: impl IntoIterator<Item = f32>) -> Vec<usize> {
    let mut order: Vec<(usize, f32)> = scores.into_iter().enumerate().collect();
    order.sort_by(|a, b| b.1.total_cmp(&a.1));
    order.into_iter().map(|(position, _)| position).collect()
}

/// A header or a tag as plain words.
pub fn spaced(name: &str) -> String {
    tieout_lang::header_tokens(name).into_iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
}
