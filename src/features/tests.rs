use super::*;
use crate::table::{ColumnKind, Role};
use crate::testing::open_text;
use crate::util::progress::Warnings;

fn features_with(text: &str, change: impl FnOnce(&mut RecipeConfig)) -> Result<Features> {
    let table = open_text(text);
    let mut choices = RecipeConfig::guessed(&table);
    change(&mut choices);
    Features::new(&table, &choices, MetricInput::Differences, &Warnings::default())
}

fn features(text: &str) -> Features {
    features_with(text, |_| ()).unwrap()
}

#[track_caller]
fn assert_column(features: &Features, column: usize, expected: &[f32]) {
    let found: Vec<f32> = features.matrix.column(column).collect();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4),
        "{found:?}"
    );
}

#[track_caller]
fn assert_noted(features: &Features, words: &str) {
    assert!(
        features.notes.iter().any(|note| note.contains(words)),
        "{words:?} is not in {:?}",
        features.notes
    );
}

fn numbered(stem: &str, scale: impl Fn(usize) -> usize) -> String {
    let line = |cell: &dyn Fn(usize) -> String| (0..10).map(cell).collect::<Vec<_>>().join(",") + "\n";
    line(&|column| format!("{stem}{column}"))
        + &[7, 0, 3, 200].map(|value| line(&|column| (value * scale(column)).to_string())).concat()
}

#[test]
fn each_scaling_gives_its_textbook_values() {
    let cases = [
        (Scale::None, [0.0, 3.0, 1.0, 15.0, 7.0]),
        (Scale::Standard, [-0.95321, -0.40328, -0.76990, 1.79643, 0.32996]),
        (Scale::Robust, [-0.5, 0.0, -0.33333, 2.0, 0.66667]),
        (Scale::MinMax, [0.0, 0.2, 0.06667, 1.0, 0.46667]),
        (Scale::Log, [-2.0, 0.0, -1.0, 2.0, 1.0].map(|steps: f32| steps / 2f32.sqrt())),
    ];
    for (scale, expected) in cases {
        let text = "a,b\n0,0\n3,3\n1,1\n15,15\n7,7\n";
        assert_column(&features_with(text, |choices| choices.scale = scale).unwrap(), 1, &expected);
        let own = features_with(text, |choices| {
            (choices.columns[1].scale, choices.columns[1].weight) = (scale, 2.0)
        })
        .unwrap();
        assert_column(&own, 1, &expected.map(|value| 2.0 * value));
    }
}

#[test]
fn mixed_units_are_standardised_and_pixels_are_not() {
    assert_column(&features(&numbered("pixel", |_| 1)), 3, &[7.0, 0.0, 3.0, 200.0]);
    assert_column(&features(&numbered("PC", |column| 1 << column)), 3, &[56.0, 0.0, 24.0, 1600.0]);
    let mixed = features(&numbered("x", |column| 1 << column));
    assert_eq!(mixed.matrix.row(0)[0], mixed.matrix.row(0)[9]);
    assert_noted(&mixed, "Standardised: x0, x1");

    let beside = features(
        &numbered("pixel", |column| if column == 9 { 1000 } else { 1 + column % 2 })
            .replace("pixel9", "price"),
    );
    assert_noted(&beside, "one shared factor");
    assert!(
        (beside.matrix.row(3)[1] / beside.matrix.row(3)[0] - 2.0).abs() < 1e-5
            && beside.matrix.largest_magnitude() < 3.0
    );
}

#[test]
fn missing_values_are_imputed_dropped_or_refused() {
    let text = "a,b\n1,5\nNA,6\n2,inf\n9,8\n4,1\n";
    let imputed = features_with(text, |choices| choices.scale = Scale::None).unwrap();
    assert_column(&imputed, 0, &[1.0, 3.0, 2.0, 9.0, 4.0]);
    assert_noted(&imputed, "Replaced 2 missing or infinite values by the column's median: a (1), b (1).");

    let dropped = features_with(text, |choices| choices.missing = MissingPolicy::Drop).unwrap();
    assert_eq!((&dropped.matrix, dropped.rows.table_row(1)), (&features("a,b\n1,5\n9,8\n4,1\n").matrix, 3));
    assert_noted(&dropped, "Dropped 2 rows");

    let error =
        features_with(text, |choices| choices.missing = MissingPolicy::Fail).err().unwrap().to_string();
    assert!(error.contains("\"a\" has 1 missing or infinite value, first in row 2"), "{error}");
}

#[test]
fn a_table_of_mostly_categories_uses_them_but_not_its_label_or_constants() {
    let made = features("size,shade,class,same,n\nS,red,p,k,1\nL,red,e,k,5\nS,NA,p,k,2\nL,blue,e,k,2\n");
    let levels: Vec<_> = made.recipe.features.iter().map(|feature| feature.level.as_deref()).collect();
    assert_eq!(levels, [Some("L"), Some("S"), Some("blue"), Some("red"), Some(""), None]);
    assert_eq!(made.matrix.row(2)[..5], [0.0, 1.0, 0.0, 0.0, 1.0]);
    for words in [
        "One-hot encoded: size, shade.",
        "Not used as features (labels): class.",
        "Not used as features (constant): same.",
        "category of its own: shade (1)",
    ] {
        assert_noted(&made, words);
    }
}

