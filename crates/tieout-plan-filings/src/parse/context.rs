//! What a sentence borrows from the conversation: "they", "it", "the two", "my first question".

use tieout_core::program::Aggregate;

use super::Parser;
use super::clause::Clause;
use super::wants::{Target, Wants, term_of};
use crate::link::{Item, Sense};
use crate::period::Period;
use crate::reading::{Axis, Filter, Keep, Quantity, Reading, Show, Version};
use crate::task::Grounder;

/// The filters without a final choice of one winner.
pub fn contest(filters: &[Filter]) -> &[Filter] {
    match filters {
        [rest @ .., Filter::Top(rank, _)] if rank.first == rank.last && !rank.percent => rest,
        all => all,
    }
}

fn named(filters: &[Filter]) -> Option<&[u32]> {
    if let [Filter::Named(named)] = filters { Some(named) } else { None }
}

impl Reading {
    /// For a value computed from other readings: the first of them, about all the companies that they name.
    pub fn unpacked(&self) -> Reading {
        let parts: Vec<&Reading> = match (&self.axis, &self.measure) {
            (Axis::Options(options), _) => options.iter().flat_map(|(_, option)| option.readings()).collect(),
            (_, Some(measure)) if measure.is_scalar() => measure.readings(),
            _ => Vec::new(),
        };
        let Some(first) = parts.first() else { return self.clone() };
        let mut reading = first.unpacked();
        if reading.periods.is_empty() {
            reading.periods.clone_from(&self.periods);
        }
        let sets: Vec<Vec<Filter>> = parts.iter().map(|part| part.unpacked().companies).collect();
        if let Some(lists) = sets.iter().map(|set| named(set)).collect::<Option<Vec<_>>>() {
            let mut all = Vec::new();
            lists.concat().into_iter().for_each(|company| all.extend((!all.contains(&company)).then_some(company)));
            reading.companies = vec![Filter::Named(all)];
        } else if let Some(whole) = sets
            .iter()
            .skip(1)
            .find(|set| !set.is_empty() && reading.companies.starts_with(set) || named(&reading.companies).is_some())
        {
            reading.companies.clone_from(whole);
        }
        // A company's place counts those above it, but is about the whole group.
        reading.companies.pop_if(|last| {
            parts.len() > 1 && first.show == Show::Count && matches!(last, Filter::Test(_, _, Quantity::Of(_)))
        });
        Reading { pool: None, ..reading }
    }
}

