//! Reads a quarterly Financial Statement Data Set: `sub.txt`, `num.txt` and `tag.txt`, zipped or in a folder.

use std::io::{BufRead, BufReader, Read};

use rustc_hash::FxHashMap;
use tieout_core::SourceError;
use tieout_core::filings::{Company, FiledFact, Filing};
use zip::ZipArchive;

use super::calendar::{self, compact_date};
use super::codes;
use super::collector::{Collector, Submission};
use crate::{ReadOptions, SourceFile};

const MEMBERS: [&str; 3] = ["sub.txt", "num.txt", "tag.txt"];
/// No line of a data set comes near this many bytes.
const LONGEST_LINE: u64 = 1 << 20;

/// Whether the archive was a data set.
pub fn read_zip(file: &SourceFile, options: &ReadOptions, collector: &mut Collector) -> Result<bool, SourceError> {
    let Ok(mut archive) = ZipArchive::new(BufReader::new(file.open()?)) else { return Ok(false) };
    let position = |member: &str| {
        archive.file_names().position(|name| name.is_ok_and(|name| name.rsplit('/').next() == Some(member)))
    };
    let positions = MEMBERS.map(position);
    if positions[..2].contains(&None) {
        return Ok(false);
    }
    let mut reader = Reader::new(file, options, collector);
    for (member, position) in MEMBERS.iter().zip(positions) {
        let Some(position) = position else { continue };
        let entry = archive.by_index(position).map_err(|error| file.error(error).at(*member))?;
        let size = entry.size();
        reader.read(member, entry, size)?;
    }
    Ok(true)
}

pub fn read_folder(folder: &SourceFile, options: &ReadOptions, collector: &mut Collector) -> Result<(), SourceError> {
    let mut reader = Reader::new(folder, options, collector);
    for member in MEMBERS {
        let file = SourceFile::new(&folder.path.join(member));
        if file.path.exists() {
            reader.read(member, file.open()?, file.size()?)?;
        }
    }
    Ok(())
}

struct Reader<'a> {
    file: &'a SourceFile,
    options: &'a ReadOptions,
    collector: &'a mut Collector,
    filings: FxHashMap<String, u32>,
}

/// A member of a data set, line by line.
struct Lines<'a, R> {
    file: &'a SourceFile,
    options: &'a ReadOptions,
    member: &'a str,
    input: BufReader<R>,
    size: u64,
}

impl<R: Read> Lines<'_, R> {
    /// Calls `row` with the named fields of each line. The first `needed` columns must be there; others may be blank.
    fn each<const N: usize>(
        mut self,
        names: [&str; N],
        needed: usize,
        mut row: impl FnMut([&str; N]) -> Result<(), String>,
    ) -> Result<(), SourceError> {
        let (mut bytes, mut slots, mut done) = (Vec::new(), Vec::new(), 0);
        for number in 1_u64.. {
            let fault = |problem: String| self.file.error(problem).at(format!("{}, line {number}", self.member));
            bytes.clear();
            let read = self.input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes);
            let read = read.map_err(|error| fault(format!("it cannot be read ({error})")).fix("Download it again"))?;
            done += read as u64;
            if read as u64 == LONGEST_LINE || done > self.options.limits.expanded_bytes {
                return Err(fault("it is larger than any data set of the SEC".into()).over_limit());
            } else if read == 0 {
                break;
            }
            let line = std::str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
            let line = line.trim_end_matches(['\r', '\n']);
            if number == 1 {
                slots = line.split('\t').map(|header| names.iter().position(|name| *name == header)).collect();
                if let Some(missing) = (0..needed).find(|slot| !slots.contains(&Some(*slot))) {
                    return Err(fault(format!("it has no column {}", names[missing])));
                }
            } else if !line.is_empty() {
                row(fields(line, &slots)).map_err(fault)?;
            }
            if number.is_multiple_of(1 << 17) {
                self.options.report_progress(&self.file.source, done, self.size);
            }
        }
        Ok(())
    }
}

fn fields<'a, const N: usize>(line: &'a str, slots: &[Option<usize>]) -> [&'a str; N] {
    let (mut fields, mut start) = ([""; N], 0);
    for slot in slots {
        let Some(rest) = line.as_bytes().get(start..) else { break };
        // Newer data sets quote a field that holds a tab or a quotation mark.
        let closing = || rest.windows(2).skip(1).position(|pair| pair == b"\"\t").map(|at| at + 2);
        let mut length = if rest.first() == Some(&b'"') { closing().unwrap_or(0) } else { 0 };
        while length < rest.len() && rest[length] != b'\t' {
            length += 1;
        }
        if let Some(slot) = slot {
            fields[*slot] = &line[start..start + length];
        }
        start += length + 1;
    }
    fields
}

