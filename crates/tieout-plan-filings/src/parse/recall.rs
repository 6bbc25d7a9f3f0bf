//! Offers what earlier turns were about, in place of what the last one was: their companies, measure and periods.

use std::cell::RefCell;

use tieout_core::program::Comparison;
use tieout_lang::rank::Key;

use super::clause::Clause;
use super::context::contest;
use super::wants::{Wants, term_of};
use super::{Parser, Past};
use crate::edit::Visit;
use crate::link::{Item, Role, Sense};
use crate::reading::{Axis, Filter, Quantity, Reading, Show};
use crate::store::Store;
use crate::task::Grounder;

const MOST_GROUPS: usize = 7;
const MOST_TURNS: usize = 6;
/// Of measures, and of periods.
const MOST_OTHERS: usize = 3;

/// The members of each list of filters, which all the readings of a question share.
#[derive(Default)]
pub struct Members(RefCell<Vec<(Vec<Filter>, Vec<u32>)>>);

impl Members {
    pub fn of(&self, store: &Store, filters: &[Filter]) -> Vec<u32> {
        let mut known = self.0.borrow_mut();
        if let Some((_, members)) = known.iter().find(|(other, _)| other == filters) {
            return members.clone();
        }
        let reading = Reading { companies: filters.to_vec(), ..Reading::default() };
        let members = Grounder::new(store, &reading).members(filters);
        known.push((filters.to_vec(), members.clone()));
        members
    }
}

/// Companies that the conversation had.
pub struct Group {
    pub filters: Vec<Filter>,
    pub members: Vec<u32>,
    /// The first step that had them, and the last.
    pub first: usize,
    pub last: usize,
    /// They were all that some step was about, and not a stage on the way.
    pub is_whole: bool,
}

fn kind(filters: &[Filter]) -> &'static str {
    match filters.last() {
        None => "everyone",
        Some(Filter::Named(_)) => "named",
        Some(Filter::Top(..)) => "ranked",
        Some(Filter::Not(_)) => "less some",
        Some(Filter::Test(Comparison::Less | Comparison::AtMost, _, Quantity::Number(_))) => "capped",
        Some(filter) if filter.quantity().is_some() => "tested",
        Some(_) => "class",
    }
}

