//! The columns, values and words that fill one template.

use std::sync::Arc;

use fastrand::Rng;
use tieout_core::program::{Aggregate, Comparison, Order};
use tieout_core::{Additivity, Kind, Role, Value};
use tieout_lang::{header_tokens, is_stop_word};

use crate::encode::date_part;
use crate::frame::{Col, DatePart, Field, Filter, Frame, TableId, Test};
use crate::schema::Schema;

/// Things that a table might hold, to ask about where it does not.
const OTHER_MEASURES: [&str; 10] = [
    "altitude",
    "carbon footprint",
    "warranty claims",
    "humidity",
    "pension",
    "royalties",
    "voltage",
    "tariff",
    "noise level",
    "patents",
];
const OTHER_NAMES: [&str; 8] = ["Atlantis", "Zembla", "Narnia", "Initech", "Ruritania", "Globex", "Mordor", "Wakanda"];

/// A slot is `None` where the table has nothing to fill it.
pub struct Slots<'a> {
    pub schema: &'a Schema,
    pub view: usize,
    pub measure: Option<Field>,
    pub other: Option<Field>,
    pub key: Option<Field>,
    pub label: Option<Field>,
    pub name: Option<Filter>,
    pub value: Option<Filter>,
    pub rival: Option<Filter>,
    pub year: Option<(Filter, i32)>,
    pub later: Option<(Filter, i32)>,
    pub conditions: Vec<Filter>,
    pub aggregate: Aggregate,
    pub order: Order,
    pub count: u64,
    pub bound: f64,
    words: Vec<(&'static str, String)>,
}

fn spoken(name: &str) -> String {
    header_tokens(name).iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ")
}

fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        Some(root) if !root.ends_with(['a', 'e', 'o']) => format!("{root}ies"),
        _ if noun.ends_with('s') => noun.into(),
        _ => format!("{noun}s"),
    }
}

/// Two significant digits.
fn rounded(number: f64) -> f64 {
    format!("{number:.1e}").parse().unwrap_or(number)
}

