//! A real scheduler and two executors, each a process, and a real S3 server.

use std::fmt::Write;
use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use serde_json::Value;

const TIEOUT: &str = env!("CARGO_BIN_EXE_tieout");
const REGIONS: [&str; 4] = ["North", "South", "East", "West"];

/// Clusters take turns, so that none misses a heartbeat for want of a core.
static TURN: Mutex<()> = Mutex::new(());

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A free port whose next is free too.
fn free_port() -> u16 {
    let is_free = |port: u16| TcpListener::bind(("127.0.0.1", port)).is_ok();
    std::iter::repeat_with(|| fastrand::u16(10_000..22_000)).find(|port| is_free(*port) && is_free(port + 1)).unwrap()
}

fn start(command: &mut Command, port: u16) -> Server {
    let mut server = Server(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    until(|| {
        assert!(server.0.try_wait().unwrap().is_none(), "{command:?} ended");
        TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    server
}

fn until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "waited too long");
        std::thread::sleep(Duration::from_millis(50));
    }
}

struct Cluster {
    url: String,
    executors: Vec<Server>,
    _scheduler: Server,
}

impl Cluster {
    fn start(variables: &[(&str, &str)]) -> Cluster {
        let part = |arguments: &[&str]| {
            let port = free_port();
            let mut command = Command::new(TIEOUT);
            command.arg("cluster").args(arguments).args(["--port", &port.to_string()]).envs(variables.iter().copied());
            (start(&mut command, port), port)
        };
        let (_scheduler, port) = part(&["scheduler"]);
        let url = format!("df://127.0.0.1:{port}");
        Cluster { executors: (0..2).map(|_| part(&["executor", "--scheduler", &url]).0).collect(), url, _scheduler }
    }
}

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(TIEOUT);
    // The small limit has these small files streamed.
    command.args(arguments).args(["--json", "--no-cache", "--memory-limit", "16MB"]).current_dir(folder);
    command
}

fn replies(command: &mut Command) -> Vec<Value> {
    let output = command.output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn orders(rows: u32) -> String {
    (0..rows).fold("Region,Day,Amount\n".to_string(), |mut text, row| {
        let amount = if row % 50 == 7 { "n/a".into() } else { format!("\"${},{:03}.25\"", 1 + row % 9, row % 1000) };
        writeln!(text, "{},{} Mar 202{},{amount}", REGIONS[row as usize % 4], 1 + row % 28, 3 + row % 3).unwrap();
        text
    })
}

fn sources() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("orders.csv"), orders(9000)).unwrap();
    fs::write(folder.path().join("regions.csv"), "Region,Manager\nNorth,Ann\nSouth,Bo\nEast,Ann\nWest,Cy\n").unwrap();
    for (shop, rows) in [("Leeds", 4000), ("York", 50)] {
        let partition = folder.path().join(format!("sales/shop={shop}"));
        fs::create_dir_all(&partition).unwrap();
        fs::write(partition.join("part-0.csv"), orders(rows)).unwrap();
    }
    folder
}

fn assert_same(local: &[Value], remote: &[Value]) {
    assert!(!local.is_empty() && local.len() == remote.len());
    let cited = |reply: &Value| {
        reply["evidence"].as_array().unwrap().iter().map(|it| it["count"].as_u64().unwrap()).sum::<u64>()
    };
    for (local, remote) in local.iter().zip(remote) {
        assert_eq!(remote["status"], "answered", "{remote}");
        assert_eq!(local["answer"]["text"], remote["answer"]["text"], "{remote}");
        assert_eq!(cited(local), cited(remote), "{local}\n{remote}");
    }
}

#[test]
fn answers_and_evidence_counts_equal_the_local_ones() {
    let _turn = TURN.lock();
    let (folder, cluster) = (sources(), Cluster::start(&[]));
    let questions = [
        "total amount in 2024",
        "just North",
        "as a share of the total?",
        "which region has the highest total amount?",
    ];
    let queries = [
        "SELECT COUNT(*) FROM orders",
        "SELECT Manager, SUM(Amount) FROM orders JOIN regions USING (Region) GROUP BY 1 ORDER BY 1",
        "SELECT shop, SUM(Amount) FROM sales GROUP BY 1 ORDER BY 1",
        "SELECT AVG(Amount) FROM sales WHERE shop = 'York'",
    ];
    for (opening, turns) in
        [(&["ask", "orders.csv", "--guess"][..], questions), (&["sql", "orders.csv", "regions.csv", "sales"], queries)]
    {
        let arguments: Vec<&str> = opening.iter().copied().chain(turns.iter().flat_map(|turn| ["-q", turn])).collect();
        let local = replies(&mut command(folder.path(), &arguments));
        assert_same(&local, &replies(command(folder.path(), &arguments).args(["--cluster", &cluster.url])));
    }
}

