//! Every kind of reading over records gives SQL that runs, and that agrees with the planner's own evaluator.

use std::path::Path;

use tieout::{Conversation, Options, Sources, Status, internal};
use tieout_core::{Outcome, Plan, Planner, Turn};
use tieout_lang::rank::Ranker;
use tieout_plan_tables::{Recipe, TablePlanner};

/// Between them, these bring every rule of the grammar into the search.
const QUESTIONS: [&str; 37] = [
    "total amount for North in January 2024",
    "which region has the second highest average price",
    "top 2 products by units, excluding Cocoa",
    "share of amount by region",
    "month on month growth in units",
    "regions with more than 5 units in total",
    "how many products have an amount above the average",
    "which managers never sold Tea",
    "regions that sold both Tea and Coffee",
    "price times units for each manager",
    "is amount correlated with units",
    "did units rise or fall over time",
    "the first ref after T2",
    "how many refs have a missing amount",
    "lowest, median and highest price per quarter",
    "percent change in units from 2024 to 2025 by product",
    "are there any outliers in amount on weekends",
    "products starting with C sorted by price, descending",
    "amount in the region with the most refs",
    "refs with units between 2 and 4 or in the South",
    "where does South rank by amount",
    "average units of the 3 refs with the highest amount",
    "did units rise in every month",
    "units in 2024 for the product with the highest total amount",
    "upper quartile of amount by region",
    "running total of units by month",
    "longest run of consecutive monthly gains in units",
    "longest streak of Tea",
    "did the same region come three times in a row",
    "top product by units in each region",
    "which ref has the lowest amount for each manager",
    "how many refs have units above their own region's average",
    "which is larger for Tea, units or amount",
    "units and amount, each in total",
    "of the regions with at least 2 refs, which has the highest average price",
    "what share of the amount do the top 2 products make",
    "which managers sold Tea but never Coffee",
];
const READINGS_EACH: usize = 14;

fn open() -> Sources {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conversations");
    Sources::open(["ledger.csv", "ledger_regions.csv"].map(|name| folder.join(name)), &Options::default()).unwrap()
}

/// What is wrong, if the engine does not give the expected rows.
fn disagreement(sources: &Sources, plan: Plan, mut expected: Outcome) -> Option<String> {
    let mut conversation = Conversation::new(sources, &Options::default()).unwrap();
    let reply = internal::answer_with(&mut conversation, "", plan);
    let agrees = match internal::turns(&conversation)[0].outcome.clone() {
        Some(mut outcome) => {
            [&mut outcome, &mut expected].into_iter().for_each(|outcome| outcome.rows.sort_unstable());
            crate::conversations::same(&outcome.to_json(), &expected.to_json())
        }
        None => reply.status == Status::Unanswerable && expected.is_blank(),
    };
    let got = reply.answer.map(|answer| answer.value);
    (!agrees).then(|| format!("{:?}\nexpected {}, got {got:?} {:?}", reply.sql, expected.to_json(), reply.reason))
}

#[test]
fn the_engine_agrees_with_the_evaluator() {
    let (sources, mut random) = (open(), fastrand::Rng::with_seed(3));
    let planner = TablePlanner::new(internal::catalog(&sources)).unwrap();
    let (mut compared, mut faults) = (0, Vec::new());
    for question in QUESTIONS {
        let search = planner.search(question, &[], &[Ranker::default()], None);
        let chosen = search.candidates().take(3).chain(random.choose_multiple(search.candidates(), READINGS_EACH - 3));
        for candidate in chosen {
            let plan = planner.plan(&search, candidate, &[]).unwrap();
            compared += 1;
            faults.extend(disagreement(&sources, plan, search.outcome(candidate)));
        }
    }
    assert!(faults.is_empty() && compared > 200, "{} of {compared}:\n{}", faults.len(), faults.join("\n\n"));
}

#[test]
fn a_generated_question_has_the_answer_that_its_program_gives() {
    let sources = open();
    let recipe = Recipe { kinds: Vec::new(), depth: 3, unanswerable: 0.0, seed: 3 };
    let turns = TablePlanner::new(internal::catalog(&sources)).unwrap().generate(&recipe, 30).concat();
    assert!(turns.len() > 30);
    for (program, outcome) in turns.into_iter().filter_map(|turn| turn.answer) {
        assert_eq!(disagreement(&sources, Plan::new(program, 1.0), outcome), None);
    }
}

#[test]
fn any_words_get_a_proposal_with_sound_confidences() {
    let words = QUESTIONS.join(" ") + " 0 1e300 99999999999999999999 -1 % ' \" ( ? é 1st that the two last 31/02/2024";
    let (words, mut random) = (words.split(' ').collect::<Vec<_>>(), fastrand::Rng::with_seed(3));
    let (planner, mut turns) = (TablePlanner::new(internal::catalog(&open())).unwrap(), Vec::new());
    for _ in 0..200 {
        let question =
            (0..random.usize(0..12)).map(|_| words[random.usize(..words.len())]).collect::<Vec<_>>().join(" ");
        let plans = planner.propose(&question, &turns).plans;
        assert!(plans.iter().map(|plan| plan.confidence).sum::<f64>() <= 1.001, "{question}");
        turns.push(Turn { question, plan: plans.into_iter().next(), outcome: None });
        turns.truncate(if random.u8(..3) == 0 { 0 } else { 3 });
    }
}
