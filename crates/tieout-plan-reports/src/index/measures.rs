//! Finds the glossary's measures among the figures, and adds those that its formulas give.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tieout_core::program::Operator;
use tieout_core::{Period, Unit};
use tieout_lang::Formula;
use tieout_lang::rank::Key;

use super::words::{PhraseId, plain_words};
use super::{Field, Figure, FigureId, Index, Slot, Spot, slot};
use crate::glossary::{Kind, MeasureId, glossary, in_words, measure_named};
use crate::{Calc, Units};

/// Computed figures stand in rows or columns of their own, numbered from here.
const COMPUTED: u32 = 1 << 20;
/// No amount per share is larger, and hardly a count of shares is smaller.
const LARGEST_PER_SHARE: f64 = 5000.0;

/// Under a heading that names one of these, the rows are its segments or products.
const SPLIT_MEASURES: [&str; 4] = ["revenue", "gross profit", "operating income", "net income"];

/// The figures of one entity, segment or table, by period and measure.
type Scope = BTreeMap<(Slot, MeasureId), FigureId>;

pub(super) fn identify(index: &mut Index) {
    mark_settings(index);
    recognise(index);
    for id in 0..index.figures.len() {
        index.figures[id].is_outflow = is_outflow(index, &index.figures[id]);
    }
}

fn is_outflow(index: &Index, figure: &Figure) -> bool {
    let says = |stems| index.says(figure, Field::Item, stems);
    let is_paid = says(&[
        "repay",
        "payment",
        "purchas",
        "repurchas",
        "paid",
        "dividend",
        "cost",
        "expens",
        "acquisit",
        "buy",
        "buyback",
    ]);
    let is_two_way = says(&["incom", "proceed", "gain", "benefit", "chang", "accru", "prepaid", "payabl", "increas"]);
    !figure.is_percent()
        && figure
            .measure
            .map_or(is_paid && !is_two_way, |id| glossary()[id].kind == Kind::Outflow || is_paid && says(&["paid"]))
}

fn is_headcount(measure: MeasureId) -> bool {
    glossary()[measure].name == "employees"
}

pub(super) fn add(index: &mut Index) {
    let parts = part_scopes(index);
    let mut known = FxHashSet::default();
    for report in 0..index.reports.len() {
        let mut scope = main_scope(index, report);
        mark_deducted_taxes(index, &scope);
        add_remainders(index, &mut scope);
        apply_formulas(index, &mut scope, true, &mut known);
        index.mains.extend(scope.values());
    }
    for mut scope in parts {
        apply_formulas(index, &mut scope, false, &mut known);
    }
}

fn mark_settings(index: &mut Index) {
    let mut statements: FxHashMap<PhraseId, bool> = FxHashMap::default();
    for id in 0..index.figures.len() {
        let figure = &index.figures[id];
        let is_statement = *statements.entry(figure.field(Field::Title)).or_insert_with(|| {
            let title = index.text(figure, Field::Title).to_lowercase();
            let names = ["statements of", "statement of", "balance sheet", "income statement", "flow statement"];
            title.len() < 160 && names.iter().any(|name| title.contains(name)) && !title.contains("following")
        });
        let fields = [Field::Item, Field::Section, Field::Header];
        let is_adjusted = fields.iter().any(|field| index.says(figure, *field, &["nongaap", "adjust", "core"]));
        let figure = &mut index.figures[id];
        (figure.in_statement, figure.is_adjusted) = (is_statement && figure.table().is_some(), is_adjusted);
    }
}

