//! What a frame holds, however it came to: a word that it leaves unclaimed may still be true of it.

use tieout_core::Value;
use tieout_core::program::{Aggregate, Order};
use tieout_lang::rank::Key;

use crate::build::Context;
use crate::frame::{By, Col, Combination, Field, Frame, Metric, Pick, Show, Test};
use crate::question::{Concept, Mask, mask};

/// Header words by what "best", "fastest" or "oldest" means for them.
const POLARITIES: [(&str, &[&str]); 4] = [
    ("place", &["rank", "posit", "place", "pos"]),
    ("duration", &["time", "minut", "hour", "day", "durat", "second", "latenc", "min", "sec"]),
    ("birth", &["birth", "born", "dob", "built", "found", "year", "date", "hire"]),
    (
        "harm",
        &[
            "attrit",
            "churn",
            "default",
            "late",
            "defect",
            "error",
            "loss",
            "death",
            "fatal",
            "crime",
            "murder",
            "unemploy",
            "unemp",
            "poverti",
            "pollut",
            "emiss",
            "complaint",
            "return",
            "refund",
            "cancel",
            "debt",
            "cost",
            "mortal",
            "accid",
            "fail",
            "scrap",
            "reject",
            "downtim",
            "fraud",
            "overdu",
            "absenc",
            "inflat",
            "bounc",
            "risk",
            "injuri",
            "readmiss",
            "arrear",
            "due",
            "delay",
            "wait",
            "conced",
            "against",
        ],
    ),
];

/// The tokens that name a column, value, period or operation which the frame has.
pub fn implied_tokens(context: &Context, frame: &Frame) -> Mask {
    let (mut columns, mut values, mut concepts): (Vec<Col>, Vec<&Value>, _) = (Vec::new(), Vec::new(), Vec::new());
    frame.visit(&mut |frame| {
        columns.extend(frame.fields().into_iter().flat_map(Field::columns));
        for filter in frame.all_filters() {
            if let Test::OneOf(own) = &filter.test {
                values.extend(own);
            }
        }
        concepts.extend(operations(frame));
    });
    let Context { links, question, schema, .. } = context;
    let base = schema.views[frame.view].base;
    let named = links
        .columns
        .iter()
        .filter(|link| link.found.quality > 0.5 && columns.contains(&link.col))
        .map(|link| link.found.tokens);
    let tables =
        links.tables.iter().filter(|link| link.table == base || columns.iter().any(|col| col.table == link.table));
    let filtered = links.values.iter().filter(|link| columns.contains(&link.col) && values.contains(&&link.values[0]));
    let years = question.times.iter().filter(|time| time.is_year() && values.contains(&&Value::from(time.year)));
    let cues = question.cues.iter().filter(|cue| concepts.contains(&cue.concept)).map(|cue| cue.tokens);
    (named.chain(cues))
        .chain(tables.map(|link| link.found.tokens))
        .chain(filtered.map(|link| link.found.tokens))
        .chain(years.map(|time| mask(&time.span)))
        .fold(0, |all, tokens| all | tokens)
}

fn operations(frame: &Frame) -> Vec<Concept> {
    let mut concepts = Vec::new();
    match frame.pick {
        Pick::Top { order: Order::Descending, .. } => concepts.extend([Concept::Most, Concept::Sort]),
        Pick::Top { .. } => concepts.extend([Concept::Least, Concept::Sort]),
        _ => {}
    }
    concepts.extend((frame.by != By::Whole && frame.pick == Pick::All).then_some(Concept::Each));
    concepts.extend((frame.show == Show::Count).then_some(Concept::Count));
    for metric in frame.metrics() {
        metric.visit(&mut |metric| {
            concepts.extend_from_slice(match metric {
                Metric::Count(_) => &[Concept::Count, Concept::Sum],
                Metric::Of(Aggregate::CountDistinct, _) => &[Concept::Count, Concept::Distinct],
                Metric::Of(Aggregate::Sum, _) => &[Concept::Sum],
                Metric::Of(Aggregate::Mean, _) => &[Concept::Mean],
                Metric::Of(Aggregate::Median, _) => &[Concept::Median],
                Metric::Of(Aggregate::Max, _) if frame.by != By::Row => &[Concept::Most],
                Metric::Of(Aggregate::Min, _) => &[Concept::Least],
                Metric::ShareOfAll(_) => &[Concept::Share],
                Metric::Combine(combination, ..) | Metric::Step(combination, _) => match combination {
                    Combination::Share | Combination::Ratio => &[Concept::Share, Concept::Ratio, Concept::Per],
                    Combination::Growth | Combination::Decline | Combination::Cagr(_) => {
                        &[Concept::Share, Concept::Growth, Concept::Fall]
                    }
                    Combination::Difference | Combination::Gap => {
                        &[Concept::Difference, Concept::Growth, Concept::Fall]
                    }
                    _ => &[],
                },
                _ => &[],
            });
        });
    }
    concepts
}

/// Whether much of what a frame measures is good, bad, slow or late.
pub fn polarity(context: &Context, frame: &Frame) -> Key {
    let Some(metric) = &frame.metric else { return Key::default() };
    let flags = metric
        .conditions()
        .into_iter()
        .map(|filter| filter.field)
        .filter(|field| !field.columns().any(|col| context.schema.grain(col).is_some()));
    let fields: Vec<Field> = metric.field().into_iter().chain(flags).collect();
    if matches!(fields.first(), Some(Field::Days(..))) {
        return "duration".into();
    }
    let has = |stems: &[&str]| {
        fields
            .iter()
            .filter_map(|field| field.col())
            .any(|col| stems.iter().any(|stem| context.linker.name(col).has_stem(stem)))
    };
    POLARITIES.iter().find(|(_, stems)| has(stems)).map_or("good", |(name, _)| name).into()
}

/// Whether a frame adds up or ranks unlike things, as the rows of several indicators are.
pub fn mixes_indicators(context: &Context, frame: &Frame) -> bool {
    let measures = frame
        .metric
        .as_ref()
        .is_some_and(|metric| metric.field().and_then(Field::col).is_some_and(|col| context.schema.is_measure(col)));
    let indicator = measures.then(|| context.schema.indicator(context.schema.views[frame.view].base)).flatten();
    indicator.is_some_and(|col| !frame.fields().contains(&Field::Column(col)))
}
