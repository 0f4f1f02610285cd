package dynlib

import "golang.org/x/sys/windows"

// The flag keeps the current folder out of the search.
func open(file string) (uintptr, error) {
	library, err := windows.LoadLibraryEx(file, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	return uintptr(library), err
}

func lookUp(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}
