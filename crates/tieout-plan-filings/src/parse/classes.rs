//! Companies chosen by industry or place, and the peers of a company.

use super::Parser;
use super::clause::Clause;
use super::context::contest;
use super::phrases::either;
use super::subjects::{anchors, widen};
use super::wants::Wants;
use crate::edit::Visit;
use crate::link::{Item, Role, Sense};
use crate::reading::{Attribute, Axis, Filter, Reading, Show};

fn family(filter: &Filter) -> Option<&'static str> {
    filter.attribute().map(Attribute::family)
}

/// Puts a class in the place of the one of its kind. The companies that were left out of the old one go with it.
fn replace_class(filters: &mut Vec<Filter>, class: &Filter, kind: Option<&str>) {
    let is_country = |filter: &Filter| filter.attribute() == Some(Attribute("country"));
    let same = filters.iter().position(|filter| filter.attribute() == class.attribute() && kind == family(class));
    let Some(at) = same.or(filters.iter().position(|filter| {
        family(filter) == kind && (kind != family(class) || is_country(filter) == is_country(class))
    })) else {
        return;
    };
    let old = std::mem::replace(&mut filters[at], class.clone());
    let is_apart = |inner: &Vec<Filter>| match &old {
        Filter::Among(_, anchor) => anchor.companies == *inner || inner.iter().all(|own| own.attribute().is_none()),
        _ => false,
    };
    if matches!(filters.get(at + 1), Some(Filter::Not(inner)) if is_apart(inner)) {
        filters.remove(at + 1);
    }
}

