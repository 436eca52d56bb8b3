package policy

// Classes sorts a project's files into work product classes.
type Classes struct {
	Scratch []string `json:"scratch,omitempty"`
}
