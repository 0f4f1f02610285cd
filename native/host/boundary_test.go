package host

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	systemPackage = regexp.MustCompile(`^(syscall|golang\.org/x/sys/(unix|windows)|github\.com/ebitengine/purego)(/|$)`)
	systemFile    = regexp.MustCompile(`^(/(proc|sys)(/|$)|(proc|sys)/)`)
)

// systemUses lists the imports and paths through which a Go file reaches the operating system.
func systemUses(t *testing.T, source []byte) (uses []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	require.NoError(t, err)
	note := func(literal *ast.BasicLit, pattern *regexp.Regexp) {
		if text, _ := strconv.Unquote(literal.Value); pattern.MatchString(text) {
			uses = append(uses, text)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec:
			note(node.Path, systemPackage)
		case *ast.BasicLit:
			note(node, systemFile)
		}
		return true
	})
	return uses
}

func TestOnlyThisPackageReachesTheSystem(t *testing.T) {
	checkout, checked := os.DirFS("../.."), 0
	for _, top := range []string{"capi", "core", "native", "tad"} {
		require.NoError(t, fs.WalkDir(checkout, top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.HasPrefix(name, "native/host/") {
				return err
			}
			source, err := fs.ReadFile(checkout, name)
			assert.Empty(t, systemUses(t, source), "%s should go through native/host", name)
			checked++
			return err
		}))
	}
	assert.Greater(t, checked, 100)
}

func TestSystemUsesAreNoticed(t *testing.T) {
	uses := systemUses(t, []byte(`package p
		import ("os"; s "syscall"; "golang.org/x/sys/unix")
		var paths = []string{"/proc/meminfo", "sys/devices", "/sys", "/system", "processor"}`))
	assert.Equal(t, []string{"syscall", "golang.org/x/sys/unix", "/proc/meminfo", "sys/devices", "/sys"}, uses)
}
