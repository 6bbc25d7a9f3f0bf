//! The rules that join items into references to earlier turns.

use tieout_lang::Token;

use crate::link::{Item, Sense, Term};
use crate::parse::clause::Clause;
use crate::reading::{Change, ChangeKind};

impl Clause<'_> {
    pub fn join_references(&mut self) {
        let tokens = self.tokens;
        self.merge("back? O|original|previous|latest question|group|they|company|threshold", "", |m| {
            let turn = match m[1].number() {
                Some(number) => number.value as isize - 1,
                None if m[1].is("original") => 0,
                None => -1,
            };
            (m[2].is("question|group") || m.get(0).is_some() || m[1].is("original") && m[2].is("they|threshold"))
                .then(|| Item::new(Sense::Turn(turn)))
        });
        self.rewrite("O|original count", "", |m| {
            let turn = m[0].number().map_or(0, |number| number.value as isize - 1);
            Some(vec![m[0].with(Sense::Turn(turn)), m[1].clone()])
        });
        self.rewrite("drop|not ratio keep|threshold", "", |_| Some(vec![Item::cue("drop"), Item::cue("threshold")]));
        self.rewrite("not keep|threshold", "", |m| {
            (tokens[m[0].span.start].text == "no").then(|| vec![Item::cue("drop"), Item::cue("threshold")])
        });
        self.rewrite("again|that N dash? threshold", "with|dash", |m| m[1].count().map(|_| vec![Item::cue("again")]));
        self.rewrite("N dash threshold", "", |m| m[0].count().map(|_| Vec::new()));
        self.rewrite("all|any A", "", |m| {
            (m[1].attribute()?.family() == "business"
                && m[0].span.end == m[1].span.start
                && tokens.get(m[1].span.end).is_none_or(Token::is_sign))
            .then(Vec::new)
        });
        // "Relative to Acme's, as a multiple" is a quotient.
        if self.items.windows(2).any(|pair| pair[0].is("as") && pair[1].is("ratio")) && self.has("versus") {
            self.rewrite("as ratio", "", |_| Some(Vec::new()));
            self.merge("versus", "", |_| Some(Item::cue("over")));
        }
        self.rewrite("drop spread|difference|ratio|versus", "", |_| Some(vec![Item::cue("again")]));
        self.merge("above again|that? threshold", "", |_| Some(Item::cue("again")));
        self.rewrite("difference between every-year years", "", |m| {
            let change = Some(Change { kind: ChangeKind::Amount, falling: false });
            Some(vec![m[0].with(Sense::Term(Term { change, is_exact: true, ..Term::default() })), Item::cue("by-year")])
        });
        self.rewrite("drop leader", "", |m| Some(vec![m[0].clone(), Item { symbol: "high", ..m[1].clone() }]));
        self.rewrite("per A", "", |m| Some(vec![Item { symbol: "by", ..m[0].clone() }, m[1].clone()]));
        self.rewrite("count amount", "", |m| Some(vec![Item { symbol: "how-much", ..m[0].clone() }, m[1].clone()]));
        self.rewrite("how-many-times that|it? Q|C? Q? over", "", |m| {
            Some((1..5).filter_map(|part| m.get(part).cloned()).collect())
        });
        if let Some(place) = self.all("L").last().cloned() {
            self.rewrite("elsewhere", "", |m| Some(vec![Item::cue("not"), m[0].with(place.sense.clone())]));
        }
        // "Cut it by 30%" is a product.
        self.rewrite("drop|fell|adjust it|that|they|each by N", "", |m| {
            let share = m[3].number().filter(|number| number.percent)?.value / 100.0;
            let is_raised = matches!(&*tokens[m[0].span.start].text, "raise" | "lift" | "bump");
            Some(vec![
                m[1].clone(),
                Item::cue("times"),
                Item::constant(if is_raised { 1.0 + share } else { 1.0 - share }),
            ])
        });
        self.merge("question N", "", |m| Some(Item::new(Sense::Turn(m[1].count()? as isize - 1))));
        self.merge("back O|original", "", |m| {
            Some(Item::new(Sense::Turn(m[1].number().map_or(0, |number| number.value as isize - 1))))
        });
    }
}
