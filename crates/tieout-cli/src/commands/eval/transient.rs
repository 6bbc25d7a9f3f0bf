//! `tieout eval transient`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use tieout::{Reply, Sources};
use tieout_lab::transient::{self, Case, Context, Entity, Scores};

use super::{Batch, Eval};
use crate::{Exit, Failure, render};

/// Its labels count a tied place as a win, so it is also reported apart.
const MISLABELLED: &str = "golfer";

impl Eval {
    pub(super) fn score_transient(&self, data: &Path, batch: &Batch) -> Result<Exit, Failure> {
        let split = data.join(self.split.as_deref().unwrap_or("dev"));
        let mut entities = transient::load(if self.split.is_some() || split.is_dir() { &split } else { data })?;
        entities.retain(|entity| self.kind.is_empty() || self.kind.contains(&entity.category));
        let context = self.context.unwrap_or(Context::Full);
        if context == Context::Oracle {
            entities.iter_mut().for_each(|entity| entity.cases.retain(|case| !case.snapshots.is_empty()));
            entities.retain(|entity| !entity.cases.is_empty());
        }
        if entities.is_empty() {
            let hint = if context == Context::Oracle {
                ". --context oracle needs a column Snapshots in question-answer.csv"
            } else {
                ""
            };
            return Err(format!("{} has no question to score{hint}", data.display()).into());
        }
        let ask = |entity: &Entity| -> Vec<Reply> {
            let whole = (context == Context::Full).then(|| Sources::open([&entity.timeline], &batch.options));
            let ask = |case: &Case| {
                let sources = whole
                    .clone()
                    .unwrap_or_else(|| Sources::open(&entity.excerpt(case, context)?.sources, &batch.options));
                batch.converse(sources.as_ref(), [(case.question.as_str(), Some(case.answer.clone()))])
            };
            entity.cases.iter().flat_map(ask).collect()
        };
        let mut groups: [BTreeMap<String, Scores>; 3] = Default::default();
        let sound = format!("without {MISLABELLED}");
        batch.each(&entities, ask, |entity, replies| {
            for (case, reply) in entity.cases.iter().zip(&replies) {
                let value = reply.answer.as_ref().map_or(&Value::Null, |answer| &answer.value);
                let is_percent = reply.answer.as_ref().is_some_and(|answer| answer.unit.as_deref() == Some("percent"));
                // What a model retrieved, or else what the answer rests on.
                let mut cited: Vec<String> =
                    tieout::internal::snapshots(reply).iter().map(ToString::to_string).collect();
                if cited.is_empty() {
                    cited.extend(reply.evidence.iter().filter_map(|cited| cited.snapshot.clone()));
                }
                cited.sort_unstable();
                cited.dedup();
                let names = [(0, entity.category.as_str()), (1, case.kind()), (2, "all"), (2, &sound)];
                for (group, name) in &names[..if entity.category == MISLABELLED { 3 } else { 4 }] {
                    groups[*group].entry(name.to_string()).or_default().add(case, value, is_percent, &cited);
                }
                self.print_timeline_case(entity, case, reply, transient::is_exact(value, is_percent, &case.answer))?;
            }
            Ok(())
        })?;
        let mut out = std::io::stdout();
        if self.json {
            let [categories, kinds, totals] = groups
                .each_ref()
                .map(|group| group.iter().map(|(name, scores)| (name, scores.means())).collect::<BTreeMap<_, _>>());
            writeln!(out, "{}", json!({"categories": categories, "kinds": kinds, "totals": totals}))?;
        } else {
            groups
                .iter()
                .flatten()
                .try_for_each(|(name, scores)| writeln!(out, "{}: {scores}", render::harmless(name)))?;
        }
        let exact = groups[2].get("all").map_or(0.0, |all| all.means().exact / 100.0);
        Ok(if exact >= self.right { Exit::Success } else { Exit::Unanswered })
    }

    fn print_timeline_case(&self, entity: &Entity, case: &Case, reply: &Reply, is_right: bool) -> Result<(), Failure> {
        let line = match (self.json, self.misses) {
            (_, true) if is_right => return Ok(()),
            (true, _) => json!({"category": entity.category, "right": is_right, "expect": case.answer, "reply": reply})
                .to_string(),
            (false, true) => render::harmless(&format!(
                "{}: {} | want {} | got {}",
                entity.category,
                case.question,
                case.answer,
                super::got(reply)
            )),
            (false, false) => return Ok(()),
        };
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }
}
