//! Which columns and filters a sketch can take.

use tieout_core::{Layout, Role};

use super::Filling;
use crate::link::Question;
use crate::reading::{Filter, Test, When};
use crate::sheet::{Class, Sheet};
use crate::sketch::{Course, Lean, Pick, Quantity, Sketch, Subset};

pub(super) fn gives_dates(sketch: Sketch) -> bool {
    sketch.asks_when()
        || matches!(sketch.quantity, Quantity::DateCount | Quantity::Span)
        || matches!(sketch.course, Course::Series | Course::Steps | Course::Pace)
}

/// Some parts of a sketch are never meant unless a word, or the turn before, has them.
pub(super) fn is_licensed(sketch: Sketch, question: &Question, previous: Option<Sketch>) -> bool {
    let was = |test: fn(Sketch) -> bool| previous.is_some_and(test);
    let is_mean = matches!(sketch.quantity, Quantity::Sum | Quantity::Mean);
    let median_fits = match sketch.quantity {
        Quantity::Median => question.says(&["median"]) || was(|past| past.quantity == Quantity::Median),
        Quantity::Rows | Quantity::Share => !question.says(&["median"]),
        _ => !(is_mean && question.says(&["median"]) && !question.says(&["mean", "sum"])),
    };
    let is_fall = sketch.lean == Lean::Down
        && sketch.pick == Pick::Whole
        && matches!(sketch.course, Course::Change | Course::Growth);
    let lean_fits = !is_fall
        || question.says(&["fall", "drop", "less", "least", "remove"])
        || was(|past| past.lean == Lean::Down && past.course.is_move());
    // After "which is larger?", the gap is a size and has no sign.
    let is_signed_gap = sketch.pick == Pick::Gap && sketch.lean != Lean::Level && !sketch.course.is_series();
    let gap_fits = !is_signed_gap || question.says(&["more", "less"]) || !was(|past| past.pick == Pick::Which);
    // "What was its size?" is about the winner, and no second contest.
    let chooses = question.tokens.iter().any(|token| matches!(token.text.as_str(), "which" | "who" | "or"));
    let contest_fits = sketch.pick != Pick::Which || chooses || !question.says(&["it"]);
    let multiplies = (1..question.tokens.len()).any(|at| {
        (question.word(at), question.word(at + 1)) == ("multiplied", "by")
            || question.word(at) == "times"
                && question.cue(at - 1).is_empty()
                && !question.says(&["each", "more"])
                && question.word(at - 1) != "many"
    });
    let operator_fits = !(multiplies && sketch.quantity == Quantity::Ratio);
    let speaks_of_rank = question.says(&["most", "least", "peak", "first", "last", "rank"])
        || question.tokens.iter().any(|token| token.text.ends_with("est") || token.stem == "won");
    let subset_fits = match sketch.subset {
        Subset::Beyond => !question.says(&["median"]),
        Subset::Leading if !speaks_of_rank && !was(|past| past.lean != Lean::Level) => false,
        Subset::Leading if matches!(sketch.pick, Pick::Top | Pick::TopValue) => {
            question.tokens.iter().all(|token| token.text != "bottom")
        }
        _ => true,
    };
    // A mere change has no direction, so these words ask for more than it can tell.
    let is_directed = question.says(&["rise", "fall", "more", "less"])
        && !question.tokens.iter().any(|token| matches!(token.text.as_str(), "or" | "than" | "over" | "under"));
    let (says_up, says_down) = (question.says(&["rise", "more"]), question.says(&["fall", "less"]));
    let goes_against = sketch.course == Course::Moved
        && says_up != says_down
        && (sketch.lean == Lean::Up) == says_down
        && question.tokens.iter().all(|token| !matches!(token.text.as_str(), "over" | "under" | "not"));
    median_fits
        && lean_fits
        && gap_fits
        && contest_fits
        && operator_fits
        && subset_fits
        && !goes_against
        && !(is_directed && sketch.course == Course::Changed)
}

fn is_present_perfect(question: &Question) -> bool {
    let is_participle = |word: &str| word.ends_with("ed") || matches!(word, "been" | "had" | "held");
    (0..question.tokens.len())
        .any(|at| matches!(question.word(at), "has" | "have") && is_participle(question.word(at + 1)))
}

