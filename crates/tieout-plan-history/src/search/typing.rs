//! Which columns and filters a sketch can take.

use tieout_core::Layout;

use crate::reading::{Filter, Test};
use crate::sheet::{Class, Sheet};
use crate::sketch::{Course, Pick, Quantity, Sketch, Subset};

pub(super) fn gives_dates(sketch: Sketch) -> bool {
    use Quantity::*;
    matches!(sketch.quantity, Dates | DateCount | First | Last | Span | Gone | ChangedWhen)
        || matches!(sketch.course, Course::Series | Course::WhenPeak | Course::WhenStep)
}

/// `columns` are field, other, by and on.
pub(super) fn fits(sketch: Sketch, columns: [Option<usize>; 4], filters: &[Filter], sheet: &Sheet) -> bool {
    fits_layout(sketch, sheet) && fits_filters(sketch, filters, sheet) && fits_field(sketch, columns, filters, sheet)
}

fn fits_layout(sketch: Sketch, sheet: &Sheet) -> bool {
    use Quantity::*;
    let Sketch { quantity, course, subset, .. } = sketch;
    let compares_things = course.is_cohort() || quantity == Place || matches!(subset, Subset::Leading | Subset::While);
    match sheet.history.layout {
        Layout::Keyed | Layout::Holders => true,
        Layout::Single => !compares_things && !matches!(quantity, Rows | Share | ShareOf),
        Layout::Events => {
            let needs_snapshots = matches!(quantity, Days | Gone | Changes | ChangedWhen) || course == Course::Gain;
            !compares_things && !needs_snapshots && course != Course::At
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
            let is_plain = |filter: &Filter| filter.choices().iter().all(|choice| !matches!(choice.test, Test::Answer(_)));
            let is_simple = sketch.pick == Pick::Whole && !sketch.course.is_series();
            match filters.last() {
                _ if sketch.course.is_cohort() || sketch.subset == Subset::Leading => is_simple,
                Some(part) => is_simple || is_plain(part),
                None => sketch.pick.is_grouped() && matches!(sketch.course, Course::At | Course::Pooled),
            }
        }
        Quantity::Days | Quantity::Gone | Quantity::Exists => !filters.is_empty() || sketch.pick.is_grouped(),
        Quantity::Changes | Quantity::ChangedWhen | Quantity::Before | Quantity::After => {
            !filters.is_empty() || sheet.is(Layout::Single)
        }
        _ => true,
    };
    has_while == (sketch.subset == Subset::While) && contrast_fits && share_fits
}

fn fits_field(sketch: Sketch, [field, _, by, _]: [Option<usize>; 4], filters: &[Filter], sheet: &Sheet) -> bool {
    let Sketch { quantity, course, pick, .. } = sketch;
    let Some(class) = field.map(|field| sheet.classes[field]) else { return true };
    if !matches!(quantity, Quantity::Value | Quantity::Place) {
        return class != Class::Date || !course.is_move();
    }
    let things = filters.iter().find(|filter| filter.column().is_some_and(|column| sheet.names_things(column)));
    let things = things.map_or(0, |filter| filter.choices().len());
    let is_one = sheet.is(Layout::Single) || things == 1 || things > 1 && pick.is_contrast();
    let computes = course.is_move() && (course != Course::Whether || sketch.lean != crate::sketch::Lean::Level)
        || course.is_series() && course != Course::Series
        || !matches!(pick, Pick::Whole | Pick::Each);
    let ranks_dates = class == Class::Date && matches!(pick, Pick::Top | Pick::Which) && !course.is_move();
    let needs_one = course.is_move() || course.is_series() && class.is_number() || pick != Pick::Whole || quantity == Quantity::Place;
    let rows_fit = match by {
        Some(by) => sheet.names_things(by) && (course != Course::Pooled || !sheet.is(Layout::Keyed)),
        None => is_one || !needs_one,
    };
    rows_fit && (class.is_number() || !computes || ranks_dates)
}
