// Package turn follows a conversation's work tree from one turn to the next: whose each
// change is, what is yet to be proved, and what is to be said of a proof.
//
// Edits made between turns are the person's. During a turn they are the agent's, unless the
// receipts of another run in that tree explain them better. After the person interrupts a
// turn, only what its own receipts explain is the agent's. In a file that both changed, the
// person's lines stay theirs, and an undo keeps them. If those touch the agent's lines, or
// the agent made the file, all of it counts as the agent's.
//
// A red tree goes back to the agent as often as the task's repairs allow. If it is red
// without the agent's changes too, the agent is told which files the other run changed. Any
// other blocking finding goes back only once, since the person may have asked for it. If a
// turn ended with a fault and anybody changes the tree, the next stop proves it again, and
// that goes back to the agent only if it changed something too.
//
// A turn that changes nothing is validated only if the agent ends it by saying that checks pass
// or that something is fixed. A false claim goes back once, and the handoff warns of it.
//
// The handoff is demonstrated if one turn was, and none was worse than preserved. The
// budget of seconds counts only during turns.
package turn
