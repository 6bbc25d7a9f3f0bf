//! What a frame groups by, and what it shows of a row.

use tieout_core::{Grain, Kind, Role};
use tieout_lang::Vector;
use tieout_lang::rank::Key;

use super::conditions::Condition;
use super::{Builder, shared};
use crate::frame::{DatePart, Field, Filter, Show, Test};
use crate::proof::{Part, Pool, Proof};
use crate::question::{Concept, distance, precedes};

/// Fields to group by, and the fields that name each group.
#[derive(Debug, Clone, PartialEq)]
pub struct Grouping {
    pub keys: Vec<Field>,
    pub labels: Vec<Field>,
}

impl Grouping {
    fn by(field: Field) -> Grouping {
        Grouping { keys: vec![field], labels: vec![field] }
    }
}

impl Builder<'_> {
    /// Parts of dates that words such as "monthly" ask for.
    pub(super) fn date_parts(&self) -> Pool<Field> {
        let mut pool = Pool::default();
        for calendar in self.calendars().iter().take(2) {
            let of_date = |part, coarsest: Grain| {
                let fine_enough =
                    |col: &crate::frame::Col| self.schema.grain(*col).is_none_or(|grain| grain >= coarsest);
                calendar.value.date.filter(fine_enough).map(|col| Field::Part(col, part))
            };
            let plain = |field: Option<Field>| field.filter(|_| calendar.value.date.is_none());
            let decade = calendar.value.year.filter(|field| !matches!(field, Field::Figure(_))).and_then(Field::col);
            let parts = [
                (Concept::Decade, decade.map(|col| Field::Part(col, DatePart::Decade))),
                (Concept::Year, calendar.value.year),
                (Concept::Quarter, of_date(DatePart::YearQuarter, Grain::Quarter)),
                (Concept::Quarter, of_date(DatePart::QuarterName, Grain::Quarter).or(plain(calendar.value.quarter))),
                (Concept::Month, of_date(DatePart::YearMonth, Grain::Month)),
                (Concept::Month, of_date(DatePart::MonthName, Grain::Month).or(plain(calendar.value.month))),
                (Concept::Weekday, of_date(DatePart::WeekdayName, Grain::Day)),
                (
                    Concept::Day,
                    calendar.value.date.map(|col| self.day_of(col)).or(calendar.value.dated(self.schema, true)),
                ),
                (Concept::Month, calendar.value.dated(self.schema, false)),
            ];
            for (index, (concept, field)) in parts.into_iter().enumerate() {
                for (cue, field) in self.question.cues(concept).take(2).filter_map(|cue| Some((cue, field?))) {
                    let mut proof = self.cue_of("date part", cue, index);
                    (proof.named, proof.cued) = (cue.tokens, 0);
                    pool.add(field, proof + calendar.proof);
                }
            }
        }
        pool
    }

    pub(super) fn day_of(&self, col: crate::frame::Col) -> Field {
        if self.schema.column(col).kind == Kind::Time { Field::Part(col, DatePart::Date) } else { Field::Column(col) }
    }

    /// The fields that a question may ask to see, each alone.
    fn single_labels(&self, rule: &'static str, conditions: &Pool<Condition>) -> Pool<Field> {
        let mut pool = self.date_parts();
        for link in &self.links.columns {
            pool.add(self.schema.shown(link.col), self.column(rule, link));
            // A thing goes by its name, not by the key that points at it.
            let label = self.schema.target(link.col).and_then(|table| self.schema.labels(table).first());
            if let Some(label) =
                label.filter(|label| label.col().is_none_or(|col| self.schema.identity(col.table) != Some(col)))
            {
                pool.add(*label, self.linked("pointed label", link.found, Some(link.col), rule));
            }
        }
        for link in &self.links.tables {
            for (index, field) in self.schema.labels(link.table).iter().enumerate().take(2) {
                let proof = self.linked("table's label", link.found, field.col(), index);
                pool.add(*field, proof.costing(0.1 + 0.2 * index as f32));
            }
        }
        for (place, &table) in self.focus.iter().enumerate().take(2) {
            for (index, field) in
                self.schema.labels(table).iter().enumerate().filter(|(_, f)| f.col() != self.context.hidden)
            {
                let cost = 0.25 + 0.15 * index as f32 + 0.2 * place as f32;
                pool.add(
                    *field,
                    self.implied_of("unsaid label", field.col(), index, cost).covering(self.asking(Concept::Who)),
                );
            }
        }
        for calendar in self.calendars().iter().take(2) {
            let dated = [true, false].into_iter().find_map(|to_the_day| calendar.value.dated(self.schema, to_the_day));
            for field in dated.into_iter().chain(calendar.value.col().map(|col| self.schema.shown(col))) {
                pool.add(field, calendar.proof + self.cued_or_implied("unsaid time", &[Concept::When], 0.5));
            }
        }
        // "Germany or France?" asks for one of the values that it names.
        for filter in conditions.iter().take(12).flat_map(|condition| &condition.value) {
            let mentions =
                conditions.iter().filter(|other| other.value.iter().any(|f| f.field == filter.field && f != filter));
            if matches!(filter.test, Test::OneOf(_)) && mentions.count() > 0 {
                let proof =
                    self.implied_of("offered values", filter.field.col(), "", 0.1).covering(self.asking(Concept::Each));
                if pool.iter().all(|part| part.value != filter.field || part.proof.named != 0 || part.proof.cost > 0.1)
                {
                    pool.add(filter.field, proof);
                }
            }
        }
        self.askable_labels(&mut pool);
        self.related_labels(&mut pool);
        self.earlier_labels(&mut pool);
        pool
    }

    /// Columns that "who" or "where" may ask for, by what their headers mean.
    fn askable_labels(&self, pool: &mut Pool<Field>) {
        let people =
            ["person", "manager", "employee", "customer", "owner", "agent", "player", "name", "author", "company"];
        let places =
            ["city", "country", "state", "region", "location", "site", "venue", "office", "warehouse", "store"];
        for (at, token) in self.question.tokens.iter().enumerate() {
            let anchors = match token.text.as_str() {
                "who" | "whom" | "whose" => people,
                "where" => places,
                _ => continue,
            };
            let anchors: Vec<Vector> = anchors.into_iter().filter_map(Vector::of).collect();
            for col in self.nearby_columns().filter(|col| self.schema.column(*col).role == Role::Category) {
                let nearness = self.context.linker.name(col).nearness(&anchors);
                if nearness > 0.35 {
                    let detail = Key::of(&token.text).and((nearness * 4.0) as usize);
                    let proof = self.literal("asked by question word", 1 << at, Some(col), detail);
                    pool.add(Field::Column(col), proof.costing(0.6 - 0.4 * nearness));
                }
            }
        }
    }

    /// The names of the things that share a row with the table in focus: "who lives there?", "what did she buy?"
    fn related_labels(&self, pool: &mut Pool<Field>) {
        let Some(&near) = self.focus.first().filter(|_| self.schema.tables.len() > 1) else { return };
        let who =
            (0..self.question.tokens.len()).find(|at| matches!(self.question.word(*at), "who" | "whom" | "whose"));
        let steps = |table| {
            let views = self.schema.views.iter().filter(|view| view.reaches(near) && view.reaches(table));
            views.map(|view| view.path([near, table]).len()).min()
        };
        let mut related: Vec<_> = self
            .schema
            .tables
            .iter()
            .filter_map(|&table| Some((steps(table)?, *self.schema.labels(table).first()?)))
            .collect();
        related.retain(|(_, field)| field.col().is_some_and(|col| self.schema.column(col).role == Role::Category));
        related.sort_by_key(|(steps, _)| *steps);
        let people: Vec<Vector> =
            ["person", "staff", "customer", "student", "doctor"].into_iter().filter_map(Vector::of).collect();
        for (steps, field) in related.into_iter().take(6) {
            let table = field.tables().next().unwrap_or(near);
            let is_person =
                matches!(field, Field::FullName(..)) || self.context.linker.title_nearness(table, &people) > 0.55;
            let proof = match who.filter(|_| is_person) {
                Some(at) => self.literal("person", 1 << at, field.col(), steps).costing(0.1),
                None => self.implied_of("related label", field.col(), Key::from(steps).and(is_person), 0.55),
            };
            pool.add(field, proof.costing(0.04 * steps as f32));
        }
    }

    pub(super) fn asking(&self, concept: Concept) -> crate::question::Mask {
        self.question.cues(concept).fold(0, |all, cue| all | cue.tokens)
    }

    fn earlier_labels(&self, pool: &mut Pool<Field>) {
        let mut seen = Vec::new();
        for (age, frame) in self.context.frames().enumerate().take(2) {
            let inner = frame.metric.iter().flat_map(|metric| metric.conditions());
            let is_named = |filter: &&Filter| matches!(filter.test, Test::OneOf(_) | Test::Among(_));
            let filtered = frame
                .filters
                .iter()
                .chain(inner)
                .filter(is_named)
                .map(|filter| (filter.field, "earlier filter's field"));
            let counted =
                frame.metric.as_deref().and_then(|metric| metric.field()).filter(|f| !self.schema.is_numeric(*f));
            let shown = frame
                .show
                .labels()
                .iter()
                .chain(frame.keys())
                .copied()
                .chain(counted)
                .map(|field| (field, "earlier label"));
            for (field, rule) in shown.chain(filtered) {
                if !seen.contains(&field) && !matches!(field, Field::Position(_)) {
                    seen.push(field);
                    pool.add(
                        field,
                        self.implied_of(rule, field.col(), age, 0.08 + 0.1 * age as f32 + 0.02 * seen.len() as f32),
                    );
                }
            }
        }
    }

    pub(super) fn groupings(&self, conditions: &Pool<Condition>) -> Pool<Grouping> {
        let mut pool = Pool::default();
        let singles = self.single_labels("key", conditions);
        for Part { value: field, proof } in &singles {
            let plain = if let Field::Column(col) = field { Some((*col, self.schema.column(*col))) } else { None };
            let is_fine =
                plain.is_some_and(|(col, column)| self.schema.is_measure(col) && column.profile.distinct > 24);
            let each = (proof.named != 0).then(|| self.question.cue_before(Concept::Each, proof.named, 2)).flatten();
            let proof = (*proof + each.map_or(Proof::default(), |cue| self.cue("each", cue))).costing(if is_fine {
                0.5
            } else {
                0.0
            });
            // Two things may share a name, so a database groups them by their key.
            let identity = field.col().and_then(|col| self.schema.identity(col.table).filter(|key| *key != col));
            let names_row = field.col().is_some_and(|col| self.schema.labels(col.table).first() == Some(field));
            match identity.filter(|_| names_row && !field.columns().any(|col| self.schema.is_unique(col))) {
                Some(key) => {
                    pool.add(
                        Grouping { keys: vec![Field::Column(key)], labels: vec![*field] },
                        proof + self.implied("by identity", 0.0),
                    );
                    pool.add(Grouping::by(*field), proof.costing(0.1));
                }
                None => pool.add(Grouping::by(*field), proof),
            }
        }
        let said = Pool(pool.iter().filter(|part| part.proof.named != 0).cloned().collect::<Vec<_>>())
            .best(8, |p| self.score(p));
        for (a, b) in super::metrics::said_pairs(&said) {
            if a.value.keys != b.value.keys && distance(a.proof.named, b.proof.named) <= 2 {
                let both = |pick: fn(&Grouping) -> &Vec<Field>| [pick(&a.value).as_slice(), pick(&b.value)].concat();
                pool.add(
                    Grouping { keys: both(|g| &g.keys), labels: both(|g| &g.labels) },
                    a.proof + b.proof + self.implied("two keys", 0.35),
                );
            }
        }
        self.table_groupings(&mut pool);
        if let Some(last) =
            self.context.last().filter(|last| !last.keys().is_empty() && last.show.labels() != last.keys())
        {
            let labels = if last.show.labels().is_empty() { last.keys() } else { last.show.labels() };
            pool.add(
                Grouping { keys: last.keys().to_vec(), labels: labels.to_vec() },
                self.implied("keep grouping", 0.05),
            );
        }
        pool.best(20, |proof| self.score(proof))
    }

    /// Groups that are the rows of another table, shown by any of its columns: "the age of the singer with most songs".
    fn table_groupings(&self, pool: &mut Pool<Grouping>) {
        if self.schema.tables.len() == 1 {
            return;
        }
        for list in self.label_lists(&Pool::default()).iter().filter(|list| list.proof.named != 0).take(10) {
            let table = list.value[0]
                .tables()
                .next()
                .filter(|table| list.value.iter().flat_map(|f| f.tables()).all(|t| t == *table));
            if let Some(key) =
                table.and_then(|table| self.schema.identity(table)).filter(|key| list.value != [Field::Column(*key)])
            {
                let each = self.cued_or_implied("each row", &[Concept::Each], 0.15);
                pool.add(Grouping { keys: vec![Field::Column(key)], labels: list.value.clone() }, list.proof + each);
            }
        }
    }

    /// Lists of up to four fields to show, in the order that the question names them.
    pub(super) fn label_lists(&self, conditions: &Pool<Condition>) -> Pool<Vec<Field>> {
        let singles = self.single_labels("shown", conditions).best(22, |proof| self.score(proof));
        let mut all = Pool(singles.iter().map(|part| Part { value: vec![part.value], proof: part.proof }).collect());
        let mut level = all.clone();
        for width in [14, 10, 6, 3] {
            let mut longer = Pool::default();
            for list in level.iter().filter(|list| list.proof.named != 0) {
                let follows = |next: &&Part<Field>| {
                    let last_named = 1 << (crate::question::extent(list.proof.named).end - 1);
                    next.proof.named != 0 && precedes(last_named, next.proof.named) && !list.value.contains(&next.value)
                };
                for next in singles.iter().filter(follows) {
                    let gap = distance(list.proof.named, next.proof.named);
                    let proof = list.proof + next.proof + self.implied("another label", 0.1 + 0.06 * gap.min(6) as f32);
                    longer.add_with(proof, || [list.value.as_slice(), &[next.value]].concat());
                }
            }
            level = longer.best(width, |proof| self.score(proof));
            all.absorb(level.clone());
        }
        for measure in self.measures().iter().filter(|measure| measure.proof.named == 0).take(2) {
            all.add(vec![measure.value], measure.proof + self.implied("shown measure", 0.1));
        }
        // "the price of A and of B" shows which is which.
        let named = singles.iter().filter(|part| {
            part.proof.named != 0 && part.value.col().is_some_and(|col| self.schema.column(col).role == Role::Measure)
        });
        for (measure, label) in
            named.take(3).flat_map(|m| singles.iter().filter(|l| l.proof.named == 0).take(3).map(move |l| (m, l)))
        {
            all.add(vec![label.value, measure.value], measure.proof + label.proof + self.implied("label beside", 0.1));
        }
        if let Some(Show::Labels(labels) | Show::DistinctLabels(labels)) = self.context.last().map(|last| &last.show)
            && labels.len() > 1
        {
            all.add(labels.clone(), self.implied("keep labels", 0.05));
        }
        for link in self.links.tables.iter().filter(|link| self.schema.table(link.table).columns.len() <= 16) {
            let wants_all = |at: &usize| {
                ["information", "info", "details", "everything", "data", "records"].contains(&self.question.word(*at))
            };
            if let Some(at) = (0..self.question.tokens.len()).find(wants_all) {
                let proof = shared(self.linked("whole rows", link.found, None, ""))
                    + self.literal("all columns", 1 << at, None, "");
                all.add(self.schema.columns(link.table).map(Field::Column).collect(), proof);
            }
        }
        all.best(44, |proof| self.score(proof))
    }
}
