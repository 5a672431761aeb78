//! Opening cells in each of their formats, and telling counts from other numbers.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::*;
use crate::table::Role;
use crate::table::read::{CountsMode, ReadOptions, TableSource};
use crate::testing::{
    TestRng, assert_close, counts_path, open_bytes, open_counts, open_text, scanpy_fixture,
};

/// The stored values of a table's genes, gene by gene.
fn stored_values(table: &Table) -> Vec<Vec<f64>> {
    let matrix = table.gene_matrix().unwrap();
    let block = matrix.stored.load(&Warnings::default()).unwrap();
    (0..matrix.width()).map(|gene| block.component(gene)).collect()
}

fn open_paths(paths: &[PathBuf]) -> Result<Table> {
    TableSource::of_paths(paths).open(&ReadOptions::default(), &Warnings::default())
}

fn numbers_of(table: &Table, name: &str) -> Vec<f64> {
    table.numbers(table.find_field(name).unwrap()).unwrap()
}

fn feature_names(table: &Table) -> Vec<&str> {
    let features = table.columns.iter().zip(&table.roles).filter(|(_, role)| **role == Role::Feature);
    features.map(|(column, _)| column.name.as_str()).collect()
}

/// Writes these genes of `raw.h5ad` as Cell Ranger's gzipped files, whose names begin with `prefix`.
fn write_matrix_market(folder: &Path, prefix: &str, genes: &[usize]) {
    let table = open_counts("raw.h5ad");
    let (matrix, values) = (table.gene_matrix().unwrap(), stored_values(&table));
    let mut entries = Vec::new();
    for (line, &gene) in genes.iter().enumerate() {
        let nonzero = values[gene].iter().enumerate().filter(|(_, count)| **count > 0.0);
        entries.extend(nonzero.map(|(cell, count)| format!("{} {} {count}\n", line + 1, cell + 1)));
    }
    let header = format!(
        "%%MatrixMarket matrix coordinate integer general\n% comment\n{} 150 {}\n",
        genes.len(),
        entries.len()
    );
    let features =
        genes.iter().map(|&gene| format!("{}\t{}\tGene Expression\n", matrix.ids[gene], matrix.names[gene]));
    let barcodes = (0..150).map(|cell| format!("c{cell}\r\n"));
    std::fs::create_dir_all(folder).unwrap();
    for (name, text) in [
        ("matrix.mtx", header + &entries.concat()),
        ("features.tsv", features.collect()),
        ("barcodes.tsv", barcodes.collect()),
    ] {
        let file = std::fs::File::create(folder.join(format!("{prefix}{name}.gz"))).unwrap();
        flate2::write::GzEncoder::new(file, flate2::Compression::fast()).write_all(text.as_bytes()).unwrap();
    }
}

/// A table of 60 rows and 400 columns called `x0`, `x1`, ...
fn wide_csv(mut value: impl FnMut(usize, usize) -> usize) -> String {
    let header = Vec::from_iter((0..400).map(|column| format!("x{column}"))).join(",");
    let line = |row| Vec::from_iter((0..400).map(|column| value(row, column).to_string())).join(",");
    std::iter::once(header).chain((0..60).map(line)).collect::<Vec<_>>().join("\n")
}

#[test]
fn quality_measures_and_shown_values_are_scanpys() {
    let table = open_counts("raw.h5ad");
    assert_eq!(feature_names(&table), ["X"]);
    for (name, expected) in names::QUALITY_COLUMNS.iter().zip(scanpy_fixture::<Vec<Vec<f64>>>("quality")) {
        assert_close(&numbers_of(&table, name)[..20], &expected, 1e-4);
    }
    for name in ["RPL1", "rpl1", "ENSG90000000001", "ENSG90000000001.7", "RPL1 (X)"] {
        assert_close(&numbers_of(&table, name), &scanpy_fixture::<Vec<f64>>("normalised"), 1e-4);
    }
    assert_eq!(table.fields_matching("ensg90000000001").next(), table.find_field("RPL1").ok());
}

