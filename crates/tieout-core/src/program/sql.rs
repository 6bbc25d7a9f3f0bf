//! Writes programs as SQL. Every name and text passes through [`identifier`] or [`literal`].

use super::{Aggregate, Expr, Function, Node, Operator, Order, Program, Query, Rank, Relation, SetOperator, Window};
use crate::Value;
use crate::value::is_whole;

/// A table or column name, quoted.
pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn literal(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Bool(truth) => truth.to_string().to_uppercase(),
        Value::Number(number) if !number.is_finite() => "NULL".into(),
        Value::Number(number) if is_whole(*number) => number.to_string(),
        Value::Number(number) => format!("{number:?}"),
        Value::Text(text) => format!("'{}'", text.replace('\'', "''")),
        Value::Date(_) => format!("DATE '{value}'"),
        Value::Time(_) => format!("TIMESTAMP '{value}'"),
    }
}

pub(super) fn program(program: &Program) -> String {
    match &program.node {
        Node::Query(inner) => query(inner),
        Node::Sql(sql) => sql.clone(),
        Node::Labelled(parts) => {
            format!("SELECT \"label\", \"value\" FROM ({}) AS \"parts\" ORDER BY \"place\"", labelled(parts))
        }
        Node::Winner(order, parts) => format!(
            "SELECT \"label\" FROM ({}) AS \"parts\" WHERE \"value\" IS NOT NULL \
             QUALIFY RANK() OVER (ORDER BY \"value\"{}) = 1",
            labelled(parts),
            direction(*order)
        ),
        _ => format!("SELECT {} AS \"value\"", single(program)),
    }
}

fn labelled(parts: &[(String, Program)]) -> String {
    let part = |(place, (label, value)): (usize, &(String, Program))| {
        let label = literal(&label.as_str().into());
        format!("SELECT {place} AS \"place\", {label} AS \"label\", {} AS \"value\"", single(value))
    };
    parts.iter().enumerate().map(part).collect::<Vec<_>>().join(" UNION ALL ")
}

fn single(value: &Program) -> String {
    match &value.node {
        Node::Constant(number) => literal(&Value::Number(*number)),
        Node::Arithmetic(operator, left, right) => arithmetic(*operator, &single(left), &single(right)),
        Node::Magnitude(inner) => format!("ABS({})", single(inner)),
        Node::Compare(comparison, left, right) => format!("({} {} {})", single(left), comparison.sign(), single(right)),
        // The line break ends any trailing comment.
        Node::Sql(sql) => format!("({}\n)", sql.trim().trim_end_matches(';')),
        _ => format!("({})", program(value)),
    }
}

fn query(query: &Query) -> String {
    let column = |(value, name): &(Expr, Option<String>)| match name {
        Some(name) => format!("{} AS {}", expr(value), identifier(name)),
        None => expr(value),
    };
    let distinct = if query.distinct { "DISTINCT " } else { "" };
    let mut sql = format!("SELECT {distinct}{}", joined(&query.columns, ", ", column));
    if query.from != Relation::Nothing {
        sql += &format!(" FROM {}", relation(&query.from));
    }
    for join in &query.joins {
        let kind = if join.optional { "LEFT JOIN" } else { "JOIN" };
        sql += &format!(" {kind} {} ON {}", relation(&join.with), expr(&join.on));
    }
    let (mut filters, mut having) = (query.filters.clone(), query.having.clone());
    if let Some(rank) = &query.rank {
        let ranked = if query.groups.is_empty() { &mut filters } else { &mut having };
        ranked.push(rank.by.clone().is_present());
    }
    sql += &clause(" WHERE ", &filters, " AND ");
    sql += &clause(" GROUP BY ", &query.groups, ", ");
    sql += &clause(" HAVING ", &having, " AND ");
    if let Some(rank) = &query.rank {
        sql += &qualify(rank);
    }
    sql += &order_by(&query.order);
    if let Some(limit) = query.limit {
        sql += &format!(" LIMIT {limit}");
    }
    sql
}

fn qualify(rank: &Rank) -> String {
    let place = window(&Window::Rank, &rank.within, &[(rank.by.clone(), rank.order)]);
    match (rank.first, rank.last) {
        (first, last) if first == last => format!(" QUALIFY {place} = {last}"),
        (1, last) => format!(" QUALIFY {place} <= {last}"),
        (first, last) => format!(" QUALIFY {place} BETWEEN {first} AND {last}"),
    }
}

