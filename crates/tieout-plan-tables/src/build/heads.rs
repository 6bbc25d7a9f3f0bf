//! Heads: everything in a frame but its filters.

use std::sync::Arc;

use tieout_core::Grain;
use tieout_core::program::{Aggregate, Comparison, Order};

use super::conditions::Condition;
use super::labels::Grouping;
use super::metrics::{AGGREGATES, Metrics};
use super::{Builder, shared};
use crate::frame::{By, Col, Combination, DatePart, Field, Frame, Metric, Pick, Show};
use crate::proof::{Part, Pool, Proof};
use crate::question::{Concept, precedes};

/// A frame whose view and filters are still to come.
pub fn head(by: By, metric: Option<&Arc<Metric>>, pick: &Pick, show: Show) -> Frame {
    Frame { view: 0, filters: Vec::new(), by, metric: metric.cloned(), pick: pick.clone(), show }
}

/// What to show of the groups or rows that a pick kept, before their labels are known.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Ending {
    Labels,
    Both,
    Metric,
    Count,
    Exists,
    Summary(Aggregate),
}

impl Ending {
    fn show(self, labels: &[Field]) -> Show {
        match self {
            Ending::Labels => Show::Labels(labels.to_vec()),
            Ending::Both => Show::Both(labels.to_vec()),
            Ending::Metric => Show::Metric,
            Ending::Count => Show::Count,
            Ending::Exists => Show::Exists,
            Ending::Summary(aggregate) => Show::Summary(aggregate),
        }
    }

    fn has_labels(self) -> bool {
        matches!(self, Ending::Labels | Ending::Both)
    }
}

/// A metric with a pick and an ending.
type Ranked<'p> = (&'p Arc<Metric>, &'p Pick, Ending);