impl<'a> Slots<'a> {
    /// `None` if the template needs a slot that the table cannot fill.
    pub fn draw(
        schema: &'a Schema,
        table: TableId,
        template: &str,
        last: Option<&Arc<Frame>>,
        random: &mut Rng,
    ) -> Option<Slots<'a>> {
        let cells = &schema.table(table).cells;
        let rows = [random.choice(0..cells.rows())?, random.usize(..cells.rows())];
        let cell = |col: Col, which: usize| cells.columns[col.column][rows[which]].clone();
        let mut shuffled = |keep: &dyn Fn(Col) -> bool| {
            let mut columns: Vec<Col> = schema.columns(table).filter(|col| keep(*col)).collect();
            random.shuffle(&mut columns);
            columns
        };
        let measures = shuffled(&|col| schema.is_measure(col));
        let is_sayable = |value: &Value| {
            value.as_text().is_some_and(|text| (2..32).contains(&text.len()) && !is_stop_word(&text.to_lowercase()))
        };
        let categories = shuffled(&|col| {
            let column = schema.column(col);
            column.role == Role::Category
                && column.profile.distinct > 1
                && !schema.is_unique(col)
                && is_sayable(&cell(col, 0))
        });
        let time = schema.columns(table).find(|col| schema.is_timeline(*col) && schema.column(*col).kind != Kind::Text);
        let year_field = time.map(|col| {
            if schema.column(col).kind.is_date() { Field::Part(col, DatePart::Year) } else { Field::Column(col) }
        });
        let year_of = |which| {
            let value = cell(time?, which);
            let year = date_part(&value, DatePart::Year).unwrap_or(value).as_number()? as i32;
            Some((Filter::is(year_field?, year), year))
        };
        let mut years = [year_of(0), year_of(1)];
        years.sort_by_key(|year| year.as_ref().map(|(_, year)| *year));
        let [year, later] = years;
        let value_of = |col: Option<&Col>, which| {
            col.filter(|col| is_sayable(&cell(**col, which)))
                .map(|col| Filter::is(Field::Column(*col), cell(*col, which)))
        };
        let label = schema
            .labels(table)
            .iter()
            .filter_map(|field| field.col())
            .find(|col| schema.is_unique(*col) && is_sayable(&cell(*col, 0)));
        let adds_up = measures.first().is_some_and(|col| schema.column(*col).additivity != Additivity::Rate);
        let aggregates = [
            Aggregate::Sum,
            Aggregate::Sum,
            Aggregate::Sum,
            Aggregate::Sum,
            Aggregate::Mean,
            Aggregate::Mean,
            Aggregate::Mean,
            Aggregate::Median,
        ];
        let by_year =
            year_field.filter(|_| !template.contains("{year}") && (categories.is_empty() || random.f32() < 0.25));
        let own_key = last.and_then(|last| last.keys().first().copied()).filter(|_| template.contains("that {key}"));
        let mut slots = Slots {
            schema,
            view: schema.view_of(table),
            measure: measures.first().copied().map(Field::Column),
            other: measures.get(1).copied().map(Field::Column),
            key: own_key.or(by_year).or(categories.last().copied().map(Field::Column)),
            label: label.map(Field::Column),
            name: value_of(label.as_ref(), 0),
            value: value_of(categories.first(), 0),
            rival: value_of(categories.first(), 1)
                .filter(|rival| Some(rival) != value_of(categories.first(), 0).as_ref()),
            later: later.filter(|later| Some(later) != year.as_ref()),
            year,
            conditions: Vec::new(),
            aggregate: aggregates[random.usize(if adds_up { 0 } else { 4 }..aggregates.len())],
            order: if random.f32() < 0.7 { Order::Descending } else { Order::Ascending },
            count: *random.choice(&[2, 3, 3, 5, 5])?,
            bound: measures.first().and_then(|col| cell(*col, 1).as_number()).map_or(0.0, rounded),
            words: Vec::new(),
        };
        slots.word(random);
        let spare = if template.contains("{value}") { categories.get(1) } else { categories.first() };
        let threshold = measures.last().and_then(|col| Some((*col, rounded(cell(*col, 1).as_number()?))));
        slots.add_conditions(template, value_of(spare, 0), threshold, random);
        let needs = |slot: &str| template.contains(&format!("{{{slot}}}"));
        let slots_used = ["measure", "other", "key", "keys", "label", "name", "value", "rival", "year", "later"];
        slots_used
            .into_iter()
            .all(|slot| !needs(slot) || slots.words.iter().any(|(name, _)| *name == slot))
            .then_some(slots)
    }

    fn noun(&self, field: Field) -> Option<String> {
        Some(if let Field::Part(..) = field { "year".into() } else { spoken(&self.schema.column(field.col()?).name) })
    }

    fn word(&mut self, random: &mut Rng) {
        let said = |filter: &Option<Filter>| match &filter.as_ref()?.test {
            Test::OneOf(values) => Some(values[0].to_string()),
            _ => None,
        };
        let mut any = |words: &[&str]| random.choice(words).map(|word| word.to_string());
        let is_high = self.order == Order::Descending;
        let aggregate = match self.aggregate {
            Aggregate::Sum => any(&["total", "total", "combined"]),
            Aggregate::Mean => any(&["average", "average", "mean", "avg"]),
            _ => any(&["median"]),
        };
        let words = [
            ("measure", self.measure.and_then(|field| self.noun(field))),
            ("other", self.other.and_then(|field| self.noun(field))),
            ("key", self.key.and_then(|field| self.noun(field))),
            ("keys", self.key.and_then(|field| self.noun(field)).map(|noun| plural(&noun))),
            ("label", self.label.and_then(|field| self.noun(field))),
            ("name", said(&self.name)),
            ("value", said(&self.value)),
            ("rival", said(&self.rival)),
            ("year", self.year.as_ref().map(|(_, year)| year.to_string())),
            ("later", self.later.as_ref().map(|(_, year)| year.to_string())),
            ("aggregate", aggregate),
            ("most", any(if is_high { &["highest", "largest", "biggest"] } else { &["lowest", "smallest"] })),
            ("many", any(if is_high { &["most"] } else { &["fewest"] })),
            ("top", any(if is_high { &["Top"] } else { &["Bottom"] })),
            ("rows", any(&["rows", "records", "entries"])),
            ("n", Some(self.count.to_string())),
            ("bound", Some(self.bound.to_string())),
        ];
        self.words = words.into_iter().filter_map(|(slot, word)| Some((slot, word?))).collect();
    }

    /// Up to two conditions, on fields that the template does not use otherwise.
    fn add_conditions(
        &mut self,
        template: &str,
        value: Option<Filter>,
        threshold: Option<(Col, f64)>,
        random: &mut Rng,
    ) {
        let mut options: Vec<(Filter, String)> = Vec::new();
        if let Some(filter @ Filter { test: Test::OneOf(values), .. }) = &value {
            options.push((
                filter.clone(),
                format!(" {} {}", random.choice(["for", "in", "for just"]).unwrap_or_default(), values[0]),
            ));
            options.extend(
                filter.negated().filter(|_| random.f32() < 0.15).map(|not| (not, format!(" excluding {}", values[0]))),
            );
        }
        if let Some((filter, year)) = self.year.clone().filter(|_| !template.contains("{year}")) {
            let ranges = [("since", Comparison::AtLeast), ("before", Comparison::Less), ("after", Comparison::Greater)];
            options.push(match random.choice(ranges).filter(|_| random.f32() < 0.3) {
                Some((word, comparison)) => {
                    (Filter::new(filter.field, Test::Compare(comparison, year.into())), format!(" {word} {year}"))
                }
                None => (filter, format!(" in {year}")),
            });
        }
        if let Some((col, bound)) = threshold.filter(|_| random.f32() < 0.4) {
            let bounds = [
                ("over", Comparison::Greater),
                ("below", Comparison::Less),
                ("at least", Comparison::AtLeast),
                ("at most", Comparison::AtMost),
            ];
            if let Some((word, comparison)) = random.choice(bounds) {
                let said = format!(" where {} is {word} {bound}", spoken(&self.schema.column(col).name));
                options.push((Filter::new(Field::Column(col), Test::Compare(comparison, bound.into())), said));
            }
        }
        let mut said = String::new();
        for (filter, words) in options {
            let is_free = Some(filter.field) != self.key.filter(|_| template.contains("{key"))
                && self.conditions.iter().all(|old| old.field != filter.field);
            if is_free && template.contains("{where}") && random.f32() < 0.45 {
                self.conditions.push(filter);
                said += &words;
            }
        }
        self.words.push(("where", said));
    }

    /// Swaps a measure, a value or a year of the template for one that the table lacks.
    pub fn remove_something(&mut self, template: &str, random: &mut Rng) -> Option<()> {
        let slot = random
            .choice(["measure", "value", "name", "year"])
            .filter(|slot| template.contains(&format!("{{{slot}}}")))?;
        let lacking = match slot {
            "measure" => random.choice(OTHER_MEASURES)?.to_string(),
            "year" => {
                let last = &self.schema.column(self.year.as_ref()?.0.field.col()?).profile.max;
                (date_part(last, DatePart::Year).unwrap_or(last.clone()).as_number()? + f64::from(random.u8(2..9)))
                    .to_string()
            }
            _ => random.choice(OTHER_NAMES)?.to_string(),
        };
        let table = self.schema.table(self.schema.views[self.view].base);
        let is_there = |column: &tieout_core::Column| {
            spoken(&column.name).contains(&lacking)
                || column.profile.values.iter().any(|(value, _)| value.as_text() == Some(&lacking))
        };
        (!table.columns.iter().any(is_there)).then(|| self.words.insert(0, (slot, lacking)))
    }

    pub fn fill(&self, template: &str) -> String {
        self.words.iter().fold(template.to_string(), |text, (slot, word)| text.replace(&format!("{{{slot}}}"), word))
    }
}
