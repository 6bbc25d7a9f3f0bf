use std::io::{IsTerminal, Write};
use std::net::{IpAddr, SocketAddr};
use std::process::{Command, Stdio};

use clap::Args;
use tieout_serve::{Server, Settings};

use crate::flags::{PlanFlags, SourceFlags};
use crate::{Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  tieout serve
  tieout serve sales.xlsx exports/ --port 9000

The HTTP API is described at /openapi.json.";

/// Open the workbench in a browser, and serve the HTTP API
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("sources", |sources| sources.required(false)))]
pub struct Serve {
    /// The port to listen on, or 0 for any that is free
    #[arg(long, default_value_t = 8437)]
    port: u16,
    /// The address to listen on. Any but loopback needs a token
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: IpAddr,
    /// A secret that every request must carry
    #[arg(long, env = "TIEOUT_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    /// The files that one conversation may upload
    #[arg(long, value_name = "MB", default_value_t = 512)]
    max_upload: usize,
    /// The conversations that may be open at once
    #[arg(long, value_name = "N", default_value_t = 256)]
    max_conversations: usize,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    planning: PlanFlags,
}

impl Serve {
    pub fn run(self) -> Result<Exit, Failure> {
        let options = self.sources.applied_to(self.planning.options()?);
        let server = Server::bind(Settings {
            address: SocketAddr::new(self.host, self.port),
            token: self.token.clone(),
            paths: self.sources.sources.clone(),
            options: options.clone(),
            max_upload: self.max_upload.saturating_mul(1 << 20),
            max_conversations: self.max_conversations,
        })?;
        let sources = self.sources.open(&options)?;
        tieout::Conversation::new(&sources, &options)?;
        let url = format!("http://{}/", server.address()?);
        let hint = if self.token.is_some() { " (add #token=TOKEN in a browser)" } else { "" };
        writeln!(std::io::stdout(), "The workbench is at {url}{hint}\nCtrl-C stops it.")?;
        if !self.no_open && self.token.is_none() && std::io::stdout().is_terminal() {
            open_browser(url);
        }
        server.run(sources)?;
        Ok(Exit::Success)
    }
}

/// The address is printed too, so a failure needs no message.
fn open_browser(url: String) {
    let opener = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    std::thread::spawn(move || Command::new(opener).arg(url).stdin(Stdio::null()).output());
}
