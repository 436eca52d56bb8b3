package words

import (
	"math"
	"slices"
)

// Set returns the words under which a text is indexed, sorted and each once.
func Set(text string) []string { return distinct(Split(text)) }

// Query returns the words to look up for a text, sorted and each once. Stop
// words are left out, unless the text has no others.
func Query(text string) []string {
	var telling, stops []string
	s := splitter{query: true}
	s.split(text, func(word []byte) {
		if w := string(word); stop(w) {
			stops = append(stops, w)
		} else {
			telling = append(telling, w)
		}
	})
	if len(telling) == 0 {
		return distinct(stops)
	}
	return distinct(telling)
}

func distinct(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

// Weight is the worth of a word that so many of all the texts hold: BM25's
// inverse document frequency. It is a whole number so that a sum of weights does
// not depend on their order, and ties fall alike in every store.
func Weight(holders, texts int) int {
	return 1 + int(1000*math.Log(1+(float64(texts-holders)+0.5)/(float64(holders)+0.5)))
}

// MaxSize is the size beyond which a text's [Score] falls no further.
const MaxSize = 255

// Score ranks a short text, given the summed [Weight] of the query's words that
// it holds and the size of its [Set]. Of two that hold the same words, the
// shorter is more about them.
func Score(weight, size int) float64 {
	const halved = 64 // the size at which a word counts half
	return float64(weight) / float64(halved+min(size, MaxSize))
}
