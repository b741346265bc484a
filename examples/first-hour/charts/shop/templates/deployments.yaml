{{- range $name, $values := pick .Values "web" "worker" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels: &labels
      app.kubernetes.io/instance: {{ $.Release.Name }}
      app.kubernetes.io/component: {{ $name }}
  template:
    metadata:
      labels: *labels
    spec:
      containers: [{name: {{ $name }}, image: registry.example/shop}]
      nodeSelector: {{ toJson $values.nodeSelector }}
      tolerations: {{ toJson $values.tolerations }}
{{- end }}
