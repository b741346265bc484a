apiVersion: operator.victoriametrics.com/v1beta1
kind: [VMAgent, VMAlert, VMAlertmanager, VMAuth, VMSingle]
components:
  pods: {path: spec, replicas: spec.replicaCount}
