//! Matches a question's words with the phrases of a report.

use tieout_lang::{Token, Vector, is_known_word, stem};

use crate::Index;
use crate::index::words::{Lexicon, Phrase, Use, Word, WordId, plain_words};
use crate::question::{Cue, Mask, Question, mask_of, positions};

/// Words whose vectors are this close may mean the same.
const LEAST_LIKENESS: f32 = 0.62;
/// Up to this, likeness is chance.
const UNRELATED: f32 = 0.25;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Match {
    /// The question's words that the phrase has, or has a synonym of.
    pub mask: Mask,
    /// Those that it has themselves.
    pub literal: Mask,
    /// Those that it has only a like word for.
    pub loose: Mask,
    /// The share of the phrase that the question says, with rare words counting most.
    pub precision: f32,
    /// How many of its words the question does not say.
    pub unsaid: u8,
    /// How many of its words follow each other in the question too.
    pub in_sequence: u8,
}

pub(crate) struct Matcher<'a> {
    lexicon: &'a Lexicon,
    /// For each word of the report, the question's words that are the same, and those that are like it.
    same: Vec<Mask>,
    like: Vec<Mask>,
    /// Of the same, those that are not synonyms.
    literal: Vec<Mask>,
    /// The meanings of the question's content words, by position.
    meanings: Vec<(usize, Vector)>,
    /// Synonyms of several words, which a phrase must have together.
    phrases: Vec<(Vec<WordId>, Mask)>,
    initials: Vec<(String, Mask)>,
    words: Mask,
    /// The question's words that the report has somewhere.
    pub known: Mask,
}

impl<'a> Matcher<'a> {
    pub fn new(lexicon: &'a Lexicon, question: &Question) -> Matcher<'a> {
        let nothing = vec![0; lexicon.words.len()];
        let (phrases, initials, meanings) = Default::default();
        let mut matcher = Matcher {
            lexicon,
            same: nothing.clone(),
            like: nothing.clone(),
            literal: nothing,
            meanings,
            phrases,
            initials,
            words: question.words,
            known: 0,
        };
        // "A year before" does not ask for income before taxes.
        let relative = [Cue::Back, Cue::Forward, Cue::Now].iter().fold(0, |all, cue| all | question.cue(*cue));
        for at in positions(question.words & if question.content == 0 { !relative } else { Mask::MAX }) {
            let token = &question.tokens[at];
            match lexicon.find(&token.stem) {
                Some(word) => {
                    matcher.equate(word, 1 << at);
                    matcher.literal[word as usize] |= 1 << at;
                }
                None if (3..=5).contains(&token.text.len()) && !is_known_word(&token.text) => {
                    matcher.initials.push((token.text.clone(), 1 << at));
                }
                None => {}
            }
        }
        for (stems, mask) in &question.synonyms {
            match stems.iter().map(|stem| lexicon.find(stem)).collect::<Option<Vec<_>>>() {
                Some(words) if words.len() == 1 => matcher.equate(words[0], *mask),
                Some(words) => matcher.phrases.push((words, *mask)),
                None => {}
            }
        }
        matcher
    }

    /// Also matches slips of spelling, words run together, and like words.
    pub fn loosened(mut self, question: &Question) -> Matcher<'a> {
        let lexicon = self.lexicon;
        for at in positions(question.content) {
            let token = &question.tokens[at];
            if token.text.len() < 4 || !token.is_word() {
                continue;
            }
            let find = |part: &str| lexicon.find(&stem(part));
            let mut splits = (3..token.text.len() - 2).filter_map(|at| token.text.split_at_checked(at));
            if !is_known_word(&token.text)
                && let Some((head, tail)) = splits.find_map(|(head, tail)| find(head).zip(find(tail)))
            {
                self.phrases.push((vec![head, tail], 1 << at));
            }
            let vector = Vector::of(&token.text);
            let may_be_slip = self.known >> at & 1 == 0 && vector.is_none();
            for (id, (word, other)) in lexicon.words.iter().zip(lexicon.vectors()).enumerate() {
                if may_be_slip && is_slip(token, word) || other.is_none() && is_run_together(token, word) {
                    self.equate(id as WordId, 1 << at);
                } else if vector.as_ref().zip(other.as_ref()).is_some_and(|(a, b)| a.likeness(b) > LEAST_LIKENESS) {
                    self.like[id] |= 1 << at;
                }
            }
            self.meanings.extend(vector.map(|vector| (at, vector)));
        }
        self
    }

