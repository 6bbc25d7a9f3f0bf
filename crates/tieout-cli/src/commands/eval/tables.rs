//! `tieout eval wtq`, `sqa` and `spider`.

use std::io::Write;

use serde_json::json;
use tieout_lab::tables::Lesson;

use super::{Batch, Eval};
use crate::{Exit, Failure, render};

impl Eval {
    pub(super) fn score_lessons(&self, lessons: &[Lesson], batch: &Batch) -> Result<Exit, Failure> {
        let sources: Vec<_> =
            lessons.iter().map(|lesson| tieout::internal::from_catalog((*lesson.catalog).clone())).collect();
        let dialogues: Vec<_> = lessons
            .iter()
            .zip(&sources)
            .flat_map(|(lesson, sources)| lesson.dialogues.iter().map(move |turns| (sources, turns)))
            .collect();
        let (mut right, mut all) = (0, 0);
        let mut out = std::io::stdout();
        batch.each(
            &dialogues,
            |(sources, turns)| {
                batch.converse(
                    Ok(sources),
                    turns.iter().map(|(question, gold)| (question.as_str(), Some(gold.to_string()))),
                )
            },
            |(_, turns), replies| {
                for ((question, gold), reply) in turns.iter().zip(&replies) {
                    let is_right = reply.answer.as_ref().is_some_and(|answer| gold.accepts(&answer.value));
                    (right, all) = (right + usize::from(is_right), all + 1);
                    if self.misses && !is_right {
                        writeln!(
                            out,
                            "{}",
                            render::harmless(&format!("{question} | want {gold} | got {}", super::got(reply)))
                        )?;
                    }
                }
                Ok(())
            },
        )?;
        let accuracy = right as f64 / all.max(1) as f64;
        if self.json {
            writeln!(out, "{}", json!({"right": right, "of": all}))?;
        } else {
            writeln!(out, "accuracy {:.1} ({right} of {all})", accuracy * 100.0)?;
        }
        Ok(if accuracy >= self.right { Exit::Success } else { Exit::Unanswered })
    }
}
