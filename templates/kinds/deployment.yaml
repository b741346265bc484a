apiVersion: [apps/v1, v1]
kind: [Deployment, StatefulSet, ReplicaSet, ReplicationController]
components:
  pods: {path: spec.template.spec, replicas: spec.replicas}
