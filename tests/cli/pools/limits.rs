//! The evaluation of Terraform's source is bounded, and only covers what pools need.

use super::*;

fn with_locals(locals: &str) -> Repo {
    root(&format!("locals {{\n{locals}\n}}\n{}", node_group("p", "labels = { a = local.l0 }")))
}

/// `l0` to `lN`, each made of the next by `form`.
fn chain(length: usize, form: &str, last: &str) -> String {
    let lines = (0..length).map(|index| {
        format!("l{index} = {}\n", form.replace("NEXT", &format!("local.l{}", index + 1)))
    });
    format!("{}l{length} = {last}", lines.collect::<String>())
}

#[test]
fn work_past_a_limit_is_refused_with_its_place() {
    for (locals, words) in [
        (chain(3, "NEXT", "local.l0"), "depends on itself"),
        (chain(5000, "lower(\"a${NEXT}\")", "1"), "expressions that each need the next"),
        (chain(60, "\"${NEXT}${NEXT}\"", "\"a\""), "16 MiB"),
        (chain(60, "[NEXT, NEXT]", "1"), "16 MiB"),
        ("l0 = format(\"%99999999999s\", 1)".into(), "16 MiB"),
        ("l0 = setproduct(range(999), range(999), range(999))".into(), "16 MiB"),
        ("l0 = [for a in range(999) : [for b in range(999) : [for c in range(999) : 1 if false]]]".into(), "steps"),
        (format!("l0 = {}1{}", "[".repeat(5000), "]".repeat(5000)), "not valid HCL"),
    ] {
        with_locals(&locals).run("generate").exits(2).stderr_has(words).stderr_has("infra/main.tf:");
    }

    root(&node_group("p", "count = 1e9")).run("generate").exits(2).stderr_has("20000 instances");
    root("module \"again\" { source = \"./\" }")
        .run("generate")
        .exits(2)
        .stderr_has("modules that call one another");
}

#[test]
fn what_no_pool_needs_can_not_fail() {
    let repo = with_locals("l0 = \"x\"\nround = local.round")
        .with("infra/other.tf", "module \"net\" {\n source = \"./net\"\n count = local.round\n}\nresource \"aws_vpc\" \"v\" { count = 1e9 }")
        .with("infra/net/main.tf", "resource \"aws_subnet\" \"s\" {}");

    assert_eq!(status(&repo, "nodeSelector: {a: x}"), "ok");
}
