//! Other forms of the same answer, for the ranker to choose from where the rules may have misjudged what is asked.

use tieout_core::program::Aggregate;
use tieout_lang::rank::Key;

use super::Parser;
use super::wants::Wants;
use crate::reading::{Axis, Reading, Show};

impl Parser<'_> {
    pub fn vary(&mut self, reading: &mut Reading, wants: &Wants) {
        if reading.is_derived() || !matches!(reading.show, Show::Values | Show::Labels | Show::Both | Show::Count) {
            return;
        }
        let is_listed = reading.axis == Axis::Companies && self.members(&reading.companies).len() > 1;
        let (is_measured, is_pooled) =
            (reading.measure.is_some(), reading.axis == Axis::Companies && reading.pool.is_some());
        let is_valued = matches!(reading.show, Show::Values | Show::Both);
        let forms = [
            ("usual", 0.0, true),
            ("names", 3.0, reading.show != Show::Labels && !wants.counts && !is_pooled),
            ("values", 3.0, is_measured && (!is_valued || is_pooled && !wants.pools) && !wants.counts),
            (
                "names and values",
                2.5,
                is_measured && reading.show == Show::Labels
                    || reading.show == Show::Values && !is_listed && wants.ranks,
            ),
            ("count", 3.5, reading.show == Show::Labels && !wants.labels && !wants.ranks),
            ("sum", 3.5, is_listed && is_measured && !is_pooled && !wants.counts && !wants.labels),
        ];
        let options: Vec<_> = forms.iter().filter(|form| form.2).map(|(name, cost, _)| (*name, *cost)).collect();
        let form = options[self.chooser.choose("form", None, &options)].0;
        if form == "usual" {
            return;
        }
        self.chooser.describe([Key::of(reading.shape())]);
        reading.show = match form {
            "names" => Show::Labels,
            "names and values" => Show::Both,
            "count" => Show::Count,
            _ => Show::Values,
        };
        if reading.axis == Axis::Companies {
            reading.pool = (form == "sum").then_some(Aggregate::Sum);
            reading.pool_first = form == "sum" && reading.is_relative();
        }
    }
}
