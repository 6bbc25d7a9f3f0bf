//! Numbers as people print them. Nothing here allocates, but for a [`Unit`].

use std::io::Write;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tieout_core::Unit;

use super::without_footnote;
use crate::DecimalMark;

/// A printed number in base units: `$(1.2) million` is -1200000 in USD, with a scale of a million.
#[derive(Debug, Clone, PartialEq)]
pub struct Number {
    pub value: f64,
    pub unit: Unit,
    pub scale: f64,
}

/// Reads text that is one number with a decimal point, with any sign, brackets, currency, percent or scale word.
pub fn number(text: &str) -> Option<Number> {
    let text = super::clean(text);
    let numeral = Numeral::parse(&text).filter(|numeral| !matches!(numeral.affix, Affix::Word(_)))?;
    let value = numeral.value(DecimalMark::Point, 0)?;
    Some(Number { value, unit: numeral.affix.unit(), scale: 10f64.powi(numeral.power.into()) })
}

/// The ISO code for a currency's sign, code or name.
pub fn currency(text: &str) -> Option<&'static str> {
    static CODES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        let lines = include_str!("../../data/currencies.txt").lines();
        lines.flat_map(|line| line.split(' ').map(|sign| (sign, &line[..3]))).collect()
    });
    CODES.get(text).copied()
}

/// The power of ten that a word such as `million` or `bn` stands for.
pub fn scale_power(word: &str) -> Option<u8> {
    const WORDS: [(u8, &[&str]); 6] = [
        (3, &["thousand", "thousands", "k", "tsd"]),
        (5, &["lakh", "lakhs"]),
        (6, &["million", "millions", "m", "mm", "mn", "mln", "mil", "mio"]),
        (7, &["crore", "crores"]),
        (9, &["billion", "billions", "b", "bn", "bln", "mrd"]),
        (12, &["trillion", "trillions", "tn", "trn"]),
    ];
    let word = word.trim_end_matches('.');
    WORDS.iter().find(|(_, words)| words.iter().any(|known| known.eq_ignore_ascii_case(word))).map(|(power, _)| *power)
}

/// What is printed beside the digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Affix<'a> {
    None,
    Percent,
    Currency(&'static str),
    /// Perhaps a unit, as in `12 kg`, and perhaps not, as in `12 Angry`.
    Word(&'a str),
}

impl Affix<'_> {
    pub fn unit(self) -> Unit {
        match self {
            Affix::None => Unit::None,
            Affix::Percent => Unit::Percent,
            Affix::Currency(code) => Unit::Currency(code.into()),
            Affix::Word(word) => Unit::Other(word.into()),
        }
    }
}

/// A number whose decimal mark is not settled yet: `1.234` has the same digits either way.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Numeral<'a> {
    negative: bool,
    pub digits: u64,
    /// The power of ten on `digits` with a decimal point, and with a decimal comma. `None` if it cannot be read so.
    pub exponents: [Option<i32>; 2],
    /// From a scale word.
    pub power: u8,
    pub affix: Affix<'a>,
    /// Nothing but digits.
    pub bare: bool,
}

impl<'a> Numeral<'a> {
    #[inline]
    pub fn parse(text: &'a str) -> Option<Numeral<'a>> {
        Numeral::plain(text.as_bytes()).or_else(|| Numeral::decorated(text))
    }

    /// The usual case, `-123.45`, in one pass.
    #[inline]
    pub fn plain(text: &[u8]) -> Option<Numeral<'a>> {
        let negative = *text.first()? == b'-';
        let body = &text[usize::from(negative)..];
        if body.is_empty() || body.len() > 19 {
            return None;
        }
        let (mut digits, mut point) = (0u64, None);
        for (index, &byte) in body.iter().enumerate() {
            match byte {
                b'0'..=b'9' => digits = digits * 10 + u64::from(byte - b'0'),
                b'.' if point.is_none() && index + 1 < body.len() => point = Some(index),
                _ => return None,
            }
        }
        let exponents = point.map_or([Some(0); 2], |whole| {
            let places = body.len() - whole - 1;
            [Some(-(places as i32)), (places == 3 && (1..=3).contains(&whole) && body[0] != b'0').then_some(0)]
        });
        Some(Numeral { negative, digits, exponents, power: 0, affix: Affix::None, bare: !negative && point.is_none() })
    }