impl Parser<'_> {
    pub fn members(&self, filters: &[Filter]) -> Vec<u32> {
        self.question.members.of(self.store, filters)
    }

    /// Every group of the conversation, the latest first.
    pub fn groups(&self) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        let mut named: Vec<u32> = Vec::new();
        for (step, past) in self.history.iter().enumerate().rev() {
            let parts = past.reading.measure.iter().flat_map(Quantity::readings).map(Reading::unpacked);
            let mut sets: Vec<(Vec<Filter>, bool)> = Vec::new();
            for Reading { companies, .. } in [past.reading.unpacked()].into_iter().chain(parts) {
                let stages = (1..=companies.len())
                    .rev()
                    .filter(|end| !matches!(companies[end - 1], Filter::Reports(_)) || *end == companies.len());
                sets.extend(stages.map(|end| (companies[..end].to_vec(), end == companies.len())));
            }
            let new: Vec<u32> = past.reading.named().into_iter().filter(|company| !named.contains(company)).collect();
            named.splice(0..0, new);
            sets.extend((named.len() > 1).then(|| (vec![Filter::Named(named.clone())], false)));
            for (filters, is_whole) in sets {
                let members = self.members(&filters);
                match groups.iter_mut().find(|group| group.members == members) {
                    Some(group) => (group.first, group.is_whole) = (step, group.is_whole || is_whole),
                    None if members.is_empty() => {}
                    None => groups.push(Group { filters, members, first: step, last: step, is_whole }),
                }
            }
        }
        groups
    }

    fn age(&self, step: usize) -> usize {
        (self.turn - self.history[step].turn).min(4)
    }

    /// Whether the sentence has a word of its own that the question of this step had: "the cutters", after "which cut".
    fn echoes(&self, step: usize) -> bool {
        self.question.echoed.contains(&self.history[step].turn)
    }

    /// Lets the sentence start from any earlier turn.
    pub fn recall_turn(&mut self, clause: &Clause, usual: Reading) -> Reading {
        let is_last_of_turn =
            |step: &usize| self.history.get(step + 1).is_none_or(|next| next.turn != self.history[*step].turn);
        let mut steps: Vec<usize> = (0..self.history.len()).rev().filter(is_last_of_turn).collect();
        steps.retain(|step| self.history[*step].reading != usual);
        steps.truncate(MOST_TURNS);
        let own = self.history.iter().rposition(|past| past.reading == usual);
        let Some(own) = own.filter(|_| !steps.is_empty() && (self.chooser.sentence == 0 || clause.has("back|again")))
        else {
            return usual;
        };
        steps.insert(0, own);
        let said: Vec<&Quantity> = clause.items.iter().filter_map(|item| term_of(item)?.measure.as_ref()).collect();
        let shares_measure = |reading: &Reading| {
            let concepts: Vec<_> = reading.measure.iter().flat_map(Quantity::concepts).collect();
            said.iter().flat_map(|measure| measure.concepts()).any(|concept| concepts.contains(&concept))
        };
        let goes_back = clause.has("back|original|previous");
        let cost = |step: &usize| match self.echoes(*step) {
            _ if *step == own => 0.0,
            true => 1.5,
            false => 0.15 * self.age(*step) as f32 + if goes_back { 1.5 } else { 3.0 },
        };
        let options: Vec<_> =
            steps.iter().map(|step| (if *step == own { "usual" } else { "other" }, cost(step))).collect();
        let step = steps[self.chooser.choose("turn", None, &options)];
        let Past { reading, turn } = self.history[step].clone();
        self.chooser.describe([
            Key::of("age").and(self.age(step)),
            Key::of("opening").and(turn == 0),
            Key::of("echo").and(self.echoes(step)),
            Key::of("shares a measure").and(shares_measure(&reading)),
            Key::of("shape").and(reading.shape()),
            Key::of("shapes").and(reading.shape()).and(usual.shape()),
        ]);
        if step + 1 != self.history.len() {
            self.history.push(Past { reading: reading.clone(), turn });
        }
        reading
    }

    /// Lets a sentence that names no company be about any earlier group.
    pub fn recall_group(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants, is_operand: bool) {
        let described = clause.items.iter().find_map(|item| match &item.sense {
            Sense::Recalled(_, filters) => Some(filters.clone()),
            _ => None,
        });
        if let Some(filters) = described {
            return regroup(filters, clause, reading, wants);
        }
        let is_pointed = clause.has("they|group|all|whole|rest|both|each|leader|it|company|companies|original|that");
        let is_named = clause.all("C").any(|item| item.role == Role::Plain) && !clause.has("add|they|group");
        if is_named || is_operand && !is_pointed {
            return;
        }
        let own = self.members(&reading.unpacked().companies);
        let mut groups = self.groups();
        let usual = groups.iter().position(|group| group.members == own).map(|at| groups.remove(at));
        groups.retain(|group| group.members.len() > 1 || !wants.ranks && !wants.counts);
        groups.truncate(MOST_GROUPS);
        if groups.is_empty() {
            return;
        }
        let asks_all = clause.has("all|whole|original");
        let cost = |group: &Group| match self.echoes(group.first) && group.is_whole {
            true => 0.5,
            false if asks_all && group.members.len() > own.len() => 0.4 + 0.2 * self.age(group.last) as f32,
            false => 0.2 * self.age(group.last) as f32 + if is_pointed { 2.0 } else { 3.0 },
        };
        let options: Vec<_> = [("usual", 0.0)].into_iter().chain(groups.iter().map(|g| ("other", cost(g)))).collect();
        let taken = self.chooser.choose("group", None, &options).checked_sub(1).map(|at| &groups[at]);
        if let Some(group) = taken.or(usual.as_ref()) {
            let traits = self.traits(group, &own, clause);
            self.chooser.describe(traits);
        }
        if let Some(group) = taken {
            regroup(group.filters.clone(), clause, reading, wants);
        }
    }

    fn traits(&self, group: &Group, usual: &[u32], clause: &Clause) -> Vec<Key> {
        let holds = |all: &[u32], some: &[u32]| some.iter().all(|company| all.contains(company));
        let size = group.members.len();
        let has_size =
            |token: &tieout_lang::NumberMention| token.value == size as f64 && !token.currency && !token.percent;
        let is_tested_by = |item: &Item| {
            let tested = group.filters.last().and_then(Filter::quantity).map(Quantity::timeless);
            tested.is_some() && term_of(item).and_then(|term| term.measure.as_ref()) == tested
        };
        let opening = &self.history[group.first];
        vec![
            Key::of("age").and(self.age(group.last)),
            Key::of("opening").and(opening.turn == 0 && group.is_whole),
            Key::of("echo").and(self.echoes(group.first) && group.is_whole),
            Key::of("kind").and(kind(&group.filters)).and(group.is_whole),
            Key::of("size").and(size.min(3)),
            Key::of("counted").and(size > 1 && tieout_lang::numbers(clause.tokens).iter().any(has_size)),
            Key::of("beside the usual").and(holds(&group.members, usual)).and(holds(usual, &group.members)),
            Key::of("same measure").and(clause.items.iter().any(is_tested_by)),
            Key::of("listed").and(group.is_whole && matches!(opening.reading.show, Show::Labels | Show::Count)),
        ]
    }

    /// Lets a sentence that names no measure, or no period, take that of an earlier turn.
    pub fn recall_figure(&mut self, clause: &Clause, reading: &mut Reading, wants: &Wants) {
        let is_figured = wants.names_measure
            || wants.names_time
            || wants.ranks
            || wants.pools
            || wants.filters
            || wants.changes
            || wants.amounts
            || clause.has("what|C|each");
        if !is_figured || reading.is_derived() || matches!(reading.axis, Axis::Options(_)) {
            return;
        }
        let earlier: Vec<Reading> = self.history.iter().rev().map(|past| past.reading.unpacked()).collect();
        if clause.items.iter().filter_map(term_of).all(|term| term.measure.is_none()) {
            let figure = |reading: &Reading| (reading.measure.clone(), reading.change, reading.over);
            let plain =
                Reading { change: None, over: None, periods: Vec::from_iter(reading.period()), ..reading.clone() };
            let offered = [&plain].into_iter().chain(&earlier).filter(|other| other.measure.is_some());
            if let Some(other) = self.another("measure", reading, offered, figure) {
                reading.imply(other);
                reading.implied = other.implied;
            }
        }
        // After a glance at the year before, a change is still that of the later year.
        let is_change = clause.items.iter().filter_map(term_of).any(|term| term.change.is_some());
        if let [period] = reading.periods[..]
            && is_change
            && !wants.names_time
            && reading.change.is_none()
            && earlier.iter().take(4).filter_map(Reading::period).any(|other| other.months() == period.months() + 12)
            && self.chooser.whether("the later year", true, 2.0)
        {
            reading.periods = vec![period.shifted(12)];
        }
        if !wants.names_time {
            let offered = earlier.iter().filter(|other| !other.periods.is_empty());
            if let Some(other) = self.another("period", reading, offered, |reading| reading.periods.clone()) {
                reading.periods.clone_from(&other.periods);
            }
        }
    }

    /// `None`, or one of the readings whose part differs from the usual one's.
    fn another<'r, Part: PartialEq>(
        &mut self,
        name: &'static str,
        usual: &Reading,
        offered: impl Iterator<Item = &'r Reading>,
        part: impl Fn(&Reading) -> Part,
    ) -> Option<&'r Reading> {
        let mut others: Vec<&Reading> = Vec::new();
        for other in offered.filter(|other| part(other) != part(usual)) {
            if others.len() < MOST_OTHERS && others.iter().all(|known| part(known) != part(other)) {
                others.push(other);
            }
        }
        let options = [("usual", 0.0), ("latest", 2.8), ("earlier", 3.4), ("earlier", 3.8)];
        let other = others[self.chooser.choose(name, None, &options[..=others.len()]).checked_sub(1)?];
        self.chooser.describe([
            Key::of("implied").and(usual.implied).and(other.implied),
            Key::of("changes").and(usual.change.is_some()).and(other.change.is_some()),
            Key::of("periods").and(usual.periods.len().min(3)).and(other.periods.len().min(3)),
            Key::of("later").and(other.period().map(|p| p.months()) > usual.period().map(|p| p.months())),
        ]);
        Some(other)
    }
}

/// Puts a group in the place of the reading's companies. An edit keeps the rank that picked among those.
fn regroup(filters: Vec<Filter>, clause: &mut Clause, reading: &mut Reading, wants: &Wants) {
    clause.take_where(|item| {
        item.is("whole|original|everywhere|rest|leader") || matches!(item.sense, Sense::Recalled(..))
    });
    clause.items.push(Item::cue("they"));
    if reading.is_derived() && wants.is_edit {
        let old = contest(&reading.unpacked().companies).to_vec();
        reading.measure.iter_mut().for_each(|measure| {
            measure.edit_filters(|list| {
                if list.starts_with(&old) {
                    list.splice(..old.len(), filters.clone());
                }
            });
        });
        return;
    }
    if reading.is_derived() {
        *reading = reading.unpacked();
    }
    let is_kept = wants.is_edit && clause.has("again") && contest(&filters).len() == filters.len();
    let rank = reading.companies.pop_if(|last| is_kept && matches!(last, Filter::Top(..)) && !filters.contains(last));
    reading.inherited = filters.len();
    reading.companies = filters.into_iter().chain(rank).collect();
}