/// A reading of one snapshot cannot account for two dates.
pub(super) fn fits_dates(sketch: Sketch, when: &Filling<When>, question: &Question) -> bool {
    let is_point = matches!(when.value, When::At(_));
    match sketch.course {
        // A ratio in one snapshot is of two fields, not of two dates.
        Course::Multiple => !(is_point && when.words != 0),
        // "How many have held it?" runs to the present, whatever date the last turn had.
        Course::Pooled => !(is_point && when.source == "kept" && is_present_perfect(question)),
        Course::At => when.words == 0 || !matches!(when.value, When::Between(..) | When::Pair(..)),
        Course::Debut => when.value == When::Unsaid,
        _ => true,
    }
}

/// Whether it looks for a change in a column that never has one, and that the question does not name.
pub(super) fn follows_a_constant(sketch: Sketch, columns: [&Filling<Option<usize>>; 4], sheet: &Sheet) -> bool {
    use Quantity::{After, Before, ChangedWhen, Changes, Value};
    let followed = match (sketch.quantity, sketch.course) {
        (Before | After | Changes | ChangedWhen, _) | (Value, Course::Whether) => columns[0],
        (_, Course::Changed | Course::Left | Course::Unchanged | Course::Moved) => columns[3],
        _ => return false,
    };
    let is_meant = |column: usize| matches!(followed.source, "own" | "kept") && !sheet.calls_rows(column);
    // A key cannot change, but the holder of a role can.
    let may_be_a_role = matches!(sketch.quantity, Before | After) && followed.source == "default";
    followed.value.is_some_and(|column| {
        !(sheet.is_timeline() || sheet.varies[column] || is_meant(column) || may_be_a_role && sheet.calls_rows(column))
    })
}

/// `columns` are field, other, by and on.
pub(super) fn fits(sketch: Sketch, columns: [Option<usize>; 4], filters: &[Filter], sheet: &Sheet) -> bool {
    let is_settled = |by: usize| {
        filters.iter().any(|filter| {
            (filter.column() == Some(by) || sheet.names_things(by) && filter.column() == sheet.history.key)
                && matches!(filter.choices(), [only] if matches!(&only.test, Test::OneOf(values) if values.len() == 1))
        })
    };
    let has_order = |on: usize| {
        matches!(sketch.course, Course::Changed | Course::Left | Course::Unchanged)
            || !sheet.classes[on].is_text()
            || sheet.is_graded(on)
    };
    // Nothing comes before or after a thing itself, unless it held a role or had another name.
    let is_alone = matches!(filters, [only] if only.column() == sheet.history.key) && !sheet.is_timeline();
    let follows_itself = matches!(sketch.quantity, Quantity::Before | Quantity::After)
        && columns[0].is_some_and(|field| is_alone && sheet.calls_rows(field) && !sheet.varies[field]);
    !columns[2].is_some_and(is_settled)
        && !follows_itself
        && columns[3].is_none_or(has_order)
        && fits_layout(sketch, sheet)
        && fits_filters(sketch, filters, sheet)
        && fits_field(sketch, columns, filters, sheet)
}

fn fits_layout(sketch: Sketch, sheet: &Sheet) -> bool {
    use Quantity::*;
    let Sketch { quantity, course, subset, .. } = sketch;
    let compares_things = course.is_cohort()
        || quantity == Place
        || !matches!(subset, Subset::All | Subset::AtPeak | Subset::AllOf | Subset::Latest);
    match sheet.history.layout {
        Layout::Keyed | Layout::Holders => true,
        Layout::Single => {
            !compares_things
                && (quantity != Extreme || course != Course::At)
                && !matches!(quantity, Rows | Share | ShareOf)
        }
        Layout::Events => {
            let needs_snapshots = matches!(quantity, Days | Gone | Changes | ChangedWhen) || course == Course::Gain;
            !compares_things && !needs_snapshots && !matches!(course, Course::At | Course::Debut | Course::Pace)
        }
    }
}

