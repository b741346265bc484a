//! The values files that a helmfile, a script or Terraform gives to Helm by name. Such a file is often
//! shared with a HelmRelease, to install the network before Flux can run.

use std::collections::HashSet;

use super::pattern::as_pattern;
use super::{Named, References};
use crate::diagnostic::Origin;
use crate::source::{self, MANIFEST_EXTENSIONS};

/// What the name of a file that may run Helm has in it, in lower case.
const SCRIPT_NAMES: [&str; 7] =
    ["makefile", "justfile", "taskfile", ".sh", ".mk", ".just", ".github/workflows/"];

impl References<'_> {
    /// Empty for a file of any other kind.
    pub fn in_script(&self, path: &str) -> Named {
        let mut named = Named::default();
        let lower = path.to_lowercase();
        let lists_values = lower.contains("helmfile") || lower.ends_with(".tf");
        if lower.ends_with(".md")
            || !lists_values && !SCRIPT_NAMES.iter().any(|name| lower.contains(name))
        {
            return named;
        }
        let Ok(file) = self.source.read(path, Origin::Data) else { return named };
        if !lower.contains("helmfile") && !file.text.contains("helm") {
            return named;
        }

        let mut by_template = Vec::new();
        if file.text.contains("readFile") {
            by_template = self.read_for_each_release(&file.text, source::folder_of(path));
        }

        let text = as_pattern(&file.text);
        let mut previous = "";
        for word in text.split(|c: char| c.is_whitespace() || "\"',=[]()".contains(c)) {
            let is_given = lists_values || matches!(previous, "-f" | "--values");
            if is_given && source::stem(word, MANIFEST_EXTENSIONS).is_some() {
                named.files.extend(self.meant_by(word, source::folder_of(path)));
            }
            if !word.is_empty() {
                previous = word;
            }
        }

        // `kubectl apply -f` is how a deployer's own objects get to their cluster.
        named.files.retain(|file| self.objects_in(file).is_empty());
        named.files.extend(by_template);
        named
    }

    /// What the deployer's objects in a file that is no valid YAML may name, going by its words.
    pub fn in_broken_file(&self, path: &str) -> Named {
        let Ok(file) = self.source.read(path, Origin::Data) else {
            return Named { is_anything: true, ..Named::default() };
        };
        let text = as_pattern(&file.text);
        let words = text.split(|c: char| c.is_whitespace() || "\"',:[]{}".contains(c));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();

        let mut named = Named::default();
        let mut all_folders = Vec::new();
        for pair in words.windows(2).filter(|pair| pair[0] == "path") {
            let folders = self.matching(&source::resolve(&self.top, pair[1]), &self.folders);
            let is_within =
                |file: &&String| folders.iter().any(|folder| source::is_within(folder, file));
            named.files.extend(self.files.iter().filter(is_within).cloned());
            all_folders.extend(folders);
        }
        for word in words.iter().filter(|word| source::stem(word, MANIFEST_EXTENSIONS).is_some()) {
            self.add_path(word, &all_folders, &mut named);
        }
        named
    }

    /// A helmfile's template can take each release's values out of a file with the release's name in
    /// its path, as `readFile (printf "../apps/%s/helmrelease.yaml" .Release.Name)` does.
    fn read_for_each_release(&self, template: &str, folder: &str) -> Vec<String> {
        let mut names = HashSet::new();
        for path in self.files.iter().filter(|path| path.contains("helmfile")) {
            let Ok(file) = self.source.read(path, Origin::Data) else { continue };
            let values = file.text.lines().filter_map(|line| line.split_once("name: "));
            names.extend(values.map(|(_, name)| name.trim().trim_matches(['"', '\'']).to_owned()));
        }

        let mut files = Vec::new();
        for word in
            template.split('"').filter(|word| source::stem(word, MANIFEST_EXTENSIONS).is_some())
        {
            let pattern = word.replace("%s", "*");
            let mut found = self.meant_by(&pattern, folder);
            found.extend(self.meant_by(pattern.trim_start_matches("../"), folder));
            found
                .retain(|path| pattern == word || path.split('/').any(|step| names.contains(step)));
            files.extend(found);
        }
        files
    }

    /// A leading variable is taken for the script's own folder, or for the top.
    fn meant_by(&self, word: &str, folder: &str) -> Vec<String> {
        let path = match word.split_once('/') {
            Some((first, rest)) if first.starts_with(['*', '$']) => rest,
            _ => word,
        };
        if path.starts_with('*') {
            return Vec::new();
        }

        let from = |start| self.matching(&source::resolve(start, path), &self.files);
        [from(folder), from(&self.top)].concat()
    }
}
