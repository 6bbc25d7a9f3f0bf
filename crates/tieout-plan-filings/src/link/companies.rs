//! Finds companies by name, part of a name, initials, former name or ticker.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tieout_core::filings::Filings;
use tieout_lang::{Token, is_known_word, words};

use super::lexicon::look_up;
use super::words::entries;

const LEGAL_FORMS: [&str; 24] = [
    "inc",
    "incorporated",
    "corp",
    "corporation",
    "co",
    "company",
    "companies",
    "ltd",
    "limited",
    "plc",
    "llc",
    "lp",
    "l",
    "p",
    "nv",
    "ag",
    "sa",
    "se",
    "kgaa",
    "the",
    "and",
    "com",
    "group",
    "holdings",
];

/// How surely a key stands for a company, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Whole,
    /// Without its legal form.
    Core,
    Alias,
    Ticker,
    Start,
    Former,
    Initials,
    /// Later words, as in "Disney".
    Inner,
}

pub struct Names {
    /// By the letters of a name, run together so that "Wal-Mart" is "Walmart".
    keys: FxHashMap<String, Vec<(Fit, u32)>>,
    /// How many filings each company has, and how short its name is: the parent of a group comes first.
    prominence: Vec<(usize, isize)>,
}

pub struct NameMatch {
    pub end: usize,
    /// Best first.
    pub companies: Vec<u32>,
    /// It is written as a name, so it outranks an ordinary word with the same letters.
    pub is_marked: bool,
}

fn name_words(name: &str) -> Vec<String> {
    let registered = name.split(['/', '\\']).next().unwrap_or(name);
    words(&registered.replace('\'', "")).into_iter().filter(|word| word != "and").collect()
}

fn core(words: &[String]) -> &[String] {
    let words = if words.len() > 1 && words[0] == "the" { &words[1..] } else { words };
    let length = words.iter().rposition(|word| !LEGAL_FORMS.contains(&word.as_str())).map_or(1, |last| last + 1);
    &words[..length.min(words.len())]
}

impl Names {
    pub fn new(filings: &Filings) -> Names {
        let prominence = filings.companies.iter().map(|company| (0, -(company.name.len() as isize))).collect();
        let mut names = Names { keys: FxHashMap::default(), prominence };
        filings.filings.iter().for_each(|filing| names.prominence[filing.company as usize].0 += 1);
        let aliases: Vec<(String, Vec<String>)> = entries(include_str!("../../data/aliases.txt"))
            .flat_map(|(alias, starts)| {
                starts.into_iter().map(move |start| (name_words(alias).concat(), name_words(start)))
            })
            .collect();
        for (company, described) in (0..).zip(&filings.companies) {
            let words = name_words(&described.name);
            let core = core(&words);
            let mut add = |fit: Fit, key: String| names.keys.entry(key).or_default().push((fit, company));
            add(Fit::Whole, words.concat());
            add(Fit::Core, core.concat());
            (1..words.len()).for_each(|length| add(Fit::Start, words[..length].concat()));
            for split in 1..core.len() {
                // EDGAR files some people's names surname first: "LILLY ELI".
                add(Fit::Former, [&core[split..], &core[..split]].concat().concat());
                (split + 1..=core.len()).for_each(|end| add(Fit::Inner, core[split..end].concat()));
            }
            let initials = core
                .iter()
                .filter(|word| !["of", "the"].contains(&word.as_str()))
                .filter_map(|word| word.chars().next());
            add(Fit::Initials, initials.collect());
            described.tickers.iter().for_each(|ticker| add(Fit::Ticker, name_words(ticker).concat()));
            described.former_names.iter().for_each(|name| add(Fit::Former, self::core(&name_words(name)).concat()));
            aliases
                .iter()
                .filter(|(_, start)| words.starts_with(start))
                .for_each(|(alias, _)| add(Fit::Alias, alias.clone()));
        }
        names
    }

