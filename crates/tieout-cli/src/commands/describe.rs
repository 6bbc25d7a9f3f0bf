use std::io::{self, Write};

use clap::Args;
use serde_json::Value;
use tieout::Options;

use crate::flags::SourceFlags;
use crate::render::{self, BOLD, DIM};
use crate::{Exit, Failure};

const LONGEST_EXAMPLES: usize = 60;

/// Show how sources were read: tables, roles, units, keys and what was skipped
#[derive(Args)]
#[command(after_help = "Examples:\n  tieout describe budget.xlsx\n  tieout describe exports/ --json")]
pub struct Describe {
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: SourceFlags,
}

impl Describe {
    pub fn run(self) -> Result<Exit, Failure> {
        match self.sources.open(&Options::default()) {
            Ok(sources) if self.json => writeln!(io::stdout(), "{}", sources.describe())?,
            Ok(sources) => print(&mut anstream::stdout(), &sources.describe())?,
            Err(reason) if self.json => {
                writeln!(io::stdout(), "{}", serde_json::json!({"status": "error", "reason": reason}))?;
                return Ok(Exit::Error);
            }
            Err(reason) => return Err(reason.into()),
        }
        Ok(Exit::Success)
    }
}

pub fn print(out: &mut dyn Write, description: &Value) -> io::Result<()> {
    for table in items(&description["tables"]) {
        let (name, source) = (render::harmless(&text(&table["name"])), render::harmless(&text(&table["source"])));
        let rows = if table["rows"] == 1 { "row" } else { "rows" };
        writeln!(out, "{BOLD}{name}{BOLD:#} {DIM}{} {rows} from {source}{DIM:#}", table["rows"])?;
        let columns: Vec<_> = items(&table["columns"]).map(column).collect();
        render::table(out, &["column", "type", "role", "unit", "missing", "values"], &columns)?;
        table["title"].as_str().map_or(Ok(()), |title| render::labelled(out, "title", title))?;
        items(&table["remarks"]).try_for_each(|remark| render::labelled(out, "read", &text(remark)))?;
        items(&table["cautions"]).try_for_each(|caution| render::labelled(out, "caution", &text(caution)))?;
        writeln!(out)?;
    }
    for key in items(&description["keys"]) {
        let [table, column, target, target_column] =
            ["table", "column", "target_table", "target_column"].map(|field| text(&key[field]));
        let how = if key["declared"] == true { "declared" } else { "inferred" };
        render::labelled(out, "key", &format!("{table}.{column} → {target}.{target_column} ({how})"))?;
    }
    items(&description["skipped"]).try_for_each(|skipped| render::labelled(out, "skipped", &text(skipped)))
}

fn column(column: &Value) -> Vec<String> {
    let role = match column["adds_up"].as_str() {
        Some(adds_up) => format!("measure ({})", adds_up.replace('_', " ")),
        None => text(&column["role"]),
    };
    let scale = if column["scale"] == 1 { String::new() } else { format!(" ×{}", column["scale"]) };
    let missing = if column["missing"] == 0 { String::new() } else { text(&column["missing"]) };
    let unit = (text(&column["unit"]) + &scale).trim().to_string();
    vec![text(&column["name"]), text(&column["type"]), role, unit, missing, values(column)]
}

fn values(column: &Value) -> String {
    if !matches!(column["type"].as_str(), Some("text" | "boolean")) && !column["min"].is_null() {
        return format!("{} to {}", text(&column["min"]), text(&column["max"]));
    }
    let examples = items(&column["examples"]).map(text).collect::<Vec<_>>().join(", ");
    let shown: String = examples.chars().take(LONGEST_EXAMPLES).collect();
    let is_all = shown == examples && column["distinct"] == items(&column["examples"]).count();
    if is_all { shown } else { format!("{shown}… ({} in all)", column["distinct"]) }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
