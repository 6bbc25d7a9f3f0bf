//! The cells of a Parquet column.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Date32Type, Float64Type, Int64Type, TimeUnit, TimestampMicrosecondType};
use arrow::error::ArrowError;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use chrono::NaiveTime;
use tieout_core::Value;

use crate::large::Raw;

/// The array as one of the few types that [`cells`] reads. Lists and structures become their text.
pub(super) fn plain(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    match array.data_type() {
        DataType::Boolean | DataType::Utf8 | DataType::Int64 => Ok(array.clone()),
        DataType::Dictionary(_, values) => plain(&cast(array, values)?),
        DataType::Date32 | DataType::Date64 => cast(array, &DataType::Date32),
        DataType::Timestamp(..) => cast(array, &DataType::Timestamp(TimeUnit::Microsecond, None)),
        // Widening a short float would turn 0.1 into 0.10000000149.
        DataType::Float32 => cast(&cast(array, &DataType::Utf8)?, &DataType::Float64),
        DataType::UInt64 | DataType::LargeUtf8 | DataType::Utf8View | DataType::Binary => cast(array, &DataType::Utf8),
        other if other.is_numeric() => cast(array, &DataType::Float64),
        _ => {
            let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
            let texts = (0..array.len()).map(|row| formatter.value(row).try_to_string().map(Some));
            Ok(Arc::new(texts.collect::<Result<StringArray, _>>()?))
        }
    }
}

pub(super) fn cells(array: &ArrayRef) -> Box<dyn Iterator<Item = Raw<'_>> + '_> {
    fn stored<'a>(value: Option<impl Into<Value>>) -> Raw<'a> {
        Raw::Stored(value.into())
    }
    match array.data_type() {
        DataType::Boolean => Box::new(array.as_boolean().iter().map(stored)),
        DataType::Float64 => {
            Box::new(array.as_primitive::<Float64Type>().iter().map(|number| stored(number.filter(|n| n.is_finite()))))
        }
        DataType::Int64 => Box::new(array.as_primitive::<Int64Type>().iter().map(|number| match number {
            Some(key) if key.unsigned_abs() >= 1 << 53 => Raw::Text(key.to_string().into()),
            _ => stored(number.map(|number| number as f64)),
        })),
        DataType::Date32 => {
            let days = array.as_primitive::<Date32Type>().iter();
            Box::new(days.map(|days| stored(days.and_then(chrono::NaiveDate::from_epoch_days))))
        }
        DataType::Timestamp(..) => Box::new(array.as_primitive::<TimestampMicrosecondType>().iter().map(|micros| {
            let time = micros.and_then(chrono::DateTime::from_timestamp_micros).map(|time| time.naive_utc());
            stored(time.map(|time| if time.time() == NaiveTime::MIN { time.date().into() } else { Value::Time(time) }))
        })),
        _ => Box::new(array.as_string::<i32>().iter().map(|text| Raw::Text(text.unwrap_or_default().into()))),
    }
}
