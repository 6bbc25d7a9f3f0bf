//! Every construct of the program language runs as it is meant to, and a blank result is declined.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tieout::{Conversation, Options, Precision, ReasonKind, Reply, Sources, internal};
use tieout_core::program::Aggregate::*;
use tieout_core::program::Order::{Ascending, Descending};
use tieout_core::program::{Comparison, Expr, Function, Join, Node, Operator, Query, Relation, SetOperator, Window};
use tieout_core::{Catalog, Column, Plan, Program, Table, Unit};

use crate::conversations::same;

fn sources() -> Sources {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conversations");
    Sources::open([folder.join("ledger.csv"), folder.join("ledger_regions.csv")], &Options::default()).unwrap()
}

fn answer(sources: &Sources, plan: Plan) -> Reply {
    internal::answer_with(&mut Conversation::new(sources, &Options::default()).unwrap(), "?", plan)
}

fn c(name: &str) -> Expr {
    Expr::column(name)
}

fn ledger() -> Query {
    Query::table("ledger")
}

fn of_row(reference: &str, value: Expr) -> Query {
    ledger().filter(c("Ref").is(reference)).select(value)
}

fn amount_in(region: &str) -> Program {
    Program::query(
        ledger().filter(c("Region").is(region)).select(c("Amount").aggregate(Sum)),
        format!("Amount in {region}"),
    )
}

