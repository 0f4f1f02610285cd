// Package measured keeps the worst error that a sweep found for each op.
package measured

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
)

// CrossZero names the ops that pass through 0 at an irrational x in [−2, 0]. No formula keeps its
// relative accuracy there, so over that range their errors count in ULP of ¼ at least.
var CrossZero = []string{"swish_derivative", "mish_derivative", "gelu_derivative", "gelu_tanh_derivative", "gelu_sigmoid_derivative"}

// Cancel names the ops that are sums of terms of either sign. Their errors count in ULP of the greatest term at least.
var Cancel = []string{"logaddexp", "logaddexp2", "log_poisson_loss", "log_poisson_loss_full"}

// A Subject is an op in one dtype.
type Subject struct{ Op, DType string }

// A Measurement is the worst error that a sweep found.
type Measurement struct {
	ULP float64
	// Inputs is "all", or the size of the sample. At gives the operands that had the error.
	Inputs, At string
}

const measuredHeader = "# Written by accuracy/sweep.go. DO NOT EDIT.\n# op\tdtype\tULP\tinputs\tat\n"

// measuredPath is as seen from the generator's module, where its programs run.
const measuredPath = "measured/measured.tsv"

// Read gives what the sweeps have recorded.
func Read() map[Subject]Measurement {
	text, err := os.ReadFile(measuredPath)
	if err != nil {
		log.Fatal(err)
	}
	found := map[Subject]Measurement{}
	for line := range strings.Lines(strings.TrimPrefix(string(text), measuredHeader)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		ulp, err := strconv.ParseFloat(fields[2], 64)
		if err != nil {
			log.Fatal(err)
		}
		found[Subject{fields[0], fields[1]}] = Measurement{ulp, fields[3], fields[4]}
	}
	return found
}

// Record replaces one measurement.
func Record(subject Subject, measurement Measurement) {
	found := Read()
	found[subject] = measurement
	var lines []string
	for s, m := range found {
		lines = append(lines, fmt.Sprintf("%s\t%s\t%.2f\t%s\t%s\n", s.Op, s.DType, m.ULP, m.Inputs, m.At))
	}
	slices.Sort(lines)
	if err := os.WriteFile(measuredPath, []byte(measuredHeader+strings.Join(lines, "")), 0o644); err != nil {
		log.Fatal(err)
	}
}
