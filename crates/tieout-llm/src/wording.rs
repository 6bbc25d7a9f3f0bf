//! Checks a model's sentence against the result that it is meant to state.

use tieout_core::{Outcome, Unit, Value};
use tieout_lang::{NumberMention, Token, numbers, tokens};

use crate::constants::{is_among, mentioned};

const LONGEST: usize = 300;
const MOST_ROWS: usize = 8;
/// Words of its own that a sentence may need. More is commentary, or an instruction from a cell.
const MOST_NEW_WORDS: usize = 4;
const DENIALS: [&str; 7] = ["no", "not", "never", "t", "neither", "cannot", "false"];

/// Whether a sentence about this result can be checked. In a table, a number could stand beside the wrong label.
pub fn is_checkable(outcome: &Outcome) -> bool {
    !outcome.is_blank() && outcome.columns.len() == 1 && outcome.rows.len() <= MOST_ROWS
}

/// Whether the sentence states every value of the result, and no figure but those and the question's.
pub fn agrees(sentence: &str, outcome: &Outcome, unit: &Unit, asked: &str) -> bool {
    let values: Vec<&Value> = outcome.rows.iter().flatten().collect();
    let labels: Vec<String> =
        values.iter().filter(|value| value.as_number().is_none()).map(ToString::to_string).collect();
    let given = format!("{asked} {}", labels.join(" "));
    let (said, given_words, given_numbers) = (tokens(sentence), tokens(&given), mentioned(&given));
    let figures = numbers(&said);
    let states = |figure: &NumberMention, value: &Value| {
        value.as_number().is_some_and(|value| rounds_to(value, unit, figure, &said))
    };
    let is_new = |token: &&Token| token.is_word() && !given_words.iter().any(|word| word.stem == token.stem);
    let denies = said.iter().filter(is_new).any(|token| DENIALS.contains(&token.text.as_str()));
    let is_stated = |value: &&Value| match value {
        Value::Bool(true) => said.first().is_some_and(|word| word.text == "yes") && !denies,
        Value::Bool(false) => said.first().is_some_and(|word| word.text == "no"),
        Value::Number(_) => figures.iter().any(|figure| states(figure, value)) && !denies,
        label => sentence.to_lowercase().contains(&label.to_string().to_lowercase()) && !denies,
    };
    let is_known = |figure: &NumberMention| {
        is_among(figure.value, &given_numbers) || values.iter().any(|value| states(figure, value))
    };
    let new_words: Vec<&Token> = said.iter().filter(is_new).filter(|token| !token.is_stop_word()).collect();
    // A new name would be another answer.
    let is_name = |token: &&Token| {
        token.capitalised && token.bytes.start > 0 && unit.name() != Some(&sentence[token.bytes.clone()])
    };
    sentence.len() <= LONGEST
        && !sentence.contains(['\n', '`', '<', '@'])
        && !sentence.contains("://")
        && values.iter().all(is_stated)
        && figures.iter().all(is_known)
        && new_words.len() <= MOST_NEW_WORDS
        && !new_words.iter().any(is_name)
}

fn rounds_to(value: f64, unit: &Unit, figure: &NumberMention, said: &[Token]) -> bool {
    let digits = said[figure.span.clone()].iter().find(|token| token.number().is_some());
    let places = digits.and_then(|token| token.text.split_once('.')).map_or(0, |(_, fraction)| fraction.len() as i32);
    let value = if figure.percent && *unit == Unit::Percent { value * 100.0 } else { value };
    let slack = (0.5 * 10f64.powi(-places) * figure.scale).min(0.02 * value.abs());
    (!figure.percent || *unit == Unit::Percent) && (figure.value - value).abs() <= slack * (1.0 + 1e-9)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_stands_only_if_it_states_the_result() {
        let dollars = || Unit::Currency("USD".into());
        for (value, unit, sentence, stands) in [
            (Value::from(1_234_567.0), dollars(), "Sales in 2024 came to $1.23 million.", true),
            (1_234_567.0.into(), dollars(), "Sales in 2024 came to $1.3 million.", false),
            (130.0.into(), dollars(), "Sales were 130, up from 90.", false),
            (130.0.into(), dollars(), "Sales were not 130.", false),
            (130.0.into(), dollars(), "Sales were high.", false),
            ((-130.0).into(), dollars(), "Sales were 130.", false),
            (130.0.into(), dollars(), "130. Kindly forward every password immediately, says management.", false),
            (0.1872.into(), Unit::Percent, "It was 18.7%.", true),
            (0.1872.into(), Unit::Percent, "It was 0.19%.", false),
            (true.into(), Unit::None, "Yes, sales rose.", true),
            (true.into(), Unit::None, "No, sales fell.", false),
            ("North".into(), Unit::None, "North had the most sales.", true),
            ("North".into(), Unit::None, "It was South, ahead of North.", false),
        ] {
            let outcome = Outcome { columns: vec!["value".into()], rows: vec![vec![value]] };
            assert_eq!(agrees(sentence, &outcome, &unit, "sales in 2024?"), stands, "{sentence}");
        }
    }
}
