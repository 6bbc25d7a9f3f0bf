//! A PostgreSQL server of the tests' own, on a loopback port, with a password and TLS.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const PASSWORD: &str = "s3cret/@ word";
const ENCODED_PASSWORD: &str = "s3cret%2F%40%20word";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

pub struct Server {
    folder: TempDir,
    programs: PathBuf,
    owner: Option<u32>,
    pub port: u16,
}

impl Server {
    pub fn start() -> Server {
        let folder = tempfile::tempdir().unwrap();
        let owner = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        chown(folder.path(), owner, owner).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Server { folder, programs: programs(), owner, port };
        fs::write(server.path("password"), PASSWORD).unwrap();
        fs::set_permissions(server.path("password"), fs::Permissions::from_mode(0o644)).unwrap();
        let initdb = "-D data -U ann -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync";
        succeed(server.command(server.programs.join("initdb")).args(initdb.split(' ')));
        let certify = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -addext subjectAltName=DNS:localhost \
                       -keyout data/server.key -out data/server.crt";
        succeed(server.command("openssl").args(certify.split_whitespace()));
        fs::set_permissions(server.path("data/server.key"), fs::Permissions::from_mode(0o600)).unwrap();
        let settings = format!("-p {port} -h 127.0.0.1 -c unix_socket_directories= -c ssl=on -c fsync=off");
        succeed(
            server.command(server.programs.join("pg_ctl")).args(["start", "-wD", "data", "-l", "log", "-o", &settings]),
        );
        server
    }

    pub fn url(&self) -> String {
        format!("postgres://ann:{ENCODED_PASSWORD}@localhost:{}/postgres", self.port)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn run(&self, script: &str) {
        let mut psql = self.command(self.programs.join("psql"));
        let mut psql = psql.args(["-qX", "-v", "ON_ERROR_STOP=1", &self.url()]).stdin(Stdio::piped()).spawn().unwrap();
        psql.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
        assert!(psql.wait().unwrap().success());
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.folder.path()).env("HOME", self.folder.path());
        if let Some(owner) = self.owner {
            command.uid(owner).gid(owner);
        }
        command
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.command(self.programs.join("pg_ctl")).args(["stop", "-D", "data", "-m", "immediate"]).output();
    }
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn programs() -> PathBuf {
    let debian =
        fs::read_dir("/usr/lib/postgresql").into_iter().flatten().map(|entry| entry.unwrap().path().join("bin"));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders =
        std::env::var_os("PG_BIN").map(PathBuf::from).into_iter().chain(debian).chain(std::env::split_paths(&path));
    folders
        .find(|folder| folder.join("initdb").exists())
        .expect("these tests need a PostgreSQL server: install one, or set PG_BIN")
}
