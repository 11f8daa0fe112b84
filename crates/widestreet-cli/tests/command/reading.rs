//! Files that can be read in two ways are read in the right one, or asked about.

use widestreet::{Cells, Predictions, Table};

use crate::support::{Folder, features, kind, lines, pets};

fn scores(folder: &Folder, model: &str, data: impl AsRef<[u8]>) -> String {
    folder.write("new", data);
    folder.run(&format!("predict {model} new --scores"))
}

#[test]
fn a_header_may_start_like_a_comment() {
    let folder = Folder::new();
    let (rows, swapped) = (
        lines(|row, a, b| format!("{a},{b},{}", kind(row))),
        lines(|row, a, b| format!("{b},{a},{}", kind(row))),
    );
    for (trained, new) in [
        ("area,# rooms,y", "# rooms,area,y"),
        ("# area,rooms,y", "# saved today\n# rooms,area,y"),
        ("# area,rooms,y", "rooms,area,y"),
    ] {
        folder.write("data", format!("{trained}\n{rows}"));
        folder.write("new", format!("{new}\n{swapped}"));
        assert_eq!(folder.json("train data -o m")["rows"], 60);
        assert_eq!(folder.json("evaluate m new")["correct"], 60, "{new}");
    }
    for comment in ["# 1,900,cat", "# pets, mostly", "# sensor 4, hall B, Monday"] {
        folder.write("data", format!("{comment}\n{rows}"));
        assert_eq!(folder.json("train data -o m")["rows"], 60);
        assert_eq!(folder.model("m").schema().feature_names, None);
    }
    folder.run("train pets.csv -o m");
    assert_eq!(folder.json("evaluate m data")["correct"], 60);
}

#[test]
fn stray_quotes_swallow_no_rows() {
    let folder = Folder::new();
    let table = |notes: [&str; 2]| {
        let note = |row| {
            [(10, notes[0]), (40, notes[1])].iter().find(|it| it.0 == row).map_or("x", |it| it.1)
        };
        "a\tnote\tb\ty\n".to_owned()
            + &lines(|row, a, b| format!("{a}\t{}\t{b}\t{}", note(row), kind(row)))
    };
    for notes in [["\"big screen", "15\""], ["\"open", "x"], ["\"two\nlines\"", "\"a\tb\""]] {
        folder.write("data", table(notes));
        assert_eq!(folder.json("train data -o m --ignore note")["rows"], 60, "{notes:?}");
    }
    folder.write("data", table(["\"big screen", "15\""]).replace('\t', ","));
    folder.fails("train data -o m", "line 12 opens a quote that line 42 closes");
    assert_eq!(folder.json("train data -o m --ignore note --multiline no")["rows"], 60);
    assert_eq!(folder.json("train data -o m --ignore note --multiline yes")["rows"], 30);
}

#[test]
fn a_header_of_numbers_is_asked_about_unless_a_flag_names_a_column() {
    let folder = Folder::new();
    let rows = lines(|row, a, b| format!("{},{},{:.3},{}", a / 3.0, b / 500.0, a / 4.0, row % 3));
    for header in ["900,902,904,906", "899.7,903.1,904.2,911.5", "0.5,1.0,1.5,2.0", "1,2,5,10"] {
        folder.write("data", format!("{header}\n{rows}"));
        folder.fails("train data -o m", "--header or --no-header");
    }
    folder.write("data", format!("brix,900,902,904\n{rows}"));
    folder.fails("train data -o m --target 1", "--header or --no-header");
    for flags in ["--target brix", "--ignore brix"] {
        assert_eq!(folder.json(&format!("train data -o m {flags}"))["rows"], 60);
    }
}

#[test]
fn a_model_remembers_the_decimal_mark() {
    let folder = Folder::new();
    let rows = lines(|row, a, _| format!("{}0.000\t{row},5\t{}", a.round(), kind(row)));
    folder.write("data", format!("pay\tx\ty\n{rows}"));
    folder.run("train data -o m");
    let expected = scores(&folder, "m", "pay,x\n80000,0\n");
    assert_eq!(scores(&folder, "m", "pay\tx\n80.000\t0\n"), expected);
    assert_eq!(scores(&folder, "m", "pay\tx\n80000.0\t0\n"), expected, "the file's own mark wins");
    folder.write("new", "pay,x\n80.000,0\n");
    folder.fails("predict m new", "--decimal point or --decimal comma");

    folder.write("data", pets().replace(',', ";"));
    folder.run("train data -o m");
    assert_eq!(scores(&folder, "m", "1.250;1,000\n"), scores(&folder, "m", "1.25,1000\n"));
}

