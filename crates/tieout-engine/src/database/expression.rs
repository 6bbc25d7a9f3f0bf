//! Writes expressions in a database's SQL. Only what means the same there as in DataFusion is written.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::DFSchema;
use datafusion::logical_expr::expr::{AggregateFunction, Case, InList, Like, ScalarFunction, WindowFunction};
use datafusion::logical_expr::{
    BinaryExpr, Expr, ExprSchemable, Operator, SortExpr, WindowFrameBound, WindowFrameUnits, WindowFunctionDefinition,
};
use tieout_core::{Dialect, Kind, Value};

use super::remote::kind_of;
use crate::cells;

/// The columns that an expression can read, and their SQL.
pub struct Row<'a> {
    pub dialect: Dialect,
    pub schema: &'a DFSchema,
    pub columns: Vec<String>,
}

/// A clause, or nothing if it has no items.
pub fn listed(keyword: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("{keyword}{}", items.join(", ")) }
}

/// In SQLite, dates and times are text of a fixed width.
pub fn literal(value: &Value, dialect: Dialect) -> Option<String> {
    Some(match (value, dialect) {
        (Value::Text(text), _) if text.contains('\0') => return None,
        // This form means the same whatever the server's `standard_conforming_strings`.
        (Value::Text(text), Dialect::Postgres) if text.contains('\\') => {
            format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
        }
        (Value::Date(date), Dialect::Sqlite) => format!("'{date}'"),
        (Value::Time(time), Dialect::Sqlite) => format!("'{}'", time.format("%Y-%m-%d %H:%M:%S%.3f")),
        _ => tieout_core::program::literal(value),
    })
}

pub fn type_name(data_type: &DataType, dialect: Dialect) -> Option<&'static str> {
    Some(match (kind_of(data_type)?, dialect) {
        (Kind::Text, _) | (Kind::Date | Kind::Time, Dialect::Sqlite) => "TEXT",
        (Kind::Integer, _) => "BIGINT",
        (Kind::Float, _) => "DOUBLE PRECISION",
        (Kind::Decimal(_), _) => "NUMERIC",
        (Kind::Bool, _) => "BOOLEAN",
        (Kind::Date, _) => "DATE",
        (Kind::Time, _) => "TIMESTAMP",
    })
}

fn text(expr: &Expr) -> Option<&str> {
    expr.as_literal()?.try_as_str()?
}

