//! Every kind of reading over dated tables gives SQL that runs, and that agrees with the planner's own evaluator.

use std::path::Path;

use tieout::{Conversation, Options, Sources, Status, internal};
use tieout_core::Planner;
use tieout_plan_history::{
    Course, HistoryPlanner, Lean, Parse, Pick, Quantity, Sketch, Subset, evaluate, lower, sheets,
};

/// Each gives the sketches something to be filled with.
const MENTIONS: [&str; 6] = [
    "salary in June 2024",
    "Femi Bello salary department",
    "Ada Okoye and Elif Kaya salary between June 2023 and January 2024",
    "top 2 salary by department in Engineering",
    "salary above 5 in Sales and Finance",
    "names with salary above 50000 since June 2023",
];

fn open(name: &str) -> Sources {
    Sources::open([Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conversations").join(name)], &Options::default())
        .unwrap()
}

/// For each choice of each part, a few seeded sketches that have it.
fn sketches(random: &mut fastrand::Rng) -> Vec<Sketch> {
    let names = [Quantity::NAMES, Course::NAMES, Pick::NAMES, Subset::NAMES, Lean::NAMES];
    let mut all = Vec::new();
    for name in names.concat() {
        let draw = || {
            Sketch::from_choices(names.map(|part| if random.bool() { 0 } else { random.usize(..part.len()) }))
                .with(name)
        };
        all.extend(std::iter::repeat_with(draw).take(20_000).flatten().filter(|sketch| sketch.is_well_typed()).take(3));
    }
    all
}

#[test]
fn the_engine_agrees_with_the_evaluator() {
    let (sources, mut random) = (open("staff"), fastrand::Rng::with_seed(5));
    let (sheets, mut compared, mut faults) = (sheets(internal::catalog(&sources)), 0, Vec::new());
    let parses = MENTIONS.map(|text| Parse::new(&sheets, text, &[]).unwrap());
    for sketch in sketches(&mut random) {
        let mut readings: Vec<_> = parses.iter().flat_map(|parse| parse.fillings(0, sketch, 2)).collect();
        random.shuffle(&mut readings);
        let Some(plan) = readings.iter().find_map(|candidate| lower(&sheets[0], &candidate.reading).ok()) else {
            continue;
        };
        let expected = evaluate(&plan.program, sheets[0].table())
            .unwrap_or_else(|| panic!("not evaluated: {}", plan.program.sql()));
        let mut conversation = Conversation::new(&sources, &Options::default()).unwrap();
        let reply = internal::answer_with(&mut conversation, "", plan);
        let agrees = match internal::turns(&conversation)[0].outcome.clone() {
            Some(mut outcome) => {
                let mut expected = expected.clone();
                [&mut outcome, &mut expected].into_iter().for_each(|outcome| outcome.rows.sort_unstable());
                compared += 1;
                crate::conversations::same(&outcome.to_json(), &expected.to_json())
            }
            None => reply.status == Status::Unanswerable && expected.is_blank(),
        };
        if !agrees {
            faults.push(format!(
                "{:?}\n{:?}\nexpected {}, got {:?} {:?}",
                sketch.names(),
                reply.sql,
                expected.to_json(),
                reply.answer.map(|answer| answer.value),
                reply.reason
            ));
        }
    }
    assert!(faults.is_empty() && compared > 100, "{compared} compared\n{}", faults.join("\n\n"));
}

#[test]
fn any_words_get_a_proposal_with_a_sound_confidence() {
    let words: Vec<&str> =
        "first last the 2020 snapshot year before after ago 3 0 99999 & ' ( , ? same in since and top Selby Ann Lee \
        Chair points no column 1st é - death rate days most # of than"
            .split_whitespace()
            .collect();
    let mut random = fastrand::Rng::with_seed(5);
    for name in ["league", "Harbor_Rovers.json"] {
        let (planner, mut turns) = (HistoryPlanner::new(internal::catalog(&open(name))).unwrap(), Vec::new());
        for _ in 0..150 {
            let question =
                (0..random.usize(0..9)).map(|_| words[random.usize(..words.len())]).collect::<Vec<_>>().join(" ");
            let plans = planner.propose(&question, &turns[turns.len().saturating_sub(2)..]).plans;
            assert!(plans.iter().map(|plan| plan.confidence).sum::<f64>() <= 1.001, "{question}");
            turns.push(tieout_core::Turn { question, plan: plans.into_iter().next(), outcome: None });
            turns.truncate(if random.u8(..3) == 0 { 0 } else { 3 });
        }
    }
}
