//! Finds any XBRL tag through the words of its name or label.

use rustc_hash::FxHashMap;
use tieout_core::filings::Filings;
use tieout_lang::{Token, header_tokens, is_stop_word, stem, words};

/// Words that a tag's name often has and a question seldom repeats.
const MINOR_WORDS: [&str; 16] = [
    "loss", "net", "total", "amount", "valu", "benefit", "use", "decreas", "current", "expens", "provid", "activ",
    "period", "carri", "charg", "entiti",
];

pub struct Tags {
    /// For each tag, the stems of its name and of its label.
    stems: Vec<[Vec<u32>; 2]>,
    ids: FxHashMap<String, u32>,
    /// For each stem, the tags that have it, and its weight.
    holders: Vec<(Vec<u32>, f32)>,
}

fn split_name(tag: &str) -> Vec<String> {
    let is_simple = !tag.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase));
    if !is_simple {
        return header_tokens(tag).into_iter().map(|token| token.text).collect();
    }
    let starts: Vec<usize> = tag
        .char_indices()
        .filter(|(at, c)| *at == 0 || c.is_uppercase())
        .map(|(at, _)| at)
        .chain([tag.len()])
        .collect();
    starts.windows(2).map(|pair| tag[pair[0]..pair[1]].to_lowercase()).collect()
}

impl Tags {
    pub fn new(filings: &Filings) -> Tags {
        let mut tags = Tags { stems: Vec::new(), ids: FxHashMap::default(), holders: Vec::new() };
        let mut known: FxHashMap<String, Option<u32>> = FxHashMap::default();
        for (tag, concept) in (0..).zip(&filings.concepts) {
            let stems = [split_name(&concept.tag), words(&concept.label)].map(|words| {
                let id = |word: String| {
                    *known.entry(word).or_insert_with_key(|word| (!is_stop_word(word)).then(|| tags.id(stem(word))))
                };
                let mut ids: Vec<u32> = words.into_iter().filter_map(id).collect();
                ids.sort_unstable();
                ids.dedup();
                ids
            });
            for id in stems.iter().flatten() {
                let holders = &mut tags.holders[*id as usize].0;
                if holders.last() != Some(&tag) {
                    holders.push(tag);
                }
            }
            tags.stems.push(stems);
        }
        tags
    }

    fn id(&mut self, stem: String) -> u32 {
        *self.ids.entry(stem).or_insert_with_key(|stem| {
            self.holders.push((Vec::new(), if MINOR_WORDS.contains(&stem.as_str()) { 0.15 } else { 1.0 }));
            self.holders.len() as u32 - 1
        })
    }

    /// The tags that have all these words, each with the share of its own words that they cover.
    pub fn with_words(&self, words: &[&Token]) -> Vec<(u32, f32)> {
        let Some(ids) = words.iter().map(|word| self.ids.get(&word.stem).copied()).collect::<Option<Vec<u32>>>() else {
            return Vec::new();
        };
        let weight = |stems: &mut dyn Iterator<Item = &u32>| stems.map(|id| self.holders[*id as usize].1).sum::<f32>();
        let coverage = |stems: &Vec<u32>| {
            weight(&mut stems.iter().filter(|id| ids.contains(id))) / weight(&mut stems.iter()).max(0.1)
        };
        let has_all =
            |tag: &&u32| ids.iter().all(|id| self.stems[**tag as usize].iter().any(|stems| stems.contains(id)));
        let rarest = ids.iter().map(|id| &self.holders[*id as usize].0).min_by_key(|holders| holders.len());
        let best = |tag: &u32| (*tag, self.stems[*tag as usize].iter().map(coverage).fold(0.0, f32::max));
        rarest.into_iter().flatten().filter(has_all).map(best).collect()
    }
}
