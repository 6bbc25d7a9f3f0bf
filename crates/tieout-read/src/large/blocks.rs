//! A large delimited file as blocks of whole records, which can be read side by side.

use std::borrow::Cow;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use tieout_core::SourceError;

use super::Stamp;
use crate::delimited::records::whole_records;
use crate::{ReadOptions, SourceFile};

/// Beyond this, a record is taken for a quote that never closes.
const LONGEST_RECORD: usize = 64 << 20;

/// Text in an encoding whose quotes, separators and line ends can be found without decoding it.
#[derive(Debug)]
pub(super) struct Text {
    pub file: SourceFile,
    pub encoding: &'static Encoding,
    pub size: u64,
    stamp: Stamp,
    /// A file in any other encoding is decoded once and kept.
    decoded: Option<String>,
}

impl Text {
    pub fn open(file: &SourceFile, encoding: &'static Encoding, options: &ReadOptions) -> Result<Text, SourceError> {
        let is_simple = encoding == UTF_8 || encoding.is_single_byte();
        let decoded = if is_simple { None } else { Some(file.text(options)?) };
        let size = decoded.as_ref().map_or(file.size()?, |text| text.len() as u64);
        let encoding = if is_simple { encoding } else { UTF_8 };
        Ok(Text { file: file.clone(), encoding, size, stamp: Stamp::of(file)?, decoded })
    }

    pub fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>, SourceError> {
        let range = range.start.min(self.size)..range.end.min(self.size);
        if let Some(text) = &self.decoded {
            return Ok(text.as_bytes()[range.start as usize..range.end as usize].to_vec());
        }
        self.stamp.check(&self.file)?;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let mut file = self.file.open()?;
        let read = file.seek(SeekFrom::Start(range.start)).and_then(|_| file.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(|error| self.file.unreadable(error))
    }

    /// Also tells whether any bytes did not fit the encoding.
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> (Cow<'a, str>, bool) {
        self.encoding.decode_without_bom_handling(bytes)
    }

    /// About `size` bytes of whole records from `start`. At the end of the file, or in a record that never ends, it
    /// gives what there is, and splitting it finds the fault.
    pub fn block(&self, start: u64, mut size: usize, separator: u8) -> Result<Vec<u8>, SourceError> {
        loop {
            let mut bytes = self.bytes(start..start + size as u64)?;
            if start + size as u64 >= self.size {
                return Ok(bytes);
            }
            match whole_records(&bytes, separator) {
                0 if size < LONGEST_RECORD => size *= 2,
                0 => {
                    return Err(self
                        .file
                        .error("a row never ends")
                        .at(format!("byte {start}"))
                        .fix("Look for a quote that is not closed"));
                }
                length => {
                    bytes.truncate(length);
                    return Ok(bytes);
                }
            }
        }
    }
}
