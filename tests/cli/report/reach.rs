//! The page at a phone's width, and from the keyboard.

use super::browser::{fleet, measured};
use crate::support::*;

#[test]
fn nothing_but_the_matrix_is_wider_than_a_phone() {
    needs!("chromium-headless-shell", "helm", "kustomize");
    let repo = Repo::example();
    repo.run("report --verify --output report.html").ok();

    // Chromium's window is at least 500 pixels wide.
    let too_wide =
        "[...document.querySelectorAll('body *:not(.matrix, .matrix *, .bar *, .leading *)')]
        .filter((node) => node.getBoundingClientRect().right > 321).map((node) => node.outerHTML)";
    for address in
        ["matrix", "pools", "findings", "cluster/gke-asia", "app/web", "app/monitoring/gke-europe"]
    {
        let steps = format!("document.body.style.width = '320px'; location.hash = '{address}'");
        assert_eq!(measured(&repo, &steps, too_wide), "", "{address}");
    }
}

#[test]
fn the_focus_is_not_lost_by_following_a_link() {
    needs!("chromium-headless-shell");
    let repo = fleet(2, "  web: {}");

    let focused = "document.activeElement.id || document.activeElement.text";
    for (link, expected) in [("nav a:nth-child(2)", "Pools"), (".cell a", "view")] {
        let follow =
            format!("const next = document.querySelector('{link}'); next.focus(); next.click()");
        assert_eq!(measured(&repo, &follow, focused), expected);
    }

    let slash =
        "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: '/', bubbles: true}))";
    assert_eq!(measured(&repo, slash, focused), "search");
}
