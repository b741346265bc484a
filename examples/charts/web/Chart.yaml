apiVersion: v2
name: web
description: A chart with its scheduling keys at the top level
version: 0.1.0
