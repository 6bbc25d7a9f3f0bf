//! Which periods a question asks about, and how well a figure's period fits them.

use chrono::Datelike;
use tieout_core::Period;
use tieout_lang::{MONTHS, TimeMention};

use crate::index::{moment, quarter, slot};
use crate::question::{Cue, Mask, Question, mask_of};
use crate::{Field, Figure, FigureId, Index};

#[derive(Debug, Clone)]
pub(crate) struct Wanted {
    pub named: Vec<TimeMention>,
    pub years: Vec<i32>,
    /// The period that the conversation is about, or else the report's own.
    pub base: Period,
    /// The period that words such as "a year earlier" lead to from there, and whether there are any.
    target: Period,
    pub is_moved: bool,
    /// The length in months, and whether the question itself says so.
    pub months: Option<u8>,
    pub says_months: bool,
    /// The quarters that the question's periods may end in. Empty where it does not say.
    quarters: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum YearFit {
    Named,
    BeforeNamed,
    AfterNamed,
    BetweenNamed,
    OtherThanNamed,
    /// The figure has no year, but a named one is in its sentence or title.
    Mentioned,
    UnknownButNamed,
    Base,
    BeforeBase,
    AfterBase,
    LongBeforeBase,
    LongAfterBase,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Agreement {
    Same,
    Unknown,
    Different,
}

fn agreement(same: Option<bool>) -> Agreement {
    same.map_or(Agreement::Unknown, |same| if same { Agreement::Same } else { Agreement::Different })
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Fit {
    pub year: YearFit,
    pub months: Agreement,
    pub quarter: Agreement,
    pub date: Agreement,
    /// It is for just the period that the question leads to.
    pub is_target: bool,
    /// The words of the question's periods that the figure is for.
    pub mask: Mask,
}

impl Fit {
    /// Whether only the year may be wrong.
    pub fn is_aligned(&self) -> bool {
        ![self.months, self.quarter, self.date].contains(&Agreement::Different)
    }

    pub fn is_exact(&self) -> bool {
        self.is_aligned() && matches!(self.year, YearFit::Named | YearFit::Base | YearFit::Mentioned)
    }
}

impl Wanted {
    /// `earlier` holds the figures of each earlier answer, the latest first.
    pub fn new(question: &Question, index: &Index, earlier: &[&[FigureId]]) -> Wanted {
        let latest = |figures: &&[FigureId]| {
            let periods = figures.iter().map(|figure| index.figures[*figure].period);
            periods.filter(|period| period.year.is_some()).max_by_key(|period| (moment(*period), period.months))
        };
        let mut periods = earlier.iter().filter_map(latest);
        let inherited = periods.clone().find_map(|period| period.months);
        let base = periods.next().unwrap_or(index.period);
        let named = question.times.clone();
        let stated = stated_months(question, index, inherited.is_some());
        let mut quarters: Vec<u8> =
            named.iter().filter_map(|time| time.quarter.or(time.half.map(|half| half * 2))).map(|q| q as u8).collect();
        if quarters.is_empty() && named.iter().all(|time| time.month.is_none()) {
            let year_end = question.has(Cue::YearEnd).then_some(4);
            quarters.extend(stated.filter(|months| *months > 3).map(|months| months / 3).or(year_end));
        }
        let is_yearless = index.is_whole() && named.iter().all(|time| time.year.is_none()) && !question.has(Cue::Back);
        // A date names a calendar year, which need not be the fiscal one.
        let fiscal_year = |time: &TimeMention| {
            let mut ending = index.dated.iter().filter(|period| same_date(time, **period) == Some(true));
            let period = ending.clone().find(|period| period.year == base.year).or_else(|| ending.next());
            period.filter(|_| time.year.is_some() || is_yearless).map_or(time.year, |period| period.year)
        };
        let mut years: Vec<i32> = named.iter().filter_map(fiscal_year).collect();
        years.sort_unstable();
        years.dedup();
        let months = stated.or(inherited).or(index.period.months);
        let target = target(question, index, base, earlier.is_empty());
        Wanted {
            target,
            is_moved: years.is_empty() && slot(target) != slot(base),
            named,
            years,
            base,
            months,
            says_months: stated.is_some(),
            quarters,
        }
    }

    pub fn fit(&self, index: &Index, figure: &Figure) -> Fit {
        let period = figure.period;
        let dated = self.named.iter().filter(|time| time.month.is_some());
        let same_date = dated.filter_map(|time| same_date(time, period)).reduce(|a, b| a || b);
        let same_quarter = if !self.quarters.is_empty() {
            period.quarter.or(period.months.and(Some(4))).map(|quarter| self.quarters.contains(&quarter))
        } else if same_date.is_some() {
            None
        } else {
            period.quarter.map(|own| own == quarter(self.base))
        };
        let is_for = |time: &&TimeMention| self.is_for(index, figure, time);
        let mut fit = Fit {
            is_target: false,
            year: self.year_fit(index, figure),
            months: agreement(period.months.zip(self.months).map(|(own, wanted)| own == wanted)),
            quarter: agreement(same_quarter),
            date: agreement(same_date),
            mask: self.named.iter().filter(is_for).fold(0, |mask, time| mask | mask_of(time.span.clone())),
        };
        let says_quarter = !self.quarters.is_empty() || same_date.is_some();
        fit.is_target = if !self.years.is_empty() {
            fit.is_aligned() && fit.year == YearFit::Named
        } else {
            let in_quarter = if says_quarter {
                fit.is_aligned()
            } else {
                period.quarter.is_none_or(|own| own == quarter(self.target))
            };
            period.year == self.target.year && in_quarter && fit.months != Agreement::Different
        };
        fit
    }

    fn year_fit(&self, index: &Index, figure: &Figure) -> YearFit {
        let (Some(&first), Some(&last)) = (self.years.first(), self.years.last()) else {
            return match figure.period.year.zip(self.base.year).map(|(own, base)| own - base) {
                None => YearFit::Unknown,
                Some(0) => YearFit::Base,
                Some(-1) => YearFit::BeforeBase,
                Some(1) => YearFit::AfterBase,
                Some(..0) => YearFit::LongBeforeBase,
                Some(_) => YearFit::LongAfterBase,
            };
        };
        let named_in = |fields: &[Field]| self.years.iter().any(|year| mentions(index, figure, fields, *year));
        match figure.period.year {
            Some(year) if self.years.contains(&year) => YearFit::Named,
            None if named_in(&[Field::Item, Field::Header]) => YearFit::Named,
            None if named_in(&[Field::Sentence, Field::Title, Field::Section]) => YearFit::Mentioned,
            None => YearFit::UnknownButNamed,
            Some(year) if year == first - 1 => YearFit::BeforeNamed,
            Some(year) if year == last + 1 => YearFit::AfterNamed,
            Some(year) if (first..last).contains(&year) => YearFit::BetweenNamed,
            Some(_) => YearFit::OtherThanNamed,
        }
    }

    /// Whether a figure is for a period that the question names.
    fn is_for(&self, index: &Index, figure: &Figure, time: &TimeMention) -> bool {
        let period = figure.period;
        let same_date = same_date(time, period);
        let same_year = time.year.is_none_or(|year| match period.year {
            // A date names a calendar year, which need not be the fiscal one.
            Some(_) if same_date.is_some() => true,
            Some(own) => own == year || figure.table().is_some() && mentions(index, figure, &[Field::Item], year),
            None => mentions(index, figure, &Field::ALL[..7], year),
        });
        let wanted_quarter = time.quarter.or(time.half.map(|half| half * 2));
        let own_quarter = period.quarter.or(period.months.and(Some(4)));
        let same_quarter = wanted_quarter.zip(own_quarter).is_none_or(|(wanted, own)| wanted == u32::from(own));
        same_year && same_quarter && same_date != Some(false)
    }

    /// The period that the question asks for and that none of these figures is for, in words.
    pub fn unmet(&self, question: &Question, index: &Index, figures: &[FigureId]) -> Option<String> {
        let figures: Vec<&Figure> = figures.iter().map(|figure| &index.figures[*figure]).collect();
        let is_met = |time: &TimeMention| {
            let is_current = |figure: &Figure| figure.period.year.is_none() && time.year == index.period.year;
            figures
                .iter()
                .any(|figure| is_current(figure) || self.is_for(index, figure, time) && self.spans(index, figure, time))
        };
        if let Some(time) = self.named.iter().find(|time| !is_met(time)) {
            return Some(in_words(time));
        }
        let has_length = |figure: &&Figure| figure.period.months.is_none() || figure.period.months == self.months;
        let is_summed = figures.len() > 2 && self.months == Some(12);
        if self.says_months && !is_summed && !figures.iter().any(has_length) {
            return self.months.map(|months| format!("a period of {months} months"));
        }
        let looks_back = question.says(&["prior", "previous", "ago", "earlier", "preceding"])
            || question.has(Cue::Back) && question.says(&["before"]) && question.content == 0;
        let is_dated = figures.iter().all(|figure| figure.period.year.is_some());
        let is_earlier = |figure: &&Figure| moment(figure.period) < moment(Period { end: None, ..self.base });
        let names_no_row = question.says(&["year", "quarter", "period"]) && question.content.count_ones() < 3;
        (self.named.is_empty() && looks_back && names_no_row && is_dated && !figures.iter().any(is_earlier))
            .then(|| format!("the period before {}", period_words(self.base)))
    }

    /// A month alone is not answered by the year or the quarter that ends in it, nor a quarter by a figure without one.
    fn spans(&self, index: &Index, figure: &Figure, time: &TimeMention) -> bool {
        let period = figure.period;
        let is_month = time.month.is_some() && time.day.is_none() && !self.says_months;
        let month_fits =
            !is_month || period.months.is_none_or(|months| months <= 1 || period.end.is_some() && months < 12);
        let says_quarter = |field: &Field| index.text(figure, *field).to_lowercase().contains(['q']);
        let quarter_fits = time.quarter.is_none_or(|wanted| {
            period.quarter.is_some()
                || wanted == u32::from(quarter(index.period))
                || Field::ALL[..7].iter().any(says_quarter)
        });
        month_fits && quarter_fits
    }
}

/// Where "a year earlier", "next quarter" or "now" leads from the period that the conversation is about.
fn target(question: &Question, index: &Index, base: Period, is_opening: bool) -> Period {
    let by_quarter =
        question.says(&["quarter", "quarters"]) && !question.says(&["year", "years", "same", "comparable"]);
    let counted = question.numbers.iter().find(|number| {
        number.value < 10.0
            && question
                .tokens
                .get(number.span.end)
                .is_some_and(|next| ["years", "quarters"].contains(&next.text.as_str()))
    });
    let steps = counted.map_or(1, |number| number.value as i32) * if by_quarter { 1 } else { 4 };
    let from_report = question.says(&["last"]) && !by_quarter;
    // With nothing to go back from, "last year" is the year that has just been reported.
    let is_latest =
        is_opening && question.says(&["last"]) && !question.compares() && (by_quarter || base.months == Some(12));
    let (start, steps) = match () {
        _ if question.has(Cue::Back) && !is_latest && from_report => {
            (Period { year: index.period.year, ..base }, -steps)
        }
        _ if question.has(Cue::Back) && !is_latest => (base, -steps),
        _ if question.has(Cue::Forward) => (base, steps),
        _ if question.has(Cue::Now) => (index.period, 0),
        _ => (base, 0),
    };
    let Some(place) = start.year.map(|year| year * 4 + i32::from(quarter(start)) - 1 + steps) else { return base };
    Period { year: Some(place.div_euclid(4)), quarter: Some(place.rem_euclid(4) as u8 + 1), end: None, ..base }
}

fn stated_months(question: &Question, index: &Index, inherits: bool) -> Option<u8> {
    let named = &question.times;
    let own_quarter = quarter(index.period);
    let named_quarter = named.iter().find_map(|time| time.quarter).map(|quarter| quarter as u8);
    // In a report on the fourth quarter a bare year is the whole year. In the others only a fiscal year is.
    let only_years = !named.is_empty() && named.iter().all(TimeMention::is_year);
    let names_year = only_years && (own_quarter == 4 && index.period.months.is_some() || named[0].fiscal);
    if question.has(Cue::ToDate) {
        Some(named_quarter.unwrap_or(own_quarter) * 3)
    } else if question.has(Cue::Nine) {
        Some(9)
    } else if question.has(Cue::Half) || named.iter().any(|time| time.half.is_some()) {
        Some(6)
    } else if named_quarter.is_some() || question.has_any(&[Cue::Quarter, Cue::Sequential]) {
        Some(3)
    } else if question.has(Cue::FullYear) || names_year && (!inherits || own_quarter == 4 && named[0].fiscal) {
        Some(12)
    } else {
        None
    }
}

fn mentions(index: &Index, figure: &Figure, fields: &[Field], year: i32) -> bool {
    fields.iter().any(|field| index.phrase(figure, *field).years.contains(&year))
}

/// Whether a period ends on the date that a mention gives. `None` where either gives none.
fn same_date(time: &TimeMention, period: Period) -> Option<bool> {
    let (month, end) = (time.month?, period.end?);
    // Periods of whole weeks end up to a week from the end of their month.
    let near = [end, end - chrono::Days::new(7), end + chrono::Days::new(3)];
    let fits = |date: &chrono::NaiveDate| date.month() == month && time.year.is_none_or(|year| year == date.year());
    Some(near.iter().any(fits) && time.day.is_none_or(|day| !(8..=23).contains(&day.abs_diff(end.day()))))
}

fn in_words(time: &TimeMention) -> String {
    let part = (time.quarter.map(|quarter| format!("Q{quarter}")))
        .or(time.half.map(|half| format!("H{half}")))
        .or(time.month.map(|month| MONTHS[month as usize - 1].to_string()));
    let parts = [time.day.map(|day| day.to_string()), part, time.year.map(|year| year.to_string())];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// A period as a label: "2024", "Q2 2024", "the six months to Q2 2024" or "2024-06-30".
pub(crate) fn period_words(period: Period) -> String {
    let year = period.year.map(|year| year.to_string()).unwrap_or_default();
    match (period.months, period.quarter, period.end) {
        (Some(3), Some(quarter), _) => format!("Q{quarter} {year}").trim_end().to_string(),
        (Some(months @ ..12), _, Some(end)) => format!("the {months} months to {end}"),
        (Some(months @ ..12), ..) => format!("{months} months of {year}"),
        (None, Some(..4), Some(end)) => end.to_string(),
        (None, Some(quarter @ ..4), None) => format!("Q{quarter} {year}"),
        _ => year,
    }
}
