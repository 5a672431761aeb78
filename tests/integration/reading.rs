//! The flags for reading a file, and what a project or a network remembers of how its table was read.

use serde_json::Value;

use crate::shell::Shell;

const QUICK: &str = "--n-epochs 5 --backend cpu";

/// The cells of 60 rows: an id, a depth that is -999 in every tenth row, a size, a yes or no, and a class.
fn rows() -> Vec<String> {
    let line = |row: usize| {
        let depth = if row.is_multiple_of(10) { -999.0 } else { 20.5 + (row * row % 17) as f64 };
        format!(
            "s{row},{depth},{}.25,{},{}\n",
            row * 7 % 23,
            ["Yes", "No"][row / 2 % 2],
            ["a", "b", "c"][row % 3]
        )
    };
    (0..60).map(line).collect()
}

fn table(rows: &[String]) -> String {
    format!("id,depth,size,wet,class\n{}", rows.concat())
}

impl Shell {
    fn inspected(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("inspect {arguments} --json")).out).unwrap()
    }

    fn coordinates(&self, name: &str) -> Vec<f32> {
        let bytes = std::fs::read(self.0.path().join(name)).unwrap();
        npyz::NpyFile::new(&bytes[..]).unwrap().into_vec().unwrap()
    }
}

#[test]
fn a_row_of_empty_cells_changes_no_table_export_and_is_nan_in_an_array() {
    let shell = Shell::new();
    let mut rows = rows();
    shell.write("clean.csv", table(&rows));
    rows.insert(3, ",,,,\n".into());
    shell.write("gap.csv", table(&rows));
    shell.ok(&format!("embed clean.csv -o clean_map.csv {QUICK}"));
    shell.ok(&format!("embed gap.csv -o gap_map.csv --project gap.umapscope {QUICK}"));
    assert_eq!(shell.read("gap_map.csv"), shell.read("clean_map.csv"));

    shell.ok("export gap.umapscope -o gap.npy");
    let is_nan: Vec<bool> = shell.coordinates("gap.npy").iter().step_by(2).map(|x| x.is_nan()).collect();
    assert_eq!(is_nan, (0..61).map(|row| row == 3).collect::<Vec<_>>());
    shell.ok(&format!("embed gap.csv --start gap.npy -o again.npy {QUICK}"));
}

#[test]
fn the_reading_flags_apply_and_are_saved_in_settings() {
    let shell = Shell::new();
    shell.write("d.csv", table(&rows()));
    let missing_depths =
        |flags: &str| shell.inspected(&format!("d.csv {flags}"))["columns"][1]["missing"].clone();
    assert_eq!(missing_depths(""), 6);
    assert_eq!(missing_depths("--missing-values none"), 0);
    assert_eq!(missing_depths("--missing-values -999,20.5"), 9);
    assert_eq!(shell.inspected("d.csv --header-row 1-3")["rows"], 58);
    assert_eq!(shell.run("inspect d.csv --encoding klingon", 2).status, 2);

    shell.write("wide.csv", b"g\xe8ne,p,q,r,s\nA,1,5,2,8\nB,7,3,9,4\nC,6,0,2,1\n");
    shell.write("about.csv", "name,site\ns,x\nr,y\nq,x\np,z\n");
    let flags = "--encoding latin1 --transpose --metadata about.csv --metadata-key name";
    shell.ok(&format!("embed wide.csv {flags} -o first.csv --save-config c.toml {QUICK}"));
    assert!(shell.read("first.csv").starts_with("sample,A,B,C,name,site,umap_1,umap_2\np,1,7,6,p,z,"));
    shell.ok("embed wide.csv --config c.toml -o second.csv --backend cpu");
    assert_eq!(shell.read("second.csv"), shell.read("first.csv"));
}

