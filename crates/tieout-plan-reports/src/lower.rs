//! Turns a calculation into a program, whose figures are selected from the report's table.

use tieout_core::program::{Aggregate, Comparison, Expr, Node, Operator, Order, Query};
use tieout_core::{Fact, Program, Unit, Value};

use crate::glossary::glossary;
use crate::index::quarter;
use crate::periods::period_words;
use crate::{Calc, Field, Figure, FigureId, Index};

const LONGEST_NAME: usize = 80;

type Column = (&'static str, fn(&Fact) -> Value);

/// The columns that can single a fact out, the most telling first.
const COLUMNS: [Column; 11] = [
    ("item", |fact| text(&fact.item)),
    ("year", |fact| fact.period.year.into()),
    ("months", |fact| fact.period.months.map(i32::from).into()),
    ("quarter", |fact| fact.period.quarter.map(i32::from).into()),
    ("period_end", |fact| fact.period.end.into()),
    ("section", |fact| text(&fact.section)),
    ("unit", |fact| fact.unit.name().into()),
    ("header", |fact| text(&fact.header)),
    ("table_no", |fact| fact.cell.map(|(table, ..)| f64::from(table)).into()),
    ("sentence_no", |fact| fact.mention.map(|(sentence, _)| f64::from(sentence + 1)).into()),
    ("tag", |fact| fact.tag.as_deref().into()),
];

fn text(text: &str) -> Value {
    if text.is_empty() { Value::Null } else { text.into() }
}

impl Calc {
    pub fn program(&self, index: &Index) -> Program {
        let of = |calc: &Calc| calc.program(index);
        let labelled =
            |parts: &[(String, Calc)]| parts.iter().map(|(label, calc)| (label.clone(), of(calc))).collect::<Vec<_>>();
        match self {
            Calc::Figure(figure) => figure_program(index, cited(index, *figure)),
            Calc::Number(number) => Program::constant(*number),
            Calc::Size(inner) => of(inner).magnitude(),
            Calc::Scaled(inner, factor) => {
                let program = of(inner);
                Program { scale: (program.scale / factor).max(1.0), ..program }
            }
            Calc::Arithmetic(Operator::Add, ..) => sum(addends(self).into_iter().map(of).collect()),
            Calc::Arithmetic(operator, left, right) => arithmetic(*operator, of(left), of(right)),
            Calc::Share(part, whole) => Program::share(of(part), of(whole)),
            Calc::Growth(from, to) => Program::growth(of(from), of(to)),
            Calc::Compound(from, to, years) => Program::compound_growth(of(from), of(to), *years),
            Calc::Mean(parts) => {
                let programs: Vec<Program> = parts.iter().map(of).collect();
                let words = format!("the mean of {}", listed(programs.iter().map(|part| part.text.as_str())));
                Program::arithmetic(Operator::Divide, sum(programs), Program::constant(parts.len() as f64))
                    .worded(words)
            }
            Calc::Extreme(order, parts) => extreme(index, *order, parts),
            Calc::Greater(left, right) => Program::compare(Comparison::Greater, of(left), of(right)),
            Calc::Series(parts) => {
                let parts = labelled(parts);
                let (unit, scale) = (parts[0].1.unit.clone(), parts[0].1.scale);
                let words = listed(parts.iter().map(|(_, part)| part.text.as_str()));
                Program::new(Node::Labelled(parts), words).measured_in(unit, scale)
            }
            Calc::Best(order, parts) => {
                let parts = labelled(parts);
                let among = listed(parts.iter().map(|(label, _)| label.as_str()));
                let words = format!("which of {among} is {}, by figures such as {}", end(*order), parts[0].1.text);
                Program::new(Node::Winner(*order, parts), words)
            }
        }
    }
}

fn end(order: Order) -> &'static str {
    if order == Order::Descending { "highest" } else { "lowest" }
}

pub(crate) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.collect();
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

fn addends(calc: &Calc) -> Vec<&Calc> {
    match calc {
        Calc::Arithmetic(Operator::Add, left, right) => [addends(left), addends(right)].concat(),
        _ => vec![calc],
    }
}

/// Adds in halves, so that a long sum is not a deep one.
fn sum(mut parts: Vec<Program>) -> Program {
    if parts.len() < 2 {
        return parts.pop().unwrap_or(Program::constant(0.0));
    }
    let words =
        (parts.len() > 2).then(|| format!("the sum of {}", listed(parts.iter().map(|part| part.text.as_str()))));
    let later = parts.split_off(parts.len().div_ceil(2));
    let total = Program::arithmetic(Operator::Add, sum(parts), sum(later));
    Program { text: words.unwrap_or(total.text.clone()), ..total }
}