/// Gives each figure the measure that its tag, its row or its column names.
fn recognise(index: &mut Index) {
    let mut by_label: FxHashMap<Vec<(usize, PhraseId)>, Vec<MeasureId>> = FxHashMap::default();
    let mut by_tag: FxHashMap<&str, MeasureId> = FxHashMap::default();
    for (id, measure) in glossary().iter().enumerate().rev() {
        by_tag.extend(measure.tags.iter().map(|tag| (*tag, id)));
    }
    for id in 0..index.figures.len() {
        let figure = &index.figures[id];
        let mut labelled = |fields: &[Field]| {
            let phrases = fields.iter().map(|field| (*field as usize, figure.field(*field))).collect();
            let measures = by_label.entry(phrases).or_insert_with(|| labelled_as(index, figure, fields));
            measures.iter().copied().find(|measure| suits(index, figure, *measure))
        };
        let in_row = labelled(&[Field::Item]).or_else(|| labelled(&[Field::Section, Field::Item]));
        let labelled = (in_row.map(|measure| (measure, Field::Item)))
            .or_else(|| labelled(&[Field::Header]).map(|measure| (measure, Field::Header)))
            .or_else(|| {
                [Field::Section, Field::Title]
                    .into_iter()
                    .filter(|_| figure.table().is_some() && index.is_whole())
                    .find_map(|field| {
                        labelled(&[field])
                            .filter(|measure| SPLIT_MEASURES.contains(&glossary()[*measure].name))
                            .map(|measure| (measure, field))
                    })
            });
        let tagged = tag(index, figure).and_then(|tag| by_tag.get(tag).copied()).filter(|_| !figure.is_percent());
        let figure = &mut index.figures[id];
        figure.measure = tagged.or(labelled.map(|(measure, _)| measure));
        figure.named_in = labelled.filter(|(measure, _)| Some(*measure) == figure.measure).map(|(_, field)| field);
    }
}

fn tag<'a>(index: &'a Index, figure: &Figure) -> Option<&'a str> {
    index.fact(figure).tag.as_deref()?.rsplit(':').next()
}

fn labelled_as(index: &Index, figure: &Figure, fields: &[Field]) -> Vec<MeasureId> {
    let words = fields.iter().flat_map(|field| index.phrase(figure, *field).major());
    let stems = words.map(|word| index.lexicon.word(word).stem.as_str());
    let mut label: Vec<&str> = stems.filter(|stem| *stem != "gaap").collect();
    if fields == [Field::Section] {
        // "Operating segment revenue: Client Computing" heads revenues.
        let section = index.text(figure, Field::Section);
        label.truncate(plain_words(section.split(':').next().unwrap_or(section)).len());
        label.drain(..label.iter().position(|stem| *stem == "segment").map_or(0, |at| at + 1));
    } else if fields == [Field::Title] {
        // Only "Revenue by segment" and the like say what every row is.
        let title = index.text(figure, Field::Title).to_lowercase();
        let named = title.split_once(" by ").map_or(0, |(named, _)| plain_words(named).len());
        label.truncate(named);
    }
    if label.is_empty() {
        return Vec::new();
    }
    (0..glossary().len()).filter(|measure| glossary()[*measure].labels(&label)).collect()
}

/// Whether a figure with the measure's label is also the right kind of number.
fn suits(index: &Index, figure: &Figure, measure: MeasureId) -> bool {
    let title = |stem| index.says(figure, Field::Title, &[stem]);
    let per_share = figure.scale == 1.0 && figure.value.abs() < LARGEST_PER_SHARE;
    match glossary()[measure].kind {
        Kind::Percent => figure.is_percent(),
        _ if figure.is_percent() => false,
        _ if is_headcount(measure) => {
            // A row of just "Employees" may have taken its table's currency.
            let is_money =
                matches!(figure.unit, Unit::Currency(_)) && index.phrase(figure, Field::Item).major().count() > 1;
            let is_count = !is_money && (20.0..5e6).contains(&figure.value);
            is_count && !index.says(figure, Field::Item, &["share", "stock", "option", "award", "unit", "hour"])
        }
        Kind::PerShare => per_share,
        Kind::Shares => !per_share || figure.value.fract() == 0.0,
        Kind::Balance => !title("flow") && !index.says(figure, Field::Section, &["chang"]),
        Kind::Flow if index.says(figure, Field::Item, &["activ"]) => true,
        Kind::Flow | Kind::Outflow => {
            !title("sheet") && !index.says(figure, Field::Section, &["chang", "liabil", "asset"])
        }
        Kind::Ratio => true,
    }
}

