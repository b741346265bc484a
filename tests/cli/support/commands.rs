//! Running topogen and other programs in a temporary repository.

use std::path::Path;
use std::process::{Command, Stdio};

use super::{Repo, Run, Value};

pub const TOPOGEN: &str = env!("CARGO_BIN_EXE_topogen");

impl Repo {
    /// A command with topogen on PATH, and none of the user's git, Helm or Kubernetes settings.
    pub fn command(&self, program: &str) -> Command {
        let topogen_folder = Path::new(TOPOGEN).parent().unwrap();
        let path = format!("{}:{}", topogen_folder.display(), std::env::var("PATH").unwrap());

        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .stdin(Stdio::null())
            .env("PATH", path)
            .env("KUBECONFIG", "/dev/null")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_SYSTEM", "/dev/null")
            .env("GIT_ALLOW_PROTOCOL", "file:git")
            .env("HELM_CACHE_HOME", self.tool_state.path().join("helm-cache"))
            .env("HELM_CONFIG_HOME", self.tool_state.path().join("helm-config"))
            .env("TOPOGEN_CACHE", self.tool_state.path().join("topogen-cache"))
            .env("CHECKPOINT_DISABLE", "1")
            .env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn exec(&self, program: &str, arguments: &[&str]) -> Run {
        Run::of(self.command(program).args(arguments).output().unwrap())
    }

    pub fn sh(&self, script: &str) -> Run {
        self.exec("bash", &["-o", "pipefail", "-c", script])
    }

    /// Runs topogen, with arguments that hold no spaces.
    pub fn run(&self, arguments: &str) -> Run {
        let arguments: Vec<_> = arguments.split_whitespace().collect();
        self.exec(TOPOGEN, &arguments)
    }

    /// Runs topogen with `--format json`.
    pub fn json(&self, arguments: &str) -> Run {
        self.run(&format!("{arguments} --format json"))
    }

    /// Runs topogen, and asserts that it changed no file.
    #[track_caller]
    pub fn run_read_only(&self, arguments: &str) -> Run {
        let before = self.files(".");
        let run = self.run(arguments);
        assert!(before == self.files("."), "`{arguments}` changed files\n{run}");
        run
    }

    /// Commits every file, to a new git repository if there is none.
    pub fn commit(&self) {
        self.commit_in(".");
    }

    /// The same, where the checkout is only this folder.
    pub fn commit_in(&self, folder: &str) {
        let author = "-c user.name=test -c user.email=test@example.invalid";
        self.sh(&format!(
            "cd {folder} && git init -q && git add -A && git {author} commit -qm test"
        ))
        .ok();
    }

    /// The values that `generate` gives an app of the cluster `c`.
    #[track_caller]
    pub fn values(&self, app: &str) -> Value {
        self.run("generate").ok();
        self.yaml(&format!("generated/c/{app}/values.yaml"))
    }
}