    /// For each of some words of the question, how near in meaning it comes to any of these, from 0 to 1.
    pub fn closeness(&self, asked: Mask, words: &[WordId]) -> impl Iterator<Item = (usize, f32)> {
        let vectors = || words.iter().filter_map(|word| self.lexicon.vectors()[*word as usize].as_ref());
        self.meanings.iter().filter(move |(at, _)| asked >> at & 1 == 1).map(move |(at, meaning)| {
            let best = vectors().map(|vector| vector.likeness(meaning)).fold(UNRELATED, f32::max);
            (*at, (best - UNRELATED) / (1.0 - UNRELATED))
        })
    }

    fn equate(&mut self, word: WordId, mask: Mask) {
        self.same[word as usize] |= mask;
        self.known |= mask;
    }

    pub fn same(&self, word: WordId) -> Mask {
        self.same[word as usize]
    }

    pub fn phrase(&self, phrase: &Phrase) -> Match {
        let found = self.words_of(&phrase.uses);
        if found.mask == 0 && phrase.uses.len() < 8 {
            let initials = || phrase.major().filter_map(|word| self.lexicon.word(word).text.chars().next());
            if let Some((_, mask)) = self.initials.iter().find(|(short, _)| initials().eq(short.chars())) {
                return Match { mask: *mask, literal: *mask, precision: 1.0, ..Match::default() };
            }
        }
        found
    }

    pub fn words_of(&self, uses: &[Use]) -> Match {
        let mut found = Match::default();
        let mut through_synonym: &[WordId] = &[];
        for (words, mask) in &self.phrases {
            if words.iter().all(|word| uses.iter().any(|used| used.word == *word)) {
                found.mask |= mask;
                through_synonym = words;
            }
        }
        let (mut said, mut total, mut expected) = (0.0, 0.0, 0);
        for used in uses {
            let (same, like) = (self.same[used.word as usize], self.like[used.word as usize]);
            let weight = self.lexicon.word(used.word).rarity * if used.minor { 0.05 } else { 1.0 };
            total += weight;
            if same != 0 || through_synonym.contains(&used.word) {
                said += weight;
            } else {
                said += if like == 0 { 0.0 } else { weight / 2.0 };
                found.unsaid = found.unsaid.saturating_add(u8::from(!used.minor));
            }
            found.in_sequence = found.in_sequence.saturating_add(u8::from(same & expected != 0));
            // Adding carries a bit over the stop words to the question's next word.
            expected = if same == 0 { 0 } else { (!self.words).wrapping_add(same << 1) & self.words };
            found.mask |= same;
            found.literal |= self.literal[used.word as usize];
            found.loose |= like;
        }
        found.precision = if total > 0.2 { said / total } else { 0.0 };
        found
    }
}

fn is_slip(token: &Token, word: &Word) -> bool {
    let (a, b) = (&token.text, &word.text);
    a.len() > 4 && a.len().abs_diff(b.len()) < 2 && a.as_bytes()[0] == b.as_bytes()[0] && strsim::osa_distance(a, b) < 2
}

fn is_run_together(token: &Token, word: &Word) -> bool {
    let is_tail = word.text.ends_with(&token.text) && !word.text.starts_with("non");
    word.text.len() > token.text.len() + 2 && (word.text.starts_with(&token.text) || is_tail)
}

/// The words that only name the company of a lone report, and so say nothing about which figure is meant.
pub(crate) fn owner_name(index: &Index, question: &Question) -> Mask {
    const FORMS: [&str; 9] = ["inc", "com", "corp", "corporation", "co", "company", "plc", "ltd", "group"];
    let [report] = &index.reports[..] else { return 0 };
    let mut name = plain_words(report.entity.as_deref().unwrap_or(""));
    name.retain(|word| !FORMS.contains(&word.as_str()));
    let file = plain_words(&report.name).into_iter().next().filter(|word| word.len() > 3 && !is_known_word(word));
    let text = |at: usize| question.tokens.get(at).map_or("", |token| token.text.as_str());
    let named_at = |at: usize| {
        let run = name.iter().enumerate().take_while(|(step, word)| text(at + step) == *word).count();
        let is_name = run > 1 || run == 1 && (name.len() == 1 || !is_known_word(text(at)) || text(at + 1) == "'");
        let in_file = (1..=2).find(|length| file == Some((at..at + length).map(text).collect()));
        mask_of(at..question.tokens.len().min(at + if is_name { run } else { in_file.unwrap_or(0) }))
    };
    // "Attributable to Acme" does tell rows apart.
    let starts = (0..question.tokens.len()).filter(|at| text(at.wrapping_sub(1)) != "to");
    starts.filter(|_| index.is_whole()).fold(0, |mask, at| mask | named_at(at))
}
