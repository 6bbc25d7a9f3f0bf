//! Lays the collected filings out as keyed tables: company, industry, place, concept, filing and fact.

use std::collections::BTreeMap;
use std::sync::Arc;

use tieout_core::filings::{Company, Filings};
use tieout_core::{
    Additivity, Catalog, Cells, Column, ForeignKey, Origin, Place, Profile, Role, Shape, Table, Unit, Value,
};

use super::collector::Collected;
use super::fact_scan::{self, FactScan};

/// How many facts the planners and `describe` see.
const SAMPLE_ROWS: usize = 500;

pub fn add(collected: Collected, catalog: &mut Catalog) {
    let [company, industry, place, concept, filing, fact] =
        ["company", "industry", "place", "concept", "filing", "fact"].map(|name| catalog.free_name(name));
    let filings = Arc::new(Filings { company_table: company.clone(), fact_table: fact.clone(), ..collected.filings });
    let mut sources = collected.company_sources.clone();
    sources.extend(filings.filings.iter().map(|filing| filing.source.clone()));
    sources.sort();
    sources.dedup();
    let source: Arc<str> = match sources.as_slice() {
        [first, _, _, _, ..] => format!("{first} and {} other files", sources.len() - 1).into(),
        few => few.join(", ").into(),
    };
    let mut facts = facts(&filings, &source);
    if collected.left_out > 0 {
        let count = collected.left_out;
        facts
            .remarks
            .push(format!("{count} facts were left out: of segments or co-registrants, blank, or for odd periods"));
    }
    catalog.tables.extend([
        companies(&filings, &source, collected.company_sources),
        industries(&industry, &filings, &source),
        places(&place, &filings, &source),
        concepts(&concept, &filings, &source),
        submissions(&filing, &filings, &source),
        facts,
    ]);
    let keys = [
        (&fact, "cik", &company),
        (&fact, "tag", &concept),
        (&fact, "accession", &filing),
        (&filing, "cik", &company),
        (&company, "sic", &industry),
    ];
    let keys = keys.map(|(table, column, target)| (table, column, target, column));
    for (table, column, target, target_column) in keys.into_iter().chain([(&company, "state", &place, "name")]) {
        let (table, column, target_table) = (table.clone(), column.into(), target.clone());
        catalog.keys.push(ForeignKey {
            table,
            column,
            target_table,
            target_column: target_column.into(),
            declared: true,
        });
    }
    catalog.filings = Some(filings);
}

type Field<'a, T> = (&'static str, &'a dyn Fn(&T) -> Value);

fn text(text: &Option<Arc<str>>) -> Value {
    text.clone().map_or(Value::Null, Value::Text)
}

fn table<T>(
    name: &str,
    source: &Arc<str>,
    rows: &[T],
    fields: &[Field<T>],
    origin: impl Fn(u64, usize) -> Option<Origin> + Send + Sync + 'static,
) -> Table {
    let column = |(name, read): &Field<T>| {
        let values: Vec<Value> = rows.iter().map(read).collect();
        let mut column = Column::of(*name, Unit::None, &values);
        if column.role == Role::Measure {
            column.role = Role::Identifier;
        }
        (column, values)
    };
    Table { shape: Shape::Filings, ..Table::held(name, source.clone(), fields.iter().map(column).collect(), origin) }
}

fn companies(filings: &Arc<Filings>, source: &Arc<str>, sources: Vec<Arc<str>>) -> Table {
    let fields: [Field<Company>; 18] = [
        ("name", &|c| Value::Text(c.name.clone())),
        ("cik", &|c| (c.cik as f64).into()),
        ("ticker", &|c| text(&c.tickers.first().cloned())),
        ("former_name", &|c| text(&c.former_names.first().cloned())),
        ("sic", &|c| c.sic.map(i32::from).into()),
        ("industry", &|c| text(&c.industry)),
        ("sector", &|c| text(&c.sector)),
        ("city", &|c| text(&c.business.city)),
        ("state", &|c| text(&c.business.state)),
        ("country", &|c| text(&c.business.country)),
        ("mail_city", &|c| text(&c.mail.city)),
        ("mail_state", &|c| text(&c.mail.state)),
        ("mail_country", &|c| text(&c.mail.country)),
        ("incorporation_state", &|c| text(&c.incorporation.state)),
        ("incorporation_country", &|c| text(&c.incorporation.country)),
        ("filer_status", &|c| text(&c.filer_status)),
        ("year_end_month", &|c| c.year_end.map(f64::from).into()),
        ("currency", &|c| text(&c.currency)),
    ];
    let mut latest = vec![None; filings.companies.len()];
    filings.filings.iter().for_each(|filing| latest[filing.company as usize] = Some(filing.clone()));
    let (names, described) = (fields.map(|(name, _)| name), filings.clone());
    let origin = move |row: u64, column: usize| {
        let (row, column) = (row as usize, names[column].into());
        Some(match latest.get(row)?.as_ref().filter(|filing| filing.source == sources[row]) {
            Some(filing) => {
                Origin::new(filing.source.clone(), Place::Filing { accession: filing.accession.clone(), tag: column })
            }
            None => {
                let key = format!("cik {}", described.companies[row].cik).into();
                Origin::new(sources[row].clone(), Place::Record { table: "company".into(), key, column })
            }
        })
    };
    table(&filings.company_table, source, &filings.companies, &fields, origin)
}

