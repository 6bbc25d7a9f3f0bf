//! Links the spans of a question to companies, concepts, places, periods, numbers and cue words.

mod companies;
mod item;
mod kinds;
mod lexicon;
mod literals;
mod spelling;
mod tags;
mod unknown;
mod words;

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use tieout_lang::{Token, measures};

pub use item::{Condition, Item, Role, Sense, Term};
pub use lexicon::look_up;
pub use spelling::tokens;

use crate::period::{End, Point, Time};
use crate::reading::{Concept, Quantity};
use crate::store::Store;
use companies::Names;
use kinds::{kinds, place_item};
use literals::literals;
use tags::Tags;
use unknown::{Guess, guess_senses};
use words::{Match, Phrases, entries};

static CUES: LazyLock<Phrases<&str>> = LazyLock::new(|| {
    let mut cues = Phrases::new(Match::Exact);
    for (symbol, phrases) in entries(include_str!("../../data/cues.txt")) {
        phrases.iter().for_each(|phrase| cues.add(phrase, symbol));
    }
    cues
});

static TIMES: LazyLock<Phrases<Point>> = LazyLock::new(|| {
    let mut times = Phrases::new(Match::Exact);
    for (head, phrases) in entries(include_str!("../../data/times.txt")) {
        let number = |at: usize| head.split(' ').nth(at).and_then(|field| field.parse::<i32>().ok());
        let (shift, quarters) = (number(0).unwrap_or(0), number(1).map(|quarters| quarters as u8));
        let (latest, to_date) = (head.ends_with("latest"), head.ends_with("to-date"));
        let end = head.ends_with("end").then_some(End::Quarter(4));
        let point = Point { shift, quarters, end, latest, to_date, ..Point::default() };
        phrases.iter().for_each(|phrase| times.add(phrase, point));
    }
    times
});

/// A span and its senses, each with what it costs to read it so.
#[derive(Debug, Clone)]
pub struct Mention {
    pub span: Range<usize>,
    pub senses: Vec<(Item, f32)>,
    /// For a word that links to nothing.
    pub guess: Guess,
    /// Decides between spans of one length.
    priority: u8,
}

/// What a second sense costs.
const UNUSUAL: f32 = 2.0;

impl Mention {
    fn new(span: Range<usize>, priority: u8, senses: impl IntoIterator<Item = Item>) -> Mention {
        let placed =
            |(place, item): (usize, Item)| (Item { span: span.clone(), ..item }, UNUSUAL * place.min(1) as f32);
        Mention {
            senses: senses.into_iter().enumerate().map(placed).collect(),
            span,
            guess: Guess::default(),
            priority,
        }
    }

    /// That of its usual sense.
    pub fn symbol(&self) -> &'static str {
        self.senses[0].0.symbol
    }

    pub fn is(&self, symbols: &str) -> bool {
        self.senses[0].0.is(symbols)
    }

    /// Makes a cue its usual sense.
    pub fn prefer(&mut self, symbol: &'static str) {
        self.senses.retain(|(item, _)| item.symbol != symbol);
        self.senses.iter_mut().for_each(|(_, cost)| *cost += UNUSUAL + 0.5);
        self.senses.insert(0, (Item { span: self.span.clone(), ..Item::cue(symbol) }, 0.0));
    }
}

pub struct Linker {
    names: Names,
    measures: Phrases<Item>,
    /// Industries, places and people.
    kinds: Phrases<Item>,
    tags: OnceLock<Tags>,
}

impl Linker {
    pub fn new(store: &Store) -> Linker {
        let mut phrases = Phrases::new(Match::Loose);
        for measure in measures() {
            let item = Item::measure(Quantity::Concept(Concept::Standard(measure)));
            measure.phrases.iter().for_each(|phrase| phrases.add(phrase, item.clone()));
        }
        for (name, more) in entries(include_str!("../../data/measures.txt")) {
            more.iter().for_each(|phrase| {
                Quantity::standard(name).into_iter().for_each(|measure| phrases.add(phrase, Item::measure(measure)))
            });
        }
        Linker { names: Names::new(&store.filings), measures: phrases, kinds: kinds(store), tags: OnceLock::new() }
    }