#[test]
fn a_pasted_list_of_genes_is_found_however_it_is_written() {
    let table = open_counts("raw.h5ad");
    for typed in [
        "ZNF2, cd0,nope",
        "znf2\r\nCD0\r\nCD0\nnope\n",
        "c(\"ZNF2\", \"CD0\", \"nope\")",
        "['ENSG90000000002', 'CD0' 'nope']",
    ] {
        let found = table.find_genes(typed).unwrap();
        assert_eq!(found.genes, [2, 0], "{typed}");
        assert_eq!(found.unknown, ["nope"], "{typed}");
    }
}

#[test]
fn a_genes_plain_name_is_its_logged_values_and_not_its_scaled_ones() {
    let table = open_counts("processed.h5ad");
    assert_eq!(feature_names(&table), ["X_pca"]);
    assert_close(&numbers_of(&table, "RPL1"), &scanpy_fixture::<Vec<f64>>("normalised")[..30], 1e-4);
    assert_eq!(numbers_of(&table, "RPL1 (raw)"), numbers_of(&table, "RPL1"));
    assert!(numbers_of(&table, "RPL1 (X)").iter().any(|&value| value < 0.0));
}

#[test]
fn cell_rangers_formats_give_the_same_genes_and_keep_antibodies_apart() {
    let expected = &stored_values(&open_counts("raw.h5ad"))[..300];
    let folder = tempfile::tempdir().unwrap();
    write_matrix_market(folder.path(), "", &Vec::from_iter(0..300));
    for path in [counts_path("cell_ranger.h5"), folder.path().into(), folder.path().join("matrix.mtx.gz")] {
        let table = open_paths(std::slice::from_ref(&path)).unwrap();
        assert_eq!(stored_values(&table), expected, "{path:?}");
        assert_eq!(table.columns[0].cell(3), "c3", "{path:?}");
        assert_eq!(table.gene_matrix().unwrap().names[1], "RPL1", "{path:?}");
        assert_eq!(feature_names(&table), ["X"], "{path:?}");
    }
    assert_eq!(numbers_of(&open_counts("cell_ranger.h5"), "CD0 (Antibody Capture)"), [500.0; 150]);
    let sources = open_paths(&[folder.path().into()]).unwrap().sources.paths;
    assert!(sources.contains(&folder.path().join("barcodes.tsv.gz")), "no output may replace a list");

    std::fs::remove_file(folder.path().join("barcodes.tsv.gz")).unwrap();
    let error = open_paths(&[folder.path().into()]).err().unwrap().to_string();
    assert!(error.contains("barcodes.tsv is missing"), "{error}");
}

