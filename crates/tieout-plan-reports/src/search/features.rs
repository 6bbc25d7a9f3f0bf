//! The ranker's features. Those that many candidates share are made once, as parts.

use rustc_hash::FxHashMap;
use tieout_lang::rank::{Assembly, Features, Key, Part};

use super::pairs::Relation;
use super::sets::Set;
use super::{Candidate, Form, Operand, Search, Source};
use crate::accord::{Accord, Act};
use crate::glossary::{Kind, glossary};
use crate::question::{Cue, Mask, positions};
use crate::retrieve::unit_class;
use crate::scene::{Scene, bucket, shape};
use crate::{Field, Figure};

const CHANCES: [f32; 6] = [-7.0, -5.0, -3.5, -2.5, -1.5, -0.8];
const GAPS: [f32; 4] = [0.001, 0.08, 0.2, 0.4];

pub(super) struct Sheet<'a> {
    pub search: &'a Search<'a>,
    pub scene: &'a Scene<'a>,
    pub assembly: Assembly,
    pub features: Features,
    parts: FxHashMap<Key, Part>,
    pub relations: FxHashMap<(usize, usize), Relation>,
    grams: Vec<Key>,
    /// The question's words that some operand explains.
    explicable: Mask,
    /// The cues for the operation, and for its direction.
    pub asked: Key,
    pub direction: Key,
}

impl Search<'_> {
    pub fn assembly(&self) -> Assembly {
        let question = &self.scene.question;
        let moves = question.has_any(&[Cue::Change, Cue::Up, Cue::Down, Cue::Growth]);
        let mut sheet = Sheet {
            search: self,
            scene: self.scene,
            assembly: Assembly::default(),
            features: Features::default(),
            parts: FxHashMap::default(),
            relations: FxHashMap::default(),
            grams: grams(self.scene),
            explicable: self.operands.iter().fold(0, |all, operand| all | operand.own) & question.content,
            asked: Key::from(question.pattern(&[Cue::Percent, Cue::Share, Cue::Ratio, Cue::Sum])).and(moves),
            direction: Key::from(question.pattern(&[Cue::Up, Cue::Down, Cue::Change, Cue::Most, Cue::Least])),
        };
        self.scene.describe_question(&mut sheet.features);
        let shared = sheet.assembly.part(&mut sheet.features);
        self.candidates.iter().for_each(|candidate| sheet.add(candidate, shared));
        sheet.assembly
    }
}

/// The question's words, pairs and triples, with the names of figures and periods masked in the longer ones.
fn grams(scene: &Scene) -> Vec<Key> {
    let question = &scene.question;
    let mut skeleton = vec![Key::of("start")];
    let mut grams = Vec::new();
    for (at, token) in question.tokens.iter().enumerate() {
        let has = |mask: Mask| mask >> at & 1 == 1;
        let key = match () {
            _ if has(question.timely) => Key::of("a time"),
            _ if has(question.content & scene.known) => Key::of("a name"),
            _ if ["the", ",", "a", "then", "so", "s", "'"].contains(&token.text.as_str()) => continue,
            _ => question.keys[at],
        };
        if has(question.words & !question.timely) || !token.is_stop_word() && token.is_sign() {
            grams.push(Key::of(&token.stem).and(has(question.content & scene.known)));
        }
        if skeleton.last() != Some(&key) {
            skeleton.push(key);
        }
    }
    grams.extend(skeleton.windows(2).map(|pair| pair[0].and(pair[1])));
    grams.extend(skeleton.windows(3).map(|three| three[0].and(three[1]).and(three[2])));
    grams.sort_unstable();
    grams.dedup();
    grams
}

fn mask_key(mask: Mask) -> Key {
    Key::from(mask as usize).and((mask >> 64) as usize)
}

