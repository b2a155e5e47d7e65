# shellcheck shell=bash
# Copilot CLI takes a conversation's first prompt without waiting for our extension, which adds the briefing to the
# system prompt. This hook holds such a prompt until the extension has saved the briefing, and then prints that.
# The file $1 has the session's id on one line, and the hook's output on the next.

input=$(cat)
is_saved() {
  { read -r session && read -r output; } 2>/dev/null <"$1" && [[ $input == *"$session"* ]]
}

is_saved "$1" && exit
while ((SECONDS < 20)); do
  sleep 0.1
  is_saved "$1" && printf '%s\n' "$output" && exit
done
