apiVersion: apps/v1
kind: DaemonSet
components:
  pods: {path: spec.template.spec, daemonSet: true}
