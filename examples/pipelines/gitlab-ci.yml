# .gitlab-ci.yml. TOPOGEN_IMAGE is an image of topogen's Containerfile.
# Run `topogen verify --accept` once and commit its accepted.yaml, so that --strict fails only on what is new.
placement:
  image: $TOPOGEN_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # --since and --base read the merge base
    TOPOGEN_CACHE: $CI_PROJECT_DIR/.topogen-cache # add it to .gitignore
  cache:
    key: topogen
    paths: [.topogen-cache]
    when: always
  script:
    - topogen check
    - topogen verify --strict --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - topogen impact --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
