//! Makes conversations from `paraphrases.txt`, in which each turn has loose wordings and one that says everything.
//!
//! The full wording needs no earlier turn, and its reading gives the answer that the loose ones are trained towards.

use std::path::PathBuf;

use tieout_core::filings::Filings;
use tieout_lang::{data_lines, measure};
use tieout_plan_filings::FilingsPlanner;

use crate::questions::{Dialogue, Question};

const FLOWS: [&str; 5] = ["revenue", "net income", "operating income", "operating cash flow", "income tax expense"];

/// `count` conversations about the companies and the last two years of these filings.
pub fn conversations(
    planner: &FilingsPlanner,
    filings: &Filings,
    sources: &[PathBuf],
    count: usize,
    seed: u64,
) -> Vec<Dialogue> {
    let mut random = fastrand::Rng::with_seed(seed);
    let scripts: Vec<&str> =
        include_str!("paraphrases.txt").split("\n\n").filter(|script| data_lines(script).next().is_some()).collect();
    let conversation = |number: usize| {
        let slots = slots(filings, &mut random)?;
        let fill =
            |text: &str| slots.iter().fold(text.trim().to_string(), |text, (slot, value)| text.replace(slot, value));
        let turn = |line: &str| {
            let (loose, full) = line.split_once(" = ")?;
            let wordings: Vec<&str> = loose.split(" | ").collect();
            let expect = planner.candidates(&fill(full), &[]).into_iter().next()?.0.outcome?.to_json();
            Some(Question {
                how: Default::default(),
                q: fill(random.choice(wordings)?),
                expect,
                tolerance: None,
                as_printed: false,
            })
        };
        let turns = data_lines(scripts[number % scripts.len()]).map_while(turn).collect();
        Some(Dialogue { id: format!("generated-{number}"), kind: "generated".into(), sources: sources.to_vec(), turns })
    };
    (0..count).filter_map(conversation).collect()
}

fn slots(filings: &Filings, random: &mut fastrand::Rng) -> Option<Vec<(&'static str, String)>> {
    let year = chrono::Datelike::year(&filings.filings.last()?.filed) - 1;
    let is_annual = |filing: &&tieout_core::filings::Filing| &*filing.form == "10-K";
    let mut filers: Vec<_> =
        filings.filings.iter().filter(is_annual).map(|filing| &filings.companies[filing.company as usize]).collect();
    filers.retain(|company| company.business.state.is_some() && company.sic.is_some());
    random.shuffle(&mut filers);
    let mut flows = FLOWS;
    random.shuffle(&mut flows);
    let mut phrase = |name: &str| {
        random
            .choice(
                measure(name)?.phrases.iter().take(3).filter(|phrase| !phrase.starts_with("total")).collect::<Vec<_>>(),
            )
            .map(|phrase| phrase.to_string())
    };
    let name = |at: usize| Some(filers.get(at)?.name.split(['/', '\\', ',', '.']).next()?.trim().to_string());
    let state = |at: usize| Some(filers.get(at)?.business.state.as_deref()?.to_string());
    // Thresholds follow the size of the filers, so that some pass and some do not.
    let mut assets: Vec<f64> = filings.facts_of(filings.concept("Assets")?).iter().map(|fact| fact.value).collect();
    assets.sort_by(f64::total_cmp);
    let threshold = |share: f64| Some(format!("${} million", (assets.get(assets.len() / 2)? * share / 1e6).ceil()));
    Some(vec![
        ("{A}", name(0)?),
        ("{B}", name(1)?),
        ("{C}", name(2)?),
        ("{M}", phrase(flows[0])?),
        ("{N}", phrase(flows[1])?),
        ("{Y}", year.to_string()),
        ("{X}", (year - 1).to_string()),
        ("{W}", (year - 2).to_string()),
        ("{S}", state(0)?),
        ("{T}", state(1)?),
        ("{I}", filers.first()?.sic?.to_string()),
        ("{H}", threshold(0.1)?),
        ("{J}", threshold(0.2)?),
    ])
}