impl Row<'_> {
    pub fn all(&self, exprs: &[Expr]) -> Option<Vec<String>> {
        exprs.iter().map(|expr| self.write(expr)).collect()
    }

    pub fn order(&self, keys: &[SortExpr]) -> Option<String> {
        let key = |key: &SortExpr| {
            let (direction, nulls) =
                (if key.asc { "ASC" } else { "DESC" }, if key.nulls_first { "FIRST" } else { "LAST" });
            Some(format!("{} {direction} NULLS {nulls}", self.comparable(&key.expr)?))
        };
        Some(listed(" ORDER BY ", &keys.iter().map(key).collect::<Option<Vec<_>>>()?))
    }

    pub fn write(&self, expr: &Expr) -> Option<String> {
        let tested = |value: &Expr, test: &str| Some(format!("({} IS {test})", self.write(value)?));
        match expr {
            Expr::Alias(alias) => self.write(&alias.expr),
            Expr::Column(column) => self.columns.get(self.schema.maybe_index_of_column(column)?).cloned(),
            Expr::Literal(scalar, _) if scalar.is_null() => self.cast("NULL", &scalar.data_type()),
            Expr::Literal(scalar, _) => {
                kind_of(&scalar.data_type())?;
                literal(&cells::value(scalar).filter(|value| !value.is_null())?, self.dialect)
            }
            Expr::BinaryExpr(binary) => self.exact(expr, self.binary(binary)?),
            Expr::Not(inner) => Some(format!("(NOT {})", self.write(inner)?)),
            Expr::Negative(inner) => Some(format!("(- {})", self.write(inner)?)),
            Expr::IsNull(value) => tested(value, "NULL"),
            Expr::IsNotNull(value) => tested(value, "NOT NULL"),
            Expr::IsTrue(value) => tested(value, "TRUE"),
            Expr::IsNotTrue(value) => tested(value, "NOT TRUE"),
            Expr::InList(InList { expr, list, negated }) if !list.is_empty() => {
                let not = if *negated { "NOT " } else { "" };
                Some(format!("({} {not}IN ({}))", self.compared(expr, list)?, self.all(list)?.join(", ")))
            }
            Expr::Like(like) => self.like(like),
            Expr::Case(case) => self.case(case),
            Expr::Cast(cast) => self.converted(&cast.expr, cast.field.data_type()),
            Expr::TryCast(cast) => self.converted(&cast.expr, cast.field.data_type()),
            Expr::ScalarFunction(call) => self.function(call),
            Expr::AggregateFunction(AggregateFunction { func, params }) if params.order_by.is_empty() => {
                self.exact(expr, self.aggregate(func.name(), &params.args, params.distinct, &params.filter)?)
            }
            Expr::WindowFunction(call) => self.exact(expr, self.window(call)?),
            _ => None,
        }
    }

    fn kind(&self, expr: &Expr) -> Option<Kind> {
        kind_of(&expr.get_type(self.schema).ok()?)
    }

    fn cast(&self, sql: &str, data_type: &DataType) -> Option<String> {
        Some(format!("CAST({sql} AS {})", type_name(data_type, self.dialect)?))
    }

    /// SQLite computes decimals as floats, whose drift would break ties.
    fn exact(&self, expr: &Expr, sql: String) -> Option<String> {
        Some(match (self.kind(expr)?, self.dialect) {
            (Kind::Decimal(places), Dialect::Sqlite) => format!("ROUND({sql}, {places})"),
            _ => sql,
        })
    }

    /// Text sorts by its bytes.
    fn comparable(&self, expr: &Expr) -> Option<String> {
        let sql = self.write(expr)?;
        Some(match (self.kind(expr)?, self.dialect) {
            (Kind::Text, Dialect::Postgres) => format!("({sql} COLLATE \"C\")"),
            _ => sql,
        })
    }

    /// A value that is only matched against `others`. A database may lower the case of ASCII alone, which is enough
    /// to match ASCII text.
    fn compared(&self, value: &Expr, others: &[Expr]) -> Option<String> {
        let is_ascii = others.iter().all(|other| text(other).is_some_and(str::is_ascii));
        match value {
            Expr::ScalarFunction(call) if is_ascii && matches!(call.name(), "lower" | "upper") => {
                Some(format!("{}({})", call.name(), self.write(call.args.first()?)?))
            }
            _ => self.write(value),
        }
    }

    fn binary(&self, BinaryExpr { left, op, right }: &BinaryExpr) -> Option<String> {
        use Operator::*;
        let are_numbers = self.kind(left)?.is_number() && self.kind(right)?.is_number();
        let first = match (op, self.kind(left)?) {
            (Eq | NotEq, _) => self.compared(left, std::slice::from_ref(right))?,
            (Lt | LtEq | Gt | GtEq, _) => self.comparable(left)?,
            (And | Or | IsDistinctFrom | IsNotDistinctFrom, _) | (StringConcat, Kind::Text) => self.write(left)?,
            (Divide, Kind::Float) => {
                let dividend = self.cast(&self.write(left)?, &DataType::Float64)?;
                return Some(format!("({dividend} / NULLIF({}, 0))", self.write(right)?));
            }
            // PostgreSQL's column may be a narrower integer.
            (Plus | Minus | Multiply, Kind::Integer) if are_numbers => {
                self.cast(&self.write(left)?, &DataType::Int64)?
            }
            (Plus | Minus | Multiply, _) if are_numbers => self.write(left)?,
            _ => return None,
        };
        Some(format!("({first} {op} {})", self.write(right)?))
    }

    fn like(&self, like: &Like) -> Option<String> {
        let pattern = text(&like.pattern).filter(|pattern| like.escape_char.is_none() && !pattern.contains('\\'))?;
        let value = self.compared(&like.expr, std::slice::from_ref(&like.pattern))?;
        let (operator, pattern) = match (self.dialect, like.case_insensitive) {
            (_, true) if !pattern.is_ascii() => return None,
            (Dialect::Postgres, true) => ("ILIKE", pattern.into()),
            (Dialect::Postgres, false) | (Dialect::Sqlite, true) => ("LIKE", pattern.into()),
            (Dialect::Sqlite, false) if pattern.contains(['*', '?', '[']) => return None,
            (Dialect::Sqlite, false) => ("GLOB", pattern.replace('%', "*").replace('_', "?")),
        };
        let not = if like.negated { "NOT " } else { "" };
        Some(format!("({value} {not}{operator} {})", literal(&pattern.into(), self.dialect)?))
    }

    fn case(&self, case: &Case) -> Option<String> {
        let mut sql = String::from("CASE");
        if let Some(value) = &case.expr {
            sql += &format!(" {}", self.write(value)?);
        }
        for (when, then) in &case.when_then_expr {
            sql += &format!(" WHEN {} THEN {}", self.write(when)?, self.write(then)?);
        }
        if let Some(value) = &case.else_expr {
            sql += &format!(" ELSE {}", self.write(value)?);
        }
        Some(sql + " END")
    }

    /// Only conversions that lose nothing, or that drop the time of day.
    fn converted(&self, value: &Expr, to: &DataType) -> Option<String> {
        let sql = self.write(value)?;
        let (from, kind) = (self.kind(value)?, kind_of(to)?);
        match (from, kind, self.dialect) {
            _ if from == kind => Some(sql),
            (Kind::Integer, Kind::Decimal(_), _) => self.cast(&sql, to),
            (Kind::Decimal(before), Kind::Decimal(after), _) if before <= after => Some(sql),
            (Kind::Integer | Kind::Decimal(_), Kind::Float, _) => self.cast(&sql, to),
            (Kind::Integer, Kind::Text, _) => self.cast(&self.cast(&sql, &DataType::Int64)?, to),
            (Kind::Date, Kind::Time, Dialect::Sqlite) => Some(format!("({sql} || ' 00:00:00.000')")),
            (Kind::Time, Kind::Date, Dialect::Sqlite) => Some(format!("date({sql})")),
            (Kind::Date, Kind::Time, _) | (Kind::Time, Kind::Date, _) => self.cast(&sql, to),
            (Kind::Date, Kind::Integer, Dialect::Sqlite) => Some(format!("(unixepoch({sql}) / 86400)")),
            (Kind::Date, Kind::Integer, Dialect::Postgres) => Some(format!("({sql} - DATE '1970-01-01')")),
            _ => None,
        }
    }

    fn function(&self, call: &ScalarFunction) -> Option<String> {
        let is_sqlite = self.dialect == Dialect::Sqlite;
        match (call.name(), call.args.as_slice()) {
            (name @ ("abs" | "nullif" | "coalesce"), args) => Some(format!("{name}({})", self.all(args)?.join(", "))),
            ("character_length", [value]) => Some(format!("length({})", self.write(value)?)),
            ("strpos", [value, fragment]) => {
                let value = self.compared(value, std::slice::from_ref(fragment))?;
                Some(format!("{}({value}, {})", if is_sqlite { "instr" } else { "strpos" }, self.write(fragment)?))
            }
            ("concat", args) if args.iter().all(|arg| matches!(self.kind(arg), Some(Kind::Text))) => {
                Some(format!("concat({})", self.all(args)?.join(", ")))
            }
            ("to_char", [date, format]) if text(format)? == "%Y-%m" && self.kind(date)?.is_date() => {
                let date = self.write(date)?;
                Some(if is_sqlite {
                    format!("strftime('%Y-%m', {date})")
                } else {
                    format!("to_char({date}, 'YYYY-MM')")
                })
            }
            ("date_part", [part, date]) if self.kind(date)?.is_date() => {
                self.date_part(&text(part)?.to_lowercase(), &self.write(date)?)
            }
            _ => None,
        }
    }

    fn date_part(&self, part: &str, date: &str) -> Option<String> {
        let formats =
            [("year", "%Y"), ("quarter", "%m"), ("month", "%m"), ("day", "%d"), ("dow", "%w"), ("hour", "%H")];
        let (part, format) = formats.into_iter().find(|(name, _)| *name == part)?;
        let printed = format!("CAST(strftime('{format}', {date}) AS INTEGER)");
        Some(match (self.dialect, part) {
            (Dialect::Postgres, _) => format!("CAST(date_part('{part}', CAST({date} AS TIMESTAMP)) AS INTEGER)"),
            (Dialect::Sqlite, "quarter") => format!("(({printed} + 2) / 3)"),
            (Dialect::Sqlite, _) => printed,
        })
    }

    fn aggregate(&self, name: &str, args: &[Expr], distinct: bool, filter: &Option<Box<Expr>>) -> Option<String> {
        let distinct = if distinct { "DISTINCT " } else { "" };
        let call = match (name, args, self.dialect) {
            ("count" | "sum" | "avg", [value], _) => format!("{name}({distinct}{})", self.write(value)?),
            ("min" | "max", [value], _) if self.kind(value)? != Kind::Bool => {
                format!("{name}({})", self.comparable(value)?)
            }
            ("stddev" | "corr", _, Dialect::Postgres) => format!("{name}({distinct}{})", self.all(args)?.join(", ")),
            ("median", [value], Dialect::Postgres) if distinct.is_empty() => {
                format!("percentile_cont(0.5) WITHIN GROUP (ORDER BY {})", self.write(value)?)
            }
            _ => return None,
        };
        match filter {
            Some(condition) => Some(format!("{call} FILTER (WHERE {})", self.write(condition)?)),
            None => Some(call),
        }
    }

    fn window(&self, WindowFunction { fun, params }: &WindowFunction) -> Option<String> {
        let frame = &params.window_frame;
        let units = if frame.units == WindowFrameUnits::Rows { "ROWS" } else { "RANGE" };
        let (call, frame) = match (fun, fun.name()) {
            _ if params.distinct || params.null_treatment.is_some() => return None,
            (_, name @ ("rank" | "dense_rank" | "row_number" | "lag" | "lead")) => {
                (format!("{name}({})", self.all(&params.args)?.join(", ")), String::new())
            }
            (WindowFunctionDefinition::AggregateUDF(_), name)
                if name != "median" && frame.start_bound.is_unbounded() =>
            {
                let end = match &frame.end_bound {
                    WindowFrameBound::CurrentRow => "CURRENT ROW",
                    end => end.is_unbounded().then_some("UNBOUNDED FOLLOWING")?,
                };
                let frame = format!(" {units} BETWEEN UNBOUNDED PRECEDING AND {end}");
                (self.aggregate(name, &params.args, false, &params.filter)?, frame)
            }
            _ => return None,
        };
        let within = listed("PARTITION BY ", &self.all(&params.partition_by)?);
        Some(format!("{call} OVER ({within}{}{frame})", self.order(&params.order_by)?))
    }
}
