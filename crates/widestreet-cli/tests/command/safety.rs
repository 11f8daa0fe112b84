//! Nothing is damaged, and a failure to write is never silent.

use std::fs;
use std::process::Stdio;

use crate::support::{Folder, pets};

#[test]
fn a_failure_leaves_the_old_model_and_no_other_file() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m");
    let before = folder.read("m");
    folder.fails("train pets.csv -o m -C 0", "C must be");
    folder.fails("train absent -o m", "can't read");
    assert!(folder.read("m") == before);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn the_data_is_never_replaced() {
    let folder = Folder::new();
    fs::hard_link(folder.path("pets.csv"), folder.path("link")).unwrap();
    for output in ["pets.csv", "./pets.csv", "link"] {
        folder.fails(&format!("train pets.csv -o {output}"), "would replace pets.csv");
    }
    assert_eq!(folder.read("pets.csv"), pets().as_bytes());
}

#[test]
fn the_output_is_checked_before_the_data_is_read() {
    let folder = Folder::new();
    folder.fails("train absent -o nowhere/m", "can't save nowhere/m");
    folder.fails("train absent -o .", "is a directory");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m");
    folder.write("many", "1,900\n".repeat(50_000));
    for line in ["predict m many", "predict m many --json", "evaluate m pets.csv", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m");
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = folder.command("predict m pets.csv").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"error: can't write to standard output"));
}
