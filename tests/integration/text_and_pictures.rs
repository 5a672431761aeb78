//! Maps of texts and pictures on the command line. The tests with a pretrained model really download it.

use std::collections::BTreeSet;
use std::net::TcpListener;

use serde_json::Value;

use crate::shell::{Ran, Shell};

/// The sample has this many questions on each subject, one subject after another.
const QUESTIONS_PER_SUBJECT: usize = 40;

fn shell_with_questions() -> Shell {
    let shell = Shell::new();
    shell.write("questions.csv", include_str!("../../assets/banking.csv"));
    shell.write("new.csv", "text\nHow do I locate my card?\nwhat exchange rates do you use\n");
    shell
}

fn read_points(shell: &Shell, name: &str) -> Vec<[f32; 2]> {
    let file = std::fs::File::open(shell.0.path().join(name)).unwrap();
    npyz::NpyFile::new(file).unwrap().into_vec::<f32>().unwrap().as_chunks().0.to_vec()
}

/// The index of the point nearest to `target`, other than the one with the index `skipped`.
fn nearest(points: &[[f32; 2]], target: [f32; 2], skipped: Option<usize>) -> usize {
    let distance = |index: usize| (points[index][0] - target[0]).hypot(points[index][1] - target[1]);
    let others = (0..points.len()).filter(|&index| Some(index) != skipped);
    others.min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap()
}

/// The share of points whose nearest point is in the same group, where each `group_size` rows are a group.
fn purity(points: &[[f32; 2]], group_size: usize) -> f64 {
    let is_pure = |&row: &usize| nearest(points, points[row], Some(row)) / group_size == row / group_size;
    (0..points.len()).filter(is_pure).count() as f64 / points.len() as f64
}

/// Runs umapscope with an empty cache of models, and fails if it connects to the hub.
fn run_without_going_online(shell: &Shell, arguments: &str) -> Ran {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    hub.set_nonblocking(true).unwrap();
    let address = hub.local_addr().unwrap();
    let prelude = format!("export HF_HUB_CACHE=empty HF_ENDPOINT=http://{address} HF_HUB_DOWNLOAD_TIMEOUT=2");
    let ran = shell.run_after(&prelude, arguments);
    assert!(hub.accept().is_err(), "`{arguments}` went online");
    ran
}

#[test]
fn questions_are_mapped_and_their_clusters_named_with_no_flag_and_no_download() {
    let shell = shell_with_questions();
    let ran = run_without_going_online(&shell, "embed questions.csv -o map.npy --project p.umapscope");
    assert!(ran.err.contains("Embedded by TF-IDF"), "{}", ran.err);
    let points = read_points(&shell, "map.npy");
    let purity = purity(&points, QUESTIONS_PER_SUBJECT);
    assert!(purity > 0.8, "{purity}");

    shell.ok("transform p.umapscope new.csv -o new.npy");
    let placed = read_points(&shell, "new.npy");
    assert_eq!(placed[0], points[0]);
    assert_eq!(nearest(&points, placed[1], None) / QUESTIONS_PER_SUBJECT, 1);

    // The project gives the same map again, on any number of cores.
    assert_eq!(shell.run("embed p.umapscope -o again.npy", 1).status, 0);
    assert_eq!(read_points(&shell, "again.npy"), points);
    assert_eq!(shell.run("embed questions.csv -o one_core.npy", 1).status, 0);
    assert_eq!(read_points(&shell, "one_core.npy"), points);

    shell.ok("embed questions.csv --drop category --n-clusters 15 -o named.tsv");
    let named = shell.read("named.tsv");
    let column = named.lines().next().unwrap().split('\t').position(|name| name == "cluster_name").unwrap();
    let words: BTreeSet<&str> =
        named.lines().flat_map(|line| line.split('\t').nth(column).unwrap().split(", ")).collect();
    for word in ["refund", "exchange", "pin", "passcode"] {
        assert!(words.contains(word), "{word} is not in {words:?}");
    }
}

#[test]
fn a_saved_network_holds_its_vocabulary() {
    let shell = shell_with_questions();
    shell.ok("embed questions.csv --parametric --n-epochs 10 --backend cpu -o map.npy --save-network net.safetensors");
    shell.ok("transform net.safetensors new.csv --backend cpu -o new.npy");
    let [own, placed] = ["map.npy", "new.npy"].map(|name| read_points(&shell, name)[0]);
    assert!((own[0] - placed[0]).hypot(own[1] - placed[1]) < 1e-3, "{own:?} {placed:?}");
}

