# .pre-commit-config.yaml. ADDRESS is that of topogen's repository, and topogen must be on PATH.
repos:
  - repo: ADDRESS
    rev: v0.2.0
    hooks:
      - id: topogen-check
