package main

// #include "ndops.h"
import "C"

import (
	"unsafe"

	"ndops/native/status"
)

func errNullResult(name string) error {
	return status.Errorf(status.Value, "%s must not be NULL", name)
}

// storeInt64 writes the result of get through the pointer argument called name.
func storeInt64(name string, target *C.int64_t, get func() (int64, error)) C.int32_t {
	return guarded(func() error {
		if target == nil {
			return errNullResult(name)
		}
		value, err := get()
		if err == nil {
			*target = C.int64_t(value)
		}
		return err
	})
}

// storeText writes as much of text as fits, and a zero.
func storeText(target []C.char, text string) {
	target[copy(unsafe.Slice((*byte)(unsafe.Pointer(&target[0])), len(target)-1), text)] = 0
}

// declaredSize checks a struct that starts with its size, and returns that.
func declaredSize[T any](name string, record *T) (C.uint32_t, error) {
	if record == nil {
		return 0, errNullResult(name)
	}
	size := *(*C.uint32_t)(unsafe.Pointer(record))
	if uintptr(size) < unsafe.Sizeof(*record) {
		return 0, status.Errorf(status.Value, "%s.size must be the struct's sizeof, %d, not %d", name, unsafe.Sizeof(*record), size)
	}
	return size, nil
}

// storeList fills a caller's array of sized structs from items, and stores their full count.
func storeList[T, Item any](name string, first *T, capacity C.int64_t, count *C.int64_t, items []Item, fill func(*T, Item)) C.int32_t {
	return storeInt64("count", count, func() (int64, error) {
		if capacity < 0 {
			return 0, status.Errorf(status.Value, "capacity must not be negative, and is %d", capacity)
		}
		if capacity == 0 {
			return int64(len(items)), nil
		}
		size, err := declaredSize(name, first)
		if err != nil {
			return 0, err
		}
		for i, item := range items[:min(len(items), int(capacity))] {
			record := unsafe.Add(unsafe.Pointer(first), i*int(size))
			*(*C.uint32_t)(record) = size
			fill((*T)(record), item)
		}
		return int64(len(items)), nil
	})
}
