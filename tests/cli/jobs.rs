//! `--jobs`: how many renders run at a time.

use crate::support::*;

/// Helm, with its start and end noted in `events`. It waits until `$JOBS` renders have started, so
/// those overlap however fast the machine is.
const LOGGING_HELM: &str = r#"
[ "$1" = template ] || exec helm "$@"
echo start >> events
until [ "$(grep -c start events)" -ge "$JOBS" ]; do sleep 0.05; done
helm "$@"
status=$?
echo end >> events
exit $status"#;

fn most_at_a_time(events: &str) -> usize {
    let mut running = 0;
    let mut most = 0;
    for event in events.lines() {
        if event == "start" {
            running += 1;
        } else {
            running -= 1;
        }
        most = most.max(running);
    }
    most
}

#[test]
fn that_many_renders_run_at_a_time_and_the_result_keeps_its_order() {
    needs!("helm");
    let names = ["a", "b", "c", "d", "e", "f"];
    let apps = names.map(|name| format!("  {name}: {{helm: {{chart: charts/x}}}}\n")).concat();

    // No number of cores is both of these.
    for jobs in [1, 3] {
        let repo = Repo::of(&format!("{POOLS}apps:\n{apps}"))
            .with_chart("x", "", &workload("Deployment", "{{ .Release.Name }}", ""))
            .with_script("logging-helm", LOGGING_HELM);

        let verify = format!("topogen verify --helm ./logging-helm --jobs {jobs} --format json");
        let run = repo.sh(&format!("JOBS={jobs} {verify}")).ok();

        assert_eq!(most_at_a_time(&repo.read("events")), jobs);
        assert_eq!(run.column("workloads", "app"), json!(names));
    }
}

#[test]
fn no_jobs_is_bad_usage() {
    Repo::of(POOLS).run("verify --jobs 0").exits(2).stderr_has("--jobs");
}