fn relation(relation: &Relation) -> String {
    match relation {
        Relation::Nothing => "(SELECT 1)".into(),
        Relation::Table { name, alias: None } => identifier(name),
        Relation::Table { name, alias: Some(alias) } => format!("{} AS {}", identifier(name), identifier(alias)),
        Relation::Query { query: inner, alias } => format!("({}) AS {}", query(inner), identifier(alias)),
        Relation::Set { operator, queries, alias } => {
            let between = match operator {
                SetOperator::Append => " UNION ALL ",
                SetOperator::Union => " UNION ",
                SetOperator::Intersect => " INTERSECT ",
                SetOperator::Except => " EXCEPT ",
            };
            format!("({}) AS {}", joined(queries, between, |q| format!("({})", query(q))), identifier(alias))
        }
    }
}

fn expr(value: &Expr) -> String {
    match value {
        Expr::Column(None, name) => identifier(name),
        Expr::Column(Some(table), name) => format!("{}.{}", identifier(table), identifier(name)),
        Expr::Literal(value) => literal(value),
        Expr::Arithmetic(operator, left, right) => arithmetic(*operator, &operand(left), &operand(right)),
        Expr::Compare(comparison, left, right) => format!("{} {} {}", operand(left), comparison.sign(), operand(right)),
        Expr::All(all) if all.is_empty() => "TRUE".into(),
        Expr::Any(any) if any.is_empty() => "FALSE".into(),
        Expr::All(all) => format!("({})", joined(all, " AND ", expr)),
        Expr::Any(any) => format!("({})", joined(any, " OR ", expr)),
        Expr::Not(inner) => match &**inner {
            Expr::IsMissing(value) => format!("{} IS NOT NULL", operand(value)),
            other => format!("NOT {}", operand(other)),
        },
        Expr::IsMissing(value) => format!("{} IS NULL", operand(value)),
        Expr::OneOf(value, values) => match values.as_slice() {
            [] => "FALSE".into(),
            [only] => format!("{} = {}", operand(value), literal(only)),
            _ => format!("{} IN ({})", operand(value), joined(values, ", ", literal)),
        },
        Expr::Among(value, inner) => format!("{} IN ({})", operand(value), query(inner)),
        Expr::Contains(value, fragment) => {
            format!("STRPOS(LOWER({}), {}) > 0", expr(value), literal(&fragment.to_lowercase().into()))
        }
        Expr::Case(branches, otherwise) => {
            let branches = joined(branches, " ", |(when, then)| format!("WHEN {} THEN {}", expr(when), expr(then)));
            let otherwise = otherwise.as_ref().map(|value| format!(" ELSE {}", expr(value))).unwrap_or_default();
            format!("CASE {branches}{otherwise} END")
        }
        Expr::Call(function, arguments) => call(*function, arguments),
        Expr::CountRows => "COUNT(*)".into(),
        Expr::Aggregate(function, value) => aggregate(*function, value),
        Expr::Window { function, within, order } => window(function, within, order),
        Expr::Single(inner) => format!("({})", query(inner)),
    }
}

/// An expression, bracketed if an operator beside it could split it.
fn operand(value: &Expr) -> String {
    use Expr::{Among, Compare, Contains, IsMissing, Not, OneOf};
    match value {
        Compare(..) | Not(_) | IsMissing(_) | OneOf(..) | Among(..) | Contains(..) => format!("({})", expr(value)),
        _ => expr(value),
    }
}

fn arithmetic(operator: Operator, left: &str, right: &str) -> String {
    match operator {
        Operator::Add => format!("({left} + {right})"),
        Operator::Subtract => format!("({left} - {right})"),
        // Integer products would wrap around in silence.
        Operator::Multiply => format!("({} * {right})", double(left)),
        // Decimal and integer division truncate.
        Operator::Divide => format!("({} / NULLIF({right}, 0))", double(left)),
        Operator::Power => format!("POWER({}, {right})", double(left)),
    }
}

fn double(value: &str) -> String {
    format!("CAST({value} AS DOUBLE)")
}

