//! Generates conversations from readings: each question comes with the reading that it was spelled from.

use std::hash::BuildHasher;

use fastrand::Rng;
use tieout_core::Value;
use tieout_plan_history::{
    Candidate, Class, Course, Filter, Lean, Parse, Past, Pick, Quantity, Reading, Sample, Sheet, Sketch, Test, When,
    evaluate, lower,
};

use super::casting::{Casting, Pronouns};
use super::dressing::{dressed, reordered};
use super::wording::{Template, Wordings};
use super::worlds::{World, pick};
use super::{Lesson, Target, sample};

pub(super) struct Generator<'a> {
    pub wordings: &'a Wordings,
    pub random: &'a mut Rng,
    /// Questions whose reading the search did not find.
    pub unreachable: Vec<String>,
}

impl Generator<'_> {
    pub fn conversation(&mut self, worlds: &[World], position: usize) -> Vec<Lesson> {
        let world = &worlds[position];
        let (mut past, mut lessons): (Vec<Past>, Vec<Lesson>) = Default::default();
        let Some(sheet) = (!world.sheets.is_empty()).then(|| self.random.usize(..world.sheets.len())) else {
            return lessons;
        };
        let turns = self.random.usize(1..6);
        for _ in 0..turns * 8 {
            let Some((text, target, fold, sample)) = self.turn(world, sheet, &past) else { continue };
            lessons.push(Lesson { world: position, text, past: past.clone(), target: target.clone(), fold, sample });
            let Target::Reading(reading) = target else { break };
            // Only a date that was answered matters to later turns.
            let run = || evaluate(&lower(&world.sheets[sheet], &reading).ok()?.program, world.sheets[sheet].table());
            let outcome = reading.sketch.asks_when().then(run).flatten();
            past.insert(0, Past::new(reading, outcome.as_ref()));
            if lessons.len() == turns {
                break;
            }
        }
        lessons
    }

    fn template(&mut self, world: &World, sheet: &Sheet, past: &[Past]) -> Option<&Template> {
        let follows = !past.is_empty() && self.random.u8(..10) < 6;
        let suits = |template: &&Template| {
            let is_for = template.tags.is_empty() || template.tags.iter().any(|tag| world.suits(sheet, tag));
            is_for && template.needs.iter().all(|need| holds(need, sheet, past))
        };
        let pool = &self.wordings.pools[usize::from(follows)];
        (0..200).map(|_| &self.wordings.templates[pick(self.random, pool)]).find(suits)
    }

    fn turn(&mut self, world: &World, position: usize, past: &[Past]) -> Option<(String, Target, usize, Sample)> {
        let (sheet, previous) = (&world.sheets[position], past.first().map(|past| &past.reading));
        let mut random = self.random.fork();
        let wordings = self.wordings;
        let template = self.template(world, sheet, past)?;
        let wording = pick(&mut random, &template.wordings);
        let start = previous.filter(|_| template.is("same")).map_or(Sketch::default(), |previous| previous.sketch);
        let mut sketch = template.words().fold(start, |sketch, word| sketch.with(word).unwrap_or(sketch));
        let lean = if start.lean == Lean::Up || start.lean == Lean::Level && random.u8(..5) < 2 {
            Lean::Down
        } else {
            Lean::Up
        };
        let mut leans = false;
        let spelled = reordered(wordings.spell(wording, lean, &mut random, &mut leans), &mut random);
        if leans || spelled.contains("{est}") || spelled.contains("{er}") {
            sketch.lean = lean;
        }
        if !sketch.heeds_lean() {
            sketch.lean = Lean::Level;
        }
        let mut forked = random.fork();
        let mut casting = Casting::new(world, sheet, previous.filter(|_| template.is("same")), lean, &mut forked);
        if template.get("after").is_none() && !past.is_empty() {
            let has = |need| holds(need, sheet, past);
            let (point, span) = (has("point") || has("a-date"), has("span") || has("two-points"));
            casting.allowed = Pronouns {
                thing: (has("thing") || has("a-thing")) && random.u8(..4) > 0,
                point: point && random.bool(),
                span: span && random.bool(),
            };
        }
        let is_spoiled = random.u8(..10) == 0;
        casting.to_spoil = is_spoiled;
        let text = dressed(&casting.fill(&spelled)?, template.get("after").is_none(), &mut random);
        let fold = rustc_hash::FxBuildHasher.hash_one(wording) as usize >> 8;
        let parse = Parse::new(&world.sheets, &text, past)?;
        let sample =
            sample(&parse, Vec::from_iter((!template.is("lacking") && sketch.is_well_typed()).then_some(sketch)), 1.0);
        if template.is("lacking") || is_spoiled && !casting.to_spoil {
            return Some((text, Target::Lacking, fold, sample));
        }
        let wanted = Wanted::new(template, &casting, sketch, sheet, past).filter(|_| sketch.is_well_typed())?;
        let found = wanted.find(parse.fillings(position, sketch, 80));
        if found.is_none() {
            self.unreachable.push(format!("{text} | {}", sketch.names().join(" ")));
        }
        Some((text, Target::Reading(found?), fold, sample))
    }
}

