//! The order of the library's layers, as docs/architecture.md gives it, and of all folders.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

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

/// A module or an item, from the crate's root.
type Name = Vec<String>;

/// What each module of a crate names in that crate.
struct Imports(BTreeMap<Name, Vec<Name>>);

impl Imports {
    fn of_crate(name: &str) -> Self {
        let mut sources = BTreeMap::new();
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(name).join("src");
        read_sources(&root, &[], &mut sources);
        Self::of_sources(&sources)
    }

    fn of_sources(sources: &BTreeMap<Name, String>) -> Self {
        let imports = |module: &Name, text: &str| {
            let absolute = |path: Name| {
                let n_up = path.iter().take_while(|part| *part == "super").count();
                let from_here =
                    [&module[..module.len().checked_sub(n_up)?], &path[n_up..]].concat();
                match path[0].as_str() {
                    "crate" => Some(path[1..].to_vec()),
                    "super" => Some(from_here),
                    _ => sources.contains_key(&from_here[..=module.len()]).then_some(from_here),
                }
            };
            paths(text).into_iter().filter_map(absolute).collect()
        };
        Self(sources.iter().map(|(module, text)| (module.clone(), imports(module, text))).collect())
    }

    /// The module that defines `item`, which the folders above it may re-export.
    fn home<'a>(&'a self, item: &'a [String]) -> &'a [String] {
        let depth = (0..=item.len()).rfind(|&depth| self.0.contains_key(&item[..depth])).unwrap();
        let (module, name) = (&item[..depth], item.get(depth));
        let is_in_child = |path: &Name| {
            path.starts_with(module) && path.get(..=depth).is_some_and(|it| self.0.contains_key(it))
        };
        let source = self.0[module].iter().find(|path| path.last() == name && is_in_child(path));
        source.map_or(module, |path| self.home(path))
    }

    /// The pairs of files or folders, side by side in one folder, of which the first uses the second.
    fn uses(&self) -> BTreeSet<(&[String], &[String])> {
        let mut uses = BTreeSet::new();
        for (user, items) in &self.0 {
            for used in items.iter().map(|item| self.home(item)) {
                if let Some(fork) = user.iter().zip(used).position(|(a, b)| a != b) {
                    uses.insert((&user[..=fork], &used[..=fork]));
                }
            }
        }
        uses
    }

    /// The pairs of folders that use each other, directly or through others.
    fn circles(&self) -> Vec<String> {
        let mut reaches = self.uses();
        for via in self.0.keys().map(Vec::as_slice) {
            let users = Vec::from_iter(reaches.iter().filter(|it| it.1 == via).map(|it| it.0));
            let used = Vec::from_iter(reaches.iter().filter(|it| it.0 == via).map(|it| it.1));
            reaches.extend(users.iter().flat_map(|&a| used.iter().map(move |&b| (a, b))));
        }
        let folders = BTreeSet::from_iter(self.0.keys().filter_map(|it| Some(it.split_last()?.1)));
        let circles = reaches.iter().filter(|&&(a, b)| {
            a < b && reaches.contains(&(b, a)) && folders.contains(a) && folders.contains(b)
        });
        circles.map(|(a, b)| format!("{} and {}", a.join("/"), b.join("/"))).collect()
    }
}

fn read_sources(folder: &Path, parent: &[String], sources: &mut BTreeMap<Name, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.to_vec();
        module.extend((stem != "mod" && stem != "lib").then(|| stem.to_owned()));
        if path.is_dir() {
            read_sources(&path, &module, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.insert(module, fs::read_to_string(&path).unwrap());
        }
    }
}

/// Every path of two parts or more in `text`, with braces multiplied out.
fn paths(text: &str) -> Vec<Name> {
    // Documentation may link to anything.
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = Vec::from_iter(lines.take_while(|line| *line != "mod tests {")).join("\n");
    let code = code.replace("::*", "::_");
    let (mut paths, mut path, mut prefixes) = (Vec::new(), Name::new(), Vec::new());
    let is_boundary = |c: char| !c.is_alphanumeric() && c != '_' && c != ':';
    for piece in code.split_inclusive(is_boundary) {
        let word = piece.trim_end_matches(is_boundary);
        path.extend(word.split("::").filter(|part| !part.is_empty()).map(str::to_owned));
        if piece.ends_with("::{") {
            prefixes.push(path.clone());
        } else if path.len() > 1 && !word.is_empty() {
            paths.push(path);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
        path = prefixes.last().cloned().unwrap_or_default();
    }
    paths
}

#[test]
fn each_layer_uses_only_those_before_it_and_by_their_paths() {
    let rank =
        |name: &Name| LAYERS.iter().position(|layer| name.first().is_some_and(|it| it == layer));
    let mut faults = Vec::new();
    for (module, items) in Imports::of_crate("widestreet").0.iter().filter(|it| !it.0.is_empty()) {
        let own = rank(module).expect("it is in a layer");
        let wrong = items.iter().filter(|item| rank(item).is_none_or(|used| used > own));
        faults.extend(wrong.map(|item| format!("{} uses {}", module.join("/"), item.join("::"))));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_circle_of_imports_joins_two_folders() {
    for name in ["widestreet", "widestreet-io", "widestreet-cli", "widestreet-py"] {
        assert_eq!(Imports::of_crate(name).circles(), [""; 0], "in {name}");
    }
}

#[test]
fn a_circle_is_found_through_braces_relative_paths_and_re_exports() {
    let circles = |closing: &str| {
        let sources = [
            ("", "pub use b::Second;"),
            ("a", "pub use x::First;"),
            ("a/x", "use crate::{\n    c::{Other, third},\n};"),
            ("c", "fn third() { super::Second::new() }"),
            ("b", "pub use y::Second;"),
            ("b/y", closing),
        ];
        let name = |path: &str| path.split_terminator('/').map(str::to_owned).collect();
        Imports::of_sources(&sources.map(|(path, text)| (name(path), text.to_owned())).into())
            .circles()
    };
    assert_eq!(circles("use super::super::a::First;"), ["a and b"]);
    assert_eq!(circles("/// See [`crate::a::First`]."), [""; 0]);
}