    /// Mentions that cover the tokens, in order. A name that fits several companies means the one `discussed` so far.
    pub fn link(&self, store: &Store, question: &str, tokens: &[Token], discussed: &[u32]) -> Vec<Mention> {
        let mut found = literals(store, tokens);
        for start in 0..tokens.len() {
            found.extend(self.phrases_at(store, question, tokens, start));
            found.extend(self.names.at(tokens, start, discussed).map(|name| {
                let senses = name.companies.iter().map(|company| Item::new(Sense::Companies(vec![*company])));
                Mention::new(start..name.end, if name.is_marked { 7 } else { 1 }, senses)
            }));
        }
        let mut mentions = cover(found, tokens);
        while let Some(tag) = self.tag_among(store, tokens, &mentions) {
            mentions.retain(|mention| !tag.span.contains(&mention.span.start));
            mentions.insert(mentions.partition_point(|mention| mention.span.start < tag.span.start), tag);
        }
        // "Time Warner Cable" is not Time Warner and the cable industry, and "Norfolk's coal revenue" is a segment's.
        for at in 1..mentions.len() {
            let (span, word) = (mentions[at].span.clone(), &tokens[mentions[at].span.start]);
            let owner = mentions[..at].iter().rfind(|before| !matches!(&*tokens[before.span.start].text, "'" | "s"));
            let is_segment = owner.is_some_and(|owner| owner.symbol() == "C")
                && mentions.get(at + 1).is_some_and(|next| next.symbol() == "Q");
            let is_name = mentions[at - 1].symbol() == "C" && word.capitalised && !word.upper;
            // Nor is "the New York Times" a place.
            let follows_place = mentions[at - 1].is("L") && word.capitalised && !word.upper && word.text != "state";
            if mentions[at].is("K") && (is_name || is_segment) || follows_place && !mentions[at].is("K|Q|T|C|L|?|based")
            {
                mentions[at] = Mention::new(span, 0, [Item::cue("beyond")]);
            }
        }
        mentions.iter_mut().filter(|mention| mention.is("?")).for_each(|mention| guess_senses(mention, tokens));
        mentions
    }

    fn phrases_at(&self, store: &Store, question: &str, tokens: &[Token], start: usize) -> Vec<Mention> {
        let mut found = Vec::new();
        for (end, symbols) in CUES.at(tokens, start) {
            found.push(Mention::new(start..end, 4, symbols.iter().map(|symbol| Item::cue(symbol))));
        }
        for (end, points) in TIMES.at(tokens, start) {
            found.push(Mention::new(start..end, 6, [Item::new(Sense::Time(Time::At(points[0])))]));
        }
        for (end, items) in self.measures.at(tokens, start) {
            // The rules decide whether the "total" of "total revenue" is a sum.
            let is_totalled =
                tokens[start].text == "total" && self.measures.get(&tokens[start + 1..end]).first() == items.first();
            let term = items[0].term().map(|term| Term { total: is_totalled, ..term.clone() });
            found.extend(term.map(|term| Mention::new(start..end, 5, [Item::new(Sense::Term(term))])));
        }
        for (end, items) in self.kinds.at(tokens, start) {
            let is_placed = start > 0 && tokens[start - 1].text == "in";
            let priority = match items[0].sense {
                // Many a town has the name of a company, or of something else.
                Sense::Place("city", _) if !is_placed && !tokens[start].capitalised => continue,
                Sense::Place("city", _) if !is_placed || !tokens[start].capitalised => 0,
                Sense::Place(..) | Sense::Person(..) => 8,
                _ => 3,
            };
            found.push(Mention::new(start..end, priority, items.iter().take(2).cloned()));
        }

        let written = |token: &Token| &question[token.bytes.clone()];
        if tokens[start].upper && tokens[start].text.len() == 2 {
            let is_placed = start > 0 && matches!(&*tokens[start - 1].text, "in" | "," | "for" | "to" | "of" | "about");
            let is_us = tokens[start].text == "us";
            let mut places = store.filings.places.iter().filter(|place| place.code == written(&tokens[start]));
            let place = places.find(|place| (place.kind == "country") == is_us);
            let is_possessive = tokens.get(start + 2).is_some_and(|next| next.text == "s");
            let priority = if is_us || is_placed && !is_possessive { 8 } else { 2 };
            found.extend(
                place.map(|place| Mention::new(start..start + 1, priority, [place_item(place.kind, place.name)])),
            );
        }
        // A tag as written, with or without its taxonomy.
        let rest = &question[tokens[start].bytes.start..];
        let prefix = ["us-gaap:", "ifrs-full:", "dei:", "custom:"]
            .iter()
            .find(|prefix| rest.starts_with(**prefix))
            .map_or(0, |p| p.len());
        let tag = rest[prefix..].split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        let is_humped = tag.chars().skip(1).any(char::is_uppercase) && tag.chars().any(char::is_lowercase);
        if let Some(concept) = store.filings.concept(tag).filter(|_| prefix > 0 || is_humped) {
            let end =
                tokens.partition_point(|token| token.bytes.start < tokens[start].bytes.start + prefix + tag.len());
            found.push(Mention::new(start..end, 6, [Item::measure(Quantity::Concept(Concept::Tag(concept)))]));
        }
        found
    }

