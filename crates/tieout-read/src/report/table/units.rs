//! Decides what each cell of a table counts, and in what scale.

use tieout_core::Unit;

use super::layout::{Header, Layout, Line};
use crate::report::figure::{Figure, Mark};
use crate::report::stated::Stated;
use crate::report::tokens::{has_any, spaced};
use crate::report::words;

/// What the words of a label or header say that its figures are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Percent,
    PerShare,
    Shares,
    /// Not money, and never printed in the table's scale.
    Count,
    /// Not money, but printed in the table's scale.
    Quantity,
    Years,
    BasisPoints,
}

pub fn measure(words: &str) -> Option<Measure> {
    let says = |class: &words::Class| class.occurs_in(words);
    let is_coupon = words.split_once(" % ").is_some_and(|(before, _)| before.ends_with(|c: char| c.is_ascii_digit()));
    let is_exception = words.contains(" except ");
    let is_traded = has_any(words, &[" of ", " treasury ", " from ", " for "]);
    let counts_shares = says(&words::SHARE_COUNT) || words.ends_with(" shares ") && !is_traded;
    let is_number_of = words.starts_with(" number of ") || words.starts_with(" total number of ");
    Some(match () {
        _ if words.contains(" dollars per ") => Measure::PerShare,
        _ if words.contains(" in shares ") => Measure::Shares,
        _ if has_any(words, &[" basis pt ", " basis point", " bps "]) && !words.contains(" rate ") => {
            Measure::BasisPoints
        }
        _ if has_any(words, &[" % ", " percent ", " percentage "]) && !is_coupon && !is_exception => Measure::Percent,
        _ if has_any(words, &[" shares ", " share count "]) && !says(&words::STOCK_VALUE) && counts_shares => {
            Measure::Shares
        }
        _ if words.contains(" dilutive ") && !has_any(words, &[" income from ", " interest "]) => Measure::Shares,
        _ if says(&words::PER_SHARE) && !is_exception && !words.contains(" authorized ") => Measure::PerShare,
        _ if is_number_of && has_any(words, &[" options ", " units ", " securities "]) => Measure::Shares,
        _ if words.contains(" years ")
            && has_any(words, &[" life ", " lives ", " term ", " in years "])
            && !words.contains(" due ")
            && !words.contains(char::is_numeric) =>
        {
            Measure::Years
        }
        _ if says(&words::QUANTITY) => Measure::Quantity,
        _ if is_number_of
            || says(&words::COUNT)
            || words.ends_with(" employees ") && !is_traded && !words.contains(" to ") =>
        {
            Measure::Count
        }
        _ => return None,
    })
}

#[derive(Debug, Clone, Copy, Default)]
struct ColumnMarks {
    currency: bool,
    /// The decimals of its first figure, if that is a percentage.
    opens_with_percent: Option<usize>,
    seen: bool,
}

pub struct Units {
    stated: Stated,
    currency: Option<&'static str>,
    columns: Vec<ColumnMarks>,
    /// Most amounts are whole, so that one in cents stands out as a price.
    mostly_whole: bool,
    /// For each column, the decimals of the last percentage, until a currency sign follows it.
    last_percent: Vec<Option<usize>>,
}

/// What a row's own words and signs say.
pub struct RowUnits {
    label: Option<Measure>,
    section: Option<Measure>,
    has_currency: bool,
    sounds_like_rate: bool,
    /// "Basic" or "Diluted", whose section says what of.
    is_bare_per_share: bool,
}

impl RowUnits {
    pub fn of(line: &Line) -> RowUnits {
        let (label, section) = (spaced(&line.item), spaced(line.section.rsplit(": ").next().unwrap_or("")));
        let rates = [" rate ", " rates ", " margin ", " margins ", " growth ", " yield ", " return on ", " mix "];
        RowUnits {
            is_bare_per_share: matches!(label.as_str(), " basic " | " diluted " | " basic and diluted "),
            label: measure(&label),
            section: measure(&section).or_else(|| measure(&spaced(&line.section))),
            has_currency: line
                .entries
                .iter()
                .any(|(_, entry)| entry.figure.as_ref().and_then(Figure::currency).is_some()),
            sounds_like_rate: has_any(&label, &rates) || has_any(&section, &rates),
        }
    }
}

impl Units {
    /// `fallback` is the scale stated for the whole page or report, which only tables of money take.
    pub fn of(layout: &Layout, lead_in: Stated, fallback: Stated) -> Units {
        let mut columns = vec![ColumnMarks::default(); layout.width()];
        let (mut currency, mut cents, mut amounts) = (None, 0, 0);
        for (column, entry) in layout.lines.iter().flat_map(|line| &line.entries) {
            let (Some(figure), Some(marks)) = (&entry.figure, columns.get_mut(*column)) else { continue };
            currency = currency.or(figure.currency());
            marks.currency |= figure.currency().is_some();
            if !marks.seen && !entry.is_dash {
                marks.opens_with_percent = (figure.mark == Mark::Percent).then_some(figure.decimals);
                marks.seen = true;
            }
            amounts += usize::from(figure.mark != Mark::Percent);
            cents += usize::from(figure.mark != Mark::Percent && figure.decimals >= 2);
        }
        let mut stated = layout.stated.or(lead_in);
        if !stated.has_scale() && currency.is_some() {
            stated = fallback;
        }
        let currency = match stated.currency {
            Some(named) if currency.is_none_or(|sign| sign == "USD") => Some(named),
            _ => currency.or(fallback.currency.filter(|_| stated.amounts.is_some())),
        };
        Units {
            stated,
            currency,
            last_percent: vec![None; columns.len()],
            columns,
            mostly_whole: cents * 3 < amounts * 2,
        }
    }

