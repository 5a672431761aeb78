//! What a metric asks of the features.

use super::feature_column::FeatureColumn;
use super::scaling::Transform;
use crate::linalg::RowMap;
use crate::table::Table;
use crate::util::error::{Error, Result};
use crate::util::text::{counted, grouped, short};

/// Puts the latitude first, if the names tell.
pub fn order_angles(table: &Table, lanes: &mut [FeatureColumn]) {
    let is_named = |lane: &FeatureColumn, stems: &[&str]| {
        let name = table.columns[lane.column].name.to_lowercase();
        stems.iter().any(|stem| name.contains(stem))
    };
    let is_longitude = |lane: &FeatureColumn| is_named(lane, &["lon", "lng"]);
    if let [first, second] = lanes
        && !is_longitude(second)
        && (is_longitude(first) || (is_named(second, &["lat"]) && !is_named(first, &["lat"])))
    {
        std::mem::swap(first, second);
    }
}

/// Converts angles that can only be degrees, and returns a note if it did.
pub fn take_degrees(
    table: &Table,
    lanes: &[FeatureColumn],
    transforms: &mut [Transform],
) -> Result<Option<String>> {
    let reach = |lane: &FeatureColumn| lane.extent.max.max(-lane.extent.min);
    let [latitude, longitude] = lanes else { return Ok(None) };
    if transforms.iter().any(|transform| transform.factor != 1.0)
        || reach(latitude).max(reach(longitude)) <= std::f64::consts::TAU
    {
        return Ok(None);
    }
    let [first, second] = [latitude, longitude].map(|lane| &table.columns[lane.column].name);
    if reach(latitude) > 90.0 {
        return Err(Error::Data(format!(
            "\"{first}\" reaches {}, so it is no latitude; the haversine metric takes that first",
            short(reach(latitude))
        )));
    }
    transforms.iter_mut().for_each(|transform| transform.factor = 1f64.to_radians());
    Ok(Some(format!("Taken as latitude and longitude in degrees: {first}, {second}.")))
}

/// Keeps the columns of the rows that are embedded.
pub fn distances_among(
    table: &Table,
    lanes: Vec<FeatureColumn>,
    rows: &RowMap,
) -> Result<Vec<FeatureColumn>> {
    if lanes.len() != table.rows {
        return Err(Error::Data(format!(
            "the precomputed metric needs a square matrix of distances, and {} has {} and {} features",
            table.name,
            counted(table.rows, "row"),
            grouped(lanes.len())
        )));
    }
    Ok(lanes
        .into_iter()
        .enumerate()
        .filter(|(row, _)| rows.matrix_row(*row).is_some())
        .map(|(_, lane)| lane)
        .collect())
}
