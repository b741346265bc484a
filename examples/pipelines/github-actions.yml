# .github/workflows/topogen.yml. OWNER is whose topogen you use.
# Run `topogen verify --accept` once and commit its accepted.yaml, since the action verifies with --strict.
name: topogen
on:
  pull_request:
  push:
    branches: [main] # fills the cache that pull requests read

permissions:
  contents: read
  pull-requests: write

jobs:
  placement:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/topogen@v0.2.0
