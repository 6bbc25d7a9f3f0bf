//! A frame as one query.

use std::sync::Arc;

use tieout_core::ROW_COLUMN;
use tieout_core::program::{
    Aggregate, Comparison, Expr, Function, Join, Operator, Order, Query, Rank, Relation, SetOperator, Window,
};

use super::Wording;
use crate::encode::EPOCH;
use crate::frame::{
    Across, By, Col, Combination, DatePart, Field, Filter, Frame, Metric, Pick, Placement, ScorePart, Show, Test,
    filter_tables,
};
use crate::schema::Schema;

const VALUE: &str = "value";

fn query(schema: &Schema, frame: &Frame) -> Option<Query> {
    guarded(schema, &schema.guarded(frame))
}

/// The query for a frame that already has its guards.
pub fn guarded(schema: &Schema, frame: &Frame) -> Option<Query> {
    let view = &schema.views[frame.view];
    let path = view.path(frame.head_tables().into_iter().chain(filter_tables(&frame.filters)));
    let writer = Writer { schema, frame, qualified: !path.is_empty() };
    let mut rows = Query::table(&schema.table(view.base).name);
    for (from, to) in path {
        let on = writer.column(from).compare(Comparison::Equal, writer.column(to));
        rows.joins.push(Join { with: Relation::table(&schema.table(to.table).name), on, optional: true });
    }
    rows.filters = frame.filters.iter().map(|filter| writer.filter(filter)).collect::<Option<_>>()?;
    if let By::Keys(keys) = &frame.by {
        let labels = frame.show.labels().iter().filter(|label| !keys.contains(label));
        rows.groups = keys.iter().chain(labels).map(|field| writer.field(*field)).collect();
    }
    writer.finish(rows)
}

struct Writer<'a> {
    schema: &'a Schema,
    frame: &'a Frame,
    qualified: bool,
}

/// What a query shows, before it is known whether an outer query is needed.
struct Columns {
    labels: Vec<(Expr, String)>,
    metric: Option<Expr>,
    /// The order of groups that no pick sorts.
    natural: Vec<Expr>,
}

