//! Turns Arrow arrays into core values.

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Date32Type, Float64Type, TimeUnit, TimestampMicrosecondType};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::common::ScalarValue;
use tieout_core::Value;

/// A result that is not a number, such as a quotient by zero, is missing.
pub fn values(array: &ArrayRef) -> Result<Vec<Value>, ArrowError> {
    let number = |number: Option<f64>| Value::from(number.filter(|number| number.is_finite()));
    Ok(match array.data_type() {
        DataType::Boolean => array.as_boolean().iter().map(Value::from).collect(),
        // Parsing the digits rounds once, where a cast would round twice.
        DataType::Decimal128(..) | DataType::Decimal256(..) => {
            printed(array)?.into_iter().map(|digits| number(digits.and_then(|digits| digits.parse().ok()))).collect()
        }
        numeric if numeric.is_numeric() => {
            cast(array, &DataType::Float64)?.as_primitive::<Float64Type>().iter().map(number).collect()
        }
        DataType::Date32 | DataType::Date64 => {
            let days = cast(array, &DataType::Date32)?;
            let days = days.as_primitive::<Date32Type>();
            (0..days.len()).map(|row| days.is_valid(row).then(|| days.value_as_date(row)).flatten().into()).collect()
        }
        DataType::Timestamp(..) => {
            let times = cast(array, &DataType::Timestamp(TimeUnit::Microsecond, None))?;
            let times = times.as_primitive::<TimestampMicrosecondType>();
            let time = |row| times.is_valid(row).then(|| times.value_as_datetime(row)).flatten();
            (0..times.len()).map(|row| time(row).map_or(Value::Null, Value::Time)).collect()
        }
        _ => printed(array)?.into_iter().map(Value::from).collect(),
    })
}

pub fn value(scalar: &ScalarValue) -> Option<Value> {
    values(&scalar.to_array().ok()?).ok()?.pop()
}

fn printed(array: &ArrayRef) -> Result<Vec<Option<String>>, ArrowError> {
    let formatter = ArrayFormatter::try_new(array, &FormatOptions::new())?;
    let nulls = array.logical_nulls();
    let is_present = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
    (0..array.len()).map(|row| is_present(row).then(|| formatter.value(row).try_to_string()).transpose()).collect()
}
