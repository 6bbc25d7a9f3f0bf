//! Which companies a sentence is about.

use super::Parser;
use super::clause::Clause;
use super::context::contest;
use super::phrases::either;
use super::wants::{Target, Wants};
use crate::edit::Visit;
use crate::link::{Item, Role, Sense};
use crate::reading::{Attribute, Axis, Filter, Rank, Reading, Show};

impl Reading {
    /// Adds a filter, before any final rank that this same question set.
    pub fn narrow(&mut self, filter: Filter) {
        let is_ranked = matches!(self.companies.last(), Some(Filter::Top(..))) && self.inherited < self.companies.len();
        if !self.companies.contains(&filter) {
            self.companies.insert(self.companies.len() - usize::from(is_ranked), filter);
        }
    }

    fn start_over(&mut self, companies: Vec<Filter>) {
        (self.inherited, self.companies) = (0, companies);
    }
}

/// Whether a condition takes its measure from the conversation, and its bound too: "above that average".
fn leans_back(item: &Item) -> bool {
    matches!(&item.sense, Sense::Condition(condition) if condition.left.measure.is_none() && !condition.left.loss && condition.right.iter().all(|right| !right.is("N|C")))
}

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
    let was_peers = matches!(filters[at], Filter::Among(..));
    filters[at] = class.clone();
    if was_peers
        && matches!(filters.get(at + 1), Some(Filter::Not(inner)) if inner.iter().all(|f| f.attribute().is_none()))
    {
        filters.remove(at + 1);
    }
}

/// The companies that peers are peers of.
fn anchors(filters: &[Filter]) -> Option<Vec<u32>> {
    filters.iter().find_map(|filter| match filter {
        Filter::Among(_, other) => match other.companies.as_slice() {
            [Filter::Named(named)] => Some(named.clone()),
            _ => None,
        },
        _ => None,
    })
}

