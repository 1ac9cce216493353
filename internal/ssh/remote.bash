# The remote half of a session; see session.go. It is read from standard input, which
# then carries the heartbeat. id, token, silence and line are set above it.

# tell sends a message in line with the command's output, on both streams.
tell() {
	printf '\036%s%s\n' "$token" "$1"
	printf '\036%s%s\n' "$token" "$1" >&2
}

hear() { read -r -t "$silence" beat <&3; }

# family MARK PID... prints the live processes that are named, have the mark in their
# environment, descend from those, or share a session with any of them.
family() {
	local marked
	marked=$(grep -lsF "HOWDAH_SSH=$1" /proc/[0-9]*/environ | cut -d/ -f3 | tr '\n' ' ')
	cat /proc/[0-9]*/stat 2>/dev/null | awk -v seeds="$marked ${*:2}" -v self=$$ '
		{ sub(/\(.*\)/, "name"); if ($3 != "Z") { parent[$1] = $4; session[$1] = $6 } }
		END {
			for (n = split(seeds, seed); n; n--) { member[seed[n]]; joined[seed[n]] }
			do {
				grown = 0
				for (p in parent) if (!(p in found) && (p in member || parent[p] in found || session[p] in joined)) {
					found[p]; grown = 1; printf "%s ", p
					if (session[p] != session[self]) joined[session[p]]
				}
			} while (grown)
		}'
}

# sweep MARK PID... returns once that family is gone. It has a second to end by itself.
sweep() {
	local round=0 left=${*:2}
	while left=$(family "$1" $left); [ -n "$left" ]; do
		((round == 0)) && kill -TERM $left 2>/dev/null
		((round >= 5)) && kill -KILL $left 2>/dev/null
		((++round == 25)) && echo "reporter:status:waiting for the remote processes ${left}to die" >&2
		sleep 0.2
	done
}

attend() {
	tell ready
	hear || return
	sweep "$id."
	HOWDAH_SSH=$id.$token setsid bash --norc -c "$line" </dev/null 3<&- &
	local job=$! attendant=$BASHPID
	trap : TERM
	{
		while hear; heard=$?; ((heard == 0)); do [ "$beat" = keep ] && exit; done
		if ((heard > 128)); then
			kill -TERM $attendant # Its wait then fails, even if the command traps the signal and exits with 0.
			echo "killed: nothing was heard from the launcher for $silence seconds" >&2 & # The stream may be blocked.
		fi
		sweep "$id.$token" $job
	} &
	wait $job 2>/dev/null
	tell "exit $?"
	until wait; do :; done
	tell done
}

# relay goes on reading when the session has ended, so that a daemon is spared SIGPIPE.
relay() {
	cat 2>/dev/null
	cat >/dev/null
}

if [ -r /proc/self/stat ] && type setsid awk grep cut tr >/dev/null; then
	{ { attend 2>&1 >&4 4>&- | relay >&2 4>&-; } 4>&1 | relay; } 3<&0
else
	echo "the host must run Linux, with setsid and awk" >&2
fi; exit
