//! The dated tables that questions are generated over: invented ones, and real ones.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use chrono::{Days, Months, NaiveDate};
use fastrand::Rng;
use rustc_hash::FxHashMap;
use tieout_core::{Grain, Layout, header_words};
use tieout_lang::data_lines;
use tieout_plan_history::{Class, Sheet, sheets};

use super::Failure;

const WORLDS: &str = include_str!("../../data/history-worlds.txt");
const GIVEN: [&str; 16] = [
    "Ada", "Ben", "Carla", "Dev", "Elif", "Femi", "Greta", "Hugo", "Ines", "Jon", "Kira", "Liam", "Mei", "Noor",
    "Omar", "Priya",
];
const SYLLABLES: [&str; 20] = [
    "al", "bor", "can", "del", "es", "fen", "gar", "hol", "is", "jor", "kel", "lun", "mar", "nov", "or", "pel", "ros",
    "sta", "tor", "ven",
];
/// Real names hold everyday words, which questions use in other senses.
const TRADES: [&str; 16] = [
    "",
    "",
    " Inc.",
    " Systems",
    " Group",
    " Motors",
    " Corp",
    " Brands Inc",
    " & Sons",
    " Energy",
    " Health",
    " Price Club",
    " Data",
    " Sales Co",
    " Market",
    " Points",
];
const GOODS: [&str; 8] = [" Lamp", " Drill", " Kettle", " Hose 20m", " Stapler", " Mini", " Chair", " Pro"];
const LANDS: [&str; 6] = ["ia", "land", "a", "ia", "stan", " Islands"];

/// A source, with the ways that people speak of it.
pub(super) struct World {
    pub sheets: Vec<Sheet>,
    pub tags: Vec<&'static str>,
    /// For one row, for many, and for the list.
    pub nouns: [Vec<&'static str>; 3],
    /// The headers of columns that hold a person.
    pub roles: Vec<&'static str>,
    spoken: FxHashMap<&'static str, Vec<&'static str>>,
    /// By header: upward, then downward.
    pub superlatives: FxHashMap<&'static str, [Vec<&'static str>; 2]>,
}

impl World {
    pub fn read(sources: &[PathBuf]) -> Result<World, Failure> {
        let catalog = Arc::new(tieout_read::read(sources, &Default::default())?);
        let nouns = [vec!["entry", "one"], vec!["entries", "rows", "names", "ones"], vec!["list", "table", "index"]];
        Ok(World {
            sheets: sheets(&catalog),
            tags: Vec::new(),
            roles: Vec::new(),
            nouns,
            spoken: FxHashMap::default(),
            superlatives: FxHashMap::default(),
        })
    }

    pub fn suits(&self, sheet: &Sheet, tag: &str) -> bool {
        let own = match (sheet.history.layout, sheet.history.until) {
            (Layout::Keyed, _) => "keyed",
            (Layout::Single, _) => "single",
            (Layout::Holders, _) => "holders",
            (Layout::Events, None) => "events",
            (Layout::Events, Some(_)) => "spells",
        };
        let is_ranked = sheet.columns_of(Class::Rank).next().is_some();
        let is_graded = || (0..sheet.classes.len()).any(|column| sheet.is_graded(column));
        tag == "graded" && is_graded()
            || tag == own
            || self.tags.contains(&tag)
            || tag == "unranked" && own == "keyed" && !is_ranked
    }

    pub fn say(&self, header: &str, random: &mut Rng) -> String {
        match self.spoken.get(header) {
            Some(ways) => pick(random, ways).into(),
            None if random.u8(..4) == 0 => header.into(),
            None => header_words(header).join(" "),
        }
    }

    pub fn knows(&self, phrase: &str) -> bool {
        let mut known = self.spoken.values().flatten().chain(self.nouns.iter().flatten());
        known.any(|way| way.split(' ').any(|word| phrase.contains(word)))
    }
}

pub(super) fn pick<T: Clone>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())].clone()
}

pub(super) fn invented_name(kind: &str, random: &mut Rng) -> String {
    let word: String = (0..random.usize(2..4)).map(|_| pick(random, &SYLLABLES)).collect();
    let word = word[..1].to_uppercase() + &word[1..];
    match kind {
        "person" => format!("{} {word}", pick(random, &GIVEN)),
        "company" => word + pick(random, &TRADES),
        "product" => word + pick(random, &GOODS),
        _ => word + pick(random, &LANDS),
    }
}

/// A line of the file: its kind, its name, and its lists.
struct Line(&'static str, &'static str, Vec<Vec<&'static str>>, &'static str);

fn lines() -> Vec<Line> {
    let line = |text: &'static str| {
        let mut fields = text.split(" | ");
        let (kind, name) = fields.next()?.split_once(' ')?;
        Some(Line(kind, name, fields.map(|field| field.split(", ").collect()).collect(), text))
    };
    data_lines(WORLDS).filter_map(line).collect()
}

