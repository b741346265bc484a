# A stand-in for the Tailscale operator's CRD from v1.90 to v1.97: tolerations, and no selector.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dnsconfigs.tailscale.com
spec:
  group: tailscale.com
  scope: Cluster
  names: {kind: DNSConfig, plural: dnsconfigs}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                nameserver:
                  type: object
                  properties:
                    pod:
                      type: object
                      properties:
                        tolerations:
                          type: array
                          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