    /// The best tag that explains more of the question than its present mentions do.
    pub fn tag_among(&self, store: &Store, tokens: &[Token], mentions: &[Mention]) -> Option<Mention> {
        let named: Vec<u32> = mentions.iter().flat_map(|mention| mention.senses[0].0.companies().to_vec()).collect();
        let mut best: Vec<(f32, Range<usize>, u32)> = Vec::new();
        for run in (0..mentions.len())
            .flat_map(|first| (first + 1..=mentions.len().min(first + 12)).map(move |end| &mentions[first..end]))
        {
            let Some(needed) = needed_coverage(run, tokens) else { continue };
            let span = run[0].span.start..run[run.len() - 1].span.end;
            let words: Vec<&Token> =
                tokens[span.clone()].iter().filter(|token| !token.is_sign() && !token.is_stop_word()).collect();
            for (tag, coverage) in self.tags.get_or_init(|| Tags::new(&store.filings)).with_words(&words) {
                let is_custom = &*store.filings.concepts[tag as usize].taxonomy == "custom";
                let is_filed = named.iter().any(|company| !store.filings.company_facts(tag, *company).is_empty());
                let is_enough = coverage >= if is_custom && !is_filed { needed.max(0.85) } else { needed };
                if is_enough && (!is_custom || needed < 0.85) {
                    let popularity = (store.filings.facts_of(tag).len() as f32).ln_1p() * 0.05;
                    best.push((
                        words.len() as f32 + coverage + popularity + f32::from(is_filed) * 0.6,
                        span.clone(),
                        tag,
                    ));
                }
            }
        }
        best.sort_by(|a, b| b.0.total_cmp(&a.0));
        let span = best.first()?.1.clone();
        let tags = best.iter().filter(|(_, other, _)| *other == span).take(3);
        let tags = tags.map(|(.., tag)| Item::measure(Quantity::Concept(Concept::Tag(*tag))));
        // One word may have a tag's name by chance.
        Some(Mention::new(span.clone(), 9, tags.chain((span.len() == 1).then(|| Item::cue("?")))))
    }
}

/// How much of a tag's name these mentions must cover to be read as that tag, if they can be.
fn needed_coverage(run: &[Mention], tokens: &[Token]) -> Option<f32> {
    let (first, last) = (run.first()?, run.last()?);
    let is_content =
        |mention: &Mention| tokens[mention.span.clone()].iter().any(|token| token.is_word() && !token.is_stop_word());
    let count = |symbols: &str| run.iter().filter(|mention| mention.is(symbols)).count();
    if !is_content(first)
        || !is_content(last)
        || count("C|T|N|O|L|H|which|what|who|how-much|count|minus|plus|over|share-of|ratio|versus") > 0
    {
        return None;
    }
    if run.len() == 1 && first.priority == 9
        || run.iter().any(|mention| matches!(&*tokens[mention.span.start].text, "." | "?" | ";"))
    {
        return None;
    }
    let is_operation =
        count("rise|fall|rose|fell|change|growth|mean|sum|total|more|less|high|low|and|comma|to|from|by") > 0;
    match (count("?|beyond"), count("Q")) {
        (1, 0) if count("beyond") == 1 => None,
        (1.., _) if run.len() == 1 => Some(0.75),
        (1.., _) => Some(0.55),
        (0, 1..) if run.len() > 1 && !is_operation && count("Q|other|latest|loss|K|a-state|foreign|net") > 1 => {
            Some(0.85)
        }
        (0, 0) if run.len() > 1 && !is_operation && count("other|loss|K|foreign|net|share") > 0 => Some(0.9),
        _ => None,
    }
}

/// Keeps the longest mentions that do not overlap, and marks the words that none covers.
fn cover(mut found: Vec<Mention>, tokens: &[Token]) -> Vec<Mention> {
    // Filler gives way to an overlapping phrase of the same length.
    let length = |mention: &Mention| {
        let words =
            tokens[mention.span.clone()].iter().filter(|token| !matches!(&*token.text, "the" | "'" | "s")).count();
        (words * 2).max(1)
            - usize::from(words > 1 && matches!(mention.symbol(), "_" | "it" | "that" | "amounts" | "take"))
    };
    found.sort_by_key(|mention| std::cmp::Reverse((length(mention), mention.priority, mention.span.len())));
    let (mut taken, mut kept) = (vec![false; tokens.len()], Vec::new());
    for mention in found {
        if !taken[mention.span.clone()].contains(&true) {
            taken[mention.span.clone()].fill(true);
            kept.push(mention);
        }
    }
    for at in (0..tokens.len()).filter(|at| !taken[*at]) {
        let is_initial = at > 0 && tokens[at - 1].text.len() == 1 && tokens[at - 1].is_word() && tokens[at - 1].upper;
        let ends_sentence = matches!(&*tokens[at].text, "?" | ";" | "!") || tokens[at].text == "." && !is_initial;
        let symbol = if ends_sentence {
            "."
        } else if tokens[at].is_sign() {
            "_"
        } else {
            "?"
        };
        kept.push(Mention::new(at..at + 1, 0, [Item::cue(symbol)]));
    }
    kept.sort_by_key(|mention| mention.span.start);
    kept
}
