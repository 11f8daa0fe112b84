//! Where the model goes.

use std::path::{Path, PathBuf};

/// The endings of a data file's name that say nothing about its content.
const FORMATS: [&str; 9] = ["gz", "csv", "tsv", "txt", "parquet", "data", "dat", "libsvm", "svm"];

/// The data's name with `.model`, in the current folder. If that is taken, the first free one of
/// `NAME-2.model`, `NAME-3.model` and so on comes with it.
pub(super) fn default_path(data: &Path) -> (PathBuf, Option<PathBuf>) {
    let name = data.file_name().filter(|_| data.is_file() && !data.starts_with("/dev"));
    let mut stem = PathBuf::from(name.unwrap_or("widestreet".as_ref()));
    while stem.extension().is_some_and(|end| FORMATS.iter().any(|it| end.eq_ignore_ascii_case(it)))
    {
        stem.set_extension("");
    }
    let named = |ending: String| {
        let mut name = stem.clone().into_os_string();
        name.push(ending);
        PathBuf::from(name)
    };
    let (usual, is_free) =
        (named(".model".into()), |path: &PathBuf| path.symlink_metadata().is_err());
    if is_free(&usual) {
        return (usual, None);
    }
    let free = (2u64..).map(|number| named(format!("-{number}.model"))).find(is_free);
    (free.expect("a folder has fewer files than there are numbers"), Some(usual))
}