impl Sheet<'_> {
    fn part(&mut self, key: Key, describe: impl FnOnce(&mut Self)) -> Part {
        if let Some(known) = self.parts.get(&key) {
            return *known;
        }
        describe(self);
        let part = self.assembly.part(&mut self.features);
        self.parts.insert(key, part);
        part
    }

    fn add(&mut self, candidate: &Candidate, shared: Part) {
        let search = self.search;
        let form = Key::from(candidate.form as usize).and(candidate.variant);
        let mut parts = Vec::with_capacity(14);
        parts.extend([shared, self.part(form.and(0usize), |sheet| sheet.describe_form(candidate, form))]);
        let kind = Key::of("result").and(candidate.calc.kind(self.scene.index) as usize);
        parts.push(self.part(kind, |sheet| sheet.describe_kind(kind)));
        let is_edit = candidate.form.is_edit();
        for (place, &at) in candidate.operands.iter().enumerate() {
            let role = match candidate.form {
                _ if candidate.set.is_some() => 4,
                _ if is_edit => 5,
                Form::Sum | Form::Product | Form::Mean | Form::Spelled => 6,
                _ if candidate.operands.len() == 1 => 3,
                _ => place,
            };
            parts.push(self.part(Key::from(role).and(at).and(1usize), |sheet| sheet.describe_operand(role, at)));
            if search.operands[at].figure().is_none() || candidate.operands.len() == 1 {
                parts.push(
                    self.part(form.and(role).and(at).and(2usize), |sheet| sheet.describe_use(form.and(role), at)),
                );
            }
        }
        let explained = match candidate.set {
            Some(set) => {
                parts.push(self.part(Key::from(set).and(3usize), |sheet| sheet.describe_set(&search.sets[set])));
                search.explained(&search.sets[set].members)
            }
            None if is_edit || matches!(candidate.form, Form::OfWhole | Form::OfRevenue | Form::Trend) => {
                search.explained(&candidate.calc.figures())
            }
            None => {
                let operands = candidate.operands.iter().map(|at| &search.operands[*at]);
                operands.fold((0, 0, 0), |(own, all, times), it| (own | it.own, all | it.all, times | it.times))
            }
        };
        let key = mask_key(explained.0).and(mask_key(explained.1)).and(mask_key(explained.2));
        parts.push(self.part(key, |sheet| sheet.describe_cover(explained)));
        if let [a, b, ..] = candidate.operands[..] {
            let relation = self.relation(a, b);
            parts.push(relation.part);
            self.cross(form, &relation);
            if let Some(&c) = candidate.operands.get(2) {
                let features = std::mem::take(&mut self.features);
                let third = self.relation(a, c);
                self.features = features;
                self.cross(form.and("third"), &third);
            }
        }
        let span = self.scene.span(&candidate.calc.figures());
        let ends = [span.map(|span| span.0), span.map(|span| span.1)].map(|year| self.scene.against_past(year));
        let years = Key::of("years").and(ends[0]).and(ends[1]).and(span.is_some_and(|(first, last)| first == last));
        parts.push(self.part(years, |sheet| sheet.describe_years(years)));
        let accord = self.scene.accord(&candidate.calc);
        let act = Key::of("act").and(accord.act as usize).and(accord.inner as usize);
        parts.push(self.part(act, |sheet| sheet.describe_act(act)));
        let key = accord.signs.iter().fold(act.and(accord.unserved).and(accord.is_asked), |key, sign| key.and(*sign));
        parts.push(self.part(key, |sheet| sheet.describe_accord(&accord)));
        self.describe_result(candidate, form);
        parts.push(self.assembly.part(&mut self.features));
        self.assembly.candidate(&parts);
    }

    fn describe_form(&mut self, candidate: &Candidate, form: Key) {
        let (scene, features) = (self.scene, &mut self.features);
        let question = &scene.question;
        // Variants of edits differ only in which answer and figure they change.
        let is_edit = candidate.form.is_edit();
        let worded = if is_edit { Key::from(candidate.form as usize) } else { form };
        features.deep(form);
        features.deep(Key::of("operands").and(candidate.operands.len()).and(candidate.set.is_some()).and(is_edit));
        self.grams.iter().for_each(|gram| features.wide(worded.and(*gram)));
        question.cue_numbers().for_each(|cue| features.wide(worded.and("cue").and(cue)));
        let last = |age: usize| scene.past.get(age).map(|past| shape(&past.whole)).unwrap_or_default();
        features.wide(form.and("last").and(last(0)));
        features.wide(form.and("last two").and(last(0)).and(last(1)));
        features.wide(form.and("asked").and(self.asked).and(last(0)));
        features.wide(
            form.and("asked of").and(self.asked).and(scene.wanted.years.len().min(3)).and(scene.index.is_whole()),
        );
        features.wide(form.and("content").and(scene.content_size()).and(scene.wanted.named.len().min(2)).and(last(0)));
        features.wide(form.and("direction").and(self.direction));
        features.wide(
            form.and("computes")
                .and(question.asks_to_compute())
                .and(scene.wanted.years.len().min(2))
                .and(scene.pieces.len().min(3)),
        );
        features.wide(form.and("yes or no").and(question.asks_yes_or_no()));
        features.wide(form.and("measures").and(question.measures.len().min(2)).and(self.asked));
    }

    fn describe_act(&mut self, act: Key) {
        let (scene, features) = (self.scene, &mut self.features);
        features.deep(act);
        self.grams.iter().for_each(|gram| features.wide(act.and(*gram)));
        scene.question.cue_numbers().for_each(|cue| features.wide(act.and(cue).and(scene.index.is_whole())));
        let last = scene.past.first().map_or(99, |past| scene.act(&past.whole) as usize);
        features.wide(act.and("after").and(last).and(self.asked).and(scene.question.is_fragment()));
    }

    /// How the years of a calculation lie beside those of the last answer.
    fn describe_years(&mut self, years: Key) {
        let (scene, features) = (self.scene, &mut self.features);
        let years = years.and(scene.wanted.years.len().min(2));
        features.wide(years.and(scene.question.compares()));
        scene.question.relative_words().for_each(|word| features.wide(years.and(word)));
    }

    fn describe_accord(&mut self, accord: &Accord) {
        let (question, whole) = (&self.scene.question, self.scene.index.is_whole());
        let unserved = Key::of("unserved").and(accord.unserved.min(3));
        let asked = Key::of("is asked").and(accord.is_asked).and(accord.act == Act::Lookup).and(accord.is_like_last);
        for sign in accord.signs.iter().copied().chain([unserved, asked.and(question.is_fragment())]) {
            self.features.deep(sign);
            self.features.wide(sign.and(whole));
        }
    }

    /// The kind of answer, which forms share: a percentage may be printed, a share or a growth.
    fn describe_kind(&mut self, kind: Key) {
        let (scene, features) = (self.scene, &mut self.features);
        features.deep(kind);
        self.grams.iter().for_each(|gram| features.wide(kind.and(*gram)));
        scene.question.cue_numbers().for_each(|cue| features.wide(kind.and("cue").and(cue)));
        let last = scene.past.first().map_or(9, |past| past.whole.kind(scene.index) as usize);
        features.wide(kind.and("after").and(last).and(self.asked).and(scene.content_size().min(1)));
    }

    fn describe_operand(&mut self, role: usize, at: usize) {
        let (scene, operand) = (self.scene, &self.search.operands[at]);
        let (role, status) = (Key::of("role").and(role), self.status(operand));
        let features = &mut self.features;
        features.deep(role.and("status").and(status));
        let Source::Link(place) = operand.source else {
            features.deep(role.and("shape").and(shape(&operand.calc)));
            features.deep_value(role.and("recalled"), 2.0 * scene.share(operand.own));
            return;
        };
        let (link, chance) = (&scene.links[place], self.search.chances[place].max(-12.0));
        let figure = scene.figure(link.id);
        let best = self.search.chances.iter().copied().fold(f32::MIN, f32::max);
        features.deep_value(role.and("chance"), 1.0 + chance / 3.0);
        features.deep_value("behind", (chance - best) / 3.0);
        features.deep(role.and(bucket(chance, &CHANCES)));
        features.deep(Key::of("rank").and(at.min(6)));
        features.deep_value(role.and("own"), 2.0 * scene.share(link.own));
        features.deep_value(role.and("precision"), scene.precision(link));
        features.deep_value(role.and("piece"), link.of_piece);
        features.deep_value("meant", f32::from(link.is_meant));
        features.deep(Key::of("cited").and(scene.citation(figure)));
        features.deep(role.and("month").and(scene.month_fit(figure)));
        features.deep_value("closeness", 4.0 * link.context.closeness);
        features.deep_value(role.and("last named"), link.recalled[1].0);
        features.deep(role.and("target").and(link.fit.is_target).and(scene.wanted.is_moved));
        features.deep_value(role.and("near"), link.before + link.after);
        features.deep(role.and("year").and(link.fit.year as usize));
        features.deep(role.and("aligned").and(link.fit.is_aligned()));
        features.deep(role.and("unit").and(unit_class(figure)));
        features.deep(role.and("kind").and(scene.kind(figure)).and(scene.index.is_whole()));
        features.deep(role.and("total").and(figure.is_total));
        features.deep(role.and("place").and(scene.place_in_line(link.id)));
        features.deep(role.and("measure").and(scene.measure_standing(link)));
        features.deep_value(role.and("rounded"), f32::from(scene.index.is_whole() && scene.is_rounded(link)));
        features.wide(
            role.and("year asked").and(link.fit.year as usize).and(self.asked).and(scene.question.has(Cue::Back)),
        );
        if !scene.past.is_empty() {
            features.wide(role.and("kin").and(scene.kin(figure, scene.focus())).and(scene.content_size().min(1)));
        }
        for word in link.unsaid.iter().take(3) {
            features.wide(role.and(scene.index.lexicon.word(*word).key));
        }
        for at in positions(link.own).take(5) {
            features.wide(role.and("said").and(scene.question.keys[at]));
        }
    }

    /// An operand in one form.
    fn describe_use(&mut self, form: Key, at: usize) {
        let (scene, operand) = (self.scene, &self.search.operands[at]);
        let (question, status) = (&scene.question, self.status(operand));
        let features = &mut self.features;
        features.wide(form.and(status).and(shape(&operand.calc)));
        features
            .wide(form.and(status).and("reference").and(question.has(Cue::Reference)).and(scene.content_size().min(2)));
        match operand.source {
            Source::Number(place) => {
                let number = &question.numbers[place];
                let word = |at: usize| question.keys.get(at).copied().unwrap_or_default();
                let is_name = scene.links.iter().take(8).any(|link| link.own & operand.own != 0);
                features.wide(form.and("after").and(word(number.span.start.wrapping_sub(1))));
                features.wide(form.and("before").and(word(number.span.end)));
                features.wide(form.and("number").and(word(number.span.start)));
                features.wide(Key::of("number in a name").and(is_name).and(word(number.span.end)));
            }
            Source::Link(place) => {
                let (link, figure) = (&scene.links[place], scene.figure(operand.figures[0]));
                // A row such as "% change" or "average price" already is what the cue asks for.
                let cues =
                    [Cue::Change, Cue::Up, Cue::Down, Cue::Growth, Cue::Percent, Cue::Ratio, Cue::Mean, Cue::Sum];
                let asked = cues.iter().fold(0, |all, cue| all | question.cue(*cue));
                let said =
                    usize::from(asked != 0) + usize::from(asked & link.own != 0) + usize::from(asked & !link.own == 0);
                features.wide(form.and("cue said").and(said).and(figure.is_percent()).and(question.has(Cue::Percent)));
                features.wide(form.and("year").and(link.fit.year as usize).and(scene.wanted.years.len().min(2)));
                features.wide(form.and("place").and(scene.place_in_line(link.id)).and(scene.wanted.years.is_empty()));
            }
            Source::Past(_) | Source::YearBefore | Source::Together => {
                for at in positions(question.words & !question.content & !question.timely) {
                    features.wide(Key::of("called").and(shape(&operand.calc)).and(question.keys[at]));
                }
            }
        }
        if let Some(unit) = question.unit() {
            features.wide(form.and("unit").and((self.search.scale(at) / unit * 1e9) as usize));
        }
    }

    pub(super) fn status(&self, operand: &Operand) -> usize {
        match operand.source {
            Source::Link(_) => self.scene.status(operand.figures[0]),
            Source::Past(age) if self.scene.past[age].is_used => 10,
            Source::Past(age) => 11 + age.min(2),
            Source::YearBefore => 14,
            Source::Number(_) => 15,
            Source::Together => 16,
        }
    }

    fn describe_cover(&mut self, (own, all, times): (Mask, Mask, Mask)) {
        let (scene, features) = (self.scene, &mut self.features);
        let question = &scene.question;
        let whole = Key::from(scene.index.is_whole());
        let (missed, missed_all) = (self.explicable & !own, self.explicable & !all);
        features.deep_value("covers", 2.0 * scene.share(own));
        features.deep_value("covers around", 2.0 * scene.share(all));
        features.deep(whole.and("misses").and(bucket(scene.share(missed), &GAPS)));
        features.deep(whole.and("misses all").and(bucket(scene.share(missed_all), &GAPS)));
        features.deep_value("rarest missed", positions(missed_all).map(|at| scene.weight(at)).fold(0.0, f32::max));
        let unmet = question.times.iter().filter(|time| times >> time.span.start & 1 == 0).count();
        features.deep(Key::of("times unmet").and(unmet.min(2)).and(question.times.len().min(3)));
        let unnamed = question.measures.iter().filter(|(_, mask)| own & mask != *mask).count();
        features.deep(whole.and("measures unmet").and(unnamed.min(2)));
        for at in positions(question.words & !own & !question.timely & scene.known).take(8) {
            features.wide(Key::of("missed").and(question.keys[at]));
        }
    }

    fn describe_set(&mut self, set: &Set) {
        let (scene, features) = (self.scene, &mut self.features);
        let chance = |id: &usize| {
            scene.links.iter().position(|link| link.id == *id).map_or(-12.0, |at| self.search.chances[at].max(-12.0))
        };
        let count = set.members.len();
        let grouping = Key::of("grouping").and(set.grouping as usize);
        features.deep(grouping);
        features.deep(Key::of("members").and(bucket(count as f32, &[3.0, 4.0, 5.0, 7.0, 12.0])));
        features.deep_value("mean chance", 1.0 + set.members.iter().map(chance).sum::<f32>() / count as f32 / 3.0);
        features
            .deep(Key::of("least chance").and(bucket(set.members.iter().map(chance).fold(0.0, f32::min), &CHANCES)));
        features.deep_value("total chance", 2.0 * set.members.iter().map(|id| chance(id).exp()).sum::<f32>());
        let counts = || scene.question.numbers.iter().filter(|number| number.value < 13.0);
        features.deep(
            Key::of("counted").and(counts().any(|number| number.value == count as f64)).and(counts().count().min(1)),
        );
        features.deep(Key::of("a year each").and(scene.wanted.years.len() == count));
        let masks =
            || set.members.iter().map(|id| scene.link_of(*id).map_or(0, |link| link.own & scene.question.content));
        let common = masks().fold(Mask::MAX, |common, mask| common & mask);
        let singled_out = masks().filter(|mask| mask & !common != 0).count();
        features.deep(grouping.and("named").and(usize::from(singled_out > 0) + usize::from(singled_out == count)));
        let figures = || set.members.iter().map(|id| scene.figure(*id));
        let first = scene.figure(set.members[0]);
        let alike = figures().all(|figure| figure.is_beside(first) && figure.is_percent() == first.is_percent());
        features.deep(Key::of("alike").and(alike).and(figures().any(|figure| figure.is_total)));
        features.deep(
            Key::of("one measure")
                .and(figures().all(|figure| figure.measure == first.measure))
                .and(first.measure.is_some()),
        );
        let is_named =
            |figure: &Figure| scene.question.measures.iter().any(|(measure, _)| Some(*measure) == figure.measure);
        let naming = usize::from(figures().any(is_named)) + usize::from(figures().all(is_named));
        features.deep(Key::of("named members").and(naming).and(scene.question.measures.is_empty()));
        let over_time = figures().all(|figure| figure.is_same_thing(first));
        let asks_time = scene.question.says(&["year", "years", "quarter", "quarters", "when", "period"]);
        features.deep(Key::of("over time").and(over_time).and(asks_time).and(scene.question.has(Cue::Segment)));
        features.deep(
            Key::of("with the whole")
                .and(!over_time && figures().any(|figure| figure.is_main))
                .and(scene.question.has(Cue::Segment)),
        );
        let sum: f64 = figures().map(|figure| figure.value).sum();
        let mut beside = first.table().into_iter().flat_map(|table| &scene.index.tables[table]);
        features
            .deep(Key::of("adds up").and(beside.any(|id| (scene.figure(*id).value - sum).abs() <= sum.abs() * 2e-3)));
        scene.question.cue_numbers().for_each(|cue| features.wide(grouping.and(cue)));
        for at in positions(scene.question.words & !scene.question.timely).take(10) {
            features.wide(grouping.and(scene.question.keys[at]));
        }
    }

    fn describe_result(&mut self, candidate: &Candidate, form: Key) {
        let (scene, features) = (self.scene, &mut self.features);
        let (value, key) = (candidate.value, |number: usize| form.and(number));
        features.wide(key(30).and(value < 0.0).and(self.direction));
        if let Some(set) = candidate.set {
            features.wide(key(31).and(self.search.sets[set].grouping as usize));
        } else if candidate.form != Form::Lookup {
            let size = value.abs();
            let is_printed =
                scene.links.iter().any(|link| (scene.figure(link.id).value.abs() - size).abs() < size * 1e-9);
            features.wide(key(32).and(is_printed).and(value == 0.0));
        }
        let repeated = self.search.operands.iter().any(|it| matches!(it.source, Source::Past(_)) && it.value == value);
        if repeated {
            features.wide(key(33));
        }
        let operands = || candidate.operands.iter().map(|at| &self.search.operands[*at]);
        if candidate.is_aligned {
            let known = operands().filter(|operand| scene.figure(operand.figures[0]).scale > 1.0).count();
            features.wide(key(34).and(known));
            features.wide(Key::of("aligned").and(known).and(scene.question.has(Cue::Unit)));
        }
        if candidate.is_unsigned {
            let whole = Key::of("unsigned").and(scene.index.is_whole());
            features.wide(key(35).and(whole).and(operands().all(|operand| operand.value < 0.0)));
            features.wide(whole.and(scene.question.pattern(&[Cue::Outflow, Cue::Down])));
            for figure in
                operands().filter(|operand| operand.value < 0.0).filter_map(Operand::figure).map(|id| scene.figure(id))
            {
                let kind = figure.measure.map(|measure| glossary()[measure].kind == Kind::Outflow);
                features.wide(whole.and("outflow").and(kind.map_or(2, usize::from)).and(figure.is_percent()));
                features.wide(
                    whole.and("status").and(scene.past.iter().any(|past| past.calc.unsigned(scene.index) != past.calc)),
                );
                for word in scene.index.phrase(figure, Field::Item).major().take(3) {
                    features.wide(Key::of("unsigned word").and(scene.index.lexicon.word(word).key));
                }
            }
        }
    }
}
