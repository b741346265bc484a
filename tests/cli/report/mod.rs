//! The HTML report.

mod browser;
mod reach;
mod truth;

use crate::support::*;
use browser::shown;

#[test]
fn users_text_stays_text_and_nothing_is_fetched() {
    let apps = "\
apps:
  x:
    pool: [a, b]
    resources:
      - apiVersion: kura.tuist.dev/v1alpha1
        kind: KuraGateway
        name: '</script><img src=x onerror=alert(1)><!--'";
    let repo = Repo::of(&format!("{POOLS}{apps}"));
    repo.run("report --output report.html").ok();

    let page = repo.read("report.html");
    assert!(!page.contains("<img"));
    assert!(!page.contains("://"));
    assert!(page.contains("default-src 'none'"));

    needs!("chromium-headless-shell");
    let findings = shown(&repo, "#findings");
    for words in ["KuraGateway/&lt;/script&gt;&lt;img", "cannot-place", "is missing"] {
        assert!(findings.contains(words), "no {words:?} in {findings}");
    }
}

#[test]
fn a_file_that_is_no_report_is_not_overwritten() {
    Repo::of(POOLS)
        .run_read_only("report --output topology/c.yaml")
        .exits(2)
        .stderr_has("would be overwritten");
}

/// The findings in the data that a page carries for its script.
fn findings_in(page: &str) -> Value {
    let (_, from_data) = page.split_once(r#"type="application/json""#).unwrap();
    let (_, from_content) = from_data.split_once('>').unwrap();
    let (data, _) = from_content.split_once("</script>").unwrap();
    serde_json::from_str::<Value>(data).unwrap()["findings"].clone()
}

#[test]
fn verify_adds_its_findings_to_the_page_on_request() {
    needs!("helm");
    let apps = "apps: {x: {helm: {chart: charts/x}}}";
    let template = deployment("nodeSelector: {role: gone}");
    let repo = Repo::of(&format!("{POOLS}{apps}")).with_chart("x", "", &template);

    // Without `--verify`, no Helm is needed.
    let page = repo.run_read_only("report --helm no-such-helm").ok().stdout;
    assert_eq!(findings_in(&page), json!([]));

    let verified = repo.json("verify").exits(1).finds(&["unschedulable"]).value();
    let page = repo.run_read_only("report --verify").ok().stdout;
    assert_eq!(findings_in(&page), verified["findings"]);
}
