package codeindex

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"math"
	"slices"
)

// format is part of every key. Change it whenever the same content would give a
// different record, so that older records are never found again.
const format = "5"

// key names a record by what it was made from.
type key [16]byte

func keyOf(kind string, content []byte) key {
	h := sha256.New()
	h.Write([]byte(format + kind + "\x00"))
	h.Write(content)
	return key(h.Sum(nil))
}

// record is all that the index knows of one file's content or of one commit:
// a checksum, the key, three sizes, a flaw, then terms, their counts and links.
// It is searched in the form in which it is stored.
type record []byte

const (
	keyAt      = 4
	termsAt    = keyAt + len(key{})
	linksAt    = termsAt + 4
	lengthAt   = linksAt + 4
	flawAt     = lengthAt + 4
	headerSize = flawAt + 1
)

var le = binary.LittleEndian

// newRecord encodes terms, the length of their text in words, and links, which
// for a file are the names that it declares, for a commit the hashes of the paths
// that it touched, and for a history the keys of its commits.
func newRecord(k key, flaw Flaw, terms bag, length int, links []uint32) record {
	r := make(record, keyAt, headerSize+5*len(terms)+4*len(links))
	r = append(r, k[:]...)
	for _, n := range []int{len(terms), len(links), length} {
		r = le.AppendUint32(r, uint32(n))
	}
	r = append(r, byte(flaw))
	// Sorted, the terms keep nothing of the order of the words.
	sorted := slices.AppendSeq(make([]term, 0, len(terms)), maps.Keys(terms))
	slices.Sort(sorted)
	for _, t := range sorted {
		r = le.AppendUint32(r, uint32(t))
	}
	for _, t := range sorted {
		r = append(r, byte(min(terms[t], math.MaxUint8)))
	}
	for _, link := range links {
		r = le.AppendUint32(r, link)
	}
	le.PutUint32(r, r.checksum())
	return r
}

func (r record) key() key { return key(r[keyAt:]) }

// size needs only the header.
func (r record) size() int64 {
	return int64(headerSize) + 5*int64(le.Uint32(r[termsAt:])) + 4*int64(le.Uint32(r[linksAt:]))
}

func (r record) checksum() uint32 { return crc32.ChecksumIEEE(r[keyAt:]) }

func (r record) intact() bool { return le.Uint32(r) == r.checksum() }

// hit says how often a record holds the term in one of a query's slots.
type hit struct {
	slot  uint16
	count uint8
}

// entry is a record, less the terms that a query did not ask for.
type entry struct {
	flaw   Flaw
	length int
	hits   []hit
	links  []uint32
	size   int
}

func (r record) match(q *query) *entry {
	e := &entry{flaw: Flaw(r[flawAt]), length: int(le.Uint32(r[lengthAt:])), size: len(r)}
	n := int(le.Uint32(r[termsAt:]))
	terms, counts, links := r[headerSize:][:4*n], r[headerSize+4*n:][:n], r[headerSize+5*n:]
	var buf [64]hit
	hits := buf[:0]
	for i := 0; len(terms) >= 4; i, terms = i+1, terms[4:] {
		t := term(le.Uint32(terms))
		if n := q.find(t); n >= 0 {
			hits = append(hits, hit{uint16(n<<fieldBit) | uint16(t&(fields-1)), counts[i]})
		}
	}
	e.hits = append(e.hits, hits...)
	e.links = make([]uint32, len(links)/4)
	for i := range e.links {
		e.links[i] = le.Uint32(links[4*i:])
	}
	return e
}
