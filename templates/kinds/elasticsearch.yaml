apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
components:
  nodes:
    path: spec.nodeSets[].podTemplate.spec
    replicas: spec.nodeSets[].count
    podLabels: {elasticsearch.k8s.elastic.co/cluster-name: "{name}"}
