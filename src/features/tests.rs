//! Tests of fitting recipes on small tables, and of applying them to new rows.

use super::*;
use crate::table::write::numpy::write_array;
use crate::table::{ColumnKind, Role};
use crate::testing::{csv_of, measurement, open_bytes, open_text};
use crate::util::progress::Warnings;

/// Fits a recipe on CSV `text`, with the guessed configuration as `change` leaves it.
fn fit_with(text: &str, change: impl FnOnce(&mut RecipeConfig)) -> Result<Features> {
    fit_for_metric(text, MetricInput::Differences, change)
}

fn fit_for_metric(
    text: &str,
    metric_input: MetricInput,
    change: impl FnOnce(&mut RecipeConfig),
) -> Result<Features> {
    let table = open_text(text);
    let mut config = RecipeConfig::guessed(&table);
    change(&mut config);
    Features::new(&table, &config, metric_input, &Warnings::default())
}

fn fit(text: &str) -> Features {
    fit_with(text, |_| ()).unwrap()
}

/// Applies the recipe of `fitted` to CSV `text`.
fn transform(fitted: &Features, text: &str, policy: MissingPolicy) -> Result<Features> {
    fitted.recipe.transform(&open_text(text), policy, &Warnings::default())
}

fn use_every_column(config: &mut RecipeConfig) {
    for column in &mut config.columns {
        column.role = Role::Feature;
    }
}

#[track_caller]
fn assert_column(features: &Features, column: usize, expected: &[f32]) {
    let found: Vec<f32> = features.matrix.column(column).collect();
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?}");
}

#[track_caller]
fn assert_noted(features: &Features, words: &str) {
    assert!(
        features.notes.iter().any(|note| note.contains(words)),
        "{words:?} is not in {:?}",
        features.notes
    );
}

#[track_caller]
fn assert_fails_with<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{words:?} is not in {message:?}");
}

/// CSV with the ten columns `{stem}0` to `{stem}9`. Each holds 7, 0, 3 and 200, times `factor` of its index.
fn numbered_columns(stem: &str, factor: impl Fn(usize) -> usize) -> String {
    let line = |cell: &dyn Fn(usize) -> String| (0..10).map(cell).collect::<Vec<_>>().join(",") + "\n";
    let mut text = line(&|column| format!("{stem}{column}"));
    for value in [7, 0, 3, 200] {
        text += &line(&|column| (value * factor(column)).to_string());
    }
    text
}

/// A bare f32 matrix of six values.
fn bare_matrix(columns: usize) -> Table {
    let mut bytes = Vec::new();
    write_array(&mut bytes, &[6 / columns, columns], [1.5f32, 2.5, 3.5, 4.5, 0.5, 6.5]).unwrap();
    open_bytes(&bytes, &Default::default()).unwrap()
}

fn fit_table(table: &Table) -> Features {
    Features::new(table, &RecipeConfig::guessed(table), MetricInput::Differences, &Warnings::default())
        .unwrap()
}

#[test]
fn each_scaling_gives_its_textbook_values() {
    let text = "a,b\n0,0\n3,3\n1,1\n15,15\n7,7\n";
    let cases = [
        (Scale::None, [0.0, 3.0, 1.0, 15.0, 7.0]),
        (Scale::Standard, [-0.95321, -0.40328, -0.76990, 1.79643, 0.32996]),
        (Scale::Robust, [-0.5, 0.0, -0.33333, 2.0, 0.66667]),
        (Scale::MinMax, [0.0, 0.2, 0.06667, 1.0, 0.46667]),
        (Scale::Log, [-2.0, 0.0, -1.0, 2.0, 1.0].map(|steps: f32| steps / 2f32.sqrt())),
    ];
    for (scale, expected) in cases {
        let whole_table = fit_with(text, |config| config.scale = scale).unwrap();
        assert_column(&whole_table, 1, &expected);
        let one_column = fit_with(text, |config| {
            config.columns[1].scale = scale;
            config.columns[1].weight = 2.0;
        });
        assert_column(&one_column.unwrap(), 1, &expected.map(|value| 2.0 * value));
    }
}

#[test]
fn mixed_units_are_standardised_and_pixels_are_not() {
    assert_column(&fit(&numbered_columns("pixel", |_| 1)), 3, &[7.0, 0.0, 3.0, 200.0]);
    assert_column(&fit(&numbered_columns("PC", |column| 1 << column)), 3, &[56.0, 0.0, 24.0, 1600.0]);
    let mixed = fit(&numbered_columns("x", |column| 1 << column));
    assert_eq!(mixed.matrix.row(0)[0], mixed.matrix.row(0)[9]);
    assert_noted(&mixed, "Standardised: x0, x1");
}

