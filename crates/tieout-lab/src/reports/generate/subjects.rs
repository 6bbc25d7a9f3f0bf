//! What generated questions can be about: figures that a name and a period single out, and sets of parts.

use std::collections::BTreeMap;

use tieout_core::Unit;
use tieout_plan_reports::glossary::glossary;
use tieout_plan_reports::{Field, Figure, FigureId, Index, labels, slot};

use crate::reports::wording::spoken;

/// Analysts ask about these most, so they are listed more than once, as are the rows of the statements.
const COMMON_MEASURES: [&str; 12] = [
    "revenue",
    "net income",
    "gross profit",
    "operating income",
    "diluted earnings per share",
    "operating cash flow",
    "capital expenditures",
    "free cash flow",
    "gross margin",
    "operating margin",
    "research and development",
    "total assets",
];

#[derive(Debug, Clone)]
pub(super) struct Subject {
    pub figure: FigureId,
    pub names: Vec<String>,
}

/// Like figures of one period, such as the revenue of each segment.
#[derive(Debug, Clone)]
pub(super) struct Parts {
    pub members: Vec<(String, FigureId)>,
    /// What the figures are, and what one of the parts is called.
    pub names: Vec<String>,
    pub kind: &'static str,
    pub total: Option<FigureId>,
}

#[derive(Debug, Default)]
pub(super) struct Subjects {
    pub measures: Vec<Subject>,
    pub rows: Vec<Subject>,
    pub parts: Vec<Parts>,
}

pub(super) fn measure_names(figure: &Figure) -> Vec<String> {
    let names = figure.measure.map_or(&[][..], |measure| &glossary()[measure].names);
    // The first names are the commonest.
    names.iter().chain(names.iter().take(3)).chain(names.first()).map(|name| name.to_string()).collect()
}

fn of_part(part: &str, name: &str) -> [String; 4] {
    [format!("{part} {name}"), format!("{part} {name}"), format!("{name} from {part}"), format!("{name} in {part}")]
}

fn words(index: &Index, figure: &Figure, field: Field) -> String {
    let text = spoken(index.text(figure, field));
    let is_period =
        ["ended", "month", "fiscal", "year", "quarter", "weeks", ","].iter().any(|word| text.contains(word));
    let is_period = field == Field::Header && is_period;
    if is_period || !text.contains(char::is_alphabetic) || text.split(' ').count() > 8 { String::new() } else { text }
}

impl Subjects {
    pub fn of(index: &Index) -> Subjects {
        let mut subjects = Subjects::default();
        let mut by_name: BTreeMap<_, Vec<FigureId>> = BTreeMap::new();
        let mut mains = BTreeMap::new();
        let dated =
            index.figures.iter().enumerate().filter(|(_, figure)| figure.period.year.is_some() && figure.value != 0.0);
        for (id, figure) in dated {
            if figure.is_main {
                let held = mains.entry((figure.measure, slot(figure.period))).or_insert(id);
                *held = if figure.formula.is_some() { id } else { *held };
                continue;
            }
            let [item, section, header, members] =
                [Field::Item, Field::Section, Field::Header, Field::Members].map(|field| words(index, figure, field));
            let names = if figure.measure.is_some() {
                let is_split = figure.named_in.is_some_and(|field| field != Field::Item);
                let part = match () {
                    _ if is_split => item,
                    _ if members.is_empty() => section,
                    _ => members.replace(" segment", ""),
                };
                measure_names(figure)
                    .iter()
                    .take(2)
                    .filter(|_| !part.is_empty() && part.split(' ').count() < 5)
                    .flat_map(|name| of_part(&part, name))
                    .collect()
            } else if item.is_empty() || figure.cell().is_none() && item.split(' ').count() < 2 {
                Vec::new()
            } else {
                vec![format!("{item} {header}"), format!("{item} {section} {header}")]
            };
            names
                .into_iter()
                .for_each(|name| by_name.entry((name.trim().to_string(), slot(figure.period))).or_default().push(id));
        }
        subjects.measures = mains
            .into_values()
            .map(|figure| Subject { figure, names: measure_names(&index.figures[figure]) })
            .collect();
        let mut rows: BTreeMap<FigureId, Vec<String>> = BTreeMap::new();
        for ((name, _), figures) in by_name {
            if figures.iter().all(|id| index.figures[*id].value.abs() == index.figures[figures[0]].value.abs()) {
                rows.entry(figures[0]).or_default().push(name);
            }
        }
        for (figure, mut names) in rows {
            names.sort_by_key(String::len);
            names.insert(0, names[0].clone());
            subjects.rows.push(Subject { figure, names });
        }
        subjects.parts = parts(index);
        for Parts { members, names, .. } in subjects.parts.iter().filter(|parts| parts.names[0] == "revenue") {
            for (label, figure) in members.iter().filter(|(label, _)| label.split(' ').count() < 6) {
                let label = spoken(label);
                let is_named = ["revenue", "sales"].iter().any(|word| label.contains(word));
                let names =
                    names.iter().filter(|name| !name.starts_with("total")).flat_map(|name| of_part(&label, name));
                subjects.rows.push(Subject {
                    figure: *figure,
                    names: if is_named { vec![label.clone()] } else { names.collect() },
                });
            }
        }
        let is_common = |subject: &&Subject| {
            index.figures[subject.figure]
                .measure
                .is_some_and(|measure| COMMON_MEASURES.contains(&glossary()[measure].name))
        };
        let common: Vec<Subject> = subjects.measures.iter().filter(is_common).cloned().collect();
        let stated = subjects.rows.iter().filter(|subject| index.figures[subject.figure].in_statement);
        let stated: Vec<Subject> = stated.cloned().collect();
        subjects.measures.extend(common.iter().chain(&common).cloned());
        subjects.rows.extend(stated);
        subjects
    }
}

