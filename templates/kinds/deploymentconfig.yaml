apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
components:
  main: {path: spec.template.spec, replicas: spec.replicas}
