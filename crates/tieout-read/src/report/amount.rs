//! A printed number in base units.

use tieout_core::Unit;

use super::document::Tag;
use super::figure::shifted;

pub struct Amount {
    pub value: f64,
    pub unit: Unit,
    pub scale: f64,
}

impl Amount {
    /// An XBRL tag overrules the unit and scale that were read from the page. The sign stays as printed,
    /// since it goes with the printed label.
    pub fn new(printed: f64, unit: Unit, exponent: i32, tag: Option<&Tag>) -> Amount {
        let (unit, exponent) = match tag {
            Some(tag) if unit != Unit::Percent && tag.exponent >= 0 => {
                let keeps_word = matches!(unit, Unit::Other(_)) && tag.unit == Unit::None;
                (if keeps_word { unit } else { tag.unit.clone() }, tag.exponent)
            }
            Some(tag) if tag.exponent == -2 && tag.unit == Unit::None => (Unit::Percent, 0),
            _ => (unit, exponent),
        };
        match unit {
            Unit::Percent => Amount { value: shifted(printed, -2), unit, scale: 1.0 },
            _ => Amount { value: shifted(printed, exponent), unit, scale: shifted(1.0, exponent) },
        }
    }
}