fn parts(index: &Index) -> Vec<Parts> {
    let mut columns: BTreeMap<_, Vec<FigureId>> = BTreeMap::new();
    let mut segments: BTreeMap<_, Vec<FigureId>> = BTreeMap::new();
    for (id, figure) in index.figures.iter().enumerate().filter(|(_, figure)| figure.period.year.is_some()) {
        let Some((table, _, column)) = figure.cell() else { continue };
        if figure.formula.is_none() && figure.unit != Unit::Percent {
            columns.entry((table, column, slot(figure.period))).or_default().push(id);
        }
        let members = index.text(figure, Field::Members);
        let is_segment =
            members.contains("segment") || !members.is_empty() && index.text(figure, Field::Title).contains("Segment");
        if figure.measure.is_some() && is_segment && !members.contains("corporate") {
            segments.entry((table, figure.measure, slot(figure.period))).or_default().push(id);
        }
    }
    let set = |figures: &[FigureId], names, kind, total| {
        let members = labels(index, figures)?.into_iter().zip(figures.iter().copied()).collect();
        (figures.len() > 1).then_some(Parts { members, names, kind, total })
    };
    let mut found: Vec<Parts> = segments
        .values()
        .filter_map(|figures| {
            set(figures, measure_names(&index.figures[figures[0]]), "segment", index.wholes(figures[0])[1])
        })
        .collect();
    for block in columns.values().flat_map(|column| column.split_inclusive(|id| index.figures[*id].is_total)) {
        let Some((&total, members)) = block.split_last() else { continue };
        let (whole, sum) = (&index.figures[total], members.iter().map(|id| index.figures[*id].value).sum::<f64>());
        let name = words(index, whole, Field::Item).trim_start_matches("total").trim().to_string();
        let names = if whole.measure.is_some() { measure_names(whole) } else { vec![name] };
        if !names[0].is_empty()
            && (sum - whole.value).abs() < whole.value.abs() * 1e-3
            && members.iter().all(|id| index.figures[*id].value > 0.0)
        {
            found.extend(set(members, names, kind_of(index, whole), Some(total)));
        }
    }
    found
}

fn kind_of(index: &Index, total: &Figure) -> &'static str {
    let title = format!("{} {}", index.text(total, Field::Title), index.text(total, Field::Section)).to_lowercase();
    let kinds = [
        ("geograph", "region"),
        ("region", "region"),
        ("segment", "segment"),
        ("product", "category"),
        ("categor", "category"),
    ];
    kinds.into_iter().find(|(word, _)| title.contains(word)).map_or("line", |(_, kind)| kind)
}
