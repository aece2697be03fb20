# The first process of a container: init.sh ASIDE MARK COMMAND...
# It stops the command once its own input closes, which happens even if twa is killed.
exec 3<&0 </dev/null
(
	read -r _ <&3
	trap '' TERM
	kill -TERM 0
	sleep 10
	kill -KILL 0
) >/dev/null 2>&1 &

aside=$1
: >"$aside/$2"
shift 2
"$@" 3<&-
status=$?

# Under a root daemon, the user could not otherwise remove what was written.
owner=$(stat -c %u:%g "$aside" 2>/dev/null)
[ "${owner:-0:0}" = 0:0 ] || chown -R "$owner" "$aside" "$PWD"
exit $status
