//! The step that imputes missing values, scales and weights each column, and makes the data a dense matrix.
//!
//! These are one step so that the table is copied in a single pass, and so that values stay f64 until they have
//! been centred and scaled.

mod dense;
mod method;
mod params;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use self::method::ScalingMethod;
pub use self::params::ScalingParams;
use super::{FitContext, Step, StepData, TransformContext};
use crate::features::feature_column::{FeatureColumn, FeatureValues};
use crate::features::{Feature, Scale};
use crate::linalg::{Matrix, RowMap};
use crate::table::Table;
use crate::umap::MetricInput;
use crate::util::error::{Error, Result};
use crate::util::progress::Stage;
use crate::util::text::format_number;

/// A column that lies this many times its range from zero would lose three of f32's seven digits.
const LARGE_OFFSET: f64 = 1000.0;

/// The one step that every recipe has.
#[derive(Debug, PartialEq)]
pub struct Scaler {
    /// The origin and the fitted scaling of each column.
    pub features: Vec<Feature>,
}

impl Step for Scaler {
    fn fit(data: &StepData, context: &FitContext<'_>, notes: &mut Vec<String>) -> Result<Option<Self>> {
        let FitContext { table, config, metric_input, .. } = *context;
        let columns = data.columns()?;
        let methods = method::choose(table, config, metric_input);
        // The overview of all columns goes before any other note.
        notes.splice(0..0, method::describe(table, config, &methods));

        let columns_done = AtomicUsize::new(0);
        let fit_with_progress = |column: &FeatureColumn| {
            let done = columns_done.fetch_add(1, Ordering::Relaxed);
            context.monitor.progress(Stage::Features, 0.5 * done as f32 / columns.len() as f32)?;
            fit_column(column, methods[&column.table_column], context)
        };
        let mut params = columns.par_iter().map(fit_with_progress).collect::<Result<Vec<_>>>()?;
        share_factors(columns, &methods, &mut params);
        for (column, params) in columns.iter().zip(&mut params) {
            params.factor *= config.columns[column.table_column].weight;
            // A column's extent is that of the whole table, so it says nothing sure about a part.
            if *context.scaled_on == RowMap::All {
                check_extent_fits_f32(table, column, params)?;
            }
        }
        if metric_input == MetricInput::Angles && matches!(config.scale, Scale::Auto | Scale::None) {
            notes.extend(convert_degrees(table, columns, &mut params)?);
        }

        let features =
            columns.iter().zip(params).map(|(column, params)| describe_feature(table, column, params));
        Ok(Some(Self { features: features.collect() }))
    }

    fn transform(&self, data: StepData, context: &TransformContext<'_>) -> Result<StepData> {
        let params: Vec<ScalingParams> = self.features.iter().map(|feature| feature.scaling).collect();
        let matrix = dense::scaled_matrix(data.columns()?, &params, context)?;
        if !context.is_fitting {
            self.check_finite(&matrix, context.rows)?;
        }
        Ok(StepData::Dense(matrix))
    }
}

impl Scaler {
    /// Fails, naming the column and the table row, if a scaled value has overflowed f32.
    fn check_finite(&self, matrix: &Matrix, rows: &RowMap) -> Result<()> {
        if matrix.largest_magnitude().is_finite() {
            return Ok(());
        }
        let index = matrix.values().iter().take_while(|value| value.is_finite()).count();
        let name = &self.features[index % matrix.columns()].column;
        let row = rows.table_row(index / matrix.columns()) + 1;
        Err(Error::Data(format!("\"{name}\" has a value too large for 32-bit floats, in row {row}")))
    }
}