#[test]
fn text_is_chosen_alone_or_beside_columns_and_settings_replay_the_choice() {
    let shell = Shell::new();
    let features_of = |flags: &str| {
        shell.ok(&format!("embed penguins.csv -o map.npy --report report.json {flags}"));
        let report: Value = serde_json::from_str(&shell.read("report.json")).unwrap();
        assert_eq!(
            report["recipe"]["embedders"],
            serde_json::json!([{ "column": "island", "model": "tfidf" }])
        );
        report["features"].as_u64().unwrap()
    };
    assert_eq!(features_of("--text island"), 3);
    assert_eq!(features_of("--text island --columns body_mass_g --save-config c.toml"), 5);
    assert!(shell.read("c.toml").contains("text_model = \"tfidf\""));
    assert_eq!(features_of("--config c.toml"), 5);
    let ran = shell.run("embed penguins.csv -o map.npy --text body_mass_g", 2);
    assert!(
        ran.err.contains("\"body_mass_g\" is of kind number, and cannot be taken as text"),
        "{}",
        ran.err
    );
}

#[cfg(feature = "models")]
#[test]
fn a_project_holds_its_model_s_vectors_and_nothing_is_downloaded_unasked() {
    let shell = shell_with_questions();
    shell.ok(
        "embed questions.csv --model all-MiniLM-L6-v2 -o map.npy --project p.umapscope --report report.json",
    );
    let points = read_points(&shell, "map.npy");
    let purity = purity(&points, QUESTIONS_PER_SUBJECT);
    assert!(purity > 0.95, "{purity}");
    let report: Value = serde_json::from_str(&shell.read("report.json")).unwrap();
    assert_eq!(report["recipe"]["embedders"][0]["model"], "sentence-transformers/all-MiniLM-L6-v2");
    assert_eq!(report["recipe"]["embedders"][0]["revision"].as_str().unwrap().len(), 40);

    shell.ok("transform p.umapscope new.csv -o new.npy");
    assert_eq!(read_points(&shell, "new.npy")[0], points[0]);
    shell.write("mixed.csv", "text\nMy card has still not come\nLasagne with spinach and ricotta\n");
    shell.ok("transform p.umapscope mixed.csv -o mixed.tsv --report report.json");
    assert_eq!(
        serde_json::from_str::<Value>(&shell.read("report.json")).unwrap()["far_rows"],
        serde_json::json!([1])
    );

    assert_eq!(run_without_going_online(&shell, "embed p.umapscope -o again.npy").status, 0);
    assert_eq!(read_points(&shell, "again.npy"), points);
    assert_eq!(
        run_without_going_online(&shell, "export p.umapscope --keep-vectors -o vectors.tsv").status,
        0
    );
    let exported = shell.read("vectors.tsv");
    let last_cells = Vec::from_iter(exported.lines().map(|line| line.rsplit('\t').next().unwrap()));
    assert_eq!(last_cells[0], "text_embedding");
    assert_eq!(serde_json::from_str::<Vec<f32>>(last_cells[1]).unwrap().len(), 384);
    let ran = run_without_going_online(&shell, "transform p.umapscope new.csv -o new.npy");
    assert!(ran.err.contains("add --download"), "{}", ran.err);
}

#[cfg(feature = "models")]
#[test]
fn a_folder_of_pictures_is_mapped_and_an_unreadable_one_gets_no_place() {
    const PER_PATTERN: usize = 8;
    let shell = Shell::new();
    for pattern in ["rings", "stripes"] {
        std::fs::create_dir_all(shell.0.path().join("pictures").join(pattern)).unwrap();
        for index in 0..PER_PATTERN {
            let picture = image::GrayImage::from_fn(64, 64, |x, y| {
                let along =
                    if pattern == "rings" { (x as f32 - 32.0).hypot(y as f32 - 32.0) } else { x as f32 };
                [(127.0 + 127.0 * (along * (0.7 + 0.03 * index as f32)).sin()) as u8].into()
            });
            picture.save(shell.0.path().join(format!("pictures/{pattern}/{index}.png"))).unwrap();
        }
    }
    shell.write("pictures/stripes/torn.png", "not a picture");
    let ran = run_without_going_online(&shell, "embed pictures -o map.npy");
    assert!(
        ran.err.contains("To map the pictures in \"path\", choose it as a feature (--image)"),
        "{}",
        ran.err
    );

    let ran = shell.ok("embed pictures --image path --n-neighbors 5 -o map.npy --project p.umapscope");
    assert!(ran.err.contains("could not be embedded in 1 row, first in row 17"), "{}", ran.err);
    let points = read_points(&shell, "map.npy");
    assert!(points[2 * PER_PATTERN][0].is_nan());
    assert_eq!(purity(&points[..2 * PER_PATTERN], PER_PATTERN), 1.0);

    // The project needs neither the pictures nor the model for another map.
    std::fs::remove_dir_all(shell.0.path().join("pictures")).unwrap();
    assert_eq!(run_without_going_online(&shell, "embed p.umapscope --min-dist 0.5 -o again.npy").status, 0);
}