#[test]
fn pixels_beside_another_column_share_one_factor() {
    let text = numbered_columns("pixel", |column| if column == 9 { 1000 } else { 1 + column % 2 });
    let features = fit(&text.replace("pixel9", "price"));
    assert_noted(&features, "one shared factor");
    let row = features.matrix.row(3);
    assert!((row[1] / row[0] - 2.0).abs() < 1e-5);
    assert!(features.matrix.largest_magnitude() < 3.0);
}

#[test]
fn an_f32_matrix_that_needs_no_scaling_is_shared_with_the_table() {
    let table = bare_matrix(2);
    let fitted = fit_table(&table);
    let applied = fitted.recipe.transform(&table, MissingPolicy::Impute, &Warnings::default()).unwrap();
    assert!(Arc::ptr_eq(&fitted.matrix, &applied.matrix));
}

#[test]
fn missing_values_are_imputed_dropped_or_refused() {
    let text = "a,b\n1,5\nNA,6\n2,inf\n9,8\n4,1\n";
    let imputed = fit_with(text, |config| config.scale = Scale::None).unwrap();
    assert_column(&imputed, 0, &[1.0, 3.0, 2.0, 9.0, 4.0]);
    assert_noted(&imputed, "Replaced 2 missing or infinite values by the column's median: a (1), b (1).");

    let dropped = fit_with(text, |config| config.missing = MissingPolicy::Drop).unwrap();
    assert_eq!(dropped.matrix, fit("a,b\n1,5\n9,8\n4,1\n").matrix);
    assert_eq!(dropped.rows.table_row(1), 3);
    assert_noted(&dropped, "Dropped 2 rows");

    let refused = fit_with(text, |config| config.missing = MissingPolicy::Fail);
    assert_fails_with(refused, "\"a\" has 1 missing or infinite value, first in row 2");
}

#[test]
fn a_table_of_mostly_categories_uses_them_but_not_its_label_or_constants() {
    let features = fit("size,shade,class,same,n\nS,red,p,k,1\nL,red,e,k,5\nS,NA,p,k,2\nL,blue,e,k,2\n");
    let categories: Vec<_> =
        features.recipe.features.iter().map(|feature| feature.category.as_deref()).collect();
    assert_eq!(categories, [Some("L"), Some("S"), Some("blue"), Some("red"), Some(""), None]);
    assert_eq!(features.matrix.row(2)[..5], [0.0, 1.0, 0.0, 0.0, 1.0]);
    assert_noted(&features, "One-hot encoded: size, shade.");
    assert_noted(&features, "Not used as features (annotations): class.");
    assert_noted(&features, "Not used as features (constant): same.");
    assert_noted(&features, "category of its own: shade (1)");
}

#[test]
fn spellings_of_one_category_get_one_feature() {
    let typed = fit("town,size\nOslo,S\noslo.,L\nOslo,L\nBern,S\n");
    assert_eq!(typed.matrix, fit("town,size\nOslo,S\nOslo,L\nOslo,L\nBern,S\n").matrix);
}

#[test]
fn dates_and_columns_of_a_changed_kind_become_features() {
    let text = "day,grade,dose\n2024-03-01,7,low\n2024-03-31,9,2\n2024-03-04,7,high\n2024-03-07,7,4\n";
    let features = fit_with(text, |config| {
        use_every_column(config);
        config.scale = Scale::MinMax;
        config.columns[1].kind = ColumnKind::Category;
        config.columns[2].kind = ColumnKind::Number;
    })
    .unwrap();
    assert_column(&features, 0, &[0.0, 1.0, 0.1, 0.2]);
    assert_column(&features, 2, &[0.0, 1.0, 0.0, 0.0]);
    assert_column(&features, 3, &[0.5, 0.0, 0.5, 1.0]);
}

