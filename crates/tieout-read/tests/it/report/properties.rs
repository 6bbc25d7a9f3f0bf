use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tieout_read::report::Block;

use super::{paragraph, read, report, table};

const PIECES: [&str; 56] = [
    "$",
    "(",
    ")",
    "%",
    "-",
    "—",
    ",",
    ".",
    "/",
    ":",
    "'",
    "é",
    "€",
    "•",
    "1",
    "31",
    "2023",
    "2024",
    "1,234",
    ".5",
    "0.82",
    "(1)",
    "12/31/23",
    "Q4",
    "FY24",
    "fiscal",
    "June",
    "three",
    "and",
    "months",
    "ended",
    "quarter",
    "prior year",
    "in millions",
    "million",
    "except",
    "per share",
    "shares",
    "Total",
    "Change",
    "Balance at",
    "of",
    "to",
    "or",
    "from",
    "increased",
    "compared",
    "respectively",
    "Sales",
    "Inc.",
    "(NYSE",
    " ",
    "   ",
    "\n",
    "|",
    "\u{c}",
];

fn jumble(most: usize) -> impl Strategy<Value = String> {
    let piece = (proptest::sample::select(&PIECES[..]), any::<bool>());
    proptest::collection::vec(piece, 0..most)
        .prop_map(|pieces| pieces.iter().flat_map(|(piece, spaced)| [*piece, if *spaced { " " } else { "" }]).collect())
}

/// An amount as a statement may print it, with `|` where its signs have cells of their own.
fn printed(amount: i64, style: u8) -> String {
    let size = amount.unsigned_abs();
    let digits = format!("{},{:03}", size / 1000, size % 1000);
    match (amount < 0, style % 3) {
        (false, 0) => format!("$|{digits}|"),
        (false, _) => format!("|{digits}|"),
        (true, 0) => format!("$|({digits}|)"),
        (true, 1) => format!("|({digits})|"),
        (true, _) => format!("|-{size} ( {size} )|"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_amount_of_a_statement_comes_back_under_its_year(
        rows in proptest::collection::vec([(1000..1_000_000i64, any::<bool>(), any::<u8>()), (1000..1_000_000i64, any::<bool>(), any::<u8>())], 1..8),
        (word, scale) in proptest::sample::select(vec![("thousands", 1e3), ("millions", 1e6)]),
    ) {
        let signed = |(size, negative, _): (i64, bool, u8)| if negative { -size } else { size };
        let line = |row: &[(i64, bool, u8); 2]| format!("\nSales|{}", row.map(|cell| printed(signed(cell), cell.2)).join("|"));
        let report = report(vec![table(&format!("(in {word})||2024|||2023|{}", rows.iter().map(line).collect::<String>()))]);
        let read: Vec<_> = report.facts.iter().map(|fact| (fact.period.year, fact.value)).collect();
        let wanted = rows.iter().flat_map(|row| [2024, 2023].into_iter().zip(*row));
        prop_assert_eq!(read, wanted.map(|(year, cell)| (Some(year), signed(cell) as f64 * scale)).collect::<Vec<_>>());
    }

    #[test]
    fn any_blocks_give_finite_facts_that_point_into_their_sentences(
        texts in proptest::collection::vec(jumble(30), 3),
        rows in proptest::collection::vec(proptest::collection::vec(jumble(3), 0..6), 0..8),
    ) {
        let heading = Block::Heading { text: texts[0].clone(), page: None };
        let report = report(vec![heading, paragraph(&texts[1]), Block::Table { rows, page: None }, paragraph(&texts[2])]);
        for fact in &report.facts {
            prop_assert!(fact.value.is_finite() && fact.cell.is_some() != fact.mention.is_some());
            if let Some((sentence, offset)) = fact.mention {
                let rest = &report.sentences[sentence as usize].text[offset as usize..];
                prop_assert!(rest.starts_with(|c: char| c.is_ascii_digit() || c == '.'), "{rest}");
            }
        }
    }

    #[test]
    fn any_text_is_read_or_refused_by_name(text in jumble(120), kind in proptest::sample::select(vec!["txt", "md", "html"])) {
        let text = if kind == "html" { format!("<table><tr><td>{}", text.replace('|', "<td colspan=2>").replace('\n', "<tr><td rowspan=2>")) } else { text };
        match read(&format!("jumble.{kind}"), text) {
            Ok(catalog) => prop_assert!(catalog.reports.iter().flat_map(|report| &report.facts).all(|fact| fact.value.is_finite())),
            Err(error) => prop_assert!(error.source.contains("jumble")),
        }
    }
}
