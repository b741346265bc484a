//! What a reader of the report sees, in headless Chromium.

use crate::support::*;

/// The page once its script has run at an address such as `#pools/ingress`, and then `script`.
fn shown_after(repo: &Repo, address: &str, script: &str) -> String {
    let page = repo.read("report.html");
    repo.write("tried.html", page.replace("</body>", &format!("<script>{script}</script></body>")));

    // Chromium refuses to start its sandbox as root.
    let sandbox = if repo.is_owned_by_root() { "--no-sandbox" } else { "" };
    let offline = "--disable-gpu --disable-quic --no-first-run --disable-background-networking \
                   --disable-component-update --disable-sync";
    let options = "--user-data-dir=profile --window-size=500,800 --virtual-time-budget=5000";
    let chromium = format!("chromium-headless-shell {sandbox} {offline} {options}");
    let run = repo.sh(&format!("{chromium} --dump-dom \"file://$PWD/tried.html{address}\"")).ok();

    let start = run.stdout.find("<header>").unwrap();
    let end = run.stdout.find("</main>").unwrap();
    run.stdout[start..end].to_owned()
}

pub fn shown(repo: &Repo, address: &str) -> String {
    shown_after(repo, address, "")
}

/// The value of a JavaScript expression, a second after `steps` have run.
pub fn measured(repo: &Repo, steps: &str, expression: &str) -> String {
    let script = format!(
        "{steps}; setTimeout(() => byId('view').replaceChildren('⇒' + ({expression})), 1000)"
    );
    shown_after(repo, "", &script).rsplit_once('⇒').unwrap().1.to_owned()
}

#[track_caller]
pub fn assert_has(page: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(page.contains(phrase), "no {phrase:?} in {page}");
    }
}

/// Clusters named `prod-N`, each with these apps, generated and reported.
pub fn fleet(clusters: usize, apps: &str) -> Repo {
    let repo = Repo::new();
    for number in 0..clusters {
        repo.write(&format!("topology/prod-{number}.yaml"), format!("{POOLS}apps:\n{apps}"));
    }
    repo.sh("topogen generate && topogen report > report.html").ok();
    repo
}

#[test]
fn a_large_fleet_is_drawn_and_can_be_searched() {
    needs!("chromium-headless-shell");
    let app = |number: usize| {
        format!("  app-{number}: {{profile: contour, pool: {}}}\n", ["a", "b"][number % 2])
    };
    let repo = fleet(200, &(0..50).map(app).collect::<String>());

    let matrix = shown(&repo, "");
    assert_has(&matrix, &["200 clusters, 10,000 apps", "Show 190 more clusters"]);
    let cells = "document.querySelectorAll('.cell').length + ' ' + document.activeElement.text";
    assert_eq!(measured(&repo, "document.querySelector('.rest').click()", cells), "10000 prod-10");

    let matrix = shown(&repo, "#matrix/app-7");
    assert!(matrix.find(">prod-2<").unwrap() < matrix.find(">prod-10<").unwrap());
    assert_has(&shown(&repo, "#matrix/prod-199%20dedicated%3Db"), &["1 cluster, 25 apps"]);
    assert_has(&shown(&repo, "#pools/unused"), &["200 clusters, 200 pools"]);
}

