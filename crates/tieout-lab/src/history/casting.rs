//! Fills a wording's placeholders from one table, and remembers what was put in.

use chrono::{Datelike, Days, NaiveDate};
use fastrand::Rng;
use tieout_core::{Grain, Layout, Role, Value, header_words};
use tieout_plan_history::{Class, Lean, Reading, Sheet};

use super::worlds::{World, all_fields, invented_name, pick};

const ORDINALS: [&str; 6] = ["second", "third", "2nd", "fifth", "10th", "fourth"];
const COUNTS: [&str; 8] = ["3", "5", "10", "three", "five", "ten", "20", "two"];
const COMPARISONS: [&str; 9] =
    ["above", "over", "more than", "greater than", "at least", "below", "under", "less than", "of at least"];
/// Conditions that no invented table has a column for.
const QUALIFIERS: [&str; 20] = [
    "female",
    "unionised",
    "landlocked",
    "organic",
    "remote",
    "family-owned",
    "bankrupt",
    "vegan",
    "coastal",
    "private",
    "rural",
    "imported",
    "part-time",
    "democratic",
    "married",
    "injured",
    "electric",
    "refurbished",
    "tropical",
    "nonprofit",
];

/// What a pronoun may stand for in this turn.
#[derive(Default, Clone, Copy)]
pub(super) struct Pronouns {
    pub thing: bool,
    pub point: bool,
    pub span: bool,
}

pub(super) struct Casting<'a> {
    world: &'a World,
    sheet: &'a Sheet,
    random: &'a mut Rng,
    lean: Lean,
    measures: Vec<usize>,
    categories: Vec<usize>,
    ends: [NaiveDate; 2],
    /// The cells that the question names, each with its column.
    pub planted: Vec<(usize, Value)>,
    pub has_date: bool,
    pub allowed: Pronouns,
    pub used: Pronouns,
    /// Asks about a thing or a field that is not there. Cleared once it has.
    pub to_spoil: bool,
}