    fn decorated(text: &'a str) -> Option<Numeral<'a>> {
        let bytes = text.as_bytes();
        let first_digit = bytes.iter().take(12).position(u8::is_ascii_digit)?;
        let leading_point =
            text[..first_digit].strip_suffix('.').is_some_and(|rest| !rest.ends_with(char::is_alphabetic));
        let start = first_digit - usize::from(leading_point);
        let mut numeral =
            Numeral { negative: false, digits: 0, exponents: [None; 2], power: 0, affix: Affix::None, bare: false };
        let open = numeral.read_prefix(&text[..start])?;
        let text = &text[start..];
        let text = if open && text.ends_with(')') { text } else { without_footnote(text) };
        let rest = numeral.read_digits(text)?;
        numeral.read_suffix(rest, open)?;
        numeral.bare = start == 0 && bytes.iter().all(u8::is_ascii_digit);
        Some(numeral)
    }

    /// Gives whether a bracket is open.
    fn read_prefix(&mut self, prefix: &str) -> Option<bool> {
        let sign = prefix.trim_matches([' ', '(', '+', '\'', '-', '−', '–']);
        if !sign.is_empty() {
            self.affix = if sign == "%" { Affix::Percent } else { Affix::Currency(currency(sign)?) };
        }
        // "USD-100" is more likely a code than an amount.
        if prefix.ends_with('-') && sign.ends_with(|c: char| c.is_ascii_alphabetic()) && !prefix.contains(' ') {
            return None;
        }
        let marks = prefix.matches(['(', '-', '−', '–']).count();
        self.negative = marks > 0;
        (marks <= 1 || prefix.matches('(').count() == 1).then(|| prefix.contains('('))
    }

    /// Takes the digits with their marks and exponent, and gives what follows.
    fn read_digits(&mut self, text: &'a str) -> Option<&'a str> {
        // Each run of digits, as the mark before it and its length.
        let mut runs = [(' ', 0i32); 12];
        let (mut last, mut dropped, mut end) = (0, 0, text.len());
        for (index, c) in text.char_indices() {
            if let Some(digit) = c.to_digit(10) {
                runs[last].1 += 1;
                match self.digits.checked_mul(10).and_then(|tens| tens.checked_add(digit.into())) {
                    Some(digits) if dropped == 0 => self.digits = digits,
                    _ => dropped += 1,
                }
            } else if matches!(c, '.' | ',' | '\'' | '’' | ' ')
                && text[index + c.len_utf8()..].starts_with(|c: char| c.is_ascii_digit())
            {
                last += 1;
                runs.get_mut(last)?.0 = c;
            } else {
                end = index;
                break;
            }
        }
        let (exponent, rest) = read_exponent(&text[end..]);
        let places = |mark| places(&runs[..=last], mark, text.starts_with('0'));
        self.exponents = ['.', ','].map(|mark| places(mark).map(|places| exponent + dropped - places));
        self.exponents.iter().any(Option::is_some).then_some(rest)
    }

    fn read_suffix(&mut self, suffix: &'a str, mut open: bool) -> Option<()> {
        let mut rest = suffix.strip_prefix(",-").or(suffix.strip_prefix(".-")).unwrap_or(suffix);
        while let Some(next) = rest.trim_start().chars().next() {
            let spaced = rest.starts_with(' ');
            rest = rest.trim_start();
            let length =
                if ")%-−".contains(next) { next.len_utf8() } else { rest.find([' ', ')']).unwrap_or(rest.len()) };
            let (word, after) = rest.split_at(length);
            rest = after;
            match word {
                ")" if open => open = false,
                "-" | "−" if !self.negative && rest.is_empty() => self.negative = true,
                "%" | "percent" if self.affix == Affix::None => self.affix = Affix::Percent,
                word => self.read_word(word, spaced, rest)?,
            }
        }
        (!open).then_some(())
    }

    fn read_word(&mut self, word: &'a str, spaced: bool, rest: &str) -> Option<()> {
        let is_money = matches!(self.affix, Affix::Currency(_)) || currency(rest.trim()).is_some();
        // Without a currency, "5 m" may be metres and "5B" a flat.
        let is_scale =
            is_money || word.len() > 2 || word == "bn" || (!spaced && self.exponents[0] < Some(0) && word < "a");
        if let Some(power) = scale_power(word).filter(|_| is_scale && self.power == 0) {
            self.power = power;
        } else if let Some(code) = currency(word).filter(|_| matches!(self.affix, Affix::None | Affix::Currency("USD")))
        {
            self.affix = Affix::Currency(code);
        } else if self.affix == Affix::None && is_unit_word(word, spaced) {
            self.affix = Affix::Word(word);
        } else {
            return None;
        }
        Some(())
    }

    /// The number in base units. `stated` is the power of ten for a figure that prints none of its own.
    #[inline]
    pub fn value(&self, mark: DecimalMark, stated: u8) -> Option<f64> {
        let size = times_ten_to(self.digits, self.exponent(mark, stated)?);
        size.is_finite().then_some(if self.negative && size != 0.0 { -size } else { size })
    }

    #[inline]
    pub fn exponent(&self, mark: DecimalMark, stated: u8) -> Option<i32> {
        let power = match (self.affix, self.power) {
            (Affix::Percent, _) => -2,
            (_, 0) => stated.into(),
            (_, own) => own.into(),
        };
        Some(self.exponents[mark as usize]? + power)
    }
}

fn is_unit_word(word: &str, spaced: bool) -> bool {
    const GLUED: &[&str] = &["kg", "g", "km", "m", "cm", "mm", "mi", "ft", "lb", "lbs", "oz", "ml", "h", "°C", "°F"];
    let is_word = word.len() <= 12 && word.chars().all(|c| c.is_alphabetic() || "/°²³".contains(c));
    let is_name = word.starts_with(char::is_uppercase) && word.chars().skip(1).all(char::is_lowercase);
    GLUED.contains(&word)
        || (spaced && is_word && !is_name && !["am", "pm"].iter().any(|w| w.eq_ignore_ascii_case(word)))
}

fn read_exponent(text: &str) -> (i32, &str) {
    let Some(rest) = text.strip_prefix(['e', 'E']) else { return (0, text) };
    let length =
        rest.bytes().enumerate().take_while(|&(i, b)| b.is_ascii_digit() || (i == 0 && b"+-".contains(&b))).count();
    rest[..length].parse::<i16>().map_or((0, text), |exponent| (exponent.into(), &rest[length..]))
}

/// The decimal places, if the runs of digits are well grouped for this decimal mark.
fn places(runs: &[(char, i32)], mark: char, leading_zero: bool) -> Option<i32> {
    let (whole, places) = match runs {
        [whole @ .., (last, places)] if *last == mark => (whole, *places),
        _ => (runs, 0),
    };
    let [(_, first), middle @ .., (group, last)] = whole else { return Some(places) };
    // Indian grouping has twos before the last three.
    let grouped_in = |size| (1..=size).contains(first) && middle.iter().all(|run| *run == (*group, size));
    (*group != mark && *last == 3 && !leading_zero && (grouped_in(3) || (*group == ',' && grouped_in(2))))
        .then_some(places)
}

/// The nearest float to `digits` times a power of ten.
#[inline]
fn times_ten_to(digits: u64, exponent: i32) -> f64 {
    const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    match POWERS.get(exponent.unsigned_abs() as usize) {
        Some(power) if digits < 1 << 53 && exponent < 0 => digits as f64 / power,
        Some(power) if digits < 1 << 53 => digits as f64 * power,
        _ => through_text(format_args!("{digits}e{exponent}")),
    }
}

fn through_text(text: std::fmt::Arguments) -> f64 {
    let mut buffer = [0u8; 48];
    let mut rest = &mut buffer[..];
    let unused = rest.write_fmt(text).map(|()| rest.len());
    let parse = |unused| std::str::from_utf8(&buffer[..buffer.len() - unused]).ok()?.parse().ok();
    unused.ok().and_then(parse).unwrap_or(f64::NAN)
}

/// A stored number times a power of ten, without the binary noise that multiplying leaves.
pub(crate) fn shifted(number: f64, power: u8) -> f64 {
    let product = number * 10f64.powi(power.into());
    if product.fract() == 0.0 || !product.is_finite() { product } else { through_text(format_args!("{product:.14e}")) }
}
