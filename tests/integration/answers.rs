//! From a map to an answer on the command line: groups, named clusters, rows worth a look, and predicted labels.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use calamine::{Data, Reader, Xlsx};
use serde_json::Value;

use crate::shell::Shell;

const DIGITS: &str = include_str!("../../assets/digits.csv");

/// One line of a table, by the names of its columns.
type Line = BTreeMap<String, String>;

/// The lines of a tab-separated file that has no quoted cell.
fn read_lines(shell: &Shell, name: &str) -> Vec<Line> {
    let text = shell.read(name);
    let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
    let header: Vec<String> = lines.next().unwrap().collect();
    lines.map(|cells| header.iter().cloned().zip(cells).collect()).collect()
}

fn number(line: &Line, column: &str) -> f64 {
    line[column].parse().unwrap()
}

/// A fixed pseudo-random number from 0 to 1 for each pair.
fn uniform(row: usize, column: usize) -> f64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((row, column)) as f64 / u64::MAX as f64
}

/// The indices of `lines`, by rising `column`.
fn ranked_by(lines: &[Line], column: &str) -> Vec<usize> {
    let mut rows = Vec::from_iter(0..lines.len());
    rows.sort_by(|&a, &b| number(&lines[a], column).total_cmp(&number(&lines[b], column)));
    rows
}

#[test]
fn the_table_of_groups_and_the_cross_table_equal_those_of_pandas() {
    let fixture: Value = serde_json::from_str(include_str!("../fixtures/groups.json")).unwrap();
    let shell = Shell::new();
    shell.write("shop.csv", fixture["csv"].as_str().unwrap());
    shell.ok("summarize shop.csv --by region --outcome churn -o summary.tsv");
    shell.ok("summarize shop.csv --by region --cross plan -o crossed.tsv");
    for (name, key_column) in [("summary", "group"), ("crossed", "region")] {
        let lines = read_lines(&shell, &format!("{name}.tsv"));
        assert_eq!(lines.len(), 5, "four regions, and the rows that have none");
        for (group, figures) in fixture[name].as_object().unwrap() {
            let line = lines.iter().find(|line| line[key_column] == *group).unwrap();
            for (column, expected) in figures.as_object().unwrap() {
                match expected.as_f64() {
                    Some(expected) => {
                        assert!((number(line, column) - expected).abs() < 1e-9, "{column} of {line:?}")
                    }
                    None => assert_eq!(line[column], expected.as_str().unwrap()),
                }
            }
        }
    }
    let north = read_lines(&shell, "summary.tsv").into_iter().find(|line| line["group"] == "north").unwrap();
    assert!(north["rule"].starts_with("visits >"), "{north:?}");
}

#[test]
fn text_stays_text_in_a_workbook() {
    let texts = ["=1+1", "007", "<r><t>x</t></r>", "2024-03-01 or so", "http://example.org", "_x000D_"];
    let line = |row: usize| {
        format!(
            "{},{},{},{}\n",
            9_007_199_254_740_993 + 2 * row,
            texts[row % 6],
            uniform(row, 0),
            uniform(row, 1)
        )
    };
    let shell = Shell::new();
    shell.write("odd.csv", format!("id,note,a,b\n{}", (0..60).map(line).collect::<String>()));
    shell.ok("embed odd.csv --backend cpu -o map.xlsx");
    shell.ok("summarize odd.csv --by note -o groups.xlsx");
    let cells_of = |name: &str| {
        let mut workbook: Xlsx<_> = calamine::open_workbook(shell.0.path().join(name)).unwrap();
        let sheet = workbook.sheet_names()[0].clone();
        assert!(workbook.worksheet_formula(&sheet).unwrap().cells().all(|(.., formula)| formula.is_empty()));
        workbook.worksheet_range(&sheet).unwrap()
    };
    let map = cells_of("map.xlsx");
    for (row, text) in texts.into_iter().enumerate() {
        assert_eq!(map[(row + 1, 1)], Data::String(text.into()));
    }
    assert_eq!(map[(1, 0)], Data::String("9007199254740993".into()), "a spreadsheet would round this id");
    assert!(matches!(map[(1, 2)], Data::Float(_)));

    let line = |row: usize| {
        format!(
            "2020-03-01T23:{row:02}:00-05:00,2020-03-{:02},{},{}\n",
            1 + row % 28,
            uniform(row, 0),
            uniform(row, 1)
        )
    };
    shell.write("times.csv", format!("sent,day,a,b\n{}", (0..60).map(line).collect::<String>()));
    shell.ok("embed times.csv --backend cpu -o times.xlsx");
    let times = cells_of("times.xlsx");
    assert_eq!(times[(1, 0)], Data::String("2020-03-01T23:00:00-05:00".into()));
    assert!(matches!(times[(1, 1)], Data::DateTime(_)));

    let groups = cells_of("groups.xlsx");
    let names: BTreeSet<String> = groups.rows().skip(1).map(|cells| cells[0].to_string()).collect();
    assert_eq!(names, texts.map(String::from).into());
}

