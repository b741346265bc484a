apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
components:
  proxy: {path: spec.statefulSet.pod}