impl Parser<'_> {
    /// The classes that the sentence names. Each is a filter, with any that must follow it.
    pub fn classes(&mut self, clause: &mut Clause, before: &Reading) -> Option<Vec<Vec<Filter>>> {
        let mut classes = Vec::new();
        let others = clause.has("other|rest");
        // "Who else has it?" asks for the peers by the attribute just shown.
        let shown = self
            .history
            .last()
            .and_then(|past| if let Show::Attribute(attribute) = past.reading.show { Some(attribute) } else { None });
        let is_in_it =
            clause.has("each") && clause.tokens.windows(2).any(|pair| pair[0].text == "in" && pair[1].text == "it");
        if let Some(attribute) = shown.filter(|_| {
            !clause.has("P|K|C|A")
                && (others
                    || clause.has("shares-with")
                    || clause.has("companies|everywhere") && clause.has("it|that|again")
                    || is_in_it)
        }) {
            clause.take("shares-with|everywhere");
            clause.items.push(Item::new(Sense::Peers { attribute, of: None, apart: others }));
        }
        // "The peers", once they were listed, are those on that list.
        let tokens = clause.tokens;
        let are_peers = |filter: &Filter| matches!(filter, Filter::Among(..));
        if before.companies.iter().any(are_peers) && !clause.has("whole|all|included|other") {
            clause.merge("P", "", |m| {
                let is_pointed =
                    m[0].span.start > 0 && matches!(&*tokens[m[0].span.start - 1].text, "the" | "those" | "these");
                (is_pointed && matches!(m[0].sense, Sense::Peers { of: None, apart: true, .. }) && m[0].span.len() == 1)
                    .then(|| Item::cue("they"))
            });
        }
        // "There" is also said of an industry.
        let is_industry =
            matches!(&before.companies[..], [only] if family(only) == Some("industry")) && shown.is_none();
        if is_industry && !others {
            clause.merge("P", "", |m| {
                (m[0].span.len() == 1 && tokens[m[0].span.start].text == "there").then(|| Item::cue("they"))
            });
        }
        for item in clause.take_as("K|P", Role::Plain) {
            classes.push(match item.sense {
                Sense::Peers { attribute, of, apart } => self.peers(attribute, of, (apart, others), clause, before)?,
                _ => vec![either(item.classes()).or(item.classes().first().map(|(_, filter)| filter.clone()))?],
            });
        }
        if let ([class], true) = (classes.as_mut_slice(), others && !clause.has("drop"))
            && class.len() == 1
            && !matches!(class[0], Filter::Among(..))
        {
            class.extend(self.singular(before).map(Filter::Not));
        }
        Some(classes)
    }

    fn peers(
        &mut self,
        attribute: Attribute,
        of: Option<Vec<u32>>,
        (apart, others): (bool, bool),
        clause: &mut Clause,
        before: &Reading,
    ) -> Option<Vec<Filter>> {
        let is_kind = |filter: &&Filter| family(filter) == Some(attribute.family());
        let of = of.or_else(|| {
            (clause.all("C").count() == 1 && !clause.has("whether|add") && apart)
                .then(|| clause.take("C")[0].companies().to_vec())
        });
        // The class outlasts a glance at one of its companies.
        let lately = self.history.iter().rev().take(3).map(|past| &past.reading.companies);
        let lately = lately.filter(|_| !apart && !clause.has("it") && before.named().is_empty());
        let current = [&before.companies]
            .into_iter()
            .filter(|filters| self.is_several(filters))
            .chain(lately.filter(|filters| self.is_several(filters)))
            .find_map(|filters| filters.iter().find(is_kind))
            .filter(|_| of.is_none() && !others);
        if let Some(class) = current {
            return Some(vec![class.clone()]);
        }
        let anchor = match of {
            Some(named) => vec![Filter::Named(named)],
            None => match clause.all("C").next().filter(|_| clause.has("whether")) {
                Some(item) => vec![Filter::Named(item.companies().to_vec())],
                None => self.singular(before).or(anchors(&before.companies).map(|named| vec![Filter::Named(named)]))?,
            },
        };
        let among = Filter::Among(
            attribute,
            Box::new(Reading { companies: anchor.clone(), show: Show::Attribute(attribute), ..Reading::default() }),
        );
        let is_included = clause.has("add") && !clause.has("C") || clause.has("whether|included");
        let usual = (apart && !clause.has("R|all|Q|take")
            || others
            || clause.all("P").count() == 0
                && apart
                && clause.tokens.iter().any(|t| {
                    t.text.starts_with("peer") || t.text.starts_with("rival") || t.text.starts_with("competitor")
                }))
            && !is_included;
        let is_apart = self.chooser.whether("peers without the company", usual, if others { 4.0 } else { 1.5 });
        Some([among].into_iter().chain(is_apart.then_some(Filter::Not(anchor))).collect())
    }

    pub fn put_classes(
        &mut self,
        classes: Vec<Vec<Filter>>,
        reading: &mut Reading,
        clause: &Clause,
        (is_fresh, adds): (bool, bool),
        wants: &Wants,
    ) -> Option<()> {
        let refers = clause.has("they|group|keep|any|both");
        if adds && !reading.companies.is_empty() {
            let class = classes.concat();
            match (reading.companies.iter_mut().find(|filter| filter.attribute() == class[0].attribute()), &class[0]) {
                (Some(Filter::Is(_, values)), Filter::Is(_, more)) => values.extend(more.iter().cloned()),
                _ => widen(reading, class),
            }
            return Some(());
        }
        // "Keep the banks that…", once the companies are some kind of bank, names no new class.
        let is_wider = |old: &Filter| matches!(&classes[0][..], [new] if old != new && old.is_within(new) && family(new) == Some("industry"));
        if classes.len() == 1
            && reading.companies.iter().any(is_wider)
            && self.chooser.whether("the class so far", !clause.has("again|all|whole|take"), 1.5)
        {
            return Some(());
        }
        let is_within = clause.has("which|count")
            && !clause.has("companies|company|all|whole|other|who")
            && self.is_several(&reading.companies)
            && classes.len() == 1
            && clause.tokens.iter().take(3).any(|token| matches!(&*token.text, "are" | "were" | "is"));
        let is_named = matches!(reading.companies.first(), Some(Filter::Named(named)) if !refers && (named.len() == 1 || !wants.labels && !wants.counts));
        let is_peers = matches!(classes[0][0], Filter::Among(..)) || reading.companies.contains(&classes[0][0]);
        let has_peers = classes.iter().any(|class| matches!(class[0], Filter::Among(..)));
        // Another company's peers are a new group, unless the same is asked of them.
        let is_same =
            clause.tokens.iter().any(|token| matches!(&*token.text, "repeat" | "rerun" | "redo" | "instead" | "swap"));
        let is_hop = has_peers
            && !refers
            && !reading.companies.contains(&classes[0][0])
            && (self.members(&reading.companies).len() == 1
                || self.has_tests(reading) && !is_same
                || classes.len() > 1)
            && self.chooser.whether("a hop", true, 1.5);
        let is_named = is_named || is_hop || has_peers && !self.is_several(&reading.companies);
        // "Of the Illinois ones" recalls the group so far, which may be narrower than its name.
        let says_the = |pair: &[tieout_lang::Token]| matches!(&*pair[0].text, "of" | "among") && pair[1].text == "the";
        if reading.companies.len() > 1
            && reading.companies.contains(&classes[0][0])
            && clause.tokens.windows(2).take(2).any(says_the)
            && self.chooser.whether("the group so far", true, 1.5)
        {
            reading.companies = contest(&reading.companies).to_vec();
            classes.into_iter().flatten().for_each(|filter| reading.narrow(filter));
            return Some(());
        }
        let has_kind = reading.companies.iter().any(|filter| family(filter) == family(&classes[0][0]));
        let is_whole = clause.has("companies|company|all|take|whole")
            || is_peers
            || wants.filters && wants.names_time
            || classes.len() > 1;
        if !reading.is_derived()
            && (is_named
                || is_fresh
                    && !reading.companies.is_empty()
                    && self.chooser.whether(
                        "new group",
                        !is_within && (is_whole || has_kind && !self.has_tests(reading)),
                        1.5,
                    )
                || clause.has("whole") && is_peers)
        {
            let own = reading
                .companies
                .iter()
                .skip(reading.inherited.max(1))
                .filter(|filter| wants.is_edit && !is_peers && matches!(filter, Filter::Top(..)));
            let companies = classes.concat().into_iter().chain(own.cloned()).collect();
            reading.start_over(companies);
            return Some(());
        }
        for class in classes {
            let is_nested = refers
                && class[0]
                    .attribute()
                    .is_none_or(|new| reading.companies.iter().all(|filter| filter.attribute() != Some(new)));
            let mut replaced = reading.companies.contains(&class[0])
                || !is_nested && reading.edit_filters(|filters| replace_class(filters, &class[0], family(&class[0])));
            let other = reading
                .unpacked()
                .companies
                .iter()
                .rev()
                .find_map(family)
                .filter(|_| !replaced && !refers && wants.is_edit);
            if let Some(kind) =
                other.filter(|_| self.chooser.whether("class replaces another kind", clause.has("again"), 1.5))
            {
                replaced = reading.edit_filters(|filters| replace_class(filters, &class[0], Some(kind)));
            }
            for filter in class.into_iter().skip(usize::from(replaced)) {
                if reading.is_derived() {
                    reading.measure.as_mut()?.edit_filters(|filters| filters.insert(0, filter.clone()));
                } else {
                    reading.narrow(filter);
                }
            }
        }
        Some(())
    }

    fn has_tests(&self, reading: &Reading) -> bool {
        reading.companies.iter().any(|filter| matches!(filter, Filter::Test(..)))
    }

    /// "By state of incorporation instead", "the same city".
    pub fn change_address(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants) {
        let prefix = match clause.all("by-mail|by-incorporation|mailing|incorporated").next() {
            Some(item) if item.is("by-mail|mailing") => Some("mail_"),
            Some(_) => Some("incorporation_"),
            None => None,
        };
        let named = clause
            .all("A")
            .find_map(Item::attribute)
            .filter(|_| wants.is_edit && !matches!(reading.show, Show::Attribute(_)));
        let replacement = |old: Attribute| {
            let level = old.0.rsplit('_').next().unwrap_or_default();
            let columns = ["mail_city", "mail_state", "mail_country", "incorporation_state", "incorporation_country"];
            named.or(columns.into_iter().find(|column| column.strip_suffix(level) == prefix).map(Attribute))
        };
        if prefix.is_none() && (named.is_none() || !clause.has("again|swap")) {
            return;
        }
        let mut changed = reading.edit_filters(|filters| {
            for filter in filters.iter_mut() {
                match (filter.attribute().and_then(replacement), filter) {
                    (Some(new), Filter::Among(old, other)) if matches!(other.show, Show::Attribute(_)) => {
                        (*old, other.show) = (new, Show::Attribute(new))
                    }
                    (Some(new), Filter::Is(old, _)) if new.0.rsplit('_').next() == old.0.rsplit('_').next() => {
                        *old = new
                    }
                    _ => {}
                }
            }
        });
        if let (Axis::Groups(old), _) | (_, Show::Attribute(old)) = (&mut reading.axis, &mut reading.show)
            && let Some(new) = replacement(*old)
        {
            (*old, changed) = (new, true);
        }
        if changed {
            clause.take("A|by-mail|by-incorporation|mailing|incorporated");
        }
    }
}
