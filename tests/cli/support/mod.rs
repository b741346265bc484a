//! Temporary repositories, and the programs and data that some tests need.

pub mod control_plane;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use serde_json::{Value, json};

pub const TOPOGEN: &str = env!("CARGO_BIN_EXE_topogen");
pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// Ends the test, saying so, unless these programs are on PATH. In CI that is a failure.
macro_rules! needs {
    ($($program:literal),*) => {$(
        if !$crate::support::is_installed($program) {
            assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs {}", $program);
            return $crate::support::skip(concat!($program, " is not on PATH"));
        }
    )*};
}

/// The folder that an environment variable names. Without it the test ends, saying so.
macro_rules! folder_from {
    ($variable:literal) => {
        match std::env::var_os($variable) {
            Some(folder) => std::path::absolute(folder).unwrap(),
            None => return $crate::support::skip(concat!($variable, " is not set")),
        }
    };
}

pub fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .any(|folder| folder.join(program).is_file())
}

/// Past the test harness, which would hide it.
pub fn skip(why: &str) {
    let line = format!("SKIPPED {}: {why}\n", std::thread::current().name().unwrap_or_default());
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// The Helm on PATH, and Helm 3 where `TOPOGEN_HELM3` names it.
pub fn helms() -> Vec<String> {
    std::iter::once("helm".into()).chain(std::env::var("TOPOGEN_HELM3")).collect()
}

/// `TOPOGEN_SEED` gives a seeded test other cases.
pub fn rng(seed: u64) -> fastrand::Rng {
    fastrand::Rng::with_seed(
        std::env::var("TOPOGEN_SEED").map_or(seed, |other| other.parse::<u64>().unwrap() + seed),
    )
}

pub fn pick<T: Clone>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn yaml_options() -> serde_saphyr::Options {
    let mut options = serde_saphyr::Options::default();
    options.budget = None;
    options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::LastWins;
    options
}

/// YAML as a reader other than topogen's sees it.
pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str_with_options(text, yaml_options())
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn documents(text: &str) -> Vec<Value> {
    format!("\n{text}").split("\n---").map(yaml).filter(|document| !document.is_null()).collect()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Helm's merge, for values without nulls.
pub fn merge(base: &mut Value, over: &Value) {
    match (base.as_object_mut(), over.as_object()) {
        (Some(base), Some(over)) => over
            .iter()
            .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value)),
        _ => *base = over.clone(),
    }
}

pub struct Repo(tempfile::TempDir);