/// How likely a figure is to be its measure for the whole entity. `None` for a part, or a figure with no period.
fn standing(index: &Index, figure: &Figure) -> Option<i32> {
    let measure = &glossary()[figure.measure?];
    let plain_header = index.phrase(figure, Field::Header).major().all(|word| {
        ["total", "consolid", "gaap", "report", "actual"].contains(&index.lexicon.word(word).stem.as_str())
    });
    let tag_rank = tag(index, figure).and_then(|tag| measure.tags.iter().position(|known| *known == tag));
    let by_row = figure.named_in == Some(Field::Item)
        && plain_header
        && (figure.table().is_some() || is_headcount(figure.measure?));
    let is_whole = index.fact(figure).members.is_empty() && !figure.is_adjusted && figure.period.year.is_some();
    if !is_whole || tag_rank.is_none() && !by_row {
        return None;
    }
    let of_part = [Field::Title, Field::Section].iter().any(|field| index.says(figure, *field, &["segment"]));
    let in_cash_flows = index.says(figure, Field::Title, &["flow"]);
    let is_paid = measure.tags.first().is_some_and(|tag| tag.starts_with("Payments") || tag.starts_with("Deprec"));
    let points = [
        (tag_rank.is_some(), 20 - tag_rank.unwrap_or(0) as i32),
        (figure.table().is_some() && !is_headcount(figure.measure?), 10),
        (figure.in_statement, 8),
        (in_cash_flows, if is_paid { 3 } else { -1 }),
        (of_part, -4),
    ];
    Some(points.iter().filter(|(holds, _)| *holds).map(|(_, points)| points).sum())
}

fn main_scope(index: &mut Index, report: usize) -> Scope {
    let mut best: BTreeMap<(Slot, MeasureId), (i32, FigureId)> = BTreeMap::new();
    for (id, figure) in index.figures.iter().enumerate().filter(|(_, figure)| figure.report == report) {
        let (Some(measure), Some(points)) = (figure.measure, standing(index, figure)) else { continue };
        let held = best.entry((slot(figure.period), measure)).or_insert((points, id));
        // A whole is larger than its parts.
        let is_larger = figure.value.abs() > index.figures[held.1].value.abs() && !figure.in_statement;
        if points > held.0 || points == held.0 && is_larger {
            *held = (points, id);
        }
    }
    let scope: Scope = best.into_iter().map(|(key, (_, id))| (key, id)).collect();
    for id in 0..index.figures.len() {
        let figure = &index.figures[id];
        let main = figure.measure.and_then(|measure| scope.get(&(slot(figure.period), measure)));
        index.figures[id].is_main |= main.is_some_and(|main| index.figures[*main].value.abs() == figure.value.abs());
    }
    scope
}

/// The figures of each segment: those with the same members, or under the same labels of one table.
fn part_scopes(index: &Index) -> Vec<Scope> {
    let mut scopes: BTreeMap<Key, Scope> = BTreeMap::new();
    for (id, figure) in index.figures.iter().enumerate() {
        let (Some(measure), Some(table)) = (figure.measure, figure.table()) else { continue };
        let words = |field| index.phrase(figure, field).timeless;
        let key = match figure.named_in {
            _ if !index.phrase(figure, Field::Members).is_bare() => words(Field::Members).and(figure.report),
            Some(Field::Section | Field::Title) => words(Field::Item).and(words(Field::Header)).and(figure.report),
            Some(Field::Header) => words(Field::Item).and(words(Field::Section)).and(table),
            _ if index.is_whole() => words(Field::Header).and(words(Field::Section)).and(table),
            _ => words(Field::Header).and(table),
        };
        scopes.entry(key).or_default().entry((slot(figure.period), measure)).or_insert(id);
    }
    scopes.into_values().filter(|scope| scope.len() > 1).collect()
}