#[test]
fn large_offsets_are_removed_before_the_cast_only_if_the_metric_ignores_them() {
    let text = "a,b\n1700000000.25,1\n1700000000.5,3\n1700000003,2\n";
    let unscaled = |config: &mut RecipeConfig| config.scale = Scale::None;
    let shifted = fit_for_metric(text, MetricInput::Differences, unscaled).unwrap();
    assert_column(&shifted, 0, &[0.0, 0.25, 2.75]);
    let unshifted = fit_for_metric(text, MetricInput::Directions, unscaled).unwrap();
    assert_column(&unshifted, 0, &[1.7e9; 3]);
    assert_fails_with(fit_with("a,b\n1e300,1\n2,3\n", unscaled), "\"a\" has values too large");
}

#[test]
fn pca_keeps_the_distances_of_data_in_a_plane() {
    let mut text = "a,b,c\n".to_owned();
    for row in 0..30 {
        let (a, b) = (row * row % 17, row % 5);
        text += &format!("{a},{b},{}\n", a + 2 * b);
    }
    let full = fit(&text);
    let reduced = fit_with(&text, |config| config.pca = Some(2)).unwrap();
    let distance_to_first = |matrix: &Matrix, row: usize| {
        matrix.row(0).iter().zip(matrix.row(row)).map(|(a, b)| (a - b).powi(2)).sum::<f32>()
    };
    assert_eq!(reduced.matrix.columns(), 2);
    for row in 1..30 {
        let difference = distance_to_first(&full.matrix, row) - distance_to_first(&reduced.matrix, row);
        assert!(difference.abs() < 1e-3, "row {row}: {difference}");
    }
    assert_noted(&reduced, "PCA reduced 3 features to 2.");
}

#[test]
fn settings_resolve_to_the_configuration_they_came_from_and_name_an_absent_column() {
    let table = open_text("a,b,c\n1,5,2\n9,8,2\n4,1,7\n");
    let mut config = RecipeConfig { pca: Some(2), ..RecipeConfig::guessed(&table) };
    config.columns[1] =
        ColumnConfig { kind: ColumnKind::Category, role: Role::Label, scale: Scale::Log, weight: 0.5 };
    assert_eq!(config.to_settings(&table).resolve(&table).unwrap(), config);

    let flags = RecipeSettings {
        only: Some(vec!["a".into(), "b".into()]),
        exclude: vec!["a".into()],
        ..RecipeSettings::default()
    };
    assert_eq!(flags.resolve(&table).unwrap().features().collect::<Vec<_>>(), [1]);
    assert_fails_with(
        config.to_settings(&table).resolve(&open_text("a,b\n1,2\n3,1\n")),
        "no column named \"c\"",
    );
}

/// A number with a missing value, two categories and a date.
const MIXED_TABLE: &str = "size,city,grade,day\n1.5,Oslo,1,2024-01-01\n2.5,Rome,2,2024-01-03\n,Oslo,1,2024-01-09\n7.5,Rome,2,2024-01-20\n";

fn fit_mixed_table(pca: Option<usize>) -> Features {
    fit_with(MIXED_TABLE, |config| {
        use_every_column(config);
        config.columns[2].kind = ColumnKind::Category;
        config.pca = pca;
    })
    .unwrap()
}

#[test]
fn a_recipe_finds_its_columns_by_name_however_the_next_file_is_read() {
    for fitted in [None, Some(3)].map(fit_mixed_table) {
        assert_eq!(transform(&fitted, MIXED_TABLE, MissingPolicy::Impute).unwrap().matrix, fitted.matrix);
        // In this file the city is read as text, the grade as a float and the day as a timestamp.
        let text =
            "day,extra,grade,city,size\n2024-01-09 00:00:00,x,1.0,Oslo,\n2024-01-09 12:00:00,y,1.5,Bern,3\n";
        let new = transform(&fitted, text, MissingPolicy::Impute).unwrap();
        assert_eq!(new.matrix.row(0), fitted.matrix.row(2));
        let notes = &new.notes;
        assert!(
            notes[0].contains("city has a value that the map has not seen in 1 row: \"Bern\""),
            "{notes:?}"
        );
        assert!(notes[2].contains("Filled 1 missing"), "{notes:?}");
    }
}

#[test]
fn an_unseen_category_is_zero_in_every_one_hot_column() {
    let text = "size,city,grade,day\n1,Bern,1,2024-01-01\n";
    let new = transform(&fit_mixed_table(None), text, MissingPolicy::Impute).unwrap();
    assert_eq!(new.matrix.row(0)[1..5], [0.0, 0.0, 1.0, 0.0]);
}

