mod edgar;

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, Subcommand};

use self::edgar::Edgar;
use crate::{Exit, Failure};

const EXAMPLE: &str = "\
Example:
  export TIEOUT_SEC_USER_AGENT=\"Jane Doe jane@example.com\"
  tieout ask $(tieout fetch sec AAPL MSFT) -q \"Who had the higher net margin in fiscal 2024?\"";

/// Download public data to ask about
#[derive(Args)]
pub struct Fetch {
    #[command(subcommand)]
    provider: Provider,
}

#[derive(Subcommand)]
enum Provider {
    Sec(Sec),
}

/// Download companies' facts and submissions from the SEC, and print the paths of the files
#[derive(Args)]
#[command(after_help = EXAMPLE)]
struct Sec {
    /// Tickers or CIK numbers
    #[arg(required = true, value_name = "COMPANY")]
    companies: Vec<String>,
    /// Your name and e-mail address, which the SEC requires with every request
    #[arg(long, env = "TIEOUT_SEC_USER_AGENT", value_name = "TEXT")]
    user_agent: Option<String>,
    /// The folder for the files [default: tieout/sec under your cache folder]
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// Download again, even if the files are less than a day old
    #[arg(long)]
    refresh: bool,
    /// A mirror that has the SEC's paths
    #[arg(long, env = "TIEOUT_SEC_URL", value_name = "URL")]
    url: Option<String>,
}

impl Fetch {
    pub fn run(self) -> Result<Exit, Failure> {
        let Provider::Sec(sec) = self.provider;
        let user_agent = sec.user_agent.filter(|text| text.contains('@')).ok_or(
            "the SEC requires a name and an e-mail address with every request. \
             Set TIEOUT_SEC_USER_AGENT, or give --user-agent \"Jane Doe jane@example.com\"",
        )?;
        let cache = || Some(dirs::cache_dir()?.join("tieout").join("sec"));
        let folder = sec.to.or_else(cache).ok_or("there is no cache folder. Name a folder with --to")?;
        let edgar = Edgar::new(&user_agent, sec.url.as_deref(), folder, sec.refresh)?;
        let mut paths = Vec::new();
        for cik in edgar.ciks(&sec.companies)? {
            paths.extend(edgar.company(cik)?);
        }
        // All or none, so that `ask $(fetch ...)` never answers for fewer companies than were named.
        paths.iter().try_for_each(|path| writeln!(std::io::stdout(), "{}", path.display()))?;
        Ok(Exit::Success)
    }
}
