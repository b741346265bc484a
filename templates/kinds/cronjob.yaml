apiVersion: batch/v1
kind: CronJob
components:
  pods: {path: spec.jobTemplate.spec.template.spec}
