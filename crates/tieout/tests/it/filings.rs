//! The planner for SEC facts ranks readings by what they give in memory, which must be what their SQL gives.

use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tieout::{Conversation, Options, Sources, internal};
use tieout_core::{Planner, Turn};
use tieout_plan_filings::FilingsPlanner;

const GROUPS: &[&str] = &[
    "Granite Rail",
    "Bolt and Quartz",
    "railroads",
    "Texas companies except Quartz",
    "Coastal's peers",
    "companies with a net loss in 2008",
    "the top three companies by assets",
];
const MEASURES: &[&str] = &["revenue", "net margin", "free cash flow", "growth in net income", "R&D over assets"];
const FORMS: &[&str] = &[
    "{M} of {G} in 2009",
    "{M} of {G} from 2007 to 2009",
    "median {M} of {G} in 2009",
    "Of {G}, which had the lowest {M} in 2009?",
    "How many of {G} had {M} above 0.1 in 2009?",
    "average {M} by state of {G} in 2009",
    "In which year was the combined {M} of {G} highest?",
];
const WORDS: &str = "what which how many the of and in by from to than top 3 second last lowest average total share \
    revenue assets growth fell loss margin Bolt Quartz railroads Texas state peers 2008 2009 Q4 year it they both that \
    minus over above between $5 10% instead without add drop go back first question each did , . ? 's - ( é";

fn planner(folder: &Path) -> FilingsPlanner {
    FilingsPlanner::new(&Arc::new(tieout_read::read(&[folder.into()], &Default::default()).unwrap())).unwrap()
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

fn folder() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conversations/sec/quarter")
}

/// Rows in any order, with numbers to nine digits.
fn comparable(value: &serde_json::Value) -> Vec<String> {
    let mut parts = match value {
        serde_json::Value::Array(rows) => rows.iter().map(|row| comparable(row).concat()).collect(),
        serde_json::Value::Object(rows) => rows.iter().map(|(k, v)| format!("{k} {:?}", comparable(v))).collect(),
        other => vec![other.as_f64().map_or(other.to_string(), |number| format!("{:.8e}", number + 0.0))],
    };
    parts.sort();
    parts
}

#[test]
fn readings_give_in_memory_what_their_sql_gives() {
    let (planner, sources) = (planner(&folder()), Sources::open([folder()], &Options::default()).unwrap());
    let compared = std::cell::Cell::new(0);
    let check = |(form, measure, group): (&str, &str, &str)| {
        let question = form.replace("{M}", measure).replace("{G}", group);
        let candidates = planner.candidates(&question, &[]);
        let answering = candidates.iter().find_map(|(c, _)| c.outcome.as_ref().zip(planner.plan(c, 1.0)));
        if let Some((outcome, plan)) = answering {
            let reply =
                internal::answer_with(&mut Conversation::new(&sources, &Options::default()).unwrap(), "?", plan);
            let got = reply.answer.map(|answer| comparable(&answer.value));
            prop_assert_eq!(got, Some(comparable(&outcome.to_json())), "{:?}", reply.reason);
            compared.set(compared.get() + 1);
        }
        Ok(())
    };
    runner(40).run(&(select(FORMS), select(MEASURES), select(GROUPS)), check).unwrap();
    assert!(compared.get() >= 25, "only {} questions had an answer", compared.get());
}

#[test]
fn any_run_of_words_gets_a_proposal_with_sound_confidences() {
    let planner = planner(&folder());
    let words: Vec<&str> = WORDS.split_whitespace().collect();
    let question = prop::collection::vec(select(words), 0..9).prop_map(|words| words.join(" "));
    let check = |questions: Vec<String>| {
        let mut history = Vec::new();
        for question in ["revenue of Bolt and Quartz in 2009".to_string()].into_iter().chain(questions) {
            let plans = planner.propose(&question, &history).plans;
            prop_assert!(plans.iter().map(|plan| plan.confidence).sum::<f64>() <= 1.001);
            history.push(Turn { question, plan: plans.into_iter().next(), outcome: None });
        }
        Ok(())
    };
    runner(500).run(&prop::collection::vec(question, 1..4), check).unwrap();
}
