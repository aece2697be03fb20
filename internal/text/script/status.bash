# Functions that Instrument puts before a script. They are joined into one line,
# so every statement ends in a semicolon and comments have lines of their own.

# Runs after a reader such as head. If the writer ends soon, it never meets a
# closed pipe and its status is its own. Status 213 says that it is still writing
# as the pipe closes, so that its status will mean nothing.
__twa_drain() {
	local status=$? rest='' LC_ALL=C;
	[ "$status" = 0 ] || return "$status";
	IFS= read -r -N 131072 -t 0.5 rest && return 213;
	[ $? -gt 128 ] || return 0;
	IFS= read -r -N 131072 -t 0.5 rest && return 213;
	[ $? -gt 128 ] && [ -n "$rest" ] && return 213;
	return 0;
};

# Returns the status of a pipeline: that of its last stage that failed. $1 has a
# letter for each stage: s searches or compares, x does so through xargs, d was
# drained, b is both s and d. The statuses follow. Where no stage failed, the last
# one's status stands. If $1 starts with "!", a note says which of the two it was.
__twa_status() {
	local roles=${1#!} noted=${1%%[!!]*} failed=0 last=0;
	shift;
	while [ $# -gt 0 ]; do
		last=$1;
		case ${roles:0:1}:$1:$# in
			[db]:213:*) failed=0 last=0;;
			*:0:* | [sb]:1:* | x:123:*) ;;
			*:141:1) failed=141;;
			*:141:*) ;;
			*) failed=$1;;
		esac;
		roles=${roles:1};
		shift;
	done;
	if [ "$failed" != 0 ]; then
		[ -z "$noted" ] || echo failed >&199 || :;
		return "$failed";
	fi;
	[ -z "$noted" ] || echo "$last" >&199 || :;
	return "$last";
};