/// Fits one column on its own. A column of a group is standardised here, and `share_factors` finishes it.
fn fit_column(
    column: &FeatureColumn,
    method: ScalingMethod,
    context: &FitContext<'_>,
) -> Result<ScalingParams> {
    let scale = match method {
        ScalingMethod::OneHot => return Ok(ScalingParams::IDENTITY),
        ScalingMethod::SharedFactor { .. } => Scale::Standard,
        ScalingMethod::PerColumn(scale) => scale,
    };
    if context.metric_input == MetricInput::Distances {
        return Ok(ScalingParams { fill: MetricInput::NO_DISTANCE.into(), ..ScalingParams::IDENTITY });
    }
    let extent = column.extent;
    // An unscaled column with no missing value needs its median only for new rows, and a sample's will do.
    let mut values = if scale == Scale::None && extent.missing == 0 {
        column.sample(context.scaled_on, context.table.rows)?
    } else {
        context.scaled_on.select(column.read(0..context.table.rows)?)
    };
    values.retain(|value| value.is_finite());
    let mut params = ScalingParams::fit(scale, values);

    // If the metric sees only differences, a large offset can be removed before the cast to f32 loses digits.
    let has_large_offset = extent.min.is_finite() && extent.min.abs() > LARGE_OFFSET * extent.range();
    if scale == Scale::None
        && context.metric_input == MetricInput::Differences
        && !column.is_f32()
        && has_large_offset
    {
        params.centre = extent.min;
    }
    Ok(params)
}

/// Gives the standardised columns of each group one factor, with which the mean variance of those that are not
/// constant is 1.
fn share_factors(
    columns: &[FeatureColumn],
    methods: &BTreeMap<usize, ScalingMethod>,
    params: &mut [ScalingParams],
) {
    let mut variances: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
    for (column, params) in columns.iter().zip(params.iter()) {
        if let ScalingMethod::SharedFactor { group } = methods[&column.table_column]
            && params.factor > 0.0
        {
            variances.entry(group).or_default().push(params.factor.powi(-2));
        }
    }
    let factors: BTreeMap<usize, f64> = variances
        .into_iter()
        .map(|(group, variances)| (group, (variances.len() as f64 / variances.iter().sum::<f64>()).sqrt()))
        .collect();
    for (column, params) in columns.iter().zip(params) {
        if let ScalingMethod::SharedFactor { group } = methods[&column.table_column] {
            params.factor = factors.get(&group).copied().unwrap_or(0.0);
        }
    }
}

fn check_extent_fits_f32(table: &Table, column: &FeatureColumn, params: &ScalingParams) -> Result<()> {
    if params.apply(column.extent.min).is_finite() && params.apply(column.extent.max).is_finite() {
        return Ok(());
    }
    let name = &table.columns[column.table_column].name;
    Err(Error::Data(format!("\"{name}\" has values too large for 32-bit floats; scale it")))
}

/// For the haversine metric, converts an unscaled latitude and longitude to radians if they are too large to be
/// radians already. Returns a note if it did.
fn convert_degrees(
    table: &Table,
    columns: &[FeatureColumn],
    params: &mut [ScalingParams],
) -> Result<Option<String>> {
    let [latitude, longitude] = columns else { return Ok(None) };
    let magnitude = |column: &FeatureColumn| column.extent.max.max(-column.extent.min);
    let is_scaled = params.iter().any(|params| params.factor != 1.0);
    if is_scaled || magnitude(latitude).max(magnitude(longitude)) <= std::f64::consts::TAU {
        return Ok(None);
    }
    let latitude_name = &table.columns[latitude.table_column].name;
    let longitude_name = &table.columns[longitude.table_column].name;
    if magnitude(latitude) > 90.0 {
        return Err(Error::Data(format!(
            "\"{latitude_name}\" reaches {}, so it is no latitude; the haversine metric takes that first",
            format_number(magnitude(latitude))
        )));
    }
    for params in params {
        params.factor = 1f64.to_radians();
    }
    Ok(Some(format!("Taken as latitude and longitude in degrees: {latitude_name}, {longitude_name}.")))
}

fn describe_feature(table: &Table, column: &FeatureColumn, scaling: ScalingParams) -> Feature {
    let source = &table.columns[column.table_column];
    let mut feature = Feature {
        column: source.name.clone(),
        component: None,
        component_name: None,
        category: None,
        ticks_per_day: None,
        scaling,
    };
    match &column.values {
        FeatureValues::Component(_, component) if !source.is_in_bare_matrix() => {
            feature.component = Some(*component);
            feature.component_name = source.component_names.get(*component).cloned();
        }
        FeatureValues::OneHot { categories, code, .. } => {
            feature.category = Some(categories.names.get(*code as usize).cloned().unwrap_or_default());
        }
        _ => feature.ticks_per_day = source.ticks_per_day(),
    }
    feature
}
