package observe

import (
	"sync"
	"time"
)

const (
	// longest is how long the last of several calls waits for the listener.
	longest = 3 * time.Second
	// grace is how long the others do, and any call while the listener is behind.
	grace = 100 * time.Millisecond
)

// relay delivers to one listener, in order and one at a time, and never makes work wait.
//
// It is the runtime's calls that wait, once their work is done, until all that was sent has
// been heard. Only a call that has the listener to itself does so without a limit.
type relay struct {
	mu sync.Mutex
	// queue starts with the delivery that is under way.
	queue []delivery
	// working counts the calls that have not begun to wait.
	working int
	// company is closed when the call that is alone is no longer.
	company chan struct{}
	// behind says that the last call gave up, and the listener has not caught up since.
	behind bool
}

type delivery struct {
	deliver func()
	heard   chan struct{}
}

// send queues a delivery. If no call is at work, the sender is one.
func (r *relay) send(deliver func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.working == 0 {
		defer r.wait(r.begin())
	}
	if r.queue = append(r.queue, delivery{deliver, make(chan struct{})}); len(r.queue) == 1 {
		go r.drain()
	}
}

func (r *relay) drain() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.queue) > 0 {
		next := r.queue[0]
		r.mu.Unlock()
		next.deliver()
		r.mu.Lock()
		r.queue[0], r.queue = delivery{}, r.queue[1:]
		close(next.heard)
	}
	r.behind = false
}

// enter notes a call that is at work until it calls leave.
func (r *relay) enter() (leave func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	company := r.begin()
	r.working++
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.working--
		r.wait(company)
	}
}

// begin needs r.mu. It returns a channel that is open for as long as a new call is alone.
func (r *relay) begin() <-chan struct{} {
	if r.company != nil {
		close(r.company)
		r.company = nil
	}
	company := make(chan struct{})
	if r.working == 0 && len(r.queue) == 0 {
		r.company = company
	} else {
		close(company)
	}
	return company
}

// wait needs r.mu, which it gives up meanwhile.
func (r *relay) wait(company <-chan struct{}) {
	if len(r.queue) == 0 {
		return
	}
	heard, limit := r.queue[len(r.queue)-1].heard, longest
	if r.working > 0 || r.behind {
		limit = grace
	}
	r.mu.Unlock()
	late, gaveUp := time.After(limit), false
	select {
	case <-heard:
	case <-company:
		select {
		case <-heard:
		case <-late:
			gaveUp = limit == longest
		}
	}
	r.mu.Lock()
	r.behind = r.behind || gaveUp && len(r.queue) > 0
}
