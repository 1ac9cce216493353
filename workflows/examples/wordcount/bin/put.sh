#!/bin/sh
# put.sh URI: writes standard input to a file that must not exist.
set -eC
case $1 in
  file://*) cat >"${HOWDAH_SANDBOX:-}${1#file://}" ;;
  *) if [ -n "${HOWDAH_SANDBOX:-}" ]; then cat >"$HOWDAH_SANDBOX/${1#*://*/}"; else hdfs dfs -put - "$1"; fi ;;
esac
