apiVersion: batch/v1
kind: Job
components:
  pods: {path: spec.template.spec}
