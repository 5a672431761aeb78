//! Turns what a delimited file cannot hold into text: lists and structs as JSON, bytes as hex.

use polars::prelude::{AnyValue, DataType, IntoSeries, Series, StringChunked, TimeUnit};
use serde_json::Value;

pub fn flattened(series: Series) -> Series {
    let dtype = series.dtype();
    let is_flat = !(dtype.is_nested()
        || matches!(dtype, DataType::Binary | DataType::BinaryOffset | DataType::Duration(_)));
    if is_flat { series } else { as_text(series) }
}

/// Whether it has a date that polars cannot write.
pub fn leaves_calendar(series: &Series) -> bool {
    series.dtype().is_temporal() && series.rechunk().iter().any(|value| beyond_calendar(&value).is_some())
}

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

/// polars would round numbers and shorten lists.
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
        value => printed(&value),
    }
}

/// Its count of ticks, if it is a date or time that polars would panic on. Databases write infinity so.
fn beyond_calendar(value: &AnyValue<'_>) -> Option<i64> {
    const MOST_DAYS: i64 = 95_000_000;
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
    ((ticks / ticks_per_day).unsigned_abs() > MOST_DAYS as u64).then_some(ticks)
}

pub fn ticks_per_day(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Milliseconds => 86_400_000,
        TimeUnit::Microseconds => 86_400_000_000,
        TimeUnit::Nanoseconds => 86_400_000_000_000,
    }
}

fn printed(value: &AnyValue<'_>) -> String {
    beyond_calendar(value).map_or_else(|| value.str_value().into_owned(), |ticks| ticks.to_string())
}

fn json(value: AnyValue<'_>) -> Value {
    match value.into_static() {
        AnyValue::Null => Value::Null,
        AnyValue::Boolean(truth) => truth.into(),
        // By way of its shortest text, or 0.1 would grow to 0.10000000149.
        AnyValue::Float32(number) => number.to_string().parse::<f64>().map_or(Value::Null, Value::from),
        AnyValue::Float64(number) => number.into(),
        AnyValue::List(items) | AnyValue::Array(items, _) => items.rechunk().iter().map(json).collect(),
        AnyValue::StructOwned(parts) => {
            parts.1.iter().map(|field| field.name.to_string()).zip(parts.0.into_iter().map(json)).collect()
        }
        AnyValue::BinaryOwned(bytes) => String::from_utf8(bytes)
            .unwrap_or_else(|error| error.as_bytes().iter().map(|byte| format!("{byte:02x}")).collect())
            .into(),
        other if other.is_primitive_numeric() => other.to_string().parse().unwrap_or(Value::Null),
        other => printed(&other).into(),
    }
}
