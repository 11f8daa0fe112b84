//! `generate` and `completions`, which read no file.

use widestreet::generate::{Pattern, TwoClasses};

use crate::support::Folder;

#[test]
fn the_command_writes_the_librarys_rows_exactly() {
    let folder = Folder::new();
    let line = "generate moons --samples 30 --noise 0.2 --flipped 0.1 --seed 4";
    let settings =
        TwoClasses { pattern: Pattern::Moons, samples: 30, noise: 0.2, flipped: 0.1, seed: 4 };
    let (x, labels) = settings.generate().unwrap();
    assert_eq!(folder.numbers(line, 1), x.column(1).to_vec());
    assert!(folder.numbers(line, 2).into_iter().eq(labels.iter().map(|&label| label as f64)));

    assert_eq!(folder.run(&format!("{line} -o moons.csv")), "");
    assert_eq!(folder.read("moons.csv"), folder.run(line).into_bytes());
}

#[test]
fn settings_that_make_no_sense_are_refused() {
    let folder = Folder::new();
    folder.fails("generate quadratic --flipped 0.1", "--flipped is for classes");
    folder.fails("generate circles --noise -1", "noise must be");
    folder.fails("generate gaussians --samples 99999999999", "ten million");
    folder.fails("generate gaussians -o nowhere/points.csv", "can't write nowhere/points.csv");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(Folder::new().run(&format!("completions {shell}")).contains("flipped"));
    }
}
