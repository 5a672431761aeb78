//! Saved settings and projects, used again from the command line.

use serde_json::Value;

use crate::shell::Shell;

const QUICK: &str = "--backend cpu --n-epochs 5";

fn feature_names(shell: &Shell, report: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(&shell.read(report)).unwrap();
    let features = report["recipe"]["features"].as_array().unwrap();
    features.iter().map(|feature| feature["column"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_copied_folder_of_settings_reads_its_own_metadata() {
    let shell = Shell::new();
    for (folder, site) in [("one", "old"), ("two", "new")] {
        std::fs::create_dir_all(shell.0.path().join(folder).join("settings")).unwrap();
        shell.write(&format!("{folder}/sites.csv"), format!("site\n{}", format!("{site}\n").repeat(344)));
    }
    shell.ok(&format!(
        "embed penguins.csv --metadata one/sites.csv -o one.csv --save-config one/settings/c.toml {QUICK}"
    ));
    shell.write("two/settings/c.toml", shell.read("one/settings/c.toml"));
    shell.ok("embed penguins.csv --config two/settings/c.toml -o two.csv --backend cpu");
    assert_eq!(shell.read("two.csv"), shell.read("one.csv").replace(",old,", ",new,"));
}

#[test]
fn saved_settings_keep_the_list_of_columns_until_a_flag_takes_one_away() {
    let shell = Shell::new();
    let columns = ["bill_length_mm", "bill_depth_mm", "body_mass_g"];
    shell.ok(&format!("embed penguins.csv --columns {} --project p.umapscope {QUICK}", columns.join(",")));
    shell.ok("embed p.umapscope -o first.npy --save-config c.toml --backend cpu");
    let table = shell.read("penguins.csv");
    let with_age = |(index, line): (usize, &str)| match index {
        0 => format!("{line},age\n"),
        _ => format!("{line},{}.5\n", index * 7 % 13),
    };
    shell.write("next.csv", table.lines().enumerate().map(with_age).collect::<String>());

    let replay = "embed next.csv --config c.toml -o next.npy --report r.json --backend cpu";
    shell.ok(replay);
    assert_eq!(feature_names(&shell, "r.json"), columns);
    for flag in ["--drop", "--target", "--exclude"] {
        shell.ok(&format!("{replay} {flag} body_mass_g"));
        assert_eq!(feature_names(&shell, "r.json"), columns[..2], "{flag}");
    }
}

#[test]
fn export_writes_the_saved_map_and_embed_says_that_it_makes_a_new_one() {
    let shell = Shell::new();
    shell.ok(&format!("embed penguins.csv -o made.csv --plot made.svg --project p.umapscope {QUICK}"));
    shell.ok("export p.umapscope -o saved.csv --plot saved.svg");
    assert_eq!(shell.read("saved.csv"), shell.read("made.csv"));
    assert_eq!(shell.read("saved.svg"), shell.read("made.svg"));

    let again = shell.ok("embed p.umapscope -o again.csv --backend cpu");
    assert!(again.err.contains("makes a new map"), "{}", again.err);
}

#[test]
fn export_names_what_it_cannot_do() {
    let shell = Shell::new();
    shell.ok(&format!("embed penguins.csv --project p.umapscope {QUICK}"));
    for (arguments, status, cause) in [
        ("export penguins.csv -o out.csv", 1, "not a project"),
        ("export absent.umapscope -o out.csv", 1, "absent.umapscope"),
        ("export p.umapscope", 2, "--output"),
        ("export p.umapscope -o out.csv --color species", 2, "--color needs --plot"),
        ("export p.umapscope --plot out.png --color speceis", 1, "speceis"),
    ] {
        let ran = shell.run(arguments, 2);
        assert_eq!(ran.status, status, "{arguments}: {}", ran.err);
        assert!(ran.err.contains(cause), "{arguments}: {}", ran.err);
    }
}

/// Each network was written by the release of its format, which also gave the expected positions.
#[test]
fn released_networks_place_rows_where_they_did() {
    let shell = Shell::new();
    let cases: [(&[u8], &str, [f64; 4]); 2] = [
        (
            include_bytes!("../fixtures/format_1.safetensors"),
            "height,weight,smoker\n191.0,66.0,1\n160.3,7200,0\n",
            [0.025_556, -0.000_315, -4.894_546, -0.857_977],
        ),
        (
            include_bytes!("../fixtures/format_2.safetensors"),
            "height,weight,smoker,score\n178.9,69.7,no,-999\n169.7,7200,no,55\n",
            [0.126_204, -0.186_466, 1.286_915, -2.379_118],
        ),
    ];
    for (network, rows, expected) in cases {
        shell.write("network.safetensors", network);
        shell.write("rows.csv", rows);
        shell.ok("transform network.safetensors rows.csv -o placed.csv --backend cpu");
        let placed = shell.read("placed.csv");
        let first = rows.lines().next().unwrap().split(',').count();
        let positions: Vec<f64> = (placed.lines().skip(1))
            .flat_map(|line| line.split(',').skip(first).take(2).map(|cell| cell.parse().unwrap()))
            .collect();
        assert_eq!(positions.len(), expected.len());
        for (position, expected) in positions.iter().zip(expected) {
            assert!((position - expected).abs() < 1e-4, "{placed}");
        }
    }
}
