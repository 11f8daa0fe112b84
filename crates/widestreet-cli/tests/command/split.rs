//! `split` deals out a file's rows as they are.

use crate::support::{Folder, kind, lines, pets};

/// The text of the two sides.
fn split(folder: &Folder, flags: &str) -> [String; 2] {
    folder.run(&format!("split data --train a --test b {flags}"));
    ["a", "b"].map(|name| String::from_utf8(folder.read(name)).unwrap())
}

#[test]
fn rows_come_out_as_they_went_in_with_each_class_shared_fairly() {
    let (folder, start) = (Folder::new(), "\u{feff}Pets\r\nsize; note; kind\r\n");
    let rows = Vec::from_iter(
        (0..60).map(|row| format!("{row},50; \"a\nb {}\" ;{}\r\n", row % 2, kind(row))),
    );
    folder.write("data", format!("{start}{}", rows.concat()));
    let sides = split(&folder, "--test-size 0.25");
    let (test, train): (Vec<_>, _) =
        rows.into_iter().partition(|row| sides[1].contains(&format!("\n{row}")));
    assert_eq!(sides, [&train, &test].map(|rows| format!("{start}{}", rows.concat())));
    for class in 0..3 {
        assert_eq!(sides[1].matches(kind(class)).count(), 5);
    }
    assert_eq!(split(&folder, "--test-size 0.25"), sides);
    assert_ne!(split(&folder, "--test-size 0.25 --seed 1"), sides);
}

#[test]
fn copies_and_groups_stay_on_one_side() {
    let folder = Folder::new();
    let first_cells =
        |side: &str| Vec::from_iter(side.lines().skip(1).map(|row| row[..2].to_owned()));
    for (header, second, flags) in [("x,id,y", "0", ""), ("owner,x,y", ".5", "--group owner")] {
        let rows = lines(|row, _, _| format!("{},{row}{second},{}", 10 + row % 20, kind(row % 20)));
        folder.write("data", format!("{header}\n{rows}"));
        let [train, test] = split(&folder, flags).map(|side| first_cells(&side));
        assert!(train.len() + test.len() == 60 && test.iter().all(|cell| !train.contains(cell)));
    }
}

#[test]
fn the_latest_rows_are_tested_on() {
    let folder = Folder::new();
    let rows =
        lines(|row, a, _| format!("{}/{}/2024,{a},{}", 1 + row % 5, 1 + row / 5 % 4, kind(row)));
    folder.write("data", format!("day,x,y\n{rows}"));
    folder.fails(
        "split data --train a --test b --time day",
        "line 3, column \"day\": \"2/1/2024\" can be read in two ways",
    );
    let [_, test] = split(&folder, "--time day --dates day-first --test-size 0.25");
    assert_eq!((test.lines().count(), test.matches("/4/2024").count()), (16, 15));
    let [_, test] = split(&folder, "--time day --dates month-first");
    assert_eq!((test.lines().count(), test.matches("\n5/").count()), (13, 12));
    folder.fails(
        "split data --train a --test b --time y",
        "line 2, column \"y\": \"cat\" doesn't fit",
    );
}

#[test]
fn libsvm_text_goes_from_standard_input_to_gzip() {
    let folder = Folder::new();
    folder.write("data", lines(|row, a, b| format!("{} 1:{a} 2:{b} 3:{row} # note", row % 3)));
    let mut command = folder.command("split - --train a.gz --test b --json");
    let output = command.stdin(std::fs::File::open(folder.path("data")).unwrap()).output().unwrap();
    assert_eq!(output.stdout, b"{\"test_rows\":12,\"train_rows\":48}\n");
    assert!(
        folder.read("a.gz").starts_with(&[0x1f, 0x8b]) && folder.read("b").ends_with(b"# note\n")
    );
    assert_eq!(folder.json("train a.gz -o m")["rows"], 48);
}

#[test]
fn nothing_is_lost_to_a_mistake() {
    let folder = Folder::new();
    folder.write("a", "old");
    folder.fails("split pets.csv --train a --test ./a", "the same file");
    folder.fails("split pets.csv --train a --test ./pets.csv", "would replace pets.csv");
    folder.fails("split pets.csv --train a --test nowhere/b", "can't write nowhere/b");
    folder.fails("split pets.csv --train a --test b --test-size 1", "the test size must be");
    assert!(folder.read("a") == b"old" && folder.read("pets.csv") == pets().as_bytes());
}
