//! A large table gives the same answers from a database as from a file, and is never fetched.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;
use tieout::{Conversation, Options, Precision, ReasonKind, Reply, Sources, internal};
use tieout_core::{Catalog, Database, Dialect, SourceError, Value};

use crate::conversations::same;
use crate::postgres::{PASSWORD, Server};

/// Runs in both databases.
const SHOP: &str = "
    CREATE TABLE shops (id INTEGER PRIMARY KEY, city TEXT);
    INSERT INTO shops VALUES (1, 'Oslo'), (2, 'bergen'), (3, 'O''Fallon\\'), (4, 'Zürich'), (5, 'Empty');
    CREATE TABLE sales (id INTEGER PRIMARY KEY, shop INTEGER REFERENCES shops, day DATE, item TEXT, units INTEGER,
        amount NUMERIC(10, 2));
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50500)
    INSERT INTO sales SELECT i, 1 + i % 4, {day}, CASE i % 3 WHEN 0 THEN 'Tea' WHEN 1 THEN 'coffee' ELSE 'Cocoa' END,
        i % 7, CASE WHEN i % 1000 > 0 THEN (i * 37 % 9973) / 100.0 END FROM n;";
const TARGETS: &str = "item,target\nTea,10\ncoffee,20\nMilk,30\n";

/// Each with the most rows that it may fetch, keys for evidence included.
const QUERIES: [(&str, usize); 21] = [
    ("SELECT SUM(amount) FROM sales", 1_100),
    ("SELECT amount, day FROM sales WHERE id = 77", 5),
    ("SELECT COUNT(*) FROM sales WHERE day BETWEEN DATE '2023-02-01' AND DATE '2023-02-03' AND amount > 50.5", 200),
    ("SELECT MAX(amount) FROM sales WHERE item = 'Tea'", 10),
    ("SELECT MAX(item), MIN(day), COUNT(DISTINCT shop) FROM sales WHERE id < 9", 20),
    ("SELECT AVG(units) / 2 FROM sales WHERE STRPOS(LOWER(item), 'co') > 0 AND item LIKE 'C%'", 1_100),
    ("SELECT TO_CHAR(day, '%Y-%m'), SUM(units * amount) FROM sales GROUP BY 1 ORDER BY 1", 2_100),
    (
        "SELECT DATE_PART('quarter', day), SUM(units) FROM sales WHERE DATE_PART('dow', day) = 0 GROUP BY 1 ORDER BY 1",
        1_100,
    ),
    ("SELECT SUM(CASE WHEN DATE_PART('year', day) = 2024 THEN amount END) / SUM(units) FROM sales", 2_100),
    (
        "SELECT city FROM sales JOIN shops ON shop = shops.id GROUP BY city QUALIFY RANK() OVER (ORDER BY SUM(amount) DESC) = 1",
        1_100,
    ),
    ("SELECT SUM(units) FROM sales s JOIN shops p ON s.shop = p.id WHERE city IN ('O''Fallon\\', 'Zürich')", 1_100),
    ("SELECT id FROM sales WHERE amount IS NOT NULL QUALIFY RANK() OVER (ORDER BY amount DESC) = 1 ORDER BY id", 30),
    ("SELECT id, amount FROM sales ORDER BY amount DESC NULLS LAST, id LIMIT 3 OFFSET 1", 30),
    ("SELECT item FROM sales GROUP BY item HAVING SUM(units) > 50499 ORDER BY item", 1_100),
    ("SELECT DISTINCT item FROM sales ORDER BY item", 1_100),
    ("SELECT city FROM shops WHERE id NOT IN (SELECT shop FROM sales)", 10),
    ("SELECT COUNT(*) FROM shops WHERE id IN (SELECT shop FROM sales WHERE amount > 99.71)", 10),
    ("SELECT COUNT(*) FROM sales WHERE amount > (SELECT AVG(amount) FROM sales)", 2_100),
    (
        "SELECT t.item, SUM(units) - 1 FROM sales s JOIN targets t ON s.item = t.item WHERE target > 5 GROUP BY 1 ORDER BY 1",
        1_100,
    ),
    // What a database cannot compute is computed from the rows that pass the filters that it can.
    ("SELECT MEDIAN(amount), STDDEV(amount) FROM sales WHERE id <= 500", 1_600),
    ("SELECT SUM(units) FROM sales WHERE id <= 300 AND REGEXP_LIKE(item, '^[cC]o.*[ae]$')", 700),
];

#[derive(Debug)]
struct Counting {
    database: Arc<dyn Database>,
    rows: AtomicUsize,
}

impl Database for Counting {
    fn dialect(&self) -> Dialect {
        self.database.dialect()
    }

