contour:
  nodeSelector: {}
  tolerations: []
envoy:
  nodeSelector: {}
  tolerations: []