#[test]
fn categories_that_differ_only_in_case_are_pointed_out() {
    assert_noted(&features("town,size\nOslo,S\noslo.,L\nOslo,L\nBern,S\n"), "both \"Oslo\" and \"oslo.\"");
}

#[test]
fn dates_and_changed_kinds_become_features() {
    let made = features_with(
        "day,grade,dose\n2024-03-01,7,low\n2024-03-31,9,2\n2024-03-04,7,high\n2024-03-07,7,4\n",
        |choices| {
            choices.scale = Scale::MinMax;
            choices.columns.iter_mut().for_each(|choice| choice.role = Role::Feature);
            (choices.columns[1].kind, choices.columns[2].kind) = (ColumnKind::Category, ColumnKind::Number);
        },
    );
    let made = made.unwrap();
    assert_column(&made, 0, &[0.0, 1.0, 0.1, 0.2]);
    assert_column(&made, 2, &[0.0, 1.0, 0.0, 0.0]);
    assert_column(&made, 3, &[0.5, 0.0, 0.5, 1.0]);
}

#[test]
fn large_offsets_go_before_the_cast_unless_the_metric_minds() {
    let text = "a,b\n1700000000.25,1\n1700000000.5,3\n1700000003,2\n";
    assert_column(
        &features_with(text, |choices| choices.scale = Scale::None).unwrap(),
        0,
        &[0.0, 0.25, 2.75],
    );
    let table = open_text(text);
    let unshifted = Features::new(
        &table,
        &RecipeConfig { scale: Scale::None, ..RecipeConfig::guessed(&table) },
        MetricInput::Directions,
        &Warnings::default(),
    )
    .unwrap();
    assert_column(&unshifted, 0, &[1.7e9; 3]);
    let error = features_with("a,b\n1e300,1\n2,3\n", |choices| choices.scale = Scale::None).err().unwrap();
    assert!(error.to_string().contains("\"a\" has values too large"));
}

#[test]
fn pca_keeps_the_distances_of_flat_data() {
    let text = "a,b,c\n".to_owned()
        + &(0..30)
            .map(|row| (row * row % 17, row % 5))
            .map(|(a, b)| format!("{a},{b},{}\n", a + 2 * b))
            .collect::<String>();
    let (full, reduced) =
        (features(&text).matrix, features_with(&text, |choices| choices.pca = Some(2)).unwrap());
    let distance = |matrix: &Matrix, row: usize| {
        matrix.row(0).iter().zip(matrix.row(row)).map(|(a, b)| (a - b).powi(2)).sum::<f32>()
    };
    assert!(
        reduced.matrix.columns() == 2
            && (1..30).all(|row| (distance(&full, row) - distance(&reduced.matrix, row)).abs() < 1e-3)
    );
    assert_noted(&reduced, "PCA reduced 3 features to 2.");
}

#[test]
fn named_choices_replay_and_name_what_is_absent() {
    let table = open_text("a,b,c\n1,5,2\n9,8,2\n4,1,7\n");
    let mut choices = RecipeConfig { pca: Some(2), ..RecipeConfig::guessed(&table) };
    choices.columns[1] =
        ColumnConfig { kind: ColumnKind::Category, role: Role::Label, scale: Scale::Log, weight: 0.5 };
    assert_eq!(choices.named(&table).resolve(&table).unwrap(), choices);

    let flags = RecipeSettings {
        only: Some(vec!["a".into(), "b".into()]),
        exclude: vec!["a".into()],
        ..RecipeSettings::default()
    };
    assert!(flags.resolve(&table).unwrap().features().eq([1]));
    let error = choices.named(&table).resolve(&open_text("a,b\n1,2\n3,1\n")).unwrap_err();
    assert!(error.to_string().contains("no column named \"c\""));
}

fn applied(fitted: &Features, text: &str, missing: MissingPolicy) -> Result<Features> {
    fitted.recipe.apply(&open_text(text), &RowMap::All, missing, &Warnings::default())
}

