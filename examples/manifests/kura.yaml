apiVersion: kura.tuist.dev/v1alpha1
kind: KuraInstance
metadata:
  name: cache-eu-central
  namespace: kura
spec:
  accountHandle: example
  tenantID: example
  region: eu-central
  image: registry.example/kura:1.10
---
apiVersion: kura.tuist.dev/v1alpha1
kind: KuraGateway
metadata:
  name: eu-central
  namespace: kura
spec:
  region: eu-central
  ingressClassName: kura-eu-central
  hostNetwork: true
  replicas: 1
