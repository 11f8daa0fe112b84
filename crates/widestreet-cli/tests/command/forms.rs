//! A file as people really save it gives the same model as a clean one.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use crate::support::{Folder, kind, lines, pets};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// The bytes of a model, but for how its training file was written.
fn learned(folder: &Folder, name: &str) -> Vec<u8> {
    let mut parts = folder.model(name).into_parts();
    parts.schema.text_format = None;
    widestreet_io::model::to_bytes(&widestreet::Pipeline::from_parts(parts).unwrap()).unwrap()
}

fn assert_same_models(clean: &str, forms: &[Vec<u8>]) {
    let folder = Folder::new();
    folder.write("clean", clean);
    folder.run("train clean -o clean.model");
    for form in forms {
        folder.write("form", form);
        folder.run("train form -o form.model");
        assert!(
            learned(&folder, "form.model") == learned(&folder, "clean.model"),
            "{}",
            form.escape_ascii()
        );
    }
}

fn forms_of_any_text(clean: &str) -> Vec<Vec<u8>> {
    let (start, end) = clean.split_at(30);
    vec![
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', "\n\n  \n").into(),
        clean.trim_end().into(),
        format!("\u{feff}{clean}").into(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("# made by hand, mostly\n\n#twice\n{clean}").into(),
        gzip(clean),
        [gzip(start), gzip(end)].concat(),
    ]
}

#[test]
fn forms_of_csv() {
    let clean = pets();
    let each_line =
        |change: fn(&str) -> String| clean.lines().map(change).collect::<String>().into();
    let mut forms = forms_of_any_text(&clean);
    forms.extend([
        clean.replace(',', ";").into(),
        clean.replace(',', ";").replace('.', ",").into(),
        clean.replace(',', "\t").into(),
        clean.replace(',', "|").into(),
        clean.replace('é', "e\u{301}").into(),
        format!("sep=,\n{clean}").into(),
        clean.replace(',', " ,\u{a0} ").into(),
        clean.replace('\n', ",\n,,\n").into(),
        format!("Pets,,\nSpring 2020\n\n{clean}").into(),
        each_line(|line| format!("\"{}\"\n", line.replace(',', "\",\""))),
        each_line(|line| format!("\"{}\"\n", line.replace(',', "\", \""))),
    ]);
    assert_same_models(&clean, &forms);
}

#[test]
fn another_encoding_is_named_and_standard_input_is_a_dash() {
    let folder = Folder::new();
    folder.run("train pets.csv -o clean");
    folder.write("data", Vec::from_iter(pets().chars().map(|c| c as u8)));
    folder.fails("train data -o m", "line 4 is not UTF-8 text; name its encoding");
    let input = std::fs::File::open(folder.path("data")).unwrap();
    let output = folder.command("train - -o m --encoding latin1").stdin(input).output().unwrap();
    assert!(output.status.success() && learned(&folder, "m") == learned(&folder, "clean"));
}

#[test]
fn forms_of_libsvm_text() {
    let clean = lines(|row, a, b| format!("{} 1:{a} 2:{b}", row % 3));
    let mut forms = forms_of_any_text(&clean);
    forms.extend([
        clean.replace(' ', "\t").into(),
        lines(|row, a, b| format!("  {}  2:{b:e} 1:+{a}# a, b: c", row % 3)).into(),
        lines(|row, a, b| format!("{} qid:{row} 1:{a} 2:{b} ", row % 3)).into(),
    ]);
    assert_same_models(&clean, &forms);
}

#[test]
fn a_first_row_that_could_be_a_header_is_asked_about() {
    let folder = Folder::new();
    let text_labels = lines(|row, a, b| format!("{a},{b},{}", kind(row)));
    let numeric_labels = lines(|row, a, b| format!("{a},{b},{}", row % 3));
    for (header, rows) in [
        ("2019,2020,kind", &text_labels),
        ("2019,2020,kind", &numeric_labels),
        ("0,1,2", &numeric_labels),
        ("900,9020,904", &numeric_labels),
    ] {
        folder.write("data", rows);
        assert_eq!(folder.json("train data -o m")["rows"], 60);
        folder.write("data", format!("{header}\n{rows}"));
        folder.fails("train data -o m", "--header or --no-header");
        assert_eq!(folder.json("train data -o m --header")["rows"], 60);
        assert_eq!(folder.json("evaluate m data")["rows"], 60, "the model knows its names");
    }
    assert_eq!(folder.json("train data -o m --no-header")["rows"], 61);
}

#[test]
fn times_of_day_are_not_libsvm_entries() {
    let folder = Folder::new();
    folder.write("data", lines(|row, a, b| format!("{a}\t1{}:30\t{b}", row % 2)));
    assert_eq!(folder.json("train data --target 2 -o m")["classes"][1], "11:30");
}

#[test]
fn damaged_gzip_is_refused() {
    let (folder, packed) = (Folder::new(), gzip(&pets()));
    folder.write("data", &packed[..packed.len() - 3]);
    folder.fails("train data -o m", "gzip data is damaged or cut short");
}

#[test]
fn named_marks_are_missing_values_and_the_model_remembers_them() {
    let folder = Folder::new();
    let table = |[number, code, word]: [&str; 3]| {
        let rows = lines(|row, a, b| match row % 7 {
            0 => format!("{number},{b},u,{}", kind(row)),
            3 => format!("{a},{code},{word},{}", kind(row)),
            _ => format!("{a},{b},{},{}", ["u", "v"][row % 2], kind(row)),
        });
        format!("size,mass,coat,kind\n{rows}")
    };
    folder.write("empty", table(["", "", ""]));
    folder.write("marked", table(["-", "-999.0", "-"]));
    folder.fails("train marked", "if it stands for no value, use --missing \"-\"");
    folder.run("train empty -o a");
    folder.run("train marked --missing - --missing -999 -o b");
    let expected = folder.run("predict a empty --scores");
    assert_eq!(folder.run("predict b marked --scores"), expected);
    assert_eq!(folder.run("predict a marked --scores --missing=- --missing=-999"), expected);
}
