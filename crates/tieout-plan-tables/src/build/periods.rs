//! Filters on time. A period that the table lacks stays a filter, so that it finds nothing rather than another period.

use chrono::{Datelike, Days, Months};
use tieout_core::program::Comparison;
use tieout_core::{Grain, Kind, Value};
use tieout_lang::{TimeMention, WEEKDAYS, month_number};

use super::conditions::Condition;
use super::{Builder, shared};
use crate::frame::{Col, DatePart, Field, Filter, TableId, Test};
use crate::proof::{Pool, Proof};
use crate::question::{Concept, Mask, mask};
use crate::schema::Schema;

/// The fields that hold each part of one calendar in a table.
#[derive(Debug, Clone, Copy, Default)]
pub struct Calendar {
    pub date: Option<Col>,
    pub year: Option<Field>,
    pub quarter: Option<Field>,
    pub month: Option<Field>,
    pub day: Option<Field>,
}

impl Calendar {
    pub fn col(&self) -> Option<Col> {
        self.date.or_else(|| self.year.or(self.month).or(self.quarter)?.col())
    }

    /// The month, or the day, of a table that numbers each part of a date in a column of its own.
    pub fn dated(&self, schema: &Schema, to_the_day: bool) -> Option<Field> {
        let number = |field: Option<Field>| match field? {
            Field::Column(col) if schema.column(col).kind == Kind::Integer => Some(col),
            _ => None,
        };
        let day = if to_the_day { Some(number(self.day)?) } else { None };
        Some(Field::Dated(number(self.year)?, number(self.month)?, day))
    }
}

