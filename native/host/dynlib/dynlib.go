// Package dynlib loads shared libraries at run time. It is apart from host because a program that
// imports it is no longer static.
package dynlib

import (
	"bytes"
	"errors"
	"strings"

	"github.com/ebitengine/purego"
)

// A Library stays loaded until the process ends.
type Library uintptr

// Open loads the first of the files that the dynamic linker finds.
func Open(files ...string) (Library, error) {
	var causes []string
	for _, file := range files {
		library, err := open(file)
		if err == nil {
			return Library(library), nil
		}
		causes = append(causes, err.Error())
	}
	return 0, errors.New(strings.Join(causes, "; "))
}

// Bind makes Go function variables call the library's functions. It takes a pointer to each, by its C name.
func (l Library) Bind(functions map[string]any) error {
	for name, function := range functions {
		address, err := lookUp(uintptr(l), name)
		if err != nil {
			return err
		}
		purego.RegisterFunc(function, address)
	}
	return nil
}

// String returns the text that a C function left in a buffer.
func String(buffer []byte) string {
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text)
}
