//! Guesses a question's sketch from its wording, one part at a time.

use super::{Parse, SketchModel};
use crate::link::{FieldLink, positions};
use crate::sheet::Class;
use crate::sketch::{LEAN, Sketch};

/// How many choices of each part are combined.
const BREADTH: [usize; 5] = [5, 6, 4, 3, 3];

pub struct Beliefs {
    /// Best first, with log probabilities.
    pub sketches: Vec<(Sketch, f32)>,
    /// The chance that the question leaves its quantity to the turn before.
    pub ellipsis: f32,
}

impl SketchModel {
    pub fn beliefs(&self, parse: &Parse, most: usize) -> Beliefs {
        let previous = parse.previous_sketch();
        let mut all = self.chances(&parse.wording(), previous.is_some());
        let mut ellipsis = 0.0;
        let chances: [Vec<(usize, f32)>; 5] = std::array::from_fn(|part| {
            let mut chances = std::mem::take(&mut all[part]);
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
}

/// A feature's name, hashed with FNV-1a so that it is the same on every machine.
fn feature(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

impl Parse<'_> {
    pub fn previous_sketch(&self) -> Option<Sketch> {
        self.past.first().map(|past| past.reading.sketch)
    }

    /// The question's words and word pairs, with names, numbers and dates reduced to their kind.
    pub fn wording(&self) -> Vec<u32> {
        let (question, view) = (&self.question, &self.views[0]);
        let links = &view.links;
        let mut names = vec![format!("layout {:?}", view.sheet.history.layout), "bias".into()];
        let mut symbols = vec!["^"];
        for (at, symbol) in links.symbols.iter().enumerate() {
            let (token, is_aside) = (&question.tokens[at], question.aside >> at & 1 == 1);
            if is_aside {
                names.extend(question.cues[at].filter(|cue| *cue != "filler").map(|cue| format!("aside {cue}")));
                continue;
            }
            if symbol.starts_with('#') || symbol == "<word>" || symbol == "<plural>" {
                names.push(format!("word {}", token.stem));
            }
            let is_noise = matches!(symbol.as_str(), "the" | "a" | "our" | "please" | "<subject>")
                || token.is_sign() && symbol.len() == 1;
            if !is_noise && symbols.last() != Some(&symbol.as_str()) {
                symbols.push(symbol);
            }
        }
        symbols.push("$");
        names.extend(symbols.iter().map(ToString::to_string));
        names.extend(symbols.windows(2).map(|pair| pair.join(" ")));
        let is_telling = |symbol: &&str| {
            symbol.starts_with(['#', '<']) && !matches!(*symbol, "#filler" | "#list" | "<word>")
                || matches!(
                    *symbol,
                    "many"
                        | "much"
                        | "when"
                        | "which"
                        | "who"
                        | "or"
                        | "by"
                        | "than"
                        | "both"
                        | "all"
                        | "from"
                        | "out"
                        | "that"
                )
        };
        let telling: Vec<&str> = symbols.iter().copied().filter(is_telling).collect();
        for (at, first) in telling.iter().enumerate() {
            names.extend(telling[at + 1..].iter().take(4).map(|second| format!("{first} then {second}")));
        }
        let (when, opener) = (links.time.when.name(), opener(&symbols));
        names.extend([
            format!("opening {}", symbols[..symbols.len().min(4)].join(" ")),
            format!("length {}", symbols.len().min(14) / 2),
        ]);
        names.extend([format!("when {when}"), format!("when {when} {opener}"), format!("asks {opener}")]);
        let (direction, previous) = (links.time.goes_back, self.previous_sketch().map(|sketch| sketch.names()));
        for symbol in &telling {
            names.extend([format!("when {when} {symbol}"), format!("asks {opener} {symbol}")]);
            if matches!(*symbol, "#not" | "#remove" | "#add" | "#stay") {
                names.push(format!("back {direction} {when} {symbol}"));
            }
            // A short follow-up means what the turn before makes of it: "by how much?", "which ones?".
            if let Some([quantity, course, pick, ..]) = previous.filter(|_| telling.len() < 5) {
                names.extend([quantity, course, pick].map(|part| format!("follows {part} {symbol}")));
            }
        }
        // "Did any leave? Name them." asks for what its last sentence does.
        let ends_sentence = |at: &usize| {
            matches!(question.word(*at), "?" | "." | ":" | "-")
                && question.tokens[*at].attached != (question.word(*at) == "-")
        };
        if let Some(end) = (2..question.tokens.len().saturating_sub(1)).rfind(ends_sentence) {
            names.extend(links.symbols[end + 1..].iter().map(|symbol| format!("closing {symbol}")));
        }
        names.extend(self.link_counts(opener));
        let mut features: Vec<u32> = names.iter().map(|name| feature(name)).collect();
        features.sort_unstable();
        features.dedup();
        features
    }

    fn link_counts(&self, opener: &str) -> Vec<String> {
        let (question, view) = (&self.question, &self.views[0]);
        let (links, sheet) = (&view.links, view.sheet);
        let values: Vec<_> = links.values.iter().map(|rivals| &rivals[0]).filter(|link| link.quality > 0.55).collect();
        let things = values.iter().filter(|link| sheet.picks_one(link.column)).count();
        let has_pair = (0..values.len()).any(|at| values[..at].iter().any(|other| other.column == values[at].column));
        let is_said = |link: &&FieldLink| link.quality > 0.99 || link.words & links.content != 0;
        let measures = links.fields.iter().filter(is_said);
        let measures = measures.filter(|link| sheet.classes[link.column].is_number() && link.strength() > 0.5);
        let measures = measures.fold(0, |all, link| if all & link.words == 0 { all | link.words } else { all });
        let measure_count = (measures & !(measures << 1)).count_ones().min(2);
        let directions = positions(!question.aside).take(question.tokens.len()).map(|at| question.cue(at));
        let last_direction =
            directions.filter(|cue| matches!(*cue, "most" | "least" | "rise" | "fall" | "drop")).last();
        let mut names = vec![
            format!("things {} {:?}", things.min(3), sheet.history.layout),
            format!("values {} {}", (values.len() - things).min(3), things.min(2)),
            format!("pair {has_pair}"),
            format!("measures {measure_count} {}", things.min(2)),
            format!("measures {measure_count} {} {opener}", things.min(2)),
            format!("last direction {}", last_direction.unwrap_or("")),
        ];
        if question.cues.contains(&Some("rank")) {
            names.push(format!(
                "has ranks {} {measure_count} {}",
                sheet.columns_of(Class::Rank).count().min(1),
                things.min(2)
            ));
        }
        names.extend(links.numbers.iter().map(|number| format!("number {}", number.comparison.is_some())));
        if let Some(previous) = self.past.first().map(|past| &past.reading) {
            let says = format!("says {} {} {}", !values.is_empty(), links.time.words != 0, measures != 0);
            names.extend([format!("{says} {opener}"), says]);
            names.extend(previous.sketch.names()[..4].iter().map(|name| format!("follows {name}")));
            // "What's the difference?" is between two dates or between two things, whichever the last two turns differ in.
            let before = self.past.get(1).map(|past| &past.reading).filter(|before| before.sketch == previous.sketch);
            let differences = before.map(|before| {
                (before.when != previous.when, before.filters != previous.filters, before.field != previous.field)
            });
            let cues = question
                .cues
                .iter()
                .flatten()
                .filter(|cue| matches!(**cue, "gap" | "percent" | "ratio" | "more" | "less" | "change" | "share"));
            names.extend(cues.map(|cue| format!("differ {differences:?} {cue}")));
        }
        names
    }
}

/// The kind of question, wherever it starts: a date or a greeting may come first.
pub(super) fn opener(symbols: &[&str]) -> &'static str {
    let kind = |pair: &[&str]| match (pair[0], pair[1]) {
        ("how", "many") | ("#count", _) => Some("count"),
        ("how", "much") => Some("amount"),
        ("how", "#long") => Some("duration"),
        ("when", _)
        | ("which" | "what", "#snapshot" | "#year" | "#month" | "#date" | "#days" | "#quarter" | "#list") => {
            Some("date")
        }
        ("who" | "whose" | "which", _) | ("what", "#thing" | "<field>" | "<plural>") => Some("name"),
        ("where", _) => Some("place"),
        ("what" | "whats" | "how", _) => Some("what"),
        ("was" | "is" | "were" | "are" | "did" | "does" | "has" | "have" | "had" | "any", _) => Some("whether"),
        _ => None,
    };
    symbols.windows(2).find_map(kind).unwrap_or("terse")
}
