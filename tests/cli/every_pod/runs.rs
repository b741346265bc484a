//! Argo Workflows and Tekton, and other kinds whose pods take more than a path to find.

use super::{SELECTOR, TOLERATION, both_ways, both_ways_on, entry, object, verdicts};
use crate::support::*;

fn argo(kind: &str, name: &str, spec: &str) -> String {
    object("argoproj.io/v1alpha1", kind, name, &format!("spec: {{{spec}}}"))
}

#[test]
fn a_field_comes_from_the_template_then_its_caller_then_the_workflow() {
    needs!("helm");
    let of_b = "nodeSelector: {dedicated: b}";
    let spec = format!(
        "{SELECTOR}, {TOLERATION}, entrypoint: main, templates: [
  {{name: main, steps: [[{{template: plain}}, {{template: own}}, {{template: inner}}, {{template: main}}]]}},
  {{name: plain, container: {{}}}},
  {{name: own, script: {{}}, {of_b}, tolerations: [{{operator: Exists}}]}},
  {{name: inner, {of_b}, dag: {{tasks: [{{template: plain}}]}}}}]"
    );

    assert_eq!(
        both_ways(&argo("Workflow", "w", &spec)),
        [
            "Workflow/w:templates.1 ok a",
            "Workflow/w:templates.2 ok b",
            "Workflow/w:templates.1#2 failed"
        ]
    );
}

#[test]
fn a_pod_spec_patch_is_laid_over_the_pod() {
    needs!("helm");
    for (patch, outcome) in [
        (SELECTOR.to_owned(), "failed"),
        (format!("{SELECTOR}\n{TOLERATION}"), "ok a"),
        (
            "containers:\n- resources: {limits: {cpu: {{inputs.parameters.cpu}} }}".into(),
            "ok general",
        ),
        ("nodeSelector: {dedicated: '{{inputs.parameters.pool}}'}".into(), "unchecked"),
        ("{{inputs.parameters.patch}}".into(), "unchecked"),
    ] {
        let spec = format!(
            "workflowSpec: {{podSpecPatch: {}, templates: [{{container: {{}}}}]}}",
            json!(patch)
        );
        let expected = format!("CronWorkflow/w:workflowSpec.templates.0 {outcome}");
        assert_eq!(both_ways(&argo("CronWorkflow", "w", &spec)), [expected], "{patch}");
    }
}

#[test]
fn a_workflow_has_its_controllers_defaults_and_the_templates_that_it_names() {
    needs!("helm");
    let template = argo(
        "WorkflowTemplate",
        "t",
        &format!("templates: [{{name: job, container: {{}}, {SELECTOR}}}]"),
    );
    let defaults = entry("workflowDefaults", &format!("spec: {{{TOLERATION}}}"));
    let whole =
        argo("Workflow", "whole", &format!("workflowTemplateRef: {{name: t}}, {TOLERATION}"));
    let step = argo(
        "Workflow",
        "step",
        "templates: [{steps: [[{templateRef: {name: t, template: job}}]]}]",
    );

    assert_eq!(both_ways(&template), ["WorkflowTemplate/t:templates.0 failed"]);
    assert_eq!(both_ways(&whole), ["Workflow/whole unchecked"]);
    assert_eq!(both_ways(&(defaults + &template))[1], "WorkflowTemplate/t:templates.0 ok a");
    assert_eq!(
        both_ways(&(whole + &step + &template)),
        [
            "Workflow/whole:templates.0 ok a",
            "Workflow/step:t.templates.0 failed",
            "WorkflowTemplate/t:templates.0 unchecked"
        ]
    );
}

#[test]
fn a_tekton_run_takes_each_field_from_the_nearest_template() {
    needs!("helm");
    let defaults = entry("default-pod-template", SELECTOR);
    assert_eq!(both_ways(&defaults), ["ConfigMap/c:default-pod-template failed"]);

    let spec = format!(
        "spec: {{taskRunTemplate: {{podTemplate: {{{TOLERATION}}}}}, taskRunSpecs: [{{podTemplate: {{nodeSelector: {{dedicated: b}}}}}}]}}"
    );
    let runs = object("tekton.dev/v1", "PipelineRun", "p", &spec)
        + &object("tekton.dev/v1", "TaskRun", "t", "spec: {}")
        + &object("tekton.dev/v1", "Task", "t", "spec: {steps: [{image: x}]}");
    assert_eq!(
        both_ways(&(defaults + &runs)),
        [
            "ConfigMap/c:default-pod-template unchecked",
            "PipelineRun/p ok a",
            "PipelineRun/p:taskRunSpecs.0 failed",
            "TaskRun/t failed"
        ]
    );
}

#[test]
fn sparks_own_selectors_count() {
    needs!("helm");
    let spec = "spec: {sparkConf: {spark.kubernetes.executor.node.selector.dedicated: a}, driver: {}, executor: {}}";
    assert_eq!(
        both_ways(&object("sparkoperator.k8s.io/v1beta2", "SparkApplication", "s", spec)),
        ["SparkApplication/s:driver ok general", "SparkApplication/s:executor failed"]
    );
}

#[test]
fn a_deployment_config_has_replicas_and_a_rollout() {
    needs!("helm");
    for (keys, outcome) in [
        ("replicas: 2, strategy: {type: Recreate}", "ok one"),
        ("replicas: 3, strategy: {type: Recreate}", "failed one"),
        ("replicas: 2", "failed one"),
        ("replicas: 2, strategy: {rollingParams: {maxUnavailable: 1}}", "ok one"),
    ] {
        let pod = "containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]";
        let spec = format!("spec: {{{keys}, template: {{spec: {{{pod}}}}}}}");
        let config = object("apps.openshift.io/v1", "DeploymentConfig", "web", &spec);

        let run = both_ways_on("pools: {one: {nodes: {max: 2}}}\n", &config);
        assert_eq!(verdicts(&run), [format!("DeploymentConfig/web {outcome}")], "{keys}");
    }
}