fn aggregate(function: Aggregate, value: &Expr) -> String {
    let value = expr(value);
    match function {
        Aggregate::Sum => format!("SUM({value})"),
        Aggregate::Mean => format!("AVG({})", double(&value)),
        Aggregate::Median => format!("MEDIAN({})", double(&value)),
        Aggregate::Min => format!("MIN({value})"),
        Aggregate::Max => format!("MAX({value})"),
        Aggregate::Count => format!("COUNT({value})"),
        Aggregate::CountDistinct => format!("COUNT(DISTINCT {value})"),
        Aggregate::StandardDeviation => format!("STDDEV({})", double(&value)),
        Aggregate::Percentile(rank) => format!("PERCENTILE_CONT({}, {})", double(&value), f64::from(rank) / 100.0),
    }
}

fn call(function: Function, arguments: &[Expr]) -> String {
    let all = joined(arguments, ", ", expr);
    let part = |name: &str| format!("DATE_PART('{name}', {all})");
    match function {
        Function::Abs => format!("ABS({all})"),
        Function::Floor => format!("FLOOR({all})"),
        Function::Lower => format!("LOWER({all})"),
        Function::Length => format!("LENGTH({all})"),
        Function::Coalesce => format!("COALESCE({all})"),
        Function::Concat => format!("CONCAT({all})"),
        Function::Year => part("year"),
        Function::Quarter => part("quarter"),
        Function::Month => part("month"),
        Function::Day => part("day"),
        Function::Weekday => part("dow"),
        Function::MonthName => format!("TO_CHAR({all}, '%B')"),
        Function::WeekdayName => format!("TO_CHAR({all}, '%A')"),
        Function::YearMonth => format!("TO_CHAR({all}, '%Y-%m')"),
        Function::YearQuarter => format!("({} || '-Q' || {})", text(&part("year")), text(&part("quarter"))),
        Function::Date => format!("CAST({all} AS DATE)"),
        Function::DaysBetween => {
            let days = arguments.iter().rev().map(|date| format!("CAST(CAST({} AS DATE) AS INT)", expr(date)));
            format!("({})", days.collect::<Vec<_>>().join(" - "))
        }
        Function::Number => format!("TRY_CAST({all} AS DOUBLE)"),
        Function::FirstNumber => {
            let digits = format!(r"REGEXP_REPLACE({all}, '(?s)^[^0-9]*([0-9][0-9,]*(?:\.[0-9]+)?)?.*$', '\1')");
            format!("TRY_CAST(REPLACE({digits}, ',', '') AS DOUBLE)")
        }
        Function::SecondNumber => {
            format!(r"TRY_CAST(REGEXP_REPLACE({all}, '(?s)^[^0-9]*(?:[0-9]+ *[-–:/] *([0-9]+))?.*$', '\1') AS DOUBLE)")
        }
        Function::StartsWith => format!("STARTS_WITH({all})"),
        Function::EndsWith => format!("ENDS_WITH({all})"),
        Function::Correlation => format!("CORR({})", joined(arguments, ", ", |value| double(&expr(value)))),
    }
}

fn text(value: &str) -> String {
    format!("CAST({value} AS VARCHAR)")
}

fn window(function: &Window, within: &[Expr], order: &[(Expr, Order)]) -> String {
    let function = match function {
        Window::Rank => "RANK()".into(),
        Window::RowNumber => "ROW_NUMBER()".into(),
        Window::Previous(value) => format!("LAG({})", expr(value)),
        Window::Next(value) => format!("LEAD({})", expr(value)),
        Window::Aggregate(function, value) => aggregate(*function, value),
    };
    format!("{function} OVER ({})", (clause("PARTITION BY ", within, ", ") + &order_by(order)).trim_start())
}

fn order_by(order: &[(Expr, Order)]) -> String {
    if order.is_empty() {
        return String::new();
    }
    format!(" ORDER BY {}", joined(order, ", ", |(by, order)| expr(by) + direction(*order)))
}

fn direction(order: Order) -> &'static str {
    match order {
        Order::Ascending => "",
        Order::Descending => " DESC NULLS LAST",
    }
}

fn clause(keyword: &str, items: &[Expr], between: &str) -> String {
    if items.is_empty() { String::new() } else { format!("{keyword}{}", joined(items, between, expr)) }
}

fn joined<T>(items: &[T], between: &str, write: impl Fn(&T) -> String) -> String {
    items.iter().map(write).collect::<Vec<_>>().join(between)
}
