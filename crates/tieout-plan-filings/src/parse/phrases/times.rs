//! The rules that join items into periods.

use crate::choice::Chooser;
use crate::link::{Item, Role, Sense, Term};
use crate::parse::clause::{Clause, JOINERS, word_before};
use crate::period::{End, Point, Time};
use crate::reading::{Change, ChangeKind};

const YEAR_END: Point =
    Point { year: None, end: Some(End::Quarter(4)), quarters: Some(4), shift: 0, latest: false, to_date: false };

fn point(item: &Item) -> Option<Point> {
    if let Time::At(point) = item.time()? { Some(point) } else { None }
}

fn at(point: Point) -> Item {
    Item::new(Sense::Time(Time::At(point)))
}

fn is_bare_year(point: Point) -> bool {
    point.year.is_some() && point.end.is_none() && point.quarters.is_none()
}

impl Clause<'_> {
    pub fn join_times(&mut self, chooser: &mut Chooser) {
        self.join_points();
        self.keep_derived_period(chooser);
        self.join_ranges();
    }

    fn join_points(&mut self) {
        let months = |unit: &Item| {
            if unit.is("years") {
                12
            } else if unit.is("quarters") {
                3
            } else {
                1
            }
        };
        let tokens = self.tokens;
        self.merge("N years|quarters|months ago|previous|later", "", |m| {
            let shift = m[0].count()? as i32 * months(&m[1]);
            Some(at(Point { shift: if m[2].is("later") { shift } else { -shift }, ..Point::default() }))
        });
        self.merge("versus versus", "", |m| Some(m[0].clone()));
        self.merge("each years|quarters", "", |m| {
            Some(Item::cue(if m[1].is("years") { "by-year" } else { "by-quarter" }))
        });
        self.merge("N years|quarters|months", "", |m| {
            let is_on = tokens.get(m[1].span.end).is_some_and(|next| next.text == "on");
            is_on.then_some(at(Point { shift: m[0].count()? as i32 * months(&m[1]), ..Point::default() }))
        });
        self.merge("O|latest? N dash? months", "", |m| {
            let quarters = m[1].count().filter(|months| months % 3 == 0 && *months <= 12)? as u8 / 3;
            let end = m.get(0).filter(|first| first.is("O")).map(|_| End::Quarter(quarters));
            Some(at(Point {
                end,
                quarters: Some(quarters),
                latest: m.get(0).is_some_and(|word| word.is("latest")),
                ..Point::default()
            }))
        });
        self.merge("O N quarters", "", |m| {
            let quarters = m[1].count().filter(|count| *count <= 4)? as u8;
            Some(at(Point { end: Some(End::Quarter(quarters)), quarters: Some(quarters), ..Point::default() }))
        });
        self.merge("latest|above N years|quarters", "", |m| {
            Some(Item::new(Sense::Time(Time::Last(m[1].count()? as usize, months(&m[2]) as u8 / 3))))
        });
        self.rewrite("N dash? years to? T", "Q|of|C|it", |m| {
            let (last, count) = (point(&m[4]).filter(|last| is_bare_year(*last))?, m[0].count()? as i32);
            let first = Point { year: Some(last.year? - count + 1), ..last };
            let is_open = tokens
                .get(m[4].span.end)
                .is_none_or(|next| !matches!(&*next.text, "to" | "-" | "through" | "and" | ","));
            is_open.then(|| vec![m[4].with(Sense::Time(Time::Range(first, last)))])
        });
        let back = |years: i32| Point { shift: -12 * years, ..Point::default() };
        self.merge("span previous that?", "", |m| {
            (tokens.get(m[0].span.start + 1)?.text == "two")
                .then(|| Item::new(Sense::Time(Time::Range(back(2), back(1)))))
        });
        self.merge("previous N years", "", |m| {
            let count = m[1].count().filter(|count| *count < 30)? as i32;
            Some(Item::new(Sense::Time(Time::Range(back(count), back(1)))))
        });
        if !self.has("T") {
            self.merge("N dash? years", "", |m| {
                let is_adjective = tokens[m[2].span.start].text == "year";
                let years = m[0].count().filter(|years| (2..30).contains(years) && is_adjective)?;
                Some(Item::new(Sense::Time(Time::Range(back(years as i32 - 1), back(0)))))
            });
        }
        self.merge("all|they? N dash? years|quarters", "", |m| m[1].count().map(|_| Item::cue("span")));
        self.merge("calendar T", "", |m| {
            let point = point(&m[1])?;
            let end = match point.end {
                Some(End::Quarter(quarter)) => End::Month(u32::from(quarter) * 3),
                other => other.unwrap_or(End::Month(12)),
            };
            Some(at(Point { end: Some(end), quarters: point.quarters.or(point.end.is_none().then_some(4)), ..point }))
        });
        let ended =
            |item: &Item| point(item).map(|point| at(if is_bare_year(point) { point.with(YEAR_END) } else { point }));
        self.merge("end T", JOINERS, |m| ended(&m[1]));
        self.merge("T end", "dash", |m| ended(&m[0]));
        self.merge("middle T?", "dash|of", |m| {
            let year = m.get(1).and_then(point).and_then(|point| point.year);
            Some(at(Point { year, end: Some(End::Day(6, 30)), ..Point::default() }))
        });
        self.merge("start T", JOINERS, |m| {
            point(&m[1]).map(|point| at(Point { shift: point.shift - 12, ..point.with(YEAR_END) }))
        });
        self.merge("since|from|versus|than end", "", |m| {
            (m[0].is("since|from")).then(|| Item::new(Sense::Time(Time::Since(YEAR_END))))
        });
        self.merge("T to? T", "of|comma|dash", |m| {
            let (first, second) = (point(&m[0])?, point(&m[2])?);
            let clashes = first.year.and(second.year).is_some()
                || first.end.and(second.end).is_some() && second.quarters != Some(4);
            let is_length = first.year.is_none() && first.end.is_none() && first.shift == 0;
            let is_relative = first.shift != 0 && second.year.is_some() || second.shift != 0 && first.year.is_some();
            // "The quarter ended June 2009" is one period, and so is "the first half of fiscal 2009".
            let end = match (first.end, second.end) {
                (Some(End::Quarter(quarter)), Some(End::Fiscal(_))) => Some(End::Fiscal(quarter)),
                _ => first.end.or(second.end),
            };
            (!clashes && !is_relative && (m.get(1).is_none() || is_length))
                .then(|| at(Point { end, ..first.with(second) }))
        });
        self.merge("T to|dash T", "", |m| match (point(&m[0])?, point(&m[2])?) {
            // "January to March" is one period.
            (
                Point { year: None, end: Some(End::Month(from @ (1 | 4 | 7 | 10))), .. },
                last @ Point { end: Some(End::Month(to)), .. },
            ) if to > from && (to - from + 1) % 3 == 0 => {
                Some(at(Point { quarters: Some((to - from + 1) as u8 / 3), ..last }))
            }
            _ => None,
        });
        self.merge("T years|quarters", "", |m| {
            let point = point(&m[0])
                .filter(|point| matches!(point.end, Some(End::Month(_))) && m[0].span.end == m[1].span.start)?;
            Some(at(Point { quarters: point.quarters.or(Some(months(&m[1]) as u8 / 3)), ..point }))
        });
    }

    /// "The second half, from the year and the first six months" is one period: the others only say how to derive it.
    fn keep_derived_period(&mut self, chooser: &mut Chooser) {
        let is_derived = |item: &Item| {
            let part = point(item).and_then(|point| Some((point.quarters?, point.end?.month())));
            matches!(part, Some((2, 12) | (1, 3 | 12)))
        };
        let derived: Vec<Item> = self.all("T").filter(|item| is_derived(item)).cloned().collect();
        let [wanted] = &derived[..] else { return };
        let is_source = |item: &Item| item.is("T|half") && item != wanted;
        let is_compared = self.all("Q").any(|item| item.term().is_some_and(|term| term.change.is_some()))
            || self.has("versus|than")
            || word_before(self.tokens, wanted) == "from";
        if !self.has("from|subtract|drop|minus") || !self.items.iter().any(is_source) {
            return;
        }
        if chooser.whether("a derived period", !is_compared, 2.0) {
            let year = self.all("T").find_map(|item| point(item)?.year);
            self.take_where(|item| is_source(item) || item.is("from|subtract|drop|minus"));
            self.merge("T", "", |m| point(&m[0]).map(|point| at(Point { year: point.year.or(year), ..point })));
        }
    }

    fn join_ranges(&mut self) {
        let tokens = self.tokens;
        let range = |first: &Item, last: &Item| Some(Item::new(Sense::Time(Time::Range(point(first)?, point(last)?))));
        // "Subtract 2008 from 2009" is a change.
        let subtracted = |later: &Item, earlier: &Item| {
            let (to, from) = (point(later)?, point(earlier)?);
            let order = |point: Point| (point.year, point.shift, point.end.map(End::month));
            let change = Some(Change { kind: ChangeKind::Amount, falling: order(to) < order(from) });
            let term = Item::new(Sense::Term(Term { change, is_exact: true, ..Term::default() }));
            let is_alike = to.quarters == from.quarters && to.year.is_some() == from.year.is_some() && to != from;
            is_alike.then(|| Item { times: vec![Time::At(from), Time::At(to)], ..term })
        };
        if self.all("Q").all(|item| item.term().is_none_or(|term| term.measure.is_none())) && !self.has("C|K") {
            self.merge("subtract T from T", "", |m| subtracted(&m[3], &m[1]));
            self.merge("T minus T", "", |m| subtracted(&m[0], &m[2]));
        }
        self.rewrite("each of T", "", |m| {
            (m[1].span.end == m[2].span.start)
                .then(|| vec![Item { symbol: "by-year", ..m[0].clone() }, m[2].clone()])
                .filter(|_| point(&m[2]).is_some_and(is_bare_year))
        });
        self.rewrite("add it? back T", "", |m| Some(vec![m[3].with(Sense::Time(Time::Since(point(&m[3])?)))]));
        if self
            .items
            .windows(2)
            .any(|pair| pair[0].is("both") && pair[1].is("T") && pair[0].span.end == pair[1].span.start)
        {
            self.take("both");
            self.items.push(Item::cue("every-year"));
        }
        if self.all("Q").any(|item| item.term().is_some_and(|term| term.aggregate.is_some() || term.total)) {
            self.merge("by-year", "", |m| {
                matches!(&*tokens[m[0].span.start].text, "across" | "over").then(|| Item::cue("span"))
            });
        }
        self.merge("from? T to|dash T", "", |m| range(&m[1], &m[3]));
        self.merge("T", "", |m| {
            let word = |steps: usize| tokens.get(m[0].span.end + steps).map_or("", |token| token.text.as_str());
            let is_open = word(0) == "on" && matches!(word(1), "" | "." | "?" | ",");
            is_open.then_some(Item::new(Sense::Time(Time::Since(point(&m[0])?))))
        });
        self.merge("between T and T", "", |m| range(&m[1], &m[3]));
        let is_change = self.all("Q").any(|item| item.term().is_some_and(|term| term.change.is_some()))
            || self.has("percent|amount");
        let is_subtraction = self.has("subtract|swap");
        self.merge("since|from|versus|after T", "", |m| {
            let start = Point { shift: point(&m[1])?.shift + if m[0].is("after") { 12 } else { 0 }, ..point(&m[1])? };
            (m[0].is("since|after") || m[0].is("from") && !is_subtraction || is_change)
                .then(|| Item::new(Sense::Time(Time::Since(start))))
        });
        for item in self.items.iter_mut().filter(|item| item.is("T") && is_change) {
            if let Some(point) = point(item).filter(|point| {
                point.shift < 0 || word_before(tokens, item) == "on" && (point.year.is_some() || point.end.is_some())
            }) {
                item.sense = Sense::Time(Time::Since(point));
            }
        }
        self.rewrite("which end", "", |m| Some(vec![m[0].clone(), Item { symbol: "years", ..m[1].clone() }]));
        if !self.has("T")
            && self
                .items
                .last()
                .is_some_and(|last| last.is("end") && matches!(word_before(tokens, last), "at" | "by" | "and" | ""))
        {
            self.merge("end", "", |_| Some(at(YEAR_END)));
        }
        if !self.has("T") && !self.has("which") {
            self.merge("latest", "", |_| Some(at(Point { latest: true, ..Point::default() })));
        }
    }

    /// Gives each period to the measure, rank or condition beside it.
    pub fn attach_times(&mut self, hosts: &str) {
        let mut position = 0;
        while position < self.items.len() {
            let item = &self.items[position];
            let Some(time) = item.time().filter(|_| item.role == Role::Plain) else {
                position += 1;
                continue;
            };
            let abuts = self.items.get(position + 1).is_some_and(|next| {
                next.is(hosts)
                    && next.span.start <= item.span.end + 2
                    && self.tokens[item.span.end..next.span.start.max(item.span.end)]
                        .iter()
                        .all(|t| matches!(&*t.text, "'" | "s"))
            });
            let is_apart =
                |before: &Item| !before.is("of|comma|C|K|P|it|they|companies|company|each|and|both|end|percent|amount");
            let before = self.items[..position].iter().rposition(is_apart).filter(|at| self.items[*at].is(hosts));
            let is_listed = |at: &usize| {
                !self.items[*at..position].iter().any(|item| item.is("and")) || !self.items[*at].times.is_empty()
            };
            let host =
                if abuts && !matches!(time, Time::Since(_)) { Some(position + 1) } else { before.filter(is_listed) };
            let is_own = |host: &usize| {
                *host > position
                    || self.items[*host].times.is_empty()
                    || !self.items[*host..position].iter().any(|item| item.is("C|K|P"))
            };
            match host.filter(is_own) {
                Some(host) => {
                    self.items[host].times.push(time);
                    self.items.remove(position);
                    if host < position && self.is_at(position - 1, "and|comma") {
                        self.items.remove(position - 1);
                        position -= 1;
                    }
                }
                None => position += 1,
            }
        }
    }
}
