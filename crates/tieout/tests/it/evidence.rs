//! Properties of evidence.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tieout::{Conversation, Options, Reply, Sources, internal};
use tieout_core::{Catalog, Origin, RowBatch, RowBatches, Scan, SourceError};

/// Each sums `amount`, which is column C, over rows that do not depend on it.
const SUMS: [&str; 6] = [
    "SELECT SUM(amount) FROM t WHERE units > 2",
    "SELECT SUM(CASE WHEN kind = 'k1' THEN amount END) FROM t",
    "SELECT SUM(total) FROM (SELECT kind, SUM(amount) AS total FROM t GROUP BY kind HAVING COUNT(*) > 1)",
    "SELECT SUM(amount) FROM (SELECT amount FROM t QUALIFY RANK() OVER (PARTITION BY kind ORDER BY units) = 1)",
    "SELECT SUM(a.amount) FROM t a JOIN t b ON a.kind = b.kind AND a.units < b.units",
    "SELECT (SELECT SUM(amount) FROM t WHERE kind = 'k0') + (SELECT COUNT(*) FROM t)",
];

type Row = (u8, u8, Option<u16>);

fn replies(rows: &[Row]) -> [Reply; SUMS.len()] {
    let line = |(kind, units, cents): &Row| {
        format!("k{kind},{units},{}\n", cents.map_or(String::new(), |cents| format!("{:.2}", f64::from(cents) / 100.0)))
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.csv");
    std::fs::write(&path, "kind,units,amount\n".to_string() + &rows.iter().map(line).collect::<String>()).unwrap();
    let sources = Sources::open([path], &Options::default()).unwrap();
    let mut conversation = Conversation::new(&sources, &Options::default()).unwrap();
    SUMS.map(|sql| conversation.sql(sql))
}

fn cites_amount(reply: &Reply, row: usize) -> bool {
    let number = |cell: &str| cell[1..].parse::<usize>().unwrap();
    reply.evidence.iter().flat_map(|entry| &entry.cells).filter(|range| range.starts_with('C')).any(|range| {
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        (number(first)..=number(last)).contains(&(row + 2))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn changing_a_cell_changes_a_sum_exactly_when_it_is_cited(
        mut rows in prop::collection::vec((0..3u8, 0..6u8, prop::option::weighted(0.8, 1..9_000u16)), 3..7),
    ) {
        rows.push((0, 3, Some(101)));
        let before = replies(&rows);
        for (row, (kind, units, cents)) in rows.iter().enumerate() {
            let mut changed = rows.clone();
            changed[row] = (*kind, *units, cents.map(|cents| cents + 1));
            for (before, after) in before.iter().zip(replies(&changed)) {
                let differs = before.answer.as_ref().unwrap().value != after.answer.unwrap().value;
                prop_assert_eq!(differs, cites_amount(before, row), "row {} of {}", row, before.question);
            }
        }
    }
}

#[test]
fn a_long_list_is_cut_and_its_count_stays_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.csv");
    std::fs::write(&path, "side,amount\n".to_string() + &"left,1\nright,2\n".repeat(60_000)).unwrap();
    let sources = Sources::open([path], &Options::default()).unwrap();
    let mut conversation = Conversation::new(&sources, &Options::default()).unwrap();
    let reply = conversation.sql("SELECT SUM(amount) FROM t WHERE side = 'right'");
    assert_eq!((reply.evidence[0].count, reply.evidence[0].cells.len()), (60_000, 1_000));
    assert_eq!(reply.evidence[0].cells[..2], ["B3", "B5"]);
}

/// Gives a held table's rows as three parts, as a large file does.
#[derive(Debug)]
struct InParts(Arc<dyn Scan>);

impl Scan for InParts {
    fn partitions(&self) -> usize {
        3
    }

    fn batches(&self, partition: usize, columns: &[usize]) -> Result<RowBatches, SourceError> {
        let RowBatch { rows, batch } = self.0.batches(0, columns)?.next().unwrap()?;
        let part = RowBatch { rows: rows.slice(partition * 2, 2), batch: batch.slice(partition * 2, 2) };
        Ok(Box::new(std::iter::once(Ok(part))))
    }

    fn origin(&self, row: u64, column: usize) -> Option<Origin> {
        self.0.origin(row, column)
    }
}

#[test]
fn parts_read_side_by_side_give_the_same_evidence() {
    let ledger = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conversations/ledger.csv");
    let whole = Sources::open([ledger], &Options::default()).unwrap();
    let mut catalog = Catalog::clone(internal::catalog(&whole));
    catalog.tables[0].scan = Some(Arc::new(InParts(catalog.tables[0].scan.clone().unwrap())));
    let in_parts = internal::from_catalog(catalog);
    for sql in [
        "SELECT SUM(amount), MAX(units), COUNT(*) FROM ledger",
        "SELECT product, MIN(price) FROM ledger GROUP BY product ORDER BY product",
        "SELECT region FROM ledger GROUP BY region QUALIFY RANK() OVER (ORDER BY SUM(amount) DESC) = 1",
        "SELECT ref FROM ledger ORDER BY price DESC LIMIT 1",
    ] {
        let reply = |sources| serde_json::json!(Conversation::new(sources, &Options::default()).unwrap().sql(sql));
        assert_eq!(reply(&in_parts), reply(&whole));
    }
}
