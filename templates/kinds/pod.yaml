apiVersion: v1
kind: Pod
components:
  pods: {path: spec}
