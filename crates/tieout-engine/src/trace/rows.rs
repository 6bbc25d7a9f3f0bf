//! A set of row positions.

use std::ops::Range;

/// One bit a row, so that five million cited cells take under a megabyte.
#[derive(Debug, Clone, Default)]
pub struct RowSet {
    words: Vec<u64>,
}

impl RowSet {
    pub fn len(&self) -> u64 {
        self.words.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|word| *word == 0)
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = u64> + '_ {
        let filled = (0u64..).zip(&self.words).filter(|(_, word)| **word != 0);
        filled
            .flat_map(|(index, word)| (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| index * 64 + bit))
    }

    #[inline]
    pub(super) fn insert(&mut self, rows: Range<u64>) {
        self.make_room(rows.end.div_ceil(64) as usize);
        let mut row = rows.start;
        while row < rows.end {
            let width = (64 - row % 64).min(rows.end - row);
            self.words[(row / 64) as usize] |= (u64::MAX >> (64 - width)) << (row % 64);
            row += width;
        }
    }

    pub(super) fn union(&mut self, other: &RowSet) {
        self.make_room(other.words.len());
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    fn make_room(&mut self, words: usize) {
        if self.words.len() < words {
            self.words.resize(words, 0);
        }
    }
}
