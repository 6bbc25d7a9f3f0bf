//! Downloads from the SEC's EDGAR within its fair-access rules, and keeps the files for a day.

use std::fs::{self, File};
use std::io::{self, Write};
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};

use crate::Failure;

/// After each request. The SEC allows ten a second.
const PAUSE: Duration = Duration::from_millis(125);
const FIRST_RETRY_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(60);
const MOST_RETRIES: u32 = 3;
const TIMEOUT: Duration = Duration::from_secs(120);
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const MOST_BYTES: u64 = 256 << 20;

/// A document of EDGAR's.
struct Document {
    host: &'static str,
    path: String,
    file: String,
    /// A key that its JSON has, and an error page lacks.
    key: &'static str,
}

pub struct Edgar {
    agent: ureq::Agent,
    mirror: Option<String>,
    folder: PathBuf,
    refresh: bool,
}

impl Edgar {
    pub fn new(user_agent: &str, mirror: Option<&str>, folder: PathBuf, refresh: bool) -> Result<Edgar, Failure> {
        if !user_agent.chars().all(|letter| letter == ' ' || letter.is_ascii_graphic()) {
            return Err("the user agent goes into a header, so write it on one line in plain ASCII".into());
        }
        let tls = TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier);
        let mut config = (ureq::Agent::config_builder().tls_config(tls.build()).http_status_as_error(false))
            .user_agent(user_agent)
            // A redirect would take the user's address to a server that they did not name.
            .max_redirects(0)
            .timeout_global(Some(TIMEOUT));
        if let Some(mirror) = mirror {
            let uri = mirror.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
            let uri = uri.ok_or_else(|| format!("{mirror} is not a URL. Start it with https://"))?;
            if uri.host().is_some_and(is_local) {
                config = config.proxy(None);
            }
        }
        fs::create_dir_all(&folder).map_err(|error| unwritable(&folder, &error))?;
        let mirror = mirror.map(|url| url.trim_end_matches('/').into());
        Ok(Edgar { agent: config.build().into(), mirror, folder, refresh })
    }

    /// The CIK for each ticker or number, without repeats.
    pub fn ciks(&self, companies: &[String]) -> Result<Vec<u64>, Failure> {
        let number = |company: &str| company.to_uppercase().trim_start_matches("CIK").parse::<u64>().ok();
        let mut listed = Value::Null;
        if companies.iter().any(|company| number(company).is_none()) {
            // Hidden, so that the folder can be given as a source.
            let (path, file) = ("files/company_tickers.json".into(), ".tickers.json".into());
            let path = self.kept(&Document { host: "www.sec.gov", path, file, key: "0" })?;
            listed = serde_json::from_slice(&fs::read(&path)?)
                .map_err(|_| format!("{} is damaged. Give --refresh", path.display()))?;
        }
        let by_ticker = |company: &str| {
            // The SEC writes BRK.B as BRK-B.
            let ticker = company.to_uppercase().replace('.', "-");
            listed.as_object()?.values().find(|entry| entry["ticker"] == *ticker)?["cik_str"].as_u64()
        };
        let mut ciks = Vec::new();
        for company in companies {
            let cik = number(company).or_else(|| by_ticker(company));
            let cik = cik.ok_or_else(|| format!("the SEC lists no ticker {company}. Give the company's CIK number"))?;
            if !ciks.contains(&cik) {
                ciks.push(cik);
            }
        }
        Ok(ciks)
    }

    /// The files of a company's facts and submissions.
    pub fn company(&self, cik: u64) -> Result<[PathBuf; 2], Failure> {
        let document = |folder: &str, kind: &str, key| Document {
            host: "data.sec.gov",
            path: format!("{folder}/CIK{cik:010}.json"),
            file: format!("CIK{cik:010}-{kind}.json"),
            key,
        };
        let facts = self.kept(&document("api/xbrl/companyfacts", "companyfacts", "facts"))?;
        Ok([facts, self.kept(&document("submissions", "submissions", "name"))?])
    }

    fn kept(&self, document: &Document) -> Result<PathBuf, Failure> {
        let path = self.folder.join(&document.file);
        let age = fs::metadata(&path).and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        if !self.refresh && age.is_some_and(|age| age < KEPT_FOR) {
            return Ok(path);
        }
        let site = self.mirror.clone().unwrap_or_else(|| format!("https://{}", document.host));
        let url = format!("{site}/{}", document.path);
        let body = self.download(&url).map_err(|problem| format!("{url}: {problem}"))?;
        if !serde_json::from_slice::<Value>(&body).is_ok_and(|json| json.get(document.key).is_some()) {
            return Err(format!("{url}: the reply is not the SEC's JSON. Try again later").into());
        }
        self.replace(&path, &body).map_err(|error| unwritable(&path, &error))?;
        Ok(path)
    }

    fn download(&self, url: &str) -> Result<Vec<u8>, String> {
        let mut retries = 0;
        loop {
            let sent = self.agent.get(url).call();
            sleep(PAUSE);
            let mut response = sent.map_err(|error| format!("it cannot be reached ({error})"))?;
            let asked = response.headers().get("retry-after").and_then(|text| text.to_str().ok()?.parse().ok());
            let pause = asked.map_or(FIRST_RETRY_PAUSE * (1 << retries), Duration::from_secs);
            match response.status().as_u16() {
                200 => {
                    let body = response.body_mut().with_config().limit(MOST_BYTES).read_to_vec();
                    return body.map_err(|error| format!("the download broke off ({error})"));
                }
                408 | 429 | 500.. if retries < MOST_RETRIES && pause <= LONGEST_RETRY_PAUSE => sleep(pause),
                403 | 429 => return Err("it was refused. Check the user agent, or wait ten minutes".into()),
                404 => return Err("there is no such file. Check the CIK; funds and some filers have no facts".into()),
                status => return Err(format!("it answered with status {status}")),
            }
            retries += 1;
        }
    }

    /// Whole or not at all, so that a broken download never spoils a kept file.
    fn replace(&self, path: &Path, body: &[u8]) -> io::Result<()> {
        let mut file =
            tempfile::Builder::new().prefix(".tieout").make_in(&self.folder, |path| File::create_new(path))?;
        file.write_all(body)?;
        file.persist(path)?;
        Ok(())
    }
}

fn is_local(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn unwritable(path: &Path, error: &io::Error) -> String {
    format!("{}: it cannot be written ({}). Name another folder with --to", path.display(), error.kind())
}
