apiVersion: ray.io/v1
kind: RayCluster
components:
  head: {path: spec.headGroupSpec.template.spec}
  workers:
    path: spec.workerGroupSpecs[].template.spec
    replicas: spec.workerGroupSpecs[].replicas
