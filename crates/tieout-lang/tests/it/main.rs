use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tieout_lang::rank::{Assembled, Assembly, Example, Features, Key, Ranker, Settings};
use tieout_lang::{header_tokens, numbers, similarity, stem, synonyms, times, tokens};

fn days(text: &str) -> Vec<String> {
    times(&tokens(text)).iter().filter_map(|time| time.days()).map(|(first, last)| format!("{first} {last}")).collect()
}

#[test]
fn headers_split_at_humps_and_signs() {
    let words = |name| header_tokens(name).into_iter().map(|token| token.text).collect::<Vec<_>>();
    assert_eq!(words("NetPPESales_2024"), ["net", "ppe", "sales", "2024"]);
    assert_eq!(words("Größe (IDs)"), ["große", "ids"]);
}

#[test]
fn numbers_take_their_scale_and_sign() {
    let values = |text| numbers(&tokens(text)).into_iter().map(|number| number.value).collect::<Vec<_>>();
    assert_eq!(values("over $1.1 million, 50k or 1,200.5"), [1_100_000.0, 50_000.0, 1200.5]);
    assert_eq!(values("top three below -4.5% in 3-1"), [3.0, -4.5, 3.0, 1.0]);
}

#[test]
fn periods_are_read_in_any_usual_spelling() {
    for text in ["Q3 2024", "3Q24", "third quarter of fiscal 2024", "2024-Q3", "Q3 FY24"] {
        assert_eq!(days(text), ["2024-07-01 2024-09-30"], "{text}");
    }
    for text in ["March 14, 2024", "14th of March 2024", "2024-03-14", "3/14/2024", "14/3/2024", "14.03.2024"] {
        assert_eq!(days(text), ["2024-03-14 2024-03-14"], "{text}");
    }
    assert_eq!(days("the 1990s"), ["1990-01-01 1999-12-31"]);
    assert!(times(&tokens("it may cost $2000")).is_empty());
}

#[test]
fn related_words_are_close() {
    assert!(similarity("salary", "wages") > similarity("salary", "river") + 0.3);
    assert!(synonyms(&stem("turnover")).contains(&stem("revenue")));
}

#[test]
fn the_ranker_learns_a_combination_and_survives_storage() {
    let candidate = |a: bool, b: bool| {
        let mut features = Features::default();
        features.deep(Key::of("a").and(a));
        features.deep(Key::of("b").and(b));
        features
    };
    let example = |a: bool| Example {
        candidates: vec![candidate(a, false), candidate(a, true)],
        right: vec![a, !a],
        weight: 1.0,
    };
    let examples: Vec<Example> = (0..200).map(|index| example(index % 2 == 0)).collect();
    let ranker = Ranker::from_bytes(&Ranker::train(&examples, &Settings::default()).to_bytes()).unwrap();
    assert!(ranker.probabilities(&example(true).candidates)[0] > 0.8);
    assert!(ranker.probabilities(&example(false).candidates)[1] > 0.8);
}

#[test]
fn assembled_candidates_learn_from_the_parts_they_share() {
    let example = |hint: bool| {
        let (mut candidates, mut features) = (Assembly::default(), Features::default());
        features.deep(Key::of("hint").and(hint));
        let shared = candidates.part(&mut features);
        for choice in [true, false] {
            features.deep(Key::of("choice").and(choice));
            let own = candidates.part(&mut features);
            candidates.candidate(&[shared, own]);
        }
        Assembled { candidates, right: vec![hint, !hint], weight: 1.0 }
    };
    let examples = (0..200).map(|index| example(index % 2 == 0)).collect();
    let ranker = &Ranker::train_assembled(examples, &Settings::default(), 1)[0];
    let lead = |hint| ranker.scores(&example(hint).candidates).into_iter().reduce(|a, b| a - b).unwrap();
    assert!(lead(true) > 1.0 && lead(false) < -1.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn mentions_stay_inside_any_text(text in "(\\PC|[0-9]{1,4}|[-/.,'$% ]|Q|may|fiscal|th){0,30}") {
        let tokens = tokens(&text);
        prop_assert!(tokens.iter().all(|token| text.get(token.bytes.clone()).is_some()));
        prop_assert!(numbers(&tokens).iter().all(|number| number.span.end <= tokens.len()));
        prop_assert!(times(&tokens).iter().all(|time| time.span.end <= tokens.len()));
    }
}
