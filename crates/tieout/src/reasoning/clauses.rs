//! The steps inside one query. They are read off its SQL, so that a model's and a user's queries have them too.

use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, Expr, Function, GroupByExpr, Query, Select, SelectItem, SetExpr, SetOperator, Visit, Visitor,
};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;
use tieout_core::{Catalog, Role};

use super::{Composition, Reasoning, StepKind};

const PLACES: [&str; 8] = ["country", "nation", "state", "province", "region", "county", "city", "location"];
const AGGREGATES: [(&str, &str); 9] = [
    ("SUM", "sum"),
    ("AVG", "mean"),
    ("MEDIAN", "median"),
    ("MIN", "least"),
    ("MAX", "greatest"),
    ("COUNT", "count"),
    ("STDDEV", "standard deviation"),
    ("PERCENTILE_CONT", "percentile"),
    ("CORR", "correlation"),
];

pub fn follow(sql: &str, catalog: &Catalog, reasoning: &mut Reasoning) {
    if let Ok(statements) = Parser::parse_sql(&GenericDialect, sql) {
        let _ = statements.visit(&mut Follower { catalog, reasoning });
    }
}

struct Follower<'a> {
    catalog: &'a Catalog,
    reasoning: &'a mut Reasoning,
}

impl Visitor for Follower<'_> {
    type Break = ();

    fn post_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        if select.from.len() > 1 || select.from.iter().any(|from| !from.joins.is_empty()) {
            self.reasoning.add(StepKind::Indexing, "the matching rows of another table".into());
            self.reasoning.combine(Composition::Bridging);
        }
        select.selection.iter().for_each(|condition| self.filter("rows", condition));
        self.group(select);
        each_in(&select.projection, |expr| self.compute(expr));
        each_in(&select.having, |expr| self.compute(expr));
        select.having.iter().for_each(|condition| self.filter("groups", condition));
        each_in(&select.qualify, |expr| self.compute(expr));
        let shown: Vec<&Expr> = select.projection.iter().filter_map(shown).collect();
        shown.iter().for_each(|expr| self.decide(expr));
        let looked_up: Vec<String> = shown.into_iter().filter_map(column).collect();
        if !looked_up.is_empty() {
            self.reasoning.add(StepKind::Indexing, listed(&looked_up));
        }
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        match *query.body {
            SetExpr::SetOperation { op: SetOperator::Intersect, .. } => {
                self.reasoning.combine(Composition::Intersection);
            }
            SetExpr::SetOperation { op: SetOperator::Except, .. } => {
                self.reasoning.add(StepKind::Quantifying, "those that are in none of the other rows".into());
            }
            _ => {}
        }
        if query.order_by.is_some() {
            self.reasoning.add(StepKind::Sorting, phrase("the result", "by", &columns(&query.order_by)));
            if query.limit_clause.is_some() {
                self.reasoning.combine(Composition::Bridging);
            }
        }
        ControlFlow::Continue(())
    }
}