#[test]
fn a_damaged_matrix_market_file_is_refused_with_the_cause() {
    let banner = "%%MatrixMarket matrix coordinate real general\n";
    for (text, cause) in [
        (format!("{banner}3 4 2\n1 1 5\n"), "cut short"),
        (format!("{banner}3 4 1\n4 1 5\n"), "line 3"),
        (format!("{banner}3 4 1\n0 1 5\n"), "line 3"),
        (format!("{banner}3 0 0\n"), "line 2"),
        ("%%MatrixMarket matrix array complex general\n2 2\n".into(), "array complex"),
    ] {
        let error = open_bytes(text.as_bytes(), &ReadOptions::default()).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let table = open_text("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n3 1\n");
    assert_eq!(numbers_of(&table, "X[2]"), [1.0, 0.0, 0.0]);
}

#[test]
fn a_count_table_gives_the_same_genes_with_cells_in_rows_or_in_columns() {
    let reference = open_counts("raw.h5ad");
    let (matrix, values) = (reference.gene_matrix().unwrap(), stored_values(&reference));
    let joined = |cells: Vec<String>| cells.join("\t") + "\n";
    let mut genes_in_rows = format!(
        "Geneid\tsymbol\tLength\t{}",
        joined((0..150).map(|cell| format!("sample_{cell}")).collect())
    );
    for (gene, counts) in values.iter().enumerate() {
        genes_in_rows += &format!(
            "{}\t{}\t{}\t{}",
            matrix.ids[gene],
            matrix.names[gene],
            900 + gene % 7,
            joined(counts.iter().map(f64::to_string).collect())
        );
    }
    let mut cells_in_rows = format!("cell\tBMI\t{}", joined(matrix.names.to_vec()));
    for cell in 0..150 {
        cells_in_rows += &format!(
            "c{cell}\t{}\t{}",
            20 + cell % 50,
            joined(values.iter().map(|gene| gene[cell].to_string()).collect())
        );
    }
    for text in [&genes_in_rows, &cells_in_rows] {
        let table = open_text(text);
        assert_eq!(stored_values(&table), values);
        assert_eq!(numbers_of(&table, "RPL1"), numbers_of(&reference, "RPL1"));
        assert_eq!(numbers_of(&table, "pct_counts_mt"), numbers_of(&reference, "pct_counts_mt"));
        assert!(
            table
                .columns
                .iter()
                .zip(&table.roles)
                .all(|(column, &role)| column.holds_counts() == (role == Role::Feature))
        );
    }
    let with_gap =
        open_text(&format!("{genes_in_rows}ENSG00000999999\tGAP1\t900\tNA{}\n", "\t1".repeat(149)));
    assert_eq!(stored_values(&with_gap), values);
    assert!(with_gap.notes.iter().any(|note| note.contains("lacking a count in some column: GAP1")));
    let off = ReadOptions { counts: Some(CountsMode::Off), ..ReadOptions::default() };
    assert_eq!(open_bytes(genes_in_rows.as_bytes(), &off).unwrap().rows, 2600);
}

#[test]
fn several_files_are_matched_by_gene() {
    let folder = tempfile::tempdir().unwrap();
    write_matrix_market(folder.path(), "GSM1_", &Vec::from_iter(0..300));
    write_matrix_market(folder.path(), "GSM2_", &Vec::from_iter((5..320).rev()));
    let table = open_paths(&[folder.path().into(), counts_path("raw.h5ad")]).unwrap();
    let expected = stored_values(&open_counts("raw.h5ad"));
    assert_eq!(stored_values(&table), Vec::from_iter(expected[5..300].iter().map(|counts| counts.repeat(3))));
    let cell = |name: &str, row: usize| table.columns[table.column_index(name).unwrap()].cell(row);
    assert_eq!([0, 150, 300].map(|row| cell("sample", row)), ["GSM1", "GSM2", "raw"]);
    assert_eq!(cell("barcode", 151), "GSM2_c1");
    assert_eq!([1, 301].map(|row| cell("type", row)), ["", "M"]);

    write_matrix_market(&folder.path().join("other"), "", &Vec::from_iter(1000..1300));
    std::fs::write(folder.path().join("plain.csv"), "a,b\n1,2\n").unwrap();
    for (second, cause) in
        [("other", "0 genes in common"), ("plain.csv", "no genes"), ("GSM1_matrix.mtx.gz", "named twice")]
    {
        let paths = ["GSM1_matrix.mtx.gz", second].map(|name| folder.path().join(name));
        let error = open_paths(&paths).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn several_files_keep_the_antibodies_that_all_have() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a.h5", "b.h5"].map(|name| folder.path().join(name));
    for path in &paths {
        std::fs::copy(counts_path("cell_ranger.h5"), path).unwrap();
    }
    let table = open_paths(&paths).unwrap();
    assert_eq!(numbers_of(&table, "CD0 (Antibody Capture)"), [500.0; 300]);
    assert_eq!(feature_names(&table), ["X"]);
    assert!(!table.notes.iter().any(|note| note.contains("left out")), "{:?}", table.notes);

    let with_genes_only = open_paths(&[paths[0].clone(), counts_path("raw.h5ad")]).unwrap();
    assert!(with_genes_only.notes.iter().any(|note| note.contains("left out: Antibody Capture")));
}

#[test]
fn only_sparse_small_whole_numbers_are_taken_for_counts_unless_the_user_says_so() {
    let mut rng = TestRng::new(1);
    let are_counts = |text: &str, counts| {
        let table = open_bytes(text.as_bytes(), &ReadOptions { counts, ..ReadOptions::default() }).unwrap();
        table.columns[0].holds_counts()
    };
    let counts = wide_csv(|_, _| rng.pick(&[0, 0, 0, 0, 1, 1, 2, 7]));
    assert!(are_counts(&counts, None));
    assert!(!are_counts(&counts, Some(CountsMode::Off)));
    assert!(!are_counts(&wide_csv(|_, _| rng.pick(&[0, 0, 0, 1])), None), "fingerprints");
    assert!(!are_counts(&wide_csv(|_, _| rng.pick(&[0, 0, 1, 2])), None), "genotypes");
    assert!(
        !are_counts(&wide_csv(|_, column| usize::from(column < 200) * rng.below(30_000)), None),
        "token ids"
    );
    assert!(!are_counts(&wide_csv(|_, _| 1 + rng.below(5)), None), "answers on a scale");
    assert!(!are_counts(&wide_csv(|_, _| rng.pick(&[0, 0, 0, 1, 3, 4, 5])), None), "ratings");
    // A dim disc in each picture of 20 x 20 pixels.
    let pixels = wide_csv(|row, pixel| {
        8usize.saturating_sub(
            ((pixel % 20).abs_diff(row * 7 % 20).pow(2) + (pixel / 20).abs_diff(row * 11 % 19).pow(2)) / 5,
        )
    });
    assert!(!are_counts(&pixels, None));
    assert!(are_counts(&pixels, Some(CountsMode::On)));

    let on = ReadOptions { counts: Some(CountsMode::On), ..ReadOptions::default() };
    let error = open_bytes(b"a,b\n1,-2\n3,4\n5,6\n", &on).err().unwrap().to_string();
    assert!(error.contains("--counts on"), "{error}");
}

#[test]
fn quality_measures_beside_principal_components_are_no_features() {
    let names = ["nCount_RNA", "nFeature_RNA", "percent.mt", "log1p_total_counts", "n_genes", "PC_1", "PC_2"];
    let mut rng = TestRng::new(2);
    let line = |_| names.map(|_| format!("{}.5", rng.below(900))).join(",");
    let text = std::iter::once(names.join(",")).chain((0..40).map(line)).collect::<Vec<_>>().join("\n");
    assert_eq!(feature_names(&open_text(&text)), ["PC_1", "PC_2"]);
}

#[test]
fn bulk_samples_are_told_from_what_describes_the_genes() {
    let mut rng = TestRng::new(3);
    let mut bulk =
        String::from("gene,entrez,Sample_1,Sample_2,Sample_3,Sample_4\nN_unmapped,,9000,9000,9000,9000\n");
    let mut facts = String::from("gene,exons,transcripts,paralogs,papers\n");
    for gene in 0..300 {
        let [a, b, c, d] = [(); 4].map(|()| 1 + gene % 40 * 5 + rng.below(9));
        bulk += &format!("ENSG{gene:011},{},{a},{b},{c},{d}\n", 1000 + 7 * gene);
        let [a, b, c, d] = [(); 4].map(|()| rng.below(30));
        facts += &format!("ENSG{gene:011},{a},{b},{c},{d}\n");
    }
    let table = open_text(&bulk);
    assert_eq!(table.gene_matrix().unwrap().stored.shape(), [4, 300]);
    let without_one =
        ReadOptions { drop: vec!["Sample_2".into(), "entrez".into()], ..ReadOptions::default() };
    assert_eq!(open_bytes(bulk.as_bytes(), &without_one).unwrap().columns[0].cell(1), "Sample_3");
    assert_eq!(open_text(&facts).rows, 300);
}
