//! Reads mutated copies of some files, and keeps each that panics or is slow in the folder `findings`.
//!
//!     cargo run -p tieout-read --example fuzz -- SECONDS FILE...

use std::path::PathBuf;
use std::time::{Duration, Instant};

use fastrand::Rng;
use tieout_read::ReadOptions;

const LONGEST_SEED: usize = 12_000;
const SLOW: Duration = Duration::from_secs(3);
const FRAGMENTS: [&str; 36] = [
    "\"",
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "\n\n",
    "(",
    ")",
    "-",
    "%",
    "$",
    "€",
    "é",
    "İ",
    "\u{feff}",
    "\u{a0}",
    "0",
    "1e999",
    "99999999999999999999",
    ".",
    "/",
    "2024",
    "Q5",
    "Feb 30",
    "Total",
    "in millions",
    "|",
    "{{",
    "[[",
    "}",
    "]",
    "<table>",
    "<td colspan=99999 rowspan=99999>",
    "</tr>",
    "respectively",
];

fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.usize(1..12) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..40));
        let added = match random.u8(..5) {
            0 => Vec::new(),
            1 => bytes[start..end].repeat(random.usize(2..6)),
            2 => vec![random.u8(..)],
            _ => FRAGMENTS[random.usize(..FRAGMENTS.len())].into(),
        };
        bytes.splice(start..if random.bool() { start } else { end }, added);
    }
}

/// Reads the file, and scans every table in it.
fn exercise(path: PathBuf, options: &ReadOptions) {
    for table in tieout_read::read(&[path], options).map(|catalog| catalog.tables).unwrap_or_default() {
        let Some(scan) = table.scan else { continue };
        let columns: Vec<usize> = (0..table.columns.len()).collect();
        (0..scan.partitions()).flat_map(|part| scan.batches(part, &columns)).flatten().for_each(drop);
        columns.iter().for_each(|column| drop(scan.origin(table.rows.saturating_sub(1), *column)));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let time = Duration::from_secs(arguments.next().ok_or("give the seconds to run for, and some files")?.parse()?);
    let seeds: Vec<(PathBuf, Vec<u8>)> =
        arguments.map(|name| std::fs::read(&name).map(|bytes| (name.into(), bytes))).collect::<Result<_, _>>()?;
    let (folder, started, mut random) = (tempfile::tempdir()?, Instant::now(), Rng::new());
    let (mut tried, mut found) = (0, 0);
    while let Some((name, seed)) = random.choice(&seeds).filter(|_| started.elapsed() < time) {
        let start = if random.bool() { 0 } else { random.usize(..=seed.len().saturating_sub(LONGEST_SEED)) };
        let mut bytes = seed[start..seed.len().min(start + LONGEST_SEED)].to_vec();
        mutate(&mut bytes, &mut random);
        let name = name.file_name().unwrap_or_default().to_string_lossy();
        let (path, mut options, before) = (folder.path().join(&*name), ReadOptions::default(), Instant::now());
        std::fs::write(&path, &bytes)?;
        if random.u8(..4) == 0 {
            options.limits.held_bytes = 0;
        }
        tried += 1;
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| exercise(path, &options))).is_err()
            || before.elapsed() > SLOW
        {
            found += 1;
            std::fs::create_dir_all("findings")?;
            std::fs::write(format!("findings/{found}-{name}"), bytes)?;
        }
    }
    println!("{tried} inputs, {found} findings");
    if found == 0 { Ok(()) } else { Err("see the folder findings".into()) }
}
