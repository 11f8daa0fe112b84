//! What the command says about itself.

use crate::support::Folder;

#[test]
fn each_command_opens_its_help_with_its_line_of_the_overview() {
    let folder = Folder::new();
    let overview = folder.run("--help");
    let commands = overview.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands = Vec::from_iter(commands.map_while(|line| line.trim().split_once(' ')));
    assert!(commands.len() > 10, "{overview}");
    for (command, about) in commands.into_iter().filter(|&(command, _)| command != "help") {
        assert_eq!(folder.run(&format!("{command} --help")).lines().next(), Some(about.trim()));
    }
}

#[test]
fn completions_know_the_flags_of_each_command() {
    let script = Folder::new().run("completions fish");
    assert!(["-l poly-features", "-l keep", "-l range-file"].iter().all(|it| script.contains(it)));
}
