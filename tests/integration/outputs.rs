//! What the binary's outputs may replace, who may read them, and what they hold.

use std::fs::Permissions;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::Value;

use crate::shell::{Ran, Shell};

const QUICK_FLAGS: &str = "--backend cpu --n-epochs 0";
const LABELLED_PROJECT: &[u8] = include_bytes!("../fixtures/format_1.umapscope");

impl Shell {
    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// A file's permission bits.
    fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().mode() & 0o777
    }

    fn set_mode(&self, name: &str, mode: u32) {
        std::fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    /// Runs `embed` with `QUICK_FLAGS`, under a known umask.
    fn embed(&self, arguments: &str) -> Ran {
        self.run_after("umask 022", &format!("embed {arguments} {QUICK_FLAGS}"))
    }

    #[track_caller]
    fn assert_embeds(&self, arguments: &str) {
        let ran = self.embed(arguments);
        assert_eq!(ran.status, 0, "{}", ran.err);
    }

    /// Checks that `embed` fails with `cause` before it prints anything else, and so before it reads the
    /// table.
    #[track_caller]
    fn assert_refuses(&self, arguments: &str, cause: &str) {
        let ran = self.embed(arguments);
        assert!(ran.err.starts_with("error: "), "{arguments}: {}", ran.err);
        assert!(ran.err.contains(cause), "{arguments}: {}", ran.err);
    }

    /// Runs `embed`, and suspends it while `interfere` runs: after the table is read, and before the map is
    /// done.
    fn embed_while(&self, arguments: &str, interfere: impl FnOnce()) -> Ran {
        let mut command = self.command("", &format!("embed {arguments} --backend cpu --n-epochs 10000"));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut err = String::new();
        stderr.read_line(&mut err).unwrap();
        // SAFETY: the call takes only numbers, and the child has not been waited for, so its id is still its own.
        let signal = |signal| assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
        signal(libc::SIGSTOP);
        interfere();
        signal(libc::SIGCONT);
        stderr.read_to_string(&mut err).unwrap();
        Ran { status: child.wait().unwrap().code().unwrap_or(-1), out: String::new(), err }
    }

    fn column_names(&self, file: &str) -> Vec<String> {
        let table: Value = serde_json::from_str(&self.ok(&format!("inspect {file} --json")).out).unwrap();
        table["columns"]
            .as_array()
            .unwrap()
            .iter()
            .map(|column| column["name"].as_str().unwrap().into())
            .collect()
    }

    /// Every entry of a project, unpacked.
    fn unzipped(&self, name: &str) -> Vec<u8> {
        let mut archive = zip::ZipArchive::new(std::io::Cursor::new(self.bytes(name))).unwrap();
        let mut bytes = Vec::new();
        for index in 0..archive.len() {
            archive.by_index(index).unwrap().read_to_end(&mut bytes).unwrap();
        }
        bytes
    }
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[test]
fn a_project_with_the_users_work_is_replaced_only_by_force() {
    let shell = Shell::new();
    shell.write("work.umapscope", LABELLED_PROJECT);
    shell.assert_refuses("penguins.csv --project work.umapscope", "drilled maps; --force replaces it");
    assert_eq!(shell.bytes("work.umapscope"), LABELLED_PROJECT);
    shell.assert_embeds("penguins.csv --project work.umapscope --force");
    shell.assert_embeds("penguins.csv --project work.umapscope");

    shell.write("cut.umapscope", &LABELLED_PROJECT[..LABELLED_PROJECT.len() - 50]);
    shell.assert_refuses("penguins.csv --project cut.umapscope", "cannot read; --force replaces it");
}

#[test]
fn an_output_replaces_its_own_kind_of_file_and_no_other() {
    let shell = Shell::new();
    let all = "penguins.csv -o map.npy --report report.txt --save-config settings --save-neighbors lists.npz \
        --save-graph graph.npz --plot map.png";
    shell.assert_embeds(all);
    shell.assert_embeds(all);
    shell.write("work.umapscope", LABELLED_PROJECT);
    shell.write("rows.json", "[{\"a\": 1}]");
    shell.write("Cargo.toml", "[package]\nname = \"mine\"");
    shell.write("notes.txt", "# My notes");
    shell.write("data.npz", include_bytes!("../fixtures/formats/matrix.npz"));
    symlink("notes.txt", shell.path("link.csv")).unwrap();
    for (flag, name) in [
        ("--report", "work.umapscope"),
        ("--report", "rows.json"),
        ("--report", "notes.txt"),
        ("--report", "map.png"),
        ("--save-config", "Cargo.toml"),
        ("--save-config", "notes.txt"),
        ("--save-neighbors", "data.npz"),
        ("--save-neighbors", "graph.npz"),
        ("--save-graph", "map.npy"),
        ("-o", "link.csv"),
    ] {
        let before = shell.bytes(name);
        shell.assert_refuses(
            &format!("penguins.csv --plot new.svg --force {flag} {name}"),
            "that is there is not",
        );
        assert_eq!(shell.bytes(name), before, "{flag} {name}");
    }
}

#[test]
fn two_outputs_cannot_be_one_file_under_two_names() {
    let shell = Shell::new();
    symlink(".", shell.path("here")).unwrap();
    symlink("map.csv", shell.path("dangling.json")).unwrap();
    for report in ["here/map.csv", "./map.csv", "dangling.json"] {
        shell.assert_refuses(
            &format!("penguins.csv -o map.csv --report {report}"),
            "is named for two outputs",
        );
    }
}

#[test]
fn a_replaced_file_keeps_its_links_permissions_and_group() {
    let shell = Shell::new();
    symlink("target.csv", shell.path("link.csv")).unwrap();
    shell.assert_embeds("penguins.csv -o link.csv");
    assert!(shell.path("link.csv").is_symlink());
    let exported = shell.read("target.csv");

    // Root can give a file any group. Other users can give it only a group that they are in.
    let listed = std::process::Command::new("id").arg("-G").output().unwrap().stdout;
    let own_groups = String::from_utf8(listed).unwrap();
    let mut groups = own_groups.split_whitespace().map(|group| group.parse().unwrap()).chain([4321]);
    let group = groups.rfind(|&group| chown(shell.path("target.csv"), None, Some(group)).is_ok()).unwrap();
    shell.set_mode("target.csv", 0o640);
    shell.assert_embeds("penguins.csv -o link.csv");
    assert_eq!(shell.path("target.csv").metadata().unwrap().gid(), group);
    assert_eq!(shell.mode("target.csv"), 0o640);

    std::fs::hard_link(shell.path("target.csv"), shell.path("twin.csv")).unwrap();
    for old in ["short".into(), exported.repeat(2)] {
        shell.write("twin.csv", old);
        shell.assert_embeds("penguins.csv -o target.csv");
        assert_eq!(shell.read("twin.csv"), exported);
    }

    symlink("circle.csv", shell.path("circle.csv")).unwrap();
    shell.assert_refuses("penguins.csv -o circle.csv", "round in a circle");
}

#[test]
fn no_output_is_more_readable_than_its_source() {
    let names = ["map.csv", "p.umapscope", "p.svg", "r.json", "c.toml", "n.npz", "g.npz"];
    let all = "penguins.csv -o map.csv --project p.umapscope --plot p.svg --report r.json --save-config c.toml \
        --save-neighbors n.npz --save-graph g.npz";
    let replacing = Shell::new();
    for mode in [0o644, 0o640, 0o600] {
        for shell in [&Shell::new(), &replacing] {
            shell.set_mode("penguins.csv", mode);
            shell.assert_embeds(all);
            assert_eq!(names.map(|name| shell.mode(name)), [mode; 7]);
        }
    }
    let shell = replacing;
    shell.write("open.csv", shell.read("penguins.csv"));
    shell.set_mode("open.csv", 0o644);
    shell.ok("transform p.umapscope open.csv -o placed.csv --backend cpu");
    shell.assert_embeds("open.csv --metadata penguins.csv -o joined.csv");
    assert_eq!(["placed.csv", "joined.csv"].map(|name| shell.mode(name)), [0o600; 2]);
}

#[test]
fn a_failed_output_does_not_stop_the_others_and_a_blocked_one_is_written_under_another_name() {
    let shell = Shell::new();
    std::fs::create_dir(shell.path("gone")).unwrap();
    let arguments = "penguins.csv --project p.umapscope -o map.csv --plot gone/p.svg --report r.json";
    let ran = shell.embed_while(arguments, || {
        shell.write("p.umapscope", LABELLED_PROJECT);
        std::fs::remove_dir(shell.path("gone")).unwrap();
    });
    assert_eq!(ran.status, 1);
    assert!(ran.err.contains("It was written as p-2.umapscope instead"), "{}", ran.err);
    assert!(ran.err.contains("and wrote p-2.umapscope, map.csv, r.json."), "{}", ran.err);
    assert!(ran.err.contains("cannot write gone/p.svg: there is no folder"), "{}", ran.err);
    assert_eq!(shell.bytes("p.umapscope"), LABELLED_PROJECT);
    assert_eq!(shell.column_names("p-2.umapscope"), shell.column_names("penguins.csv"));
}

#[test]
fn genes_from_a_file_that_was_rewritten_during_the_run_reach_no_output() {
    let shell = Shell::new();
    shell.write("cells.h5ad", include_bytes!("../fixtures/formats/cells_csr.h5ad"));
    // The high negative sample rate makes this tiny run last long enough to be suspended.
    let arguments = "cells.h5ad --project p.umapscope -o map.csv --keep-vectors --negative-sample-rate 100";
    let ran = shell.embed_while(arguments, || {
        shell.write("cells.h5ad", include_bytes!("../fixtures/formats/cells_csc.h5ad"));
    });
    assert_eq!(ran.status, 1);
    assert!(ran.err.contains("error: cells.h5ad changed while it was open, so these could not be kept: X."));
    for output in ["p.umapscope", "map.csv"] {
        let names = shell.column_names(output);
        assert!(names.contains(&"X_pca".into()), "{output}");
        assert!(!names.contains(&"X".into()), "{output}");
    }
}

#[test]
fn a_dropped_column_is_in_no_output() {
    let shell = Shell::new();
    let line =
        |row: usize| format!("{},{},{},{}\n", row % 7, row * row, ["hush", "quiet"][row % 2], row * 31);
    let text =
        "a,b,illness,salary\n".to_owned() + &(0..40).map(line).collect::<String>() + "1,2,hush,classified\n";
    shell.write("staff.csv", text);
    let outputs = "-o map.csv --project p.umapscope --report r.json --plot p.svg";
    let assert_no_trace = || {
        let all = [
            shell.bytes("map.csv"),
            shell.unzipped("p.umapscope"),
            shell.bytes("r.json"),
            shell.bytes("p.svg"),
        ];
        for secret in ["hush", "classified", "salary"] {
            assert_eq!(
                all.each_ref().map(|bytes| contains(bytes, secret.as_bytes())),
                [false; 4],
                "{secret}"
            );
        }
        assert_eq!(shell.column_names("p.umapscope"), ["a", "b"]);
    };
    shell.assert_embeds(&format!("staff.csv --drop illness,salary --save-config c.toml {outputs}"));
    assert_no_trace();
    shell.assert_embeds(&format!("staff.csv --config c.toml {outputs}"));
    assert_no_trace();
    shell.assert_embeds("staff.csv --target illness --project whole.umapscope");
    shell.assert_embeds(&format!("whole.umapscope --drop illness,salary {outputs}"));
    assert!(!contains(&shell.unzipped("p.umapscope"), b"illness\""));
    assert_eq!(shell.column_names("p.umapscope"), ["a", "b"]);
    assert!(!contains(&shell.unzipped("p.umapscope"), b"classified"));

    for file in ["staff.csv", "whole.umapscope"] {
        shell.assert_refuses(&format!("{file} --drop Salary -o map.csv"), "no column named \"Salary\"");
    }
    let ran = shell.embed("staff.csv --exclude salary -o map.csv");
    assert!(ran.err.contains("Not used as features: salary."), "{}", ran.err);
}

#[test]
fn a_column_dropped_from_a_bare_matrix_is_removed_from_the_stored_matrix() {
    let shell = Shell::new();
    shell.write("m.npy", include_bytes!("../fixtures/formats/matrix_f4.npy"));
    shell.assert_embeds("m.npy --drop 0,2,3,4,5,6,7,8 --project p.umapscope");
    assert_eq!(shell.column_names("p.umapscope"), ["1", "9"]);
    assert_eq!(shell.array::<f32>("p.umapscope", "table/matrix_0")[..4], [1.0, 0.0, 11.0, 19.0]);
}

#[test]
fn a_supervised_figure_names_its_target_under_any_title() {
    let shell = Shell::new();
    for (flag, title) in [("--title Birds", ">Birds, shaped by sex<"), ("--title=", ">Shaped by sex<")] {
        shell.assert_embeds(&format!("penguins.csv --target sex --plot p.svg {flag}"));
        assert!(shell.read("p.svg").contains(title), "{flag}");
    }
}

#[test]
fn an_adapter_is_picked_by_its_number_and_a_wrong_name_is_refused() {
    let shell = Shell::new();
    shell.ok("embed penguins.csv -o map.npy --n-epochs 1 --adapter 1 --report r.json");
    let report: Value = serde_json::from_str(&shell.read("r.json")).unwrap();
    assert!(shell.ok("devices").out.starts_with(report["adapter"].as_str().unwrap()));
    let ran = shell.run("embed penguins.csv -o map.npy --adapter abacus", 2);
    assert_eq!(ran.status, 2);
    assert!(ran.err.contains("no adapter matches \"abacus\"; this machine has 1 ("), "{}", ran.err);
}