/// A longer period, a part of it, and the rest, each as its last quarter and its months.
type Remainder = ((u8, u8), (u8, u8), (u8, u8), &'static str);
const REMAINDERS: [Remainder; 4] = [
    ((2, 6), (2, 3), (1, 3), "six months less the second quarter"),
    ((3, 9), (3, 3), (2, 6), "nine months less the third quarter"),
    ((4, 12), (3, 9), (4, 3), "the year less nine months"),
    ((4, 12), (4, 3), (3, 9), "the year less the fourth quarter"),
];

/// Adds the periods that a report leaves out but implies.
fn add_remainders(index: &mut Index, scope: &mut Scope) {
    let adds_up = |measure: MeasureId| matches!(glossary()[measure].kind, Kind::Flow | Kind::Outflow);
    for ((own, measure), whole) in scope.clone().into_iter().filter(|((_, measure), _)| adds_up(*measure)) {
        let key = |(quarter, months): (u8, u8)| ((own.0, quarter, Some(months)), measure);
        for (_, part, rest, words) in REMAINDERS.into_iter().filter(|(longer, ..)| key(*longer).0 == own) {
            let Some(&part) = scope.get(&key(part)).filter(|_| !scope.contains_key(&key(rest))) else { continue };
            let back = chrono::Months::new(3 * u32::from(own.1 - rest.0));
            let end =
                index.figures[whole].period.end.and_then(|end| end.checked_sub_months(back)).filter(|_| rest.1 == 3);
            let period = Period { year: own.0, quarter: Some(rest.0), months: Some(rest.1), end };
            let calc = Calc::arithmetic(Operator::Subtract, Calc::Figure(whole), Calc::Figure(part));
            let value = index.figures[whole].value - index.figures[part].value;
            let formula = Some((calc, words.to_string()));
            let figure = Figure { formula, value, period, copies: 1, ..index.figures[whole].clone() };
            let spot =
                moved(&figure.spot, Field::Header, glossary().len() + own.0.unwrap_or(0).unsigned_abs() as usize);
            scope.insert(key(rest), index.push(Figure { spot, ..figure }));
        }
    }
}

fn moved(spot: &Spot, field: Field, number: usize) -> Spot {
    match *spot {
        Spot::Cell { table, row, .. } if field == Field::Header => {
            Spot::Cell { table, row, column: COMPUTED + number as u32 }
        }
        Spot::Cell { table, column, .. } => Spot::Cell { table, row: COMPUTED + number as u32, column },
        Spot::Prose { .. } => spot.clone(),
    }
}

/// `known` holds the results so far, so that a table which repeats the statements adds nothing.
fn apply_formulas(index: &mut Index, scope: &mut Scope, is_main: bool, known: &mut FxHashSet<(MeasureId, Slot, u64)>) {
    let mut slots: Vec<Slot> = scope.keys().map(|(slot, _)| *slot).collect();
    slots.dedup();
    for (id, measure) in glossary().iter().enumerate().filter(|(_, measure)| !measure.formulas.is_empty()) {
        for &slot in &slots {
            if scope.contains_key(&(slot, id)) && measure.kind != Kind::Percent {
                continue;
            }
            let resolved = |formula: &Formula| {
                let calc = resolve(index, scope, slot, formula)?;
                let in_slot = |input: &FigureId| self::slot(index.figures[*input].period) == slot;
                let first = calc.figures().into_iter().find(in_slot)?;
                let value = calc.value(index, Units::Base)?;
                Some((calc, in_words(formula), first, value))
            };
            let Some((calc, words, first, value)) = measure.formulas.iter().find_map(resolved) else { continue };
            let is_partial_year = slot.2.is_some_and(|months| months < 12);
            if is_partial_year && words.contains("365") || !known.insert((id, slot, value.to_bits())) {
                continue;
            }
            let figure = computed(index, first, id, value);
            let id = index.push(Figure { formula: Some((calc, words)), is_main, ..figure });
            scope.insert((slot, index.figures[id].measure.unwrap_or_default()), id);
        }
    }
}

/// A figure for a measure that stands where its first input does.
fn computed(index: &mut Index, input: FigureId, measure: MeasureId, value: f64) -> Figure {
    let mut figure = index.figures[input].clone();
    let keeps_row = figure.named_in != Some(Field::Item) && !figure.is_main;
    let field = if keeps_row { Field::Header } else { Field::Item };
    figure.fields[field as usize] = index.lexicon.label(glossary()[measure].name);
    figure.fields[Field::Tag as usize] = index.lexicon.label("");
    // A section such as "Revenues" names the input, not the result.
    if figure.is_main
        || keeps_row && index.says(&figure, Field::Section, &["revenu", "sale", "cost", "incom", "profit"])
    {
        figure.fields[Field::Section as usize] = index.lexicon.label("");
    }
    match glossary()[measure].kind {
        Kind::Percent => (figure.unit, figure.scale) = (Unit::Percent, 1.0),
        Kind::Ratio => (figure.unit, figure.scale) = (Unit::None, 1.0),
        _ => {}
    }
    let spot = moved(&figure.spot, field, measure);
    Figure {
        value,
        spot,
        measure: Some(measure),
        named_in: Some(field),
        is_total: false,
        is_outflow: false,
        copies: 1,
        ..figure
    }
}

fn resolve(index: &Index, scope: &Scope, slot: Slot, formula: &Formula) -> Option<Calc> {
    match formula {
        Formula::Number(number) => Some(Calc::Number(*number)),
        Formula::Apply(sign, left, right) => {
            let operator = match sign {
                '+' => Operator::Add,
                '-' => Operator::Subtract,
                '*' => Operator::Multiply,
                _ => Operator::Divide,
            };
            Some(Calc::arithmetic(operator, resolve(index, scope, slot, left)?, resolve(index, scope, slot, right)?))
        }
        Formula::Measure(name) => {
            let earlier = name.strip_prefix("prior-year ");
            let year = if earlier.is_some() { Some(slot.0? - 1) } else { slot.0 };
            let measure = measure_named(earlier.unwrap_or(name))?;
            let kind = glossary()[measure].kind;
            let closing = || scope.get(&((year, slot.1, None), measure)).filter(|_| kind == Kind::Balance);
            let figure = *scope.get(&((year, slot.1, slot.2), measure)).or_else(closing)?;
            let is_deducted = kind == Kind::Outflow || is_deducted_tax(index, scope, figure);
            let calc = Calc::Figure(figure);
            Some(if is_deducted { calc.unsigned(index) } else { calc })
        }
    }
}

fn mark_deducted_taxes(index: &mut Index, scope: &Scope) {
    let key = |figure: &Figure| (figure.measure, figure.value, figure.period.year);
    let deducted = scope.values().filter(|id| is_deducted_tax(index, scope, **id));
    let taxes: Vec<_> = deducted.map(|id| key(&index.figures[*id])).collect();
    index.figures.iter_mut().for_each(|figure| figure.is_outflow |= taxes.contains(&key(figure)));
}

/// Whether a figure is a tax that lowered income, whatever sign it is printed with.
fn is_deducted_tax(index: &Index, scope: &Scope, figure: FigureId) -> bool {
    let tax = &index.figures[figure];
    let value = |name| Some(index.figures[*scope.get(&(slot(tax.period), measure_named(name)?))?].value);
    tax.value < 0.0
        && value("income tax expense") == Some(tax.value)
        && value("net income").zip(value("pre-tax income")).is_some_and(|(after, before)| after < before)
}
