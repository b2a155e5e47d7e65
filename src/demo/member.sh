# shellcheck shell=sh disable=SC2016
# This stands in for an agent. It runs in its member's worktree, once for each task.

write() {
  sleep 1
  echo "$2" >"$1"
  git add "$1"
}

case $PANETEAM_TASK in
  1)
    write total.sh 'sum=0; for price; do sum=$((sum + price)); done; echo $sum'
    echo 'Wrote total.sh.'
    ;;
  2)
    write tax.sh 'echo $(($1 + 20))'
    paneteam task 'done' 2 2>&1 | grep -v '^hint'
    write tax.sh 'echo $(($1 * 120 / 100))'
    echo 'Mended tax.sh.'
    ;;
  3)
    write receipt.sh 'echo "To pay: $(sh tax.sh "$(sh total.sh "$@")")"'
    crashed=$(git rev-parse --git-common-dir)/crashed
    if ! test -e "$crashed"; then
      touch "$crashed"
      echo 'Now this member crashes: its runner is killed.'
      sleep 2
      kill -9 $PPID $$
    fi
    echo 'This member has crashed once, and has come back with its task. Wrote receipt.sh.'
    ;;
  *)
    echo 'All has landed. To see the diffs and the merge, leave the panes: Ctrl+b, then d.'
    ;;
esac
