//! The lineage of aggregates and window functions.

use datafusion::common::tree_node::TreeNode;
use datafusion::error::Result;
use datafusion::logical_expr::expr::{
    AggregateFunction, AggregateFunctionParams, WindowFunction, WindowFunctionParams,
};
use datafusion::logical_expr::{Expr, Operator, WindowFunctionDefinition, lit};

use super::gather::{Arena, Counter, Peak};
use super::lineage::{Mark, Scope, is_constant};

/// Follows the functions of one aggregate or window node. The carriers of the marks it gives are calls for that node.
pub struct Summarizer<'a> {
    pub scope: Scope<'a>,
    /// The naming cells of each input row.
    pub naming: &'a [Mark],
    pub arena: &'a Arena,
    /// Carriers are keys, which cannot be gathered.
    pub has_keys: bool,
    /// Conditions that count candidates, for a filter below the node.
    pub tallies: Vec<Expr>,
}

/// What an aggregate reads from one row, before the rows are gathered.
pub struct Contribution {
    pub marks: Vec<Mark>,
    pub peak: Option<(Peak, Expr)>,
}

impl Summarizer<'_> {
    /// A mark over all the rows of a group.
    pub fn gathered(&self, mark: Mark) -> Mark {
        mark.carried(|carrier| self.arena.gather(None).call(vec![carrier]))
    }

    /// `is_whole` says that the aggregate has one group, so that its candidates are all the rows.
    pub fn of_aggregate(&mut self, call: &AggregateFunction, is_whole: bool) -> Result<Vec<Mark>> {
        let AggregateFunctionParams { args, filter, order_by, .. } = &call.params;
        if matches!(call.func.name(), "first_value" | "last_value") && !order_by.is_empty() {
            let pick = |carrier| {
                let params = AggregateFunctionParams { args: vec![carrier], ..call.params.clone() };
                Expr::AggregateFunction(AggregateFunction { func: call.func.clone(), params })
            };
            return Ok(self.scope.of_all(args)?.marks.into_iter().map(|mark| mark.carried(pick)).collect());
        }
        let contribution = self.contribution(call.func.name(), args, filter.as_deref())?;
        let among = contribution.peak.as_ref().filter(|_| is_whole && filter.is_none());
        let among = among.map(|(_, value)| self.among(value.clone()));
        let marks = self.gather(contribution, |peak, args| self.arena.gather(peak).call(args));
        Ok(marks.into_iter().chain(among).collect())
    }

    pub fn of_window(&mut self, call: &WindowFunction) -> Result<Vec<Mark>> {
        let WindowFunctionParams { args, partition_by, order_by, window_frame, filter, .. } = &call.params;
        let over = |fun: WindowFunctionDefinition, args: Vec<Expr>| {
            let params = WindowFunctionParams { args, filter: None, distinct: false, ..call.params.clone() };
            Expr::from(WindowFunction { fun, params })
        };
        match (&call.fun, call.fun.name()) {
            (_, "lag" | "lead" | "first_value" | "last_value" | "nth_value") => {
                // The same function picks the carrier. The third argument of LAG and LEAD is a default value.
                let pick =
                    |carrier| over(call.fun.clone(), std::iter::once(carrier).chain(args.get(1).cloned()).collect());
                Ok(self.scope.of_all(args.first())?.marks.into_iter().map(|mark| mark.carried(pick)).collect())
            }
            (WindowFunctionDefinition::WindowUDF(_), _) => {
                let mut marks = self.scope.of_all(order_by.iter().map(|key| &key.expr))?.marks;
                let first_key = order_by.first().filter(|_| partition_by.is_empty());
                marks.extend(first_key.map(|key| self.among(key.expr.clone())));
                Ok(marks)
            }
            (_, name) => {
                let contribution = self.contribution(name, args, filter.as_deref())?;
                if self.has_keys || !window_frame.start_bound.is_unbounded() {
                    return Ok(contribution.marks.into_iter().filter_map(Mark::into_tangled).collect());
                }
                Ok(self
                    .gather(contribution, |peak, args| over(std::sync::Arc::new(self.arena.gather(peak)).into(), args)))
            }
        }
    }

    fn among(&mut self, value: Expr) -> Mark {
        let counter = Counter::default();
        if !self.has_keys {
            self.tallies.push(counter.tally(value));
        }
        Mark::Among(counter)
    }

    fn gather(&self, contribution: Contribution, call: impl Fn(Option<Peak>, Vec<Expr>) -> Expr) -> Vec<Mark> {
        let gather = |mark: Mark| match (&contribution.peak, &mark) {
            (None, _) | (_, Mark::Skipped { .. }) => mark.carried(|carrier| call(None, vec![carrier])),
            (Some((peak, value)), _) => mark.carried(|carrier| call(Some(*peak), vec![carrier, value.clone()])),
        };
        contribution.marks.iter().cloned().map(gather).collect()
    }

    pub fn contribution(&self, function: &str, args: &[Expr], filter: Option<&Expr>) -> Result<Contribution> {
        let mut marks = match args {
            [] => self.naming.to_vec(),
            [value] if is_constant(value) => self.counted(function, value),
            _ => self.measured(args)?,
        };
        if let Some(condition) = filter {
            marks = marks.into_iter().map(|mark| mark.when(condition)).collect();
        }
        let peak = match function {
            "min" => Some(Peak::Least),
            "max" => Some(Peak::Greatest),
            _ => None,
        };
        Ok(Contribution { marks, peak: peak.zip(args.first().cloned()) })
    }

    /// The naming cells of the rows that a constant counts.
    fn counted(&self, function: &str, value: &Expr) -> Vec<Mark> {
        let naming = self.naming.iter().cloned();
        match (value, function) {
            (Expr::Literal(..), _) => naming.collect(),
            (_, "sum") => naming.map(|mark| mark.when(&value.clone().not_eq(lit(0)))).collect(),
            _ => naming.map(|mark| mark.when(&value.clone().is_not_null())).collect(),
        }
    }

    /// The cells of the rows in which every argument is present, and the rows in which one is not.
    fn measured(&self, args: &[Expr]) -> Result<Vec<Mark>> {
        let marks = self.scope.of_all(args)?.marks;
        let gaps = marks.iter().filter_map(|mark| match mark {
            Mark::Cells { of, carrier, has_gaps: true } => Some((*of, carrier.clone())),
            _ => None,
        });
        let (columns, carriers): (Vec<_>, Vec<_>) = gaps.unzip();
        let mut may_be_missing = !columns.is_empty();
        for value in args {
            may_be_missing |= value.exists(|part| Ok(!keeps_presence(part)))?;
        }
        let present = args.iter().map(|value| value.clone().is_not_null()).reduce(Expr::and);
        let Some(present) = present.filter(|_| may_be_missing) else {
            return Ok(marks);
        };
        let skipped = carriers.into_iter().next().map(|carrier| Mark::Skipped { of: columns, carrier });
        let cited = |mark: Mark| match mark {
            Mark::Cells { of, carrier, .. } => Mark::Cells { of, carrier, has_gaps: false }.when(&present),
            other => other,
        };
        Ok(marks.into_iter().map(cited).chain(skipped.map(|mark| mark.when(&!present.clone()))).collect())
    }
}

/// Whether this step gives a value wherever its operands have one.
fn keeps_presence(step: &Expr) -> bool {
    match step {
        Expr::BinaryExpr(binary) => matches!(binary.op, Operator::Plus | Operator::Minus | Operator::Multiply),
        other => matches!(other, Expr::Column(_) | Expr::Cast(_) | Expr::Negative(_)),
    }
}
