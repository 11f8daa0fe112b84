//! Saving harms nothing, and errors name the file.

use std::fs;

use tempfile::tempdir;
use widestreet_io::model::{Error, load, save, to_bytes};

use crate::examples::full_pipeline;

#[test]
fn saving_replaces_the_file_and_leaves_nothing_else() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("modèle 1");
    fs::write(&path, vec![b'x'; 100_000]).unwrap();
    save(&full_pipeline(), &path).unwrap();
    assert_eq!(fs::read(&path).unwrap(), to_bytes(&full_pipeline()).unwrap());
    assert_eq!(load(&path).unwrap().schema(), full_pipeline().schema());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("model");
    assert!(matches!(load(&path).unwrap_err().cause, Error::Io(_)));
    assert!(matches!(load(folder.path()).unwrap_err().cause, Error::Io(_)));

    fs::write(&path, &to_bytes(&full_pipeline()).unwrap()[..99]).unwrap();
    let expected = format!(
        "can't open {}: the model file is truncated: it ends after 99 bytes",
        path.display()
    );
    assert_eq!(load(&path).unwrap_err().to_string(), expected);

    for path in ["missing/model", "missing/", "."].map(|name| folder.path().join(name)) {
        let message = save(&full_pipeline(), &path).unwrap_err().to_string();
        assert!(message.starts_with(&format!("can't save {}: ", path.display())), "{message}");
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::Permissions;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn permissions_are_kept_and_a_read_only_file_is_refused() {
        let folder = tempdir().unwrap();
        let path = folder.path().join("model");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
        assert!(save(&full_pipeline(), &path).unwrap_err().to_string().contains("read-only"));
        assert_eq!(fs::read(&path).unwrap(), b"old");

        fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
        save(&full_pipeline(), &path).unwrap();
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn a_new_file_has_the_usual_permissions_and_may_have_the_longest_name() {
        let folder = tempdir().unwrap();
        let (plain, path) = (folder.path().join("plain"), folder.path().join("m".repeat(247)));
        fs::write(&plain, "").unwrap();
        save(&full_pipeline(), &path).unwrap();
        let [found, usual] = [path, plain].map(|it| fs::metadata(it).unwrap().permissions());
        assert_eq!(found, usual);
        let refusal = widestreet_io::model::check_writable(&folder.path().join("m".repeat(248)));
        assert!(refusal.unwrap_err().to_string().contains("247 bytes"));
    }

    #[test]
    fn a_link_is_followed_whether_or_not_its_target_exists() {
        let folder = tempdir().unwrap();
        let link = folder.path().join("latest");
        fs::create_dir(folder.path().join("models")).unwrap();
        symlink("models/first", &link).unwrap();
        for _ in 0..2 {
            save(&full_pipeline(), &link).unwrap();
            assert!(link.is_symlink());
            load(&folder.path().join("models/first")).unwrap();
        }
    }

    #[test]
    fn a_loop_of_links_is_an_error() {
        let folder = tempdir().unwrap();
        let link = folder.path().join("loop");
        symlink("loop", &link).unwrap();
        assert!(matches!(save(&full_pipeline(), &link).unwrap_err().cause, Error::Io(_)));
    }
}