    /// The unit of a figure and the power of ten that it is printed in. Cells must come from the top down.
    pub fn next(
        &mut self,
        figure: &Figure,
        line: &Line,
        row: &RowUnits,
        header: &Header,
        column: usize,
    ) -> (Unit, i32) {
        let stated = line.stated.or(header.stated).or(self.stated);
        let money = match figure.currency() {
            Some(sign) if sign != "USD" => Some(sign),
            sign => line.stated.currency.or(header.stated.currency).or(self.currency).or(sign),
        };
        let money = money.map_or(Unit::None, |code| Unit::Currency(code.into()));
        let own_scale = line.stated.amounts.or(line.stated.shares).or(header.stated.amounts).or(header.stated.shares);
        let (unit, exponent) = match (figure.mark, self.measure(figure, row, header, column)) {
            (Mark::Word(word), _) => (Unit::Other(word.into()), 0),
            (_, Some(Measure::Percent)) => (Unit::Percent, 0),
            (_, Some(Measure::PerShare)) => (money, 0),
            (_, Some(Measure::Count)) => (Unit::None, own_scale.unwrap_or(0)),
            (_, Some(Measure::Quantity)) => {
                (Unit::None, stated.amounts.filter(|_| figure.printed.abs() < 1e5).or(own_scale).unwrap_or(0))
            }
            (_, Some(Measure::BasisPoints)) => (Unit::Other("basis points".into()), 0),
            (_, Some(Measure::Years)) => (Unit::Other("years".into()), 0),
            (_, Some(Measure::Shares)) => {
                (Unit::Other("shares".into()), own_scale.or(stated.of_shares(figure.printed)).unwrap_or(0))
            }
            (_, None) if stated.amounts.is_none() && stated.shares.is_some() && !row.has_currency => {
                (Unit::Other("shares".into()), stated.shares.unwrap_or(0))
            }
            (_, None) => (money, stated.amounts.unwrap_or(0)),
        };
        (unit, figure.exponent.unwrap_or(exponent))
    }

    fn measure(&mut self, figure: &Figure, row: &RowUnits, header: &Header, column: usize) -> Option<Measure> {
        let has_sign = figure.currency().is_some();
        if figure.mark == Mark::Percent || has_sign {
            self.last_percent[column] = (!has_sign).then_some(figure.decimals);
        }
        if figure.mark == Mark::Percent {
            return Some(Measure::Percent);
        }
        let marks = self.columns[column];
        let is_small = figure.printed.abs() < 1000.0;
        let heading = header.measure;
        let in_percent_column = marks.opens_with_percent.is_some() && !marks.currency;
        let continues_percents = self.last_percent[column].is_some_and(|decimals| {
            let alike = decimals == figure.decimals || figure.printed == 0.0;
            in_percent_column && (header.is_change || alike && row.label.is_none()) || alike && row.sounds_like_rate
        });
        if !has_sign
            && (heading == Some(Measure::Percent) && !marks.currency
                || continues_percents && is_small && heading != Some(Measure::BasisPoints))
        {
            return Some(Measure::Percent);
        }
        let fits = |measure: &Measure| match measure {
            Measure::Percent => !has_sign && !row.has_currency && is_small,
            Measure::PerShare => {
                figure.decimals >= 2
                    || figure.printed == 0.0
                    || (row.label == Some(*measure) || row.is_bare_per_share) && !self.is_scaled(figure)
            }
            _ => !(has_sign || row.has_currency && marks.currency),
        };
        let heading = heading.filter(|measure| *measure == Measure::PerShare || !marks.currency);
        let label = row.label.filter(|measure| {
            *measure != Measure::Shares || heading.is_some() || !self.has_mixed_columns() || !marks.currency
        });
        let named = [label, heading, row.section].into_iter().flatten().find(fits);
        let is_price = figure.decimals == 2 && self.mostly_whole && is_small && figure.exponent.is_none();
        named.or((is_price && (has_sign || row.has_currency) && self.stated.has_scale()).then_some(Measure::PerShare))
    }

    /// Whether a whole figure in a row that says "per" is an amount all the same: "Net income used for earnings per share".
    fn is_scaled(&self, figure: &Figure) -> bool {
        self.stated.has_scale() && figure.printed.abs() >= 100.0
    }

    /// Whether some columns hold money and others counts, as in a statement of equity.
    fn has_mixed_columns(&self) -> bool {
        self.columns.iter().any(|marks| marks.seen && !marks.currency && marks.opens_with_percent.is_none())
    }
}