#[test]
fn flipped_labels_of_digits_have_the_lowest_agreement_and_get_their_own_suggested() {
    let is_flipped = |row: usize| row % 20 == 7;
    let (header, body) = DIGITS.split_once('\n').unwrap();
    let true_digits: Vec<&str> = body.lines().map(|line| &line[..1]).collect();
    let flip = |(row, line): (usize, &str)| {
        let digit: usize = line[..1].parse().unwrap();
        let shift = if is_flipped(row) { 1 + (9.0 * uniform(row, 0)) as usize } else { 0 };
        format!("{}{}\n", (digit + shift) % 10, &line[1..])
    };
    let shell = Shell::new();
    shell
        .write("digits.csv", format!("{header}\n{}", body.lines().enumerate().map(flip).collect::<String>()));
    shell.ok("embed digits.csv --backend cpu --check-label digit -o checked.tsv");

    let lines = read_lines(&shell, "checked.tsv");
    let (flipped, kept): (Vec<usize>, Vec<usize>) = (0..lines.len()).partition(|&row| is_flipped(row));
    let agreement: Vec<f64> = lines.iter().map(|line| number(line, "label_agreement")).collect();
    let wins = |&bad: &usize| {
        let against = |&good: &usize| 0.5 - 0.5 * f64::from(agreement[bad].total_cmp(&agreement[good]) as i8);
        kept.iter().map(against).sum::<f64>()
    };
    let auc = flipped.iter().map(wins).sum::<f64>() / (flipped.len() * kept.len()) as f64;
    assert!(auc >= 0.98, "{auc}");
    let mended = flipped.iter().filter(|&&row| lines[row]["suggested_label"] == true_digits[row]).count();
    assert!(10 * mended >= 9 * flipped.len(), "{mended} of {}", flipped.len());
}

#[test]
fn planted_outliers_and_duplicates_lead_their_lists() {
    let mut rows: Vec<[f64; 5]> = (0..1500)
        .map(|row| [0, 1, 2, 3, 4].map(|column| 10.0 + 6.0 * (row % 3) as f64 + 2.0 * uniform(row, column)))
        .collect();
    // A slipped decimal point, which the recipe clips; and a value that is odd only for its own group.
    rows[100][1] *= 10.0;
    rows[900][3] += 12.0;
    rows[40] = rows[1200];
    rows[77] = rows[500].map(|value| value + 0.002);
    let line = |(row, values): (usize, &[f64; 5])| {
        format!("S{row},{}\n", values.map(|value| format!("{value:.3}")).join(","))
    };
    let shell = Shell::new();
    shell.write(
        "stones.csv",
        format!("id,a,b,c,d,e\n{}", rows.iter().enumerate().map(line).collect::<String>()),
    );
    shell.ok("embed stones.csv --backend cpu --row-scores -o scored.tsv");

    let lines = read_lines(&shell, "scored.tsv");
    assert_eq!(ranked_by(&lines, "outlier_score")[1498..], [900, 100]);
    assert_eq!(lines[100]["outlier_columns"], "b");
    assert_eq!(lines[900]["outlier_columns"], "d");
    assert_eq!(ranked_by(&lines, "nearest_distance")[..4], [40, 1200, 77, 500]);
    assert_eq!(lines[40]["nearest_row"], "1200");
    assert_eq!(lines[500]["nearest_id"], "S77");
}