impl Writer<'_> {
    fn finish(&self, mut rows: Query) -> Option<Query> {
        let frame = self.frame;
        if frame.show == Show::LongestRun {
            return self.longest_run(rows);
        }
        if let Show::Across(across) = &frame.show {
            return self.across(&rows, across);
        }
        let mut columns = Columns {
            labels: frame.show.labels().iter().map(|field| (self.field(*field), self.heading(*field))).collect(),
            metric: frame
                .metric
                .as_ref()
                .map(|metric| self.metric(metric, &[]))
                .map_or(Some(None), |metric| metric.map(Some))?,
            natural: frame.keys().iter().map(|key| self.natural_order(*key)).collect(),
        };
        // A window cannot be ranked or filtered in the query that computes it.
        let is_windowed = frame.metric.as_ref().is_some_and(|metric| metric.spans_groups());
        if is_windowed && frame.pick != Pick::All || matches!(frame.pick, Pick::HavingMean(_)) {
            let metric = columns.metric.replace(Expr::column(VALUE))?;
            for (label, name) in &mut columns.labels {
                rows = rows.select_as(std::mem::replace(label, Expr::column(&*name)), &*name);
            }
            if matches!(frame.pick, Pick::HavingMean(_)) {
                rows = rows.select_as(over_all(Aggregate::Mean, metric.clone()), "mean");
            }
            columns.natural.clear();
            rows = Query::over(rows.select_as(metric, VALUE).named("measured"));
        }
        self.show(self.pick(rows, &columns)?, columns)
    }

    fn across(&self, rows: &Query, across: &Across) -> Option<Query> {
        let of_column = |(col, metric): (Col, Arc<Metric>)| {
            let header = Expr::literal(self.schema.column(col).name.as_str());
            Some(rows.clone().select_as(header, "header").select_as(self.metric(&metric, &[])?, VALUE))
        };
        let queries = across.metrics(self.frame.metric.as_ref()?).map(of_column).collect::<Option<_>>()?;
        let all = Relation::Set { operator: SetOperator::Append, queries, alias: "measured".into() };
        let headers = Query::over(all).select(Expr::column("header"));
        Some(match across.winner {
            Some(order) => headers.top(1, Expr::column(VALUE), order),
            None => headers.select(Expr::column(VALUE)).sort(Expr::column(VALUE), Order::Descending),
        })
    }

    /// Each group that fails starts a new run, so the failures so far number the runs.
    fn longest_run(&self, rows: Query) -> Option<Query> {
        let (Pick::Having(comparison, bound), [key]) = (&self.frame.pick, self.frame.keys()) else { return None };
        let test = self.test(self.metric(self.frame.metric.as_ref()?, &[])?, *comparison, Expr::Literal(bound.clone()));
        let flag = Expr::Case(vec![(test, Expr::literal(1))], Some(Box::new(Expr::literal(0))));
        let tested = rows.select_as(self.field(*key), "place").select_as(flag, "passes");
        let passes = Expr::column("passes");
        let fails = Expr::literal(1).arithmetic(Operator::Subtract, passes.clone());
        let run = running_total(fails, vec![(Expr::column("place"), Order::Ascending)]);
        let numbered = Query::over(tested.named("tested")).select(passes.clone()).select_as(run, "run");
        let runs = Query::over(numbered.named("numbered")).group(Expr::column("run"));
        let lengths = runs.select_as(passes.aggregate(Aggregate::Sum), VALUE);
        Some(Query::over(lengths.named("runs")).select(Expr::column(VALUE).aggregate(Aggregate::Max)))
    }

    fn test(&self, metric: Expr, comparison: Comparison, bound: Expr) -> Expr {
        let is_truth = self.frame.metric.as_ref().is_some_and(|metric| metric.is_truth());
        if is_truth { metric } else { metric.compare(comparison, bound) }
    }

    fn pick(&self, mut rows: Query, columns: &Columns) -> Option<Query> {
        let test = |comparison: &Comparison, bound: Expr| Some(self.test(columns.metric.clone()?, *comparison, bound));
        let condition = match &self.frame.pick {
            Pick::All | Pick::Sorted(_) => return Some(rows),
            Pick::Top { order, first, last } => {
                rows.rank = Some(Rank {
                    by: columns.metric.clone()?,
                    order: *order,
                    first: *first,
                    last: *last,
                    within: Vec::new(),
                });
                return Some(rows);
            }
            Pick::TopEach { order, last, within } => {
                let (by, within) = (columns.metric.clone()?, vec![self.field(*within)]);
                rows.rank = Some(Rank { by, order: *order, first: 1, last: *last, within });
                return Some(rows);
            }
            Pick::Having(comparison, bound) => test(comparison, Expr::Literal(bound.clone()))?,
            Pick::HavingMean(comparison) => test(comparison, Expr::column("mean"))?,
        };
        Some(if rows.groups.is_empty() { rows.filter(condition) } else { rows.having(condition) })
    }

    fn show(&self, mut rows: Query, columns: Columns) -> Option<Query> {
        let frame = self.frame;
        if let Show::Sign(signs) = &frame.show {
            let (metric, band) = (columns.metric?, frame.dead_band());
            let cases = vec![
                (metric.clone().compare(Comparison::Greater, Expr::literal(band)), Expr::literal(signs.above.as_str())),
                (
                    metric.clone().compare(Comparison::Less, Expr::literal(0.0 - band)),
                    Expr::literal(signs.below.as_str()),
                ),
                (metric.is_present(), Expr::literal(signs.level())),
            ];
            return Some(rows.select_as(Expr::Case(cases, None), VALUE));
        }
        let summary = match &frame.show {
            Show::Count => Some(Expr::CountRows),
            Show::Exists => Some(Expr::CountRows.compare(Comparison::Greater, Expr::literal(0))),
            Show::Summary(aggregate) => Some(Expr::column(VALUE).aggregate(*aggregate)),
            _ => None,
        };
        if let Some(summary) = summary {
            let picked = match (&frame.show, frame.keys().first(), columns.metric) {
                (_, _, None) => return Some(rows.select(summary)),
                (Show::Count | Show::Exists, Some(key), _) if !rows.groups.is_empty() => {
                    rows.select_as(self.field(*key), VALUE)
                }
                (_, _, Some(metric)) => rows.select_as(metric, VALUE),
            };
            return Some(Query::over(picked.named("picked")).select(summary));
        }
        for (label, name) in columns.labels {
            let is_plain = matches!(&label, Expr::Column(_, own) if *own == name);
            rows = if is_plain { rows.select(label) } else { rows.select_as(label, name) };
        }
        if !matches!(frame.show, Show::Labels(_) | Show::DistinctLabels(_)) {
            rows = rows.select_as(
                columns.metric.clone()?,
                Wording(self.schema).metric(frame.metric.as_ref()?, frame.by == By::Row),
            );
            for further in frame.metrics().skip(1) {
                rows = rows.select_as(self.metric(further, &[])?, Wording(self.schema).metric(further, false));
            }
        }
        rows.distinct = matches!(frame.show, Show::DistinctLabels(_));
        rows.order = match &frame.pick {
            _ if rows.distinct => rows.columns.iter().map(|(label, _)| (label.clone(), Order::Ascending)).collect(),
            Pick::Sorted(order) | Pick::Top { order, last: 2.., .. } => vec![(columns.metric?, *order)],
            Pick::TopEach { order, within, .. } => {
                vec![(self.natural_order(*within), Order::Ascending), (columns.metric?, *order)]
            }
            _ => columns.natural.into_iter().map(|key| (key, Order::Ascending)).collect(),
        };
        Some(rows)
    }

    /// A name for a shown field that no other shown field, and no column it is made of, has.
    fn heading(&self, field: Field) -> String {
        let name = |col: Col| &self.schema.column(col).name;
        let is_twin = |other: &Field| {
            *other != field && matches!((other, field), (Field::Column(a), Field::Column(b)) if name(*a) == name(b))
        };
        match field {
            Field::Column(col) if !self.frame.show.labels().iter().any(is_twin) => name(col).clone(),
            Field::Column(col) => format!("{} {}", self.schema.table(col.table).name, name(col)),
            _ => Wording(self.schema).field(field),
        }
    }

    fn natural_order(&self, key: Field) -> Expr {
        match key {
            Field::Part(col, DatePart::MonthName) => self.column(col).call(Function::Month).aggregate(Aggregate::Min),
            Field::Part(col, DatePart::WeekdayName) => {
                self.column(col).call(Function::Weekday).aggregate(Aggregate::Min)
            }
            _ => self.field(key),
        }
    }

    fn named(&self, table: usize, column: &str) -> Expr {
        Expr::Column(self.qualified.then(|| self.schema.table(table).name.clone()), column.into())
    }

    fn column(&self, col: Col) -> Expr {
        self.named(col.table, &self.schema.column(col).name)
    }

    fn field(&self, field: Field) -> Expr {
        match field {
            Field::Column(col) => self.column(col),
            Field::Part(col, part) => self.date_part(col, part),
            Field::Computed(operator, a, b) => self.column(a).arithmetic(operator, self.column(b)),
            Field::Days(a, b) => Expr::Call(Function::DaysBetween, vec![self.column(a), self.column(b)]),
            Field::FullName(a, b) => {
                Expr::Call(Function::Concat, vec![self.column(a), Expr::literal(" "), self.column(b)])
            }
            Field::Dated(year, ..) => {
                let mut parts = vec![self.column(year)];
                for part in field.columns().skip(1).map(|col| self.column(col)) {
                    let padded = (part.clone().compare(Comparison::Less, Expr::literal(10)), Expr::literal("-0"));
                    parts.extend([Expr::Case(vec![padded], Some(Box::new(Expr::literal("-")))), part]);
                }
                let is_whole = field.columns().map(|col| self.column(col).is_present()).collect();
                Expr::Call(Function::Concat, parts).when(Expr::All(is_whole))
            }
            Field::Figure(col) => self.column(col).call(Function::FirstNumber),
            Field::Score(col, part) => {
                let [first, second] = [Function::FirstNumber, Function::SecondNumber].map(|f| self.column(col).call(f));
                match part {
                    ScorePart::Second => second,
                    ScorePart::Total => first.arithmetic(Operator::Add, second),
                    ScorePart::Margin => first.arithmetic(Operator::Subtract, second).call(Function::Abs),
                }
            }
            Field::Elapsed(col) => Expr::Call(Function::DaysBetween, vec![Expr::literal(EPOCH), self.column(col)]),
            Field::Position(table) => self.named(table, ROW_COLUMN),
        }
    }

    fn date_part(&self, col: Col, part: DatePart) -> Expr {
        let date = self.column(col);
        let function = match part {
            DatePart::Decade => {
                let year = if self.schema.column(col).kind.is_date() { date.call(Function::Year) } else { date };
                let tens = year.arithmetic(Operator::Divide, Expr::literal(10)).call(Function::Floor);
                return tens.arithmetic(Operator::Multiply, Expr::literal(10));
            }
            DatePart::QuarterName => {
                return Expr::Call(Function::Concat, vec![Expr::literal("Q"), date.call(Function::Quarter)]);
            }
            DatePart::Year => Function::Year,
            DatePart::Quarter => Function::Quarter,
            DatePart::Month => Function::Month,
            DatePart::Day => Function::Day,
            DatePart::MonthName => Function::MonthName,
            DatePart::WeekdayName => Function::WeekdayName,
            DatePart::YearQuarter => Function::YearQuarter,
            DatePart::YearMonth => Function::YearMonth,
            DatePart::Date => Function::Date,
        };
        date.call(function)
    }

    fn filter(&self, filter: &Filter) -> Option<Expr> {
        let field = self.field(filter.field);
        let literal = |value: &tieout_core::Value| Expr::Literal(value.clone());
        let subquery = |frame: &Frame| query(self.schema, frame).map(|query| Query { order: Vec::new(), ..query });
        Some(match &filter.test {
            Test::OneOf(values) => field.one_of(values.clone()),
            Test::NoneOf(values) => field.one_of(values.clone()).negated(),
            Test::Compare(comparison, bound) => field.compare(*comparison, literal(bound)),
            Test::Between(low, high) => Expr::All(vec![
                field.clone().compare(Comparison::AtLeast, literal(low)),
                field.compare(Comparison::AtMost, literal(high)),
            ]),
            Test::CompareField(comparison, other) => field.compare(*comparison, self.field(*other)),
            Test::CompareFrame(comparison, frame) => field.compare(*comparison, subquery(frame)?.single()),
            Test::Among(frame) => field.among(subquery(frame)?),
            Test::NotAmong(frame) => field.among(subquery(frame)?).negated(),
            Test::Holds(Placement::Anywhere, fragment) => Expr::Contains(Box::new(field), fragment.clone()),
            Test::Holds(placement, fragment) => {
                let function = if *placement == Placement::Start { Function::StartsWith } else { Function::EndsWith };
                Expr::Call(function, vec![field.call(Function::Lower), Expr::literal(fragment.as_str())])
            }
            Test::Missing => Expr::IsMissing(Box::new(field)),
            Test::Present => field.is_present(),
            Test::Either(own, other) => {
                Expr::Any(vec![self.filter(&Filter::new(filter.field, (**own).clone()))?, self.filter(other)?])
            }
        })
    }

    fn in_order(&self) -> Vec<(Expr, Order)> {
        self.frame.keys().iter().map(|key| (self.field(*key), Order::Ascending)).collect()
    }

    /// `conditions` are those of the enclosing metrics.
    fn metric(&self, metric: &Metric, conditions: &[Expr]) -> Option<Expr> {
        let only = |value: Expr| match conditions {
            [] => value,
            [condition] => value.when(condition.clone()),
            _ => value.when(Expr::All(conditions.to_vec())),
        };
        Some(match metric {
            Metric::Count(table) => match self.schema.counted(self.frame.view, *table) {
                Some(identity) => only(self.column(identity)).aggregate(Aggregate::CountDistinct),
                None if conditions.is_empty() => Expr::CountRows,
                None => only(Expr::literal(1)).aggregate(Aggregate::Count),
            },
            Metric::Of(_, field) if self.frame.by == By::Row => self.field(*field),
            Metric::Of(aggregate, field) => only(self.field(*field)).aggregate(*aggregate),
            Metric::Correlation(a, b) => Expr::Call(Function::Correlation, vec![only(self.field(*a)), self.field(*b)]),
            Metric::Where(filters, inner) => {
                let own: Vec<Expr> = filters.iter().map(|filter| self.filter(filter)).collect::<Option<_>>()?;
                self.metric(inner, &[conditions, &own].concat())?
            }
            Metric::Combine(combination, a, b) => {
                combined(*combination, self.metric(a, conditions)?, self.metric(b, conditions)?)
            }
            Metric::ShareOfAll(inner) => {
                let part = self.metric(inner, conditions)?;
                part.clone().arithmetic(Operator::Divide, over_all(Aggregate::Sum, part))
            }
            Metric::Step(combination, inner) => {
                let level = self.metric(inner, conditions)?;
                let order = self.in_order();
                let before =
                    Expr::Window { function: Window::Previous(Box::new(level.clone())), within: Vec::new(), order };
                combined(*combination, level, before)
            }
            Metric::Running(inner) => running_total(self.metric(inner, conditions)?, self.in_order()),
            Metric::Peers(aggregate, field, key) => Expr::Window {
                function: Window::Aggregate(*aggregate, Box::new(self.field(*field))),
                within: vec![self.field(*key)],
                order: Vec::new(),
            },
            Metric::Constant(value) => Expr::Literal(value.clone()),
            Metric::Single(frame) => query(self.schema, frame)?.single(),
            Metric::Earlier(..) => return None,
        })
    }
}

