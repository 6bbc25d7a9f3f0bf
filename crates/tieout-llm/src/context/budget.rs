//! Lines of a prompt, within a number of tokens.

/// A little more than most tokenizers count. Several give each digit a token.
pub fn estimate(text: &str) -> usize {
    let cost = |c: char| match c {
        'a'..='z' | ' ' => 3,
        'A'..='Z' => 6,
        _ if c.is_ascii() => 10,
        _ => 15,
    };
    text.chars().map(cost).sum::<usize>() / 12 + 1
}

pub fn cost(lines: &[String]) -> usize {
    lines.iter().map(|line| estimate(line) + 1).sum()
}

/// As many of the first lines as fit.
pub fn first_within(tokens: usize, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut spent = 0;
    let fits = |line: &String| {
        spent += estimate(line) + 1;
        spent <= tokens
    };
    lines.into_iter().take_while(fits).collect()
}

/// A heading and the lines under it that fit, or nothing if none does.
pub fn section(tokens: usize, heading: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let lines = first_within(tokens, std::iter::once(heading.to_string()).chain(lines));
    if lines.len() > 1 { lines } else { Vec::new() }
}
