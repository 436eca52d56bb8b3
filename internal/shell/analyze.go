package shell

import "strings"

// Analyze works out what a command would do if it started in dir.
func Analyze(disk *Disk, command, dir string) (*Script, error) {
	if strings.ContainsAny(command, ";&|<>$`()\n'\"\\") || strings.TrimSpace(command) == "" {
		return &Script{Doubts: []Doubt{{What: "a compound command"}}}, nil
	}
	return &Script{Steps: []Step{{Args: strings.Fields(command), Dirs: []string{dir}}}}, nil
}
