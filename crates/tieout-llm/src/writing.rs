//! A model as the writer of questions, and solved questions in the form that a model is asked them.

use std::sync::LazyLock;

use regex::Regex;
use tieout_core::{Catalog, Program, Turn};
use tieout_lang::{Token, tokens};

use crate::client::{Client, Message, Request};
use crate::context::{Context, Focus, block, estimate, inert, shortened};
use crate::prompts::{filled, solution, text};
use crate::strategy::instructions;
use crate::{Model, ModelError, Share, Tokens, reply};

const LONGEST_QUESTION: usize = 400;
/// How many accepted questions, and how many rejected, the model is reminded of.
const MOST_REMEMBERED: usize = 10;

/// What the user has made of the proposals so far.
#[derive(Debug, Clone, Default)]
pub struct Feedback {
    pub accepted: Vec<String>,
    pub rejected: Vec<String>,
    /// Such as "more complex".
    pub wishes: Vec<String>,
}

pub struct Writer {
    client: Client,
    prompt_tokens: usize,
    share: Share,
    proposals: u32,
    pub tokens: Tokens,
}

impl Writer {
    /// Checks the settings. Nothing is sent.
    pub fn new(model: &Model) -> Result<Writer, String> {
        model.check()?;
        let (client, prompt_tokens) = (Client::new(model)?, model.prompt_tokens as usize);
        Ok(Writer { client, prompt_tokens, share: model.share, proposals: 0, tokens: Tokens::default() })
    }

    /// The question in other words. `None` if the model's wording lost or changed a name or a number.
    pub fn paraphrase(&mut self, earlier: &[String], question: &str, sql: &str) -> Result<Option<String>, ModelError> {
        let lines = earlier.iter().map(|earlier| format!("Earlier question: {earlier}"));
        let lines: Vec<String> = lines.chain([format!("Question: {question}")]).collect();
        let messages = [instructions(&["write.paraphrase"]), Message::user(block(&lines))];
        let said = reply::field_or_last_line(&self.ask(&messages, 0)?, "question");
        Ok(said.map(|said| said.trim_matches('"').into()).filter(|said: &String| is_faithful(said, question, sql)))
    }

    /// Harder questions about the data, less any that the user has already seen.
    pub fn propose(&mut self, catalog: &Catalog, feedback: &Feedback) -> Result<Vec<String>, ModelError> {
        let mut lines = Vec::new();
        for (label, items) in [
            ("write.accepted", &feedback.accepted),
            ("write.rejected", &feedback.rejected),
            ("write.wish", &feedback.wishes),
        ] {
            let latest = &items[items.len().saturating_sub(MOST_REMEMBERED)..];
            lines.extend(latest.iter().map(|item| filled(label, &[("it", item)])));
        }
        let (system, request) = (instructions(&["write.propose"]), inert(&lines) + "\n" + text("write.next"));
        let left = self.prompt_tokens.saturating_sub(estimate(&system.content) + estimate(&request));
        let wishes = feedback.wishes.join(" ");
        let data = Context::new(catalog, &wishes, &[], self.share).data_for_sql(left, &Focus::default());
        self.proposals += 1;
        let said = self.ask(&[system, Message::user(data + request.trim_start())], self.proposals)?;
        let mut found: Vec<String> = Vec::new();
        for question in listed_questions(&said) {
            if !feedback.accepted.iter().chain(&feedback.rejected).chain(&found).any(|seen| *seen == question) {
                found.push(question);
            }
        }
        Ok(found)
    }

    /// A chat for fine-tuning: the request for this question, with the program as its reply, or else a refusal.
    pub fn lesson(
        &self,
        catalog: &Catalog,
        history: &[Turn],
        question: &str,
        program: Option<&Program>,
    ) -> Vec<Message> {
        let system = instructions(&["task.sql", "task.decline"]);
        let left = self.prompt_tokens.saturating_sub(estimate(&system.content));
        let request = Context::new(catalog, question, history, self.share).for_sql(left, &Focus::default());
        let solved = |program: &Program| solution(&program.text, program.unit.name().unwrap_or("none"), &program.sql());
        vec![system, Message::user(request), Message::assistant(program.map_or(text("write.declined").into(), solved))]
    }

    /// The lines that the model finished.
    fn ask(&mut self, messages: &[Message], draw: u32) -> Result<String, ModelError> {
        let said = self.client.complete(&Request { messages, draw: (draw, 0) }, &mut self.tokens, &|| false)?;
        let end = if said.cut_off { said.text.rfind('\n').unwrap_or(0) } else { said.text.len() };
        Ok(said.text[..end].into())
    }
}

/// Whether a new wording has just the question's numbers, all its names, and the values of the SQL that it spells out.
fn is_faithful(said: &str, question: &str, sql: &str) -> bool {
    let (new, old) = (tokens(said), tokens(question));
    let numbers = |tokens: &[Token]| tokens.iter().filter_map(Token::number).collect::<Vec<_>>();
    let values: Vec<String> = sql.split('\'').skip(1).step_by(2).flat_map(tieout_lang::words).collect();
    let is_name = |(place, token): &(usize, &Token)| token.capitalised && *place > 0 || values.contains(&token.text);
    let mut names = old.iter().enumerate().filter(is_name);
    said != question
        && numbers(&new) == numbers(&old)
        && names.all(|(_, name)| new.iter().any(|token| token.stem == name.stem))
}

fn listed_questions(said: &str) -> impl Iterator<Item = String> {
    static MARK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?:[-*•\s]|\d+[.)]\s|(?i:question)\s*\d*:)+").expect("a valid pattern"));
    let lines = said.lines().map(|line| MARK.replace(line, "").trim_matches(['*', '"', ' ']).to_string());
    lines.filter(|line| line.ends_with('?')).map(|line| shortened(&line, LONGEST_QUESTION))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paraphrase_keeps_names_values_and_numbers() {
        let question = "total amount for retail in North from 2023 to 2024";
        for (said, is_kept) in [
            ("How much did north's retail bring in between 2023 and 2024?", true),
            ("How much did South's retail bring in between 2023 and 2024?", false),
            ("How much did North bring in between 2023 and 2024?", false),
            ("How much did North's retail bring in between 2024 and 2023?", false),
            ("North's retail made 130 between 2023 and 2024", false),
        ] {
            assert_eq!(is_faithful(said, question, "WHERE channel = 'Retail'"), is_kept, "{said}");
        }
    }
}
