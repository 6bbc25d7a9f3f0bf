//! Writes questions from frames over a real table: for training, for regression sets, and as suggestions.

mod frames;
mod slots;

use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use tieout_core::{Outcome, Program};
use tieout_lang::data_lines;

use crate::TablePlanner;
use crate::evaluate::Evaluator;
use crate::frame::Frame;
use crate::lower::Lowering;
use slots::Slots;

const FOLLOW_UP: &str = "then ";
/// Longer results make poor questions.
const MOST_ROWS: usize = 15;
const TRIES: usize = 40;

static TEMPLATES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    data_lines(include_str!("../../data/templates.txt")).filter_map(|line| line.split_once(": ")).collect()
});

/// What to write.
#[derive(Debug, Clone)]
pub struct Recipe {
    /// The kinds of opening question, from [`kinds`]. Empty for all.
    pub kinds: Vec<String>,
    /// The most turns in a conversation.
    pub depth: usize,
    /// The share of turns that have no answer.
    pub unanswerable: f64,
    pub seed: u64,
}

#[derive(Debug, Clone)]
pub struct Generated {
    pub question: String,
    pub kind: &'static str,
    /// The program, and what it gives on the rows in memory. `None` for a question without an answer.
    pub answer: Option<(Program, Outcome)>,
}

/// The kinds of question that can open a conversation.
pub fn kinds() -> Vec<&'static str> {
    let mut kinds: Vec<&str> =
        TEMPLATES.iter().map(|(kind, _)| *kind).filter(|kind| !kind.starts_with(FOLLOW_UP)).collect();
    kinds.dedup();
    kinds
}

impl TablePlanner {
    /// Up to `count` conversations. The same recipe over the same data gives the same ones.
    pub fn generate(&self, recipe: &Recipe, count: usize) -> Vec<Vec<Generated>> {
        let mut random = Rng::with_seed(recipe.seed);
        let mut conversations: Vec<Vec<Generated>> = Vec::new();
        for _ in 0..count {
            let (mut turns, mut frames) = (Vec::<Generated>::new(), Vec::new());
            for _ in 0..random.usize(1..=recipe.depth.max(1)) {
                let is_new = |turn: &Generated| {
                    conversations.iter().map(|c| &c[0]).chain(&turns).all(|old| old.question != turn.question)
                };
                let lacking = random.f64() < recipe.unanswerable;
                let attempt = (0..TRIES)
                    .find_map(|_| self.attempt(recipe, &frames, lacking, &mut random).filter(|(turn, _)| is_new(turn)));
                let Some((turn, frame)) = attempt else { break };
                turns.push(turn);
                if lacking {
                    break;
                }
                frames.push(frame);
            }
            conversations.extend((!turns.is_empty()).then_some(turns));
        }
        conversations
    }

    fn attempt(
        &self,
        recipe: &Recipe,
        earlier: &[Arc<Frame>],
        lacking: bool,
        random: &mut Rng,
    ) -> Option<(Generated, Arc<Frame>)> {
        let follows = !earlier.is_empty() && random.f32() < 0.85;
        let is_wanted = |kind: &str| recipe.kinds.is_empty() || recipe.kinds.iter().any(|wanted| wanted == kind);
        let suits = |(kind, _): &&(&str, &str)| {
            if follows { kind.starts_with(FOLLOW_UP) } else { !kind.starts_with(FOLLOW_UP) && is_wanted(kind) }
        };
        let (kind, template) = *random.choice(TEMPLATES.iter().filter(suits).collect::<Vec<_>>())?;
        let table = match earlier.last() {
            Some(last) => self.schema.views[last.view].base,
            None => *random.choice(&self.schema.tables)?,
        };
        let mut slots = Slots::draw(&self.schema, table, template, earlier.last().filter(|_| follows), random)?;
        let frame = Arc::new(slots.frame(kind, earlier)?);
        // A question about something that is not there must not just repeat the turn before.
        let is_repeat = earlier.last() == Some(&frame);
        let mut evaluator = Evaluator::new(&self.schema, &self.encodings);
        let trial = evaluator.run(&frame);
        if is_repeat || trial.is_blank() || trial.len() > MOST_ROWS || trial.rows_used == 0 {
            return None;
        }
        let answer = if lacking {
            slots.remove_something(template, random)?;
            None
        } else {
            Some((Lowering { schema: &self.schema, history: &[], evaluator }.program(&frame)?, trial.outcome()))
        };
        let kind = if lacking { "unanswerable" } else { kind };
        Some((Generated { question: slots.fill(&choose(template, random)), kind, answer }, frame))
    }
}

/// The template with one choice made in each pair of brackets, innermost first.
fn choose(template: &str, random: &mut Rng) -> String {
    let mut text = template.to_string();
    while let Some((open, close)) = text.find(')').and_then(|close| Some((text[..close].rfind('(')?, close))) {
        let choice =
            random.choice(text[open + 1..close].split('|').collect::<Vec<_>>()).unwrap_or_default().to_string();
        text.replace_range(open..=close, &choice);
    }
    text
}
