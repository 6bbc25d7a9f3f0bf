//! Finds whose report it is.

use rustc_hash::FxHashMap;

use super::document::Part;
use super::words;

/// How many parts are searched.
const SEARCHED: usize = 400;

/// The registrant on a cover, else the name before a ticker, else the company name that is printed most often.
pub fn find(parts: &[Part]) -> Option<String> {
    let texts: Vec<&str> = parts.iter().take(SEARCHED).filter_map(Part::text).collect();
    let is_caption = |text: &str| text.to_ascii_lowercase().contains("exact name of registrant");
    let registrant =
        texts.windows(2).find(|pair| is_caption(pair[1]) && pair[0].len() < 80).map(|pair| pair[0].to_string());
    let before_ticker = |text: &&str| {
        let at = ["(NYSE", "(NASDAQ", "(Nasdaq", "[NYSE", "(TSX", "(LSE"]
            .iter()
            .filter_map(|exchange| text.find(exchange))
            .min()?;
        name_ending(&text[..at].split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>())
    };
    registrant.or_else(|| texts.iter().take(40).find_map(before_ticker)).or_else(|| commonest(&texts))
}

fn commonest(texts: &[&str]) -> Option<String> {
    let mut counts: FxHashMap<String, (usize, std::cmp::Reverse<usize>)> = FxHashMap::default();
    for (index, text) in texts.iter().enumerate() {
        let all: Vec<&str> = text.split(' ').collect();
        let is_suffix =
            |at: &usize| words::COMPANY.has(all[*at].trim_end_matches([',', '.']).to_ascii_lowercase().as_str());
        for name in
            (1..all.len()).filter(is_suffix).filter_map(|at| name_ending(&all[..=at])).filter(|name| name.contains(' '))
        {
            counts.entry(name).or_insert((0, std::cmp::Reverse(index))).0 += 1;
        }
    }
    counts.into_iter().max_by(|a, b| a.1.cmp(&b.1).then_with(|| a.0.cmp(&b.0))).map(|(name, _)| name)
}

/// The capitalised words at the end.
fn name_ending(words: &[&str]) -> Option<String> {
    let is_name = |word: &&&str| {
        let is_dateline = word.contains("--") || word.contains(['/', ')', '—', '–', ':']);
        (**word == "&" || word.chars().take(2).any(char::is_uppercase)) && !is_dateline
    };
    let count = words.iter().rev().take(6).take_while(is_name).count();
    (count > 0).then(|| words[words.len() - count..].join(" ").trim_end_matches(',').to_string())
}
