//! Queries: filter, join, group, rank and select, in that order.

use super::Expr;

#[derive(Debug, Clone, PartialEq)]
pub struct Query {
    pub from: Relation,
    pub joins: Vec<Join>,
    pub filters: Vec<Expr>,
    pub groups: Vec<Expr>,
    /// Conditions on groups.
    pub having: Vec<Expr>,
    pub rank: Option<Rank>,
    /// Each with its name, where it needs one.
    pub columns: Vec<(Expr, Option<String>)>,
    pub distinct: bool,
    pub order: Vec<(Expr, Order)>,
    pub limit: Option<u64>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Relation {
    /// One row with no columns.
    Nothing,
    Table {
        name: String,
        alias: Option<String>,
    },
    Query {
        query: Box<Query>,
        alias: String,
    },
    Set {
        operator: SetOperator,
        queries: Vec<Query>,
        alias: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetOperator {
    /// Keeps duplicates.
    Append,
    Union,
    Intersect,
    Except,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Join {
    pub with: Relation,
    pub on: Expr,
    /// Keeps rows that have no partner.
    pub optional: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Order {
    Ascending,
    Descending,
}

/// Keeps the rows or groups ranked `first` to `last`, counted from 1, with ties. A missing value has no rank.
#[derive(Debug, Clone, PartialEq)]
pub struct Rank {
    pub by: Expr,
    pub order: Order,
    pub first: u64,
    pub last: u64,
    /// Ranks afresh for each value of these.
    pub within: Vec<Expr>,
}

impl Relation {
    pub fn table(name: impl Into<String>) -> Relation {
        Relation::Table { name: name.into(), alias: None }
    }

    pub fn aliased(name: impl Into<String>, alias: impl Into<String>) -> Relation {
        Relation::Table { name: name.into(), alias: Some(alias.into()) }
    }
}

impl Query {
    pub fn over(from: Relation) -> Query {
        Query {
            from,
            joins: Vec::new(),
            filters: Vec::new(),
            groups: Vec::new(),
            having: Vec::new(),
            rank: None,
            columns: Vec::new(),
            distinct: false,
            order: Vec::new(),
            limit: None,
        }
    }

    pub fn table(name: impl Into<String>) -> Query {
        Query::over(Relation::table(name))
    }

    /// This query's result, for another query to read.
    pub fn named(self, alias: impl Into<String>) -> Relation {
        Relation::Query { query: Box::new(self), alias: alias.into() }
    }

    pub fn join(mut self, with: Relation, on: Expr) -> Query {
        self.joins.push(Join { with, on, optional: false });
        self
    }

    pub fn filter(mut self, condition: Expr) -> Query {
        self.filters.push(condition);
        self
    }

    pub fn group(mut self, key: Expr) -> Query {
        self.groups.push(key);
        self
    }

    pub fn having(mut self, condition: Expr) -> Query {
        self.having.push(condition);
        self
    }

    /// Keeps the first `count` in this order, with ties.
    pub fn top(self, count: u64, by: Expr, order: Order) -> Query {
        Query { rank: Some(Rank { by, order, first: 1, last: count, within: Vec::new() }), ..self }
    }

    pub fn select(mut self, column: Expr) -> Query {
        self.columns.push((column, None));
        self
    }

    pub fn select_as(mut self, column: Expr, name: impl Into<String>) -> Query {
        self.columns.push((column, Some(name.into())));
        self
    }

    pub fn distinct(self) -> Query {
        Query { distinct: true, ..self }
    }

    pub fn sort(mut self, by: Expr, order: Order) -> Query {
        self.order.push((by, order));
        self
    }

    /// The single value that this query gives, as an expression.
    pub fn single(self) -> Expr {
        Expr::Single(Box::new(self))
    }
}
