apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
components:
  kibana:
    path: spec.podTemplate.spec
    replicas: spec.count
    podLabels: {kibana.k8s.elastic.co/name: "{name}"}
