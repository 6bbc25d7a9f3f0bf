//! Marks the items that a sentence leaves out or replaces.

use crate::link::{Item, Role};
use crate::parse::clause::Clause;

impl Clause<'_> {
    /// Marks what follows "without" or "instead of".
    pub fn mark_roles(&mut self) {
        let passed = "companies|company|they|any|all|with|who|which|of|that|keep";
        let mut position = 0;
        while position < self.items.len() {
            let cue = self.items[position].clone();
            let role = if cue.is("drop|not") { Role::Dropped } else { Role::Replaced };
            let target = (position + 1..self.items.len()).find(|at| !self.items[*at].is(passed));
            let is_later = |at: usize| {
                self.items[at].is("Q")
                    && self.items[at..]
                        .iter()
                        .any(|item| item.is("more|less|above|below|at-least|at-most|negative|threshold|high|low"))
            };
            let is_substitute = cue.is("swap") && self.tokens[cue.span.start].text == "substitute";
            match target.filter(|at| {
                cue.is("drop|not|instead-of|swap") && self.items[*at].is("C|K|P|F|R|T|Q|N|A") && !is_later(*at)
            }) {
                Some(mut target) => {
                    if is_substitute && self.is_at(target + 1, self.items[target].symbol) {
                        target += 1;
                    }
                    // Dropping those outside Texas keeps Texas.
                    let is_twice = role == Role::Dropped && self.items[target].role == Role::Dropped;
                    self.items[target].role = if is_twice { Role::Plain } else { role };
                    while self.is_at(target + 1, "and|or")
                        && self.is_at(target + 2, self.items[target].symbol)
                        && !self.items[target].is("Q")
                    {
                        target += 2;
                        self.items[target].role = role;
                    }
                    self.items[position] =
                        Item { span: cue.span, ..Item::cue(if role == Role::Replaced { "again" } else { "keep" }) };
                }
                // What "instead of the quarter" replaces is plain from what takes its place.
                None if cue.is("instead-of") => {
                    self.items[position].symbol = "again";
                    if let Some(at) = target.filter(|at| self.is_at(*at, "years|quarters|percent|amount")) {
                        self.items.remove(at);
                    }
                }
                None => position += 1,
            }
        }
    }
}
