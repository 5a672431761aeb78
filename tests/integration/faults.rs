//! The binary under faults: a full disk, signals, too little memory, and damaged or awkward files.

use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGKILL, SIGTERM};
use serde_json::Value;

use crate::shell::Shell;

/// An .npy file whose header claims `shape`, and which holds `values` floats, whether or not those agree.
fn npy(shape: &str, values: usize) -> Vec<u8> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n");
    let values = (0..values).flat_map(|index| (index as f32 * 0.37).sin().to_le_bytes());
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()]
        .concat()
        .into_iter()
        .chain(values)
        .collect()
}

fn zipped(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_full_disk_or_an_unwritable_folder_leaves_the_old_file_intact() {
    let shell = Shell::new();
    for (flag, name) in
        [("-o", "old.csv"), ("-o", "old.parquet"), ("--project", "old.umapscope"), ("--plot", "old.png")]
    {
        shell.write(name, "old");
        // Writes then fail part of the way, as on a full disk.
        let ran = shell.run_after(
            "trap '' XFSZ; ulimit -f 2",
            &format!("embed penguins.csv {flag} {name} --backend cpu --n-epochs 0"),
        );
        assert_eq!(ran.status, 1, "{}", ran.err);
        assert!(ran.err.contains(&format!("cannot write {name}")), "{}", ran.err);
        assert!(ran.err.contains("too large"), "{}", ran.err);
        assert_eq!(shell.read(name), "old");
    }
    assert_eq!(shell.unfinished_files(), 0);
    // Not even root can write here.
    let folder = if cfg!(target_os = "linux") { "/proc" } else { "/System" };
    let ran = shell.run(&format!("embed penguins.csv -o {folder}/map.csv"), 2);
    assert_eq!(ran.status, 1, "{}", ran.err);
    assert!(ran.err.starts_with("error: cannot write"), "{}", ran.err);
    assert!(ran.err.contains("in its folder"), "{}", ran.err);
}

#[test]
fn ctrl_c_or_a_kill_during_a_save_leaves_the_old_file_intact() {
    let shell = Shell::new();
    shell.write("wide.npy", npy("(2000, 5000)", 10_000_000));
    shell.write("old.csv", "old");
    let cases = [
        (SIGINT, SIG_DFL, 0),
        (SIGHUP, SIG_DFL, 0),
        (SIGTERM, SIG_DFL, 0),
        (SIGKILL, SIG_DFL, 1),
        (SIGHUP, SIG_IGN, 0),
    ];
    for (signal, disposition, temp_files_left) in cases {
        let mut command = shell
            .command("", "embed wide.npy -o old.csv --keep-vectors --backend cpu --n-epochs 0 --init random");
        // SAFETY: `libc::signal` is async-signal-safe, so it may be called between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::signal(signal, disposition);
                Ok(())
            })
        };
        let before = shell.unfinished_files();
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        while shell.unfinished_files() == before {
            assert!(child.try_wait().unwrap().is_none(), "the save was not seen");
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &format!("kill -{signal} {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        // An ignored signal, as under `nohup`, lets the save finish.
        let dies = disposition == SIG_DFL;
        assert_eq!(child.wait().unwrap().signal(), dies.then_some(signal));
        assert_eq!(shell.read("old.csv") == "old", dies);
        assert_eq!(shell.unfinished_files() - before, temp_files_left);
    }
}

