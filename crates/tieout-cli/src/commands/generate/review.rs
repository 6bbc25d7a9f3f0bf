//! The model proposes harder questions and solves them, and the user accepts, rejects or steers.

use std::io::{self, Write};

use tieout::{Conversation, Options, Planner, ReasonKind, Sources, Status};
use tieout_core::Turn;
use tieout_llm::{Feedback, Writer};

use super::Exercise;
use super::output::Output;
use crate::Failure;
use crate::render::{self, BOLD};

const MOST_ROWS: usize = 15;
/// Requests in a row that may bring nothing to show the user.
const MOST_IDLE: usize = 3;
const CHOICES: &str = "y accepts, n rejects, q stops; other words steer, such as \"use more maths\": ";

enum Choice {
    Accept,
    Reject,
    Stop,
    Steer(String),
}

pub fn review(
    wanted: usize,
    sources: &Sources,
    options: &Options,
    writer: &mut Writer,
    output: &mut Output,
) -> Result<(), Failure> {
    let mut options = options.clone();
    options.planner = Planner::Llm;
    let mut conversation = Conversation::new(sources, &options)?;
    let (mut feedback, mut idle) = (Feedback::default(), 0);
    while idle < MOST_IDLE {
        idle += 1;
        for question in writer.propose(tieout::internal::catalog(sources), &feedback)? {
            let Some(turn) = shown(&question, &mut conversation)? else {
                feedback.rejected.push(question);
                continue;
            };
            idle = 0;
            match choice()? {
                Choice::Stop => return Ok(()),
                Choice::Reject => feedback.rejected.push(question),
                Choice::Steer(wish) => {
                    feedback.rejected.push(question);
                    feedback.wishes.push(wish);
                    break;
                }
                Choice::Accept => {
                    output.write(&[Exercise { kind: "proposed", turn, original: None }], writer)?;
                    feedback.accepted.push(question);
                    if feedback.accepted.len() == wanted {
                        return Ok(());
                    }
                }
            }
        }
    }
    Ok(writeln!(io::stderr(), "The model proposed nothing new that it could solve, {MOST_IDLE} times in a row.")?)
}

/// Has the model solve a question, and shows the result. `None` if it neither answered nor declined.
fn shown(question: &str, conversation: &mut Conversation) -> Result<Option<Turn>, Failure> {
    conversation.reset();
    let reply = conversation.ask(question);
    let turn = match (reply.status, &reply.reason) {
        (Status::Answered, _) => tieout::internal::turns(conversation).last().cloned(),
        (Status::Unanswerable, _) => Some(Turn { question: question.into(), plan: None, outcome: None }),
        (_, Some(reason)) if reason.kind == ReasonKind::Source => return Err(reason.clone().into()),
        _ => None,
    };
    if turn.is_some() {
        let out = &mut anstream::stderr();
        writeln!(out, "\n{BOLD}> {}{BOLD:#}", render::harmless(question))?;
        render::reply(out, &reply, MOST_ROWS)?;
        reply.sql.iter().try_for_each(|sql| render::labelled(out, "sql", sql))?;
    }
    Ok(turn)
}

fn choice() -> io::Result<Choice> {
    loop {
        write!(io::stderr(), "{CHOICES}")?;
        let Some(line) = io::stdin().lines().next().transpose()? else { return Ok(Choice::Stop) };
        return Ok(match line.trim().to_lowercase().as_str() {
            "" => continue,
            "y" | "yes" => Choice::Accept,
            "n" | "no" => Choice::Reject,
            "q" | "quit" => Choice::Stop,
            _ => Choice::Steer(line.trim().into()),
        });
    }
}