    /// The longest name that starts at this token.
    pub fn at(&self, tokens: &[Token], start: usize, discussed: &[u32]) -> Option<NameMatch> {
        let is_joiner = |token: &Token| matches!(&*token.text, "-" | "." | "'" | "&" | "," | "and" | "!");
        // The "Pacific" of "Asia-Pacific" is no company.
        if start > 0 && tokens[start].attached && tokens[start - 1].text == "-" {
            return None;
        }
        let (mut key, mut best) = (String::new(), None);
        for (end, token) in (start + 1..).zip(tokens[start..].iter().take(14)) {
            if token.is_sign() && !is_joiner(token) || end == start + 1 && is_joiner(token) {
                break;
            } else if !is_joiner(token) {
                key += &token.text;
                best = self.matched(&key, tokens, start..end, discussed).or(best);
            }
        }
        let mut best = best?;
        // "Inc." and the like belong to the name, however the filer spells them.
        while let Some(next) =
            (best.end..tokens.len().min(best.end + 2)).find(|at| !matches!(&*tokens[*at].text, "," | "&"))
            && tokens[next].capitalised
            && tokens[next].text.len() > 1
            && LEGAL_FORMS[..19].contains(&&*tokens[next].text)
        {
            best.end = next + 1;
        }
        Some(best)
    }

    fn matched(
        &self,
        key: &str,
        tokens: &[Token],
        Range { start, end }: Range<usize>,
        discussed: &[u32],
    ) -> Option<NameMatch> {
        let written: Vec<&Token> = tokens[start..end].iter().filter(|token| !token.is_sign()).collect();
        let is_upper = written.iter().all(|token| token.upper || !token.is_word());
        let starts_sentence = start == 0 || matches!(&*tokens[start - 1].text, "." | "?" | "!" | ":");
        let is_possessive = tokens.get(end).is_some_and(|next| next.text == "'");
        let is_capitalised = written.iter().any(|token| token.capitalised);
        let is_marked =
            is_capitalised && (!starts_sentence || is_possessive || written.len() > 1 && written[1].capitalised);
        let is_rare = written.iter().any(|token| {
            token.is_word() && !is_known_word(&token.text) && tieout_lang::Vector::of(&token.text).is_none()
        });
        // "New metric" and "General question" start as companies do.
        let is_opener = starts_sentence
            && !is_possessive
            && written.len() == 1
            && look_up(key).is_some_and(|word| matches!(word.class, "adjective" | "verb" | "adverb"));
        let is_plain = written.iter().all(|token| token.is_stop_word() || !token.is_word());
        let suits = |fit: Fit| match fit {
            Fit::Whole | Fit::Core | Fit::Alias => !is_plain || is_upper,
            Fit::Ticker => is_upper && (key.len() > 1 || !is_plain && is_possessive) || is_rare && key.len() > 2,
            Fit::Initials => is_upper && key.len() > 1,
            Fit::Start => {
                !is_plain
                    && !is_opener
                    && key.len() > 2
                    && (is_capitalised
                        || key.len() > 4 && look_up(key).is_none()
                        || is_rare
                        || is_possessive
                        || written.len() > 1)
            }
            // "AT&T and Comcast" are two, whatever Comcast was once called.
            Fit::Former => {
                !is_plain && written.iter().all(|token| token.text != "and") && (is_marked || written.len() > 1)
            }
            Fit::Inner => !is_plain && key.len() > 3 && (is_marked || is_rare),
        };
        // A possessive may lack its apostrophe.
        let known = self.keys.get(key).or_else(|| {
            self.keys.get(
                key.strip_suffix('s').filter(|name| name.len() > 4 && look_up(key).is_none() && written.len() == 1)?,
            )
        });
        let mut fits: Vec<(Fit, u32)> = known?.iter().copied().filter(|(fit, _)| suits(*fit)).collect();
        if fits.iter().any(|(_, company)| discussed.contains(company)) && fits.iter().all(|(fit, _)| *fit > Fit::Ticker)
        {
            fits.retain(|(_, company)| discussed.contains(company));
        }
        let best = fits.iter().map(|(fit, _)| *fit).min()?;
        let mut companies: Vec<u32> =
            fits.iter().filter(|(fit, _)| *fit == best).map(|(_, company)| *company).collect();
        companies.dedup();
        companies.sort_by_key(|company| std::cmp::Reverse(self.prominence[*company as usize]));
        let most = if best <= Fit::Start { 3 } else { 1 };
        let is_loose = matches!(best, Fit::Inner | Fit::Initials | Fit::Ticker | Fit::Start) && written.len() == 1;
        (companies.len() <= most).then_some(NameMatch { end, companies, is_marked: is_marked && !is_loose })
    }
}