#[test]
fn clusters_are_counted_named_summarised_and_predicted_for_new_rows() {
    let shell = Shell::new();
    shell.ok("embed penguins.csv --backend cpu --n-clusters 3 -o map.tsv --project work.umapscope");
    let lines = read_lines(&shell, "map.tsv");
    let clusters: BTreeMap<&str, &str> = (lines.iter().filter(|line| !line["cluster"].is_empty()))
        .map(|line| (line["cluster"].as_str(), line["cluster_name"].as_str()))
        .collect();
    assert_eq!(Vec::from_iter(clusters.keys().copied()), ["1", "2", "3"]);
    assert_eq!(BTreeSet::from_iter(clusters.values()).len(), 3, "{clusters:?}");
    assert!(clusters.values().all(|name| name.chars().any(char::is_alphabetic)), "{clusters:?}");

    shell.ok("summarize work.umapscope --by cluster --outcome species -o groups.tsv");
    for group in read_lines(&shell, "groups.tsv").iter().take(3) {
        assert_eq!(group["group_name"], clusters[group["group"].as_str()]);
        let members = lines.iter().filter(|line| line["cluster"] == group["group"]);
        assert_eq!(number(group, "rows"), members.count() as f64);
    }

    shell.ok("embed work.umapscope --backend cpu --n-clusters 5 --project again.umapscope");
    for (column, count) in [("cluster", 5), ("cluster_previous", 3)] {
        shell.ok(&format!("summarize again.umapscope --by {column} -o again.tsv"));
        assert_eq!(
            read_lines(&shell, "again.tsv").iter().filter(|line| !line["group"].is_empty()).count(),
            count
        );
    }

    let penguins = shell.read("penguins.csv");
    let without_species = penguins.lines().map(|line| format!("{}\n", line.split_once(',').unwrap().1));
    shell.write("new.csv", without_species.collect::<String>());
    for column in ["species", "cluster"] {
        shell.ok(&format!(
            "transform work.umapscope new.csv --backend cpu --predict {column} -o {column}.tsv"
        ));
        let placed = read_lines(&shell, &format!("{column}.tsv"));
        let right =
            placed.iter().zip(&lines).filter(|(new, old)| new[&format!("predicted_{column}")] == old[column]);
        assert!(right.count() >= 330, "{column}");
        assert!((0.3..=1.0).contains(&number(&placed[0], &format!("predicted_{column}_confidence"))));
    }
}

#[test]
fn clusters_of_texts_are_named_by_their_words_without_stop_words() {
    let topics = ["the refund of my order", "the password of my account", "the delivery of my parcel"];
    let line = |row: usize| {
        let vector = [0, 1, 2, 3]
            .map(|axis| (uniform(row, axis) + if axis == row % 3 { 9.0 } else { 0.0 }).to_string());
        format!(
            "{{\"text\": \"what about {} from day {row}\", \"emb\": [{}]}}\n",
            topics[row % 3],
            vector.join(",")
        )
    };
    let shell = Shell::new();
    shell.write("tickets.jsonl", (0..300).map(line).collect::<String>());
    shell.ok("embed tickets.jsonl --backend cpu --n-clusters 3 -o map.tsv");
    for (line, word) in read_lines(&shell, "map.tsv").iter().zip(["refund", "password", "delivery"]) {
        let words: Vec<&str> = line["cluster_name"].split(", ").collect();
        assert!(words.contains(&word), "{words:?}");
        assert!(
            !words.iter().any(|word| ["the", "of", "my"].contains(word) || word.contains("emb")),
            "{words:?}"
        );
    }
}

#[test]
fn a_split_figure_has_a_titled_panel_for_each_value_or_colouring() {
    let shell = Shell::new();
    shell.ok("embed penguins.csv --backend cpu --project work.umapscope --plot islands.svg --split island --plot-preset slide");
    let svg = shell.read("islands.svg");
    for text in [">Biscoe<", ">Dream<", ">Torgersen<", ">124 rows<", "width=\"2560\""] {
        assert!(svg.contains(text), "{text}");
    }
    shell.ok("export work.umapscope --plot two.svg --color sex --color body_mass_g");
    let svg = shell.read("two.svg");
    assert!(svg.contains(">sex<"));
    assert!(svg.contains(">body_mass_g<"));
}
