//! Lays a report's facts out again as its tables, beside its sentences.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tieout_core::{Fact, Origin, Place, Report, Sentence};

/// A table's facts with their positions in the report, by row and then by column.
type Rows<'a> = BTreeMap<u32, BTreeMap<u32, (usize, &'a Fact)>>;

/// Page by page: the tables, then the text.
pub fn blocks(report: &Report) -> Value {
    let mut tables = BTreeMap::<u32, Rows>::new();
    for (index, fact) in report.facts.iter().enumerate() {
        if let Some((table, row, column)) = fact.cell {
            tables.entry(table).or_default().entry(row).or_default().insert(column, (index, fact));
        }
    }
    let mut blocks: Vec<Value> = tables.iter().map(|(number, rows)| table(*number, rows)).collect();
    let mut first = 0;
    for passage in report.sentences.chunk_by(|a, b| a.heading == b.heading && page(&a.origin) == page(&b.origin)) {
        let Sentence { heading, origin, .. } = &passage[0];
        let sentences: Value = passage.iter().map(|sentence| &*sentence.text).collect();
        blocks.push(
            json!({ "kind": "text", "title": heading, "page": page(origin), "first": first, "sentences": sentences }),
        );
        first += passage.len();
    }
    blocks.sort_by_key(|block| block["page"].as_u64());
    json!({ "kind": "report", "blocks": blocks })
}

fn table(number: u32, rows: &Rows) -> Value {
    let facts = || rows.values().flatten().map(|(column, (_, fact))| (*column, *fact));
    let headers: BTreeMap<u32, &str> = facts().map(|(column, fact)| (column, &*fact.header)).collect();
    let row = |cells: &BTreeMap<u32, (usize, &Fact)>| {
        let (_, first) = cells.values().next()?;
        let cell = |column| cells.get(column).map(|(index, fact)| json!({ "fact": index, "text": printed(fact) }));
        let cells: Value = headers.keys().map(cell).collect();
        Some(json!({ "section": first.section, "label": first.item, "total": first.is_total, "cells": cells }))
    };
    let first = facts().next().map(|(_, fact)| fact);
    json!({
        "kind": "table",
        "number": number,
        "title": first.map(|fact| &fact.title),
        "page": first.and_then(|fact| page(&fact.origin)),
        "headers": headers.values().collect::<Vec<_>>(),
        "rows": rows.values().filter_map(row).collect::<Value>(),
    })
}

fn printed(fact: &Fact) -> String {
    match &fact.origin.place {
        Place::Printed { text, .. } => text.to_string(),
        _ => (fact.value / fact.scale).to_string(),
    }
}

fn page(origin: &Origin) -> Option<u32> {
    match origin.place {
        Place::Printed { page, .. } | Place::Sentence { page, .. } => page,
        _ => None,
    }
}
