//! Computes a task in memory, for ranking and training. A property test holds it equal to the SQL.

use std::collections::BTreeMap;

use tieout_core::program::{Aggregate, Order};
use tieout_core::{Outcome, Value};

use super::{Cell, Condition, Rows, Series, Shown, Task};
use crate::reading::{Keep, Rank};
use crate::store::Store;

/// One or two labels, and a value.
type Row = (Vec<Value>, Value);

impl Store {
    pub fn evaluate(&self, task: &Task) -> Outcome {
        let rows = match task {
            Task::Value(cell) => vec![vec![self.scalar(cell).into()]],
            Task::Whether(comparison, left, right) => {
                let sides = self.scalar(left).zip(self.scalar(right));
                vec![vec![sides.map(|(left, right)| comparison.holds(Value::from(left).cmp(&right.into()))).into()]]
            }
            Task::Table(rows, shown) => {
                let row = |(labels, value): Row| match shown {
                    Shown::Labels => labels,
                    Shown::Values => vec![value],
                    Shown::Both => labels.into_iter().chain([value]).collect(),
                };
                self.rows(rows).into_iter().map(row).collect()
            }
        };
        Outcome { columns: vec![String::new(); rows.first().map_or(1, Vec::len)], rows }
    }

    fn scalar(&self, cell: &Cell) -> Option<f64> {
        self.column(cell, &[0])[0]
    }

    pub fn column(&self, cell: &Cell, companies: &[u32]) -> Vec<Option<f64>> {
        let pairs = |left, right| self.column(left, companies).into_iter().zip(self.column(right, companies));
        match cell {
            Cell::Fact(lookup) => {
                let found = self.find(lookup);
                companies.iter().map(|company| found[*company as usize].map(|fact| fact.value)).collect()
            }
            Cell::Number(number) => vec![Some(*number); companies.len()],
            Cell::Apply(operator, left, right) => pairs(left, right).map(|(a, b)| operator.apply(a?, b?)).collect(),
            Cell::Size(inner) => self.column(inner, companies).into_iter().map(|value| value.map(f64::abs)).collect(),
            Cell::First(left, right) => pairs(left, right).map(|(a, b)| a.or(b)).collect(),
            Cell::Over(aggregate, parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.column(part, companies)).collect();
                let of = |row: usize| reduce(*aggregate, parts.iter().map(|part| part[row]).collect::<Option<_>>()?);
                (0..companies.len()).map(of).collect()
            }
            Cell::Reduce(aggregate, rows, _) => {
                let values = self.rows(rows).iter().map(|(_, value)| value.as_number().unwrap_or(0.0)).collect();
                vec![reduce(*aggregate, values); companies.len()]
            }
        }
    }

    pub fn members(&self, set: &[Condition]) -> Vec<u32> {
        set.iter().fold((0..self.company_count()).collect(), |companies, condition| self.narrow(companies, condition))
    }

    fn narrow(&self, companies: Vec<u32>, condition: &Condition) -> Vec<u32> {
        let each = |test: &dyn Fn(u32) -> bool| companies.iter().map(|company| test(*company)).collect();
        let within = |set: Vec<u32>| each(&|company| set.binary_search(&company).is_ok());
        let has = |attribute: &crate::reading::Attribute, values: &[Value]| {
            each(&|company| values.contains(&attribute.of(&self.filings.companies[company as usize])))
        };
        let kept: Vec<bool> = match condition {
            Condition::Named(named) => each(&|company| named.contains(&company)),
            Condition::Is(attribute, values) => has(attribute, values),
            Condition::Among(attribute, rows) => {
                let is_valued = matches!(rows.series, Series::Attributes(..));
                let values = self
                    .rows(rows)
                    .into_iter()
                    .flat_map(|(labels, value)| if is_valued { vec![value] } else { labels });
                has(attribute, &values.collect::<Vec<_>>())
            }
            Condition::Linked(link) => within(self.people.as_ref().map(|p| p.companies(link)).unwrap_or_default()),
            Condition::Test(comparison, left, right) => {
                let sides = self.column(left, &companies).into_iter().zip(self.column(right, &companies));
                sides
                    .map(|(a, b)| a.zip(b).is_some_and(|(a, b)| comparison.holds(Value::from(a).cmp(&b.into()))))
                    .collect()
            }
            Condition::Present(cell) => self.column(cell, &companies).iter().map(Option::is_some).collect(),
            Condition::Top(rank, cell) => ranked(*rank, &self.column(cell, &companies)),
            Condition::Outside(set) => within(self.members(set)).into_iter().map(|is_in| !is_in).collect(),
            Condition::Either(sets) => {
                let mut union: Vec<u32> = sets.iter().flat_map(|set| self.members(set)).collect();
                union.sort_unstable();
                within(union)
            }
        };
        companies.into_iter().zip(kept).filter_map(|(company, kept)| kept.then_some(company)).collect()
    }

    /// Each member that has the value, with it.
    fn valued(&self, set: &[Condition], cell: Option<&Cell>) -> Vec<(u32, f64)> {
        let members = self.members(set);
        let values = self.column(cell.unwrap_or(&Cell::Number(1.0)), &members);
        members.into_iter().zip(values).filter_map(|(company, value)| Some((company, value?))).collect()
    }

    fn series(&self, series: &Series) -> Vec<Row> {
        let company = |company: u32| &self.filings.companies[company as usize];
        let name = |position: u32| Value::Text(company(position).name.clone());
        match series {
            Series::Companies(set, cell) => {
                self.valued(set, cell.as_ref()).into_iter().map(|(c, value)| (vec![name(c)], value.into())).collect()
            }
            Series::Attributes(attribute, set) => {
                let rows = self.members(set).into_iter().map(|c| (vec![name(c)], attribute.of(company(c))));
                rows.filter(|(_, value)| !value.is_null()).collect()
            }
            Series::Coded(attribute, set, codes) => {
                let code = |c: u32| Some(codes.iter().find(|(value, _)| *value == attribute.of(company(c)))?.1.clone());
                self.members(set).into_iter().filter_map(|c| Some((vec![name(c)], code(c)?))).collect()
            }
            Series::Groups(attribute, aggregate, set, cell) => {
                let mut groups: BTreeMap<Value, Vec<f64>> = BTreeMap::new();
                for (member, value) in self.valued(set, cell.as_ref()) {
                    groups.entry(attribute.of(company(member))).or_default().push(value);
                }
                groups.remove(&Value::Null);
                let row = |(label, values)| Some((vec![label], reduce(*aggregate, values)?.into()));
                groups.into_iter().filter_map(row).collect()
            }
            Series::Grid { set, cells, labelled } => {
                let mut rows = Vec::new();
                for (label, cell) in cells {
                    for (member, value) in self.valued(set, Some(cell)) {
                        let labels = labelled.then(|| name(member)).into_iter().chain([label.clone()]);
                        rows.push((labels.collect(), value.into()));
                    }
                }
                rows
            }
            Series::Options(cells) => cells
                .iter()
                .filter_map(|(label, cell)| Some((vec![label.clone()], self.scalar(cell)?.into())))
                .collect(),
            Series::People(link, set) => {
                let names = self.people.as_ref().map(|people| people.names(link, &self.members(set)));
                names.into_iter().flatten().map(|name| (vec![name], 1.0.into())).collect()
            }
        }
    }

    fn rows(&self, rows: &Rows) -> Vec<Row> {
        let all = self.series(&rows.series);
        let kept = match &rows.keep {
            None => return all,
            Some(Keep::Top(rank)) => ranked(*rank, &all.iter().map(|(_, value)| value.as_number()).collect::<Vec<_>>()),
            Some(Keep::Test(comparison, other)) => {
                let other = self.scalar(other).map(Value::from);
                all.iter().map(|(_, value)| other.as_ref().is_some_and(|o| comparison.holds(value.cmp(o)))).collect()
            }
        };
        all.into_iter().zip(kept).filter_map(|(row, kept)| kept.then_some(row)).collect()
    }
}

