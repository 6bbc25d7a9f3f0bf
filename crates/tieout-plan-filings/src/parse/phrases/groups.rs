//! The rules that join items into groups of companies.

use tieout_core::Value;

use crate::link::{Item, Sense};
use crate::parse::clause::{Clause, word_after, word_before};
use crate::reading::{Attribute, Filter};

impl Clause<'_> {
    /// Binds places to an address, and joins lists of companies and of classes.
    pub fn join_subjects(&mut self) {
        let tokens = self.tokens;
        if self.has("coded") && !self.has("A|where") && self.has("C|it|company|that") {
            self.items.push(Item {
                span: self.all("coded").last().map_or(0..1, |item| item.span.clone()),
                ..Item::new(Sense::Attribute(Attribute("state")))
            });
        }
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
        self.merge("K A", "comma", |m| is_of_kind(&m[1], &m[0]).then(|| m[0].clone()));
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
        let selects = self
            .has("which|who|count|list|companies|other|high|low|top|take|add|rest|any|K|group|again|back|swap|adjust|everywhere|all")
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
        let with = |class: &Item, word: &Item| {
            vec![class.clone(), Item::cue(if word.is("add") { "included" } else { "other" })]
        };
        self.merge("P by A", "", |m| {
            Some(m[0].clone()).filter(|_| m[2].attribute().is_some_and(|by| by.family() == "industry"))
        });
        self.rewrite("P add|drop C|it|own own?", "comma|list|all|companies|there", |m| {
            is_anchor(&m[0], &m[2]).then(|| with(&m[0], &m[1]))
        });
        self.rewrite("P C|it|own add|drop", "comma|list|all|companies|there", |m| {
            is_anchor(&m[0], &m[1]).then(|| with(&m[0], &m[2]))
        });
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
        // "The SIC group that Unum belongs to".
        self.merge("P|A group? C", "that|with", |m| {
            let is_member =
                matches!(word_after(tokens, &m[2]), "belongs" | "is" | "files" | "falls" | "sits" | "reports");
            let attribute = match &m[0].sense {
                Sense::Peers { attribute, of: None, .. } => Item::new(Sense::Attribute(*attribute)),
                _ => m[0].attribute().map(|_| m[0].clone())?,
            };
            peers(Some(&attribute), m.get(2), false)
                .filter(|_| is_member && !is_asked(&m[0]) && word_before(tokens, &m[0]) != "which")
        });
        // "There" repeats a place that the sentence has named.
        if self.all("P").any(|item| matches!(item.sense, Sense::Peers { of: Some(_), .. })) {
            self.take("there");
        }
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
}

/// One filter for a list of classes of one kind.
pub fn either(classes: &[(String, Filter)]) -> Option<Filter> {
    let values = |(_, filter): &(String, Filter)| {
        if let Filter::Is(_, values) = filter { values.clone() } else { Vec::<Value>::new() }
    };
    Some(Filter::Is(classes.first()?.1.attribute()?, classes.iter().flat_map(values).collect()))
}