#[test]
fn a_recipe_finds_its_columns_by_name_however_the_next_file_is_read() {
    let text = "size,city,grade,day\n1.5,Oslo,1,2024-01-01\n2.5,Rome,2,2024-01-03\n,Oslo,1,2024-01-09\n7.5,Rome,2,2024-01-20\n";
    let fit = |pca| {
        features_with(text, |choices| {
            choices.columns.iter_mut().for_each(|column| column.role = Role::Feature);
            (choices.columns[2].kind, choices.pca) = (ColumnKind::Category, pca);
        })
    };
    for fitted in [None, Some(3)].map(|pca| fit(pca).unwrap()) {
        assert_eq!(applied(&fitted, text, MissingPolicy::Impute).unwrap().matrix, fitted.matrix);
        // Alone, the city is text, the grade a float and the day a moment.
        let alone = applied(
            &fitted,
            "day,extra,grade,city,size\n2024-01-09 00:00:00,x,1.0,Oslo,\n2024-01-09 12:00:00,y,1.5,Bern,3\n",
            MissingPolicy::Impute,
        )
        .unwrap();
        assert_eq!(alone.matrix.row(0), fitted.matrix.row(2));
        assert!(
            alone.notes[0].contains("city has a value that the map has not seen in 1 row: \"Bern\"")
                && alone.notes[2].contains("Filled 1 missing"),
            "{:?}",
            alone.notes
        );
    }
    let fitted = fit(None).unwrap();
    let stranger =
        applied(&fitted, "size,city,grade,day\n1,Bern,1,2024-01-01\n", MissingPolicy::Impute).unwrap();
    assert_eq!(stranger.matrix.row(0)[1..5], [0.0, 0.0, 1.0, 0.0]);
    assert_eq!(applied(&fitted, text, MissingPolicy::Drop).unwrap().rows, RowMap::Only([0, 1, 3].into()));
    for (text, missing, fault) in [
        (
            "size,grade\n1,1\n",
            MissingPolicy::Impute,
            "lacks 2 columns that the map was made from: \"city\", \"day\"",
        ),
        ("size,city,grade,day\nbig,Oslo,1,2024-01-01\n", MissingPolicy::Impute, "\"size\" holds text"),
        ("size,city,grade,day\n1,Oslo,1,17\n", MissingPolicy::Impute, "\"day\" does not hold dates"),
        (
            "size,city,grade,day\n1e300,Oslo,1,2024-01-01\n",
            MissingPolicy::Impute,
            "too large for 32-bit floats, in row 1",
        ),
        (text, MissingPolicy::Fail, "first in row 3"),
    ] {
        let error = applied(&fitted, text, missing).err().unwrap().to_string();
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn a_bare_matrix_is_matched_by_position_on_either_side() {
    let bare = |columns: usize| {
        let mut bytes = Vec::new();
        crate::table::write::numpy::write_array(
            &mut bytes,
            &[6 / columns, columns],
            [1.5f32, 2.5, 3.5, 4.5, 0.5, 6.5],
        )
        .unwrap();
        crate::testing::open_bytes(&bytes, &Default::default()).unwrap()
    };
    let (quiet, text) = (Warnings::default(), "name,x,y\na,1.5,2.5\nb,3.5,4.5\nc,0.5,6.5\n");
    let of_bare =
        Features::new(&bare(2), &RecipeConfig::guessed(&bare(2)), MetricInput::Differences, &quiet).unwrap();
    assert_eq!(applied(&of_bare, text, MissingPolicy::Impute).unwrap().matrix, of_bare.matrix);
    for fitted in [of_bare, features(text)] {
        let apply =
            |columns| fitted.recipe.apply(&bare(columns), &RowMap::All, MissingPolicy::Impute, &quiet);
        assert_eq!(apply(2).unwrap().matrix, fitted.matrix);
        assert!(
            apply(3)
                .err()
                .unwrap()
                .to_string()
                .contains("has 3 columns of numbers, and the map was made from 2")
        );
    }
}

#[test]
fn metrics_that_read_zeros_angles_or_distances_get_them_as_they_need() {
    let taken = |text: &str, intake, rows| {
        let table = open_text(text);
        let choices = RecipeConfig {
            scope: RowScope { rows, scaled_on: RowMap::All },
            ..RecipeConfig::guessed(&table)
        };
        Features::new(&table, &choices, intake, &Warnings::default())
            .map(|features| features.matrix.values().to_vec())
    };
    assert_eq!(
        taken("a,b\n0,2.5\n3.5,0\n", MetricInput::Amounts, RowMap::All).unwrap(),
        [0.0, 2.5, 3.5, 0.0]
    );
    let radians = [45f32, 180.0, 10.5, -90.5].map(|degrees| f64::from(degrees).to_radians() as f32);
    assert_eq!(taken("lng,lat\n180,45\n-90.5,10.5\n", MetricInput::Angles, RowMap::All).unwrap(), radians);
    assert_eq!(
        taken("p,q\n0.5,3.5\n1.5,-2\n", MetricInput::Angles, RowMap::All).unwrap(),
        [0.5, 3.5, 1.5, -2.0]
    );
    assert!(
        taken("p,q\n100.5,3.5\n1.5,-2\n", MetricInput::Angles, RowMap::All)
            .unwrap_err()
            .to_string()
            .contains("no latitude")
    );
    let distances = "p,q,r\n0,1.5,inf\n1.5,0,2.5\n3.5,2.5,0\n";
    assert_eq!(
        taken(distances, MetricInput::Distances, RowMap::Only([0, 2].into())).unwrap(),
        [0.0, MetricInput::NO_LINK, 3.5, 0.0]
    );
}
