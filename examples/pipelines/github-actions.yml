# .github/workflows/topogen.yml
name: topogen
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  placement:
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --since and --base read the base branch
      - name: Install topogen
        run: cargo install --locked --git "$SOURCE"
        env:
          SOURCE: ${{ vars.TOPOGEN_GIT_URL }}
      - name: Check for drift
        run: topogen check --format github
      - name: Verify what changed
        if: ${{ !cancelled() }}
        run: topogen verify --since "$BASE" --format github
      - name: Work out the impact
        if: ${{ !cancelled() }}
        run: topogen impact --base "$BASE" --format markdown > impact.md
      - name: Comment on the pull request
        if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        run: gh pr comment "$NUMBER" --body-file impact.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
