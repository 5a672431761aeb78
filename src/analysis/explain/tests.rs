use super::*;
use crate::analysis::{Selection, SetOperation};
use crate::linalg::Matrix;
use crate::table::Numbers;
use crate::table::read::{ReadOptions, TableSource};
use crate::testing::{CancelPast, open_text};
use crate::util::progress::Warnings;

fn selection(table: &Table, picks: impl Fn(usize) -> bool) -> Selection {
    let mut selection = Selection::none_of(table.rows);
    selection = selection.combined(SetOperation::Replace, (0..table.rows).map(|row| (row, picks(row))));
    selection
}

fn explain(table: &Table, inside: impl Fn(usize) -> bool, other: Option<&Selection>) -> Explanation {
    let sides = Sides::new(&selection(table, inside), other, table.rows);
    Explanation::new(table, &RecipeConfig::guessed(table), &sides, &Warnings::default()).unwrap()
}

#[test]
fn aucs_and_medians_match_scipy_with_ties_and_missing_values() {
    #[derive(serde::Deserialize)]
    struct Fixture {
        csv: String,
        /// For each column: its AUC and both medians, against the rest and against every third row.
        expected: std::collections::BTreeMap<String, [[f64; 3]; 2]>,
    }
    let fixture: Fixture =
        serde_json::from_str(include_str!("../../../tests/fixtures/scipy_auc.json")).unwrap();
    let table = open_text(&fixture.csv);
    for (case, other) in [None, Some(selection(&table, |row| row % 3 == 0))].iter().enumerate() {
        let numbers = explain(&table, |row| row < 40, other.as_ref()).numbers;
        assert!(
            numbers.len() == fixture.expected.len()
                && numbers.is_sorted_by(|a, b| a.strength() >= b.strength())
        );
        for finding in numbers {
            let (name, ours) =
                (table.field_name(finding.field), [finding.auc, finding.medians[0], finding.medians[1]]);
            let theirs = fixture.expected[&name][case];
            assert!(
                (0..3).all(|part| (ours[part] - theirs[part]).abs() <= 1e-12 * theirs[part].abs()),
                "{name}: {ours:?}, not {theirs:?}"
            );
            assert!(
                finding.histograms.iter().all(|bins| (bins.iter().sum::<f32>() - 1.0).abs() < 1e-5),
                "{name}"
            );
        }
    }
}

#[test]
fn genes_left_on_disk_score_as_their_dense_columns_do() {
    let folder = std::fs::read_dir("tests/fixtures/formats");
    let mut genes = 0;
    for path in folder
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "h5ad"))
    {
        let table = TableSource::File(path).open(&ReadOptions::default(), &Warnings::default()).unwrap();
        let sides = Sides::new(&selection(&table, |row| row % 3 == 0), None, table.rows);
        for finding in explain(&table, |row| row % 3 == 0, None).numbers {
            let values = table.numbers(finding.field).unwrap();
            let dense = NumberFinding::new(finding.field, Numbers::All(&values), &sides).unwrap();
            assert_eq!(
                (finding.auc, finding.medians, finding.histograms),
                (dense.auc, dense.medians, dense.histograms)
            );
            genes += usize::from(table.columns[finding.field.column].name == "X");
        }
    }
    assert!(genes > 0);
}

#[test]
fn a_long_column_is_within_its_bound_however_its_values_lie() {
    const ROWS: usize = 120_000;
    let (noise, mut inside) = (Matrix::noise(ROWS, 1, 3), Selection::none_of(ROWS));
    inside = inside.combined(SetOperation::Replace, (0..ROWS).map(|row| (row, row % 4 == 0)));
    let sides = Sides::new(&inside, None, ROWS);
    // Even, tied, with gaps, constant, and so skewed that bins cannot tell its values apart.
    let shapes: [fn(f64) -> f64; 5] =
        [|x| x, |x| (3.0 * x).round(), f64::sqrt, |_| 7.0, |x| (60.0 * x).exp()];
    for (index, shape) in shapes.into_iter().enumerate() {
        let value =
            |row: usize| shape(f64::from(noise.values()[row]) + if inside.contains(row) { 0.2 } else { 0.0 });
        let listed: Vec<(u32, f64)> = (0..ROWS).map(|row| (row as u32, value(row))).collect();
        let all: Vec<f64> = listed.iter().map(|entry| entry.1).collect();
        let [quick, exact] = [Numbers::All(&all), Numbers::Nonzero(&listed)]
            .map(|values| NumberFinding::new(Field::whole(0), values, &sides).unwrap());
        assert!((quick.auc - exact.auc).abs() <= runs::BINNING_ERROR, "shape {index}");
        assert!((0..2).all(|side| (quick.medians[side] - exact.medians[side]).abs() < 1e-3), "shape {index}");
    }
}

fn planted() -> (Table, impl Fn(usize) -> bool) {
    let noise = Matrix::noise(3000, 3, 1);
    let is_inside = {
        let noise = noise.clone();
        move |row: usize| noise.row(row)[0] > 0.3 && noise.row(row)[1] < -0.2
    };
    let line = |row: usize| {
        let (inside, values) = (is_inside(row), noise.row(row));
        let plan = if inside && row.is_multiple_of(2) || row.is_multiple_of(10) { "gold" } else { "plain" };
        let remark = format!("the parcel {row} was {}", if inside { "Late, late" } else { "fine" });
        format!(
            "{},{},{},{plan},\"{remark}\",{},1\n",
            100.0 * values[0],
            values[1],
            values[2],
            u8::from(inside)
        )
    };
    (
        open_text(
            &("length,depth,noise,plan,remark,umap_1,umap_2\n".to_owned()
                + &(0..3000).map(line).collect::<String>()),
        ),
        is_inside,
    )
}

#[test]
fn a_planted_rule_category_and_word_are_found_and_exported() {
    let (table, is_inside) = planted();
    let explanation = explain(&table, is_inside, None);
    let rule = explanation.rule.as_ref().unwrap();
    assert_eq!(
        (rule.conditions.join(" and ").as_str(), rule.precision, rule.recall),
        ("length > 30 and depth < -0.2", 1.0, 1.0)
    );

    let [words, plan] = &explanation.categories[..] else { panic!("two columns have levels") };
    assert_eq!(
        (words.levels.len(), words.levels[0].name.as_str(), words.levels[0].shares),
        (1, "late", [1.0, 0.0])
    );
    assert!(plan.levels[0].name == "gold" && (4.0..6.0).contains(&plan.levels[0].lift()));

    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        explanation
            .write(&table, &folder.path().join("why.csv"), false, &crate::util::progress::Warnings::default())
            .unwrap(),
        5
    );
    let written = std::fs::read_to_string(folder.path().join("why.csv")).unwrap();
    assert!(written.starts_with("column,measure,value,effect,selected,others\nlength,auc,,0.8"), "{written}");
    assert!(
        written.contains("\nremark,word lift,late,inf,1.0,0.0\n") && !written.contains("umap"),
        "{written}"
    );
}

#[test]
fn an_empty_side_has_no_findings_and_the_work_can_be_cancelled() {
    let (table, is_inside) = planted();
    for all in [false, true] {
        let explanation = explain(&table, |_| all, None);
        assert!(
            explanation.numbers.is_empty() && explanation.categories.is_empty() && explanation.rule.is_none()
        );
    }
    let sides = Sides::new(&selection(&table, is_inside), None, table.rows);
    let cancelled = Explanation::new(&table, &RecipeConfig::guessed(&table), &sides, &CancelPast(0.3));
    assert!(matches!(cancelled, Err(crate::Error::Cancelled)));
}
