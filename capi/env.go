package main

// #include "ndops.h"
import "C"

import (
	"ndops/native/env"
	"ndops/native/status"
)

//export goSet
func goSet(name, text *C.char) C.int32_t {
	for s := range env.SettingCount {
		if s.String() == C.GoString(name) {
			value, err := s.Parse(C.GoString(text))
			if err == nil {
				err = s.Set(value)
			}
			return statusOf(err)
		}
	}
	return statusOf(status.Errorf(status.Value, "there is no setting named %q", C.GoString(name)))
}
