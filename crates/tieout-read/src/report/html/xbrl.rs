//! Inline XBRL: the contexts and units that a filing declares, and the tags that refer to them.

use std::sync::Arc;

use chrono::NaiveDate;
use rustc_hash::FxHashMap;
use scraper::node::Element;
use scraper::{ElementRef, Html};
use tieout_core::Unit;

use super::style::attribute;
use crate::report::document::{Cover, Tag};
use crate::report::tokens::clean;

#[derive(Default)]
struct Context {
    start: Option<NaiveDate>,
    end: Option<NaiveDate>,
    members: Vec<Arc<str>>,
}

#[derive(Default)]
pub struct Resources {
    contexts: FxHashMap<String, Context>,
    units: FxHashMap<String, Unit>,
    pub cover: Cover,
}

/// The name without its namespace prefix, which each filer may choose.
fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

fn text(element: ElementRef) -> String {
    clean(&element.text().collect::<String>())
}

impl Resources {
    pub fn of(html: &Html) -> Resources {
        let mut resources = Resources::default();
        let mut cover_context = None;
        for element in html.tree.nodes().filter_map(ElementRef::wrap).filter(|element| element.value().name().len() > 5)
        {
            let value = |name| attribute(element.value(), name).unwrap_or("");
            match local(element.value().name()) {
                "context" => drop(resources.contexts.insert(value("id").into(), Context::of(element))),
                "unit" => drop(resources.units.insert(value("id").into(), unit(element))),
                "nonnumeric" => match value("name") {
                    "dei:EntityRegistrantName" if resources.cover.entity.is_none() => {
                        resources.cover.entity = Some(text(element))
                    }
                    "dei:DocumentFiscalYearFocus" => resources.cover.year = text(element).parse().ok(),
                    "dei:DocumentFiscalPeriodFocus" => {
                        resources.cover.focus = Some(text(element));
                        cover_context = Some(value("contextref"));
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        resources.cover.end = cover_context.and_then(|id| resources.contexts.get(id)?.end);
        resources
    }

    pub fn tag(&self, element: &Element) -> Option<Tag> {
        let value = |name| attribute(element, name);
        let context = self.contexts.get(value("contextref")?)?;
        let days = context.start.zip(context.end).map(|(start, end)| (end - start).num_days());
        let quarters = days.filter(|days| (80..=375).contains(days)).map(|days| (days as f64 / 91.3).round() as u8);
        Some(Tag {
            concept: value("name")?.into(),
            members: context.members.clone(),
            end: context.end,
            months: quarters.map(|quarters| quarters * 3),
            exponent: value("scale").and_then(|scale| scale.parse().ok()).unwrap_or(0).clamp(-15, 15),
            negative: value("sign") == Some("-"),
            unit: value("unitref").and_then(|id| self.units.get(id)).cloned().unwrap_or_default(),
        })
    }
}

impl Context {
    fn of(element: ElementRef) -> Context {
        let mut context = Context::default();
        for part in element.descendent_elements() {
            let date = || text(part).get(..10)?.parse().ok();
            match local(part.value().name()) {
                "startdate" => context.start = date(),
                "enddate" | "instant" => context.end = date(),
                "explicitmember" | "typedmember" => context.members.push(text(part).into()),
                _ => {}
            }
        }
        context
    }
}

/// Of a ratio such as dollars per share, the unit on top.
fn unit(element: ElementRef) -> Unit {
    let measure = element.descendent_elements().find(|part| local(part.value().name()) == "measure").map(text);
    match measure.as_deref().map(|measure| measure.split_once(':').unwrap_or(("", measure))) {
        Some(("iso4217", code)) => Unit::Currency(code.into()),
        Some((_, "pure")) | None => Unit::None,
        Some((_, name)) => Unit::Other(name.to_lowercase().into()),
    }
}