#[test]
fn data_too_large_for_a_memory_cap_is_refused_with_its_size() {
    let shell = Shell::new();
    let mut zeros = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zeros.write_all(&b"0,0\n".repeat(1 << 22)).unwrap();
    // Each key is in two rows, so the keys are not refused as ids.
    let keys: String = (0..20_000).map(|key| format!("{{\"{key}\": 1}}\n").repeat(2)).collect();
    let names: String = (0..100_000).map(|name| format!("c{name},")).collect();
    // Three rows of 100,001 cells, and then many rows of two cells.
    let wide_rows: String = (0..100_000).map(|_| "1,").chain(["1\n"]).cycle().take(300_003).collect();
    let ragged = format!("{names}last\n{wide_rows}{}", "1,2\n".repeat(100_000));
    let cases: [(&str, Vec<u8>, &str); 9] = [
        ("shape.npy", npy("(1000000000, 1000)", 4), "does not fit in its"),
        ("overflow.npy", npy("(4294967296, 4294967296, 4)", 4), "shape"),
        ("nested.npy", npy(&("(".repeat(3000) + &")".repeat(3000)), 4), "nested too deeply"),
        ("header.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".into(), "claims 4294967295 bytes"),
        (
            "wide.npz",
            zipped(&[("x.npy", &npy("(1, 4000001)", 4_000_001))]),
            "4,000,001 columns, and the limit is 4,000,000",
        ),
        ("bomb.csv.gz", zeros.finish().unwrap().repeat(1000), "unpacks to"),
        ("keys.jsonl", keys.into(), "a table of"),
        ("ragged.csv", ragged.into(), "x 100,001 needs about"),
        (
            "tall.npy",
            npy("(2000000, 1)", 2_000_000),
            "a map of 2,000,000 rows with n_neighbors 256 and n_components 2 needs about 18.9 GB",
        ),
    ];
    let fixtures = ["huge.parquet", "huge.feather", "huge.h5ad", "huge.xlsx", "huge.ods"]
        .map(|name| (name, std::fs::read(format!("tests/fixtures/claims/{name}")).unwrap(), "GB of memory"));
    let cap = if cfg!(target_os = "linux") { "ulimit -v 1500000" } else { "export UMAPSCOPE_MEMORY_MB=1000" };
    for (name, bytes, cause) in cases.into_iter().chain(fixtures) {
        shell.write(name, bytes);
        let ran = shell.run_after(cap, &format!("embed {name} -o map.npy --backend cpu --n-neighbors 256"));
        assert_eq!(ran.status, 1, "{name}: {} {}", ran.status, ran.err);
        assert!(ran.err.contains(cause), "{name}: {} {}", ran.status, ran.err);
    }
    assert_eq!(shell.run_after(cap, "embed penguins.csv -o map.npy --backend cpu").status, 0);
    let ran = shell.run_after("export UMAPSCOPE_MEMORY_MB=500", "embed tall.npy -o map.npy --backend cpu");
    assert_eq!(ran.status, 1, "{}", ran.err);
    assert!(ran.err.contains("MB is free"), "{}", ran.err);
}

#[test]
fn a_truncated_or_corrupt_file_opens_or_gives_an_error_that_names_it() {
    let shell = Shell::new();
    let formats = [
        "twin.parquet",
        "twin.feather",
        "twin.arrows",
        "twin.xlsx",
        "twin.ods",
        "matrix.npz",
        "matrix_f4.npy",
        "cells_csr.h5ad",
    ];
    for path in formats.map(|name| format!("formats/{name}")).into_iter().chain(["format_1.umapscope".into()])
    {
        let whole = std::fs::read(format!("tests/fixtures/{path}")).unwrap();
        let name = path.trim_start_matches("formats/");
        for offset in (1..20).map(|step| step * whole.len() / 20) {
            let mut corrupt = whole.clone();
            corrupt[offset..offset + 4].fill(0x7f);
            for (bytes, may_open) in [(&whole[..offset], name.ends_with("arrows")), (&corrupt[..], true)] {
                shell.write(name, bytes);
                // With this variable, a panic that is caught is printed too.
                let ran = shell.run_after("export RUST_BACKTRACE=full", &format!("inspect {name}"));
                let is_handled = (ran.status == 0 && may_open)
                    || (ran.status == 1 && ran.err.contains(&format!("cannot read {name}")));
                assert!(is_handled, "{name} at {offset}: {} {}", ran.status, ran.err);
                assert!(
                    !ran.err.contains("panicked at src/"),
                    "{name} at {offset}: {} {}",
                    ran.status,
                    ran.err
                );
            }
        }
    }
}

