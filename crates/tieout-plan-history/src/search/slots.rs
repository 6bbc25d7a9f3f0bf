//! The ways to fill a sketch's columns, number and dates.

use tieout_core::program::Comparison;
use tieout_core::{Layout, Unit};

use super::{Filling, Past, View};
use crate::link::{Mask, NumberLink, Question, TimeLink, mask, period_around};
use crate::reading::{Filter, Limit, Period, Reading, When};
use crate::sheet::Class;
use crate::sketch::{Course, Pick, Quantity, Sketch, Subset};

type Column<'a> = Filling<'a, Option<usize>>;

pub(super) struct Slots<'a> {
    /// Field, other, by and on.
    columns: [Vec<Column<'a>>; 4],
    pub limits: Vec<Filling<'a, Limit>>,
}

impl<'a> Slots<'a> {
    pub fn new(sketch: Sketch, question: &Question, view: &'a View, past: &[Past]) -> Slots<'a> {
        use Quantity::*;
        let previous = past.first().map(|past| &past.reading);
        let kept = |slots: &[fn(&Reading) -> Option<usize>]| -> Vec<usize> {
            past.iter().take(2).flat_map(|past| slots.iter().filter_map(|slot| slot(&past.reading))).collect()
        };
        let mut fields = kept(&[|past| past.field, |past| past.on, |past| past.by, |past| past.other]);
        // "When did she move to Sales?" is followed by "from where?".
        if matches!(sketch.quantity, Before | After | ChangedWhen) {
            let filtered = previous.iter().flat_map(|past| &past.filters).filter_map(Filter::column);
            fields.extend(filtered.filter(|column| !view.sheet.names_things(*column)));
        }
        let is_sortable = |class: Class| class.is_number() || class == Class::Date;
        let field_fits = |class: Class| match sketch.quantity {
            Value | Distinct | Changes | ChangedWhen | Before | After => true,
            Extreme => is_sortable(class),
            _ => class.is_number(),
        };
        let on_fits = |class: Class| match sketch.course {
            Course::Changed | Course::Left | Course::Unchanged => class != Class::Key,
            Course::Moved => is_sortable(class) || class == Class::Category,
            _ if sketch.subset == Subset::AtPeak => is_sortable(class) || class == Class::Category,
            _ => is_sortable(class),
        };
        let slot = |is_taken: bool, fits: &dyn Fn(Class) -> bool, kept: &[usize]| match is_taken {
            true => columns(question, view, fits, kept, if sketch.quantity.takes_two_fields() { 7 } else { 4 }),
            false => vec![Filling::of(None, "none", 0, 0.0)],
        };
        let by_fits = |class: Class| class.is_text() || matches!(class, Class::Year | Class::Measure);
        let mut columns = [
            slot(sketch.quantity.takes_field(), &field_fits, &fields),
            slot(sketch.quantity.takes_two_fields(), &field_fits, &kept(&[|past| past.other, |past| past.field])),
            slot(sketch.pick.is_grouped(), &by_fits, &kept(&[|past| past.by, |past| past.field])),
            slot(sketch.takes_deciding_field(), &on_fits, &fields),
        ];
        columns[2].retain(|by| {
            by.value.is_none_or(|column| {
                view.sheet.classes[column] != Class::Measure || view.sheet.is_level(column) && by.link.is_some()
            })
        });
        columns[1].retain(|other| matches!(other.source, "own" | "kept" | "none"));
        Slots { columns, limits: limits(sketch, question, view, previous) }
    }

    pub fn columns(&self) -> Vec<[&Column<'a>; 4]> {
        let [fields, others, bys, ons] = &self.columns;
        let differ = |a: &Column, b: &Column| a.value.is_none() || a.value != b.value;
        let mut all = Vec::new();
        for field in fields {
            for other in others.iter().filter(|other| differ(field, other)) {
                for by in bys.iter().filter(|by| differ(field, by)) {
                    all.extend(ons.iter().map(|on| [field, other, by, on]));
                }
            }
        }
        all
    }
}

fn columns<'a>(
    question: &Question,
    view: &'a View,
    fits: &dyn Fn(Class) -> bool,
    kept: &[usize],
    most_named: usize,
) -> Vec<Column<'a>> {
    let sheet = view.sheet;
    let named = view.links.fields.iter().filter(|link| fits(sheet.classes[link.column])).take(most_named);
    let mut all: Vec<Column> = named
        .map(|link| Filling {
            link: Some(link),
            ..Filling::of(Some(link.column), "own", link.words, 1.0 - link.strength())
        })
        .collect();
    let is_wide = sheet.is(Layout::Single);
    let ranks = sheet.columns_of(Class::Rank).next().map(|column| (column, "rank"));
    let main = sheet.main.map(|column| (column, if sheet.order.is_some() { "main" } else { "guess" }));
    let category = sheet.columns_of(Class::Category).next().map(|column| (column, "default"));
    let graded = (0..sheet.classes.len()).find(|column| sheet.is_graded(*column)).map(|column| (column, "graded"));
    let defaults = sheet.order.map(|column| (column, "order")).into_iter().chain(main).chain(ranks);
    let defaults = defaults.chain(graded).chain(category);
    let defaults = sheet.label.map(|column| (column, "default")).into_iter().chain(defaults.filter(|_| !is_wide));
    let implied = view.links.values.iter().flatten().take(4).map(|link| link.column);
    let is_asked = |column: &usize| question.asker().is_some_and(|asker| !is_wide && sheet.is_marked(*column, asker));
    let asked: Vec<usize> = sheet.columns_of(Class::Category).filter(is_asked).collect();
    let source = if asked.len() == 1 { "asked" } else { "asked among several" };
    let others = (kept.iter().map(|column| (*column, "kept", 0.4)))
        .chain(asked.into_iter().take(3).map(|column| (column, source, 0.55)))
        .chain(defaults.map(|(column, source)| (column, source, 0.7)))
        .chain(implied.map(|column| (column, "implied", 0.8)));
    for (column, source, cost) in others {
        // A weak match must not hide that the column was also the subject of the last turn.
        let is_known =
            |known: &Column| known.value == Some(column) && known.link.is_none_or(|link| link.strength() > 0.6);
        if fits(sheet.classes[column]) && !all.iter().any(is_known) {
            all.push(Filling::of(Some(column), source, 0, cost));
        }
    }
    all
}

