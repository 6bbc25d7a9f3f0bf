//! Features that set what a reading gives against what the question asks for, and against the turn before.

use tieout_lang::rank::{Features, Key};

use super::Draft;
use super::features::{Describer, ROLES};
use crate::link::positions;
use crate::sheet::Class;

impl Describer<'_> {
    /// The words that say what is wanted, each with the kind of word that it points at: "how many" with a measure.
    fn pointers(&self) -> Vec<Key> {
        let symbols = &self.view.links.symbols;
        let is_padding =
            |symbol: &&String| matches!(symbol.as_str(), "the" | "our" | "is" | "was" | "s" | "'" | "-" | "<n>");
        let points = |(at, symbol): (usize, &String)| {
            let pointer = match symbol.as_str() {
                "#most" | "#least" => "#most",
                pointer @ ("many" | "much" | "which" | "what" | "how" | "#count" | "#percent" | "#share") => pointer,
                _ => return None,
            };
            let mut rest = symbols[at + 1..].iter().filter(|symbol| !is_padding(symbol) && *symbol != "of");
            Some(Key::of(pointer).and(rest.next().map_or("", String::as_str)))
        };
        symbols.iter().enumerate().filter_map(points).collect()
    }

    /// Whether the reading gives the sort of thing that is asked for. The gate sees these too.
    pub(super) fn aims(&self, draft: &Draft) -> Vec<Key> {
        let (sheet, field, kind) = (self.view.sheet, draft.columns[0], self.answer_kind(draft));
        let mut aims: Vec<Key> =
            self.pointers().into_iter().map(|key| key.and(kind).and(field.source == "own")).collect();
        let given = draft.columns[2].value.or(field.value);
        if let Some((asker, column)) = self.question.asker().zip(given) {
            let class = if sheet.calls_rows(column) { Class::Name } else { sheet.classes[column] };
            let fits = Key::of(asker).and(class as usize).and(sheet.is_marked(column, asker));
            aims.push(fits.and(self.thing_count(draft).min(1)));
        }
        aims
    }

    pub(super) fn focus(&self, draft: &Draft, features: &mut Features) {
        let (question, links) = (self.question, &self.view.links);
        let [quantity, course, pick, subset, lean] = draft.sketch.names();
        self.aims(draft).into_iter().for_each(|key| features.wide(key));
        for key in self.pointers() {
            features.wide(key.and(quantity).and(draft.columns[0].source));
            features.wide(key.and(pick));
        }
        let directions = links.symbols.iter().filter(|symbol| {
            matches!(symbol.as_str(), "#most" | "#least" | "#more" | "#less" | "#rise" | "#fall" | "#drop" | "#change")
        });
        directions.for_each(|symbol| features.wide(Key::of(symbol).and(lean).and(draft.sketch.course.is_move())));
        for link in draft.columns.iter().filter_map(|slot| slot.link).filter(|link| link.exact == 0) {
            for at in positions(link.words).filter(|at| question.cues[*at].is_some()) {
                let next = links.symbols.get(at + 1).map_or("", String::as_str);
                features.wide(Key::of("named by a cue").and(question.cue(at)).and(next));
                features.wide(Key::of("named by a cue").and(question.cue(at)).and(self.answer_kind(draft)));
            }
        }
        let Some(last) = self.past.first().map(|past| &past.reading) else { return };
        let before = last.sketch.names();
        let is_elliptic = self.ellipsis > 0.5;
        let differing = before.iter().zip([quantity, course, pick, subset]).filter(|(old, new)| *old != new).count();
        features.deep(Key::of("parts changed").and(differing.min(3)).and(is_elliptic));
        features.wide(Key::of("turns from").and(before[1]).and(before[2]).and(course).and(pick));
        features.wide(Key::of("turns from").and(before[0]).and(quantity).and(draft.columns[0].source));
        let slots = [last.field, last.other, last.by, last.on];
        for ((role, slot), old) in
            ROLES.iter().zip(draft.columns).zip(slots).filter(|((_, slot), _)| slot.value.is_some())
        {
            let place = usize::from(slot.value == old) + usize::from(slots.contains(&slot.value));
            features.deep(Key::of(role).and("as in the last turn").and(place).and(slot.source));
            features.wide(Key::of(role).and("as in the last turn").and(place).and(is_elliptic));
        }
    }
}
