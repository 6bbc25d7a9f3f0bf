//! Answers "why" and "what is" with the report's own sentence, and calls a false premise.

use tieout_core::program::{Expr, Query};
use tieout_core::{Plan, Program, Proposal, Refusal, RefusalKind};

use crate::index::words::{Lexicon, Phrase};
use crate::lower::name;
use crate::matching::Matcher;
use crate::question::{Cue, Mask, Question, positions};
use crate::scene::Scene;
use crate::{Field, Figure, FigureId, Index};

const CAUSES: [&str; 12] = [
    "due to",
    "driven by",
    "because",
    "attributable to",
    "as a result of",
    "result of",
    "resulted from",
    "reflecting",
    "reflects",
    "reflected",
    "primarily from",
    "caused by",
];
const DEFINITIONS: [&str; 14] = [
    "is defined as",
    "are defined as",
    "we define",
    "defines",
    "is calculated",
    "are calculated",
    "represents",
    "represent",
    "consists of",
    "consist of",
    "refers to",
    "means",
    "is a",
    "is the",
];
const RISES: [&str; 6] = ["increas", "grew", "growth", "rose", "higher", "improv"];
const FALLS: [&str; 5] = ["decreas", "declin", "fell", "lower", "reduc"];
const CONFIDENCE: f64 = 0.8;

/// Whether the question asks what something means.
pub(crate) fn asks_meaning(question: &Question) -> bool {
    question.says(&["define", "defined", "definition", "meant", "meaning"])
        || question.says(&["does", "do"])
            && question.says(&["mean", "consist", "refer", "include", "comprise"])
            && question.says(&["what"])
        || question.says(&["how"]) && question.says(&["calculated", "measured", "determined"])
}

/// Whether it is only "what is X".
pub(crate) fn asks_what(question: &Question) -> bool {
    let words: Vec<&str> = question.tokens.iter().map(|token| token.text.as_str()).collect();
    matches!(words[..], ["what", "is" | "are", third, ..] if third != "the") && question.times.is_empty()
}

/// A sentence that could be quoted.
struct Found {
    report: usize,
    sentence: usize,
    score: f32,
}

/// The best of the sentences that have one of `markers` and every content word before it, or in their heading.
fn best_sentence(
    index: &Index,
    question: &Question,
    wanted: Mask,
    markers: &[&str],
    bonus: &dyn Fn(&str) -> Option<f32>,
) -> Option<Found> {
    let mut lexicon = Lexicon::default();
    let mut marked: Vec<(usize, usize, f32, [Phrase; 3])> = Vec::new();
    for (report, held) in index.reports.iter().enumerate() {
        for (sentence, found) in held.sentences.iter().enumerate() {
            let text = found.text.to_lowercase();
            let split = markers.iter().filter_map(|marker| text.find(&format!(" {marker} "))).min();
            let Some((split, bonus)) = split.and_then(|split| Some((split, bonus(&text[..split])?))) else { continue };
            let mut phrases: [Phrase; 3] = Default::default();
            // In "we define X as", the subject follows the marker.
            let end = if text[split..].starts_with(" we define") || text[split..].starts_with(" defines") {
                text[split..].find(" as ").map_or(text.len(), |at| split + at)
            } else {
                split
            };
            for (phrase, text) in phrases.iter_mut().zip([&text[..end], &text[end..], &found.heading]) {
                lexicon.extend(phrase, text, false);
            }
            marked.push((report, sentence, bonus, phrases));
        }
    }
    let matcher = Matcher::new(&lexicon, question);
    let scored = marked.iter().filter_map(|(report, sentence, bonus, [subject, rest, heading])| {
        let (own, above) = (matcher.words_of(&subject.uses), matcher.words_of(&heading.uses).mask);
        let says = |mask: Mask| mask & wanted;
        let years = || subject.years.iter().chain(&rest.years).max();
        let is_timely = question
            .times
            .iter()
            .filter_map(|time| time.year)
            .max()
            .zip(years())
            .is_none_or(|(asked, own)| asked == *own);
        (says(own.mask) != 0 && says(own.mask | above) == wanted && is_timely).then(|| {
            let score = bonus + 2.0 * own.precision + says(own.mask).count_ones() as f32 + f32::from(own.in_sequence);
            Found { report: *report, sentence: *sentence, score }
        })
    });
    scored.reduce(|best, next| if next.score > best.score { next } else { best })
}

fn quotation(index: &Index, found: &Found, about: &str) -> Plan {
    let query = Query::table(index.reports[found.report].sentence_table())
        .filter(Expr::column("sentence_no").is(found.sentence as f64 + 1.0))
        .select(Expr::column("sentence"));
    let mut plan = Plan::new(Program::query(query, format!("the report's sentence on {about}")), CONFIDENCE);
    plan.notes.push("This is the report's own wording, not an explanation by tieout".into());
    plan
}