impl Repo {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One cluster, `c`.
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

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// A chart in `charts/NAME`. Its template may use `include "place" VALUES` for the four fields
    /// at one path.
    pub fn with_chart(self, name: &str, values: &str, template: &str) -> Self {
        let helper = std::fs::read_to_string(format!(
            "{PROJECT}/examples/charts/web/templates/_scheduling.tpl"
        ))
        .unwrap();
        self.with(
            &format!("charts/{name}/Chart.yaml"),
            format!("apiVersion: v2\nname: {}\nversion: 1.0.0\n", name.rsplit('/').next().unwrap()),
        )
        .with(&format!("charts/{name}/values.yaml"), values)
        .with(
            &format!("charts/{name}/templates/_helpers.tpl"),
            helper.replace("\"scheduling\"", "\"place\""),
        )
        .with(&format!("charts/{name}/templates/all.yaml"), template)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), content).unwrap();
    }

    pub fn script(&self, path: &str, body: &str) {
        self.write("script.tmp", format!("#!/bin/sh\n{body}\n"));
        // Installed by a child, since a file that this process has had open for writing may refuse
        // to run.
        self.sh(&format!("install -m 755 script.tmp '{path}' && rm script.tmp")).ok();
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "no {old:?} in {path}:\n{text}");
        self.write(path, text.replace(old, new));
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub fn yaml(&self, path: &str) -> Value {
        yaml(&self.read(path))
    }

    /// Every file under a folder, by its path there.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let (root, mut files) = (self.path(folder), BTreeMap::new());
        let mut pending = vec![root.clone()];
        while let Some(folder) = pending.pop() {
            for path in
                std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path())
            {
                if path.is_dir() && !path.is_symlink() {
                    pending.push(path);
                } else {
                    files.insert(
                        path.strip_prefix(&root).unwrap().to_str().unwrap().into(),
                        std::fs::read(&path).unwrap_or_default(),
                    );
                }
            }
        }
        files
    }

    /// With topogen on PATH, and nothing of the user's git or Kubernetes configuration.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let path = format!(
            "{}:{}",
            Path::new(TOPOGEN).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        command.current_dir(self.0.path()).env("PATH", path).env("KUBECONFIG", "/dev/null");
        command.envs([
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_SYSTEM", "/dev/null"),
            ("CHECKPOINT_DISABLE", "1"),
        ]);
        command.env_remove("CLICOLOR_FORCE").stdin(Stdio::null());
        command
    }

    pub fn exec(&self, program: &str, arguments: &[&str]) -> Run {
        Run::of(self.command(program).args(arguments).output().unwrap())
    }

    pub fn sh(&self, script: &str) -> Run {
        self.exec("bash", &["-o", "pipefail", "-c", script])
    }

    /// topogen, with arguments that hold no spaces.
    pub fn run(&self, arguments: &str) -> Run {
        self.exec(TOPOGEN, &arguments.split_whitespace().collect::<Vec<_>>())
    }

    pub fn json(&self, arguments: &str) -> Run {
        self.run(&format!("{arguments} --format json"))
    }

    /// Runs topogen, and asserts that it changed no file.
    #[track_caller]
    pub fn run_read_only(&self, arguments: &str) -> Run {
        let before = self.files("");
        let run = self.run(arguments);
        assert!(before == self.files(""), "`{arguments}` changed files\n{run}");
        run
    }

    pub fn commit(&self) {
        self.sh("git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm test").ok();
    }

    /// The values that `generate` gives an app of the cluster `c`.
    #[track_caller]
    pub fn values(&self, app: &str) -> Value {
        self.run("generate").ok();
        self.yaml(&format!("generated/c/{app}/values.yaml"))
    }
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} in\n{self}");
        self
    }

    #[track_caller]
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"))
    }

    /// One field of each item of a list in the JSON output.
    #[track_caller]
    pub fn column(&self, items: &str, field: &str) -> Value {
        list(&self.value()[items]).iter().map(|item| item[field].clone()).collect()
    }

    #[track_caller]
    pub fn finds(self, rules: &[&str]) -> Self {
        assert_eq!(self.column("findings", "rule"), json!(rules), "{self}");
        self
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "exit {:?}\n--- stdout\n{:.6000}\n--- stderr\n{:.6000}",
            self.code, self.stdout, self.stderr
        )
    }
}

/// A workload's manifest. `pod` is more of the pod's spec, as lines or as a template.
pub fn workload(kind: &str, name: &str, pod: &str) -> String {
    let pod = pod.replace('\n', "\n      ");
    format!(
        "---
apiVersion: {}/v1
kind: {kind}
metadata:
  name: {name}
spec:
  selector:
    matchLabels: &labels
      app: {name}
  template:
    metadata:
      labels: *labels
    spec:
      containers: [{{name: main, image: main}}]
      {pod}
",
        if kind == "Job" { "batch" } else { "apps" }
    )
}

/// A workload that takes the four fields at `values`, such as `.Values.worker`.
pub fn placed(kind: &str, name: &str, values: &str) -> String {
    workload(kind, name, &format!("{{{{- include \"place\" {values} | nindent 6 }}}}"))
}

pub fn toleration(key: &str, value: &str) -> Value {
    json!({"key": key, "operator": "Equal", "value": value, "effect": "NoSchedule"})
}

/// An untainted pool, and two dedicated ones.
pub const POOLS: &str = "\
pools:
  general: {labels: {role: general}}
  a: {labels: {dedicated: a}, taints: ['dedicated=a:NoSchedule']}
  b: {labels: {dedicated: b}, taints: ['dedicated=b:NoSchedule']}
";