#[test]
fn the_first_screen_shows_what_is_wrong_and_what_was_checked() {
    needs!("chromium-headless-shell", "helm");
    let apps = "appDefaults: {helm: {chart: 'charts/{app}'}}
apps: {bad: {}, good: {}, blind: {helm: null}, stale: {profile: plain, pool: a, helm: null}}";
    let repo = Repo::of(&format!("{POOLS}{apps}"))
        .with_chart("good", "", &deployment("tolerations: [{key: own, operator: Exists}]"))
        .with_chart("bad", "", &deployment("nodeSelector: {role: gone}"));
    repo.commit();
    let commit = repo.sh("git rev-parse --short=10 HEAD").ok().stdout;

    repo.run("report --verify --output report.html").ok();
    let states = ["1 app failed", "1 app drifted", "1 app unchecked", "1 app ok"];
    let page = shown(&repo, "");
    assert_has(&page, &states);
    assert!(!page.contains("uncommitted"), "{page}");
    assert_has(&page, &["2 errors in the fleet", commit.trim(), "error: unschedulable", "legend"]);
    assert_has(&shown(&repo, "#findings"), &["href=\"#app/bad/c\"", "href=\"#app/blind/c\""]);
    assert_has(&shown(&repo, "#app/good/c"), &["Deployment/web", "<code>own"]);

    repo.sh("topogen generate && topogen report > report.html").ok();
    assert_has(&shown(&repo, ""), &["No pod was checked", "pods not checked", "uncommitted"]);
}

#[test]
fn many_errors_leave_the_matrix_on_the_first_screen() {
    needs!("chromium-headless-shell", "helm");
    let pool = |n| format!("  p{n}: {{labels: {{p: p{n}}}, taints: ['t{n}:NoSchedule']}}\n");
    let pools: String = (0..40).map(pool).collect();
    let apps = "appDefaults: {profile: plain, pool: p0, helm: {chart: charts/x}}
apps: {a: {}, b: {}, c: {}, d: {}, e: {}}";
    let repo = Repo::of(&format!("pools:\n{pools}{apps}")).with_chart(
        "x",
        "",
        &deployment("nodeSelector: {role: gone}"),
    );
    repo.sh("topogen generate && topogen report --verify > report.html").ok();

    // A cell shows the selector that is deployed, and not the one that was meant.
    assert_has(&shown(&repo, ""), &["and 2 more", "<small>role=gone"]);
    let is_in_view = "document.querySelector('.cell').getBoundingClientRect().bottom < innerHeight";
    assert!(measured(&repo, "", is_in_view).starts_with("true"));
}

#[test]
fn a_fleet_with_no_pod_is_not_called_healthy() {
    needs!("chromium-headless-shell");
    let repo = Repo::of(POOLS);
    repo.run("report --verify --output report.html").ok();

    assert_has(&shown(&repo, ""), &["No pod was found", "href=\"#cluster/c\""]);
}

#[test]
fn an_app_is_shown_across_clusters_with_each_ones_selector() {
    needs!("chromium-headless-shell");
    let apps = "apps: {web: {profile: plain, pool: a}}";
    let repo = Repo::of(&format!("{POOLS}{apps}"))
        .with("topology/d.yaml", format!("pools: {{a: {{labels: {{other: label}}}}}}\n{apps}"));
    repo.run("report --output report.html").ok();

    for address in ["", "#app/web"] {
        assert_has(&shown(&repo, address), &["dedicated=a", "other=label"]);
    }
    assert_has(
        &shown(&repo, "#app/web"),
        &["data-title=\"Tolerations\"><code>dedicated=a:NoSchedule"],
    );
}

#[test]
fn the_end_of_a_long_selector_is_not_cut_off() {
    needs!("chromium-headless-shell");
    let pools = "pools: {a: {labels: {cloud.google.com/gke-nodepool: general}}}";
    let repo = Repo::of(&format!("{pools}\napps: {{web: {{profile: plain, pool: a}}}}"));
    repo.run("report --output report.html").ok();

    let selector = "const cell = document.querySelector('.cell small')";
    let hidden = "cell.scrollWidth - cell.clientWidth + cell.scrollHeight - cell.clientHeight";
    assert!(measured(&repo, selector, hidden).starts_with('0'));
}

#[test]
fn a_release_that_is_named_after_its_cluster_is_in_the_column_of_its_entry() {
    needs!("chromium-headless-shell", "helm", "kustomize");
    let repo = Repo::example();
    repo.run("report --verify --output report.html").ok();

    assert_has(&shown(&repo, "#app/web"), &["in 3 clusters", "#app/web-eks-argocd/eks-argocd"]);
}