impl Parser<'_> {
    /// Reads people and their roles as a class of companies, or as what is asked.
    pub fn join_people(&mut self, clause: &mut Clause) {
        let Some(people) = &self.store.people else { return };
        let is_person =
            |item: &Item| matches!(&item.sense, Sense::Person(column, _) if *column == people.everyone.person);
        let Some(at) = clause.items.iter().position(is_person) else { return };
        let span = clause.items[at].span.clone();
        let mut link = people.everyone.clone();
        link.conditions = conditions(&clause.take("H"));
        clause.take("people|where");
        clause.items.insert(at.min(clause.items.len()), Item { span, ..Item::class("people", Filter::Linked(link)) });
    }

    pub fn subjects(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants) -> Option<()> {
        let before = reading.clone();
        self.referred(clause, reading, wants)?;
        let adds = clause.has("add") && clause.has("C|K");
        let replaced = clause.take_as("C|K", Role::Replaced);
        let classes = self.classes(clause, &before)?;
        let named: Vec<u32> =
            clause.take_as("C", Role::Plain).iter().flat_map(|item| item.companies().to_vec()).collect();
        let is_fresh =
            !wants.is_edit && !clause.has("they|group|each|both|rest|any|all") && before.companies == reading.companies;
        if !classes.is_empty() {
            self.put_classes(classes, reading, clause, (is_fresh, adds), wants)?;
        } else if is_fresh && named.is_empty() && self.starts_over(clause, reading, wants) {
            reading.start_over(Vec::new());
        }
        match replaced.iter().find(|item| item.is("C")) {
            Some(old) => reading.replace_companies(old.companies(), &named).then_some(())?,
            None if !named.is_empty() => self.put_named(named, reading, clause, adds, wants)?,
            None => {}
        }
        for item in clause.take_as("C|K|P", Role::Dropped) {
            let negates =
                clause.tokens.iter().any(|token| matches!(&*token.text, "not" | "outside" | "elsewhere" | "non"));
            match reading
                .companies
                .iter_mut()
                .find(|filter| negates && Some(&**filter) == either(item.classes()).as_ref())
            {
                Some(filter) => *filter = Filter::Not(vec![filter.clone()]),
                None => self.leave_out(&item, reading, &before)?,
            }
        }
        clause.take_where(|item| {
            item.is("rest") && reading.companies.iter().any(|filter| matches!(filter, Filter::Not(_)))
        });
        self.change_address(clause, reading, wants);
        Some(())
    }

    /// "It", "the leader", "the rest", "the whole industry".
    fn referred(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants) -> Option<()> {
        if clause.has("add") && clause.has("both") && clause.took("A") {
            let mut classes = self.history.iter().rev().flat_map(|past| past.reading.unpacked().companies);
            let Some(Filter::Is(attribute, values)) = reading.companies.first_mut() else { return None };
            let more = classes.find_map(|filter| match filter {
                Filter::Is(other, more) if other == *attribute && more != *values => Some(more),
                _ => None,
            })?;
            values.extend(more);
            reading.companies = contest(&reading.companies).to_vec();
        }
        let removes = clause.has("drop") && clause.has("they|it|leader|both|that") && !clause.has("threshold|F|Q|T|R")
            || clause.has("rest") && clause.has("drop");
        if clause.has("add")
            && clause.has("it|they|own|both|that")
            && !clause.has("C|K|P|T|N|A")
            && !wants.names_measure
            && !clause.tokens.iter().any(|token| token.text == "did")
        {
            self.put_back(reading);
        }
        let is_runner_up = matches!(reading.companies.last(), Some(Filter::Top(rank, _)) if rank.first > 1);
        if clause.took("leader") && (self.is_several(&reading.companies) || is_runner_up) {
            let top = Filter::Top(Rank::best(tieout_core::program::Order::Descending), reading.quantity()?);
            reading.companies = [contest(&reading.companies), &[top]].concat();
            reading.pool = None;
        } else if clause.has("it")
            && !wants.names_subject
            && (!wants.needs_several() || clause.has("A") && !wants.ranks && !wants.counts)
            && !wants.is_edit
            && self.is_several(&reading.companies)
            && (wants.names_measure || clause.has("A"))
        {
            let is_company = clause.all("it").any(|item| clause.tokens[item.span.start].text != "it")
                || wants.names_measure
                || clause.has("A");
            if let Some(one) =
                self.singular(reading).filter(|_| self.chooser.whether("it is a company", is_company, 1.5))
            {
                (reading.inherited, reading.companies) = (one.len(), one);
            }
        }
        let last = self.history.last().map(|past| past.reading.unpacked().companies).unwrap_or_default();
        let is_taken =
            matches!(last.last(), Some(Filter::Not(_))) || clause.items.iter().any(|item| item.role == Role::Dropped);
        if removes || clause.has("rest") && !wants.names_subject && !is_taken && self.is_several(contest(&last)) {
            let (final_filter, rest) = last.split_last()?;
            reading.pool = reading.pool.filter(|_| !removes);
            let group = if rest.is_empty() && !matches!(final_filter, Filter::Test(..) | Filter::Reports(_)) {
                self.plural(&Reading::default(), None).filter(|group| *group != last)?
            } else {
                rest.to_vec()
            };
            let outside = match final_filter {
                Filter::Test(comparison, left, right) => {
                    Filter::Test(super::conditions::opposite(*comparison), left.clone(), right.clone())
                }
                other => Filter::Not(vec![other.clone()]),
            };
            reading.companies = [group, vec![outside]].concat();
            reading.inherited = reading.companies.len();
            clause.take_where(|item| removes && item.is("drop"));
        }
        clause.take_where(|item| item.is("rest") && !wants.names_subject);
        if clause.has("everywhere")
            && !wants.names_subject
            && !clause.has("they|group")
            && (wants.needs_several() || wants.is_edit)
        {
            let is_loose = clause.all("everywhere").all(|item| item.span.len() == 1)
                && matches!(reading.companies.first(), Some(Filter::Named(_)));
            if self.chooser.whether("all companies", !is_loose, 2.0) {
                let kept = reading
                    .companies
                    .iter()
                    .skip(reading.inherited)
                    .filter(|filter| wants.is_edit && !wants.ranks && filter.quantity().is_some());
                let kept = kept.cloned().collect();
                reading.start_over(kept);
            }
        }
        if clause.has("whole|original") && clause.has("group|they|list") || clause.has("back") && clause.has("all") {
            let length =
                reading.companies.iter().position(|filter| filter.quantity().is_some()).filter(|length| *length > 0);
            reading.companies.truncate(length.unwrap_or(reading.companies.len()));
        }
        Some(())
    }

    /// Undoes the last leaving out.
    fn put_back(&self, reading: &mut Reading) {
        let count = reading.companies.len();
        let last =
            reading.companies.iter().rposition(|filter| matches!(filter, Filter::Not(_))).map_or(0, |last| last + 1);
        let kept = reading.companies[..last]
            .iter()
            .rposition(|filter| !matches!(filter, Filter::Not(_)))
            .map_or(0, |kept| kept + 1);
        reading.companies.drain(kept..last);
        reading.inherited = reading.inherited.min(reading.companies.len());
        if count == reading.companies.len() && count > 1 && matches!(reading.companies.last(), Some(Filter::Test(..))) {
            reading.companies.pop();
            reading.inherited = reading.inherited.min(count - 1);
        }
        if let (true, Some(Filter::Named(list))) = (count == reading.companies.len(), reading.companies.first_mut()) {
            let mut earlier = self.history.iter().rev().map(|past| past.reading.named());
            *list = earlier
                .find(|wider| wider.len() > list.len() && list.iter().all(|company| wider.contains(company)))
                .unwrap_or(list.clone());
        }
    }

    /// Whether a question that names no companies is about all of them, rather than about the last group.
    fn starts_over(&mut self, clause: &Clause, reading: &Reading, wants: &Wants) -> bool {
        if reading.companies.is_empty() || !wants.needs_several() || self.store.company_count() == 1 {
            return false;
        }
        let has_noun = clause
            .all("companies")
            .any(|item| !matches!(&*clause.tokens[item.span.start].text, "ones" | "anyone" | "anything"));
        let is_one = !self.is_several(contest(&reading.companies));
        let is_grouped = matches!(wants.target, Target::Groups(_));
        let is_about_one = is_one && wants.target != Target::Companies && !is_grouped && !wants.counts;
        let is_listing = has_noun
            && (wants.filters || wants.counts || wants.pools)
            && !clause.has("adjust|threshold|N|that")
            && !(clause.has("keep") && wants.filters)
            && !clause.all("F").any(leans_back);
        let usual = is_listing
            || is_one && !is_about_one
            || is_grouped
                && reading.axis == Axis::Companies
                && matches!(reading.companies[0], Filter::Named(_) | Filter::Is(..) | Filter::Among(..))
                && clause.has("companies");
        self.chooser.whether("start over", usual, if is_about_one { 5.0 } else { 1.5 })
    }

    /// The classes that the sentence names. Each is a filter, with any that must follow it.
    fn classes(&mut self, clause: &mut Clause, before: &Reading) -> Option<Vec<Vec<Filter>>> {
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
        let is_included = clause.has("add") && !clause.has("C") || clause.has("whether");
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

    fn put_classes(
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
        let is_wider = |old: &Filter| matches!((old, &classes[0][..]), (Filter::Is(a, some), [Filter::Is(b, all)]) if a == b && some.len() < all.len() && some.iter().all(|value| all.contains(value)));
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
        let is_named = is_named || has_peers && !self.is_several(&reading.companies);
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
            let mut replaced =
                !is_nested && reading.edit_filters(|filters| replace_class(filters, &class[0], family(&class[0])));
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

    fn put_named(
        &mut self,
        named: Vec<u32>,
        reading: &mut Reading,
        clause: &Clause,
        adds: bool,
        wants: &Wants,
    ) -> Option<()> {
        let current = reading.unpacked().companies;
        let is_beside = clause.has("or") && clause.has("it|that")
            || clause.all("amounts").any(|item| clause.tokens[item.span.start].text == "next")
            || named.len() == 1
                && wants.ranks
                && wants.labels
                && self.members(&current).len() == 1
                && !wants.names_measure;
        if (adds || is_beside) && !current.is_empty() {
            let is_left_out = |filter: &Filter| matches!(filter, Filter::Not(inner) if self.members(inner).iter().all(|company| named.contains(company)));
            let was_left_out = reading.edit_filters(|filters| filters.retain(|filter| !is_left_out(filter)));
            if reading.is_derived() && !was_left_out {
                *reading = reading.unpacked();
            }
            let members = self.members(&reading.companies);
            if let Some(Filter::Named(_)) = reading.companies.first()
                && adds
                && !wants.ranks
                && reading.show != Show::Labels
            {
                reading.companies = contest(&reading.companies).to_vec();
            }
            match reading.companies.first_mut() {
                _ if was_left_out => {}
                Some(Filter::Named(list)) => {
                    list.extend(named.iter().filter(|company| !list.contains(company)).collect::<Vec<_>>())
                }
                _ if named.iter().all(|company| members.contains(company)) => {}
                _ => widen(reading, vec![Filter::Named(named)]),
            }
            return Some(());
        }
        let is_in_group = reading.inherited == 0
            && !wants.is_edit
            && reading.companies.iter().any(|filter| filter.attribute().is_some());
        if clause.has("position") || wants.whether && !wants.filters && (is_in_group || clause.has("they|group|R")) {
            reading.companies = contest(&reading.companies).to_vec();
            reading.companies.push(Filter::Named(named));
            return Some(());
        }
        if wants.is_edit
            && let Some(old) = anchors(&current).filter(|_| named.len() == 1)
        {
            let is_about_group = reading.show != Show::Values || reading.pool.is_some() || reading.is_derived();
            if self.chooser.whether("new anchor", is_about_group, 1.5) {
                return reading.replace_companies(&old, &named).then_some(());
            }
        }
        if reading.is_derived()
            && named.len() == 1
            && reading.named().contains(&named[0])
            && (wants.pools || wants.names_time)
        {
            *reading = reading.unpacked();
        }
        if wants.is_edit && reading.is_derived() {
            let sides: Vec<Vec<u32>> = reading
                .measure
                .iter()
                .flat_map(|measure| measure.readings())
                .filter_map(|part| match part.companies.first() {
                    Some(Filter::Named(named)) => Some(named.clone()),
                    _ => None,
                })
                .collect();
            let is_pair = sides.len() == 2 && sides[0] != sides[1] && sides.iter().all(|side| side.len() == 1);
            if is_pair && named.len() == 2 {
                let spare = [u32::MAX];
                let swaps = [(&sides[1][..], &spare[..]), (&sides[0], &named[..1]), (&spare, &named[1..])];
                return swaps.iter().all(|(old, new)| reading.replace_companies(old, new)).then_some(());
            }
            let side = usize::from(is_pair && self.chooser.whether("replace the second", true, 0.7));
            return reading.replace_companies(sides.get(side)?, &named).then_some(());
        }
        let own = reading
            .companies
            .iter()
            .skip(reading.inherited.max(1))
            .filter(|filter| wants.is_edit && named.len() > 1 && filter.quantity().is_some());
        let companies = [Filter::Named(named.clone())].into_iter().chain(own.cloned()).collect();
        reading.start_over(companies);
        if named.len() == 1 && matches!(reading.axis, Axis::Companies | Axis::Groups(_)) {
            let show = if matches!(reading.show, Show::Labels | Show::Both | Show::Count) {
                Show::Values
            } else {
                reading.show.clone()
            };
            *reading =
                Reading { pool: None, pool_first: false, axis: Axis::Companies, keep: None, show, ..reading.clone() };
        }
        Some(())
    }

    fn leave_out(&mut self, item: &Item, reading: &mut Reading, before: &Reading) -> Option<()> {
        let filter = match &item.sense {
            Sense::Companies(named) => Filter::Named(named.clone()),
            Sense::Peers { attribute, of, .. } => {
                let companies = of.clone().map(|named| vec![Filter::Named(named)]).or_else(|| self.singular(before))?;
                Filter::Among(
                    *attribute,
                    Box::new(Reading { companies, show: Show::Attribute(*attribute), ..Reading::default() }),
                )
            }
            _ => either(item.classes())?,
        };
        if !reading.is_derived() && !self.is_several(contest(&reading.companies)) {
            reading.companies = self.plural(reading, None)?;
        }
        let leave = |filters: &mut Vec<Filter>| match (filters.contains(&filter), filters.first_mut(), &filter) {
            (_, Some(Filter::Named(list)), Filter::Named(named)) if list.len() > 1 => {
                list.retain(|company| !named.contains(company))
            }
            (true, ..) => filters.retain(|other| *other != filter),
            _ => filters.insert(contest(filters).len(), Filter::Not(vec![filter.clone()])),
        };
        match reading.measure.as_mut().filter(|measure| measure.is_scalar()) {
            Some(measure) => measure.visit(&mut |part| {
                if let crate::edit::Part::Quantity(crate::reading::Quantity::Of(part)) = part
                    && (part.pool.is_some() || part.show == Show::Count)
                {
                    leave(&mut part.companies);
                }
            }),
            None if matches!(filter, Filter::Named(_))
                && matches!(reading.companies.first(), Some(Filter::Named(_)))
                || reading.companies.contains(&filter) =>
            {
                leave(&mut reading.companies)
            }
            None if contest(&reading.companies).len() < reading.companies.len() => leave(&mut reading.companies),
            None => reading.narrow(Filter::Not(vec![filter])),
        }
        Some(())
    }

    /// "By state of incorporation instead", "the same city".
    fn change_address(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants) {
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

/// Adds other companies to those chosen by class, before any condition on figures.
fn widen(reading: &mut Reading, more: Vec<Filter>) {
    let length = reading.companies.iter().position(|filter| filter.quantity().is_some()).filter(|length| *length > 0);
    let old: Vec<Filter> = reading.companies.drain(..length.unwrap_or(reading.companies.len())).collect();
    reading.inherited = reading.inherited.saturating_sub(old.len() - 1);
    reading.companies.insert(0, Filter::Either(vec![old, more]));
}

/// What the items say of a row of the table of people.
pub fn conditions(items: &[Item]) -> Vec<(String, tieout_core::Value)> {
    items
        .iter()
        .filter_map(|item| {
            if let Sense::Person(column, value) = &item.sense { Some((column.clone(), value.clone())) } else { None }
        })
        .collect()
}
