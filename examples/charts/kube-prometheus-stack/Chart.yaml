apiVersion: v2
name: kube-prometheus-stack
description: A small stand-in with the value paths of the real kube-prometheus-stack chart
version: 0.1.0
