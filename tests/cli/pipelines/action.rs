//! The steps of `action.yml`, as a runner would start them. A server on loopback has the release, and
//! stands in for the API of comments.

use super::VERSION;
use crate::support::file_server::FileServer;
use crate::support::*;

const TARGET: &str = "x86_64-unknown-linux-gnu";
const COMMENTS: &str = "site/repos/team/fleet/issues/7/comments?per_page=100&page=";

struct Runner {
    /// What the server has under `site/`, and the runner's own files.
    machine: Repo,
    server: FileServer,
    /// A shallow clone with a pull request's change, in `checkout/`.
    fleet: Repo,
}

impl Runner {
    fn new(change: impl Fn(&Repo)) -> Self {
        // Packing the real binary takes long.
        let machine = Repo::new().with_script("binary", &format!("exec '{TOPOGEN}' \"$@\""));
        let folder = format!("site/team/topogen/releases/download/v{VERSION}");
        machine.sh(&format!("'{PROJECT}/scripts/archive.sh' ./binary {TARGET} {folder}")).ok();
        machine.write(&format!("{COMMENTS}1"), "[]");

        let fleet = Repo::of(&format!("deploy: [{{manifests: 'apps/{{app}}'}}]\n{POOLS}"))
            .with("apps/web/web.yaml", deployment("nodeSelector: {role: general}"));
        fleet.commit();
        let base = fleet.sh("git rev-parse HEAD").ok().stdout;
        change(&fleet);
        fleet.commit();
        fleet.sh("git clone -q --depth=1 \"file://$PWD\" checkout").ok();

        let head = json!({"repo": {"full_name": "team/fleet"}});
        let event =
            json!({"pull_request": {"number": 7, "base": {"sha": base.trim()}, "head": head}});
        machine.write("event.json", event.to_string());
        Self { server: FileServer::serve(machine.path("site")), machine, fleet }
    }

    fn step(&self, name: &str) -> Run {
        let action = &documents(&project_file("action.yml"))[0];
        let step = list(&action["runs"]["steps"]).iter().find(|step| step["name"] == name).unwrap();
        let own = |path| self.machine.path(path);

        let mut command = self.fleet.command("bash");
        command
            .current_dir(self.fleet.path("checkout"))
            .args(["-e", "-c", text(&step["run"])])
            .envs([("GITHUB_SERVER_URL", self.server.url()), ("GITHUB_API_URL", self.server.url())])
            .envs([("GITHUB_ACTION_PATH", PROJECT), ("GITHUB_REPOSITORY", "team/fleet")])
            .envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("no_proxy", "127.0.0.1")])
            .envs([("RUNNER_TEMP", own("")), ("GITHUB_EVENT_PATH", own("event.json"))])
            .envs([("GITHUB_PATH", own("path")), ("GITHUB_STEP_SUMMARY", own("summary.md"))]);

        for (variable, value) in entries(&step["env"]) {
            let mut value = text(value)
                .replace("${{ runner.temp }}", &own("").display().to_string())
                .replace("${{ github.action_repository }}", "team/topogen")
                .replace("${{ github.token }}", "token");
            for (input, about) in entries(&action["inputs"]) {
                value =
                    value.replace(&format!("${{{{ inputs.{input} }}}}"), text(&about["default"]));
            }
            command.env(variable, value);
        }
        Run::of(command.output().unwrap())
    }

    /// The request that the last step sent, and its comment.
    fn comment(&self) -> (String, String) {
        let [(request, body)] = &self.server.take_received()[..] else { panic!("not one request") };
        let body: Value = serde_json::from_str(body).unwrap();
        (request.clone(), text(&body["body"]).to_owned())
    }
}

fn taint_the_pool(fleet: &Repo) {
    fleet.replace(
        "topology/c.yaml",
        "{role: general}",
        "{role: general}, taints: ['t:NoSchedule']",
    );
}

#[test]
fn a_release_is_installed_only_with_the_right_sum() {
    needs!("curl", "shasum");
    let runner = Runner::new(taint_the_pool);

    runner.step("Get topogen").ok();
    let files = "LICENSE man/topogen.1 completions/topogen.bash examples/first-hour";
    let run =
        runner.machine.sh(&format!("cd \"$(cat path)\" && ls {files} && ./topogen --version"));
    run.ok().stdout_has(VERSION);

    runner.machine.sh("rm path && echo >> site/team/topogen/releases/download/*/*.tar.gz").ok();
    runner.step("Get topogen").exits(1).stdout_has("does not have the sum");
    assert!(!runner.machine.path("path").exists());
}

#[test]
fn a_fault_is_annotated_and_one_comment_is_kept_up_to_date() {
    needs!("curl", "shasum", "jq");
    let runner = Runner::new(taint_the_pool);
    runner.step("Check and verify").exits(1).stdout_has("::error file=apps/web/web.yaml");

    runner.step("Work out the impact").exits(1);
    let (request, comment) = runner.comment();
    assert_eq!(request, "POST /repos/team/fleet/issues/7/comments");
    assert!(comment.contains("Not safe to merge"), "{comment}");
    assert!(runner.machine.read("summary.md").contains("Not safe to merge"));

    // Somebody else's comments with the same mark come first, and fill a page.
    let by = |id: u32, login: &str| json!({"id": id, "user": {"login": login}, "body": comment});
    let others = Value::from_iter((100..200).map(|id| by(id, "author")));
    runner.machine.write(&format!("{COMMENTS}1"), others.to_string());
    runner
        .machine
        .write(&format!("{COMMENTS}2"), json!([by(5, "github-actions[bot]")]).to_string());

    runner.step("Work out the impact").exits(1);
    assert_eq!(runner.comment().0, "PATCH /repos/team/fleet/issues/comments/5");

    runner.machine.replace("event.json", "team/fleet", "fork/fleet");
    runner.step("Work out the impact").exits(1);
    assert_eq!(runner.server.take_received(), []);
}

#[test]
fn a_new_warning_fails_until_it_is_accepted() {
    needs!("shasum");
    let runner =
        Runner::new(|fleet| fleet.write("apps/web/pdb.yaml", budget("web", "minAvailable: 1")));
    runner.step("Check and verify").exits(1).stdout_has("::warning");

    runner.fleet.run("-C checkout verify --accept").ok();
    runner.step("Check and verify").ok();
}

#[test]
fn text_from_a_pull_request_stays_text() {
    needs!("curl", "shasum", "jq");
    assert!(
        project_file("action.yml")
            .lines()
            .all(|line| !(line.contains(" run: ") && line.contains("${{")))
    );

    for (name, is_readable) in
        [(r#""$(touch ran)\n::add-mask::x""#, true), ("[\n::add-mask::x", false)]
    {
        let manifest =
            deployment("nodeSelector: {role: gone}").replace("name: web", &format!("name: {name}"));
        let runner = Runner::new(|fleet| fleet.write("apps/web/web.yaml", &manifest));

        for step in ["Check and verify", "Work out the impact"] {
            let run = runner.step(step).exits(if is_readable { 1 } else { 2 });
            let mut lines = run.stdout.lines().chain(run.stderr.lines());
            assert!(lines.all(|line| !line.trim_start().starts_with("::add-mask")), "{run}");
        }
        assert!(runner.comment().1.contains("error"));
        assert!(!runner.fleet.path("checkout/ran").exists());
    }
}
