//! Shows the table planner's candidates for a question.

use std::path::PathBuf;
use std::sync::Arc;

use tieout_core::{Planner, SourceError, Turn};
use tieout_plan_tables::{Model, TablePlanner};

use super::syllabus::read_sources;

#[derive(Debug, clap::Args)]
pub struct Inspection {
    #[arg(required = true)]
    sources: Vec<PathBuf>,
    /// A question. Several are one conversation, and the last is inspected
    #[arg(short, long = "question", required = true)]
    questions: Vec<String>,
    /// Only candidates whose reading or rules hold these words
    #[arg(long, default_value = "")]
    containing: String,
    #[arg(short, default_value_t = 10)]
    number: usize,
}

impl Inspection {
    pub fn run(&self) -> Result<(), SourceError> {
        let planner = TablePlanner::new(&Arc::new(read_sources(&self.sources)?));
        let planner = planner.ok_or_else(|| super::failed(&self.sources[0], "it has no table of records"))?;
        let mut history = Vec::new();
        for question in &self.questions {
            let search = planner.search(question, &history, &Model::embedded().rankers, None);
            let line = |candidate: usize| {
                let reading = planner.plan(&search, candidate, &history)?.program.text;
                let (value, rules) = (search.outcome(candidate).to_json().to_string(), search.rules(candidate));
                Some(format!("#{candidate} {:.2} {reading} = {value:.40} <{rules}>", search.prior(candidate)))
            };
            if history.len() + 1 == self.questions.len() {
                let lines = search.candidates().filter_map(line).filter(|line| line.contains(&self.containing));
                lines.take(self.number).for_each(|line| println!("{line}"));
            }
            let plan = planner.propose(question, &history).plans.into_iter().next();
            let outcome = search.answers().first().map(|answer| search.outcome(answer.leader));
            history.push(Turn { question: question.clone(), plan, outcome });
        }
        Ok(())
    }
}
