//! The docs, run. A page runs in one folder: a block that starts with `# PATH` is saved as that
//! file, and in a `console` block each `$` line is run and its output compared, with `...` for any
//! text.

use crate::support::*;

fn pages() -> Vec<(String, String)> {
    let project = Repo::new();
    let docs =
        project.files(&format!("{PROJECT}/docs")).into_keys().map(|name| format!("docs/{name}"));
    docs.chain(["README.md".into()])
        .map(|path| (project.read(&format!("{PROJECT}/{path}")), path))
        .collect()
}

fn follow(page: &str, repo: &Repo) -> usize {
    let mut count = 0;
    for (language, body) in
        page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
    {
        let path = body
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("# "))
            .filter(|path| path.contains('.') && !path.contains(' '));
        if let Some(path) = path {
            repo.write(path, format!("{}\n", body.split_once('\n').unwrap().1));
        }
        for step in format!("\n{body}").split("\n$ ").skip(1).filter(|_| language == "console") {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            let output = repo.sh(&format!("({command}) 2>&1")).stdout;
            let pattern = wildmatch::WildMatchPattern::<'\u{1}', '\u{2}'>::new(
                &expected.replace("...", "\u{1}"),
            );
            assert!(
                pattern.matches(output.trim_end()),
                "$ {command}\n--- documented\n{expected}\n--- actual\n{output}"
            );
            count += 1;
        }
    }
    count
}

#[test]
fn transcripts_run_as_typed() {
    needs!("helm");
    let mut count = 0;
    for (page, path) in pages() {
        let repo = match path.as_str() {
            "docs/commands.md" => Repo::example(),
            "docs/first-hour.md" => {
                let repo = Repo::new();
                repo.sh(&format!("cp -R '{PROJECT}/examples/first-hour/.' .")).ok();
                repo
            }
            _ => Repo::new(),
        };
        count += follow(&page, &repo);
    }
    assert!(count > 20, "{count}");
}

#[test]
fn every_command_flag_rule_and_profile_is_documented() {
    let (repo, pages) = (Repo::new(), pages());
    let page = |name: &str| &pages.iter().find(|(_, path)| path.ends_with(name)).unwrap().0;
    let help = repo.run("--help").ok().stdout;
    let commands = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .map_while(|line| line.split_whitespace().next())
        .filter(|command| *command != "help");
    for command in commands {
        let help = repo
            .run(&format!("{command} -h"))
            .ok()
            .says("Example")
            .says(&format!("topogen {command}"))
            .stdout;
        let flags = help
            .lines()
            .filter(|line| line.trim_start().starts_with('-'))
            .filter_map(|line| line.split_whitespace().find(|word| word.starts_with("--")));
        for word in flags.filter(|flag| *flag != "--help").chain([command]) {
            assert!(page("commands.md").contains(word), "{command}: {word}");
        }
    }
    let schema = repo.run("schema").value();
    for rule in list(&schema["definitions"]["Rule"]["oneOf"]) {
        assert!(
            page("rules.md").contains(&format!("`{}`", rule["const"].as_str().unwrap())),
            "{rule}"
        );
    }
    for file in repo.files(&format!("{PROJECT}/templates/profiles")).keys() {
        assert!(
            page("profiles.md").contains(&format!("`{}`", file.replace(".yaml", ""))),
            "{file}"
        );
    }
}
