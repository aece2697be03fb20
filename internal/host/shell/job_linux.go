package shell

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"
)

// reservedPIDs is where the kernel starts again when it runs out of ids. Most
// of its own threads lie below, and need not be read after every command.
const reservedPIDs = 300

// processes lists the job's live processes: those in the shell's session, and
// those that left it (setsid, daemons) but still carry the mark.
func (j *job) processes() []Process {
	entries, _ := os.ReadDir("/proc")
	self, _ := readStat("self")
	leader := j.cmd.Process.Pid
	// The kernel keeps a session's id reserved while it has members. A new owner
	// of the id therefore means that the session is someone else's.
	exited := j.hasExited()
	_, taken := readStat(strconv.Itoa(leader))
	ownSession := !exited || !taken

	var found []Process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid < min(leader, reservedPIDs) {
			continue
		}
		stat, ok := readStat(entry.Name())
		if !ok || stat.zombie || stat.started < self.started {
			continue
		}
		if (ownSession && stat.session == leader) || carries(entry.Name(), j.mark) {
			found = append(found, Process{PID: pid, Name: stat.name})
		}
	}
	return found
}

type procStat struct {
	name    string
	zombie  bool
	busy    bool // running, or waiting for the disk
	session int
	started uint64
}

// readStat parses /proc/PID/stat, as described in proc_pid_stat(5).
func readStat(pid string) (stat procStat, ok bool) {
	data, _ := os.ReadFile("/proc/" + pid + "/stat")
	open, end := bytes.IndexByte(data, '('), bytes.LastIndexByte(data, ')')
	fields := strings.Fields(string(data[end+1:]))
	if open < 0 || end < open || len(fields) < 20 {
		return stat, false
	}
	stat.name, stat.zombie = string(data[open+1:end]), fields[0] == "Z"
	stat.busy = fields[0] == "R" || fields[0] == "D"
	stat.session, _ = strconv.Atoi(fields[3])
	stat.started, _ = strconv.ParseUint(fields[19], 10, 64)
	return stat, true
}

func carries(pid, mark string) bool {
	environ, err := os.ReadFile("/proc/" + pid + "/environ")
	// A process has no environment in the middle of an exec, as when setsid has just started its program.
	for try := 0; try < 20 && err == nil && len(environ) == 0; try++ {
		if stat, _ := readStat(pid); stat.busy {
			time.Sleep(time.Millisecond)
		}
		environ, err = os.ReadFile("/proc/" + pid + "/environ")
	}
	return bytes.Contains(environ, []byte(mark+"\x00"))
}
