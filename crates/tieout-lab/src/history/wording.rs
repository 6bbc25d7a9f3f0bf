//! The wordings in `data/history-questions.txt`, and how one is spelled out.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use tieout_lang::data_lines;
use tieout_plan_history::Lean;

const WORDINGS: &str = include_str!("../../data/history-questions.txt");

/// A reading, and the ways to ask for it.
pub(super) struct Template {
    /// Words such as `change`, and pairs such as `field=M`.
    header: Vec<&'static str>,
    pub wordings: Vec<&'static str>,
    /// The kinds of table that it suits, or none for any.
    pub tags: Vec<&'static str>,
    /// What the conversation must have had, if it is a follow-up.
    pub needs: Vec<&'static str>,
}

impl Template {
    fn new(header: &'static str) -> Template {
        let bare =
            Template { header: header.split(' ').collect(), wordings: Vec::new(), tags: Vec::new(), needs: Vec::new() };
        let [tags, needs] =
            ["for", "after"].map(|key| bare.get(key).into_iter().flat_map(|list| list.split(',')).collect());
        Template { tags, needs, ..bare }
    }

    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        self.header.iter().copied().filter(|word| !word.contains('='))
    }

    pub fn is(&self, word: &str) -> bool {
        self.header.contains(&word)
    }

    pub fn get(&self, key: &str) -> Option<&'static str> {
        self.header.iter().find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }

    fn weight(&self) -> usize {
        self.get("weight").and_then(|weight| weight.parse().ok()).unwrap_or(1)
    }
}

pub(super) struct Wordings {
    pub templates: Vec<Template>,
    /// The positions of fresh questions and of follow-ups, each as often as its weight.
    pub pools: [Vec<usize>; 2],
    phrases: FxHashMap<&'static str, &'static str>,
}

impl Wordings {
    pub fn new() -> Wordings {
        let mut all = Wordings { templates: Vec::new(), pools: Default::default(), phrases: FxHashMap::default() };
        for line in data_lines(WORDINGS) {
            let phrase = line.strip_prefix('$').and_then(|rest| rest.split_once(" = "));
            match (line.strip_prefix("= "), phrase, all.templates.last_mut()) {
                (Some(header), ..) => all.templates.push(Template::new(header)),
                (_, Some((name, phrase)), _) => drop(all.phrases.insert(name, phrase)),
                (.., Some(template)) => template.wordings.push(line),
                _ => {}
            }
        }
        for (at, template) in all.templates.iter().enumerate() {
            all.pools[usize::from(!template.needs.is_empty())].extend(std::iter::repeat_n(at, template.weight()));
        }
        all
    }

    /// One way to say a wording, with its `{placeholders}` still in. Sets `leans` if the lean made a difference.
    pub fn spell(&self, wording: &str, lean: Lean, random: &mut Rng, leans: &mut bool) -> String {
        let options = split(wording, '|');
        let mut rest = options[random.usize(..options.len())];
        let mut text = String::new();
        while let Some(first) = rest.chars().next() {
            // `person(s)` is no choice.
            let length = match first {
                '(' if rest.starts_with("(s)") => 3,
                '(' | '[' | '<' => closing(rest) + 1,
                '$' => rest[1..].find(|c: char| !c.is_ascii_lowercase()).map_or(rest.len(), |end| end + 1),
                '\\' => 2,
                other => other.len_utf8(),
            };
            let (piece, inner) = (&rest[..length], rest.get(1..length - 1).unwrap_or(""));
            text += &match first {
                '(' if inner != "s" => self.spell(inner, lean, random, leans),
                '[' if random.bool() => self.spell(inner, lean, random, leans),
                '[' => String::new(),
                '<' => {
                    *leans = true;
                    self.spell(split(inner, '/')[usize::from(lean == Lean::Down)], lean, random, leans)
                }
                '$' => self.spell(self.phrases[&piece[1..]], lean, random, leans),
                '\\' => piece[1..].into(),
                _ => piece.into(),
            };
            rest = &rest[length..];
        }
        text
    }
}

/// Each character outside any brackets or escape, with its position. A closing bracket is outside.
fn outer(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut is_escaped) = (0, false);
    text.char_indices().filter(move |(_, c)| {
        let was_escaped = std::mem::replace(&mut is_escaped, *c == '\\');
        depth += if was_escaped { 0 } else { i32::from("([<".contains(*c)) - i32::from(")]>".contains(*c)) };
        depth == 0 && !was_escaped
    })
}

fn closing(text: &str) -> usize {
    outer(text).next().map_or(text.len() - 1, |(at, _)| at)
}

fn split(text: &str, mark: char) -> Vec<&str> {
    let ends = outer(text).filter(|(_, c)| *c == mark).map(|(at, _)| at).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end])).collect()
}