fn arithmetic(operator: Operator, left: Program, right: Program) -> Program {
    // Shares times a price are money.
    let priced =
        (operator == Operator::Multiply && matches!(right.unit, Unit::Currency(_))).then(|| right.unit.clone());
    let program = Program::arithmetic(operator, left, right);
    Program { unit: priced.unwrap_or(program.unit.clone()), ..program }
}

fn extreme(index: &Index, order: Order, parts: &[Calc]) -> Program {
    let figures: Vec<&Figure> = parts.iter().flat_map(Calc::figures).map(|id| &index.figures[id]).collect();
    let value = Expr::column("value");
    let is_unsigned = parts.iter().any(|part| matches!(part, Calc::Size(_)));
    let value = if is_unsigned { value.call(tieout_core::program::Function::Abs) } else { value };
    let function = if order == Order::Descending { Aggregate::Max } else { Aggregate::Min };
    let any = Expr::Any(figures.iter().map(|figure| Expr::All(conditions(index, figure))).collect());
    let query =
        Query::table(&index.reports[figures[0].report].name).filter(any).select_as(value.aggregate(function), "value");
    let names: Vec<String> = figures.iter().map(|figure| name(index, figure)).collect();
    let words = format!("the {} of {}", end(order), listed(names.iter().map(String::as_str)));
    Program::query(query, words).measured_in(figures[0].unit.clone(), figures[0].scale)
}

/// The statement's own figure, where this one is a copy of it.
fn cited(index: &Index, id: FigureId) -> &Figure {
    let figure = &index.figures[id];
    let key = |it: &Figure| (it.report, it.measure, it.value, it.period.year, it.period.months, quarter(it.period));
    let mut mains = index.mains.iter().map(|main| &index.figures[*main]);
    mains.find(|main| figure.is_main && key(main) == key(figure)).unwrap_or(figure)
}

fn figure_program(index: &Index, figure: &Figure) -> Program {
    let program = match &figure.formula {
        Some((calc, _)) => calc.program(index),
        None => {
            let query = Query::table(&index.reports[figure.report].name).select(Expr::column("value"));
            Program::query(Query { filters: conditions(index, figure), ..query }, "")
        }
    };
    program.worded(name(index, figure)).measured_in(figure.unit.clone(), figure.scale)
}

/// Conditions that this fact alone meets.
fn conditions(index: &Index, figure: &Figure) -> Vec<Expr> {
    let fact = index.fact(figure);
    let mut rivals: Vec<&Fact> = index.reports[figure.report].facts.iter().collect();
    let mut conditions = Vec::new();
    for (place, (column, read)) in COLUMNS.iter().enumerate() {
        let (value, before) = (read(fact), rivals.len());
        if value.is_null() {
            continue;
        }
        rivals.retain(|rival| read(rival) == value);
        if rivals.len() < before || place < 2 {
            conditions.push(Expr::column(*column).is(value));
        }
    }
    if rivals.len() > 1 {
        conditions.push(Expr::column("fact").is(figure.fact as f64 + 1.0));
    }
    conditions
}

/// A figure in words: its row, what else tells it from its neighbours, and its period.
pub(crate) fn name(index: &Index, figure: &Figure) -> String {
    let says = |field: Field| Some(field).filter(|field| !index.phrase(figure, *field).is_bare());
    let repeats = |other: &FigureId| {
        let other = &index.figures[*other];
        other.field(Field::Item) == figure.field(Field::Item)
            && other.field(Field::Section) != figure.field(Field::Section)
    };
    let is_short = index.phrase(figure, Field::Item).major().count() < 2
        && figure.measure.is_none_or(|id| glossary()[id].name.contains(' '));
    let needs_section = is_short || figure.table().is_some_and(|table| index.tables[table].iter().any(repeats));
    let fields = [says(Field::Section).filter(|_| needs_section), says(Field::Item), says(Field::Header)];
    let mut words: Vec<String> = fields.into_iter().flatten().map(|field| clipped(index.text(figure, field))).collect();
    if words.is_empty() {
        let fields = [Field::Title, Field::Item, Field::Sentence].map(|field| index.text(figure, field));
        words.push(clipped(fields.into_iter().find(|text| !text.is_empty()).unwrap_or("the figure")));
    }
    if index.reports.len() > 1 {
        let report = &index.reports[figure.report];
        words.insert(0, report.entity.clone().unwrap_or(report.name.clone()));
    }
    let (words, period) = (words.join(": "), period_words(figure.period));
    let link =
        if figure.period.months.is_none() && figure.period.end.is_some() && period.len() > 7 { "at" } else { "for" };
    if period.is_empty() { words } else { format!("{words} {link} {period}") }
}

fn clipped(text: &str) -> String {
    let text = text.trim_end_matches(':');
    if text.len() <= LONGEST_NAME {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(LONGEST_NAME)])
    }
}
