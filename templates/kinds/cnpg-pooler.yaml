apiVersion: postgresql.cnpg.io/v1
kind: Pooler
components:
  pooler:
    path: spec.template.spec
    requires: {containers: []}
    replicas: spec.instances
    podLabels: {cnpg.io/poolerName: "{name}"}
