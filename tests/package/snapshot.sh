#!/usr/bin/env bash
# Makes the folder that is named a git repository of the project's files as they are now, committed or not.
set -euo pipefail
git init --quiet --initial-branch main "$1"
(cd "$(dirname "$0")/../.." && git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$1")
git -C "$1" add --all
git -C "$1" -c user.name=heap -c user.email=heap@localhost commit --quiet --message "The library"