#[test]
fn a_project_and_a_network_treat_a_few_new_rows_as_they_did_the_training_rows() {
    let shell = Shell::new();
    shell.write("d.csv", table(&rows()));
    shell.write("few.csv", table(&rows()[..2]).replace("Yes", "TRUE"));
    shell.ok(&format!(
        "embed d.csv -o map.npy --parametric --project p.umapscope --save-network n.safetensors {QUICK}"
    ));
    for model in ["p.umapscope", "n.safetensors"] {
        shell.ok(&format!("transform {model} few.csv -o few.npy --backend cpu"));
        for (placed, trained) in shell.coordinates("few.npy").into_iter().zip(shell.coordinates("map.npy")) {
            assert!((placed - trained).abs() < 1e-4, "{model}: {placed} and {trained}");
        }
    }
}

#[test]
fn na_is_a_value_in_new_rows_if_it_was_one_in_the_training_rows() {
    let shell = Shell::new();
    for regions in [&["NA", "EU", "APAC"][..], &["NA", "EU"]] {
        let line =
            |row: usize| format!("{},{}.5,{}.5\n", regions[row % regions.len()], row * 7 % 23, row % 9);
        let csv = |rows: usize| format!("region,p,q\n{}", String::from_iter((0..rows).map(line)));
        shell.write("d.csv", csv(60));
        shell.ok(&format!(
            "embed d.csv -o map.npy --columns region,p,q --parametric --project p.umapscope --save-network n.safetensors {QUICK}"
        ));
        // A single new row has no other region to show what its NA means.
        for (model, rows) in
            [("p.umapscope", 1), ("p.umapscope", 5), ("n.safetensors", 1), ("n.safetensors", 5)]
        {
            shell.write("few.csv", csv(rows));
            shell.ok(&format!("transform {model} few.csv -o few.npy --backend cpu"));
            for (placed, trained) in
                shell.coordinates("few.npy").into_iter().zip(shell.coordinates("map.npy"))
            {
                assert!((placed - trained).abs() < 1e-4, "{model}, {regions:?}: {placed} and {trained}");
            }
        }
    }
}

#[test]
fn another_spelling_of_a_category_gives_the_same_map_and_is_exported_as_it_came() {
    let shell = Shell::new();
    let line = |row: usize| format!("{},{}.5\n", ["North", "East", "West"][row % 3], row * 7 % 23);
    let clean = format!("region,p\n{}", String::from_iter((0..60).map(line)));
    shell.write("clean.csv", &clean);
    shell.write("typed.csv", clean.replacen("North", "north.", 2));
    let embed = |arguments: &str| shell.ok(&format!("embed {arguments} --columns region,p {QUICK}"));
    embed("clean.csv -o clean.npy");
    embed("typed.csv -o typed.npy --project p.umapscope");
    assert_eq!(shell.coordinates("typed.npy"), shell.coordinates("clean.npy"));
    embed("typed.csv -o exact.npy --exact-spelling");
    assert_ne!(shell.coordinates("exact.npy"), shell.coordinates("clean.npy"));

    shell.ok("export p.umapscope -o map.csv");
    assert_eq!(shell.read("map.csv").matches("north.,").count(), 2);
    for name in ["clean", "typed"] {
        shell.ok(&format!("transform p.umapscope {name}.csv -o new_{name}.npy --backend cpu"));
    }
    assert_eq!(shell.coordinates("new_typed.npy"), shell.coordinates("new_clean.npy"));
}

#[test]
fn no_library_writes_to_the_terminal() {
    let shell = Shell::new();
    shell.write("odd.feather", include_bytes!("../fixtures/oddities/odd_columns.feather"));
    let prelude = "unset XDG_RUNTIME_DIR NODEVICE_SELECT; export RUST_BACKTRACE=1";
    let ran = shell.run_after(prelude, "embed odd.feather -o map.csv --n-epochs 5");
    assert_eq!(ran.status, 0, "{}", ran.err);
    assert!(
        ran.err.lines().all(|line| line.starts_with("note: ") || line.starts_with("Embedded")),
        "{}",
        ran.err
    );
}
