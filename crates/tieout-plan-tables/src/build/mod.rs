//! Builds frames bottom-up from what a question mentions and from earlier turns.
//!
//! `conditions` and `periods` make filters, and `selections` sets of them. `metrics` and `formulas` make numbers,
//! and `combinations` and `contrasts` arithmetic on them. `heads` groups, picks and shows. `assemble` pairs selections with heads,
//! `joins` finds their tables, and `sequels` computes with earlier answers.

mod across;
mod assemble;
mod combinations;
mod conditions;
mod contrasts;
mod flags;
mod formulas;
mod heads;
mod joins;
mod judgements;
mod labels;
mod membership;
mod metrics;
mod nested;
mod peers;
mod periods;
mod picks;
mod runs;
mod scores;
mod selections;
mod sequels;
mod shifts;
mod sums;
mod swaps;
mod thresholds;
mod units;
mod variants;

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tieout_lang::rank::{Features, Key, Ranker};

use crate::features::Describer;
use crate::frame::{Col, Frame, TableId};
use crate::link::{ColumnLink, Likeness, Linker, Links, Match};
use crate::memory::Earlier;
use crate::proof::{Claim, Part, Proof};
use crate::question::{Concept, Cue, Mask, Question, distance, mask, positions};
use crate::schema::Schema;
pub use combinations::name as combination_name;
pub use judgements::{OUTLYING, RELATED, STEADY};
pub use scores::{CLOSE, ROUT};

/// Everything that building and ranking know of a question.
pub struct Context<'a> {
    pub schema: &'a Schema,
    pub linker: &'a Linker,
    pub question: Question,
    pub links: Links,
    /// Newest first.
    pub earlier: Vec<Earlier>,
    /// The stems of the earlier questions that were answered.
    pub asked: FxHashSet<String>,
    /// A column to leave out, which makes an answerable question unanswerable for training.
    pub hidden: Option<Col>,
}

impl Context<'_> {
    pub fn last(&self) -> Option<&Frame> {
        self.earlier.iter().find_map(|earlier| earlier.frame.as_deref())
    }

    fn frames(&self) -> impl Iterator<Item = &Arc<Frame>> {
        self.earlier.iter().filter_map(|earlier| earlier.frame.as_ref())
    }

    /// The candidate frames, and the claims that their proofs point into.
    pub fn build(&self, rankers: &[Ranker]) -> (Vec<Part<Frame>>, Vec<Claim>) {
        let builder = Builder::new(self, rankers);
        let drafts = builder.assemble();
        (drafts.0, builder.claims.into_inner().0)
    }
}

/// How much the ranker's view of each claim counts in the search, beside the fixed costs. More gains nothing.
const GUIDANCE: f32 = 0.45;

type ClaimId = (&'static str, Mask, Option<Col>, Key);

/// The position and the worth of each claim.
type Claimed = FxHashMap<ClaimId, (usize, f32)>;

struct Builder<'a> {
    context: &'a Context<'a>,
    schema: &'a Schema,
    question: &'a Question,
    links: &'a Links,
    /// The tables that the question or the last turn is about.
    focus: Vec<TableId>,
    /// Tokens that a filter could well explain, so that a head gains little by taking them.
    filterable: Mask,
    /// They steer the search towards what they will rank well.
    rankers: &'a [Ranker],
    describer: Describer<'a>,
    /// What it is worth to explain each token.
    weights: Vec<f32>,
    claims: RefCell<(Vec<Claim>, Claimed)>,
}