#[test]
fn a_model_remembers_the_encoding_and_still_reads_utf_8() {
    let folder = Folder::new();
    let latin = |text: &str| Vec::from_iter(text.chars().map(|c| c as u8));
    let text = pets().replace("size", "größe");
    folder.write("data", latin(&text));
    folder.run("train data -o m --encoding latin1");
    folder.write("utf8", text);
    for file in ["data", "utf8"] {
        assert_eq!(folder.json(&format!("evaluate m {file}"))["correct"], 60);
    }
}

#[test]
fn a_model_remembers_that_its_file_had_no_header() {
    let folder = Folder::new();
    folder.write("data", "x,u,p\ny,v,q\n".repeat(10));
    folder.run("train data -o m --no-score");
    for (rows, expected) in [("x,u\ny,v\ny,v\n", "p\nq\nq\n"), ("y,v\n", "q\n")] {
        folder.write("new", rows);
        assert_eq!(folder.run("predict m new"), format!("prediction\n{expected}"));
    }
    folder.write("new", "first,second\ny,v\n");
    folder.fails("predict m new", "--header or --no-header");

    folder.write("data", "0,1,2\n".to_owned() + &lines(|row, a, b| format!("{a},{b},{}", row % 3)));
    folder.outputs("train data -o m --no-header", 0);
    assert_eq!(folder.json("evaluate m data")["rows"], 61);
}

#[test]
fn an_identifier_in_front_shifts_no_columns() {
    let folder = Folder::new();
    let targets: [fn(usize, f64) -> String; 3] =
        [|row, _| kind(row).into(), |row, _| (row % 3).to_string(), |_, a| (a * 2.0).to_string()];
    for target in targets {
        folder.write("data", lines(|row, a, b| format!("{a},{b},{}", target(row, a))));
        folder.run("train data -o m");
        let expected = folder.run("predict m data");
        for filler in ["0", "?"] {
            folder.write("new", lines(|_, a, b| format!("{a},{b},{filler}")));
            assert_eq!(folder.run("predict m new"), expected);
        }
        for new in [
            lines(|row, a, b| format!("{row},{a},{b}")),
            lines(|row, a, b| format!("{},{a},{b}", 10_000 + row * 37 % 101)),
            "1017,3.5,700\n".to_owned(),
            String::from_iter((1..=5).map(|id| format!("{id},{id}.5,700\n"))),
        ] {
            folder.write("new", new);
            folder.fails("predict m new", "don't seem to stand as in training");
            folder.run("predict m new --target 3");
        }
    }
}

#[test]
fn the_library_applies_the_missing_marks() {
    let folder = Folder::new();
    let size = |row: usize| if row % 4 == 1 { -999.0 } else { features()[[row, 0]] };
    let coat = |row: usize| ["u", "v", "-"][row % 3];
    let rows = lines(|row, _, b| format!("{},{},{b}", size(row), coat(row)));
    folder.write("data", format!("size,coat,mass\n{rows}"));
    folder.run("train data -o m --missing -999 --missing -");
    let table = Table::from_columns([
        ("size", Cells::Numbers((0..60).map(size).collect())),
        ("coat", Cells::Text((0..60).map(coat).collect())),
    ]);
    let expected = Predictions::Values(folder.numbers("predict m data", 0));
    assert_eq!(folder.model("m").predict(&table.unwrap()).unwrap(), expected);
}

#[cfg(target_os = "linux")]
#[test]
fn endless_input_is_an_error() {
    let folder = Folder::new();
    folder.write("data", "1 1:1\n-1 1:2\n");
    folder.run("svm-train -q data m");
    let zeros = "0,".repeat(200) + "1";
    for (row, line) in [
        (&*zeros, "train - -o out --threads 2"),
        (&*zeros, "split - --train a --test b --threads 2"),
        ("1 1:1 2:1 3:1 4:1 5:1 6:1 7:1 8:1 9:1", "svm-predict /dev/stdin m out"),
    ] {
        let script = format!("ulimit -v 1000000; yes '{row}' | \"$0\" {line}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_widestreet")]);
        let output =
            shell.current_dir(folder.path("")).env("RAYON_NUM_THREADS", "2").output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && message.contains("of memory"),
            "{line}: {message}"
        );
    }
}