/// Which values have a place in the rank. Ties share a place.
fn ranked(rank: Rank, values: &[Option<f64>]) -> Vec<bool> {
    let sign = if rank.order == Order::Ascending { 1.0 } else { -1.0 };
    let mut sorted: Vec<f64> = values.iter().flatten().map(|value| value * sign).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let last = if rank.percent { sorted.len() as u64 * rank.last / 100 } else { rank.last };
    let place = |value: f64| sorted.partition_point(|other| *other < value * sign) as u64 + 1;
    values.iter().map(|value| value.is_some_and(|value| (rank.first..=last).contains(&place(value)))).collect()
}

fn reduce(aggregate: Aggregate, mut values: Vec<f64>) -> Option<f64> {
    let count = values.len();
    if matches!(aggregate, Aggregate::Count | Aggregate::CountDistinct) {
        return Some(count as f64);
    }
    values.sort_unstable_by(f64::total_cmp);
    let (least, sum) = (*values.first()?, values.iter().sum::<f64>());
    let mean = sum / count as f64;
    match aggregate {
        Aggregate::Sum => Some(sum),
        Aggregate::Mean => Some(mean),
        Aggregate::Median => Some((values[count / 2] + values[(count - 1) / 2]) / 2.0),
        Aggregate::Min => Some(least),
        Aggregate::Max => values.last().copied(),
        _ => (count > 1).then(|| (values.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / (count - 1) as f64).sqrt()),
    }
}
