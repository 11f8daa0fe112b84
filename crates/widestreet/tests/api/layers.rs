//! The order of the library's layers, as docs/architecture.md gives it.

use std::fs;
use std::path::{Path, PathBuf};

/// Each may use those before it.
const LAYERS: [&str; 12] = [
    "error",
    "runtime",
    "data",
    "kernel",
    "solver",
    "model",
    "estimator",
    "prepare",
    "pipeline",
    "select",
    "explain",
    "generate",
];

fn source_files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| source_files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn each_layer_uses_only_those_before_it_and_by_their_paths() {
    let (root, mut faults) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
    let rank = |name: &str| LAYERS.iter().position(|&layer| layer == name);
    for file in source_files(root.clone()).iter().filter(|file| !file.ends_with("lib.rs")) {
        let top = Path::new(file.strip_prefix(&root).unwrap().iter().next().unwrap());
        let own = rank(top.file_stem().unwrap().to_str().unwrap()).expect("it is in a layer");
        let text = fs::read_to_string(file).unwrap();
        // Documentation may link to anything.
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            for path in line.split("crate::").skip(1) {
                let name = path.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                if rank(name).is_none_or(|used| used > own) {
                    faults.push(format!("{}: {line}", file.display()));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
