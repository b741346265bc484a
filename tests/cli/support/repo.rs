//! A temporary repository and its files. `commands.rs` runs programs in it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{PROJECT, Value, project_file, yaml};

/// The content of files, by their path.
pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Repo {
    root: TempDir,
    /// Where programs keep their caches and settings: neither the user's, nor in the repository.
    pub(super) tool_state: TempDir,
}

impl Repo {
    pub fn new() -> Self {
        Self { root: TempDir::new().unwrap(), tool_state: TempDir::new().unwrap() }
    }

    /// A repository with one cluster, `c`.
    pub fn of(topology: &str) -> Self {
        Self::new().with("topology/c.yaml", topology)
    }

    /// A copy of this project's example fleet.
    pub fn example() -> Self {
        let repo = Self::new();
        for part in ["topogen.toml", "topology", "generated", "examples", "terraform"] {
            repo.exec("cp", &["-R", &format!("{PROJECT}/{part}"), "."]).ok();
        }
        repo
    }

    /// A copy of one folder of this project.
    pub fn copy_of(folder: &str) -> Self {
        let repo = Self::new();
        repo.exec("cp", &["-R", &format!("{PROJECT}/{folder}/."), "."]).ok();
        repo
    }

    pub fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// Adds a chart in `charts/FOLDER`. Its template may use `include "place" VALUES` for the four
    /// scheduling fields at one path.
    pub fn with_chart(self, folder: &str, values: &str, template: &str) -> Self {
        let name = folder.rsplit('/').next().unwrap();
        let metadata = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n");
        let helpers = project_file("examples/charts/web/templates/_scheduling.tpl")
            .replace("\"scheduling\"", "\"place\"");

        self.with(&format!("charts/{folder}/Chart.yaml"), metadata)
            .with(&format!("charts/{folder}/values.yaml"), values)
            .with(&format!("charts/{folder}/templates/_helpers.tpl"), helpers)
            .with(&format!("charts/{folder}/templates/all.yaml"), template)
    }

    /// Adds a shell script that can be run.
    pub fn with_script(self, path: &str, body: &str) -> Self {
        self.write("script.tmp", format!("#!/bin/sh\n{body}\n"));
        // A child installs it, since a file that this process has had open for writing may refuse
        // to run.
        self.sh(&format!("install -m 755 script.tmp '{path}' && rm script.tmp")).ok();
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    pub fn is_owned_by_root(&self) -> bool {
        self.root.path().metadata().unwrap().uid() == 0
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Replaces each `old` in a file, which must have one.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "no {old:?} in {path}:\n{text}");
        self.write(path, text.replace(old, new));
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        read_text(&self.path(path))
    }

    #[track_caller]
    pub fn yaml(&self, path: &str) -> Value {
        yaml(&self.read(path))
    }

    /// Every file under a folder, by its path from there. `.` is the whole repository.
    pub fn files(&self, folder: &str) -> Files {
        files_under(&self.path(folder))
    }

    /// The text of every file in topogen's cache.
    pub fn cached_text(&self) -> String {
        let files = files_under(&self.tool_state.path().join("topogen-cache"));
        files.values().map(|content| String::from_utf8_lossy(content)).collect()
    }

    /// The paths under a folder whose content is not what it was in `before`.
    pub fn changed_since(&self, folder: &str, before: &Files) -> Vec<String> {
        let mut files = self.files(folder);
        files.retain(|path, content| before.get(path) != Some(content));
        files.into_keys().collect()
    }
}

#[track_caller]
pub fn read_text(path: &Path) -> String {
    match fs::read_to_string(path) {
        Ok(text) => text,
        Err(error) => panic!("{}: {error}", path.display()),
    }
}

/// Every file under a folder, by its path from there. A link to a folder is an empty file.
pub fn files_under(root: &Path) -> Files {
    let mut files = Files::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        let Ok(entries) = fs::read_dir(folder) else { continue };
        for entry in entries {
            let path = entry.unwrap().path();
            if path.is_dir() && !path.is_symlink() {
                folders.push(path);
                continue;
            }
            let name = path.strip_prefix(root).unwrap().to_str().unwrap();
            files.insert(name.to_owned(), fs::read(&path).unwrap_or_default());
        }
    }
    files
}
