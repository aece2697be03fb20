# Each line on stdin lists the process groups that are at work, as negative ids,
# or is "=" and the scratch folder. The kernel closes twa's end of that pipe however twa dies.
# $1 starts the environment entry that all of the Shell's processes inherit.
scratch=
while IFS= read -r line; do
	case $line in
	=*) scratch=${line#=} ;;
	*) groups=$line ;;
	esac
done

# The next twa may use the same name at once.
if [ -n "$scratch" ] && mv -- "$scratch" "$scratch.$$"; then
	trap 'chmod -R u+rwX "$scratch.$$"; rm -rf "$scratch.$$"' EXIT
fi

for signal in TERM KILL; do
	targets=$groups
	for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do
		file=${file#/proc/}
		targets="$targets ${file%/environ}"
	done
	[ -n "$targets" ] || exit
	kill -s "$signal" -- $targets
	[ "$signal" = KILL ] || sleep 1
done
