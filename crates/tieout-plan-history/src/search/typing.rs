//! Which columns and filters a sketch can take.

use tieout_core::Layout;

use super::Filling;
use crate::reading::{Filter, Test, When};
use crate::sheet::{Class, Sheet};
use crate::sketch::{Course, Pick, Quantity, Sketch, Subset};

pub(super) fn gives_dates(sketch: Sketch) -> bool {
    sketch.asks_when()
        || matches!(sketch.quantity, Quantity::DateCount | Quantity::Span)
        || matches!(sketch.course, Course::Series | Course::Steps | Course::Pace)
}

/// A reading of one snapshot cannot account for two dates.
pub(super) fn fits_dates(sketch: Sketch, when: &Filling<When>) -> bool {
    match sketch.course {
        Course::At => when.words == 0 || !matches!(when.value, When::Between(..) | When::Pair(..)),
        Course::Debut => when.value == When::Unsaid,
        _ => true,
    }
}

/// `columns` are field, other, by and on.
pub(super) fn fits(sketch: Sketch, columns: [Option<usize>; 4], filters: &[Filter], sheet: &Sheet) -> bool {
    fits_layout(sketch, sheet) && fits_filters(sketch, filters, sheet) && fits_field(sketch, columns, filters, sheet)
}

fn fits_layout(sketch: Sketch, sheet: &Sheet) -> bool {
    use Quantity::*;
    let Sketch { quantity, course, subset, .. } = sketch;
    let compares_things =
        course.is_cohort() || quantity == Place || !matches!(subset, Subset::All | Subset::AtPeak | Subset::AllOf);
    match sheet.history.layout {
        Layout::Keyed | Layout::Holders => true,
        Layout::Single => !compares_things && !matches!(quantity, Rows | Share | ShareOf),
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
    let Some(class) = field.map(|field| sheet.classes[field]) else { return true };
    let has_direction =
        matches!(quantity, Quantity::Changes | Quantity::ChangedWhen) && sketch.lean != crate::sketch::Lean::Level;
    if sketch.subset == Subset::OfField && class != Class::Category || has_direction && !class.is_number() {
        return false;
    }
    if !matches!(quantity, Quantity::Value | Quantity::Place) {
        return class != Class::Date || !course.is_move();
    }
    let things = filters.iter().find(|filter| filter.column().is_some_and(|column| sheet.picks_one(column)));
    let things = things.map_or(0, |filter| filter.choices().len());
    let is_one = sheet.is(Layout::Single) || things == 1 || things > 1 && pick.is_contrast();
    let computes = course.is_move() && (course != Course::Whether || sketch.lean != crate::sketch::Lean::Level)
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
    rows_fit && (class.is_number() || !computes || ranks_dates)
}