    fn source(&self) -> Arc<str> {
        self.database.source()
    }

    fn query(
        &self,
        sql: &str,
        stopped: &(dyn Fn() -> bool + Sync),
        each: &mut dyn FnMut(Vec<Value>),
    ) -> Result<(), SourceError> {
        self.database.query(sql, stopped, &mut |row| {
            self.rows.fetch_add(1, Ordering::Relaxed);
            each(row);
        })
    }
}

fn open(sources: &[&Path]) -> Sources {
    Sources::open(sources, &Options::default()).unwrap()
}

fn sql(sources: &Sources, query: &str) -> Reply {
    Conversation::new(sources, &Options::default()).unwrap().sql(query)
}

fn value(reply: &Reply) -> &serde_json::Value {
    &reply.answer.as_ref().unwrap_or_else(|| panic!("{}: {:?}", reply.question, reply.reason)).value
}

/// The same rows as [`SHOP`].
fn shop_in_files(folder: &Path) -> Sources {
    let sale = |i: u64| {
        let day = chrono::NaiveDate::from_ymd_opt(2023, 1, 1).unwrap() + chrono::Days::new(i % 500);
        let amount = if i.is_multiple_of(1000) { String::new() } else { ((i * 37 % 9973) as f64 / 100.0).to_string() };
        format!("{i},{},{day},{},{},{amount}\n", 1 + i % 4, ["Tea", "coffee", "Cocoa"][i as usize % 3], i % 7)
    };
    let sales = "id,shop,day,item,units,amount\n".to_string() + &(1..=50_500).map(sale).collect::<String>();
    let shops = "id,city\n1,Oslo\n2,bergen\n3,O'Fallon\\\n4,Zürich\n5,Empty\n";
    let paths = [("sales.csv", sales.as_str()), ("shops.csv", shops), ("targets.csv", TARGETS)].map(|(name, text)| {
        fs::write(folder.join(name), text).unwrap();
        folder.join(name)
    });
    Sources::open(paths, &Options::default()).unwrap()
}

