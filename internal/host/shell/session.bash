# Sets up a Session's shell. It is interactive, for the sake of job control, but
# reads its commands from a pipe. Prompts go to /dev/null, and each command gets
# the terminal (198) as its stdin and stderr. Notes for twa go to 199.
exec 198<&1 199>&3 3>&- 2>/dev/null
set +o history +H
unset HISTFILE TMOUT PROMPT_COMMAND MAILCHECK
stty -echo <&198

# Reports the end of command number $1. Input that the command did not read must
# not reach the next one.
__twa_done() {
	local status=$? unread
	while builtin read -r -t 0 && builtin read -r unread; do :; done <&198
	builtin echo "done $1 $status" >&199
}

[ -z "$BASH_ENV" ] || . "$BASH_ENV" </dev/null