impl<'a> Builder<'a> {
    fn new(context: &'a Context<'a>, rankers: &'a [Ranker]) -> Builder<'a> {
        let Context { schema, question, links, .. } = context;
        let values = links.values.iter().filter(|link| link.found.quality > 0.6).map(|link| link.found.tokens);
        let spans = question.times.iter().map(|time| &time.span).chain(question.numbers.iter().map(|n| &n.span));
        let filterable = values.chain(spans.map(mask)).fold(0, |all, tokens| all | tokens);
        let describer = Describer::new(context, &[]);
        let weight = |at: usize| question.weight(1 << at) - worth(rankers, &describer.leaving(at)).min(0.0);
        let weights = (0..question.tokens.len()).map(weight).collect();
        let (focus, claims) = (focus(context), RefCell::default());
        Builder { context, schema, question, links, focus, filterable, rankers, describer, weights, claims }
    }

    fn weight(&self, tokens: Mask) -> f32 {
        positions(tokens).map(|at| self.weights[at]).sum()
    }

    fn score(&self, proof: &Proof) -> f32 {
        self.weight(proof.covered) - proof.cost + proof.worth
    }

    /// The score of a part that has yet to meet its filters.
    fn promise(&self, proof: &Proof) -> f32 {
        self.score(proof) - 0.7 * self.weight(proof.covered & self.filterable)
    }

    fn claim(&self, claim: Claim, cost: f32) -> Proof {
        let (claims, ids) = &mut *self.claims.borrow_mut();
        let tokens = claim.tokens;
        let (id, worth) = *ids.entry((claim.rule, tokens, claim.col, claim.detail)).or_insert_with(|| {
            let worth = worth(self.rankers, &self.describer.alone(&claim));
            claims.push(claim);
            (claims.len() - 1, worth)
        });
        let mut proof = Proof::of(id, tokens, cost);
        proof.worth = worth;
        proof
    }

    /// A part that no word asks for.
    fn implied(&self, rule: &'static str, cost: f32) -> Proof {
        self.implied_of(rule, None, "", cost)
    }

    fn implied_of(&self, rule: &'static str, col: Option<Col>, detail: impl Into<Key>, cost: f32) -> Proof {
        self.claim(Claim { rule, tokens: 0, found: None, col, detail: detail.into() }, cost)
    }

    /// An operation that a word signals.
    fn cue(&self, rule: &'static str, cue: Cue) -> Proof {
        self.cue_of(rule, cue, "")
    }

    fn cue_of(&self, rule: &'static str, cue: Cue, detail: impl Into<Key>) -> Proof {
        let detail = Key::from(cue.concept).and(detail);
        let mut proof = self.claim(Claim { rule, tokens: cue.tokens, found: None, col: None, detail }, 0.08);
        proof.cued = cue.tokens;
        proof
    }

    /// A proof for each word that signals the concept.
    fn cued(&self, rule: &'static str, concept: Concept) -> impl Iterator<Item = Proof> {
        self.question.cues(concept).map(move |cue| self.cue(rule, cue))
    }

    /// The first word that signals one of the concepts, or else the part as implied, at a cost.
    fn cued_or_implied(&self, rule: &'static str, concepts: &[Concept], cost: f32) -> Proof {
        let cue = concepts.iter().find_map(|concept| self.question.cues(*concept).next());
        cue.map_or_else(|| self.implied(rule, cost), |cue| shared(self.cue(rule, cue)))
    }

    /// A number or a time.
    fn literal(&self, rule: &'static str, tokens: Mask, col: Option<Col>, detail: impl Into<Key>) -> Proof {
        let mut proof = self.claim(Claim { rule, tokens, found: None, col, detail: detail.into() }, 0.05);
        proof.named = tokens;
        proof
    }

    /// Words that name a column, a value or a table. Words that repeat the name of the column or its table come free.
    fn linked(&self, rule: &'static str, found: Match, col: Option<Col>, detail: impl Into<Key>) -> Proof {
        let cost = 0.05 + 1.35 * (1.0 - found.quality) * self.question.weight(found.tokens).clamp(0.6, 1.3);
        let mut proof =
            self.claim(Claim { rule, tokens: found.tokens, found: Some(found), col, detail: detail.into() }, cost);
        proof.named = found.tokens;
        proof.covering(col.map_or(0, |col| self.echoes(col, found.tokens)))
    }

    fn column(&self, rule: &'static str, link: &ColumnLink) -> Proof {
        self.linked(rule, link.found, Some(link.col), "")
    }

    fn echoes(&self, col: Col, near: Mask) -> Mask {
        let is_sure = |found: &Match| found.quality > 0.72 || found.quality > 0.5 && distance(found.tokens, near) <= 1;
        let columns = self.links.columns.iter().filter(|link| link.col == col).map(|link| &link.found);
        let tables = self.links.tables.iter().filter(|link| link.table == col.table).map(|link| &link.found);
        columns.chain(tables).filter(|found| is_sure(found)).fold(0, |all, found| all | found.tokens)
            & !self.question.periods()
    }

    /// The best link that plainly names a column.
    fn link_to(&self, col: Col) -> Option<&ColumnLink> {
        let is_outdone = |found: &Match| {
            self.links
                .columns
                .iter()
                .any(|other| other.found.tokens == found.tokens && other.found.quality > found.quality + 0.2)
        };
        let is_plain = |found: &Match| found.quality > 0.55 || found.likeness == Likeness::Exact;
        self.links.columns.iter().find(|link| link.col == col && is_plain(&link.found) && !is_outdone(&link.found))
    }

    /// The columns of the tables in focus.
    fn nearby_columns(&self) -> impl Iterator<Item = Col> {
        self.focus.iter().flat_map(|&table| self.schema.columns(table)).filter(|col| Some(*col) != self.context.hidden)
    }

    /// The columns that the last two turns used.
    fn earlier_columns(&self) -> Vec<Col> {
        let mut columns = Vec::new();
        for frame in self.context.frames().take(2) {
            let mut fields: Vec<_> = frame.metric.iter().filter_map(|metric| metric.field()).collect();
            fields.extend(frame.all_filters().map(|filter| filter.field));
            fields.extend(frame.keys().iter().chain(frame.show.labels()));
            for col in fields.into_iter().flat_map(|field| field.columns()) {
                if !columns.contains(&col) {
                    columns.push(col);
                }
            }
        }
        columns
    }
}

fn worth(rankers: &[Ranker], features: &Features) -> f32 {
    GUIDANCE * rankers.iter().map(|ranker| ranker.score(features)).sum::<f32>() / rankers.len().max(1) as f32
}

/// The same proof, but leaving its tokens free for other parts too.
fn shared(mut proof: Proof) -> Proof {
    (proof.named, proof.cued) = (0, 0);
    proof
}

fn focus(context: &Context) -> Vec<TableId> {
    let Context { schema, links, .. } = context;
    let best = |qualities: &mut dyn Iterator<Item = f32>| qualities.fold(0.0, f32::max);
    let last = context.last().map(|frame| (schema.views[frame.view].base, frame.head_tables()));
    let relevance = |table: TableId| {
        1.2 * best(&mut links.tables.iter().filter(|link| link.table == table).map(|link| link.found.quality))
            + best(&mut links.columns.iter().filter(|link| link.col.table == table).map(|link| link.found.quality))
            + best(&mut links.values.iter().filter(|link| link.col.table == table).map(|link| link.found.quality))
            + if last.as_ref().is_some_and(|(base, used)| *base == table || used.contains(&table)) { 1.0 } else { 0.0 }
    };
    let own: FxHashMap<TableId, f32> = schema.tables.iter().map(|&table| (table, relevance(table))).collect();
    // A customer is big by the amounts in a table that points at the customers.
    let lent = |table: TableId| {
        let joins = &schema.views[schema.view_of(table)].joins;
        let has_amounts = schema.columns(table).any(|col| schema.is_measure(col));
        if has_amounts { 0.3 * best(&mut joins.iter().map(|(_, to)| own[&to.table])) } else { 0.0 }
    };
    let mut ranked: Vec<(f32, TableId)> =
        schema.tables.iter().map(|&table| (own[&table] + lent(table), table)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(4).map(|(_, table)| table).collect()
}