/// Whether the conversation so far has what a follow-up needs.
fn holds(need: &str, sheet: &Sheet, past: &[Past]) -> bool {
    let Some(last) = past.first().map(|past| &past.reading) else { return false };
    let Sketch { quantity, course, pick, lean, .. } = last.sketch;
    let class = |column: Option<usize>| column.map(|column| sheet.classes[column]);
    let filtered = |reading: &Reading, wanted| {
        let class = |column: Option<usize>| if column == sheet.label { Some(Class::Key) } else { class(column) };
        reading.filters.iter().any(|f| f.choices().len() == 1 && class(f.column()) == Some(wanted))
    };
    let (has_thing, is_whole) = (filtered(last, Class::Key), pick == Pick::Whole);
    let is_point = |reading: &Reading| matches!(reading.when, When::At(_)) && reading.sketch.course == Course::At;
    let before = past
        .get(1)
        .map(|past| &past.reading)
        .filter(|before| before.sketch == last.sketch && before.field == last.field);
    let is_text = class(last.field).is_some_and(Class::is_text);
    let is_list =
        quantity == Quantity::Value && is_whole && last.field == sheet.label && !has_thing && course != Course::Series;
    let picks_one = matches!(pick, Pick::Top | Pick::TopValue) && last.limit == tieout_plan_history::Limit::None;
    match need {
        "point" => is_point(last) || last.when == When::Unsaid && course == Course::At,
        "span" => matches!(last.when, When::Between(..) | When::Pair(..) | When::Since(_)),
        "two-points" => {
            is_point(last)
                && before.is_some_and(|before| {
                    is_point(before) && before.when != last.when && before.filters == last.filters
                })
        }
        "two-things" => {
            has_thing
                && is_whole
                && !is_text
                && before.is_some_and(|before| filtered(before, Class::Key) && before.filters != last.filters)
        }
        "two-values" => {
            is_whole
                && !is_text
                && !has_thing
                && filtered(last, Class::Category)
                && before.is_some_and(|before| {
                    filtered(before, Class::Category) && before.filters != last.filters && before.when == last.when
                })
        }
        "thing" => has_thing,
        "bound" => last
            .filters
            .iter()
            .any(|filter| matches!(filter, Filter::Bound { column, .. } if Some(*column) == sheet.main)),
        "place" => {
            quantity == Quantity::Place
                || quantity == Quantity::Value && is_whole && has_thing && class(last.field) == Some(Class::Rank)
        }
        "limited" => matches!(last.limit, tieout_plan_history::Limit::Count(_)),
        "cohort" => course as usize >= Course::Added as usize,
        "value" => filtered(last, Class::Category),
        "crowd" => last.filters.is_empty() && sheet.label.is_some(),
        "filtered" => !last.filters.is_empty(),
        "level" => last.filters.iter().any(|filter| filter.column().is_some_and(|column| sheet.is_level(column))),
        "measure" => class(last.field) == Some(Class::Measure),
        "category" => is_text && has_thing,
        "lookup" => quantity == Quantity::Value && is_whole && has_thing && course == Course::At,
        "amount" => {
            is_whole && (!is_text || quantity == Quantity::Distinct) && quantity as usize <= Quantity::Place as usize
        }
        "total" => is_whole && !has_thing && matches!(quantity, Quantity::Rows | Quantity::Sum | Quantity::Mean),
        "aggregate" => matches!(quantity, Quantity::Sum | Quantity::Mean | Quantity::Median | Quantity::Extreme),
        "anyone" => !has_thing,
        "labels" => quantity == Quantity::Value && is_whole && !has_thing && class(last.field) == Some(Class::Category),
        "bounded" => last.filters.iter().any(|f| f.choices().is_empty() && class(f.column()) == Some(Class::Measure)),
        "numeric" => class(last.field).is_some_and(Class::is_number),
        "decided" => class(last.on) == Some(Class::Category),
        "lean" if pick == Pick::TopValue => false,
        "leaning" => lean != Lean::Level,
        "lean" => {
            lean != Lean::Level && (!is_whole || !matches!(course, Course::Change | Course::Growth | Course::Whether))
        }
        "mover" => pick == Pick::Top && matches!(course, Course::Change | Course::Growth),
        "extreme-at" => quantity == Quantity::Extreme && is_whole && course == Course::At,
        "extreme-over-time" => quantity == Quantity::Extreme && is_whole && course == Course::Pooled,
        "rows" => {
            quantity == Quantity::Rows
                && is_whole
                && (course == Course::At || course as usize >= Course::Added as usize)
        }
        "list" => is_list,
        "many" => is_list || holds("rows", sheet, past) || pick == Pick::Top && !picks_one && last.by == sheet.label,
        "a-thing" => {
            picks_one && last.by == sheet.label
                || is_list
                    && course == Course::At
                    && last.filters.iter().any(|f| class(f.column()) == Some(Class::Rank))
        }
        "a-category" => {
            picks_one && class(last.by) == Some(Class::Category)
                || holds("lookup", sheet, past) && class(last.field) == Some(Class::Category)
        }
        "a-date" => past[0].answer().is_some(),
        part => last.sketch.names().contains(&part),
    }
}