fn fits_filters(sketch: Sketch, filters: &[Filter], sheet: &Sheet) -> bool {
    let has_while = filters.iter().any(|filter| matches!(filter, Filter::While(_)));
    let several = filters.iter().map(|filter| filter.choices().len()).find(|count| *count > 1);
    let contrast_fits = match sketch.pick {
        Pick::Gap | Pick::Times | Pick::Exceeds => several == Some(2),
        Pick::Which => several.is_some(),
        _ if sketch.course == Course::Switched => several == Some(2),
        _ => sketch.subset != Subset::AllOf || several.is_some(),
    };
    let share_fits = match sketch.quantity {
        Quantity::Share | Quantity::ShareOf => {
            let is_plain =
                |filter: &Filter| filter.choices().iter().all(|choice| !matches!(choice.test, Test::Answer(_)));
            let is_simple = sketch.pick == Pick::Whole && !sketch.course.is_series();
            match filters.last() {
                _ if sketch.course.is_cohort() || sketch.subset == Subset::Leading => is_simple,
                Some(part)
                    if sketch.quantity == Quantity::Share
                        && part.choices().len() == 1
                        && is_plain(part)
                        && part.column().is_some_and(|column| sheet.names_things(column)) =>
                {
                    false
                }
                Some(part) => is_simple || is_plain(part),
                None => sketch.pick.is_grouped() && matches!(sketch.course, Course::At | Course::Pooled),
            }
        }
        Quantity::Exists if sketch.course.is_cohort() || sketch.subset != Subset::All => true,
        Quantity::Days | Quantity::Gone | Quantity::Exists => !filters.is_empty() || sketch.pick.is_grouped(),
        // One thing is one row.
        Quantity::Rows if sheet.is(Layout::Keyed) && sketch.subset == Subset::All => {
            let is_one = |filter: &Filter| matches!(filter.choices(), [only] if sheet.names_things(only.column) && matches!(&only.test, Test::OneOf(keys) if keys.len() == 1));
            !filters.iter().any(is_one)
        }
        Quantity::Changes | Quantity::ChangedWhen | Quantity::Before | Quantity::After => {
            !filters.is_empty() || sheet.is(Layout::Single)
        }
        _ => true,
    };
    let needs_filter = sketch.subset == Subset::Without || sketch.course == Course::Debut && !sheet.is(Layout::Single);
    has_while == (sketch.subset == Subset::While)
        && contrast_fits
        && share_fits
        && !(needs_filter && filters.is_empty())
}

fn fits_field(sketch: Sketch, [field, _, by, _]: [Option<usize>; 4], filters: &[Filter], sheet: &Sheet) -> bool {
    let Sketch { quantity, course, pick, .. } = sketch;
    if matches!(pick, Pick::Test | Pick::Having | Pick::HavingCount)
        && matches!(quantity, Quantity::First | Quantity::Last)
    {
        return false;
    }
    let Some(class) = field.map(|field| sheet.classes[field]) else { return true };
    let has_direction = matches!(quantity, Quantity::Changes | Quantity::ChangedWhen) && sketch.lean != Lean::Level;
    let is_graded = field.is_some_and(|field| sheet.is_graded(field));
    if sketch.subset == Subset::OfField && class != Class::Category || has_direction && !class.is_number() && !is_graded
    {
        return false;
    }
    let is_flag = field.is_some_and(|field| sheet.table().columns[field].role == Role::Flag);
    // The labels of a yes-or-no column are known without asking.
    if is_flag && (quantity == Quantity::Distinct || filters.iter().all(|filter| filter.column() == field)) {
        return false;
    }
    if !matches!(quantity, Quantity::Value | Quantity::Place) {
        return class != Class::Date || !course.is_move();
    }
    let things = filters.iter().find(|filter| filter.column().is_some_and(|column| sheet.picks_one(column)));
    let things = things.map_or(0, |filter| filter.choices().len());
    let is_one = sheet.is(Layout::Single) || things == 1 || things > 1 && pick.is_contrast();
    let computes = course.is_move() && (course != Course::Whether || sketch.lean != Lean::Level)
        || course.is_series() && course != Course::Series
        || !matches!(pick, Pick::Whole | Pick::Each);
    let ranks_dates = class == Class::Date && matches!(pick, Pick::Top | Pick::Which) && !course.is_move();
    let needs_one = course.is_move()
        || course.is_series() && class.is_number()
        || pick != Pick::Whole
        || quantity == Quantity::Place;
    let rows_fit = match by {
        Some(by) => sheet.picks_one(by) && (course != Course::Pooled || !sheet.is(Layout::Keyed)),
        None => is_one || !needs_one,
    };
    rows_fit && (class.is_number() || !computes || ranks_dates || is_graded && course == Course::Whether)
}
