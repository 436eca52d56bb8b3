// Package memory remembers facts for as long as their evidence holds.
package memory
