# shellcheck shell=sh
# The program of each member of the chaos run: `member terminal` or `member exec`.
#
# It may be killed at any moment, so it notes what it has been told in files under notes/, one JSON
# object a line. Each line is begun with a newline of its own, which keeps a torn one by itself.

me=$PANETEAM_MEMBER
# Half of the members outlive their runner, and have to be ended by the next one.
case $me in m[0-3]) trap '' HUP ;; esac

echo >>"notes/starts.$me"
life=$(wc -l <"notes/starts.$me") || exit
life=$((life))
step=0

# note KIND [FIELDS]
note() {
  printf '\n{"kind":"%s","by":"%s","life":%s,"runner":%s,"tag":"%s"%s}\n' \
    "$1" "$me" "$life" "$PPID" "$tag" "${2:+,$2}" >>notes/deeds
}

# A tag names one step of one life of one member. `turn` varies what that step does.
next_step() {
  step=$((step + 1))
  tag=$me-$life-$step
  turn=$((${me#m} * 3 + life * 5 + step))
}

# Runs paneteam. A failure that neither a kill nor a lost race for a task explains is kept.
call() {
  paneteam "$@" 2>"notes/stderr.$me" && return
  status=$?
  if [ $status -lt 128 ]; then
    grep -Eq 'task [0-9]+ (is already completed|is taken by|is blocked by|has failed)' \
      "notes/stderr.$me" || { echo "$me: $*: exit $status" && cat "notes/stderr.$me"; } >>notes/errors
  fi
  return $status
}

# `call`, until the command gets to answer.
insist() {
  while :; do
    call "$@" >/dev/null
    status=$?
    [ $status -lt 128 ] && return $status
  done
}

read_mail() {
  echo >>"notes/read.$me"
  call inbox --json >>"notes/read.$me"
}

send_mail() {
  to=m$((turn % 8))
  id=$(call send "$to" "$tag") && note sent "\"id\":\"$id\",\"to\":\"$to\""
}

# newest_tasks COUNT
newest_tasks() {
  sed -n 's/^{"kind":"added".*"id":"\([0-9]*\)".*}$/\1/p' notes/deeds | tail -n "$1"
}

# Adds a task that waits for two recent ones, unless too many are open. A third of them get no owner.
add_task() {
  # shellcheck disable=SC2046 # Ids are plain words.
  set -- 1 2 3 4 5 6 7 8 $(newest_tasks 8)
  shift $(($# - 8))
  paneteam task show "$1" --json | grep -q '"status":"completed"' || return
  owner=$((turn % 12))
  [ $owner -lt 8 ] && owner=--owner=m$owner || owner=
  # shellcheck disable=SC2086 # With no owner there is no argument.
  id=$(call task add "$tag" --after "$1,$4" $owner) || return
  note added "\"id\":\"$id\",\"after\":[\"$1\",\"$4\"]"
}

# Does a task, if it can be had. Its id is saved first, so that the next life can finish it.
work_on() {
  [ "$1" ] || return
  next_step
  echo "$1" >"notes/task.$me"
  insist task claim "$1" || return
  note worked "\"id\":\"$1\""
  insist task 'done' "$1" --result "$tag" && note completed "\"id\":\"$1\""
}

next_step
note started
if [ "$1" = exec ]; then
  read_mail
  [ -e quiet ] || send_mail
  sleep 0.1
  note worked "\"id\":\"$PANETEAM_TASK\""
  echo "$tag"
  exit 0
fi

work_on "$(cat "notes/task.$me" 2>/dev/null)"
while :; do
  next_step
  read_mail
  if [ -e quiet ]; then
    : >"notes/quiet.$me"
  else
    send_mail
    add_task
    # A race with its owner, or with the members that take unowned tasks.
    work_on "$(newest_tasks 1)"
  fi
  work_on "$(sed -n 's/.*"text":"Task \([0-9]*\) is yours.*/\1/p' "notes/read.$me" | tail -n 1)"
  sleep 0.1
done