fn unquoted(field: &str) -> String {
    let inner = field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.map_or_else(|| field.into(), |inner| inner.replace("\"\"", "\""))
}

/// A filer's own tags have its accession number as their version.
fn taxonomy(version: &str) -> &str {
    version.split_once('/').map_or("custom", |(name, _)| if name == "ifrs" { "ifrs-full" } else { name })
}

impl<'a> Reader<'a> {
    fn new(file: &'a SourceFile, options: &'a ReadOptions, collector: &'a mut Collector) -> Self {
        Reader { file, options, collector, filings: FxHashMap::default() }
    }

    fn read(&mut self, member: &str, input: impl Read, size: u64) -> Result<(), SourceError> {
        let input = BufReader::with_capacity(1 << 16, input);
        let lines = Lines { file: self.file, options: self.options, member, input, size };
        match member {
            "sub.txt" => self.submissions(lines),
            "num.txt" => self.numbers(lines),
            _ => lines.each(["tag", "version", "tlabel", "datatype"], 2, |[tag, version, label, datatype]| {
                self.collector.describe(tag, taxonomy(version), &unquoted(label), datatype == "perShare");
                Ok(())
            }),
        }
    }

    fn submissions(&mut self, lines: Lines<impl Read>) -> Result<(), SourceError> {
        #[rustfmt::skip]
        let names = [
            "adsh", "cik", "name", "filed", "form", "accepted", "period", "fp", "fye", "sic", "former", "afs",
            "instance", "cityba", "stprba", "countryba", "cityma", "stprma", "countryma", "stprinc", "countryinc",
        ];
        lines.each(names, 4, |fields| {
            let [accession, cik, name, filed, form, accepted, period, part, year_end, described @ ..] = fields;
            let [sic, former, status, instance, places @ ..] = described;
            let cik = cik.parse().map_err(|_| format!("the CIK {cik:?} is not a number"))?;
            let filed = compact_date(filed).ok_or_else(|| format!("the filing date {filed:?} is not a date"))?;
            let company = Company {
                cik,
                name: unquoted(name).into(),
                former_names: codes::present(former).into_iter().collect(),
                tickers: ticker(instance).map(Into::into).into_iter().collect(),
                sic: sic.parse().ok(),
                business: codes::address(places[0], places[1], places[2]),
                mail: codes::address(places[3], places[4], places[5]),
                incorporation: codes::address("", places[6], places[7]),
                filer_status: codes::filer_status(status),
                ..Company::default()
            };
            let source = self.file.source.clone();
            self.collector.company(company, filed, &source);
            let position = self.collector.submission(Submission {
                filing: Filing { accession: accession.into(), company: 0, form: form.into(), filed, source },
                cik,
                accepted: accepted.into(),
                period: compact_date(period),
                is_annual: part == "FY" && !form.starts_with("10-Q"),
                stated_year_end: calendar::year_end(year_end),
            });
            self.filings.insert(accession.into(), position);
            Ok(())
        })
    }

    fn numbers(&mut self, lines: Lines<impl Read>) -> Result<(), SourceError> {
        let names = ["adsh", "tag", "version", "ddate", "qtrs", "uom", "value", "segments", "coreg"];
        lines.each(names, 7, |[accession, tag, version, end, quarters, unit, value, segments, coregistrant]| {
            let is_whole_company = segments.is_empty() && coregistrant.is_empty();
            let Some(&filing) = self.filings.get(accession).filter(|_| is_whole_company && !value.is_empty()) else {
                self.collector.left_out += 1;
                return Ok(());
            };
            let number = value.parse().ok().filter(|number: &f64| number.is_finite());
            let quarters: u32 = quarters.parse().map_err(|_| format!("qtrs {quarters:?} is not a whole number"))?;
            let fact = FiledFact {
                value: number.ok_or_else(|| format!("the value {value:?} is not a number"))?,
                end: compact_date(end).ok_or_else(|| format!("ddate {end:?} is not a date"))?,
                quarters: quarters.min(255) as u8,
                concept: self.collector.concept(tag, taxonomy(version)),
                unit: self.collector.unit(unit),
                filing,
                ..FiledFact::default()
            };
            self.collector.fact(fact);
            Ok(())
        })
    }
}

/// By convention a filer names its XBRL file for its ticker: `unp-20091231.xml`.
fn ticker(instance: &str) -> Option<String> {
    let (prefix, _) = instance.split_once('-')?;
    ((1..=5).contains(&prefix.len()) && prefix.bytes().all(|b| b.is_ascii_alphabetic())).then(|| prefix.to_uppercase())
}