/// What marks the reading that a question was spelled from.
struct Wanted {
    /// Field, other, by and on: the columns that each may have.
    columns: [Vec<Option<usize>>; 4],
    bound: Option<usize>,
    planted: Vec<(usize, Value)>,
    /// Equal options are offered once, so each has the sources that it may then go by.
    when: Vec<&'static str>,
    filters: Vec<&'static str>,
}

impl Wanted {
    fn new(template: &Template, casting: &Casting, sketch: Sketch, sheet: &Sheet, past: &[Past]) -> Option<Wanted> {
        let has = |need| holds(need, sheet, past);
        let previous = past.first().map(|past| &past.reading).filter(|_| template.is("same"));
        let kept =
            previous.map_or([None; 4], |last| [last.field.or(last.on), last.other, last.by, last.on.or(last.field)]);
        let mut columns: [Vec<Option<usize>>; 4] = Default::default();
        for ((slot, name), kept) in columns.iter_mut().zip(["field", "other", "by", "on"]).zip(kept) {
            *slot = match template.get(name) {
                Some("kept") => vec![Some(past.first().and_then(|past| past.reading.field.or(past.reading.on))?)],
                Some("decided") => vec![Some(past.first()?.reading.on?)],
                Some(column) => vec![Some(casting.column(column)?)],
                None => vec![None, kept],
            };
        }
        let keeps_time = template.get("after").is_some()
            || sketch.course == Course::At && has("point")
            || has("span") && sketch.course != Course::Pooled && sketch.course != Course::At;
        let when = match template.get("when") {
            Some(sources) => sources.split(',').collect(),
            None if casting.has_date => vec!["own"],
            None if casting.used.point && has("a-date") => vec!["answer"],
            None if casting.used.span && has("two-points") => vec!["spanned"],
            None if template.get("after").is_some() && has("a-date") && sketch.course == Course::At => vec!["answer"],
            None if keeps_time || casting.used.point || casting.used.span => vec!["kept", "own", "none"],
            None => vec!["none", "own"],
        };
        let filters = match template.get("filters") {
            Some("while") => vec!["while", "while-late"],
            Some("thing") => vec!["thing", "kept"],
            Some(sources) => sources.split(',').chain(["paired"]).collect(),
            None if casting.used.thing && has("a-thing") => vec!["answer"],
            None if casting.used.thing => vec!["thing", "kept"],
            None if template.is("same") => vec!["kept", "own"],
            None => vec!["own"],
        };
        let bound =
            template.get("bound").map(|name| casting.column(name)).map_or(Some(None), |column| column.map(Some))?;
        Some(Wanted { columns, bound, planted: casting.planted.clone(), when, filters })
    }

    fn find(&self, candidates: Vec<Candidate>) -> Option<Reading> {
        let fitting = candidates.into_iter().filter(|candidate| self.fits(candidate));
        let place = |sources: &[&str], source: &str| sources.iter().position(|known| *known == source);
        let placed = fitting.filter_map(|found| {
            Some((place(&self.filters, found.sources.1)?, place(&self.when, found.sources.0)?, found))
        });
        placed
            .min_by_key(|(filters, when, found)| (found.left_over(), *filters, *when))
            .map(|(.., found)| found.reading)
    }

    fn fits(&self, candidate: &Candidate) -> bool {
        let reading = &candidate.reading;
        let slots = [reading.field, reading.other, reading.by, reading.on];
        let choices = || {
            reading.filters.iter().flat_map(|filter| match filter {
                Filter::Is { choices, .. } | Filter::While(choices) => &choices[..],
                Filter::Bound { .. } => &[],
            })
        };
        let is_named = |(column, value): &(usize, Value)| {
            choices().any(|choice| match &choice.test {
                _ if choice.column != *column => {
                    value.to_string().to_lowercase().contains(&choice.label.to_lowercase()) && choice.column < *column
                }
                Test::OneOf(values) => values.contains(value),
                Test::Contains(text) => value.to_string().to_lowercase().contains(&text.to_lowercase()),
                Test::Answer(_) => false,
            })
        };
        let bound =
            reading.filters.iter().find(|filter| matches!(filter, Filter::Bound { .. })).and_then(Filter::column);
        let is_own = candidate.sources.1 == "own";
        slots.iter().zip(&self.columns).all(|(slot, allowed)| allowed.contains(slot))
            && self.planted.iter().all(is_named)
            && (!is_own || choices().count() == self.planted.len() && bound == self.bound)
    }
}
