//! Which companies a sentence is about.

use super::Parser;
use super::clause::Clause;
use super::context::contest;
use super::phrases::either;
use super::wants::{Target, Wants};
use crate::edit::Visit;
use crate::link::{Item, Role, Sense};
use crate::reading::{Attribute, Axis, Filter, Quantity, Reading};

impl Reading {
    /// Adds a filter, before any final rank that this same question set.
    pub fn narrow(&mut self, filter: Filter) {
        let is_ranked = matches!(self.companies.last(), Some(Filter::Top(..))) && self.inherited < self.companies.len();
        if !self.companies.contains(&filter) {
            self.companies.insert(self.companies.len() - usize::from(is_ranked), filter);
        }
    }

    pub fn start_over(&mut self, companies: Vec<Filter>) {
        (self.inherited, self.companies) = (0, companies);
    }
}

/// Whether a condition takes its measure from the conversation, and its bound too: "above that average".
fn leans_back(item: &Item) -> bool {
    matches!(&item.sense, Sense::Condition(condition) if condition.left.measure.is_none() && !condition.left.loss && condition.right.iter().all(|right| !right.is("N|C")))
}

/// The companies that peers are peers of.
pub fn anchors(filters: &[Filter]) -> Option<Vec<u32>> {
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
        if classes.is_empty() && named.is_empty() && self.screens_again(clause, reading, wants) {
            return Some(());
        }
        if !classes.is_empty() {
            self.put_classes(classes, reading, clause, (is_fresh, adds && named.is_empty()), wants)?;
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

    /// A new threshold, with no word for the companies so far, is put to all of their class: not to those that earlier
    /// thresholds and ranks left.
    fn screens_again(&mut self, clause: &Clause, reading: &mut Reading, wants: &Wants) -> bool {
        let Some(class) = reading.companies.iter().position(|filter| filter.quantity().is_some()) else { return false };
        let bounded = |item: &Item| match &item.sense {
            Sense::Condition(condition) if item.role == Role::Plain => {
                let number = condition.right.first()?.number().filter(|number| !number.span.is_empty())?;
                Some((condition.left.measure.clone().or(reading.measure.clone())?, number.scale > 1.0))
            }
            _ => None,
        };
        let Some((measure, is_amount)) = clause.items.iter().find_map(bounded) else { return false };
        let is_left_out = clause.items.iter().any(|item| item.role != Role::Plain);
        if is_left_out
            || reading.is_derived()
            || clause.has("they|group|each|rest|add|keep|any|both|all|everywhere")
            || wants.whether
        {
            return false;
        }
        let is_same =
            |filter: &Filter| matches!(filter.quantity(), Some(Quantity::At(_, tested)) if **tested == measure);
        let same = reading.companies.iter().position(is_same);
        let is_opening = !self.is_later_step();
        let is_national =
            reading.companies[..class].iter().all(|filter| filter.attribute() == Some(Attribute("country")));
        let is_usual = is_opening && (same.is_some() || is_amount && is_national && (wants.labels || wants.counts));
        // A bare threshold in an edit only moves the last one.
        if wants.is_edit && same == Some(reading.companies.len() - 1)
            || !self.chooser.whether("a new screen", is_usual, 1.5)
        {
            return false;
        }
        let start = same.unwrap_or(class);
        let later: Vec<Filter> = reading.companies.drain(start..).collect();
        let is_class = |filter: &&Filter| filter.attribute() == Some(Attribute("country"));
        reading.companies.extend(later.iter().filter(is_class).cloned());
        reading.inherited = reading.companies.len();
        if reading.implied {
            (reading.change, reading.periods) = (None, Vec::from_iter(reading.period()));
        }
        true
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
            && (wants.filters || wants.pools || wants.counts && self.chooser.sentence == 0)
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
}

/// Adds other companies to those chosen by class, before any condition on figures.
pub fn widen(reading: &mut Reading, more: Vec<Filter>) {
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
