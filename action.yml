name: topogen
description: Prove that every pod lands where it should, and say what a pull request disrupts

inputs:
  version:
    description: The release to run. The default is this action's own.
    default: ""
  releases:
    description: The address under which a folder vVERSION has the archives. The default is this action's own repository.
    default: ""
  working-directory:
    description: The folder that has topogen.toml or topology/
    default: .
  strict:
    description: Also fail on a warning or an unchecked workload that accepted.yaml lacks
    default: "true"
  comment:
    description: Keep one comment with the impact on each pull request, which needs `pull-requests` to be writable
    default: "true"

# Every input reaches its script as a variable, so that no text becomes part of a command.
runs:
  using: composite
  steps:
    - name: Get topogen
      id: install
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install.sh"'
      env:
        VERSION: ${{ inputs.version }}
        RELEASES: ${{ inputs.releases }}
        ACTION_REPOSITORY: ${{ github.action_repository }}

    - name: Restore charts and renders
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/topogen-cache
        key: topogen-${{ runner.os }}-${{ inputs.working-directory }}-${{ github.sha }}
        restore-keys: topogen-${{ runner.os }}-${{ inputs.working-directory }}-

    - name: Check and verify
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/verify.sh"'
      env:
        FOLDER: ${{ inputs.working-directory }}
        STRICT: ${{ inputs.strict }}
        TOPOGEN_CACHE: ${{ runner.temp }}/topogen-cache

    - name: Work out the impact
      if: ${{ !cancelled() && steps.install.outcome == 'success' && github.event_name == 'pull_request' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/impact.sh"'
      env:
        FOLDER: ${{ inputs.working-directory }}
        COMMENT: ${{ inputs.comment }}
        TOKEN: ${{ github.token }}
        TOPOGEN_CACHE: ${{ runner.temp }}/topogen-cache

    - name: Keep charts and renders
      if: ${{ !cancelled() && steps.install.outcome == 'success' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/topogen-cache
        key: ${{ steps.cache.outputs.cache-primary-key }}
