//! Prints the facts of reports, a table row or a sentence a line: `cargo run -p tieout-read --example facts -- FILE...`

use std::io::{self, Write};
use std::path::PathBuf;

use tieout_core::{Fact, Period, Report};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<PathBuf> = std::env::args().skip(1).map(PathBuf::from).collect();
    let catalog = tieout_read::read(&paths, &tieout_read::ReadOptions::default())?;
    for report in &catalog.reports {
        // A closed pipe is no failure.
        print(report, &mut io::stdout().lock()).ok();
    }
    Ok(())
}

fn print(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "== {} {:?} {} {:?}", report.name, report.entity, period(report.period), report.remarks)?;
    let table = |fact: &Fact| fact.cell.map(|(table, ..)| table);
    let line = |fact: &Fact| (fact.cell.map(|(_, row, _)| row), fact.mention.map(|(sentence, _)| sentence));
    for facts in report.facts.chunk_by(|a, b| table(a) == table(b)) {
        let mut columns = Vec::new();
        if let Some(number) = table(&facts[0]) {
            writeln!(out, "T{number} {}", facts[0].title)?;
        }
        for row in facts.chunk_by(|a, b| line(a) == line(b)) {
            if let Some((sentence, _)) = row[0].mention {
                let named = |fact: &Fact| format!("{} [{}] {}", fact.item, period(fact.period), amount(fact));
                writeln!(out, "S {}", report.sentences[sentence as usize].text)?;
                writeln!(out, "S    {}", row.iter().map(named).collect::<Vec<_>>().join(" | "))?;
                continue;
            }
            let names: Vec<String> =
                row.iter().map(|fact| format!("{} [{}]", fact.header, period(fact.period))).collect();
            if !names.iter().all(|name| columns.contains(name)) {
                writeln!(out, "T  # {}", names.join(" | "))?;
                columns.extend(names);
            }
            writeln!(
                out,
                "T    {} > {}: {}",
                row[0].section,
                row[0].item,
                row.iter().map(amount).collect::<Vec<_>>().join(" | ")
            )?;
        }
    }
    Ok(())
}

fn period(period: Period) -> String {
    let parts = [
        period.year.map(|y| y.to_string()),
        period.quarter.map(|q| format!("Q{q}")),
        period.months.map(|m| format!("{m}m")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn amount(fact: &Fact) -> String {
    let scale = if fact.scale == 1.0 { String::new() } else { format!("e{}", fact.scale.log10().round()) };
    format!("{}{scale} {}", (fact.value / fact.scale) as f32, fact.unit.name().unwrap_or("-"))
}
