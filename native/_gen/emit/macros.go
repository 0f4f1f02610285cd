package emit

import (
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Kernels share their loops' skeletons, and differ in the registers that carry values through them.
// So a stretch of instructions that recurs is written once, as a macro over those registers.

var (
	vectorRegister = regexp.MustCompile(`\b[XYZK]\d+\b`)
	// A stretch ends before a label, a count of elements, or a constant. Formulas, which follow "body", stay in view.
	stretchStart = regexp.MustCompile(`^\w+:$|^TEXT|^$|^\tSUBQ \$|^\tVPBROADCAST. ·`)
	standsAlone  = regexp.MustCompile(`^TEXT|^$|^\tVPBROADCAST. ·`)
)

// A stretch is some lines, and the same with parameters in place of their vector registers.
type stretch struct {
	lines     []string
	pattern   string
	registers []string
}

func parameter(i int) string { return fmt.Sprint("v", i) }

func stretches(text string) (all []stretch) {
	for line := range strings.SplitSeq(text, "\n") {
		if len(all) == 0 || stretchStart.MatchString(line) || standsAlone.MatchString(all[len(all)-1].lines[0]) {
			all = append(all, stretch{})
		}
		s := &all[len(all)-1]
		s.lines = append(s.lines, line)
		s.pattern += " \\\n" + vectorRegister.ReplaceAllStringFunc(line, func(register string) string {
			if !slices.Contains(s.registers, register) {
				s.registers = append(s.registers, register)
			}
			return parameter(slices.Index(s.registers, register))
		})
	}
	return all
}

// factor rewrites the files with macros, and returns the header that defines them.
func factor(files map[string]string) (header string) {
	parts, count := map[string][]stretch{}, map[string]int{}
	for name, text := range files {
		parts[name] = stretches(text)
		for _, s := range parts[name] {
			count[s.pattern]++
		}
	}
	definitions := map[string]string{}
	for name := range files {
		var lines []string
		for _, s := range parts[name] {
			if len(s.lines) < 3 || count[s.pattern] < 3 || strings.HasPrefix(s.lines[0], "body") {
				lines = append(lines, s.lines...)
				continue
			}
			opening := strings.TrimRight(strings.Fields(s.lines[0])[0], "0123456789:")
			macro := fmt.Sprintf("%s_%08X", strings.ToUpper(strings.Split(opening, ".")[0]), crc32.ChecksumIEEE([]byte(s.pattern)))
			parameters := make([]string, len(s.registers))
			for i := range parameters {
				parameters[i] = parameter(i)
			}
			definitions[macro] = fmt.Sprintf("\n#define %s(%s)%s\n", macro, strings.Join(parameters, ", "), s.pattern)
			lines = append(lines, fmt.Sprintf("\t%s(%s)", macro, strings.Join(s.registers, ", ")))
		}
		files[name] = strings.Join(lines, "\n")
	}
	for _, macro := range slices.Sorted(maps.Keys(definitions)) {
		header += definitions[macro]
	}
	return header
}