#[test]
fn a_click_leads_to_just_that_cluster_at_the_top_of_its_page() {
    needs!("chromium-headless-shell");
    let apps: String = (0..40).map(|number| format!("  app-{number}: {{}}\n")).collect();
    let repo = fleet(60, &apps);
    let click = "const cluster = document.querySelector('[href=\"#cluster/prod-5\"]');
                 cluster.scrollIntoView(); cluster.click()";

    let page = measured(&repo, click, "byId('view').textContent");
    assert!(page.starts_with("prod-5 ") && !page.contains("prod-54"), "{page}");
    assert_eq!(measured(&repo, click, "scrollY + byId('view').scrollTop"), "0");
}

#[test]
fn a_link_that_was_cut_or_is_out_of_date_still_shows_the_fleet() {
    needs!("chromium-headless-shell");
    let repo = fleet(2, "  web: {}");

    assert_has(&shown(&repo, "#matrix/prod-1%2"), &["1 cluster, 1 app"]);
    for address in ["#pool/prod-1/gone", "#clus", "#%"] {
        assert_has(&shown(&repo, address), &["2 clusters, 2 apps"]);
    }
}

#[test]
fn search_keeps_every_typed_character_and_finds_components_and_agents() {
    needs!("chromium-headless-shell");
    let repo = fleet(2, "  metrics: {profile: kube-prometheus-stack, pool: a}\n  web: {}");

    // The pauses are shorter and longer than the search waits for.
    let typing = "let time = 0; [...'grafana'].forEach((letter, index) => setTimeout(() => {
        byId('search').value += letter; byId('search').dispatchEvent(new Event('input'));
    }, time += [40, 155][index % 2]))";
    let result = measured(&repo, typing, "byId('search').value + ': ' + byId('count').textContent");
    assert_eq!(result, "grafana: 2 clusters, 2 apps");

    assert_has(&shown(&repo, "#pools/node-exporter"), &["2 clusters, 6 pools"]);
}

#[test]
fn a_long_name_leaves_room_for_the_matrix_on_a_phone() {
    needs!("chromium-headless-shell");
    let repo = Repo::new().with(&format!("topology/{}.yaml", "long".repeat(30)), "apps: {web: {}}");
    repo.run("report --output report.html").ok();

    let share = measured(&repo, "", "document.querySelector('tbody th').offsetWidth / innerWidth");
    assert!(share.parse::<f64>().unwrap() < 0.5, "{share}");
}

#[test]
fn a_pool_shows_what_runs_on_it_and_how_full_it_is() {
    needs!("chromium-headless-shell", "helm");
    let topology = "pools: {p: {allocatable: {cpu: 4, memory: 8Gi, pods: 110}, nodes: {max: 2}}}
apps: {x: {helm: {chart: charts/x}}}";
    let template = with_container_fields(&deployment(""), "resources: {requests: {cpu: 2}}");
    let repo = Repo::of(topology).with_chart("x", "", &template);
    repo.run("report --verify --output report.html").ok();

    assert_has(&shown(&repo, "#pool/c/p"), &["cpu 2 of 8", "width: 25%", "href=\"#app/x/c\""]);
}

#[test]
fn a_pod_that_has_other_pools_too_gives_a_range() {
    needs!("chromium-headless-shell", "helm");
    let size = "{allocatable: {cpu: 4, memory: 8Gi, pods: 110}, nodes: {max: 2}}";
    let topology =
        format!("pools: {{p: {size}, q: {size}}}\napps: {{x: {{helm: {{chart: charts/x}}}}}}");
    let template = with_container_fields(&deployment(""), "resources: {requests: {cpu: 2}}");
    let repo = Repo::of(&topology).with_chart("x", "", &template);
    repo.run("report --verify --output report.html").ok();

    assert_has(&shown(&repo, "#pool/c/p"), &["cpu 0 to 2 of 8"]);
}
