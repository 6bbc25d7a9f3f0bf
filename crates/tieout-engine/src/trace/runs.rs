//! A list of row positions in about a byte each, and far less where they are consecutive.

use std::ops::Range;

/// Each run is its distance from the end of the one before, and its length unless that is 1, as variable-length
/// integers. Positions must be below 2^61.
#[derive(Debug, Default)]
pub struct Runs {
    bytes: Vec<u8>,
    written_to: u64,
    /// The last run, which may still grow.
    open: Range<u64>,
}

impl Runs {
    #[inline]
    pub fn push(&mut self, position: u64) {
        if self.open.end != position {
            self.close();
            self.open.start = position;
        }
        self.open.end = position + 1;
    }

    #[inline]
    fn close(&mut self) {
        let (gap, length) = (self.open.start as i64 - self.written_to as i64, self.open.end - self.open.start);
        if length > 0 {
            self.write((((gap << 1) ^ (gap >> 63)) as u64) << 1 | u64::from(length > 1));
            if length > 1 {
                self.write(length);
            }
            self.written_to = self.open.end;
        }
    }

    #[inline]
    fn write(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        let (mut bytes, mut end) = (self.bytes.iter(), 0u64);
        let mut read = move || {
            let (mut number, mut shift) = (0u64, 0);
            loop {
                let byte = *bytes.next()?;
                (number, shift) = (number | u64::from(byte & 0x7f) << shift, shift + 7);
                if byte < 0x80 {
                    return Some(number);
                }
            }
        };
        let closed = std::iter::from_fn(move || {
            let head = read()?;
            let start = end.wrapping_add_signed((head >> 2) as i64 ^ -((head >> 1 & 1) as i64));
            end = start + if head & 1 == 1 { read()? } else { 1 };
            Some(start..end)
        });
        closed.chain(Some(self.open.clone()).filter(|open| !open.is_empty()))
    }

    pub fn allocated(&self) -> usize {
        self.bytes.capacity()
    }
}
