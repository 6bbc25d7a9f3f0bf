//! Guesses a question's sketch from its wording, one part at a time.

use tieout_lang::rank::{Example, Features, Key, Ranker};

use super::Parse;
use crate::link::positions;
use crate::sketch::{LEAN, PARTS, Sketch};

/// How many choices of each part are combined.
const BREADTH: [usize; 5] = [6, 6, 5, 3, 3];

/// One classifier a part. Each has one more class than the part has choices: "as in the turn before".
#[derive(Debug, Clone, Default)]
pub struct SketchModel(pub [Ranker; 5]);

pub struct Beliefs {
    /// Best first, with log probabilities.
    pub sketches: Vec<(Sketch, f32)>,
    /// The chance that the question leaves its quantity to the turn before.
    pub ellipsis: f32,
}

impl SketchModel {
    pub fn beliefs(&self, parse: &Parse, most: usize) -> Beliefs {
        let (wording, previous) = (parse.wording(), parse.previous_sketch());
        let mut ellipsis = 0.0;
        let chances: [Vec<(usize, f32)>; 5] = std::array::from_fn(|part| {
            let mut chances = self.0[part].probabilities(&classes(&wording, part, previous));
            if let Some(previous) = previous {
                let kept = chances.pop().unwrap_or(0.0);
                chances[previous.choices()[part]] += kept;
                ellipsis += if part == 0 { kept } else { 0.0 };
            }
            let mut chances: Vec<_> = chances.into_iter().map(|chance| chance.max(1e-6).ln()).enumerate().collect();
            chances.sort_by(|a, b| b.1.total_cmp(&a.1));
            chances.truncate(BREADTH[part]);
            chances
        });
        let mut sketches = Vec::new();
        for mut index in 0..BREADTH.iter().product() {
            let picked: [(usize, f32); 5] = std::array::from_fn(|part| {
                let choice = chances[part][index % BREADTH[part]];
                index /= BREADTH[part];
                choice
            });
            let sketch = Sketch::from_choices(picked.map(|(choice, _)| choice));
            let heeded = if sketch.heeds_lean() { &picked[..] } else { &picked[..LEAN] };
            if sketch.is_well_typed() {
                sketches.push((sketch, heeded.iter().map(|(_, chance)| chance).sum::<f32>()));
            }
        }
        sketches.sort_by(|a, b| b.1.total_cmp(&a.1));
        sketches.truncate(most);
        Beliefs { sketches, ellipsis }
    }

    /// What a question teaches one part's classifier, given the sketches that are right for it.
    pub fn example(wording: &[Key], previous: Option<Sketch>, part: usize, right: &[Sketch]) -> Example {
        let is_right = |choice: usize| {
            right.iter().any(|sketch| sketch.choices()[part] == choice || part == LEAN && !sketch.heeds_lean())
        };
        let choices = (0..PARTS[part].len()).chain(previous.map(|previous| previous.choices()[part]));
        Example { candidates: classes(wording, part, previous), right: choices.map(is_right).collect(), weight: 1.0 }
    }
}

fn classes(wording: &[Key], part: usize, previous: Option<Sketch>) -> Vec<Features> {
    let class = |name: &str| {
        let (mut features, name) = (Features::default(), Key::of(name));
        wording.iter().for_each(|key| features.wide(key.and(name)));
        features
    };
    PARTS[part].iter().copied().chain(previous.map(|_| "as before")).map(class).collect()
}

impl Parse<'_> {
    pub fn previous_sketch(&self) -> Option<Sketch> {
        self.past.first().map(|past| past.reading.sketch)
    }

    /// The question's words and word pairs, with names, numbers and dates reduced to their kind.
    pub fn wording(&self) -> Vec<Key> {
        let (question, view) = (&self.question, &self.views[0]);
        let links = &view.links;
        let mut keys = vec![Key::of("bias"), Key::of("layout").and(view.sheet.history.layout as usize)];
        let mut symbols = vec!["^"];
        for (at, symbol) in links.symbols.iter().enumerate() {
            let (token, is_aside) = (&question.tokens[at], question.aside >> at & 1 == 1);
            if is_aside {
                keys.extend(question.cues[at].filter(|cue| *cue != "filler").map(|cue| Key::of("aside").and(cue)));
                continue;
            }
            if symbol.starts_with('#') || symbol == "<word>" || symbol == "<plural>" {
                keys.push(Key::of("word").and(token.stem.as_str()));
            }
            let is_noise = matches!(symbol.as_str(), "the" | "a" | "'" | "<subject>") || token.is_sign() && symbol.len() == 1;
            if !is_noise && symbols.last() != Some(&symbol.as_str()) {
                symbols.push(symbol);
            }
        }
        symbols.push("$");
        keys.extend(symbols.iter().map(|symbol| Key::of(symbol)));
        keys.extend(symbols.windows(2).map(|pair| Key::of(pair[0]).and(pair[1])));
        let is_telling = |symbol: &&str| {
            symbol.starts_with(['#', '<']) && !matches!(*symbol, "#filler" | "#list" | "<word>")
                || matches!(*symbol, "many" | "much" | "when" | "which" | "who" | "or" | "by" | "than" | "both" | "all")
        };
        let telling: Vec<&str> = symbols.iter().copied().filter(is_telling).collect();
        for (at, first) in telling.iter().enumerate() {
            keys.extend(telling[at + 1..].iter().take(4).map(|second| Key::of("then").and(*first).and(*second)));
        }
        let opening = symbols.iter().take(4).fold(Key::of("opening"), |key, symbol| key.and(*symbol));
        let when = Key::of("when").and(links.time.when.name());
        keys.extend([opening, when, when.and(symbols[1]), Key::of("length").and(symbols.len().min(14) / 2)]);
        keys.extend(telling.iter().filter(|symbol| symbol.starts_with('#')).map(|symbol| when.and(*symbol)));
        keys.extend(self.link_counts());
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    fn link_counts(&self) -> Vec<Key> {
        let (question, view) = (&self.question, &self.views[0]);
        let (links, sheet) = (&view.links, view.sheet);
        let values: Vec<_> = links.values.iter().map(|rivals| &rivals[0]).filter(|link| link.quality > 0.55).collect();
        let things = values.iter().filter(|link| sheet.names_things(link.column)).count();
        let has_pair = (0..values.len()).any(|at| values[..at].iter().any(|other| other.column == values[at].column));
        let measures = links.fields.iter().filter(|link| sheet.classes[link.column].is_number() && link.strength() > 0.6);
        let measures = measures.fold(0, |all, link| if all & link.words == 0 { all | 1 << link.words.trailing_zeros() } else { all });
        let directions = positions(!question.aside).take(question.tokens.len()).map(|at| question.cue(at));
        let last_direction = directions.filter(|cue| matches!(*cue, "most" | "least" | "rise" | "fall" | "drop")).last();
        let mut keys = vec![
            Key::of("things").and(things.min(3)).and(sheet.history.layout as usize),
            Key::of("values").and((values.len() - things).min(3)).and(things.min(2)),
            Key::of("pair").and(has_pair),
            Key::of("measures").and((measures.count_ones() as usize).min(2)).and(things.min(2)),
            Key::of("last direction").and(last_direction.unwrap_or("")),
        ];
        keys.extend(links.numbers.iter().map(|number| Key::of("number").and(number.comparison.is_some())));
        if let Some(previous) = self.previous_sketch() {
            let says = Key::of("says").and(!values.is_empty()).and(links.time.words != 0).and(measures != 0);
            keys.push(says);
            keys.extend(previous.names()[..3].iter().map(|name| Key::of("follows").and(*name)));
        }
        keys
    }
}