fn check(cases: Vec<(Program, Value)>) {
    let sources = sources();
    let mut faults = Vec::new();
    for (program, expected) in cases {
        let reply = answer(&sources, Plan::new(program, 1.0));
        let is_traced = reply.evidence.iter().any(|entry| entry.precision == Precision::Cells);
        let value = reply.answer.map(|answer| answer.value);
        if !is_traced || !value.as_ref().is_some_and(|value| same(value, &expected)) {
            faults.push(format!(
                "{}\n  gives {value:?} for {expected}; {is_traced}; {:?}",
                reply.sql.unwrap(),
                reply.reason
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn check_queries(cases: Vec<(Query, Value)>) {
    check(cases.into_iter().map(|(query, expected)| (Program::query(query, "a query"), expected)).collect());
}

#[test]
fn functions_and_aggregates() {
    use Function::*;
    let of_date = |function| of_row("T4", c("Date").call(function));
    let new_year = Expr::literal(chrono::NaiveDate::from_ymd_opt(2024, 1, 1).unwrap());
    check_queries(vec![
        (of_date(Year), json!(2024)),
        (of_date(Quarter), json!(1)),
        (of_date(Month), json!(2)),
        (of_date(Day), json!(17)),
        (of_date(Weekday), json!(6)),
        (of_date(YearMonth), json!("2024-02")),
        (of_date(YearQuarter), json!("2024-Q1")),
        (of_date(Date), json!("2024-02-17")),
        (of_row("T4", Expr::Call(DaysBetween, vec![new_year, c("Date")])), json!(47)),
        (of_row("T4", c("Price").call(Floor)), json!(2)),
        (of_row("T4", c("Product").call(Lower).call(Length)), json!(6)),
        (of_row("T4", Expr::Call(Concat, vec![c("Product"), c("Units")])), json!("Coffee1")),
        (of_row("T4", c("Units").arithmetic(Operator::Divide, Expr::literal(3))), json!(1.0 / 3.0)),
        (of_row("T1", c("Amount").arithmetic(Operator::Divide, c("Price"))), json!(100.1 / 1.1)),
        (of_row("T1", c("Amount").arithmetic(Operator::Multiply, c("Price"))), json!(100.1 * 1.1)),
        (of_row("T1", c("Amount").arithmetic(Operator::Subtract, Expr::literal(0.1))), json!(100)),
        (of_row("T1", c("Units").arithmetic(Operator::Power, Expr::literal(-0.5))), json!(0.5f64.sqrt())),
        (of_row("T1", c("Units").arithmetic(Operator::Subtract, Expr::literal(-1))), json!(3)),
        (
            ledger()
                .filter(c("Amount").one_of(vec![70.2.into(), 45.7.into(), 12.into(), 1.into()]))
                .select(Expr::CountRows),
            json!(3),
        ),
        (
            ledger().filter(c("Units").compare(Comparison::Greater, Expr::literal(4.5))).select(Expr::CountRows),
            json!(2),
        ),
        (ledger().filter(Expr::Contains(c("Product").into(), "CO".into())).select(Expr::CountRows), json!(3)),
        (ledger().filter(c("Date").call(Year).is(2025)).select(c("Amount").aggregate(Sum)), json!(12)),
        (ledger().select(c("Units").aggregate(Mean)), json!(20.0 / 6.0)),
        (ledger().select(c("Amount").aggregate(Median)), json!(45.7)),
        (ledger().select(c("Amount").aggregate(Count)), json!(5)),
        (ledger().select(c("Price").aggregate(CountDistinct)), json!(4)),
        (ledger().select(c("Units").aggregate(StandardDeviation)), json!((8.0f64 / 3.0).sqrt())),
        (ledger().select(c("Date").aggregate(Max)), json!("2025-01-09")),
        (ledger().select(Expr::Call(Correlation, vec![c("Units"), c("Units")])), json!(1)),
        // The same expression twice, which SQL would give one name.
        (
            ledger().select(c("Units").aggregate(Max)).select(c("Units").aggregate(Max)).select(Expr::CountRows),
            json!([[5, 5, 6]]),
        ),
    ]);
}

#[test]
fn ranks_windows_joins_and_sets() {
    let sum = || c("Amount").aggregate(Sum);
    let year = || c("Date").call(Function::Year);
    let by_region = || ledger().group(c("Region"));
    let over_dates = |function| Expr::Window { function, within: vec![], order: vec![(c("Date"), Ascending)] };
    let previous_sum =
        Expr::Window { function: Window::Previous(sum().into()), within: vec![], order: vec![(year(), Ascending)] };
    let regions = |product: &str| ledger().filter(c("Product").is(product)).select(c("Region"));
    let set =
        |operator| Relation::Set { operator, queries: vec![regions("Tea"), regions("Coffee")], alias: "s".into() };
    let on = Expr::column_of("r", "Region").compare(Comparison::Equal, Expr::column_of("l", "Region"));
    let mut all_regions = Query::over(Relation::aliased("ledger_regions", "r"));
    all_regions.joins.push(Join { with: Relation::aliased("ledger", "l"), on, optional: true });
    let total = ledger().select(sum()).single();
    check_queries(vec![
        (ledger().top(1, c("Units"), Descending).select(c("Ref")).sort(c("Ref"), Ascending), json!(["T2", "T3"])),
        (ledger().top(1, c("Amount"), Ascending).select(c("Region")).distinct(), json!("East")),
        (by_region().top(2, sum(), Descending).select(c("Region")).sort(sum(), Descending), json!(["North", "South"])),
        (
            by_region().top(1, Expr::CountRows, Descending).select(c("Region")).sort(c("Region"), Ascending),
            json!(["East", "North", "South"]),
        ),
        (by_region().top(1, sum(), Ascending).select(c("Region")).select_as(sum(), "Amount"), json!({"East": 12})),
        (
            by_region().select(c("Region")).select_as(sum(), "Amount").sort(sum(), Descending),
            json!({"North": 130.1, "South": 115.9, "East": 12}),
        ),
        (by_region().top(1, c("Units").aggregate(Mean), Descending).select(c("Region")), json!("South")),
        (ledger().group(year()).top(1, sum(), Descending).select(year()), json!(2024)),
        (
            ledger().group(year()).select(year()).select(sum().arithmetic(Operator::Subtract, previous_sum)),
            json!({"2024": null, "2025": -234}),
        ),
        (
            by_region()
                .having(sum().compare(Comparison::Less, Expr::literal(20)))
                .select(sum().arithmetic(Operator::Divide, total)),
            json!(12.0 / 258.0),
        ),
        (ledger().top(1, c("Date"), Descending).select(c("Ref")), json!("T6")),
        (ledger().select(over_dates(Window::Aggregate(Sum, c("Units").into()))), json!([2, 7, 12, 13, 16, 20])),
        (ledger().top(1, c("_row"), Descending).select(c("Ref")), json!("T6")),
        (ledger().filter(c("Region").among(regions("Cocoa")).negated()).select(Expr::CountRows), json!(4)),
        (Query::over(set(SetOperator::Except)).select(c("Region")), json!("South")),
        (Query::over(set(SetOperator::Intersect)).select(Expr::CountRows), json!(2)),
        (Query::over(set(SetOperator::Union)).select(Expr::CountRows), json!(3)),
        (
            all_regions.group(c("Manager")).top(1, c("Ref").aggregate(Count), Ascending).select(c("Manager")),
            json!("Di"),
        ),
        (
            Query::over(by_region().select_as(sum(), "total").named("totals")).select(c("total").aggregate(Max)),
            json!(130.1),
        ),
    ]);
}

#[test]
fn programs_compute_with_single_values() {
    let parts = || ["North", "East"].map(|region| (region.to_string(), amount_in(region))).to_vec();
    let user = Program::new(Node::Sql("select count(*) from LEDGER; -- all".into()), "a query");
    let ratio = Program::share(amount_in("East"), amount_in("North"));
    check(vec![
        (Program::growth(amount_in("East"), amount_in("North")), json!(118.1 / 12.0)),
        (Program::compound_growth(amount_in("East"), amount_in("North"), 2.0), json!((130.1f64 / 12.0).sqrt() - 1.0)),
        (Program::arithmetic(Operator::Subtract, amount_in("East"), amount_in("North")).magnitude(), json!(118.1)),
        (Program::arithmetic(Operator::Add, user, Program::constant(0.5)), json!(6.5)),
        (Program::compare(Comparison::Equal, amount_in("North"), Program::constant(130.1)), json!(true)),
        (Program::new(Node::Labelled(parts()), "both"), json!({"North": 130.1, "East": 12})),
        (
            Program::new(Node::Labelled(vec![parts().remove(0), ("r".into(), ratio)]), "both"),
            json!({"North": 130.1, "r": 12.0 / 130.1}),
        ),
        (Program::new(Node::Winner(Ascending, parts()), "the least"), json!("East")),
    ]);
}

#[test]
fn steps_give_each_operand_once() {
    let reply = answer(&sources(), Plan::new(Program::growth(amount_in("East"), amount_in("South")), 1.0));
    assert_eq!(reply.steps.iter().map(|step| step.value.clone()).collect::<Value>(), json!([115.9, 12, 103.9]));
    assert_eq!(reply.answer.unwrap().text, "865.8%");
    assert_eq!(reply.notes, ["1 row with a missing Amount was skipped"]);
}

#[test]
fn a_blank_result_is_declined_with_its_cause() {
    let sources = sources();
    let nowhere = || ledger().filter(c("Region").is("West"));
    let none = || Program::query(nowhere().select(Expr::CountRows), "rows in West");
    let reason = |program, if_blank: Option<&str>| {
        answer(&sources, Plan { if_blank: if_blank.map(String::from), ..Plan::new(program, 1.0) })
            .reason
            .map(|r| (r.kind, r.message))
    };
    assert_eq!(reason(amount_in("West"), Some("No West")), Some((ReasonKind::OutOfScope, "No West".into())));
    let blank_part = reason(Program::share(amount_in("East"), amount_in("West")), None);
    assert_eq!(blank_part, Some((ReasonKind::OutOfScope, "The data has nothing for Amount in West".into())));
    let by_zero = reason(Program::share(amount_in("East"), none()), Some("No West"));
    assert_eq!(by_zero, Some((ReasonKind::IllPosed, "It would divide by zero: rows in West is 0".into())));
    let in_row = of_row("T1", c("Units").arithmetic(Operator::Divide, Expr::literal(0)));
    assert_eq!(reason(Program::query(in_row, "a ratio"), None).unwrap().0, ReasonKind::IllPosed);
    assert_eq!(reason(none(), Some("No West")), None);
    assert_eq!(reason(Program::query(nowhere().select(c("Ref")), "a list"), None), None);
}

#[test]
fn a_sum_of_large_integers_does_not_wrap() {
    let values = vec![tieout_core::Value::from(8e15); 2_000];
    let table = Table::held("t", "t".into(), vec![(Column::of("n", Unit::None, &values), values)], |_, _| None);
    let sources = internal::from_catalog(Catalog { tables: vec![table], ..Catalog::default() });
    let reply = Conversation::new(&sources, &Options::default()).unwrap().sql("SELECT SUM(n) FROM t");
    assert_eq!(reply.answer.unwrap().value, 1.6e19);
}

#[test]
fn limits_and_cancelling_end_a_turn_but_not_the_conversation() {
    const ENDLESS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT COUNT(*) FROM n";
    let sources = sources();
    let stopped = |change: fn(&mut Options), sql: &str| {
        let mut options = Options::default();
        change(&mut options);
        let reason = Conversation::new(&sources, &options).unwrap().sql(sql).reason.unwrap();
        assert_eq!(reason.kind, ReasonKind::Limit);
        reason.message
    };
    assert!(stopped(|options| options.max_rows = 5, "SELECT * FROM ledger").contains("--max-rows"));
    assert!(
        stopped(|options| options.memory_limit = 16, "SELECT a.ref FROM ledger a JOIN ledger b USING (units)")
            .contains("--memory-limit")
    );
    assert!(stopped(|options| options.timeout = Duration::from_millis(200), ENDLESS).contains("--timeout"));

    let mut conversation = Conversation::new(&sources, &Options::default()).unwrap();
    let canceller = conversation.canceller();
    std::thread::scope(|scope| {
        let turn = scope.spawn(|| conversation.sql(ENDLESS));
        while !turn.is_finished() {
            canceller.cancel();
            std::thread::sleep(Duration::from_millis(20));
        }
        assert_eq!(turn.join().unwrap().reason.unwrap().message, "the query was stopped");
    });
    assert_eq!(conversation.sql("SELECT COUNT(*) FROM ledger").answer.unwrap().value, 6);
}