impl Follower<'_> {
    fn filter(&mut self, what: &str, condition: &Expr) {
        let conditions = conjuncts(condition);
        let mut tested: Vec<Vec<String>> = conditions.iter().map(|condition| columns(*condition)).collect();
        tested.dedup();
        if tested.len() > 1 {
            self.reasoning.combine(Composition::Intersection);
        }
        conditions.iter().for_each(|condition| each_in(*condition, |expr| self.test(expr)));
        let names = distinct(tested.concat());
        self.time(&names);
        if !conditions.is_empty() {
            self.reasoning.add(StepKind::Filtering, phrase(what, "by", &names));
        }
    }

    fn test(&mut self, part: &Expr) {
        let is_place = |name: &String| tieout_lang::words(name).iter().any(|word| PLACES.contains(&word.as_str()));
        match part {
            Expr::InList { expr, list, .. } if list.len() > 1 && columns(expr).iter().any(is_place) => {
                self.reasoning.add(StepKind::Spatial, phrase("several places", "in", &columns(expr)));
            }
            Expr::Exists { .. } | Expr::InSubquery { negated: true, .. } => {
                self.reasoning.add(StepKind::Quantifying, "whether any other row matches".into());
                self.reasoning.combine(Composition::Bridging);
            }
            Expr::InSubquery { .. } | Expr::Subquery(_) => self.reasoning.combine(Composition::Bridging),
            _ => {}
        }
    }

    fn group(&mut self, select: &Select) {
        let first = || select.projection.first().and_then(shown).into_iter().collect();
        let keys: Vec<&Expr> = match &select.group_by {
            GroupByExpr::All(_) => first(),
            GroupByExpr::Expressions(keys, _) => {
                keys.iter().map(|key| by_position(key, select).unwrap_or(key)).collect()
            }
        };
        let names = distinct(keys.iter().flat_map(|key| columns(*key)).collect());
        self.time(&names);
        for key in &keys {
            each_in(*key, |expr| {
                if matches!(expr, Expr::Case { .. } | Expr::Floor { .. }) {
                    self.reasoning.add(StepKind::Categorizing, phrase("classes", "of", &columns(*key)));
                }
            });
        }
        if !keys.is_empty() {
            self.reasoning.add(StepKind::Grouping, phrase("rows", "by", &names));
        }
    }

    fn time(&mut self, names: &[String]) {
        let is_time = |name: &&String| {
            let mut all = self.catalog.tables.iter().flat_map(|table| &table.columns);
            all.any(|column| matches!(column.role, Role::Time(_)) && column.name.eq_ignore_ascii_case(name))
        };
        let times: Vec<String> = names.iter().filter(is_time).cloned().collect();
        if !times.is_empty() {
            self.reasoning.add(StepKind::Temporal, phrase("periods", "of", &times));
        }
    }

    fn compute(&mut self, part: &Expr) {
        match part {
            Expr::Function(function) => self.call(function),
            Expr::Case { operand: None, conditions, else_result: None, .. } => {
                conditions.iter().for_each(|branch| self.filter("rows", &branch.condition));
            }
            Expr::BinaryOp { op, .. } => {
                let result = match op {
                    BinaryOperator::Plus => "sum",
                    BinaryOperator::Minus => "difference",
                    BinaryOperator::Multiply => "product",
                    BinaryOperator::Divide => "ratio",
                    _ => return,
                };
                self.reasoning.add(StepKind::Arithmetic, phrase(&format!("a {result}"), "with", &columns(part)));
            }
            Expr::Subquery(_) => self.reasoning.combine(Composition::Bridging),
            _ => {}
        }
    }

    fn call(&mut self, function: &Function) {
        function.filter.iter().for_each(|condition| self.filter("rows", condition));
        let (name, arguments) = (function.name.to_string().to_uppercase(), columns(&function.args));
        match name.as_str() {
            "RANK" | "DENSE_RANK" | "ROW_NUMBER" => {
                self.reasoning.add(StepKind::Sorting, phrase("a rank", "by", &columns(&function.over)));
                self.reasoning.combine(Composition::Bridging);
            }
            "LAG" | "LEAD" => {
                self.reasoning.add(StepKind::Indexing, phrase("the neighbouring value", "of", &arguments));
                self.reasoning.combine(Composition::Bridging);
            }
            "BOOL_AND" => self.reasoning.add(StepKind::Quantifying, phrase("all", "by", &arguments)),
            "BOOL_OR" => self.reasoning.add(StepKind::Quantifying, phrase("any", "by", &arguments)),
            _ => {
                if let Some((_, words)) = AGGREGATES.iter().find(|(known, _)| *known == name) {
                    self.reasoning.add(StepKind::Aggregating, phrase(words, "of", &arguments));
                }
            }
        }
    }

    /// A result that is a yes or a no, or a choice between words.
    fn decide(&mut self, shown: &Expr) {
        use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
        match shown {
            Expr::Nested(inner) => self.decide(inner),
            Expr::Case { conditions, .. } => conditions.iter().for_each(|branch| self.decide(&branch.condition)),
            Expr::Exists { .. } => self.reasoning.add(StepKind::Quantifying, "whether there is any such row".into()),
            Expr::BinaryOp { left, op: Eq | NotEq | Gt | GtEq | Lt | LtEq, right } => {
                let (left, right) = (left.to_string().to_uppercase(), right.to_string().to_uppercase());
                if left.contains("COUNT(") && (right == "0" || right == "COUNT(*)") {
                    self.reasoning.add(StepKind::Quantifying, "whether all, any or none of the rows qualify".into());
                } else if left.contains('(') && right.contains('(') {
                    self.reasoning.add(StepKind::Arithmetic, "a comparison of two values".into());
                    self.reasoning.combine(Composition::Comparison);
                }
            }
            _ => {}
        }
    }
}

/// Visits the expressions of a clause, innermost first, but not those of its subqueries.
fn each_in(clause: &impl Visit, see: impl FnMut(&Expr)) {
    struct Own<F> {
        depth: usize,
        see: F,
    }
    impl<F: FnMut(&Expr)> Visitor for Own<F> {
        type Break = ();

        fn pre_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
            self.depth += 1;
            ControlFlow::Continue(())
        }

        fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
            self.depth -= 1;
            ControlFlow::Continue(())
        }

        fn post_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
            if self.depth == 0 {
                (self.see)(expr);
            }
            ControlFlow::Continue(())
        }
    }
    let _ = clause.visit(&mut Own { depth: 0, see });
}

/// The conditions that must all hold, less those that only guard against missing values.
fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    let (mut found, mut left) = (Vec::new(), vec![condition]);
    while let Some(next) = left.pop() {
        match next {
            Expr::Nested(inner) => left.push(inner),
            Expr::BinaryOp { left: first, op: BinaryOperator::And, right } => left.extend([&**right, &**first]),
            Expr::IsNotNull(_) => {}
            other => found.push(other),
        }
    }
    found
}

fn shown(item: &SelectItem) -> Option<&Expr> {
    match item {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
        _ => None,
    }
}

/// What `GROUP BY 1` stands for.
fn by_position<'a>(key: &Expr, select: &'a Select) -> Option<&'a Expr> {
    shown(select.projection.get(key.to_string().parse::<usize>().ok()?.checked_sub(1)?)?)
}

fn column(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Identifier(name) => Some(name.value.clone()),
        Expr::CompoundIdentifier(path) => Some(path.last()?.value.clone()),
        _ => None,
    }
}

fn columns(clause: &impl Visit) -> Vec<String> {
    let mut names = Vec::new();
    each_in(clause, |expr| names.extend(column(expr)));
    distinct(names)
}

fn distinct(mut names: Vec<String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}

fn listed(names: &[String]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

fn phrase(what: &str, link: &str, names: &[String]) -> String {
    if names.is_empty() { what.into() } else { format!("{what} {link} {}", listed(names)) }
}