/// The content words, without the entity's name.
fn subject(index: &Index, question: &Question) -> Mask {
    let matcher = Matcher::new(&index.lexicon, question);
    let entities = index.figures.first().into_iter().chain(index.figures.last());
    let named = entities.fold(0, |all, figure| all | matcher.phrase(index.phrase(figure, Field::Entity)).mask);
    let asking = [
        "define",
        "defined",
        "definition",
        "meant",
        "meaning",
        "consist",
        "refer",
        "include",
        "comprise",
        "calculated",
        "measured",
        "determined",
    ];
    let is_subject = |at: &usize| !asking.contains(&question.tokens[*at].text.as_str());
    positions(question.content & !named).filter(is_subject).fold(0, |mask, at| mask | 1 << at)
}

pub(crate) fn meaning(index: &Index, question: &Question) -> Option<Plan> {
    let wanted = subject(index, question);
    let is_brief = |subject: &str| (subject.split(' ').count() < 14).then_some(0.0);
    Some(quotation(index, &best_sentence(index, question, wanted, &DEFINITIONS, &is_brief)?, &question.text_of(wanted)))
}

/// Answers a "why". `figure` is what the question seems to be about.
pub(crate) fn reason(scene: &Scene, figure: Option<FigureId>) -> Proposal {
    let (index, question) = (scene.index, &scene.question);
    let refuse =
        |kind, message| Proposal { plans: Vec::new(), refusal: Some(Refusal { kind, message, confidence: 0.9 }) };
    let (up, down) = (question.has_any(&[Cue::Up, Cue::Most]), question.has_any(&[Cue::Down, Cue::Least]));
    let rose = (up != down).then_some(up);
    let change = figure.and_then(|figure| change(index, figure, question));
    if let Some(((before, after), rose)) = change.zip(rose)
        && (size(after) > size(before)) != rose
    {
        let way = if rose { "rise" } else { "fall" };
        let [from, to] = [before, after].map(|figure| format!("{} was {}", name(index, figure), amount(figure)));
        return refuse(RefusalKind::FalsePremise, format!("It did not {way}: {from}, and {to}"));
    }
    let rose = rose.or(change.map(|(before, after)| size(after) > size(before)));
    let fits = |subject: &str| {
        let says = |words: &[&str]| words.iter().any(|word| subject.contains(word));
        let (agrees, differs) =
            if rose == Some(true) { (says(&RISES), says(&FALLS)) } else { (says(&FALLS), says(&RISES)) };
        if rose.is_none() || agrees { Some(f32::from(agrees)) } else { (!differs).then_some(0.0) }
    };
    let follow_up =
        figure.filter(|_| question.content == 0).map(|id| Question::new(index.text(scene.figure(id), Field::Item)));
    let question = follow_up.as_ref().unwrap_or(question);
    let wanted = subject(index, question);
    let about = question.text_of(wanted);
    match best_sentence(index, question, wanted, &CAUSES, &fits) {
        Some(found) => Proposal { plans: vec![quotation(index, &found, &about)], refusal: None },
        None => refuse(
            RefusalKind::OutOfScope,
            format!(
                "No sentence of the report gives a reason for \"{about}\". It has figures, and can say how much they changed"
            ),
        ),
    }
}

/// The two figures whose change a question is about.
fn change<'a>(index: &'a Index, figure: FigureId, question: &Question) -> Option<(&'a Figure, &'a Figure)> {
    let period = index.figures[figure].period;
    let years = || question.times.iter().filter_map(|time| time.year);
    let after = years()
        .max()
        .map_or(Some(figure), |year| index.at(figure, tieout_core::Period { year: Some(year), ..period }))?;
    let start = years().min().filter(|first| Some(*first) != years().max());
    let named = start.and_then(|year| index.at(figure, tieout_core::Period { year: Some(year), ..period }));
    let before = named.or(index.baseline(after))?;
    Some((&index.figures[before], &index.figures[after]))
}

/// A figure's value, without the sign of an outflow.
fn size(figure: &Figure) -> f64 {
    if figure.is_outflow { figure.value.abs() } else { figure.value }
}

fn amount(figure: &Figure) -> String {
    let rounded = |number: f64| (number * 1e4).round() / 1e4;
    let word = [(1e3, " thousand"), (1e6, " million"), (1e9, " billion")]
        .into_iter()
        .find(|(scale, _)| *scale == figure.scale);
    match word {
        _ if figure.is_percent() => format!("{}%", (figure.value * 1e4).round() / 100.0),
        Some((scale, word)) => format!("{}{word}", rounded(figure.value / scale)),
        None => rounded(figure.value).to_string(),
    }
}
