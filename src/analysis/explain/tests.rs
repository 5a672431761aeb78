use super::*;
use crate::analysis::Selection;
use crate::linalg::Matrix;
use crate::table::Numbers;
use crate::table::read::{ReadOptions, TableSource};
use crate::testing::{CancelAfterFraction, open_text};
use crate::util::progress::Warnings;

fn selection(table: &Table, is_selected: impl Fn(usize) -> bool) -> Selection {
    Selection::new((0..table.rows).map(is_selected).collect())
}

fn explain(table: &Table, is_selected: impl Fn(usize) -> bool, other: Option<&Selection>) -> Explanation {
    let sides = Sides::new(&selection(table, is_selected), other, table.rows);
    Explanation::new(table, &RecipeConfig::guessed(table), &sides, Vec::new(), &Warnings::default()).unwrap()
}

#[test]
fn aucs_and_medians_match_scipy_with_ties_and_missing_values() {
    #[derive(serde::Deserialize)]
    struct AucFixture {
        csv: String,
        /// For each column: its AUC and both medians, against the rest and against every third row.
        expected: std::collections::BTreeMap<String, [[f64; 3]; 2]>,
    }
    let fixture: AucFixture =
        serde_json::from_str(include_str!("../../../tests/fixtures/scipy_auc.json")).unwrap();
    let table = open_text(&fixture.csv);
    for (case, other) in [None, Some(selection(&table, |row| row % 3 == 0))].iter().enumerate() {
        let numbers = explain(&table, |row| row < 40, other.as_ref()).numbers;
        assert_eq!(numbers.len(), fixture.expected.len());
        assert!(numbers.is_sorted_by(|a, b| a.strength() >= b.strength()));
        for finding in numbers {
            let name = table.field_name(finding.field);
            let ours = [finding.auc, finding.medians[0], finding.medians[1]];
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
fn genes_read_from_disk_give_the_same_findings_as_dense_columns() {
    let paths = std::fs::read_dir("tests/fixtures/formats").unwrap().map(|entry| entry.unwrap().path());
    let mut genes = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "h5ad")) {
        let table = TableSource::File(path).open(&ReadOptions::default(), &Warnings::default()).unwrap();
        let sides = Sides::new(&selection(&table, |row| row % 3 == 0), None, table.rows);
        for finding in explain(&table, |row| row % 3 == 0, None).numbers {
            let values = table.numbers(finding.field).unwrap();
            let dense = NumberFinding::new(finding.field, Numbers::All(&values), &sides).unwrap();
            assert_eq!(finding.auc, dense.auc);
            assert_eq!(finding.medians, dense.medians);
            assert_eq!(finding.histograms, dense.histograms);
            genes += usize::from(table.column(finding.field.column).name == "X");
        }
    }
    assert!(genes > 0);
}

#[test]
fn binning_a_long_column_stays_within_the_error_bound_for_any_distribution() {
    const ROWS: usize = 120_000;
    let noise = Matrix::noise(ROWS, 1, 3);
    let selected = Selection::new((0..ROWS).map(|row| row % 4 == 0).collect());
    let sides = Sides::new(&selected, None, ROWS);
    // Uniform, tied, partly NaN, constant, and so skewed that bins cannot tell the values apart.
    let shapes: [fn(f64) -> f64; 5] =
        [|x| x, |x| (3.0 * x).round(), f64::sqrt, |_| 7.0, |x| (60.0 * x).exp()];
    for (index, shape) in shapes.into_iter().enumerate() {
        let value = |row: usize| {
            shape(f64::from(noise.values()[row]) + if selected.contains(row) { 0.2 } else { 0.0 })
        };
        let sparse: Vec<(u32, f64)> = (0..ROWS).map(|row| (row as u32, value(row))).collect();
        let all: Vec<f64> = sparse.iter().map(|&(_, value)| value).collect();
        let [binned, exact] = [Numbers::All(&all), Numbers::Nonzero(&sparse)]
            .map(|values| NumberFinding::new(Field::whole(ColumnId::Source(0)), values, &sides).unwrap());
        assert!((binned.auc - exact.auc).abs() <= value_counts::MAX_BINNING_ERROR, "shape {index}");
        assert!(
            (0..2).all(|side| (binned.medians[side] - exact.medians[side]).abs() < 1e-3),
            "shape {index}"
        );
    }
}

/// A table, and a selection of it by a rule on `length` and `depth`. The selected rows more often have the plan
/// "gold", and only they have the word "late". `umap_1` gives the selection away, and must be ignored.
fn table_with_known_rule() -> (Table, impl Fn(usize) -> bool) {
    let noise = Matrix::noise(3000, 3, 1);
    let is_selected = {
        let noise = noise.clone();
        move |row: usize| noise.row(row)[0] > 0.3 && noise.row(row)[1] < -0.2
    };
    let line = |row: usize| {
        let selected = is_selected(row);
        let values = noise.row(row);
        let plan = if selected && row.is_multiple_of(2) || row.is_multiple_of(10) { "gold" } else { "plain" };
        let remark = format!("the parcel {row} was {}", if selected { "Late, late" } else { "fine" });
        format!(
            "{},{},{},{plan},\"{remark}\",{},1\n",
            100.0 * values[0],
            values[1],
            values[2],
            u8::from(selected)
        )
    };
    let lines: String = (0..3000).map(line).collect();
    (open_text(&format!("length,depth,noise,plan,remark,umap_1,umap_2\n{lines}")), is_selected)
}

#[test]
fn a_known_rule_category_and_word_are_found_and_exported() {
    let (table, is_selected) = table_with_known_rule();
    let explanation = explain(&table, is_selected, None);
    let rule = explanation.rule.as_ref().unwrap();
    assert_eq!(rule.describe(" and "), "length > 30 and depth < -0.2");
    assert_eq!(rule.precision, 1.0);
    assert_eq!(rule.recall, 1.0);

    let [words, plan] = &explanation.categories[..] else { panic!("two columns have levels") };
    assert_eq!(words.levels.len(), 1);
    assert_eq!(words.levels[0].name, "late");
    assert_eq!(words.levels[0].shares, [1.0, 0.0]);
    assert_eq!(plan.levels[0].name, "gold");
    assert!((4.0..6.0).contains(&plan.levels[0].lift()));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("why.csv");
    assert_eq!(explanation.write(&table, &path, false, &Warnings::default()).unwrap(), 5);
    let written = std::fs::read_to_string(path).unwrap();
    assert!(written.starts_with("column,measure,value,effect,selected,others\nlength,auc,,0.8"), "{written}");
    assert!(written.contains("\nremark,word lift,late,inf,1.0,0.0\n"), "{written}");
    assert!(!written.contains("umap"), "{written}");
}

#[test]
fn an_empty_side_gives_no_findings() {
    let (table, _) = table_with_known_rule();
    for selects_all in [false, true] {
        let explanation = explain(&table, |_| selects_all, None);
        assert!(explanation.numbers.is_empty());
        assert!(explanation.categories.is_empty());
        assert!(explanation.rule.is_none());
    }
}

#[test]
fn explaining_can_be_cancelled() {
    let (table, is_selected) = table_with_known_rule();
    let sides = Sides::new(&selection(&table, is_selected), None, table.rows);
    let cancelled = Explanation::new(
        &table,
        &RecipeConfig::guessed(&table),
        &sides,
        Vec::new(),
        &CancelAfterFraction(0.3),
    );
    assert!(matches!(cancelled, Err(crate::Error::Cancelled)));
}