fn limits<'a>(sketch: Sketch, question: &Question, view: &View, previous: Option<&Reading>) -> Vec<Filling<'a, Limit>> {
    let bounds = sketch.takes_bound();
    let ranks = matches!(sketch.pick, Pick::Top | Pick::TopValue) || sketch.subset == Subset::Leading;
    let is_place =
        |at: usize| matches!(question.word(at), "number" | "#" | "." | "no" | "position") || question.cue(at) == "rank";
    let most = (2 * view.sheet.table().rows / view.sheet.history.dates.len() as u64).clamp(25, 1000) as f64;
    let own = |number: &NumberLink| {
        let value = number.mention.value;
        let is_count = number.comparison.is_none() && value.fract() == 0.0 && (1.0..=most).contains(&value);
        let limit = match number.mention.ordinal {
            _ if bounds => {
                let value = if number.mention.percent { value / 100.0 } else { value };
                Limit::Bound(number.comparison.unwrap_or(Comparison::Equal), value)
            }
            true if ranks && is_count => Limit::Nth(value as u64),
            false if ranks && is_count && is_place(number.mention.span.start.wrapping_sub(1)) => {
                Limit::Nth(value as u64)
            }
            false if ranks && is_count => Limit::Count(value as u64),
            _ => return None,
        };
        let limit = if matches!(limit, Limit::Count(1) | Limit::Nth(1)) { Limit::None } else { limit };
        Some(Filling::of(limit, "own", number.digits, 0.0))
    };
    let mut all: Vec<_> = view.links.numbers.iter().filter_map(own).collect();
    let kept = previous.map(|previous| previous.limit).filter(|limit| match limit {
        Limit::None => false,
        Limit::Bound(..) => bounds,
        _ => ranks,
    });
    all.extend(kept.map(|limit| Filling::of(limit, "kept", 0, 0.2)));
    // "More loans than deposits" is a difference above 0.
    if bounds && sketch.quantity == Quantity::Minus && all.is_empty() && question.says(&["more", "less"]) {
        let comparison = if question.says(&["less"]) { Comparison::Less } else { Comparison::Greater };
        all.push(Filling::of(Limit::Bound(comparison, 0.0), "than", 0, 0.0));
    }
    // "And the other way round?" and "in 2024?" are still about the top ten.
    let is_alike = |past: &Reading| {
        let asks_anew =
            question.tokens.iter().any(|token| matches!(token.text.as_str(), "which" | "who" | "what" | "one"));
        sketch.subset == Subset::Leading && past.sketch.subset == Subset::Leading
            || past.sketch == sketch && all.len() == 1 && !asks_anew && question.tokens.len() < 7
    };
    let is_kept =
        kept.is_some() && previous.is_some_and(is_alike) && !question.says(&["most", "least", "first", "last"]);
    all.extend((!bounds && !is_kept).then(|| Filling::of(Limit::None, "none", 0, 0.0)));
    all
}

