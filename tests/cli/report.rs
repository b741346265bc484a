//! The HTML report, in headless Chromium.

use std::os::unix::fs::MetadataExt;

use crate::support::*;

/// What the page shows once its script has run, at an address such as `#pools/ingress`.
fn shown(repo: &Repo, fragment: &str) -> String {
    // Chromium refuses to start its sandbox as root.
    let sandbox = if repo.path("").metadata().unwrap().uid() == 0 { "--no-sandbox" } else { "" };
    let quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
    let page = repo.sh(&format!("chromium --headless {sandbox} {quiet} --user-data-dir=profile --dump-dom \"file://$PWD/report.html{fragment}\"")).ok().stdout;
    page[page.find("<header>").unwrap()..page.find("</main>").unwrap()].into()
}

#[test]
fn a_large_fleet_is_drawn_and_can_be_searched() {
    if !is_installed("chromium") {
        return skip("chromium is not on PATH");
    }
    let apps: String = (0..50)
        .map(|n| format!("  app-{n}: {{profile: contour, pool: {}}}\n", ["a", "b"][n % 2]))
        .collect();
    let repo = (0..200).fold(Repo::new(), |repo, n| {
        repo.with(&format!("topology/cluster-{n}.yaml"), format!("{POOLS}apps:\n{apps}"))
    });
    repo.sh("topogen generate && topogen report > report.html").ok();
    assert_eq!(shown(&repo, "").matches("<td><button").count(), 10_000);
    assert!(shown(&repo, "#matrix/cluster-199%20dedicated%3Db").contains("1 cluster, 25 apps"));
    assert!(shown(&repo, "#pools/unused").contains("200 clusters, 200 pools"));
}

#[test]
fn users_text_stays_text_and_nothing_is_fetched() {
    let name = "</script><img src=x onerror=alert(1)><!--";
    let repo = Repo::of(&format!(
        "{POOLS}apps: {{x: {{pool: [a, b], resources: [{{apiVersion: kura.tuist.dev/v1alpha1, kind: KuraGateway, name: '{name}'}}]}}}}"
    ));
    repo.run("report --output report.html").ok();
    repo.run_read_only("report --output topology/c.yaml").exits(2).says("would be overwritten");
    let page = repo.read("report.html");
    assert!(!page.contains("<img") && !page.contains("://") && page.contains("default-src 'none'"));
    if !is_installed("chromium") {
        return skip("chromium is not on PATH");
    }
    let findings = shown(&repo, "#findings");
    assert!(
        findings.contains("KuraGateway/&lt;/script&gt;&lt;img")
            && findings.contains("cannot-place")
            && findings.contains("is missing"),
        "{findings}"
    );
}