fn running_total(value: Expr, order: Vec<(Expr, Order)>) -> Expr {
    Expr::Window { function: Window::Aggregate(Aggregate::Sum, Box::new(value)), within: Vec::new(), order }
}

fn over_all(aggregate: Aggregate, value: Expr) -> Expr {
    Expr::Window { function: Window::Aggregate(aggregate, Box::new(value)), within: Vec::new(), order: Vec::new() }
}

fn combined(combination: Combination, a: Expr, b: Expr) -> Expr {
    use Operator::{Add, Divide, Multiply, Power, Subtract};
    match combination {
        Combination::Sum => a.arithmetic(Add, b),
        Combination::Mean => a.arithmetic(Add, b).arithmetic(Divide, Expr::literal(2)),
        Combination::Difference => a.arithmetic(Subtract, b),
        Combination::Gap => a.arithmetic(Subtract, b).call(Function::Abs),
        Combination::Product => a.arithmetic(Multiply, b),
        Combination::Ratio | Combination::Share => a.arithmetic(Divide, b),
        Combination::Growth => a.arithmetic(Subtract, b.clone()).arithmetic(Divide, b),
        Combination::Decline => b.clone().arithmetic(Subtract, a).arithmetic(Divide, b),
        Combination::Cagr(years) => {
            let exponent = Expr::literal(1).arithmetic(Divide, Expr::literal(f64::from(years)));
            a.arithmetic(Divide, b).arithmetic(Power, exponent).arithmetic(Subtract, Expr::literal(1))
        }
        Combination::Compare(comparison) => a.compare(comparison, b),
    }
}
