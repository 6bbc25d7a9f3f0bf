//! Changes to every part of a reading at once: a company, a concept or a period.

use crate::period::Period;
use crate::reading::{Axis, Filter, Keep, Quantity, Reading, Show};

/// A part of a reading. Each is visited after its own parts.
pub enum Part<'a> {
    Filters(&'a mut Vec<Filter>),
    Quantity(&'a mut Quantity),
    Period(&'a mut Period),
}

pub trait Visit {
    fn visit(&mut self, change: &mut dyn FnMut(Part));

    fn map_periods(&mut self, map: impl Fn(Period) -> Period) {
        self.visit(&mut |part| {
            if let Part::Period(period) = part {
                *period = map(*period);
            }
        });
    }

    /// Whether `old` was found.
    fn replace_quantity(&mut self, old: &Quantity, new: &Quantity) -> bool {
        let mut found = false;
        self.visit(&mut |part| {
            if let Part::Quantity(quantity) = part
                && quantity == old
            {
                (*quantity, found) = (new.clone(), true);
            }
        });
        found
    }

    /// Whether the function changed any list of filters.
    fn edit_filters(&mut self, edit: impl Fn(&mut Vec<Filter>)) -> bool {
        let mut changed = false;
        self.visit(&mut |part| {
            if let Part::Filters(filters) = part {
                let before = filters.clone();
                edit(filters);
                changed |= before != *filters;
            }
        });
        changed
    }

    /// Whether any of `old` was named.
    fn replace_companies(&mut self, old: &[u32], new: &[u32]) -> bool {
        self.edit_filters(|filters| {
            for filter in filters {
                if let Filter::Named(named) = filter
                    && let Some(first) = named.iter().position(|company| old.contains(company))
                {
                    named.retain(|company| !old.contains(company) && !new.contains(company));
                    let first = first.min(named.len());
                    named.splice(first..first, new.iter().copied());
                }
            }
        })
    }
}

impl Visit for Reading {
    fn visit(&mut self, change: &mut dyn FnMut(Part)) {
        self.companies.visit(change);
        self.measure.iter_mut().for_each(|measure| measure.visit(change));
        self.periods.iter_mut().for_each(|period| change(Part::Period(period)));
        if let Axis::Options(options) = &mut self.axis {
            options.iter_mut().for_each(|(_, option)| option.visit(change));
        }
        if let Some(Keep::Test(_, other)) = &mut self.keep {
            other.visit(change);
        }
        if let Show::Whether(_, other) = &mut self.show {
            other.visit(change);
        }
    }
}

impl Visit for Vec<Filter> {
    fn visit(&mut self, change: &mut dyn FnMut(Part)) {
        self.iter_mut().for_each(|filter| filter.visit(change));
        change(Part::Filters(self));
    }
}

impl Visit for Filter {
    fn visit(&mut self, change: &mut dyn FnMut(Part)) {
        match self {
            Filter::Named(_) | Filter::Is(..) | Filter::Linked(_) => {}
            Filter::Among(_, reading) => reading.visit(change),
            Filter::Test(_, left, right) => [left, right].into_iter().for_each(|side| side.visit(change)),
            Filter::Reports(quantity) | Filter::Top(_, quantity) => quantity.visit(change),
            Filter::Not(filters) => filters.visit(change),
            Filter::Either(options) => options.iter_mut().for_each(|option| option.visit(change)),
        }
    }
}

impl Visit for Quantity {
    fn visit(&mut self, change: &mut dyn FnMut(Part)) {
        match self {
            Quantity::Concept(_) | Quantity::Number(_) => {}
            Quantity::Apply(_, left, right) => [left, right].into_iter().for_each(|side| side.visit(change)),
            Quantity::Size(inner) | Quantity::Averaged(inner) => inner.visit(change),
            Quantity::At(period, inner) => {
                change(Part::Period(period));
                inner.visit(change);
            }
            Quantity::Change(_, from, inner) => {
                from.iter_mut().for_each(|period| change(Part::Period(period)));
                inner.visit(change);
            }
            Quantity::Over(_, periods, inner) => {
                periods.iter_mut().for_each(|period| change(Part::Period(period)));
                inner.visit(change);
            }
            Quantity::Of(reading) => reading.visit(change),
        }
        change(Part::Quantity(self));
    }
}

/// Moves `old` to `new`, and other periods with it: "for 2008" also moves a comparison with the year before.
pub fn moved(old: Period, new: Period) -> impl Fn(Period) -> Period {
    move |period| {
        let like = if period.end == old.end && period.quarters == old.quarters { new } else { period };
        Period { year: period.year + new.year - old.year, ..like }
    }
}