#[test]
fn new_rows_with_missing_values_can_be_dropped_or_refused() {
    let fitted = fit_mixed_table(None);
    let dropped = transform(&fitted, MIXED_TABLE, MissingPolicy::Drop).unwrap();
    assert_eq!(dropped.rows, RowMap::Only([0, 1, 3].into()));
    assert_fails_with(transform(&fitted, MIXED_TABLE, MissingPolicy::Fail), "first in row 3");
}

#[test]
fn new_rows_that_do_not_fit_the_recipe_are_refused_with_the_reason() {
    let fitted = fit_mixed_table(None);
    for (text, reason) in [
        ("size,grade\n1,1\n", "lacks 2 columns that the map was made from: \"city\", \"day\""),
        ("size,city,grade,day\nbig,Oslo,1,2024-01-01\n", "\"size\" holds text"),
        ("size,city,grade,day\n1,Oslo,1,17\n", "\"day\" does not hold dates"),
    ] {
        assert_fails_with(transform(&fitted, text, MissingPolicy::Impute), reason);
    }
    let unclipped = fit_with(MIXED_TABLE, |config| config.scale = Scale::Standard).unwrap();
    let huge = transform(&unclipped, &MIXED_TABLE.replace("1.5", "1e300"), MissingPolicy::Impute);
    assert_fails_with(huge, "too large for 32-bit floats, in row 1");
}

#[test]
fn a_bare_matrix_is_matched_by_position_on_either_side() {
    let text = "name,x,y\na,1.5,2.5\nb,3.5,4.5\nc,0.5,6.5\n";
    let fitted_on_matrix = fit_table(&bare_matrix(2));
    let named_rows = transform(&fitted_on_matrix, text, MissingPolicy::Impute).unwrap();
    assert_eq!(named_rows.matrix, fitted_on_matrix.matrix);
    for fitted in [fitted_on_matrix, fit(text)] {
        let transform_matrix = |columns| {
            fitted.recipe.transform(&bare_matrix(columns), MissingPolicy::Impute, &Warnings::default())
        };
        assert_eq!(transform_matrix(2).unwrap().matrix, fitted.matrix);
        assert_fails_with(transform_matrix(3), "has 3 columns of numbers, and the map was made from 2");
    }
}

#[test]
fn metrics_of_amounts_get_unscaled_values() {
    let features = fit_for_metric("a,b\n0,2.5\n3.5,0\n", MetricInput::Amounts, |_| ()).unwrap();
    assert_eq!(features.matrix.values(), [0.0, 2.5, 3.5, 0.0]);
}

#[test]
fn haversine_gets_the_latitude_first_and_in_radians() {
    let angles = |text| fit_for_metric(text, MetricInput::Angles, |_| ());
    let radians = [45f32, 180.0, 10.5, -90.5].map(|degrees| f64::from(degrees).to_radians() as f32);
    assert_eq!(angles("lng,lat\n180,45\n-90.5,10.5\n").unwrap().matrix.values(), radians);
    assert_fails_with(angles("p,q\n100.5,3.5\n1.5,-2\n"), "no latitude");
}

#[test]
fn haversine_takes_the_unit_of_small_angles_from_their_names_or_the_settings() {
    let first_angle = |header: &str, unit| {
        let text = format!("{header}\n0.5,3.5\n1.5,-2\n");
        fit_for_metric(&text, MetricInput::Angles, |config| config.angle_unit = unit)
            .map(|features| features.matrix.values()[0])
    };
    assert_fails_with(first_angle("lat,lon", None), "could be in degrees or in radians");
    assert_eq!(first_angle("lat_rad,lon_rad", None).unwrap(), 0.5);
    assert_eq!(first_angle("lat,lon", Some(AngleUnit::Radians)).unwrap(), 0.5);
    assert_eq!(first_angle("lat (deg),lon (deg)", None).unwrap(), 0.5f64.to_radians() as f32);
    assert_eq!(first_angle("lat,lon", Some(AngleUnit::Degrees)).unwrap(), 0.5f64.to_radians() as f32);
}

#[test]
fn precomputed_distances_keep_only_the_columns_of_the_embedded_rows() {
    let text = "p,q,r\n0,1.5,inf\n1.5,0,2.5\n3.5,2.5,0\n";
    let rows = RowMap::Only([0, 2].into());
    let fitted = fit_for_metric(text, MetricInput::Distances, |config| config.scope.rows = rows).unwrap();
    assert_eq!(fitted.matrix.values(), [0.0, MetricInput::NO_DISTANCE, 3.5, 0.0]);
    let new = transform(&fitted, "p,r\n0.5,4.5\n1.5,2.5\n", MissingPolicy::Impute).unwrap();
    assert_eq!(new.matrix.values(), [0.5, 4.5, 1.5, 2.5]);
}