/// Ways to say the fields of all the invented tables, for asking about one that a table lacks.
pub(super) fn all_fields(kind: &str) -> Vec<&'static str> {
    static LINES: LazyLock<Vec<Line>> = LazyLock::new(lines);
    LINES.iter().filter(|line| line.0 == kind).flat_map(|line| line.2[0].clone()).collect()
}

/// Writes each invented table `copies` times, as dated exports under `folder`, and reads them back.
pub(super) fn invented(folder: &Path, copies: usize, random: &mut Rng) -> Result<Vec<World>, Failure> {
    let (lines, mut worlds) = (lines(), Vec::new());
    for spec in lines.chunk_by(|_, next| next.0 != "world") {
        for copy in 0..copies {
            let Line(_, name, lists, _) = &spec[0];
            let path = folder.join(copy.to_string()).join(name);
            let mut columns: Vec<&Line> = spec[1..].iter().collect();
            // Every other copy has no code, and is keyed by name.
            columns.retain(|line| line.0 != "key" || copy % 2 == 0);
            write_exports(
                &path,
                &columns,
                lists[4][0],
                pick(random, &[Grain::Year, Grain::Year, Grain::Month, Grain::Day, Grain::Day]),
                random,
            )?;
            let superlatives = |line: &Line| {
                let (up, down) = line.3.rsplit_once(" | ")?.1.split_once(" / ")?;
                Some((line.1, [up, down].map(|ways| ways.split(", ").collect())))
            };
            worlds.push(World {
                tags: lists[0][0].split(' ').collect(),
                roles: spec.iter().filter(|line| line.0 == "role").map(|line| line.1).collect(),
                nouns: [1, 2, 3].map(|at| lists[at].clone()),
                spoken: spec[1..].iter().map(|line| (line.1, line.2[0].clone())).collect(),
                superlatives: spec[1..].iter().filter_map(superlatives).collect(),
                ..World::read(&[path])?
            });
        }
    }
    Ok(worlds)
}

fn write_exports(folder: &Path, columns: &[&Line], names: &str, grain: Grain, random: &mut Rng) -> Result<(), Failure> {
    std::fs::create_dir_all(folder)?;
    let cell = |line: &Line, random: &mut Rng| match line.0 {
        "key" => (0..4).map(|_| random.uppercase()).collect(),
        "name" => invented_name(names, random),
        "category" => pick(random, &line.2[1]).replace(';', ","),
        "rank" => random.u32(1..40).to_string(),
        "year" => random.u32(1900..2010).to_string(),
        "date" => format!("{}-{:02}-{:02}", random.u32(1990..2018), random.u32(1..13), random.u32(1..29)),
        "ending" if random.u8(..3) > 0 => String::new(),
        "ending" => format!("{}-{:02}-{:02}", random.u32(1990..2012), random.u32(1..13), random.u32(1..29)),
        "sometimes" => (random.i32(-40..60).max(0) * 10).to_string(),
        "role" => invented_name("person", random),
        _ => {
            let [low, high, places] = [0, 1, 2].map(|at| line.2[1][at].parse::<f64>().unwrap_or(0.0));
            format!("{:.*}", places as usize, low + (high - low) * random.f64())
        }
    };
    let row = |random: &mut Rng| columns.iter().map(|line| cell(line, random)).collect::<Vec<String>>();
    let is_sorted = random.u8(..4) > 0;
    let mut rows: Vec<Vec<String>> = (0..30).map(|_| row(random)).collect();
    let mut date = NaiveDate::from_ymd_opt(random.i32(2012..2019), 1, 1).unwrap_or_default();
    for _ in 0..random.usize(4..9) {
        let mut writer = csv::Writer::from_path(folder.join(format!("{}.csv", grain.label(date))))?;
        writer.write_record(columns.iter().map(|line| line.1))?;
        if let Some(lead) = columns.iter().position(|line| line.0 == "measure").filter(|_| is_sorted) {
            rows.sort_by(|a, b| b[lead].parse().unwrap_or(0.0f64).total_cmp(&a[lead].parse().unwrap_or(0.0)));
            let rank = columns.iter().position(|line| line.0 == "rank");
            rank.into_iter()
                .for_each(|rank| rows.iter_mut().zip(1..).for_each(|(row, place)| row[rank] = format!("{place}")));
        }
        // A row may miss an export, and then be back.
        rows.iter().filter(|_| random.u8(..25) > 0).try_for_each(|row| writer.write_record(row))?;
        for old in &mut rows {
            let is_replaced = random.u8(..12) == 0;
            for (cell_of_row, line) in old.iter_mut().zip(columns) {
                let moves = matches!(line.0, "measure" | "rank" | "sometimes")
                    || matches!(line.0, "category" | "role") && random.u8(..8) == 0;
                if is_replaced || moves {
                    *cell_of_row = cell(line, random);
                }
            }
        }
        date = match grain {
            Grain::Day => date + Days::new(random.u64(100..600)),
            Grain::Year => date + Months::new(12),
            _ => date + Months::new(random.u32(1..7)),
        };
    }
    Ok(())
}