#[test]
fn an_executor_killed_in_a_query_never_gives_a_partial_sum() {
    let _turn = TURN.lock();
    let (folder, mut cluster) = (sources(), Cluster::start(&[]));
    // Each is another query, so that one is running whenever the executor dies.
    let queries: Vec<String> = (0..6).map(|n| format!("SELECT SUM(Amount) + {n} FROM orders")).collect();
    let arguments: Vec<&str> =
        ["sql", "orders.csv"].into_iter().chain(queries.iter().flat_map(|sql| ["-q", sql])).collect();
    let local = replies(&mut command(folder.path(), &arguments));
    let mut asking =
        command(folder.path(), &arguments).args(["--cluster", &cluster.url]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(asking.stdout.take().unwrap()));
    let first = lines.next();
    std::thread::sleep(Duration::from_millis(60));
    cluster.executors.pop();
    let remote: Vec<Value> =
        first.into_iter().chain(lines).map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    asking.wait().unwrap();
    assert_eq!(remote.len(), local.len());
    for (local, remote) in local.iter().zip(&remote) {
        let is_clear = remote["reason"]["message"].as_str().is_some_and(|message| message.contains("did not finish"));
        assert!(remote["answer"] == local["answer"] || remote["status"] == "error" && is_clear, "{remote}");
    }
    assert_eq!(remote.last().unwrap()["status"], "answered");
}

#[test]
fn a_scheduler_that_is_not_there_is_an_error() {
    let url = format!("df://127.0.0.1:{}", free_port());
    let reply = &replies(&mut command(
        sources().path(),
        &["sql", "regions.csv", "-q", "SELECT COUNT(*) FROM regions", "--cluster", &url],
    ))[0];
    assert_eq!(reply["status"], "error");
    assert!(reply["reason"]["message"].as_str().unwrap().contains("tieout cluster scheduler"), "{reply}");
}

/// SeaweedFS, as `scripts/setup-tests-s3.sh` installs it.
fn object_store(folder: &Path) -> (Server, String) {
    let program = dirs::cache_dir().unwrap().join("tieout-tests/s3/weed");
    assert!(program.exists(), "run scripts/setup-tests.sh");
    // The test uploads unsigned, and tieout signs.
    let identities = serde_json::json!({"identities": [
        {"name": "anonymous", "actions": ["Admin", "Write"]},
        {"name": "reader", "credentials": [{"accessKey": "reader", "secretKey": "secret"}], "actions": ["Read", "List"]},
    ]});
    fs::write(folder.join("identities.json"), identities.to_string()).unwrap();
    let mut command = Command::new(program);
    command.args([
        "server",
        "-s3",
        "-s3.config=identities.json",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.volumeSizeLimitMB=16",
        "-volume.max=20",
    ]);
    command
        .args(["-master.telemetry=false", "-volume.minFreeSpace=0", "-s3.port.iceberg=0", "-dir=."])
        .current_dir(folder);
    let ports = ["master", "volume", "filer", "s3"].map(|part| {
        let port = free_port();
        command.args([format!("-{part}.port={port}"), format!("-{part}.port.grpc={}", port + 1)]);
        port
    });
    (start(&mut command, ports[3]), format!("http://127.0.0.1:{}", ports[3]))
}

#[test]
fn a_cluster_reads_partitions_from_object_storage() {
    let _turn = TURN.lock();
    let (folder, storage) = (sources(), tempfile::tempdir().unwrap());
    let (_server, endpoint) = object_store(storage.path());
    until(|| ureq::put(format!("{endpoint}/books")).send_empty().is_ok());
    write_parquet(&folder.path().join("stock.parquet"), 6000);
    for key in ["sales/shop=Leeds/part-0.csv", "sales/shop=York/part-0.csv", "stock.parquet"] {
        let bytes = fs::read(folder.path().join(key)).unwrap();
        until(|| ureq::put(format!("{endpoint}/books/{key}")).send(&bytes).is_ok());
    }
    let variables = [
        ("AWS_ENDPOINT_URL", &*endpoint),
        ("AWS_ALLOW_HTTP", "true"),
        ("AWS_ACCESS_KEY_ID", "reader"),
        ("AWS_SECRET_ACCESS_KEY", "secret"),
    ];
    let cluster = Cluster::start(&variables);
    let queries = [
        "-q",
        "SELECT SUM(Amount) FROM sales WHERE shop = 'Leeds'",
        "-q",
        "SELECT SUM(units) FROM stock WHERE depot = 'b'",
    ];
    let local = replies(command(folder.path(), &["sql", "sales", "stock.parquet"]).args(queries));
    let mut remote =
        command(folder.path(), &["sql", "s3://books/sales", "s3://books/stock.parquet", "--cluster", &cluster.url]);
    assert_same(&local, &replies(remote.args(queries).envs(variables)));
}

fn write_parquet(path: &Path, rows: i64) {
    let depots: ArrayRef =
        Arc::new(StringArray::from_iter_values((0..rows).map(|row| ["a", "b", "c"][row as usize % 3])));
    let batch =
        RecordBatch::try_from_iter([("depot", depots), ("units", Arc::new(Int64Array::from_iter_values(0..rows)))])
            .unwrap();
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(fs::File::create(path).unwrap(), batch.schema(), None).unwrap();
    for _ in 0..2 {
        writer.write(&batch).unwrap();
        writer.flush().unwrap();
    }
    writer.close().unwrap();
}
