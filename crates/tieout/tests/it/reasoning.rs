//! The labels of an answer's steps.

use tieout::{Conversation, Options, Reply, Sources};

const ORDERS: &str = "region,year,amount\nNorth,2023,100\nSouth,2023,70\nNorth,2024,30\nSouth,2024,90\nEast,2024,5\n";

fn with_conversation(act: impl FnOnce(&mut Conversation)) {
    let folder = tempfile::tempdir().unwrap();
    let orders = folder.path().join("orders.csv");
    std::fs::write(&orders, ORDERS).unwrap();
    act(&mut Conversation::new(&Sources::open([orders], &Options::default()).unwrap(), &Options::default()).unwrap());
}

fn labels(reply: Reply) -> String {
    let reasoning = reply.reasoning.unwrap_or_else(|| panic!("{}: {:?}", reply.question, reply.reason));
    let kinds: Vec<String> = reasoning.steps.iter().map(|step| step.kind.to_string()).collect();
    format!("{}: {}", reasoning.composition.map_or("plain".into(), |found| found.to_string()), kinds.join(" "))
}

#[test]
fn a_querys_clauses_are_labelled() {
    with_conversation(|conversation| {
        for (sql, expected) in [
            ("SELECT SUM(amount) FROM orders", "plain: aggregating"),
            ("SELECT amount FROM orders WHERE region = 'East' AND amount IS NOT NULL", "plain: filtering indexing"),
            (
                "SELECT amount FROM orders WHERE region = 'North' AND year = 2024",
                "intersection: temporal filtering indexing",
            ),
            (
                "SELECT SUM(amount) FROM orders WHERE region IN ('North', 'East')",
                "plain: spatial filtering aggregating",
            ),
            (
                "SELECT region FROM orders GROUP BY 1 QUALIFY RANK() OVER (ORDER BY SUM(amount)) = 1",
                "bridging: grouping aggregating sorting indexing",
            ),
            (
                "SELECT region FROM orders WHERE amount > (SELECT AVG(amount) FROM orders)",
                "bridging: aggregating filtering indexing",
            ),
            (
                "SELECT CASE WHEN amount > 50 THEN 'large' ELSE 'small' END, COUNT(*) FROM orders GROUP BY 1",
                "plain: categorizing grouping aggregating",
            ),
            ("SELECT COUNT(*) > 0 FROM orders WHERE amount > 95", "plain: filtering aggregating quantifying"),
            (
                "SELECT MAX(amount) > 2 * MIN(amount) FROM orders",
                "comparison: aggregating aggregating arithmetic arithmetic",
            ),
        ] {
            assert_eq!(labels(conversation.sql(sql)), expected, "{sql}");
        }
        assert!(conversation.sql("SELECT nothing FROM orders").reasoning.is_none());
    });
}

#[test]
fn a_planners_program_is_labelled_with_what_it_works_on() {
    with_conversation(|conversation| {
        let reasoning = conversation.ask("total amount for North").reasoning.unwrap();
        let texts: Vec<&str> = reasoning.steps.iter().map(|step| step.text.as_str()).collect();
        assert_eq!(texts, ["rows by region", "sum of amount"]);
        let share = labels(conversation.ask("as a share of the total?"));
        assert!(share.contains("aggregating") && share.ends_with("arithmetic"), "{share}");
    });
}
