module ndops/native/_gen

go 1.26.0

require ndops v0.0.0

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace ndops => ../..