fn agrees_with_files(database: &Path) {
    let folder = tempfile::tempdir().unwrap();
    let files = shop_in_files(folder.path());
    let mut catalog = Catalog::clone(internal::catalog(&open(&[database, &folder.path().join("targets.csv")])));
    let counting = Arc::new(Counting { database: catalog.stored[0].database.clone(), rows: AtomicUsize::new(0) });
    catalog.stored.iter_mut().for_each(|stored| stored.database = counting.clone());
    let remote = internal::from_catalog(catalog);

    let described = remote.describe();
    let keys = described["keys"].as_array().unwrap();
    assert!(keys.iter().any(|key| key["column"] == "shop" && key["target_column"] == "id" && key["declared"] == true));
    assert!(keys.iter().any(|key| key["column"] == "item" && key["target_table"] == "targets"), "{keys:?}");
    let sales =
        &described["tables"].as_array().unwrap().iter().find(|table| table["name"] == "sales").unwrap()["columns"];
    assert_eq!(
        [&sales[2]["type"], &sales[2]["max"], &sales[3]["distinct"]],
        [&json!("date"), &json!("2024-05-14"), &json!(3)]
    );
    assert_eq!([&sales[5]["type"], &sales[5]["missing"]], [&json!("decimal"), &json!(50)]);

    let cited = |reply: &Reply| reply.evidence.iter().map(|entry| entry.count).sum::<u64>();
    let mut faults = Vec::new();
    for (query, most_rows) in QUERIES {
        let (expected, actual) = (sql(&files, query), sql(&remote, query));
        let fetched = counting.rows.swap(0, Ordering::Relaxed);
        let is_exact = actual.evidence.iter().all(|entry| entry.precision == Precision::Cells);
        let found = actual.answer.as_ref().map(|answer| &answer.value);
        if !found.is_some_and(|found| same(found, value(&expected)))
            || fetched > most_rows
            || !is_exact
            || cited(&actual) != cited(&expected)
        {
            let (reason, cited) = (&actual.reason, [cited(&actual), cited(&expected)]);
            faults.push(format!(
                "{query}\n  {found:?} for {}; {fetched} rows; {cited:?} cells, {is_exact}; {reason:?}",
                value(&expected)
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let tangled = sql(&remote, "SELECT id FROM shops EXCEPT SELECT shop FROM sales");
    assert_eq!((value(&tangled), tangled.evidence[0].precision), (&json!(5), Precision::Columns));
    assert_eq!(counting.rows.load(Ordering::Relaxed), 1);
    let lookup = sql(&remote, "SELECT amount FROM sales WHERE id = 77");
    assert_eq!(lookup.evidence[0].keys, ["id=77"]);
    assert_eq!(lookup.evidence[0].table, Some(json!("sales")));

    let mut impatient = Options::default();
    impatient.timeout = Duration::from_secs(1);
    let endless = "SELECT SUM(a.units * b.units) FROM sales a JOIN sales b ON a.id + b.id > 0";
    let reply = Conversation::new(&remote, &impatient).unwrap().sql(endless);
    assert_eq!(reply.reason.unwrap().kind, ReasonKind::Limit);
    assert!(counting.database.query("DELETE FROM sales", &|| false, &mut |_| ()).is_err());
    assert_eq!(value(&sql(&remote, "SELECT COUNT(*) FROM sales")), 50_500);
}

fn sqlite(folder: &Path, script: &str) -> std::path::PathBuf {
    let path = folder.join("shop 100%.db");
    rusqlite::Connection::open(&path).unwrap().execute_batch(script).unwrap();
    path
}

#[test]
fn sqlite_agrees_with_files_and_is_left_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let script = SHOP.replace("{day}", "date('2023-01-01', '+' || (i % 500) || ' days')");
    let path = sqlite(folder.path(), &format!("PRAGMA journal_mode = WAL; {script}"));
    let before = fs::read(&path).unwrap();
    agrees_with_files(&path);
    assert!(fs::read(&path).unwrap() == before);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn loose_sqlite_values_get_proper_kinds() {
    let folder = tempfile::tempdir().unwrap();
    let sources = open(&[&sqlite(
        folder.path(),
        "CREATE TABLE t (n TEXT, mixed, zip TEXT, day TEXT, at TEXT, us TEXT, price TEXT, big INTEGER, photo BLOB);
         INSERT INTO t VALUES ('10', 1, '00501', '2024-01-31 00:00:00', '2024-01-31T10:30', '1/31/2024', '$1,200.50', 1, x'00'),
             ('2.5', 'two', '10001', '', '2024-02-01', '2/1/2024', 'n/a', 9007199254740993, NULL);
         CREATE TABLE gone (x); CREATE VIEW broken AS SELECT x FROM gone; DROP TABLE gone;
         CREATE VIEW totals AS SELECT COUNT(*) AS rows_in_all FROM t;",
    )]);
    let reply = sql(&sources, "SELECT * FROM t");
    let first = json!([10, "1", "00501", "2024-01-31", "2024-01-31T10:30:00", "2024-01-31", 1200.5, "1"]);
    let second = json!([2.5, "two", "10001", null, "2024-02-01T00:00:00", "2024-02-01", null, "9007199254740993"]);
    assert_eq!(value(&reply), &json!([first, second]));
    assert_eq!(reply.evidence[0].keys, ["rowid=1", "rowid=2"]);
    assert_eq!(value(&sql(&sources, "SELECT rows_in_all FROM totals")), 2);
}

#[test]
fn postgres_agrees_with_files_and_keeps_its_password() {
    let server = Server::start();
    server.run(&SHOP.replace("{day}", "DATE '2023-01-01' + i % 500"));
    server.run(
        "CREATE SCHEMA hr;
         CREATE TABLE hr.staff (id UUID, paid MONEY, rate REAL, active BOOLEAN, since TIMESTAMPTZ, tags TEXT[]);
         INSERT INTO hr.staff VALUES (NULL, 12.5, 0.1, TRUE, '2024-03-01 12:00+02', '{a}');
         CREATE VIEW link AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid();",
    );
    agrees_with_files(Path::new(&server.url()));

    let verified = format!("{}?sslmode=verify-full", server.url());
    let sources = open(&[Path::new(&format!("{verified}&sslrootcert={}", server.path("data/server.crt").display()))]);
    assert_eq!(value(&sql(&sources, "SELECT ssl FROM link")), true);
    let staff = sql(&sources, "SELECT * FROM hr.staff");
    assert_eq!(value(&staff), &json!([[null, 12.5, 0.1, true, "2024-03-01T10:00:00", "{a}"]]));

    let refused = |url: String| Sources::open([url], &Options::default()).unwrap_err().message;
    let said = [
        refused(verified),
        refused(server.url().replace("ann", "bob")),
        refused(format!("postgres://ann:{PASSWORD}@localhost:{}/postgres", server.port)),
        refused(server.url().replace("postgres:", "mysql:")),
        format!("{staff:?} {} {:?}", sources.describe(), internal::catalog(&sources).stored),
    ];
    assert!(said[0].contains("sslrootcert") && said[1].contains("password authentication failed"), "{said:?}");
    assert!(said.iter().all(|said| !said.contains("s3cret")), "{said:?}");
}