impl Parser<'_> {
    pub fn is_several(&self, filters: &[Filter]) -> bool {
        let is_one_by_form = contest(filters).len() < filters.len()
            || matches!(filters.first(), Some(Filter::Named(named)) if named.len() == 1);
        !is_one_by_form && self.store.company_count() > 1
    }

    /// Whether the question has had a step before this one.
    pub fn is_later_step(&self) -> bool {
        self.history.last().is_some_and(|past| past.turn == self.turn)
    }

    pub fn reading_of_turn(&self, turn: isize) -> Option<Reading> {
        let turn = if turn < 0 { self.turn.checked_sub(1)? } else { turn as usize };
        self.history.iter().rfind(|past| past.turn == turn).map(|past| past.reading.clone())
    }

    /// "Go back to the revenue question": the last reading about what follows the cue.
    pub fn turn_about(&self, clause: &mut Clause, back: usize) -> Option<Reading> {
        let topic = clause.items.get(back + 1)?.clone();
        let is_about = |reading: &Reading| match term_of(&topic).and_then(|term| term.measure.as_ref()) {
            Some(measure) => reading.measure.as_ref() == Some(measure),
            None if topic.is("C") => named(&reading.companies) == Some(topic.companies()),
            None => topic.classes().first().is_some_and(|(_, class)| reading.companies.contains(class)),
        };
        let reading = self.history.iter().rev().map(|past| &past.reading).find(|reading| is_about(reading))?.clone();
        if topic.times.is_empty() && !topic.is("F|R") {
            clause.items.remove(back + 1);
        }
        Some(reading)
    }

    fn recent(&self) -> impl Iterator<Item = Reading> {
        self.history.iter().rev().map(|past| past.reading.unpacked())
    }

    /// The companies of the latest turns that each named their own, oldest first.
    fn named_lately(&self, base: &Reading, most: Option<u64>) -> Vec<u32> {
        let mut all: Vec<u32> = Vec::new();
        for reading in [base.unpacked()].into_iter().chain(self.recent()) {
            let filters = contest(&reading.companies);
            let companies = match named(filters) {
                Some(named) => named.to_vec(),
                None if filters.len() < reading.companies.len() && most.is_some() => self.members(&reading.companies),
                None => break,
            };
            let new: Vec<u32> = companies.into_iter().filter(|company| !all.contains(company)).collect();
            all.splice(0..0, new);
            if most.is_some_and(|most| all.len() as u64 >= most) {
                break;
            }
        }
        all
    }

    /// "They": the latest group of companies, or of this many.
    pub fn plural(&self, base: &Reading, size: Option<u64>) -> Option<Vec<Filter>> {
        let fits = |count: usize| size.map_or(count > 1, |size| size == count as u64);
        let own = base.unpacked().companies;
        if self.is_several(contest(&own)) && fits(self.members(contest(&own)).len()) {
            return Some(contest(&own).to_vec());
        }
        if let (Show::Whether(_, other), Some(one)) = (&base.show, named(&own)) {
            let both: Vec<u32> = one
                .iter()
                .copied()
                .chain(other.readings().into_iter().flat_map(Reading::named).filter(|company| !one.contains(company)))
                .collect();
            if fits(both.len()) {
                return Some(vec![Filter::Named(both)]);
            }
        }
        let parts = base.measure.iter().flat_map(Quantity::readings).filter(|_| size.is_some());
        if let Some(part) = parts.into_iter().find(|part| fits(self.members(&part.companies).len())) {
            return Some(part.companies.clone());
        }
        let is_listed = |named: &Vec<u32>| fits(named.len());
        let earlier = || {
            let sets = self.recent().map(|reading| contest(&reading.companies).to_vec());
            sets.filter(|set| !set.is_empty()).find(|set| self.is_several(set) && fits(self.members(set).len()))
        };
        // A company picked out of a group leaves the group as it was.
        let is_from_group = |set: &Vec<Filter>| named(&own).is_some_and(|one| self.members(set).contains(&one[0]));
        let lately = || Some(self.named_lately(base, size)).filter(is_listed).map(|named| vec![Filter::Named(named)]);
        let sized = || {
            self.groups()
                .into_iter()
                .find(|group| size.is_some() && fits(group.members.len()))
                .map(|group| group.filters)
        };
        earlier().filter(is_from_group).or_else(lately).or_else(earlier).or_else(sized)
    }

    /// "It": the latest single company.
    pub fn singular(&self, base: &Reading) -> Option<Vec<Filter>> {
        let sets = [base.unpacked()].into_iter().chain(self.recent()).map(|reading| reading.companies);
        sets.take(6).find(|set| self.members(set).len() == 1)
    }

    /// The things just discussed, side by side: companies, periods or measures.
    pub fn several(&self, base: &Reading, size: Option<u64>) -> Option<Reading> {
        let spread = Reading { keep: None, show: Show::Values, ..base.clone() };
        if base.axis != Axis::Companies {
            return Some(spread);
        }
        let is_plain = !base.is_derived() && base.show != Show::Count && base.pool.is_none();
        let is_one = is_plain && !self.is_several(contest(&base.companies));
        if is_one && base.periods.len() > 1 && base.change.is_none() && self.named_lately(base, None).len() < 2 {
            return Some(Reading { axis: Axis::Periods, over: None, ..spread });
        }
        let earlier: Vec<&Reading> = self
            .history
            .iter()
            .rev()
            .map(|past| &past.reading)
            .filter(|reading| *reading != base && self.is_value(reading))
            .collect();
        let before =
            earlier.first().filter(|_| self.is_value(base) && contest(&base.companies).len() == base.companies.len());
        let by_company = || {
            let unpacked = base.unpacked();
            Some(Reading {
                companies: self.plural(base, size)?,
                pool: None,
                keep: None,
                show: Show::Values,
                ..unpacked
            })
        };
        let is_contest = matches!(&base.show, Show::Whether(_, other) if other.readings().iter().any(|other| !other.named().is_empty()));
        let Some(before) = before.filter(|_| !is_contest) else { return by_company() };
        let is_alike = |other: &Reading| {
            other.measure == base.measure
                && other.change == base.change
                && other.pool == base.pool
                && other.version == base.version
        };
        if is_alike(before) && before.companies == base.companies && base.periods.len() == 1 && base.show != Show::Count
        {
            let run = earlier
                .iter()
                .take_while(|other| is_alike(other) && other.companies == base.companies && other.periods.len() == 1);
            let mut periods: Vec<Period> = [base]
                .into_iter()
                .chain(run.copied())
                .take(size.unwrap_or(9) as usize)
                .filter_map(Reading::period)
                .collect();
            periods.sort_by_key(|period| (period.months(), period.quarters));
            periods.dedup();
            return Some(Reading { axis: Axis::Periods, periods, ..spread });
        }
        if is_one && is_alike(before) && before.periods == base.periods
            || is_one && before.companies != base.companies && named(&before.companies).is_some() && !is_alike(before)
        {
            return by_company();
        }
        if !is_one && before.companies == base.companies && !is_alike(before) && size.is_none() {
            return by_company();
        }
        let option =
            |reading: &Reading| (self.label(reading, if reading == base { before } else { base }), reading.value());
        Some(Reading {
            axis: Axis::Options(vec![option(before), option(base)]),
            periods: base.periods.clone(),
            ..Reading::default()
        })
    }

    /// What tells a reading from another.
    fn label(&self, reading: &Reading, other: &Reading) -> String {
        match (reading.unpacked(), other.unpacked()) {
            (own, other) if own.companies != other.companies => {
                match own.companies.iter().find(|filter| !other.companies.contains(filter)) {
                    Some(Filter::Is(_, values)) => crate::describe::listed(values, "and"),
                    _ => self.store.describe_companies(&own.companies),
                }
            }
            (Reading { measure: Some(measure), .. }, other) if Some(&measure) != other.measure.as_ref() => {
                self.store.describe_quantity(&measure)
            }
            _ => self.store.describe(reading),
        }
    }

    /// Whether a reading has one number as its value.
    pub fn is_value(&self, reading: &Reading) -> bool {
        match (&reading.show, &reading.axis) {
            (Show::Count, _) => true,
            (Show::Attribute(_) | Show::People(_) | Show::Any | Show::All, _) => false,
            (_, Axis::Companies) => {
                reading.measure.is_some()
                    && (reading.is_derived() || reading.pool.is_some() || self.members(&reading.companies).len() == 1)
            }
            _ => matches!(reading.keep, Some(Keep::Top(rank)) if rank.first == rank.last),
        }
    }

    /// The reading that the sentence's own parts are put into.
    pub fn start(&mut self, clause: &mut Clause, base: &Reading, wants: &Wants) -> Reading {
        let size = self.group_size(clause);
        let is_vague = !wants.names_subject
            && !wants.names_measure
            && !wants.names_time
            && wants.target == Target::Unsaid
            && !clause.has("A|companies|company|each|group")
            && (!clause.has("it") || wants.whether || wants.changes)
            && !clause.all("R").any(|item| matches!(item.sense, Sense::Rank(rank, _) if rank.last > rank.first));
        let changes = clause.all("Q|F").filter_map(term_of).any(|term| term.change.is_some()) || clause.has("percent");
        if is_vague
            && changes
            && !wants.needs_several()
            && base.change.is_none()
            && base.periods.len() == 1
            && let Some(periods) = self.several(base, Some(2)).filter(|several| several.axis == Axis::Periods)
        {
            return Reading { axis: Axis::Companies, ..periods };
        }
        let is_revised = wants.is_edit
            && (base.pool.is_some() && wants.pools && size.is_none() && (!clause.has("they") || self.is_later_step())
                || clause.has("again") && size.is_none()
                || base.over.is_some()
                    && wants.pools
                    && !self.is_several(&base.companies)
                    && size.is_none()
                    && !clause.has("they"));
        let compares = wants.ranks || wants.pools || size.is_some() && !wants.filters;
        if is_vague
            && compares
            && !is_revised
            && !wants.counts
            && !(base.show == Show::Count
                && clause.has("they")
                && size.is_none()
                && !wants.ranks
                && self.chooser.whether("those counted", true, 2.0))
            && let Some(several) = self.several(base, size)
        {
            return Reading { inherited: several.companies.len().min(base.inherited.max(1)), ..several };
        }
        let mut reading = match wants.is_edit {
            true if size.is_some() => base.unpacked(),
            // After "higher or lower?", it is the figure that another company is asked for.
            true if base.measure.is_none()
                && matches!(base.axis, Axis::Options(_))
                && (wants.names_subject || wants.names_measure) =>
            {
                base.unpacked()
            }
            true => base.clone(),
            false => self.focus(base, wants, clause),
        };
        if size.is_some() {
            clause.items.push(Item::cue("they"));
        }
        // A winner was only a glance at the group, which a change of measure or class is still about.
        let is_of_group = wants.is_edit
            && clause.has("again|swap")
            && (wants.names_measure || wants.names_subject && wants.pools)
            && !wants.ranks
            && !wants.labels
            || wants.is_edit
                && !wants.ranks
                && (wants.pools || clause.has("each|rest") || wants.amounts && clause.has("all|they|add"));
        let was_shown = self
            .history
            .iter()
            .any(|past| past.reading.companies == contest(&reading.companies) && past.reading.show != Show::Labels);
        if is_of_group
            && (was_shown || wants.amounts || wants.pools || clause.has("each|rest"))
            && contest(&reading.companies).len() < reading.companies.len()
            && self.chooser.whether("the whole contest", true, 1.0)
        {
            reading = Reading {
                companies: contest(&reading.companies).to_vec(),
                implied: false,
                show: Show::Values,
                ..reading
            };
            reading.trim_inherited();
        }
        // "The same three years" asks for them all again, and not for the best.
        if wants.is_edit && clause.has("span") && !wants.ranks && !wants.labels && reading.axis == Axis::Periods {
            (reading.keep, reading.show) = (None, Show::Values);
        }
        if wants.names_subject && clause.has("they|group") && !clause.has("C") {
            reading.companies = contest(&reading.companies).to_vec();
            reading.trim_inherited();
        }
        // "Name them" lists what was counted, and "its state" is that of one company, however few that leaves.
        let is_won =
            contest(&base.companies).len() < base.companies.len() && !clause.has("they|group|companies|all|rest|other");
        let is_listing = (matches!(base.show, Show::Any | Show::Count) || is_won)
            && wants.labels && !wants.ranks && !wants.filters && !wants.names_measure
// "They" is also said of one company.
|| base.show == Show::Labels && contest(&base.companies).len() < base.companies.len() && !wants.needs_several() && size.is_none() && !clause.has("each|group|all|amounts") && wants.names_time;
        if is_listing || clause.has("it") && clause.has("A") && !wants.ranks && !wants.counts {
            return reading;
        }
        let refers = clause.has("they|each|group|all") || size.is_some();
        if !wants.names_subject
            && !matches!(wants.target, Target::Periods(_))
            && (refers && !wants.is_edit || size.is_some() || wants.needs_several() && !wants.is_edit)
        {
            let keeps_threshold = clause.has("adjust|threshold|N");
            let is_about_one = !wants.needs_several()
                && size.is_none()
                && !clause.has("each|group|all")
                && named(&reading.companies).is_some();
            if let Some(group) = self
                .plural(&reading, size)
                .filter(|_| !(is_about_one || keeps_threshold && self.is_several(&reading.companies)))
            {
                (reading.inherited, reading.companies) = (group.len(), group);
            }
        }
        reading
    }

    /// The number in "the three" or "both".
    fn group_size(&self, clause: &mut Clause) -> Option<u64> {
        let tokens = clause.tokens;
        let is_size = |item: &Item| {
            item.count().is_some_and(|count| count > 1)
                && item.span.start > 0
                && matches!(
                    &*tokens[item.span.start - 1].text,
                    "the" | "those" | "these" | "all" | "same" | "remaining" | "other"
                )
                && tokens[item.span.start].is_word()
        };
        let is_comparative = clause.all("R").any(|item| {
            tokens[item.span.start].text.ends_with("er")
                || matches!(&*tokens[item.span.start].text, "more" | "less" | "worse")
        });
        let stated = clause.take_where(is_size).first().and_then(Item::count).or(clause.has("both").then_some(2));
        let is_pair = || {
            self.history.last().is_some_and(|past| {
                self.is_value(&past.reading) && contest(&past.reading.companies).len() == past.reading.companies.len()
            })
        };
        stated.or((is_comparative && is_pair()).then_some(2))
    }

    /// What an earlier reading was about, without what it asked.
    fn focus(&mut self, base: &Reading, wants: &Wants, clause: &Clause) -> Reading {
        let is_new = wants.names_measure
            || wants.names_subject
            || wants.needs_several()
            || wants.target != Target::Unsaid
            || clause.has("A");
        let mut reading = if is_new { base.unpacked() } else { base.clone() };
        if matches!(base.show, Show::Whether(..)) && base.implied && wants.pools {
            (reading.change, reading.over) = (None, None);
        }
        // "How many grew?" and "which of the three did?" were glances at a group, which a new figure is still asked of.
        let is_glance = |last: &mut Filter| match last {
            Filter::Test(_, _, bound) if matches!(base.companies[..], [Filter::Named(_), _]) => {
                bound.readings().is_empty() && wants.names_measure
            }
            Filter::Test(_, _, Quantity::Number(bound)) => {
                *bound == 0.0 && base.show == Show::Count && base.change.is_some() && wants.pools
            }
            _ => false,
        };
        let is_pointed = clause.has("they|it|that|company|companies|keep|rest");
        if matches!(base.show, Show::Labels | Show::Count)
            && !is_pointed
            && reading.companies.len() > 1
            && !self.is_later_step()
        {
            reading.companies.pop_if(is_glance);
        }
        // Nothing more can be asked of nobody, so the question is about the companies before that.
        while is_new && reading.companies.len() > 1 && self.members(&reading.companies).is_empty() {
            reading.companies.pop();
        }
        let is_picked = matches!(reading.keep, Some(Keep::Top(_)))
            || reading.keep.is_some() && wants.names_measure && reading.axis == Axis::Periods;
        match (reading.axis.clone(), wants.target) {
            (Axis::Groups(_), Target::Groups(_)) | (Axis::Periods, Target::Periods(_)) => {}
            (Axis::Groups(attribute), _) if reading.keep.is_some() => {
                let winners = Reading { show: Show::Labels, ..reading.clone() };
                reading.companies.push(Filter::Among(attribute, Box::new(winners)));
                reading.axis = Axis::Companies;
            }
            (Axis::Periods, _) if is_picked && wants.series.is_none() => {
                (reading.periods, reading.axis) = (self.winning_periods(&reading), Axis::Companies);
            }
            (Axis::Options(_), _) if !is_new => return Reading { show: Show::Values, ..reading },
            _ => reading.axis = Axis::Companies,
        }
        let is_same_rows = reading.axis != Axis::Companies && !wants.names_measure;
        if is_new && !is_same_rows || reading.pool == Some(Aggregate::Count) && reading.axis == Axis::Companies {
            (reading.pool, reading.pool_first) = (None, false);
        }
        if wants.names_measure {
            let keeps_span = wants.series.is_some()
                || matches!(wants.target, Target::Periods(_))
                || clause.has("span|every-year|any-year")
                || clause.items.iter().filter_map(term_of).any(|term| {
                    term.change.is_some() || term.aggregate.is_some() && !self.is_several(contest(&reading.companies))
                });
            if !keeps_span {
                reading.periods = reading.period().into_iter().collect();
            }
            (reading.change, reading.over) = (None, reading.over.filter(|_| clause.has("span") && !wants.changes));
        }
        Reading {
            inherited: reading.companies.len(),
            keep: None,
            show: Show::Values,
            version: Version::Latest,
            ..reading
        }
    }

    pub fn winning_periods(&self, reading: &Reading) -> Vec<Period> {
        let labels = Reading { show: Show::Labels, ..reading.clone() };
        let rows =
            Grounder::new(self.store, &labels).ground(&labels).map(|grounded| self.store.evaluate(&grounded.task).rows);
        let steps = reading.steps();
        let is_winner = |period: &&Period| rows.iter().flatten().any(|row| row.last() == Some(&period.label(steps)));
        let winners: Vec<Period> = steps.iter().filter(is_winner).copied().collect();
        if winners.is_empty() { reading.periods.clone() } else { winners }
    }

    /// The latest answer that was one number.
    pub fn last_value(&self) -> Option<Quantity> {
        self.history.iter().rev().map(|past| &past.reading).find(|reading| self.is_value(reading)).map(Reading::value)
    }
}
