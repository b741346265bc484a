#!/usr/bin/env bash
# Puts a pull request's impact in the job's summary, and in one comment that each run rewrites.
set -euo pipefail

pull_request() { jq --raw-output ".pull_request$1" "$GITHUB_EVENT_PATH"; }

# The token goes through a file descriptor, and so is on no command line.
api() {
  curl --fail --silent --show-error --header @<(echo "Authorization: Bearer $TOKEN") \
    --url "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$1" "${@:2}"
}

# Anyone can write the mark, so the author counts too.
own_comment() {
  local page=1 comments id
  while true; do
    comments=$(api "$(pull_request .number)/comments?per_page=100&page=$page") || return
    id=$(jq --arg mark "$mark" 'first(.[] | select(.user.login == "github-actions[bot]" and (.body | startswith($mark))) | .id)' <<<"$comments")
    [[ -z $id && $(jq length <<<"$comments") == 100 ]] || break
    page=$((page + 1))
  done
  echo "$id"
}

post() {
  local id method=POST path
  path=$(pull_request .number)/comments
  id=$(own_comment)
  [[ -z $id ]] || method=PATCH path=comments/$id

  jq --null-input --arg mark "$mark" --rawfile text "$report" '{body: "\($mark)\n\($text)"}' |
    api "$path" --request "$method" --json @- --output /dev/null
}

base=$(pull_request .base.sha)
git -C "$FOLDER" cat-file -e "$base^{commit}" 2>/dev/null || git -C "$FOLDER" fetch --quiet --depth=1 origin "$base"

report=$(mktemp "$RUNNER_TEMP/impact.XXXXXX")
status=0
topogen -C "$FOLDER" impact --base "$base" --format markdown >"$report" || status=$?
cat "$report" >>"$GITHUB_STEP_SUMMARY"

# Each folder has a comment of its own. A fork's token can't write one.
mark="<!-- topogen impact $(git hash-object --stdin <<<"$FOLDER") -->"
if [[ $COMMENT != false && $(pull_request .head.repo.full_name) == "$GITHUB_REPOSITORY" ]]; then
  post
fi
exit "$status"