#[test]
fn only_text_that_a_spreadsheet_would_run_is_escaped_and_counted() {
    let shell = Shell::new();
    let table = "=name,x,y,change\n=1+1,-1.5,2,-5%\n@cmd,2.5,-7,+3%\n-,4.5,1,2%\nplain,0.5,-3,-1%\n";
    shell.write("t.csv", table);
    let exported_source_columns = |flags: &str| {
        let ran = shell.ok(&format!("embed t.csv -o map.csv --backend cpu --report r.json {flags}"));
        let count =
            serde_json::from_str::<Value>(&shell.read("r.json")).unwrap()["escaped_cells"].as_u64().unwrap();
        assert_eq!(ran.err.contains("before 3 cells"), count == 3);
        let without_coordinates = |line: &str| line.rsplitn(3, ',').last().unwrap().to_owned() + "\n";
        (shell.read("map.csv").lines().map(without_coordinates).collect::<String>(), count)
    };
    assert_eq!(exported_source_columns(""), (table.replace('=', "'=").replace('@', "'@"), 3));
    assert_eq!(exported_source_columns("--raw-text"), (table.into(), 0));
    assert!(!shell.ok("embed t.csv -o map.parquet --backend cpu").err.contains("apostrophe"));
}

#[test]
fn a_parquet_column_that_is_shorter_than_its_table_is_refused() {
    let shell = Shell::new();
    shell.write("t.parquet", std::fs::read("tests/fixtures/claims/short_column.parquet").unwrap());
    let ran = shell.run("inspect t.parquet", 2);
    assert_eq!(ran.status, 1, "{}", ran.err);
    assert!(ran.err.contains("fewer rows than its footer says"), "{}", ran.err);
}

#[test]
fn an_export_with_escaped_formulas_is_placed_like_its_source() {
    let shell = Shell::new();
    shell.write("t.csv", "-log10p,kind\n1.5,-ve\n2.5,-ve\n4.5,a;=b\n0.5,a;=b\n");
    shell.ok("embed t.csv -o map.csv --project p.umapscope --columns=-log10p,kind --backend cpu");
    for name in ["t", "map"] {
        assert!(
            !shell
                .ok(&format!("transform p.umapscope {name}.csv -o {name}.npy --backend cpu"))
                .err
                .contains("not seen")
        );
    }
    let [source, export] = ["t.npy", "map.npy"].map(|name| std::fs::read(shell.0.path().join(name)).unwrap());
    assert_eq!(source, export);
    assert!(shell.read("map.csv").starts_with("'-log10p"));
}

#[test]
fn an_unused_array_with_a_deeply_nested_header_is_skipped() {
    let shell = Shell::new();
    shell.write(
        "t.npz",
        zipped(&[("deep.npy", &npy("((((((1,),),),),),)", 1)), ("x.npy", &npy("(5, 2)", 10))]),
    );
    assert!(shell.ok("inspect t.npz").err.contains("Not used: deep"));
}

#[test]
fn a_lone_row_with_an_ambiguous_decimal_mark_is_placed_as_it_was_in_the_whole_table() {
    let shell = Shell::new();
    shell.write("t.tsv", "x\ty\n1,250\t2,500\n0,5\t3,25\n4,75\t1,5\n2,125\t0,25\n3,5\t4,5\n");
    shell.write("alone.tsv", "x\ty\n1,250\t2,500\n");
    shell.write("other_style.csv", "x,y\n1.250,2.500\n");
    shell.ok("embed t.tsv -o map.csv --project p.umapscope --backend cpu");
    let first_row = |name: &str| shell.read(name).lines().nth(1).unwrap().to_owned();
    for name in ["alone.tsv", "other_style.csv"] {
        shell.ok(&format!("transform p.umapscope {name} -o placed.csv --backend cpu"));
        assert_eq!(first_row("placed.csv"), first_row("map.csv") + ",false", "{name}");
    }
}
