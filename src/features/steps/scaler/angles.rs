//! Brings a latitude and a longitude to radians, for the haversine metric.

use super::ScalingParams;
use crate::features::AngleUnit;
use crate::features::feature_column::FeatureColumn;
use crate::table::Table;
use crate::util::error::{Error, Result};
use crate::util::text::format_number;

/// Converts two unscaled columns to radians if they are in degrees, and returns a note that says which unit was
/// taken. Fails if neither `unit`, nor their names, nor their values show the unit: small angles may be radians, or
/// degrees near the equator.
pub fn convert_to_radians(
    table: &Table,
    columns: &[FeatureColumn],
    unit: Option<AngleUnit>,
    params: &mut [ScalingParams],
) -> Result<Option<String>> {
    let [latitude, longitude] = columns else { return Ok(None) };
    if params.iter().any(|params| params.factor != 1.0) {
        return Ok(None);
    }
    let [latitude_name, longitude_name] =
        [latitude, longitude].map(|column| &table.columns[column.table_column].name);
    let names = format!("{latitude_name} {longitude_name}").to_lowercase();
    let has_word = |stems: &[&str]| {
        names
            .split(|letter: char| !letter.is_alphabetic())
            .any(|word| stems.iter().any(|stem| word.ends_with(stem)))
    };
    let magnitude = |column: &FeatureColumn| column.extent.max.max(-column.extent.min);
    let is_too_large_for_radians = magnitude(latitude).max(magnitude(longitude)) > std::f64::consts::TAU;
    let unit = match unit {
        Some(unit) => unit,
        None if is_too_large_for_radians
            || has_word(&["deg", "degree", "degrees"])
            || names.contains('°') =>
        {
            AngleUnit::Degrees
        }
        None if has_word(&["rad", "radian", "radians"]) => AngleUnit::Radians,
        None => {
            return Err(Error::Data(format!(
                "\"{latitude_name}\" and \"{longitude_name}\" could be in degrees or in radians; choose with --angle-unit, or in the Data tab"
            )));
        }
    };
    if unit == AngleUnit::Degrees {
        if magnitude(latitude) > 90.0 {
            return Err(Error::Data(format!(
                "\"{latitude_name}\" reaches {}, so it is no latitude; the haversine metric takes that first",
                format_number(magnitude(latitude))
            )));
        }
        for params in params {
            params.factor = 1f64.to_radians();
        }
    }
    Ok(Some(format!("Taken as latitude and longitude in {unit}: {latitude_name}, {longitude_name}.")))
}
