//go:build fixes

package fixes

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// `make lint-lab` runs the tests whose names begin with TestLint.

const debianJars = "/usr/share/java/spring3-core.jar:/usr/share/java/spring3-beans.jar:/usr/share/java/spring3-context.jar:" +
	"/usr/share/java/spring3-aop.jar:/usr/share/java/spring3-expression.jar:/usr/share/java/commons-logging.jar:" +
	"/usr/share/java/spring3-transaction.jar:/usr/share/java/caffeine.jar"

var javaClass = regexp.MustCompile(`(?m)^(?:public )?(?:final |abstract )?(?:class|interface) (\w+)`)

// compileJava compiles the sources and the stand-ins, and returns the folder that holds the classes.
func compileJava(t *testing.T, sources ...string) folder {
	// Debian's jars name others that are absent, and were built with annotations that are absent too.
	args := []string{"--release", "17", "-Xlint:all,-path,-classfile", "-Werror", "-cp", debianJars, "-d", "."}
	dir := folder{t, t.TempDir()}
	for i, text := range append(sources, strings.Split(testdata(t, "stand-ins.txt"), "\n\n")[1:]...) {
		file := fmt.Sprintf("%d/%s.java", i, javaClass.FindStringSubmatch(text)[1])
		dir.write(file, text)
		args = append(args, file)
	}
	dir.run("javac", args...)
	return dir
}

func TestLintJava(t *testing.T) {
	families := []recipes.Params{
		{}, {Storage: recipes.InHashes, IDs: recipes.UUIDs}, {Storage: recipes.InSerialised},
		{Key: "商品\"\n*/\xff:{id}\\u000a", Query: "SELECT \"\"\"\r\n\\", Null: "\x00", TTL: 1<<63 - 1, Rebuild: 1<<63 - 1},
	}
	var sources []string
	for _, fix := range recipes.Fixes() {
		for _, family := range families {
			if fix.Check == recipes.Compiled && fix.Fits(family) == nil {
				sources = append(sources, fmt.Sprintf("package fix%d;\n%s", len(sources), render(t, fix, family)))
			}
		}
	}
	t.Logf("%d files", len(sources))
	compileJava(t, sources...)
}

func TestJavaBreakerWithRedisDown(t *testing.T) {
	fix, _ := recipes.Find(recipes.KindBreaker, recipes.Java)
	dir := compileJava(t, render(t, fix, recipes.Params{Rate: readsPerSecond}), testdata(t, "BreakerTrial.java"))
	dir.run("java", "-ea", "-cp", debianJars+":.", "BreakerTrial", fmt.Sprint(readsPerSecond))
}

// The cache's annotations are those of Debian's Spring, and the locks are in a real Redis.
func TestJavaAndSpringOnRedis(t *testing.T) {
	sources := []string{testdata(t, "RedisTrial.java")}
	for _, fix := range []recipes.Fix{
		{Target: recipes.Java, Kind: recipes.KindLock}, {Target: recipes.Java, Kind: recipes.KindLogical},
		{Target: recipes.Spring, Kind: recipes.KindLock}, {Target: recipes.Spring, Kind: recipes.KindNull}, {Target: recipes.Spring, Kind: recipes.KindTimeout},
	} {
		sources = append(sources, render(t, fix, recipes.Params{}))
	}
	compileJava(t, sources...).run("java", "-ea", "-cp", debianJars+":.", "RedisTrial", fmt.Sprint(bedtest.Redis(t).Port))
}

// inPlace returns the file that a fix is part of, once it is pasted where it says.
func inPlace(fix recipes.Fix, text string) string {
	switch {
	case fix.Target == recipes.Laravel:
		return inProvider(text)
	case fix.Target == recipes.WordPress && fix.Kind == recipes.KindTimeout:
		return "<?php\n\n" + text
	case fix.Kind == recipes.KindTimeout && (fix.Target == recipes.Django || fix.Target == recipes.DjangoPages):
		return "from django.conf import settings\n\nCACHES = settings.CACHES\n" + text
	}
	return text
}

// writeFixes puts each fix for the targets in a file of its own, and returns their names.
func writeFixes(dir folder, ending string, targets ...recipes.Target) (files []string) {
	for _, fix := range recipes.Fixes() {
		for _, target := range targets {
			if fix.Target == target && fix.Support != recipes.Already {
				files = append(files, strings.ReplaceAll(fmt.Sprint(target, "_", fix.Kind, ending), "-", "_"))
				dir.write(files[len(files)-1], inPlace(fix, render(dir.t, fix, recipes.Params{})))
			}
		}
	}
	return files
}

func TestLintPython(t *testing.T) {
	dir := copyOf(t, lab.Django)
	files := writeFixes(dir, ".py", recipes.Django, recipes.DjangoPages)
	dir.run("ruff", append([]string{"check", "--no-cache"}, files...)...)
	dir.run("/usr/bin/mypy", append([]string{"--cache-dir", inLab("mypy-cache")}, files...)...)
}

func TestLintTypeScript(t *testing.T) {
	dir := copyOf(t, lab.TypeORM)
	files := writeFixes(dir, ".ts", recipes.TypeORM)
	dir.replace("tsconfig.json", "server.ts", strings.Join(files, `", "`))
	dir.run("node_modules/.bin/tsc", "--noEmit")
	dir.run("node_modules/.bin/eslint", files...)
}

func TestLintGoZero(t *testing.T) {
	dir := copyOf(t, lab.GoZero)
	writeFixes(dir, "/fix.go", recipes.GoZero)
	dir.run("go", "vet", goModTidy, "./...")
}

func TestLintPHPAndRuby(t *testing.T) {
	dir := folder{t, t.TempDir()}
	for _, file := range writeFixes(dir, ".php", recipes.Laravel, recipes.WordPress) {
		dir.run("php", "-l", file)
	}
	dir.run("phpcs", "-q", "--standard=PSR12", ".")
	for _, file := range writeFixes(dir, ".rb", recipes.Rails) {
		dir.run("ruby", "-wc", file)
	}
}

// inLab is the path of something that the scripts have installed beside the applications.
func inLab(path string) string { return filepath.Join(lab.Django.Folder(), "..", path) }
