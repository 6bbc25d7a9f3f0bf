//! Chooses the revisions of a page that make its timeline.

use chrono::{SecondsFormat, TimeDelta};
use serde_json::Value as Json;

use super::{Page, State, Timeline, TimelineOptions};
use crate::history::infobox::leading_number;

/// An edit was reverted if the infobox is back as it was within this many edits and this long.
const REVERT_EDITS: usize = 15;
const REVERT_TIME: TimeDelta = TimeDelta::days(7);
/// A figure that moves by this factor and comes back was never true.
const SPIKE: f64 = 10.0;

pub(super) fn timeline(mut page: Page, options: &TimelineOptions) -> Option<Timeline> {
    page.states.sort_by_key(|state| state.time);
    let (lasting, reverted) = without_reverts(&page.states);
    let plausible =
        |at: &usize| !lasting[*at].fields.is_empty() && is_plausible(&lasting[..*at], lasting[*at], &lasting[at + 1..]);
    let sound: Vec<&State> = (0..lasting.len()).filter(plausible).map(|at| lasting[at]).collect();
    let before_infobox = lasting.iter().take_while(|state| state.fields.is_empty()).count();
    let mut min_changes = options.min_changes.max(1);
    let mut kept = thinned(&sound, min_changes, &options.fields);
    while options.at_most.is_some_and(|most| kept.len() > most.max(2)) {
        min_changes += 1;
        kept = thinned(&sound, min_changes, &options.fields);
    }
    let snapshot =
        |state: &&State| (state.time.to_rfc3339_opts(SecondsFormat::Secs, true), Json::Object(state.fields.clone()));
    (!kept.is_empty()).then(|| Timeline {
        snapshots: kept.iter().map(snapshot).collect(),
        title: page.title,
        revisions: page.revisions,
        reverted,
        implausible: lasting.len() - sound.len() - before_infobox,
        min_changes,
    })
}

/// The states that stood, and how many were undone.
fn without_reverts(states: &[State]) -> (Vec<&State>, usize) {
    let (mut kept, mut reverted) = (Vec::<&State>::new(), 0);
    for state in states {
        let recent = kept.len().saturating_sub(REVERT_EDITS + 1)..kept.len().saturating_sub(1);
        let is_restored =
            |at: &usize| kept[*at].fields == state.fields && state.time - kept[at + 1].time <= REVERT_TIME;
        match recent.rev().find(is_restored) {
            Some(at) => reverted += kept.drain(at + 1..).count(),
            None => kept.push(state),
        }
    }
    (kept, reverted)
}

/// Implausible: half of the fields vanish, or a figure leaps or turns into words, and soon comes back.
fn is_plausible(earlier: &[&State], state: &State, later: &[&State]) -> bool {
    let (earlier, later) =
        (&earlier[earlier.len().saturating_sub(REVERT_EDITS)..], &later[..later.len().min(REVERT_EDITS)]);
    let is_fuller = |other: &&State| other.fields.len() > state.fields.len() * 2;
    let figure = |value: &Json| Some(leading_number(value.as_str()?)?.0.abs());
    let spikes = |(field, value): (&String, &Json)| {
        let other = |state: &&State| state.fields.get(field).filter(|other| *other != value).map(figure);
        let (Some(Some(before)), Some(Some(after))) =
            (earlier.iter().rev().find_map(other), later.iter().find_map(other))
        else {
            return false;
        };
        let apart = |a: f64, b: f64| a.max(b) / a.min(b);
        // Small counts, such as matches so far this year, leap and reset in earnest.
        let leaps =
            figure(value).is_none_or(|own| own > 0.0 && own.max(before) >= 100.0 && apart(own, before) >= SPIKE);
        leaps && apart(before, after) < 2.0
    };
    !(earlier.iter().any(is_fuller) && later.iter().any(is_fuller) || state.fields.iter().any(spikes))
}

/// The first and the last, and each that differs enough from the last one kept.
fn thinned<'a>(states: &[&'a State], min_changes: usize, tracked: &[String]) -> Vec<&'a State> {
    let mut kept: Vec<&State> = Vec::new();
    for (at, state) in states.iter().enumerate() {
        let changes = |last: &&State| {
            let fields =
                state.fields.keys().chain(last.fields.keys().filter(|field| !state.fields.contains_key(*field)));
            let is_tracked = |field: &&String| tracked.is_empty() || tracked.contains(field);
            fields.filter(is_tracked).filter(|field| state.fields.get(*field) != last.fields.get(*field)).count()
        };
        let needed = if at + 1 == states.len() { 1 } else { min_changes };
        if kept.last().is_none_or(|last| changes(last) >= needed) {
            kept.push(state);
        }
    }
    kept
}
