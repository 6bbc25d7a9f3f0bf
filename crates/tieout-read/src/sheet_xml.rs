//! What calamine does not tell of an xlsx sheet: its hidden rows, and formulas that were saved without a result.

use std::io::{BufReader, Read, Seek};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::column::counted;
use crate::grid::Grid;

/// calamine has read these parts already, so a fault here only leaves the details out.
pub(crate) fn add_details(zip: &mut ZipArchive<impl Read + Seek>, sheet: &str, grid: &mut Grid) {
    let Some(path) = path_of(zip, sheet) else { return };
    let (mut row, mut formulas, mut awaits_result) = (0, 0, false);
    visit(zip, &path, |event| match event {
        Event::Start(tag) | Event::Empty(tag) if tag.local_name().as_ref() == "row" => {
            row = attribute(tag, "r").and_then(|number| number.parse().ok()).unwrap_or(row + 1).max(1);
            if attribute(tag, "hidden").is_some_and(|hidden| hidden == "1" || hidden == "true") {
                grid.hidden_rows.push(row - 1);
            }
        }
        Event::End(tag) if tag.local_name().as_ref() == "f" => awaits_result = true,
        Event::Text(_) => awaits_result = false,
        Event::End(tag) if tag.local_name().as_ref() == "c" => {
            formulas += u64::from(std::mem::take(&mut awaits_result))
        }
        _ => {}
    });
    if formulas > 0 {
        let formulas = counted(formulas, "formula");
        grid.cautions.push(format!("Sheet {sheet} has {formulas} with no saved result, left as missing"));
    }
}

fn path_of(zip: &mut ZipArchive<impl Read + Seek>, sheet: &str) -> Option<String> {
    let mut find = |part: &str, key: &str, value: &str, wanted: &str| {
        let mut found = None;
        visit(zip, part, |event| match event {
            Event::Start(tag) | Event::Empty(tag) if attribute(tag, key).is_some_and(|own| own == value) => {
                found = found.take().or(attribute(tag, wanted));
            }
            _ => {}
        });
        found
    };
    let id = find("xl/workbook.xml", "name", sheet, "id")?;
    let target = find("xl/_rels/workbook.xml.rels", "Id", &id, "Target")?;
    Some(target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), String::from))
}

fn visit(zip: &mut ZipArchive<impl Read + Seek>, part: &str, mut on: impl FnMut(&Event)) {
    let Ok(part) = zip.by_name(part) else { return };
    let mut reader = Reader::from_reader(BufReader::new(part));
    let mut buffer = Vec::new();
    while let Some(event) = reader.read_event_into(&mut buffer).ok().filter(|event| *event != Event::Eof) {
        on(&event);
        buffer.clear();
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let attribute = tag.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name)?;
    Some(quick_xml::escape::unescape(&attribute.value).ok()?.into_owned())
}