/// A number as a column stores it: 5% is 0.05 only where the column holds fractions.
pub(super) fn stored(number: &NumberLink, unit: &Unit) -> f64 {
    let value = number.mention.value;
    if *unit == Unit::Percent && (number.mention.percent || value.abs() > 1.0) { value / 100.0 } else { value }
}

pub(super) fn whens<'a>(question: &Question, view: &View, past: &[Past]) -> Vec<Filling<'a, When>> {
    let time = &view.links.time;
    let mut all = Vec::new();
    let mut offer = |when: When, source, words, cost| {
        if all.iter().all(|known: &Filling<When>| known.value != when || known.words != words) {
            all.push(Filling::of(when, source, words, cost));
        }
    };
    let between = |a: Period, b: Period| if a.last <= b.last { When::Between(a, b) } else { When::Between(b, a) };
    let earlier: Vec<When> = past.iter().map(|past| past.reading.when).filter(|when| *when != When::Unsaid).collect();
    // A turn that named no date was about the latest snapshot.
    let latest = view.sheet.history.dates.last().map(|date| period_around(*date, view.sheet.history.grain));
    let said = |past: &Past| match past.reading.when {
        When::Unsaid if past.reading.sketch.course == Course::At => latest.map(When::At),
        when => past.answer.map(When::At).or(Some(when).filter(|when| *when != When::Unsaid)),
    };
    let points: Vec<When> = past.iter().filter_map(said).collect();
    let anchor = past
        .iter()
        .find_map(|past| past.answer.or(past.reading.when.anchor()))
        .or(points.first().and_then(|when| when.anchor()));
    let follows_than = |words: Mask| {
        (1..6).any(|back| {
            question.word(question.before(words.trailing_zeros() as usize).wrapping_sub(back - 1)) == "than"
        })
    };
    if time.when != When::Unsaid {
        offer(time.when, "own", time.words, 0.0);
        match (time.when, earlier.first(), anchor) {
            (When::At(new), Some(When::Between(start, end)), _) => {
                offer(between(new, *end), "new-start", time.words, 0.5);
                offer(between(*start, new), "new-end", time.words, 0.5);
            }
            (When::At(new) | When::Since(new) | When::Until(new), _, Some(old)) if new != old => {
                let joined = if follows_than(time.words) { When::Pair(new, old) } else { between(old, new) };
                offer(joined, "joined", time.words, 0.5);
                // "Was it higher in 2019?" sets that year against the one just asked about, though it is earlier.
                if question.says(&["more", "less"]) && !follows_than(time.words) && new.last < old.last {
                    offer(When::Pair(old, new), "against", time.words, 0.5);
                }
            }
            _ => {}
        }
        // "Who on the 2022 list is no longer on it?" runs from then to now.
        if let When::At(start) = time.when
            && (time.words.trailing_zeros() as usize..question.tokens.len())
                .any(|at| matches!(question.cue(at), "stay" | "remove" | "since") || question.word(at) == "longer")
        {
            offer(When::Since(start), "onward", time.words, 0.4);
        }
        let dates_a_field =
            view.links.fields.iter().any(|link| matches!(view.sheet.classes[link.column], Class::Date | Class::Year));
        if !dates_a_field && !time.is_relative {
            return all;
        }
        for skipped in (0..time.mentions.len()).filter(|_| time.mentions.len() > 1) {
            let mut rest = time.mentions.clone();
            let (span, _) = rest.remove(skipped);
            offer(TimeLink::bounded(question, &rest), "own", time.words & !mask(span), 0.3);
        }
    }
    offer(When::Unsaid, "none", 0, 0.0);
    if let Some(answer) = past.first().and_then(|past| past.answer) {
        offer(When::At(answer), "answer", 0, 0.1);
    }
    let says_still = question.tokens.iter().any(|token| token.text == "still");
    if let Some(When::At(then)) = earlier.first().filter(|_| says_still) {
        offer(When::Since(*then), "kept", 0, 0.1);
    } else if let Some(kept) = earlier.first() {
        offer(*kept, if past[0].reading.when == *kept { "kept" } else { "older" }, 0, 0.1);
    }
    // The dates found for two different things bound nothing, unless the question joins them.
    let are_unrelated =
        matches!(past, [a, b, ..] if a.answer.and(b.answer).is_some() && a.reading.filters != b.reading.filters);
    if let [When::At(last), When::At(before), ..] = points[..]
        && last != before
        && (!are_unrelated || question.says(&["between", "gap", "them"]))
    {
        offer(between(before, last), "spanned", 0, 0.3);
    }
    if let Some(anchor) = anchor.filter(|_| question.cues.contains(&Some("since"))) {
        offer(When::Since(anchor), "since-then", 0, 0.2);
    }

    all
}
