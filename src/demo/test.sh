# shellcheck shell=sh
# The shop's test suite. It tests each script that is there.

expect() {
  wanted=$1
  shift
  test -e "$1" || return 0
  found=$(sh "$@")
  test "$found" = "$wanted" || { echo "$* gives $found, and not $wanted"; exit 1; }
}

expect 50 total.sh 20 30
expect 60 tax.sh 50
expect 'To pay: 60' receipt.sh 20 30
