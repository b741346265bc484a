# It runs the topogen on PATH, since pre-commit would take minutes to compile one.
- id: topogen-check
  name: generated files match the topology
  entry: topogen check
  language: system
  always_run: true
  pass_filenames: false