impl Builder<'_> {
    pub(super) fn heads(&self, metrics: &Metrics, conditions: &Pool<Condition>) -> Pool<Frame> {
        let (groupings, lists) = (self.groupings(conditions), self.label_lists(conditions));
        let mut picks = self.picks();
        picks.add(Pick::All, Proof::default());
        picks.add(Pick::Having(Comparison::Equal, 1.into()), self.implied("where true", 0.05));
        let ranked = self.ranked(metrics, &picks);
        let families = [
            (self.whole_heads(metrics), 320),
            (self.grouped_heads(&ranked, &groupings), 650),
            (self.ranked_rows(&ranked, &lists), 300),
            (self.listed_rows(&lists), 130),
            (self.rows_in_time(&lists), 110),
            (self.several_metrics(metrics, &groupings), 40),
            (self.runs(metrics, conditions, &groupings), 40),
            (self.against_peers(metrics, &groupings, &lists), 30),
            (self.kept_heads(), 3),
        ];
        let mut pool = Pool::default();
        for (family, width) in families {
            pool.absorb(family.best_distinct(width, 2, |proof| self.promise(proof)));
        }
        pool.absorb(self.tops_in_each(&pool, &groupings).best_distinct(40, 2, |proof| self.promise(proof)));
        pool
    }

    /// An earlier question again, of other rows.
    fn kept_heads(&self) -> Pool<Frame> {
        let mut pool = Pool::default();
        for (age, frame) in self.context.frames().enumerate().take(3) {
            pool.add(
                head(frame.by.clone(), frame.metric.as_ref(), &frame.pick, frame.show.clone()),
                self.implied_of("keep head", None, age, 0.15 * age as f32),
            );
        }
        pool
    }

    fn sums_years(&self, metric: &Metric) -> bool {
        metric.any(|metric| matches!(metric, Metric::Of(Aggregate::Sum, Field::Column(col)) if self.schema.grain(*col).is_some()))
    }

    fn whole_heads(&self, metrics: &Metrics) -> Pool<Frame> {
        let mut pool = Pool::default();
        for metric in metrics.iter().filter(|metric| {
            !(metric.value.spans_groups() || self.sums_years(&metric.value) && metric.value.conditions().is_empty())
        }) {
            pool.add(head(By::Whole, Some(&metric.value), &Pick::All, Show::Metric), metric.proof);
        }
        pool
    }

    fn endings(&self, pick: &Pick) -> Pool<Ending> {
        let mut pool = Pool::default();
        let is_filtering = matches!(pick, Pick::Having(..) | Pick::HavingMean(_));
        pool.add(
            Ending::Both,
            Proof::default().costing(if matches!(pick, Pick::All | Pick::Sorted(_)) { 0.0 } else { 0.1 }),
        );
        if *pick != Pick::All {
            pool.add(Ending::Labels, Proof::default());
        }
        if matches!(pick, Pick::Top { .. }) {
            pool.add(Ending::Metric, Proof::default().costing(0.1));
        }
        if is_filtering {
            let was = |show: Show| self.context.last().is_some_and(|last| last.show == show);
            let counting = self.cued("count groups", Concept::Count).take(1);
            counting
                .chain(was(Show::Count).then(|| self.implied("keep show", 0.05)))
                .for_each(|proof| pool.add(Ending::Count, proof));
            if self.question.asks_whether() {
                pool.add(Ending::Exists, self.cued_or_implied("any group", &[Concept::Any], 0.3));
            } else if was(Show::Exists) {
                pool.add(Ending::Exists, self.implied("keep show", 0.05));
            }
        }
        if matches!(pick, Pick::All | Pick::Top { last: 2.., .. }) {
            for (concept, aggregate) in
                AGGREGATES.into_iter().take(3).filter(|(_, a)| *a != Aggregate::Sum || *pick != Pick::All)
            {
                self.cued("summary", concept)
                    .take(1)
                    .for_each(|cue| pool.add(Ending::Summary(aggregate), cue.costing(0.1)));
            }
            if let Some(Show::Summary(aggregate)) = self.context.last().map(|last| &last.show) {
                pool.add(Ending::Summary(*aggregate), self.implied("keep show", 0.05));
            }
        }
        pool
    }

    fn ranked<'p>(&self, metrics: &'p Metrics, picks: &'p Pool<Pick>) -> Pool<Ranked<'p>> {
        let mut all = Pool::default();
        for pick in picks {
            let (mut pool, endings) = (Pool::default(), self.endings(&pick.value));
            let wants_truth = pick.proof.covered == 0 && pick.value == Pick::Having(Comparison::Equal, 1.into());
            let wants_change = pick.proof.cued == 0
                && pick.proof.named == 0
                && pick.proof.covered != 0
                && matches!(pick.value, Pick::Having(..));
            let suits = |metric: &&Part<Arc<Metric>>| {
                let is_fixed = matches!(metric.value.leaf(), Metric::Single(_) | Metric::Earlier(..));
                let is_change = matches!(
                    *metric.value,
                    Metric::Step(..) | Metric::Combine(Combination::Difference | Combination::Growth, ..)
                );
                metric.value.is_truth() == wants_truth
                    && (is_change || !wants_change)
                    && !is_fixed
                    && metric.proof.fits(&pick.proof)
            };
            for metric in metrics.iter().filter(suits) {
                // A group's share of all ranks as its metric does.
                let is_share = matches!(*metric.value, Metric::ShareOfAll(_))
                    && matches!(pick.value, Pick::Top { .. } | Pick::Sorted(_));
                for ending in endings.iter().filter(|ending| !is_share || ending.value != Ending::Labels) {
                    pool.add((&metric.value, &pick.value, ending.value), metric.proof + pick.proof + ending.proof);
                }
            }
            all.absorb(pool.best(110, |proof| self.promise(proof)));
        }
        all.best(520, |proof| self.promise(proof))
    }

    fn grouped_heads(&self, ranked: &Pool<Ranked>, groupings: &Pool<Grouping>) -> Pool<Frame> {
        let mut plans = Pool::default();
        for grouping in groupings {
            let keys = &grouping.value.keys;
            let is_timeline = keys.len() == 1 && self.orders_time(keys[0]);
            // Such breakdowns would fill the beam.
            let is_unasked =
                grouping.proof.covered == 0 && grouping.proof.cost > 0.24 && !self.question.has(Concept::Each);
            let names_rows = self.schema.tables.len() == 1
                && keys.iter().any(|key| matches!(key, Field::Column(col) if self.schema.is_unique(*col)));
            for Part { value: (metric, pick, ending), proof } in
                ranked.iter().filter(|part| part.proof.fits(&grouping.proof))
            {
                let steps = metric.needs_order();
                // Rows serve where each group is one row.
                let is_redundant = names_rows && !steps || metric.field().is_some_and(|field| keys.contains(&field));
                if !is_redundant && (is_timeline || !steps) && !self.sums_years(metric) && !metric.needs_rows() {
                    let cost = if is_unasked && **pick == Pick::All { 0.4 } else { 0.0 };
                    plans.add((&grouping.value, *metric, *pick, *ending), (*proof + grouping.proof).costing(cost));
                }
            }
        }
        let mut pool = Pool::default();
        for Part { value: (grouping, metric, pick, ending), proof } in plans.best(650, |proof| self.promise(proof)).0 {
            pool.add(head(By::Keys(grouping.keys.clone()), Some(metric), pick, ending.show(&grouping.labels)), proof);
        }
        pool
    }

    pub(super) fn orders_time(&self, field: Field) -> bool {
        match field {
            Field::Column(col) => {
                let sorts = |grain| grain == Grain::Quarter || self.schema.is_numeric(field);
                self.schema.is_timeline(col) || self.schema.grain(col).is_some_and(sorts)
            }
            Field::Part(_, part) => !matches!(part, DatePart::MonthName | DatePart::WeekdayName),
            Field::Dated(..) => true,
            _ => false,
        }
    }

    fn ranked_rows(&self, ranked: &Pool<Ranked>, lists: &Pool<Vec<Field>>) -> Pool<Frame> {
        let mut plans = Pool::default();
        for Part { value: (metric, pick, ending), proof } in ranked {
            // A row's own value needs no aggregate, so only the one that goes without saying is tried.
            let only_sums =
                !metric.any(|metric| matches!(metric, Metric::Of(aggregate, _) if *aggregate != Aggregate::Sum));
            let was_kept =
                self.context.last().is_some_and(|last| last.by == By::Row && last.metric.as_ref() == Some(*metric));
            let is_plain = matches!(***metric, Metric::Of(..));
            let is_a_filter = is_plain && matches!(pick, Pick::Having(..) | Pick::HavingMean(_) | Pick::All);
            if !metric.fits_a_row() || !(only_sums || was_kept) || is_a_filter {
                continue;
            }
            if ending.has_labels() {
                let repeats = |list: &&Part<Vec<Field>>| {
                    *ending == Ending::Both && is_plain && metric.field().is_some_and(|f| list.value.contains(&f))
                };
                for list in lists.iter().filter(|list| !repeats(list)) {
                    plans.add((list.value.as_slice(), *metric, *pick, *ending), *proof + list.proof);
                }
            } else {
                plans.add((&[][..], *metric, *pick, *ending), proof.costing(0.05));
            }
        }
        let mut pool = Pool::default();
        for Part { value: (labels, metric, pick, ending), proof } in plans.best(300, |proof| self.promise(proof)).0 {
            pool.add(head(By::Row, Some(metric), pick, ending.show(labels)), proof);
        }
        pool
    }

    fn listed_rows(&self, lists: &Pool<Vec<Field>>) -> Pool<Frame> {
        let mut pool = Pool::default();
        let distinct = self.cued("distinct", Concept::Distinct).next().unwrap_or_default();
        for list in lists {
            pool.add(head(By::Row, None, &Pick::All, Show::Labels(list.value.clone())), list.proof.costing(0.03));
            if !list.value.iter().any(|field| matches!(field, Field::Column(col) if self.schema.is_unique(*col)))
                || self.schema.tables.len() > 1
            {
                pool.add(
                    head(By::Row, None, &Pick::All, Show::DistinctLabels(list.value.clone())),
                    list.proof + distinct,
                );
            }
        }
        if self.question.asks_whether() || self.context.last().is_some_and(|last| last.show == Show::Exists) {
            pool.add(
                head(By::Row, None, &Pick::All, Show::Exists),
                self.cued_or_implied("any row", &[Concept::Any], 0.1),
            );
        }
        pool
    }

    /// The first or last rows, by a date or by their place in the table, and rows sorted by a text.
    fn rows_in_time(&self, lists: &Pool<Vec<Field>>) -> Pool<Frame> {
        let mut pool = Pool::default();
        let (picks, mut orders) = (self.picks_in_time(), self.timelines());
        if let [table] = self.schema.tables[..]
            && self.schema.table(table).scan.is_some()
        {
            orders.add(Field::Position(table), self.implied_of("table order", None, orders.0.is_empty(), 0.15));
        }
        self.rows_by_clock(&mut pool, lists);
        let mut sorts = orders.clone();
        for link in self.links.columns.iter().filter(|link| !self.schema.column(link.col).kind.is_number()) {
            sorts.add(Field::Column(link.col), shared(self.column("sorted by", link)));
        }
        for pick in &picks {
            let is_sort = matches!(pick.value, Pick::Sorted(_));
            for order in if is_sort { &sorts } else { &orders } {
                let metric = Metric::of(Aggregate::Max, order.value);
                for list in lists.iter().take(16) {
                    let show = Show::Labels(list.value.clone());
                    match pick.value {
                        // Many rows share the first year, but it is one answer.
                        Pick::Top { last: 1, .. } if list.value.iter().all(|f| f.col() == order.value.col()) => {
                            let show = Show::DistinctLabels(list.value.clone());
                            pool.add(
                                head(By::Row, Some(&metric), &pick.value, show),
                                pick.proof + order.proof + list.proof,
                            );
                        }
                        _ => pool.add_with(pick.proof + order.proof + list.proof, || {
                            head(By::Row, Some(&metric), &pick.value, show)
                        }),
                    }
                }
            }
            if let Pick::Sorted(order) = pick.value {
                for list in lists
                    .iter()
                    .take(6)
                    .filter(|list| !self.schema.is_numeric(list.value[0]) || order == Order::Ascending)
                {
                    let metric = Metric::of(Aggregate::Max, list.value[0]);
                    let proof = pick.proof + list.proof + self.implied("sorted by itself", 0.05);
                    pool.add(head(By::Row, Some(&metric), &pick.value, Show::Labels(list.value.clone())), proof);
                }
            }
        }
        pool
    }

    /// "who was fastest?", where times such as 2:05:31 are text that sorts as it should.
    fn rows_by_clock(&self, pool: &mut Pool<Frame>, lists: &Pool<Vec<Field>>) {
        let is_clock = |col: &Col| {
            let colon = |text: &str| text.find(':').filter(|_| text.starts_with(|c: char| c.is_ascii_digit()));
            let mut colons = self.schema.column(*col).profile.values.iter().map(|(value, _)| colon(value.as_text()?));
            colons.next().flatten().is_some_and(|first| colons.all(|other| other == Some(first)))
        };
        for col in self.nearby_columns().filter(is_clock).take(2) {
            let named = self.link_to(col).map_or_else(
                || self.implied_of("clock", Some(col), "", 0.4),
                |link| shared(self.column("clock", link)),
            );
            let metric = Metric::of(Aggregate::Max, Field::Column(col));
            for pick in self.picks().iter().filter(|pick| matches!(pick.value, Pick::Top { .. })).take(4) {
                for list in lists.iter().take(8) {
                    let show = Show::Labels(list.value.clone());
                    pool.add(head(By::Row, Some(&metric), &pick.value, show), pick.proof + named + list.proof);
                }
            }
        }
    }

    /// "the lowest, mean and highest price".
    fn several_metrics(&self, metrics: &Metrics, groupings: &Pool<Grouping>) -> Pool<Frame> {
        let is_said = |part: &&Part<Arc<Metric>>| part.proof.cued != 0 && *part.value == *part.value.leaf();
        let said: Vec<_> = metrics.iter().filter(is_said).take(24).collect();
        let mut level =
            Pool(said.iter().map(|part| Part { value: vec![part.value.clone()], proof: part.proof }).collect());
        let mut pool = Pool::default();
        for _ in 0..2 {
            let mut longer = Pool::default();
            for (list, next) in level.iter().flat_map(|list| said.iter().map(move |next| (list, next))) {
                let last_cue = 1 << (crate::question::extent(list.proof.cued).end - 1);
                if precedes(last_cue, next.proof.cued) && !list.value.contains(&next.value) {
                    let mut proof = next.proof;
                    // Two aggregates may share the words of one column.
                    proof.named &= !list.proof.named;
                    let proof = list.proof + proof + self.implied("another metric", 0.15);
                    longer.add_with(proof, || list.value.iter().chain([&next.value]).cloned().collect::<Vec<_>>());
                }
            }
            level = longer.best(6, |proof| self.promise(proof));
            for Part { value: list, proof } in &level {
                pool.add(
                    head(By::Whole, list.first(), &Pick::All, Show::Several(Vec::new(), list[1..].to_vec())),
                    *proof,
                );
                for grouping in groupings.iter().take(4) {
                    let show = Show::Several(grouping.value.labels.clone(), list[1..].to_vec());
                    pool.add(
                        head(By::Keys(grouping.value.keys.clone()), list.first(), &Pick::All, show),
                        *proof + grouping.proof,
                    );
                }
            }
        }
        pool
    }
}