impl<'a> Casting<'a> {
    pub fn new(
        world: &'a World,
        sheet: &'a Sheet,
        previous: Option<&Reading>,
        lean: Lean,
        random: &'a mut Rng,
    ) -> Casting<'a> {
        let mut shuffled = |class| {
            let mut columns: Vec<usize> = sheet.columns_of(class).filter(|column| !is_flag(sheet, *column)).collect();
            if sheet.history.layout != Layout::Events {
                random.shuffle(&mut columns);
            }
            columns
        };
        let (mut measures, mut categories) = (shuffled(Class::Measure), shuffled(Class::Category));
        if sheet.history.layout == Layout::Events && categories.len() > 2 && random.bool() {
            categories.remove(1);
        }
        // A follow-up names another measure, but another value of the same category.
        measures.sort_by_key(|column| previous.is_some_and(|previous| previous.field == Some(*column)));
        let is_bounded = |previous: &Reading, column| previous.filters.iter().any(|f| f.column() == Some(column));
        measures.sort_by_key(|column| previous.is_none_or(|previous| !is_bounded(previous, *column)));
        categories.sort_by_key(|column| {
            previous.is_none_or(|previous| previous.filters.iter().all(|f| f.column() != Some(*column)))
        });
        categories.sort_by_key(|column| previous.is_none_or(|previous| previous.by != Some(*column)));
        let dates = &sheet.history.dates;
        let first = random.usize(..dates.len().max(2) - 1);
        let mut ends = [dates[first], dates[random.usize(first + 1..dates.len().max(2)).min(dates.len() - 1)]];
        if sheet.history.layout == Layout::Events {
            ends[0] = ends[0] - Days::new(random.u64(400..3000));
        }
        let (allowed, used) = Default::default();
        Casting {
            world,
            sheet,
            random,
            lean,
            measures,
            categories,
            ends,
            planted: Vec::new(),
            has_date: false,
            allowed,
            used,
            to_spoil: false,
        }
    }

    /// The column that a slot's name stands for.
    pub fn column(&self, name: &str) -> Option<usize> {
        match name {
            "M" => self.measures.first().copied(),
            "M2" => self.measures.get(1).copied(),
            "C" => self.categories.first().copied(),
            "D" => self.categories.get(1).copied(),
            "K" => self.sheet.columns_of(Class::Rank).next(),
            "Y" => self.sheet.columns_of(Class::Year).chain(self.sheet.columns_of(Class::Date)).next(),
            "F" => self.sheet.columns_of(Class::Category).find(|column| is_flag(self.sheet, *column)),
            "G" => self.categories.iter().copied().filter(|column| self.sheet.is_graded(*column)).min(),
            "L" => self.measures.iter().copied().find(|column| self.sheet.is_level(*column)),
            "Z" => self.measures.iter().copied().find(|column| self.sheet.is_often_zero(*column)),
            "order" => self.sheet.order,
            "first" => self.sheet.main,
            "main" => self.sheet.main.filter(|main| self.sheet.order == Some(*main)),
            "key" => self.sheet.history.key.filter(|key| Some(*key) != self.sheet.label),
            "P" => self.categories.iter().copied().find(|column| self.world.roles.contains(&self.sheet.name(*column))),
            _ => self.sheet.label,
        }
    }

    /// `None` if the table has nothing to put in a placeholder.
    pub fn fill(&mut self, wording: &str) -> Option<String> {
        let (mut text, mut rest) = (String::new(), wording);
        self.allowed.thing &= !wording.contains("{E2");
        while let Some((before, after)) = rest.split_once('{') {
            let (name, after) = after.split_once('}')?;
            (text, rest) = (text + before, after);
            if name == "E" && self.allowed.thing {
                let is_possessive = after.starts_with("'s");
                let that = format!(
                    "that {}{}",
                    pick(self.random, &self.world.nouns[0]),
                    if is_possessive { "'s" } else { "" }
                );
                text += if is_possessive {
                    self.one(&["its", "its", "its", "their", "her", &that])
                } else {
                    self.one(&["it", "it", "it", "they", "that one", "he", &that])
                };
                (self.used.thing, rest) = (true, after.trim_start_matches("'s"));
            } else {
                text += &self.placeholder(name)?;
            }
        }
        Some((text + rest).split_whitespace().collect::<Vec<_>>().join(" ").replace(" ,", ",").replace(" 's", "'s"))
    }

    fn one<'t>(&mut self, options: &[&'t str]) -> &'t str {
        pick(self.random, options)
    }

    fn placeholder(&mut self, name: &str) -> Option<String> {
        Some(match name {
            "E" | "E2" if self.sheet.label.is_none() => self.sheet.history.subject.replace('_', " "),
            "E" | "E2" => self.cell(name, self.sheet.label?)?,
            "code" => self.cell(name, self.column("key")?)?,
            "V" | "V2" | "V3" => self.cell(name, self.column("C")?)?,
            "W" | "W2" => self.cell(name, self.column("D")?)?,
            "U" | "U2" => self.cell(name, self.column("P")?)?,
            "M" | "M2" | "C" | "D" | "G" | "K" | "L" | "P" | "Y" | "Z" | "key" => self.field(name)?,
            "F" => {
                let column = self.column(name)?;
                let mut values = self.sheet.table().columns[column].profile.values.iter().map(|(value, _)| value);
                let yes =
                    values.find(|value| matches!(value.to_string().to_lowercase().as_str(), "yes" | "y" | "true"))?;
                self.planted.push((column, yes.clone()));
                self.field(name)?
            }
            "keys" => plural(&self.field("key")?),

            "Fm" => self.foreign("measure")?,
            "Fc" => self.foreign("category")?,
            "Q" => self.one(&QUALIFIERS).into(),

            "Cs" | "Ds" => plural(&self.field(&name[..1])?),
            "r" | "R"
                if self.world.tags.is_empty() && self.sheet.history.layout == Layout::Keyed && self.random.bool() =>
            {
                let header = header_words(self.sheet.name(self.sheet.label?));
                let noun = header.iter().rfind(|word| !matches!(word.as_str(), "name" | "description"))?;
                if name == "R" { plural(noun) } else { noun.clone() }
            }
            "r" | "R" | "l" => pick(self.random, &self.world.nouns["rRl".find(name)?]).into(),
            "est" => {
                let ways = self.world.superlatives.get(self.sheet.name(self.column("M")?))?;
                pick(self.random, &ways[usize::from(self.lean == Lean::Down)]).into()
            }
            "er" => match self.placeholder("est")?.as_str() {
                other if other.contains('-') => return None,
                plain if plain.ends_with("est") && plain != "best" => format!("{}r", &plain[..plain.len() - 2]),
                phrase => format!("more {}", phrase.strip_prefix("most ")?),
            },
            "N" => self.one(&COUNTS).into(),
            "nth" => self.one(&ORDINALS).into(),
            "n" => self.random.u32(1..9).to_string(),
            "Bn" => format!(
                "{} {}",
                self.one(&["more than", "at least", "over", "fewer than", "exactly"]),
                self.random.u32(1..12)
            ),
            "B" => self.bound()?,
            "y" => format!("{} {}", self.one(&["before", "after", "in", "since"]), self.random.u32(1950..2020)),
            "m" => self.amount()?,
            "X" => invented_name("place", self.random),
            _ => self.dates(name)?,
        })
    }

    fn spoils(&mut self) -> bool {
        let spoils = self.to_spoil && self.random.bool();
        self.to_spoil &= !spoils;
        spoils
    }

    /// A field that only other tables have.
    fn foreign(&mut self, kind: &str) -> Option<String> {
        let foreign = pick(self.random, &all_fields(kind));
        (!self.world.knows(foreign) && !self.world.tags.is_empty()).then(|| foreign.into())
    }

    fn field(&mut self, name: &str) -> Option<String> {
        let column = self.column(name)?;
        if matches!(name, "M" | "C") && self.spoils() {
            return self.foreign(if name == "M" { "measure" } else { "category" });
        }
        Some(self.world.say(self.sheet.name(column), self.random))
    }

    fn cell(&mut self, name: &str, column: usize) -> Option<String> {
        if self.spoils() {
            let kind = self.one(&["place", "company", "place"]);
            return Some(if self.random.bool() {
                invented_name(kind, self.random)
            } else {
                self.one(&["Atlantis", "Mars", "Google", "Greenland", "Space Mining"]).into()
            });
        }
        let values = &self.sheet.table().columns[column].profile.values;
        let fresh: Vec<&Value> = values
            .iter()
            .map(|(value, _)| value)
            .filter(|value| self.planted.iter().all(|known| known.1 != **value))
            .collect();
        let value = (!fresh.is_empty()).then(|| pick(self.random, &fresh))?.clone();
        let text = value.to_string();
        self.planted.push((column, value));
        let words: Vec<&str> = text.split([' ', ',']).filter(|word| word.len() > 3).collect();
        Some(match self.random.u8(..10) {
            _ if name.starts_with('E') && self.random.u8(..8) == 0 && words.len() == 1 => text.to_lowercase(),
            0 | 1 if words.len() > 1 => {
                words[if name.starts_with('E') && words[0].len() > 5 { 0 } else { words.len() - 1 }].into()
            }
            2 | 3 if !name.starts_with(['E', 'c']) => text.to_lowercase(),
            _ => text,
        })
        .filter(|text| text.len() < 60)
    }

    fn amount(&mut self) -> Option<String> {
        let cells = &self.sheet.table().cells.columns[self.column("M")?];
        let number = pick(self.random, cells).as_number()?;
        Some(match number {
            5000.0.. if self.random.bool() => format!("{}k", (number / 1000.0).round()),
            100.0.. => format!("{}", (number / 100.0).round() * 100.0 + 5.0),
            _ => format!("{number:.1}"),
        })
    }

    fn bound(&mut self) -> Option<String> {
        let number = self.amount()?;
        Some(match self.random.u8(..8) {
            0 => format!("of {number} or {}", self.one(&["more", "higher", "less"])),
            _ => format!("{} {number}", self.one(&COMPARISONS)),
        })
    }

    fn date(&mut self, date: NaiveDate) -> String {
        let form = match self.sheet.history.grain {
            _ if self.sheet.history.layout != Layout::Keyed => "%Y",
            Grain::Year => "%Y",
            Grain::Day => self.one(&["%Y", "%B %Y", "%B %Y", "%Y-%m-%d", "%-d %B %Y", "%b %-d, %Y"]),
            Grain::Quarter => return format!("Q{} {}", date.month0() / 3 + 1, date.year()),
            _ => self.one(&["%B %Y", "%b %Y", "%Y-%m"]),
        };
        date.format(form).to_string()
    }

    fn dates(&mut self, name: &str) -> Option<String> {
        if name == "T" && self.allowed.point {
            self.used.point = true;
            return Some(
                self.one(&[
                    "",
                    "",
                    "then",
                    "that year",
                    "at that point",
                    "at the time",
                    "in that snapshot",
                    "back then",
                    "in that file",
                    "on that date",
                    "that same year",
                    "in the same file",
                ])
                .into(),
            );
        }
        if name == "S" && self.allowed.span {
            self.used.span = true;
            return Some(
                self.one(&["", "", "over that period", "in that time", "over the same period", "between those dates"])
                    .into(),
            );
        }
        self.has_date = true;
        let [a, b] = self.ends.map(|date| self.date(date));
        let any = pick(self.random, &[&a, &b]);
        Some(match name {
            "a" => a,
            "b" => b,
            "t" => any.clone(),
            "year" => self.ends[1].year().to_string(),
            "T" => {
                let ways = [
                    "in @",
                    "in @",
                    "in @",
                    "in @",
                    "in @",
                    "as of @",
                    "as of @",
                    "for @",
                    "at the end of @",
                    "in the @ snapshot",
                    "in the @ export",
                    "on the @ list",
                    "according to the @ report",
                    "in the latest snapshot",
                    "now",
                    "back in @",
                    "in the earliest file",
                    "in the most recent export",
                    "at the start of @",
                    "@",
                    "on @",
                    "in the @ file",
                    "in the first snapshot",
                    "as at @",
                    "in the @ data",
                    "in the newest file",
                    "currently",
                    "as of the latest export",
                    "in the last file",
                    "per the @ ranking",
                    "in the @ review",
                    "in the @ edition",
                    "according to the newest file",
                    "in the most recent one",
                    "right now",
                    "today",
                    "at the moment",
                    "on the current list",
                    ", @",
                    ", latest",
                    "in the @ register",
                    "by @",
                ];
                self.one(&ways).replace('@', any)
            }
            "S" => {
                let ways = [
                    "between @ and #",
                    "between @ and #",
                    "between @ and #",
                    "from @ to #",
                    "from @ to #",
                    "since @",
                    "@ to #",
                    "between the @ and # snapshots",
                    "from the @ export to the # one",
                    "between the first and last snapshots",
                    "from @ to the latest file",
                    "in # compared with @",
                    "between the last two exports",
                    "@ vs #",
                    "from @ through #",
                    "in # vs @",
                    "from the first file to the latest",
                    "between the @ and # files",
                    "over @-#",
                    ", @ to #",
                    "first to last",
                    "between the first export and the last",
                    "between the @ and # editions",
                    "from the @ list to the # list",
                    "from the earliest snapshot to the most recent one",
                ];
                self.one(&ways).replace('@', &a).replace('#', &b)
            }
            _ => return None,
        })
    }
}

fn is_flag(sheet: &Sheet, column: usize) -> bool {
    sheet.table().columns[column].role == Role::Flag
}

fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None => format!("{}s", noun.trim_end_matches('s')),
    }
}
