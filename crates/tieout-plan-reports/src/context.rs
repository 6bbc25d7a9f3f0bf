//! What speaks for a figure besides its own labels: its table, its copies, its sentence and the conversation's years.

use tieout_lang::rank::{Features, Key};
use tieout_lang::{TimeMention, month_number};

use crate::index::Spot;
use crate::index::words::WordId;
use crate::matching::{Match, Matcher};
use crate::question::Mask;
use crate::retrieve::unit_class;
use crate::scene::{Link, Scene};
use crate::{Field, Figure, FigureId};

const MOST_COMPARED_WORDS: usize = 16;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Context {
    /// The question's words in the totals of its table, in any row there, and around a copy of it elsewhere.
    pub totals: Mask,
    pub rows: Mask,
    pub copies: Mask,
    /// How near in meaning its labels come to the words that they lack, as a share of the question.
    pub closeness: f32,
    /// In prose, as bits: whether the question has the word before it, and each of the two after it.
    adjacent: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Statement {
    CashFlows,
    Position,
    Income,
}

impl Statement {
    pub fn named(name: &str) -> Statement {
        let name = name.to_lowercase();
        match () {
            _ if name.contains("flow") => Statement::CashFlows,
            _ if name.contains("sheet") || name.contains("position") => Statement::Position,
            _ => Statement::Income,
        }
    }
}

impl Scene<'_> {
    pub fn add_contexts(&mut self, matcher: &Matcher, matches: &[Match]) {
        for at in 0..self.links.len() {
            self.links[at].context = self.context(&self.links[at], matcher, matches);
        }
    }

    fn context(&self, link: &Link, matcher: &Matcher, matches: &[Match]) -> Context {
        let (index, figure, content) = (self.index, self.figure(link.id), self.question.content);
        let mut context = Context::default();
        for other in figure.table().into_iter().flat_map(|table| &index.tables[table]).map(|id| self.figure(*id)) {
            let words = matches[other.field(Field::Item)].mask;
            context.rows |= words;
            context.totals |= if other.is_total { words } else { 0 };
        }
        let is_copy = |other: &&Link| {
            let other = self.figure(other.id);
            other.value.abs() == figure.value.abs()
                && other.period.year == figure.period.year
                && !other.is_beside(figure)
                && figure.value.abs() >= 20.0 * figure.step()
        };
        context.copies = self.links.iter().filter(is_copy).fold(0, |all, copy| all | copy.all);
        let labels = Field::ALL[..5].iter().flat_map(|field| index.phrase(figure, *field).major());
        let labels: Vec<WordId> = labels.take(MOST_COMPARED_WORDS).collect();
        let close = matcher.closeness(content & !link.all, &labels);
        context.closeness = close.map(|(at, closeness)| closeness * self.share(1 << at)).sum::<f32>().min(1.0);
        if let Spot::Prose { word, .. } = figure.spot {
            let (before, after) = index.phrase(figure, Field::Sentence).uses.split_at(word);
            let mut after = after.iter().skip(1).filter(|used| !used.minor);
            let near = [before.iter().rfind(|used| !used.minor), after.next(), after.next()];
            let is_asked = near.map(|used| used.is_some_and(|used| matcher.same(used.word) & content != 0));
            context.adjacent = is_asked.into_iter().fold(0, |bits, holds| bits << 1 | usize::from(holds));
        }
        context
    }

    /// 0 if the question cites no statement, 2 if the figure is in the one that it cites, and otherwise 1.
    pub fn citation(&self, figure: &Figure) -> usize {
        let is_in = |cited| figure.in_statement && Statement::named(self.index.text(figure, Field::Title)) == cited;
        self.cited.map_or(0, |cited| 1 + usize::from(is_in(cited)))
    }

    pub fn describe_context(&self, link: &Link, features: &mut Features) {
        let (figure, context) = (self.figure(link.id), &link.context);
        let lacking = self.question.content & !link.all;
        features.deep_value("in totals", 2.0 * self.share(context.totals & lacking));
        features.deep_value("in other rows", 2.0 * self.share(context.rows & !context.totals & lacking));
        features.deep_value("in copies", 2.0 * self.share(context.copies & lacking));
        features.deep_value("closeness", 4.0 * context.closeness);
        let literal = link.fields.iter().fold(0, |all, found| all | found.literal);
        features.deep_value("by synonyms", 2.0 * self.share(link.all & !literal & !link.named));
        features.deep_value("item literally", 2.0 * self.share(link.field(Field::Item).literal));
        features.deep(Key::of("cited").and(self.citation(figure)));
        if figure.table().is_none() {
            features.deep(Key::of("adjacent").and(context.adjacent));
        }
    }

    /// Where the years that are asked for are printed, which counts if a figure's period was misread.
    pub fn describe_years(&self, link: &Link, features: &mut Features) {
        let (figure, question) = (self.figure(link.id), &self.question);
        let (year, edge) = (link.fit.year as usize, self.edge(figure));
        let asked = if self.wanted.years.is_empty() { &self.earlier_years } else { &self.wanted.years };
        let key = Key::of("printed year").and(self.wanted.years.is_empty());
        for field in [Field::Item, Field::Section, Field::Header, Field::Title, Field::Sentence] {
            let years = &self.index.phrase(figure, field).years;
            if !years.is_empty() && !asked.is_empty() {
                features.deep(key.and(field as usize).and(years.iter().any(|year| asked.contains(year))));
            }
        }
        if let Some((paired, is_even)) = self.paired_year(link.id).filter(|_| !asked.is_empty()) {
            features.deep(key.and("paired").and(asked.contains(&paired)).and(is_even));
        }
        let names_month = self.wanted.named.iter().any(|time| time.month.is_some() && time.day.is_none());
        features.deep(Key::of("month").and(self.month_fit(figure)).and(names_month));
        let standing = self.against_past(figure.period.year);
        let named = self.wanted.years.len().min(2);
        if edge > 0 {
            features.wide(Key::of("edge year").and(edge).and(year).and(named).and(question.compares()));
        }
        if named == 0 && !self.past.is_empty() {
            features.deep(Key::of("against past").and(standing).and(question.compares()));
            features.deep(Key::of("asked before").and(figure.period.year.is_some_and(|year| asked.contains(&year))));
        }
        for word in question.relative_words() {
            features.wide(word.and("edge").and(edge).and(year));
            features.wide(word.and("past").and(standing).and(named).and(question.compares()));
        }
    }

    /// 0 if a figure's labels or the question name no month. Then 1 for another month, 2 for that of a date in the
    /// question, and 3 for a month that the question names as a whole.
    pub fn month_fit(&self, figure: &Figure) -> usize {
        let asked = || self.wanted.named.iter().filter(|time| time.month.is_some());
        let uses = [Field::Item, Field::Header].into_iter().flat_map(|field| &self.index.phrase(figure, field).uses);
        let mut months =
            uses.filter(|used| used.timely).filter_map(|used| month_number(&self.index.lexicon.word(used.word).text));
        let Some(month) = asked().next().and_then(|_| months.next()) else { return 0 };
        let fit = |time: &TimeMention| if time.month == Some(month) { 2 + usize::from(time.day.is_none()) } else { 1 };
        asked().map(fit).max().unwrap_or(0)
    }

    /// The year that a figure has if its sentence lists figures and years in the same order, and whether they pair off.
    fn paired_year(&self, id: FigureId) -> Option<(i32, bool)> {
        let figure = self.figure(id);
        let mut years: Vec<i32> = Vec::new();
        for year in &self.index.phrase(figure, Field::Sentence).years {
            years.extend((!years.contains(year)).then_some(*year));
        }
        if years.len() < 2 {
            return None;
        }
        let alike = |others: &mut dyn Iterator<Item = &Figure>| {
            let beside = others.take_while(|other| other.is_beside(figure));
            beside.filter(|other| unit_class(other) == unit_class(figure)).count()
        };
        let (before, after) = self.index.figures.split_at(id);
        let (place, rest) = (alike(&mut before.iter().rev()), alike(&mut after.iter()));
        Some((years[place % years.len()], (place + rest).is_multiple_of(years.len())))
    }

    /// Where a year lies beside those of the latest answer that has any: before, at either end, within or after.
    pub fn against_past(&self, year: Option<i32>) -> usize {
        let span = self.past.iter().find_map(|past| self.span(&past.figures));
        let Some((year, (first, last))) = year.zip(span) else { return 0 };
        let place = match year {
            _ if year < first => 1 + (first - year).min(3),
            _ if year > last => 4 + (year - last).min(3),
            _ => 8 + i32::from(year == first) + 2 * i32::from(year == last),
        };
        2 * place as usize + usize::from(first == last)
    }

    /// The first and last years of some figures.
    pub fn span(&self, figures: &[FigureId]) -> Option<(i32, i32)> {
        let years = figures.iter().filter_map(|id| self.figure(*id).period.year);
        years.clone().min().zip(years.max())
    }
}
