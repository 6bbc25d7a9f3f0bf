//! The rules that join items into periods, groups of companies and references to earlier turns.

use tieout_core::Value;
use tieout_lang::Token;

use super::clause::{Clause, JOINERS, word_before};
use crate::link::{Item, Role, Sense, Term};
use crate::period::{End, Point, Time};
use crate::reading::{Attribute, Change, ChangeKind, Filter};

fn point(item: &Item) -> Option<Point> {
    if let Time::At(point) = item.time()? { Some(point) } else { None }
}

fn at(point: Point) -> Item {
    Item::new(Sense::Time(Time::At(point)))
}

fn is_bare_year(point: Point) -> bool {
    point.year.is_some() && point.end.is_none() && point.quarters.is_none()
}

const YEAR_END: Point = Point { year: None, end: Some(End::Quarter(4)), quarters: Some(4), shift: 0, latest: false };

impl Clause<'_> {
    pub fn join_times(&mut self) {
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
        let range = |first: &Item, last: &Item| {
            let (first, last) = (point(first)?, point(last)?);
            Some(match (first.year, first.end, last.end) {
                // "January to March" is one period.
                (None, Some(End::Month(from @ (1 | 4 | 7 | 10))), Some(End::Month(to)))
                    if to > from && (to - from + 1) % 3 == 0 =>
                {
                    at(Point { quarters: Some((to - from + 1) as u8 / 3), ..last })
                }
                _ => Item::new(Sense::Time(Time::Range(first, last))),
            })
        };
        self.rewrite("add it? back T", "", |m| Some(vec![m[3].with(Sense::Time(Time::Since(point(&m[3])?)))]));
        if self.items.windows(2).any(|pair| pair[0].is("both") && pair[1].is("T")) {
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
            if let Some(point) = point(item).filter(|point| point.shift < 0 || word_before(tokens, item) == "on") {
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

    pub fn join_references(&mut self) {
        let tokens = self.tokens;
        self.merge("back? O|original|previous|latest question|group|they|company|threshold", "", |m| {
            let turn = match m[1].number() {
                Some(number) => number.value as isize - 1,
                None if m[1].is("original") => 0,
                None => -1,
            };
            (m[2].is("question|group") || m.get(0).is_some() || m[1].is("original") && m[2].is("they"))
                .then(|| Item::new(Sense::Turn(turn)))
        });
        self.rewrite("O|original count", "", |m| {
            let turn = m[0].number().map_or(0, |number| number.value as isize - 1);
            Some(vec![m[0].with(Sense::Turn(turn)), m[1].clone()])
        });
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
        self.merge("question N", "", |m| Some(Item::new(Sense::Turn(m[1].count()? as isize - 1))));
        self.merge("back O|original", "", |m| {
            Some(Item::new(Sense::Turn(m[1].number().map_or(0, |number| number.value as isize - 1))))
        });
    }

    /// Binds places to an address, and joins lists of companies and of classes.
    pub fn join_subjects(&mut self) {
        let tokens = self.tokens;
        self.merge("A of L", "", |m| m[0].attribute().filter(|kind| kind.family() == "business").map(|_| m[2].clone()));
        self.merge("L comma L", "", |m| {
            matches!((&m[0].sense, &m[2].sense), (Sense::Place("city", _), Sense::Place("state", _)))
                .then(|| m[0].clone())
        });
        self.rewrite("foreign", "", |m| {
            Some(vec![Item::cue("not"), m[0].with(Sense::Place("country", "United States".into()))])
        });
        for position in 0..self.items.len() {
            let address = self.address_near(position);
            let item = &mut self.items[position];
            let column = |level: &str| {
                let columns = [
                    "mail_city",
                    "mail_state",
                    "mail_country",
                    "incorporation_state",
                    "incorporation_country",
                    "city",
                    "state",
                    "country",
                ];
                columns.into_iter().find(|column| column.strip_suffix(level) == Some(address)).map(Attribute)
            };
            match item.sense.clone() {
                Sense::Place(level, name) => {
                    let filter = Filter::Is(column(level).unwrap_or(Attribute(level)), vec![name.clone()]);
                    *item = item.with(Sense::Classes(vec![(name.to_string(), filter)]));
                }
                Sense::Attribute(kind) => item.sense = Sense::Attribute(column(kind.0).unwrap_or(kind)),
                _ => {}
            }
        }
        if !self.has("A") && self.has("where") {
            let state = if self.has("incorporated") {
                "incorporation_state"
            } else if self.has("mailing") {
                "mail_state"
            } else {
                "state"
            };
            self.merge("where", "", |_| Some(Item::new(Sense::Attribute(Attribute(state)))));
        }
        if !self.has("K|A|there|again") && self.has("incorporated|mailing") {
            self.merge("incorporated|mailing", "", |m| {
                Some(Item::cue(if m[0].is("mailing") { "by-mail" } else { "by-incorporation" }))
            });
        }
        if self.has("K|A|there") {
            self.take("based|incorporated|mailing");
        }
        let is_of_kind = |attribute: &Item, class: &Item| {
            class.classes()[0].1.attribute().map(Attribute::family) == attribute.attribute().map(Attribute::family)
        };
        self.merge("A K", "of|comma", |m| {
            (is_of_kind(&m[0], &m[1]) && !matches!(word_before(tokens, &m[0]), "which" | "what" | "by" | "each"))
                .then(|| m[1].clone())
        });
        self.merge("K A", "", |m| is_of_kind(&m[1], &m[0]).then(|| m[0].clone()));
        // "Railroads (SIC 4011)" names one class twice, and the code is the exact one.
        self.rewrite("K companies? K", "comma|with", |m| {
            let is_code = |item: &Item| item.classes()[0].0.parse::<u16>().is_ok();
            let is_industry = |item: &Item| item.classes()[0].1.attribute() == Some(Attribute("sic"));
            let is_twice = is_industry(&m[0]) && is_industry(&m[2]) && is_code(&m[0]) != is_code(&m[2]);
            is_twice
                .then(|| [m[if is_code(&m[0]) { 0 } else { 2 }].clone()].into_iter().chain(m.get(1).cloned()).collect())
        });
        let is_swap = self.has("swap");
        self.merge("K comma? and|or|comma? K", "", |m| {
            let is_alike =
                m[0].classes()[0].1.attribute() == m[3].classes()[0].1.attribute() && (!is_swap || m.get(2).is_some());
            is_alike.then(|| m[0].with(Sense::Classes([m[0].classes(), m[3].classes()].concat())))
        });
        self.merge("C comma? and|or? C", "", |m| {
            let is_listed = m.get(1).or(m.get(2)).is_some();
            let mut companies = m[0].companies().to_vec();
            companies.extend(m[3].companies().iter().filter(|company| !m[0].companies().contains(company)));
            (is_listed || companies.len() == m[0].companies().len()).then(|| m[0].with(Sense::Companies(companies)))
        });
        self.join_peers();
        self.mark_roles();
    }

    /// The prefix of the address columns that the nearest cue names.
    fn address_near(&self, position: usize) -> &'static str {
        let cues = "based|incorporated|mailing";
        let span = &self.items[position].span;
        let is_suffix = self.items.get(position + 1).filter(|next| {
            next.is(cues)
                && next.span.start <= span.end + 1
                && self.tokens.get(next.span.end).is_none_or(|t| t.text != "in")
        });
        let before = self.items[position.saturating_sub(5)..position]
            .iter()
            .rev()
            .take_while(|item| !item.is("Q|companies"))
            .find(|item| item.is(cues));
        let only = || self.all(cues).next().filter(|_| self.all("L|K").count() <= 1);
        match is_suffix.or(before).or_else(only).map(|cue| cue.symbol) {
            Some("incorporated") => "incorporation_",
            Some("mailing") => "mail_",
            _ => "",
        }
    }

    fn join_peers(&mut self) {
        let tokens = self.tokens;
        let peers = |attribute: Option<&Item>, anchor: Option<&Item>, apart: bool| {
            let attribute = attribute
                .and_then(Item::attribute)
                .map_or(Attribute("sic"), |a| if a.0 == "industry" { Attribute("sic") } else { a });
            let of = anchor.filter(|anchor| anchor.is("C")).map(|anchor| anchor.companies().to_vec());
            Some(Item::new(Sense::Peers { attribute, of, apart }))
        };
        let is_asked = |item: &Item| {
            matches!(
                word_before(tokens, item),
                "is" | "was" | "s" | "what" | "" | "me" | "are" | "and" | "up" | "find" | "get"
            )
        };
        let selects = self.has("which|who|count|list|companies|other|high|low|top|take|add|rest|any|K")
            || self.all("Q").count() > 0;
        self.merge("shares-with? again A as|with C|it|they|that", "companies", |m| peers(m.get(2), m.get(4), true));
        self.merge("shares-with A as|with C|it|they|that", "", |m| peers(m.get(1), m.get(3), true));
        self.merge("shares-with C|it A", "", |m| peers(m.get(2), m.get(1), true));
        self.merge("C|it? A? peers", "", |m| peers(m.get(1), m.get(0), true));
        self.merge("based? A neighbours", "", |m| Some(m[2].clone()));
        self.merge("C|it? neighbours", "based", |m| {
            peers(Some(&Item::new(Sense::Attribute(Attribute("state")))), m.get(0), true)
        });
        self.merge("P of C|it", "", |m| match &m[0].sense {
            Sense::Peers { attribute, of: None, .. } => {
                peers(Some(&Item::new(Sense::Attribute(*attribute))), m.get(2), true)
            }
            _ => None,
        });
        self.merge("C|it own? A", "", |m| {
            let is_possessive = m[2].span.start <= m[0].span.end + 4
                && (m[0].is("it") || tokens.get(m[0].span.end).is_some_and(|t| t.text == "'"));
            peers(m.get(2), m.get(0), false).filter(|_| selects && is_possessive && !is_asked(&m[0]))
        });
        self.merge("shares-with|again|that A", "", |m| {
            peers(m.get(1), None, m[0].is("shares-with")).filter(|_| selects)
        });
        self.rewrite("whole A", "", |m| {
            Some(vec![m[0].clone(), Item { span: m[1].span.clone(), ..peers(m.get(1), None, false)? }])
        });
        self.rewrite("P and P", "", |m| match (&m[0].sense, &m[2].sense) {
            (Sense::Peers { attribute, of: None, .. }, Sense::Peers { of: of @ Some(_), apart, .. }) => Some(vec![
                m[0].with(Sense::Peers { attribute: *attribute, of: of.clone(), apart: *apart }),
                m[2].clone(),
            ]),
            _ => None,
        });
        self.rewrite("both P", "", |m| Some(vec![m[1].clone()]));
        let is_anchor = |class: &Item, other: &Item| matches!(&class.sense, Sense::Peers { of, .. } if !other.is("C") || of.as_deref() == Some(other.companies()));
        let with =
            |class: &Item, word: &Item| vec![class.clone(), Item::cue(if word.is("add") { "add" } else { "other" })];
        self.rewrite("P add|drop C|it|own", "comma", |m| is_anchor(&m[0], &m[2]).then(|| with(&m[0], &m[1])));
        self.rewrite("P C|it|own add|drop", "comma", |m| is_anchor(&m[0], &m[1]).then(|| with(&m[0], &m[2])));
        self.merge("A", "", |m| {
            let is_owner = tokens.get(m[0].span.end).is_some_and(|next| next.text == "'")
                && m[0].span.start > 0
                && tokens[m[0].span.start - 1].text == "the";
            peers(m.get(0), None, false).filter(|_| is_owner)
        });
        // "In the industry" and "under that code" are about the class under discussion.
        self.merge("A", "", |m| {
            let before = |steps: usize| tokens.get(m[0].span.start.wrapping_sub(steps)).map_or("", |t| t.text.as_str());
            let is_class = m[0].attribute()?.family() == "industry" && before(1) == "the";
            peers(m.get(0), None, false)
                .filter(|_| is_class && matches!(before(2), "in" | "under" | "within" | "across"))
        });
        self.rewrite("P group", "", |m| Some(vec![m[0].clone()]));
        self.merge("A where|with C", "", |m| peers(m.get(0), m.get(2), false));
        self.merge("there", "", |m| {
            let level = ["city", "country"].into_iter().find(|level| tokens[m[0].span.end - 1].text == *level);
            peers(Some(&Item::new(Sense::Attribute(Attribute(level.unwrap_or("state"))))), None, false)
                .filter(|_| m[0].span.len() > 1 || word_before(tokens, &m[0]) != "are")
        });
        // "The industry average" is that of the company's peers.
        self.rewrite("A Q", "", |m| {
            let is_pooled =
                m[1].term().is_some_and(|term| term.measure.is_none() && (term.aggregate.is_some() || term.total));
            let is_bare = !matches!(word_before(tokens, &m[0]), "which" | "what" | "by" | "each" | "per");
            Some(vec![
                peers(m.get(0), None, false)
                    .filter(|_| is_pooled && is_bare && m[1].span.start <= m[0].span.end + 2)?,
                m[1].clone(),
            ])
        });
    }

    /// Marks what follows "without" or "instead of".
    pub fn mark_roles(&mut self) {
        let passed = "companies|company|they|any|all|with|who|which|of|that|keep";
        let mut position = 0;
        while position < self.items.len() {
            let cue = self.items[position].clone();
            let role = if cue.is("drop|not") { Role::Dropped } else { Role::Replaced };
            let target = (position + 1..self.items.len()).find(|at| !self.items[*at].is(passed));
            let is_later = |at: usize| {
                self.items[at].is("Q")
                    && self.items[at..]
                        .iter()
                        .any(|item| item.is("more|less|above|below|at-least|at-most|negative|threshold|high|low"))
            };
            let is_substitute = cue.is("swap") && self.tokens[cue.span.start].text == "substitute";
            match target.filter(|at| {
                cue.is("drop|not|instead-of|swap") && self.items[*at].is("C|K|P|F|R|T|Q|N|A") && !is_later(*at)
            }) {
                Some(mut target) => {
                    if is_substitute && self.is_at(target + 1, self.items[target].symbol) {
                        target += 1;
                    }
                    // Dropping those outside Texas keeps Texas.
                    let is_twice = role == Role::Dropped && self.items[target].role == Role::Dropped;
                    self.items[target].role = if is_twice { Role::Plain } else { role };
                    while self.is_at(target + 1, "and|or")
                        && self.is_at(target + 2, self.items[target].symbol)
                        && !self.items[target].is("Q")
                    {
                        target += 2;
                        self.items[target].role = role;
                    }
                    self.items[position] =
                        Item { span: cue.span, ..Item::cue(if role == Role::Replaced { "again" } else { "keep" }) };
                }
                None => position += 1,
            }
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

/// One filter for a list of classes of one kind.
pub fn either(classes: &[(String, Filter)]) -> Option<Filter> {
    let values = |(_, filter): &(String, Filter)| {
        if let Filter::Is(_, values) = filter { values.clone() } else { Vec::<Value>::new() }
    };
    Some(Filter::Is(classes.first()?.1.attribute()?, classes.iter().flat_map(values).collect()))
}
