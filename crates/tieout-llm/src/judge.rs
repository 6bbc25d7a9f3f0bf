//! A model as the scorer of answers, as in DBQR-QA.

use tieout_lang::{numbers, tokens};

use crate::client::{Client, Message, Request};
use crate::prompts::{filled, text};
use crate::{ModelError, Tokens};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grading {
    /// The same, or not.
    Binary,
    /// From 0 to 10.
    Score,
}

/// The mark from 0 to 1, or `None` if the judge's reply holds none.
pub(crate) fn mark(
    client: &Client,
    grading: Grading,
    questions: &[&str],
    [given, reference]: [&str; 2],
    tokens: &mut Tokens,
) -> Result<Option<f64>, ModelError> {
    let questions: Vec<String> = (1..).zip(questions).map(|(number, text)| format!("Q{number}: {text}")).collect();
    let [given, reference] = [given, reference].map(|answer| crate::context::shortened(answer, 4000));
    let case =
        filled("judge.case", &[("questions", &questions.join("\n")), ("given", &given), ("reference", &reference)]);
    let ask = text(if grading == Grading::Binary { "judge.binary" } else { "judge.score" });
    let messages = [Message::system(text("judge.system")), Message::user(format!("{case}\n{ask}"))];
    let reply = client.complete(&Request { messages: &messages, draw: (0, 0) }, tokens, &|| false)?;
    Ok(read(grading, &reply.text).filter(|_| !reply.cut_off))
}

fn read(grading: Grading, reply: &str) -> Option<f64> {
    let said = tokens(reply);
    match grading {
        Grading::Binary => said
            .iter()
            .find_map(|word| ["no", "yes"].iter().position(|mark| *mark == word.text))
            .map(|mark| mark as f64),
        Grading::Score => {
            numbers(&said).first().map(|mark| mark.value / 10.0).filter(|mark| (0.0..=1.0).contains(mark))
        }
    }
}
