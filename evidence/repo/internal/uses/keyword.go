package uses

import (
	"slices"
	"strings"
)

// keywords has the commonest of each language. Nearly every file holds them, so to look
// for a declaration of one would take apart all the files in reach.
var keywords = [...]string{
	golang: "case const continue default defer func go map nil range struct switch type var bool error int string true false",
	python: "and as class continue def elif except False in is lambda None not or pass raise True try while with yield",
	script: "await case catch class const continue export false function let new null switch this throw true try typeof var while",
	rust:   "as const false fn impl in let loop match mut pub self Self static struct true while",
	jvm:    "boolean catch class false final fun int new null private public static this throw true try val var void while",
	csharp: "bool catch class const false int new null private public readonly static string this throw true try var void while",
	clang:  "case char const continue int sizeof static struct switch unsigned void while",
	ruby:   "class def do elsif end false module nil self then true unless when while",
	php:    "as class const false foreach function new null private public static this throw true while",
}

func (l language) reserves(word string) bool {
	switch word {
	case "if", "else", "for", "return", "break":
		return true
	}
	return slices.Contains(strings.Fields(keywords[l]), word)
}
