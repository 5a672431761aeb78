//! AnnData's data frames: a group with one member a column.

use hdf5_pure::{DType, Dataset, File};
use polars::prelude::{BooleanChunked, DataType, IntoSeries, NamedFrom, Series, StringChunked};

use super::dataset::{half_decoder, numbers_in_rows, read_all};
use super::text_attribute;
use crate::table::read::bad;
use crate::util::error::Result;

/// The index's name and values.
pub fn index(file: &File, group: &str) -> Result<(String, Series)> {
    let name = text_attribute(&file.group(group)?.attrs()?, "_index").unwrap_or_else(|| "_index".into());
    let values = member(file, group, &name)?;
    Ok((if name == "_index" { "index".into() } else { name }, values))
}

pub fn column_names(file: &File, group: &str) -> Result<Vec<String>> {
    let attributes = file.group(group)?.attrs()?;
    // An empty list is stored as an array of floats.
    Ok(attributes
        .get("column-order")
        .and_then(|order| order.as_strings())
        .map(<[String]>::to_vec)
        .unwrap_or_default())
}

pub fn column(file: &File, group: &str, name: &str, rows: usize) -> Result<Series> {
    Some(member(file, group, name)?)
        .filter(|series| series.len() == rows)
        .ok_or_else(|| bad("it does not have one value a row"))
}

fn member(file: &File, group: &str, name: &str) -> Result<Series> {
    let path = format!("{group}/{name}");
    let part = |part: &str| file.dataset(&format!("{path}/{part}"));
    if let Ok(dataset) = file.dataset(&path) {
        return match file.dataset(&format!("{group}/__categories/{name}")) {
            Ok(categories) => categorical(&dataset, &values(&categories)?),
            Err(_) => values(&dataset),
        };
    }
    if let Ok(codes) = part("codes") {
        return categorical(&codes, &member(file, &path, "categories")?);
    }
    let (values, masked) = (values(&part("values")?)?, values(&part("mask")?)?);
    Ok(Series::full_null("".into(), values.len(), values.dtype()).zip_with(masked.bool()?, &values)?)
}

fn categorical(codes: &Dataset, categories: &Series) -> Result<Series> {
    let categories = categories.cast(&DataType::String)?;
    let names: Vec<Option<&str>> = categories.str()?.iter().collect();
    let name_of = |code: i64| *names.get(usize::try_from(code).ok()?)?;
    let text: StringChunked = read_all(codes, Dataset::read_i64)?.into_iter().map(name_of).collect();
    Ok(text.into_series().cast(&DataType::from_categories(polars::prelude::Categories::global()))?)
}

fn values(dataset: &Dataset) -> Result<Series> {
    Ok(match dataset.dtype()? {
        DType::String | DType::VariableLengthString => {
            Series::new("".into(), read_all(dataset, Dataset::read_string)?)
        }
        // h5py stores booleans as an enum of one byte.
        DType::Enum(names) if names.len() == 2 => read_all(dataset, Dataset::read_raw)?
            .into_iter()
            .map(|byte| Some(byte != 0))
            .collect::<BooleanChunked>()
            .into_series(),
        DType::I8 | DType::I16 | DType::I32 | DType::I64 | DType::U8 | DType::U16 | DType::U32 => {
            Series::new("".into(), read_all(dataset, Dataset::read_i64)?)
        }
        DType::U64 => Series::new("".into(), read_all(dataset, Dataset::read_u64)?),
        DType::F32 => Series::new("".into(), read_all(dataset, Dataset::read_f32)?),
        _ => {
            let numbers = Series::new("".into(), read_all(dataset, |all| numbers_in_rows(all, 0, u64::MAX))?);
            if half_decoder(dataset)?.is_some() { numbers.cast(&DataType::Float32)? } else { numbers }
        }
    })
}
