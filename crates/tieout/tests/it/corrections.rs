use tieout::{Conversation, Correction, ReasonKind, Reply, Status};

use crate::folder::{Folder, value};

fn teach(folder: &Folder, question: &str, sql: &str) -> Reply {
    let mut conversation = folder.talk();
    conversation.ask(question);
    conversation.correct(Correction::Sql { sql: sql.into() }).unwrap().unwrap()
}

fn is_recalled(reply: &Reply) -> bool {
    reply.notes.iter().any(|note| note.starts_with("Read as you corrected"))
}

fn column(name: &str, role: Option<&str>, unit: Option<&str>) -> Correction {
    let (role, unit) = (role.map(Into::into), unit.map(Into::into));
    Correction::Column { table: None, name: name.into(), role, unit, adds_up: None }
}

const TAKE: &str = "SELECT SUM(sales - refunds) FROM orders WHERE region = 'West' AND DATE_PART('year', date) = 2024";

#[test]
fn edited_sql_carries_over_to_other_years_and_entities() {
    let folder = Folder::with_orders();
    assert_eq!(value(teach(&folder, "What was the take for West in 2024?", TAKE)), 170);
    for (question, expected) in [
        ("take for west in 2024", 170),
        ("What was the take for West in 2023?", 90),
        ("the take for North West in 2024", 85),
        ("take for cote d'azur in 2023", 6),
    ] {
        let reply = folder.talk().ask(question);
        assert!(is_recalled(&reply), "{question}");
        assert_eq!(value(reply), expected, "{question}");
    }
}

#[test]
fn a_bare_year_or_entity_follows_up_on_corrected_sql() {
    let folder = Folder::with_orders();
    teach(&folder, "take for West in 2024", TAKE);
    let mut conversation = folder.talk();
    let values = ["take for West in 2024", "and 2023?", "what about North West?"].map(|q| value(conversation.ask(q)));
    assert_eq!(values, [170, 90, 40]);
}

#[test]
fn neighbouring_years_and_the_end_of_february_move_with_the_question() {
    let folder = Folder::with_orders();
    let sql = "SELECT SUM(sales) FROM orders WHERE date > DATE '2023-02-28' AND date <= DATE '2024-02-29'";
    assert_eq!(value(teach(&folder, "sales in our year 2024", sql)), 247);
    let reply = folder.talk().ask("sales in our year 2025");
    assert!(reply.sql.as_ref().unwrap().ends_with("date > DATE '2024-02-29' AND date <= DATE '2025-02-28'"));
    assert_eq!(value(reply), 499);
}

#[test]
fn a_correction_does_not_carry_where_it_could_give_the_wrong_figure() {
    let folder = Folder::with_orders();
    teach(&folder, "take for West in 2024", TAKE);
    teach(&folder, "haul for West in 2024", "SELECT SUM(sales) FROM orders WHERE sales = 200");
    teach(&folder, "gain in 2024", "SELECT SUM(sales) FROM orders WHERE DATE_PART('year', date) BETWEEN 2020 AND 2024");
    for question in [
        "take for Desk in 2024",
        "take for Narnia in 2024",
        "average take for West in 2024",
        "take for West before 2024",
        "haul for West in 2023",
        "haul for North West in 2024",
        "gain in 2025",
    ] {
        assert!(!is_recalled(&folder.talk().ask(question)), "{question}");
    }
    assert_eq!(folder.talk().ask("take for West in 2019").status, Status::Unanswerable);
}

#[test]
fn a_correction_is_ignored_by_sources_that_lack_its_table() {
    let folder = Folder::with_orders();
    teach(&folder, "take for West in 2024", TAKE);
    folder.write("staff.csv", "name,pay\nAnn,10\nBo,20\n");
    let mut conversation = Conversation::new(&folder.open("staff.csv").unwrap(), &folder.options()).unwrap();
    assert!(!is_recalled(&conversation.ask("take for West in 2024")));
}

#[test]
fn sql_that_fails_is_not_kept() {
    let folder = Folder::with_orders();
    let mut conversation = folder.talk();
    conversation.ask("the take");
    for sql in ["SELECT nothing FROM orders", "DROP TABLE orders"] {
        assert!(conversation.correct(Correction::Sql { sql: sql.into() }).is_err());
    }
    assert!(!folder.path("tieout.toml").exists());
}

#[test]
fn edits_keep_the_comments_and_each_other() {
    let folder = Folder::with_orders();
    folder
        .write("tieout.toml", "# Agreed with finance.\nversion = 1\n\n[terms]\nbig = \"sales over 100\" # see memo\n");
    let (mut one, mut other) = (folder.talk(), folder.talk());
    one.correct(Correction::Term { name: "net \"revenue\"".into(), meaning: "sales - refunds".into() }).unwrap();
    other.correct(column("sales", None, Some("EUR"))).unwrap();
    other.correct(column("sales", Some("measure"), None)).unwrap();
    teach(&folder, "the take", "SELECT 1");
    teach(&folder, "The take?", "SELECT SUM(sales) FROM orders");
    let expected = r#"# Agreed with finance.
version = 1

[terms]
big = "sales over 100" # see memo
'net "revenue"' = "sales - refunds"

[[columns]]
name = "sales"
unit = "EUR"
role = "measure"

[[readings]]
question = "The take?"
sql = "SELECT SUM(sales) FROM orders"
unit = "EUR"
"#;
    assert_eq!(folder.read("tieout.toml"), expected);
    assert_eq!(folder.talk().ask("the take").answer.unwrap().text, "€846");

    for name in ["BIG", "The take?"] {
        one.correct(Correction::Forget { name: name.into() }).unwrap();
    }
    assert!(!folder.read("tieout.toml").contains("big") && !is_recalled(&folder.talk().ask("the take")));
}

#[test]
fn a_corrected_column_is_described_as_corrected() {
    let folder = Folder::with_orders();
    let mut conversation = folder.talk();
    conversation.correct(column("Refunds", Some("identifier"), None)).unwrap();
    assert_eq!(folder.open("orders.csv").unwrap().describe()["tables"][0]["columns"][4]["role"], "identifier");
    for (unfit, hint) in [
        (column("region", Some("measure"), None), "does not hold numbers"),
        (column("sales", Some("money"), None), "measure, category"),
        (column("sales", None, Some("percent")), "for fractions"),
        (column("cost", Some("measure"), None), "date, region"),
    ] {
        let reason = conversation.correct(unfit).unwrap_err();
        assert!(reason.kind == ReasonKind::IllPosed && reason.message.contains(hint), "{reason}");
    }
}

#[test]
fn a_broken_or_newer_file_is_refused_with_its_place() {
    let folder = Folder::with_orders();
    for (text, hint) in [
        ("version = 1\n[terms]\nbig = \n", "line 3"),
        ("version = 1\n[term]\n", "unknown field"),
        ("version = 2\n[macros]\n", "newer tieout"),
        ("[[columns]]\nname = \"sales\"\nrole = \"money\"\n", "column sales"),
    ] {
        folder.write("tieout.toml", text);
        let message = folder.open("orders.csv").unwrap_err().message;
        assert!(message.contains("tieout.toml") && message.contains(hint), "{message}");
    }
}