fn industries(name: &str, filings: &Filings, source: &Arc<str>) -> Table {
    let by_code: BTreeMap<u16, &Company> = filings.companies.iter().filter_map(|c| Some((c.sic?, c))).collect();
    let rows: Vec<&Company> = by_code.into_values().collect();
    let fields: [Field<&Company>; 3] = [
        ("sic", &|c| c.sic.map(i32::from).into()),
        ("title", &|c| text(&c.industry)),
        ("sector", &|c| text(&c.sector)),
    ];
    table(name, source, &rows, &fields, |_, _| None)
}

fn places(name: &str, filings: &Filings, source: &Arc<str>) -> Table {
    let mut rows = filings.places.clone();
    // A territory has a code both as a state and as a country.
    rows.sort_by_key(|place| place.name);
    rows.dedup_by_key(|place| place.name);
    table(
        name,
        source,
        &rows,
        &[("name", &|p| p.name.into()), ("kind", &|p| p.kind.into()), ("code", &|p| p.code.into())],
        |_, _| None,
    )
}

fn concepts(name: &str, filings: &Filings, source: &Arc<str>) -> Table {
    let fields: [Field<tieout_core::filings::Concept>; 4] = [
        ("tag", &|c| Value::Text(c.tag.clone())),
        ("taxonomy", &|c| Value::Text(c.taxonomy.clone())),
        ("label", &|c| Value::Text(c.label.clone())),
        ("per_share", &|c| c.per_share.into()),
    ];
    table(name, source, &filings.concepts, &fields, |_, _| None)
}

fn submissions(name: &str, filings: &Arc<Filings>, source: &Arc<str>) -> Table {
    let fields: [Field<tieout_core::filings::Filing>; 4] = [
        ("accession", &|f| Value::Text(f.accession.clone())),
        ("cik", &|f| (filings.companies[f.company as usize].cik as f64).into()),
        ("form", &|f| Value::Text(f.form.clone())),
        ("filed", &|f| f.filed.into()),
    ];
    let (names, described) = (fields.map(|(name, _)| name), filings.clone());
    let origin = move |row: u64, column: usize| {
        let filing = described.filings.get(row as usize)?;
        let place = Place::Filing { accession: filing.accession.clone(), tag: names[column].into() };
        Some(Origin::new(filing.source.clone(), place))
    };
    table(name, source, &filings.filings, &fields, origin)
}

/// The facts stay compact: the table holds a sample, and its profiles describe that sample.
fn facts(filings: &Arc<Filings>, source: &Arc<str>) -> Table {
    let rows = filings.facts.len();
    let sample = |column: usize| -> Vec<Value> {
        let facts = filings.facts.iter().step_by(rows.div_ceil(SAMPLE_ROWS).max(1));
        facts.map(|fact| fact_scan::cell(filings, fact, column)).collect()
    };
    let cells = Cells { columns: (0..fact_scan::COLUMNS.len()).map(sample).collect() };
    let column = |(position, (name, kind)): (usize, (&str, _))| {
        let profile = Profile { complete: rows <= SAMPLE_ROWS, ..Profile::of(&cells.columns[position]) };
        let column = Column::new(name, kind, Unit::None, profile, cells.rows() as u64);
        match (position, column.role) {
            (fact_scan::VALUE, _) => Column { role: Role::Measure, additivity: Additivity::Rate, ..column },
            (_, Role::Measure) => Column { role: Role::Identifier, ..column },
            _ => column,
        }
    };
    let columns = fact_scan::COLUMNS.into_iter().enumerate().map(column).collect();
    let remarks = [
        "A fact is repeated by each filing that gives it; the greatest filing_order is the latest",
        "quarters is the length of the period: 4 for a year, 0 for a balance; a fiscal year ends at fiscal_quarter 4",
        "A fiscal year is named by the calendar year in which it ends",
    ];
    let mut table = Table {
        shape: Shape::Filings,
        columns,
        rows: rows as u64,
        cells: Arc::new(cells),
        remarks: remarks.map(String::from).into(),
        ..Table::held(&filings.fact_table, source.clone(), Vec::new(), |_, _| None)
    };
    table.scan = Some(Arc::new(FactScan { filings: filings.clone(), schema: table.schema() }));
    table
}
