package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// The decoder's own messages speak of Go types. These speak of the file.

func unknownKey(shape reflect.Type, k key) string {
	table, known := follow(shape, k)
	if table.Kind() == reflect.Slice {
		table = table.Elem()
	}
	if table.Kind() != reflect.Struct {
		return "unknown key " + k.String()
	}
	where := "at the top"
	if len(known) > 0 {
		where = "in [" + known.String() + "]"
	}
	return fmt.Sprintf("unknown key %s; the keys %s are %s", k, where, strings.Join(keysOf(table), ", "))
}

func wrongType(shape reflect.Type, k key) string {
	t, known := follow(shape, k)
	return fmt.Sprintf("%s must be %s", known, describe(t))
}

// follow returns as much of a key as the shape knows, and the type there.
func follow(t reflect.Type, k key) (reflect.Type, key) {
	for i, part := range k {
		table := t
		if table.Kind() == reflect.Slice {
			table = table.Elem()
		}
		switch table.Kind() {
		case reflect.Map:
			t = table.Elem()
		case reflect.Struct:
			field := slices.Index(keysOf(table), strings.ToLower(part))
			if field < 0 {
				return t, k[:i]
			}
			t = table.Field(field).Type
		default:
			return t, k[:i]
		}
	}
	return t, k
}

func keysOf(table reflect.Type) []string {
	var keys []string
	for field := range table.Fields() {
		keys = append(keys, cmp.Or(field.Tag.Get("toml"), strings.ToLower(field.Name)))
	}
	return keys
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.String {
			return `a list of strings, such as ["a", "b"]`
		}
		return "a list of tables, each under a header in double brackets"
	case reflect.Map:
		return "a table in which each value is " + describe(t.Elem())
	default:
		return "a table with the keys " + strings.Join(keysOf(t), ", ")
	}
}
