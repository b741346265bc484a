# .pre-commit-config.yaml
repos:
  - repo: local
    hooks:
      - id: topogen
        name: generated files match the topology
        entry: topogen check
        language: system
        always_run: true
        pass_filenames: false
