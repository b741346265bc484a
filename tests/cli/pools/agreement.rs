//! Holds the evaluator to OpenTofu, on random expressions.

use super::random_hcl::{self, DECLARATIONS, VALUES};
use crate::support::*;

const CASES: usize = 1500;
const FAILS: &str = "\"it fails\"";

/// A Fargate profile's selector takes any text, and so carries each result into the imported file.
fn module(expressions: &[String]) -> Repo {
    let mut text = format!("{DECLARATIONS}\nlocals {{\n  results = [\n");
    for expression in expressions {
        text += &format!("    jsonencode(try({expression}, {FAILS})),\n");
    }

    let carrier = r#"resource "aws_eks_fargate_profile" "result" {
      count                = length(local.results)
      cluster_name         = "c"
      fargate_profile_name = "r${count.index}"
      selector { namespace = "=${local.results[count.index]}" }
    }"#;
    Repo::new()
        .with("topogen.toml", "")
        .with("infra/main.tf", text + "  ]\n}\n")
        .with("carrier.tf", carrier)
}

fn by_tofu(repo: &Repo) -> Vec<String> {
    let run = repo.sh("cd infra && echo 'base64encode(jsonencode(local.results))' | tofu console | tr -d '\"' | base64 -d");
    serde_json::from_value(run.ok().value()).unwrap()
}

/// `None` for each that it takes for unknown.
fn by_topogen(repo: &Repo) -> Vec<Option<String>> {
    repo.write("infra/carrier.tf", repo.read("carrier.tf"));
    repo.run("import terraform infra").ok();

    let pools = &repo.yaml("topology/c/terraform.yaml")["pools"];
    let result = |index| {
        pools[format!("r{index}")]["fargateSelectors"][0]["namespace"]
            .as_str()
            .map(|text| text[1..].to_owned())
    };
    (0..CASES).map(result).collect()
}

/// Terraform knows the type of a branch that is unknown or fails, and may make `2` into `"2"` for it.
/// topogen does not, and a label is the same either way.
fn as_texts(json: &str) -> String {
    json.replace(['"', '\\'], "")
}

/// Gives how many are known, all of which must be right.
fn count_agreeing(
    expressions: &[String],
    expected: &[String],
    results: &[Option<String>],
) -> usize {
    let mut differences = Vec::new();
    for ((expression, expected), result) in expressions.iter().zip(expected).zip(results) {
        if let Some(result) =
            result.as_ref().filter(|result| as_texts(result) != as_texts(expected))
        {
            differences.push(format!("{expression}\n    tofu: {expected}\n    ours: {result}"));
        }
    }

    differences.sort_by_key(String::len);
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences[..differences.len().min(25)].join("\n")
    );
    results.iter().flatten().count()
}

#[test]
fn random_expressions_have_the_values_that_tofu_gives() {
    needs!("tofu");
    let mut rng = rng(22);
    let expressions: Vec<_> = (0..CASES).map(|_| random_hcl::expression(&mut rng)).collect();
    let repo = module(&expressions).with("infra/terraform.tfvars", VALUES.join("\n"));

    let expected = by_tofu(&repo);
    let valid = expected.iter().filter(|result| *result != FAILS).count();
    assert!((CASES * 6 / 10..CASES * 95 / 100).contains(&valid), "{valid} are valid");
    let known = count_agreeing(&expressions, &expected, &by_topogen(&repo));
    assert!(known >= CASES * 99 / 100, "only {known} are known");

    // Without a variable's value, each result is still right or else unknown.
    for hidden in 0..VALUES.len() {
        repo.write(
            "infra/terraform.tfvars",
            [&VALUES[..hidden], &VALUES[hidden + 1..]].concat().join("\n"),
        );
        let results = by_topogen(&repo);
        let of_valid = results
            .iter()
            .zip(&expected)
            .map(|(result, expected)| result.clone().filter(|_| expected != FAILS));

        assert!(results.iter().flatten().count() < known);
        count_agreeing(&expressions, &expected, &Vec::from_iter(of_valid));
    }
}
