//! Formats polars values as text without loss. Lists and structs become JSON, pictures become data: URIs, and
//! other bytes that are not UTF-8 become hex.

use polars::prelude::{AnyValue, DataType, IntoSeries, Series, StringChunked, TimeUnit};
use serde_json::Value;

use crate::table::pictures;

/// Converts a series to text if a CSV file cannot hold its type, and returns any other series unchanged.
pub fn flattened(series: Series) -> Series {
    let dtype = series.dtype();
    let is_flat = !(dtype.is_nested()
        || matches!(dtype, DataType::Binary | DataType::BinaryOffset | DataType::Duration(_)));
    if is_flat { series } else { as_text(series) }
}

/// Whether the series has a date or time that is too far out of range for polars to write.
pub fn has_out_of_range_date(series: &Series) -> bool {
    series.dtype().is_temporal() && series.rechunk().iter().any(|value| out_of_range_ticks(&value).is_some())
}

/// Converts every value to text. Nulls stay null.
pub fn as_text(series: Series) -> Series {
    let text = |value| match json(value) {
        Value::Null => None,
        Value::String(text) => Some(text),
        nested => Some(nested.to_string()),
    };
    series
        .rechunk()
        .iter()
        .map(text)
        .collect::<StringChunked>()
        .with_name(series.name().clone())
        .into_series()
}

/// The full text of a value. polars' own formatting would round numbers and shorten lists.
pub fn text(value: AnyValue<'_>) -> String {
    let without_point = |number: String| number.strip_suffix(".0").map(str::to_owned).unwrap_or(number);
    match value {
        AnyValue::Null => String::new(),
        AnyValue::Float32(number) => without_point(format!("{number:?}")),
        AnyValue::Float64(number) => without_point(format!("{number:?}")),
        AnyValue::List(_) | AnyValue::Array(..) | AnyValue::Struct(..) | AnyValue::StructOwned(_) => {
            json(value).to_string()
        }
        AnyValue::Binary(_) | AnyValue::BinaryOwned(_) => json(value).as_str().unwrap_or_default().to_owned(),
        value => scalar_text(&value),
    }
}

/// The raw tick count of a date or time that polars would panic on when formatting it. Databases write an infinite
/// date as such a value.
fn out_of_range_ticks(value: &AnyValue<'_>) -> Option<i64> {
    const MAX_DAYS: i64 = 95_000_000;
    let (ticks, ticks_per_day) = match *value {
        AnyValue::Date(days) => (days.into(), 1),
        AnyValue::Datetime(ticks, unit, _) | AnyValue::DatetimeOwned(ticks, unit, _) => {
            (ticks, ticks_per_day(unit))
        }
        AnyValue::Time(ticks) => {
            return Some(ticks).filter(|ticks| !(0..ticks_per_day(TimeUnit::Nanoseconds)).contains(ticks));
        }
        _ => return None,
    };
    ((ticks / ticks_per_day).unsigned_abs() > MAX_DAYS as u64).then_some(ticks)
}

pub fn ticks_per_day(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Milliseconds => 86_400_000,
        TimeUnit::Microseconds => 86_400_000_000,
        TimeUnit::Nanoseconds => 86_400_000_000_000,
    }
}

/// polars' formatting of a value, or the tick count of a date that polars cannot format.
fn scalar_text(value: &AnyValue<'_>) -> String {
    out_of_range_ticks(value).map_or_else(|| value.str_value().into_owned(), |ticks| ticks.to_string())
}

fn json(value: AnyValue<'_>) -> Value {
    match value.into_static() {
        AnyValue::Null => Value::Null,
        AnyValue::Boolean(boolean) => boolean.into(),
        // Widening an f32 directly would turn 0.1 into 0.10000000149, so it goes through its shortest text.
        AnyValue::Float32(number) => number.to_string().parse::<f64>().map_or(Value::Null, Value::from),
        AnyValue::Float64(number) => number.into(),
        AnyValue::List(items) | AnyValue::Array(items, _) => items.rechunk().iter().map(json).collect(),
        AnyValue::StructOwned(parts) => {
            let (values, fields) = *parts;
            fields.iter().map(|field| field.name.to_string()).zip(values.into_iter().map(json)).collect()
        }
        AnyValue::BinaryOwned(bytes) => String::from_utf8(bytes)
            .unwrap_or_else(|error| {
                let bytes = error.as_bytes();
                pictures::data_uri(bytes)
                    .unwrap_or_else(|| bytes.iter().map(|byte| format!("{byte:02x}")).collect())
            })
            .into(),
        other if other.is_primitive_numeric() => other.to_string().parse().unwrap_or(Value::Null),
        other => scalar_text(&other).into(),
    }
}
