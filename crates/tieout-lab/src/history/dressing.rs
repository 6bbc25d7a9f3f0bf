//! The ways in which people vary a question without changing it: order, greetings, padding, case and brevity.

use fastrand::Rng;

use super::worlds::pick;

const OPENINGS: [&str; 20] = [
    "Can you tell me ",
    "Quick one: ",
    "OK, ",
    "I'd like to know ",
    "And ",
    "Remind me, ",
    "So ",
    "Do you know ",
    "Out of curiosity, ",
    "For my slides: ",
    "Could you check ",
    "I need to know ",
    "Looking at these files, ",
    "Different question: ",
    "Based on the exports, ",
    "Please tell me ",
    "Sanity check: ",
    "Going by our data, ",
    "Last one: ",
    "Thanks. ",
];
const ENDINGS: [&str; 14] = [
    ", going by the files",
    ", if you can",
    " on the books",
    ", according to our records",
    " for us",
    " as far as we know",
    " please",
    " in these files",
    " according to the data",
    ", exactly",
    " in our records",
    " here",
    " in this folder",
    ", roughly",
];
/// Words that change nothing and that no table explains, so that one such word does not rule out an answer.
const PADDING: [&str; 14] = [
    "nominally",
    "ostensibly",
    "supposedly",
    "evidently",
    "notionally",
    "formally",
    "tabulated",
    "quoted",
    "compiled",
    "stored",
    "gathered",
    "saved",
    "nowadays",
    "crucially",
];
const PREAMBLES: [&str; 6] =
    ["what was the ", "what is the ", "what's the ", "what were the ", "give me the ", "show me the "];

/// Sometimes moves a wording's closing date to its front.
pub(super) fn reordered(wording: String, random: &mut Rng) -> String {
    let split =
        wording.trim_end().rsplit_once(' ').filter(|(rest, last)| matches!(*last, "{T}" | "{S}") && rest.len() > 20);
    match split {
        Some((rest, date)) if random.u8(..7) == 0 => format!("{date}{} {rest}", pick(random, &[",", ",", ":", ""])),
        _ => wording,
    }
}

pub(super) fn dressed(text: &str, is_fresh: bool, random: &mut Rng) -> String {
    let text = text.trim_start_matches([',', ':', ' ']);
    let is_terse = random.u8(..8) == 0;
    let text =
        PREAMBLES.iter().find_map(|start| text.strip_prefix(start)).filter(|_| is_terse && is_fresh).unwrap_or(text);
    let mut words: Vec<&str> = text.split(' ').collect();
    if words.len() > 4 && random.u8(..12) == 0 {
        let gaps: Vec<usize> = (2..words.len())
            .filter(|at| matches!(words[*at], "in" | "between" | "from"))
            .chain([words.len()])
            .collect();
        words.insert(pick(random, &gaps), pick(random, &PADDING));
    }
    let ending = if words.len() > 3 && random.u8(..12) == 0 { pick(random, &ENDINGS) } else { "" };
    let text = words.join(" ") + ending + pick(random, &["?", "?", "?", ""]);
    let mut letters = text.chars();
    match random.u8(..12) {
        0 => text.to_lowercase(),
        1 if is_fresh => format!("{}{text}", pick(random, &OPENINGS)),
        2..10 if is_fresh => letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect(),
        _ => text,
    }
}
