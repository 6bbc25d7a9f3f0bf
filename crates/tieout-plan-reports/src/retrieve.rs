//! The retriever's features: how likely each linked figure is to be needed.

use tieout_core::Unit;
use tieout_lang::rank::{Assembly, Features, Key};

use crate::glossary::glossary;
use crate::index::{Spot, moment};
use crate::question::{Cue, Mask, positions};
use crate::scene::{Link, Scene, bucket, shape};
use crate::{Field, Figure, FigureId};

const NEAR_BEST: [f32; 5] = [-0.4, -0.25, -0.12, -0.04, -0.001];
const SHARES: [f32; 5] = [0.01, 0.3, 0.55, 0.75, 0.93];
const OPERATIONS: [Cue; 12] = {
    use Cue::*;
    [Change, Up, Down, Growth, Percent, Share, Ratio, Sum, Total, Mean, Most, Which]
};

/// What links are compared by, among all and among neighbours.
type Strengths = [f32; 8];

impl Scene<'_> {
    /// A candidate for each of these links.
    pub fn retrieval(&self, links: impl Iterator<Item = usize>) -> Assembly {
        let (mut assembly, mut features) = (Assembly::default(), Features::default());
        let strengths: Vec<Strengths> = self.links.iter().map(|link| self.strengths(link)).collect();
        self.describe_question(&mut features);
        let shared = assembly.part(&mut features);
        for at in links {
            let link = &self.links[at];
            self.describe_words(link, &mut features);
            self.describe_standing(at, &strengths, &mut features);
            self.describe_figure(link, &mut features);
            self.describe_period(link, &mut features);
            self.describe_context(link, &mut features);
            self.describe_years(link, &mut features);
            self.describe_past(link, &mut features);
            let own = assembly.part(&mut features);
            assembly.candidate(&[shared, own]);
        }
        assembly
    }

    /// What all candidates share. It changes their order only through the hidden layer.
    pub fn describe_question(&self, features: &mut Features) {
        let question = &self.question;
        question.cue_numbers().for_each(|cue| features.deep(Key::of("cue").and(cue)));
        features.deep(Key::of("whole").and(self.index.is_whole()));
        features.deep(Key::of("years").and(self.wanted.years.len().min(3)));
        features.deep(Key::of("content").and(self.content_size()));
        features.deep(Key::of("turn").and(self.past.len().min(3)));
        features.deep(Key::of("measures").and(question.measures.len().min(2)));
        features.deep(Key::of("yes or no").and(question.asks_yes_or_no()));
        question.clauses[1..].iter().for_each(|clause| features.deep(Key::of("clause").and(clause.role as usize)));
        if let Some(past) = self.past.first() {
            features.deep(Key::of("fragment").and(question.is_fragment()));
            features.deep(Key::of("last").and(shape(&past.whole)));
        }
    }

    pub fn content_size(&self) -> usize {
        bucket((self.question.content & self.known).count_ones() as f32, &[1.0, 2.0, 4.0])
    }

    /// How fully the question says a figure's name.
    pub fn precision(&self, link: &Link) -> f32 {
        let figure = self.figure(link.id);
        let by_name = link.named != 0 && (figure.is_main || figure.named_in == Some(Field::Item));
        let is_bare = self.index.phrase(figure, Field::Item).is_bare();
        if by_name { 1.0 } else { link.field(if is_bare { Field::Header } else { Field::Item }).precision }
    }

    fn strengths(&self, link: &Link) -> Strengths {
        let item = self.share(link.field(Field::Item).mask | link.named);
        let header = link.field(Field::Header);
        [
            self.share(link.own),
            self.share(link.all),
            (item + self.precision(link)) / 2.0,
            (self.share(header.mask) + header.precision) / 2.0,
            link.before + link.after,
            link.recalled[0].0,
            link.recalled[1].0,
            link.of_piece * (1.0 + self.precision(link)) / 2.0,
        ]
    }

    fn describe_words(&self, link: &Link, features: &mut Features) {
        let figure = self.figure(link.id);
        let place = Key::from(figure.table().is_some());
        let mut so_far: Mask = link.named;
        for (number, found) in link.fields.iter().enumerate() {
            let field = place.and(number);
            features.deep_value(field.and("adds"), 2.0 * self.share(found.mask & !so_far));
            features.deep_value(field.and("precision"), found.precision);
            features.deep_value(field.and("sequence"), f32::from(found.in_sequence.min(4)) / 2.0);
            if number < 4 && !self.index.phrase(figure, Field::ALL[number]).is_bare() {
                let unsaid = usize::from(found.unsaid.min(if number == 0 { 4 } else { 2 }));
                features
                    .deep(field.and(self.index.is_whole()).and(unsaid).and(found.mask & self.question.content != 0));
            }
            so_far |= found.mask;
        }
        features.deep(place.and("said").and(bucket(self.precision(link), &SHARES)));
        features.deep_value("loose", 2.0 * self.share(link.loose & !link.all));
        features.deep_value("before", 2.0 * link.before);
        features.deep_value("after", 2.0 * link.after);
        features.deep_value("prior", (link.prior - self.links[0].prior).max(-4.0) / 3.0);
        let unmatched = self.question.words & !link.all & !self.question.timely & !self.question.cue(Cue::Filler);
        for word in link.unsaid.iter().map(|word| self.index.lexicon.word(*word).key) {
            features.wide(place.and("unsaid").and(word));
        }
        for word in link.unsaid.iter().take(2).map(|word| self.index.lexicon.word(*word).key) {
            positions(unmatched).take(4).for_each(|at| features.wide(word.and(self.question.keys[at])));
        }
        positions(link.own).take(6).for_each(|at| features.wide(Key::of("said").and(self.question.keys[at])));
        if let Some(first) = positions(link.own & self.question.content).next() {
            features.wide(Key::of("lead").and(self.question.lead(first)));
        }
    }

    /// Compares a link with the best of all, and with the best of its table or sentence.
    fn describe_standing(&self, at: usize, strengths: &[Strengths], features: &mut Features) {
        let (link, own) = (&self.links[at], &strengths[at]);
        let figure = self.figure(link.id);
        let (mut best, mut best_near) = (*own, *own);
        let (mut elsewhere, mut outdone) = (0, false);
        let words = link.own & self.question.content;
        for (other, theirs) in self.links.iter().zip(strengths) {
            let neighbour = self.figure(other.id);
            let is_near = neighbour.is_beside(figure);
            for kind in 0..own.len() {
                best[kind] = best[kind].max(theirs[kind]);
                best_near[kind] = best_near[kind].max(if is_near { theirs[kind] } else { 0.0 });
            }
            if neighbour.line != figure.line && !neighbour.shares_row(figure) && theirs[2] >= own[2] {
                elsewhere |= other.own;
                outdone |= other.own & words == words && other.own & self.question.content != words;
            }
        }
        for kind in 0..own.len() {
            let key = Key::of("standing").and(kind);
            features.deep_value(key, 2.0 * own[kind]);
            if best[kind] > 0.0 {
                features.deep(key.and(bucket(own[kind] - best[kind], &NEAR_BEST)));
            }
            if best_near[kind] > 0.0 {
                features.deep(key.and("near").and(bucket(own[kind] - best_near[kind], &NEAR_BEST)));
            }
        }
        features.deep_value("alone", 2.0 * self.share(words & !elsewhere));
        features.deep(Key::of("outdone").and(outdone).and(words != 0));
    }

    fn describe_figure(&self, link: &Link, features: &mut Features) {
        let (figure, question) = (self.figure(link.id), &self.question);
        let whole = Key::from(self.index.is_whole());
        let kind = self.kind(figure);
        features.deep(whole.and("kind").and(kind));
        features.deep(whole.and("unit").and(unit_class(figure)));
        features.deep(whole.and("measure").and(self.measure_standing(link)));
        features.deep(whole.and("meant").and(link.is_meant));
        features.deep(
            whole
                .and("adjusted")
                .and(figure.is_adjusted)
                .and(question.has(Cue::Adjusted))
                .and(question.says(&["gaap"])),
        );
        features.deep(whole.and("copies").and(figure.copies.min(3)));
        features.deep(Key::of("total").and(figure.is_total));
        features.deep(Key::of("sign").and(bucket(figure.value as f32, &[0.0, f32::MIN_POSITIVE])));
        let is_movement = [Field::Section, Field::Header]
            .iter()
            .any(|field| self.index.says(figure, *field, &["chang", "growth", "increas", "inc"]));
        features.deep(whole.and("movement").and(is_movement).and(question.compares()));
        features.deep(whole.and("footnote").and(self.index.text(figure, Field::Section).starts_with('(')));
        let asks_start = question.says(&["beginning", "start", "opening", "initial"]);
        features.deep(Key::of("edge").and(self.edge(figure)).and(asks_start).and(question.compares()));
        features.deep_value("statement", f32::from(figure.in_statement));
        features.deep_value("rounded", f32::from(self.is_rounded(link)));
        let printed = figure.value.abs() / figure.scale;
        let is_given =
            question.numbers.iter().any(|number| [printed, figure.value, printed * 100.0].contains(&number.value));
        features.deep_value("given", f32::from(is_given));
        features.deep_value("hundred", f32::from(printed == 100.0));
        let setting = match figure.spot {
            Spot::Prose { lead, tail, .. } => {
                features.wide(Key::of("led by").and(lead));
                features.wide(Key::of("followed by").and(tail));
                features.wide(lead.and(question.pattern(&[Cue::Change, Cue::Up, Cue::Down, Cue::Percent])));
                Key::default()
            }
            Spot::Cell { table, row, column } => {
                let cells = self.index.tables[table].iter().map(|id| self.figure(*id));
                let mut printed = cells.filter(|other| other.formula.is_none()).filter_map(Figure::cell);
                let (first, last) = (printed.next().unwrap_or_default(), printed.next_back().unwrap_or_default());
                let edges = |own: u32, first: u32, last: u32| usize::from(own <= first) + 2 * usize::from(own >= last);
                let (rows, columns) = (edges(row, first.1, last.1), edges(column, first.2, last.2));
                features.deep(Key::of("row").and(rows));
                features.deep(Key::of("column").and(columns));
                Key::from(rows).and(figure.is_total)
            }
        };
        let measure = figure.measure.filter(|_| link.named == 0).map(|measure| Key::of(glossary()[measure].name));
        for cue in OPERATIONS.into_iter().chain([Cue::Unit, Cue::Count, Cue::PerShare, Cue::Segment]) {
            if question.has(cue) {
                features.wide(Key::from(cue as usize).and(unit_class(figure)));
                features.wide(Key::from(cue as usize).and("setting").and(setting));
                measure.into_iter().for_each(|measure| features.wide(measure.and(cue as usize).and(kind)));
            }
        }
    }

    /// 1 for an opening balance and 2 for a closing one.
    pub fn edge(&self, figure: &Figure) -> usize {
        let says = |stems| figure.table().is_some() && self.index.says(figure, Field::Item, stems);
        match () {
            _ if says(&["begin", "start"]) || says(&["januari"]) && says(&["1"]) => 1,
            _ if says(&["end", "balanc", "decemb"]) => 2,
            _ => 0,
        }
    }

    /// Prose, a table or a formula; and whether for the whole entity.
    pub fn kind(&self, figure: &Figure) -> usize {
        let source = usize::from(figure.table().is_some()) + usize::from(figure.formula.is_some()) * 2;
        source * 2 + usize::from(!self.index.phrase(figure, Field::Members).is_bare())
    }

    /// How a figure stands to the standard measures that the question names.
    pub fn measure_standing(&self, link: &Link) -> Key {
        let figure = self.figure(link.id);
        let named = self.question.measures.iter().fold(0, |all, (_, mask)| all | mask);
        let says_more = self.question.content & self.known & !named != 0;
        let naming = usize::from(named != 0) + usize::from(link.named != 0);
        Key::from(naming).and(figure.is_main).and(says_more).and(figure.formula.is_some())
    }

    /// Whether a table gives the same amount more exactly.
    pub fn is_rounded(&self, link: &Link) -> bool {
        let figure = self.figure(link.id);
        let step = figure.step();
        self.links.iter().any(|other| {
            let exact = self.figure(other.id);
            let gap = (exact.value.abs() - figure.value.abs()).abs();
            gap > 0.0
                && gap <= (step / 2.0).min(figure.value.abs() / 25.0)
                && exact.table().is_some()
                && !exact.is_beside(figure) | exact.formula.is_some()
                && exact.period.year == figure.period.year
                && other.own & link.own & self.question.content != 0
        })
    }

    fn describe_period(&self, link: &Link, features: &mut Features) {
        let (figure, question, fit) = (self.figure(link.id), &self.question, &link.fit);
        let year = Key::of("year").and(fit.year as usize);
        let direction = question.pattern(&[Cue::Back, Cue::Forward, Cue::Now, Cue::Sequential]);
        let compares = question.compares();
        features.deep(Key::of("target").and(fit.is_target).and(self.wanted.is_moved).and(compares));
        features.deep(year.and(figure.table().is_some()));
        features.deep(year.and("asked").and(direction).and(compares).and(self.wanted.years.len().min(2)));
        features.wide(year.and("turn").and(direction).and(self.past.is_empty()).and(self.index.is_whole()));
        features.deep(Key::of("months").and(fit.months as usize).and(self.wanted.says_months));
        features.deep(Key::of("quarter").and(fit.quarter as usize).and(question.has(Cue::Sequential)));
        features.deep(Key::of("date").and(fit.date as usize));
        features.deep(Key::of("exact").and(fit.is_exact()).and(fit.is_aligned()).and(self.index.is_whole()));
        features.deep(Key::of("place").and(self.place_in_line(link.id)).and(self.wanted.years.is_empty()));
        let is_current = figure.period.year == self.index.period.year;
        features.wide(Key::of("current").and(is_current).and(direction).and(self.wanted.years.is_empty()));
        let line_has_year = self.index.line(link.id).iter().filter_map(|id| self.figure(*id).period.year);
        let covered = line_has_year.filter(|year| self.wanted.years.contains(year)).count();
        features.deep(Key::of("line covers").and(covered.min(3)).and(self.wanted.years.len().min(3)));
    }

    /// Whether its line has earlier and later figures.
    pub fn place_in_line(&self, id: FigureId) -> usize {
        let own = moment(self.figure(id).period);
        let others = || self.index.line(id).iter().map(|other| moment(self.figure(*other).period));
        usize::from(others().any(|other| other < own)) + 2 * usize::from(others().any(|other| other > own))
    }

    fn describe_past(&self, link: &Link, features: &mut Features) {
        if self.past.is_empty() {
            return;
        }
        let figure = self.figure(link.id);
        let status = self.status(link.id);
        let asked = Key::from(self.content_size().min(2)).and(self.wanted.named.is_empty());
        features.deep(Key::of("status").and(status));
        features.wide(asked.and(status));
        features.deep_value("recalled item", link.recalled[0].1);
        features.deep_value("last named item", link.recalled[1].1);
        let is_like = self.focus().first().is_some_and(|id| unit_class(self.figure(*id)) == unit_class(figure));
        let leaves_item = self.question.is_fragment() && self.question.measures.is_empty();
        features.deep(Key::of("echoes").and(bucket(link.echoes, &[0.3, 0.9])).and(leaves_item));
        features.deep(Key::of("like unit").and(is_like).and(leaves_item));
        if !self.topic.is_empty() {
            let leaning = Key::from(self.question.has(Cue::Owner)).and(self.question.measures.is_empty());
            features.deep(leaning.and("inherits").and(bucket(link.inherits, &[0.3, 0.9])).and(figure.is_main));
        }
        for (age, past) in self.past.iter().enumerate().take(2) {
            let kin = self.kin(figure, &past.figures);
            (0..7).filter(|bit| kin >> bit & 1 == 1).for_each(|bit| features.deep(Key::of("kin").and(age).and(bit)));
            features.wide(asked.and(age).and(kin));
        }
    }

    /// What a figure shares with any of some others, as bits.
    pub fn kin(&self, figure: &Figure, others: &[FigureId]) -> usize {
        let bits = |other: &Figure| {
            let agree = |field| self.index.agree(figure, other, field);
            let shared = [
                figure.is_same_thing(other),
                figure.shares_column(other),
                figure.is_beside(other),
                agree(Field::Item),
                figure.period.year == other.period.year && figure.period.year.is_some(),
                figure.measure == other.measure && figure.measure.is_some(),
                agree(Field::Members)
                    && agree(Field::Header)
                    && figure.is_main == other.is_main
                    && figure.report == other.report,
            ];
            shared.iter().rev().fold(0, |bits, holds| bits << 1 | usize::from(*holds))
        };
        others.iter().fold(0, |all, other| all | bits(self.figure(*other)))
    }

    /// What the conversation has done with a figure: 0 for nothing, then answers, then parts of answers.
    pub fn status(&self, id: FigureId) -> usize {
        let answer = self.past.iter().position(|past| past.calc.as_figure() == Some(id));
        match (answer, self.age(id)) {
            (Some(age), _) if !self.past[age].is_used => 1 + age.min(2),
            (_, Some(age)) => {
                let is_first = self.past[age].figures.first() == Some(&id);
                4 + 2 * age.min(2) + usize::from(is_first)
            }
            _ => 0,
        }
    }
}

pub(crate) fn unit_class(figure: &Figure) -> usize {
    match figure.unit {
        Unit::Percent => 0,
        Unit::Currency(_) if figure.scale == 1.0 && figure.value.abs() < 1000.0 => 1,
        Unit::Currency(_) => 2,
        Unit::Other(_) => 3,
        Unit::None if figure.value.abs() < 32.0 && figure.value.fract() == 0.0 => 4,
        Unit::None => 5,
    }
}
