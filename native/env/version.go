package env

// The version of ndops. A test keeps it equal to NDOPS_VERSION in ndops.h.
const (
	VersionMajor = 0
	VersionMinor = 1
	VersionPatch = 0
)
