module ndops

go 1.26.0