impl Builder<'_> {
    /// Each way that the tables in focus tell the time, with the words that name its column.
    pub(super) fn calendars(&self) -> Pool<Calendar> {
        let mut pool = Pool::default();
        let mut tables: Vec<TableId> = self.focus.clone();
        let reachable = |table: &TableId| {
            self.focus.iter().any(|near| self.schema.views[self.schema.view_of(*near)].reaches(*table))
        };
        tables.extend(self.schema.tables.iter().filter(|table| !self.focus.contains(table) && reachable(table)));
        let calendars = tables.into_iter().flat_map(|table| self.calendars_of(table).into_iter().enumerate());
        let earlier = self.earlier_columns();
        for (place, (index, calendar)) in calendars.enumerate() {
            let Some(col) = calendar.col().filter(|col| Some(*col) != self.context.hidden) else { continue };
            let link = self.link_to(col);
            let has_gaps = self.schema.column(col).profile.missing > 0;
            let detail = index.min(2) + if earlier.contains(&col) { 3 } else { 0 } + if has_gaps { 6 } else { 0 };
            let implied = || self.implied_of("calendar", Some(col), detail, 0.06 * place.min(5) as f32);
            pool.add(calendar, link.map_or_else(implied, |link| shared(self.column("calendar", link))));
        }
        pool.best(4, |proof| self.score(proof))
    }

    fn calendars_of(&self, table: TableId) -> Vec<Calendar> {
        let schema = self.schema;
        let plain = |wanted: Grain| {
            let holds = |col: &Col| schema.grain(*col) == Some(wanted) && !schema.column(*col).kind.is_date();
            schema.columns(table).find(holds).map(Field::Column)
        };
        let within = |col: Col, low: i32, high: i32| {
            let column = schema.column(col);
            column.kind == Kind::Integer && column.profile.min >= low.into() && column.profile.max <= high.into()
        };
        let names_day = |col: &Col| ["day", "date"].iter().any(|stem| self.context.linker.name(*col).has_stem(stem));
        let day = schema.columns(table).filter(names_day).find(|col| within(*col, 1, 31) && !within(*col, 1, 7));
        let numbered = |stems: &[&str], last: i32| {
            let is_named = |col: &Col| stems.iter().any(|stem| self.context.linker.name(*col).has_stem(stem));
            schema
                .columns(table)
                .filter(is_named)
                .find(|col| within(*col, 1, last) && !within(*col, 1, last / 2))
                .map(Field::Column)
        };
        let parts = Calendar {
            quarter: plain(Grain::Quarter).or_else(|| numbered(&["qtr", "q"], 4)),
            month: plain(Grain::Month).or_else(|| numbered(&["mo", "mon", "mth", "mnth", "month"], 12)),
            day: day.map(Field::Column),
            ..Calendar::default()
        };
        let mut calendars = Vec::new();
        for col in schema.columns(table) {
            let part = |part, finest: Grain| {
                (schema.grain(col).is_none_or(|own| own >= finest)).then_some(Field::Part(col, part))
            };
            if schema.column(col).kind.is_date() {
                calendars.push(Calendar {
                    date: Some(col),
                    year: part(DatePart::Year, Grain::Year),
                    quarter: part(DatePart::Quarter, Grain::Quarter),
                    month: part(DatePart::Month, Grain::Month),
                    day: Some(Field::Part(col, DatePart::Day)),
                });
            } else if within(col, 1000, 2200) && (schema.grain(col).is_some() || within(col, 1400, 2100)) {
                calendars.push(Calendar { year: Some(Field::Column(col)), ..parts });
            } else if schema.column(col).kind == Kind::Text && starts_with_years(&schema.column(col).profile.values) {
                calendars.push(Calendar { year: Some(Field::Figure(col)), ..parts });
            }
        }
        if calendars.is_empty() && parts.col().is_some() {
            calendars.push(parts);
        }
        calendars
    }

    /// The values by which a field names these months or quarters: numbers, or names such as "Mar" and "Q1".
    pub(super) fn part_values(&self, field: Field, numbers: std::ops::RangeInclusive<u32>) -> Vec<Value> {
        let Some(column) = field.col().map(|col| self.schema.column(col)).filter(|column| column.kind == Kind::Text)
        else {
            return numbers.map(|number| f64::from(number).into()).collect();
        };
        let named = |number: u32| {
            let mut values = column.profile.values.iter().map(|(value, _)| value);
            values
                .find(|value| part_number(value) == Some(number))
                .cloned()
                .unwrap_or_else(|| number.to_string().into())
        };
        numbers.map(named).collect()
    }

    /// The filters for one period, if the calendar is fine enough for it.
    fn period(&self, time: &TimeMention, calendar: &Calendar) -> Option<Condition> {
        let mut filters = Vec::new();
        if let Some(year) = time.year {
            let test = if time.decade {
                Test::Between(year.into(), (year + 9).into())
            } else {
                Test::OneOf(vec![year.into()])
            };
            filters.push(Filter::new(calendar.year?, test));
        }
        let among = |field: Field, numbers| Filter::new(field, Test::OneOf(self.part_values(field, numbers)));
        let quarters =
            time.quarter.map(|quarter| (quarter, quarter)).or(time.half.map(|half| (half * 2 - 1, half * 2)));
        if let Some((first, last)) = quarters {
            let by_quarter = calendar.quarter.map(|field| among(field, first..=last));
            filters.push(by_quarter.or_else(|| Some(among(calendar.month?, first * 3 - 2..=last * 3)))?);
        }
        if let Some(month) = time.month {
            let of_date = calendar.date.map(|col| Field::Part(col, DatePart::Month));
            filters.push(among(calendar.month.or(of_date)?, month..=month));
        }
        if let Some(day) = time.day {
            filters.push(among(calendar.day?, day..=day));
        }
        Some(filters)
    }

    /// The field that orders a period, with its first and last value there.
    fn bounds(&self, time: &TimeMention, calendar: &Calendar) -> Option<(Field, Value, Value)> {
        if let Some(year) = time.year.filter(|_| time.is_year() || time.decade) {
            return Some((calendar.year?, year.into(), (year + if time.decade { 9 } else { 0 }).into()));
        }
        if let (Some(col), Some((first, last))) = (calendar.date, time.days()) {
            let has_clock = self.schema.column(col).kind == Kind::Time;
            return Some((
                if has_clock { Field::Part(col, DatePart::Date) } else { Field::Column(col) },
                first.into(),
                last.into(),
            ));
        }
        if let (Some(field), Some(days)) = (calendar.dated(self.schema, time.day.is_some()), time.days()) {
            let [first, last] =
                [days.0, days.1].map(|day| Value::from(&day.to_string()[..if time.day.is_some() { 10 } else { 7 }]));
            return Some((field, first, last));
        }
        let month = f64::from(time.month.filter(|_| time.day.is_none())?);
        calendar.month.filter(|field| self.schema.is_numeric(*field)).map(|field| (field, month.into(), month.into()))
    }

    pub(super) fn period_conditions(&self, pool: &mut Pool<Condition>) {
        for calendar in &self.calendars() {
            for (index, time) in self.question.times.iter().enumerate().take(6) {
                let said = |rule, time: &TimeMention| {
                    let detail = [time.year.is_some(), time.month.is_some(), time.day.is_some()].map(usize::from);
                    self.literal(
                        rule,
                        mask(&time.span),
                        calendar.value.col(),
                        detail[0] + 2 * detail[1] + 4 * detail[2],
                    )
                };
                let next = self.question.times.get(index + 1);
                let time = &self.with_implied_year(time, next);
                let dated = |time: &TimeMention| self.in_only_year(time, &calendar.value);
                self.point(pool, time, &calendar.value, calendar.proof + said("period", time));
                let Some((field, first, last)) = self.bounds(&dated(time), &calendar.value) else { continue };
                self.open_ranges(
                    pool,
                    mask(&time.span),
                    (field, &first, &last),
                    calendar.proof + said("period bound", time),
                );
                if let (Some(start), Some(cue)) = (
                    last.as_date().and_then(|day| day.with_ordinal(1)),
                    self.cued("year to date", Concept::ToDate).next(),
                ) {
                    let proof = calendar.proof
                        + said("period bound", time)
                        + cue
                        + self.cued_or_implied("as of", &[Concept::Until], 0.0);
                    pool.add(vec![Filter::new(field, Test::Between(start.into(), last.clone()))], proof);
                }
                let next = next.filter(|next| self.joins_range(time.span.end, next.span.start));
                if let Some((next, (_, _, end))) = next
                    .and_then(|next| Some((next, self.bounds(&dated(next), &calendar.value).filter(|b| b.0 == field)?)))
                {
                    let between = self.cued_or_implied("between", &[Concept::Between], 0.1);
                    let proof = calendar.proof + said("period from", time) + said("period to", next) + between;
                    let mut filters = vec![Filter::new(field, Test::Between(first, end))];
                    let year = calendar.value.year.zip(time.year).filter(|_| Some(field) == calendar.value.month);
                    filters.extend(year.map(|(field, year)| Filter::is(field, year)));
                    pool.add(filters, proof);
                }
            }
            self.short_years(pool, &calendar.value, calendar.proof);
            self.recent(pool, &calendar.value, calendar.proof);
            self.weekdays(pool, &calendar.value, calendar.proof);
        }
    }

    /// "in 83", where the table has 1983.
    fn short_years(&self, pool: &mut Pool<Condition>, calendar: &Calendar, proof: Proof) {
        let (Some(field), Some((first, last))) = (calendar.year, self.years_of(calendar)) else { return };
        for at in self.question.numbers.iter().map(|number| number.span.start) {
            let follows = matches!(self.question.word(at.wrapping_sub(1)), "in" | "from" | "to" | "for" | "and" | "vs");
            let digits = Some(self.question.word(at)).filter(|digits| digits.len() == 2 && follows);
            let Some(short) = digits.and_then(|digits| digits.parse::<i32>().ok()) else { continue };
            if let Some(year) = [2000 + short, 1900 + short].into_iter().find(|year| (first..=last).contains(year)) {
                let said = self.literal("short year", 1 << at, field.col(), "").costing(0.3);
                pool.add(vec![Filter::is(field, year)], proof + said);
            }
        }
    }

    /// "January to March 2024": the first period takes the year of the second.
    fn with_implied_year(&self, time: &TimeMention, next: Option<&TimeMention>) -> TimeMention {
        let lender = next.filter(|next| !next.is_year() && !next.decade && next.span.start <= time.span.end + 2);
        TimeMention { year: time.year.or(lender.and_then(|next| next.year)), ..time.clone() }
    }

    /// A date without a year is in the table's year, if it has only one.
    fn in_only_year(&self, time: &TimeMention, calendar: &Calendar) -> TimeMention {
        let only = self.years_of(calendar).filter(|(first, last)| first == last && calendar.date.is_some());
        TimeMention { year: time.year.or(only.map(|(year, _)| year)), ..time.clone() }
    }

    fn point(&self, pool: &mut Pool<Condition>, time: &TimeMention, calendar: &Calendar, proof: Proof) {
        match self.period(time, calendar) {
            Some(filters) if filters.len() == 1 => {
                self.neighbours(pool, &filters[0], proof.costing(0.4), mask(&time.span));
                self.add_negatable(pool, filters[0].clone(), proof, mask(&time.span));
            }
            Some(filters) => pool.add(filters, proof),
            None => {
                // Another column may still explain the month, so the year alone is offered.
                let at = time.span.clone().find(|at| self.question.tokens[*at].number() == time.year.map(f64::from));
                if let (Some(at), Some(field), Some(year)) = (at, calendar.year, time.year) {
                    pool.add(vec![Filter::is(field, year)], self.literal("year alone", 1 << at, field.col(), ""));
                }
            }
        }
    }

    fn open_ranges(&self, pool: &mut Pool<Condition>, tokens: Mask, bounds: (Field, &Value, &Value), proof: Proof) {
        let (field, first, last) = bounds;
        let ranges = [
            (Concept::Before, Comparison::Less, first),
            (Concept::After, Comparison::Greater, last),
            (Concept::Since, Comparison::AtLeast, first),
            (Concept::Until, Comparison::AtMost, last),
        ];
        for (concept, comparison, bound) in ranges {
            let trailing = || {
                self.question
                    .cue_after(concept, tokens, 0)
                    .filter(|_| matches!(concept, Concept::Since | Concept::Until))
            };
            let reach = if matches!(concept, Concept::Since | Concept::Until) { 3 } else { 2 };
            if let Some(cue) = self.question.cue_before(concept, tokens, reach).or_else(trailing) {
                let edges = self.question.cue_before(Concept::First, tokens, 1).or(self.question.cue_before(
                    Concept::Last,
                    tokens,
                    1,
                ));
                let proof = proof.covering(edges.map_or(0, |cue| cue.tokens));
                let filter = Filter::new(field, Test::Compare(comparison, bound.clone()));
                pool.add(vec![filter], proof + self.cue("open range", cue));
            }
        }
    }

    /// The first and last year in a calendar.
    pub(super) fn years_of(&self, calendar: &Calendar) -> Option<(i32, i32)> {
        let profile = &self.schema.column(calendar.year?.col()?).profile;
        let year =
            |value: &Value| value.as_date().map(|date| date.year()).or(value.as_number().map(|year| year as i32));
        Some((year(&profile.min)?, year(&profile.max)?))
    }

    /// "the latest year", "the last five years", "the most recent month", by the table's own clock.
    fn recent(&self, pool: &mut Pool<Condition>, calendar: &Calendar, proof: Proof) {
        let (Some(field), Some((_, latest))) = (calendar.year, self.years_of(calendar)) else { return };
        for cue in self.cued("year to date", Concept::ToDate).take(1) {
            pool.add(vec![Filter::is(field, latest)], proof + cue.costing(0.2));
        }
        for cue in self.question.cues(Concept::Last) {
            let proof = proof + self.cue("latest period", cue);
            let unit =
                |concept| self.question.cue_after(concept, cue.tokens, 2).map(|unit| self.cue("latest unit", unit));
            let count = self
                .question
                .numbers
                .iter()
                .find(|number| number.span.start == crate::question::extent(cue.tokens).end);
            match (unit(Concept::Year), count) {
                (Some(unit), Some(count)) if count.value < 200.0 => {
                    let since = Test::Compare(Comparison::Greater, (f64::from(latest) - count.value).into());
                    pool.add(
                        vec![Filter::new(field, since)],
                        proof + unit + self.literal("years back", mask(&count.span), None, ""),
                    );
                }
                (unit, _) => {
                    pool.add(vec![Filter::is(field, latest)], proof + unit.unwrap_or(self.implied("latest unit", 0.3)))
                }
            }
            if let Some(col) = calendar.date {
                let latest = Filter::is(Field::Column(col), self.schema.column(col).profile.max.clone());
                pool.add(vec![latest], proof + self.implied("latest date", 0.25));
            }
            let last_day = calendar.date.and_then(|col| self.schema.column(col).profile.max.as_date());
            if let (Some(count), Some(col), Some(day)) =
                (count.filter(|count| (1.0..1000.0).contains(&count.value)), calendar.date, last_day)
            {
                let back = |months: u32| day.checked_sub_months(Months::new(months * count.value as u32));
                let days = |days: u64| day.checked_sub_days(Days::new(days * count.value as u64));
                for (concept, start) in [
                    (Concept::Month, back(1)),
                    (Concept::Quarter, back(3)),
                    (Concept::Week, days(7)),
                    (Concept::Day, days(1)),
                ] {
                    if let (Some(unit), Some(start)) = (unit(concept), start) {
                        let since = Filter::new(self.day_of(col), Test::Compare(Comparison::Greater, start.into()));
                        pool.add(vec![since], proof + unit + self.literal("periods back", mask(&count.span), None, ""));
                    }
                }
            }
            if let (Some(unit), Some(quarter), Some(day), None) =
                (unit(Concept::Quarter), calendar.quarter, last_day, count)
            {
                pool.add(vec![Filter::is(field, latest), Filter::is(quarter, f64::from(day.quarter()))], proof + unit);
            }
            if let (Some(unit), Some(month), Some(day)) = (unit(Concept::Month), calendar.month, last_day) {
                pool.add(vec![Filter::is(field, latest), Filter::is(month, f64::from(day.month()))], proof + unit);
            }
        }
    }

    fn weekdays(&self, pool: &mut Pool<Condition>, calendar: &Calendar, proof: Proof) {
        let Some(field) = calendar.date.map(|col| Field::Part(col, DatePart::WeekdayName)) else { return };
        let weekend = || vec![Value::from(WEEKDAYS[6]), Value::from(WEEKDAYS[0])];
        for cue in self.cued("weekend", Concept::Weekend) {
            pool.add(vec![Filter::new(field, Test::OneOf(weekend()))], proof + cue);
        }
        for cue in self.cued("working days", Concept::Weekday) {
            pool.add(vec![Filter::new(field, Test::NoneOf(weekend()))], proof + cue);
        }
        for (at, token) in self.question.tokens.iter().enumerate() {
            if let Some(day) = WEEKDAYS.iter().find(|day| day.eq_ignore_ascii_case(token.text.trim_end_matches('s'))) {
                self.add_negatable(
                    pool,
                    Filter::is(field, *day),
                    proof + self.literal("weekday", 1 << at, None, ""),
                    1 << at,
                );
            }
        }
    }
}

/// Whether most values are like "1995-96".
fn starts_with_years(values: &[(Value, u64)]) -> bool {
    let is_year = |value: &Value| {
        value.as_text().and_then(crate::encode::first_figure).is_some_and(|n| (1400.0..2100.0).contains(&n))
    };
    values.iter().take(20).filter(|(value, _)| is_year(value)).count() * 3 > values.len().min(20) * 2
}

/// The number of a month or quarter, however a cell names it.
pub fn part_number(value: &Value) -> Option<u32> {
    let text = value.to_string().to_lowercase();
    month_number(text.trim()).or_else(|| text.trim_start_matches(char::is_alphabetic).trim().parse().ok())
}