/// A table of 100 rows, with a column called `value` followed by a measurement and a class label.
fn table_with_value(cell: &dyn Fn(usize) -> String) -> String {
    csv_of(
        100,
        &[("value", cell), ("size", &measurement(1)), ("group", &|row| ["a", "b", "c"][row % 3].into())],
    )
}

#[test]
fn one_typo_does_not_erase_its_column() {
    let clean = fit(&table_with_value(&measurement(2)));
    let spoilt = fit(&table_with_value(&|row| if row == 7 { "2500000".into() } else { measurement(2)(row) }));
    let factor = |features: &Features| features.recipe.features[0].scaling.factor;
    assert!(factor(&spoilt) > 0.8 * factor(&clean));
    assert_noted(&spoilt, "Outliers clipped: value.");
}

/// The expected values were computed with NumPy and SciPy, from the description in `docs/recipe.md`.
#[test]
fn auto_compresses_a_long_tail_and_then_clips_and_standardises() {
    let features =
        fit(&table_with_value(&|row| format!("{}.5", if row == 99 { 1 << 60 } else { 1u64 << (row / 8) })));
    let scaling = features.recipe.features[0].scaling;
    assert_eq!(scaling.asinh, Some(8.5));
    let values: Vec<f32> = [0, 50, 99].map(|row| features.matrix.row(row)[0]).into();
    assert!(
        values
            .iter()
            .zip([-1.17752, -0.07155, 4.0322])
            .all(|(found, expected)| (found - expected).abs() < 1e-4),
        "{values:?}"
    );
}

#[test]
fn a_two_valued_column_gives_the_same_feature_however_it_is_spelt() {
    let spelt = |[yes, no]: [&str; 2]| table_with_value(&|row| if row % 6 == 0 { yes } else { no }.into());
    let digits = fit(&spelt(["1", "0"]));
    assert_eq!([0, 1].map(|row| digits.matrix.row(row)[0]), [std::f32::consts::SQRT_2, 0.0]);
    for spelling in [["Yes", "No"], ["TRUE", "FALSE"], ["ja", "nein"], ["2", "1"], ["x", ""], ["1", ""]] {
        assert_eq!(fit(&spelt(spelling)).matrix, digits.matrix, "{spelling:?}");
    }
    for (fitted, new) in [(["Yes", "No"], ["1", "0"]), (["1", "0"], ["yes", "NO"]), (["x", ""], ["X", ""])] {
        let new_rows = transform(&fit(&spelt(fitted)), &spelt(new), MissingPolicy::Impute).unwrap();
        assert_eq!(new_rows.matrix, digits.matrix, "{fitted:?} and {new:?}");
    }
}

#[test]
fn a_missing_value_code_is_missing_in_new_rows_too() {
    let fitted =
        fit(&table_with_value(&|row| if row % 10 == 0 { "-999".into() } else { measurement(2)(row) }));
    let new = transform(&fitted, "value,size\n-999,25\nNA,25\n", MissingPolicy::Impute).unwrap();
    assert_eq!(new.matrix.row(0), new.matrix.row(1));
}

#[test]
fn made_up_names_do_not_form_a_block() {
    assert_noted(&fit(&numbered_columns("column_", |_| 1)), "Standardised: column_0");
}

#[test]
fn a_row_with_no_measured_feature_gets_no_place() {
    let features = fit("name,a,b\nann,1,5\nbob,NA,\ncy,,6\ndi,4,9\n");
    assert_eq!(features.rows, RowMap::Only([0, 2, 3].into()));
    assert_noted(&features, "Left 1 row off the map");
    assert_noted(&features, "Replaced 1 missing or infinite value by");
    let new = transform(&features, "a,b\nNA,NA\n2,\n", MissingPolicy::Impute).unwrap();
    assert_eq!(new.rows, RowMap::Only([1].into()));
}

#[test]
fn a_new_value_that_clipping_would_hide_is_pointed_out() {
    let training = open_text(&table_with_value(&measurement(2)));
    let new = open_text("value,size\n25,25\n2500,25\n31,25\n");
    assert_eq!(
        fit_table(&training).recipe.rows_with_extreme_values(&training, &new).unwrap(),
        [false, true, false]
    );
}
