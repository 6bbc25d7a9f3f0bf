//! The user's own terms, and the formulas of the standard measures that a question names.

use tieout_core::Catalog;
use tieout_lang::{Formula, Measure, measure};

use super::topic::{Topic, ranked};

/// Nearest first.
pub fn lines(catalog: &Catalog, topic: &Topic) -> Vec<String> {
    let nearness = topic.nearness(catalog.terms.iter().map(|term| (&term.name, "")));
    let terms = ranked(nearness.iter().map(|near| near.score)).into_iter().map(|index| &catalog.terms[index]);
    let own = terms.map(|term| format!("The user defines {} as {}", term.name, term.meaning));
    let is_financial = !catalog.reports.is_empty() || catalog.filings.is_some();
    let usual = |measure: &&Measure| {
        Some(format!("Where it is not stated, {} is {}", measure.name, written(measure.formula.as_ref()?, false)))
    };
    own.chain(topic.measures.iter().filter(|_| is_financial).filter_map(usual)).collect()
}

fn written(formula: &Formula, is_inner: bool) -> String {
    match formula {
        Formula::Measure(name) => name.clone(),
        Formula::Number(number) => number.to_string(),
        Formula::Apply(..) if is_inner => format!("({})", written(formula, false)),
        Formula::Apply(sign, left, right) => format!("{} {sign} {}", written(left, true), written(right, true)),
    }
}

/// The measures that a measure's formula names.
pub fn parts(whole: &Measure) -> Vec<&'static Measure> {
    fn within(formula: &Formula) -> Vec<&'static Measure> {
        match formula {
            Formula::Measure(name) => measure(name).into_iter().collect(),
            Formula::Number(_) => Vec::new(),
            Formula::Apply(_, left, right) => [within(left), within(right)].concat(),
        }
    }
    whole.formula.as_ref().map(within).unwrap_or_default()
}
