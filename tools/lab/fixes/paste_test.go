//go:build fixes

package fixes

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// application is a lab site, and what its developer would do with a fix.
type application struct {
	site *lab.Site
	// paste edits a copy of the sources. Given no text, it takes out only such protection as the lab has put in.
	paste func(f folder, kind recipes.Kind, text string)
	// calls says that paste adds the page /calls, which fails if the fix takes less than what it stands in for.
	calls bool
}

var applications = map[recipes.Target]application{
	recipes.Django:      {lab.DjangoRows, pasteDjango("cache.get_or_set(", "fix.get_or_set(", `caches["reads"].get_or_set(`), true},
	recipes.DjangoPages: {lab.DjangoPages, pasteDjango("cache_page(TTL)", "fix.cache_page(TTL)", `cache_page(TTL, cache="reads")`), true},
	recipes.Laravel:     {withoutHotPage(*lab.LaravelTagged), pasteLaravel, true},
	recipes.TypeORM:     {lab.TypeORMRows, pasteTypeORM, false},
	recipes.GoZero:      {lab.GoZeroRows, pasteGoZero, false},
}

// withoutHotPage makes SetRebuild slow down the row that the trials ask for.
func withoutHotPage(site lab.Site) *lab.Site {
	site.Hot = nil
	return &site
}

// pasteDjango moves the caches' settings to a settings.py, as a project has them.
func pasteDjango(call, fixedCall, tolerantCall string) func(folder, recipes.Kind, string) {
	return func(f folder, kind recipes.Kind, text string) {
		const main = "catalogue.py"
		f.replace(main, `{"IGNORE_EXCEPTIONS": True, "SOCKET_TIMEOUT": 0.3}`, "{}")
		caches := f.between(main, "    CACHES={", ")\ndjango.setup()")
		f.replace(main, caches, `    CACHE_MIDDLEWARE_KEY_PREFIX="site", CACHES=project.CACHES,`+"\n")
		settings := "import os\n" + strings.Trim(caches, " ,\n") + "\n"
		f.replace(main, "import django\n", "import django\nimport settings as project\n")
		switch {
		case text == "":
		case kind == recipes.KindTimeout:
			settings += text
			f.replace(main, call, tolerantCall)
			f.replace(main, "import cache\n", "import cache, caches\n")
		default:
			f.write("fix.py", text)
			f.replace(main, call, fixedCall)
			f.replace(main, "import django\n", "import django\nimport fix\n")
		}
		f.write("settings.py", settings)
		f.write("calls.py", testdata(f.t, "calls.py"))
		f.replace(main, "urlpatterns = [", "import calls\nurlpatterns = [path(\"calls\", calls.page),")
	}
}

// appServiceProvider is shaped like that of a new project.
const appServiceProvider = `<?php

namespace App\Providers;

use Illuminate\Support\ServiceProvider;

class AppServiceProvider extends ServiceProvider
{
    public function boot(): void
    {
%s    }
}
`

// inProvider returns AppServiceProvider with the text in its boot().
func inProvider(text string) string {
	return fmt.Sprintf(appServiceProvider, regexp.MustCompile(`(?m)^.`).ReplaceAllString(text, "        $0"))
}

func pasteLaravel(f folder, _ recipes.Kind, text string) {
	f.replace("index.php", ", 'read_timeout' => 0.3", "")
	if text == "" {
		return
	}
	_, macro, _ := strings.Cut(text, "macro('")
	macro, _, _ = strings.Cut(macro, "'")
	f.write("AppServiceProvider.php", inProvider(text))
	f.replace("index.php", "$app->boot();", `require __DIR__ . '/AppServiceProvider.php';
		$app->register(App\Providers\AppServiceProvider::class);
		$app->boot();`)
	f.replace("Catalogue.php", "$cache->remember(", "$cache->"+macro+"(")
	f.write("calls.php", testdata(f.t, "calls.php"))
	f.replace("index.php", "default => null,", "'calls' => (require __DIR__ . '/calls.php')('"+macro+"'),")
}

func pasteTypeORM(f folder, _ recipes.Kind, text string) {
	const plain = `{ type: "ioredis", duration: Number(setting("TTL")) * 1000, options: { host: "127.0.0.1", port: Number(setting("REDIS_PORT")) } }`
	// The TTL comes from the options, which the fix must keep.
	f.replace("server.ts", "cache: ttl * 1000", "cache: true")
	cache := f.between("server.ts", "  cache: {", "}).initialize()")
	if text == "" {
		f.replace("server.ts", cache, "cache: "+plain+",")
	} else {
		f.write("fix.ts", text)
		f.replace("server.ts", cache, "cache: protect("+plain+"),")
		f.replace("server.ts", "interface Product", "import { protect } from \"./fix.js\";\ninterface Product")
	}
	f.run("node_modules/.bin/tsc", "--noCheck")
}

// goModTidy lets the copy use those of go-zero's own dependencies that the application did not need.
const goModTidy = "-mod=mod"

func pasteGoZero(f folder, _ recipes.Kind, text string) {
	if text != "" {
		f.write("model/fix.go", text)
		f.replace("main.go", "import (", `import ("github.com/cachetriage/cachetriage/tools/lab/gozero/model"`)
		f.replace("main.go", "sqlc.NewNodeConn(db, node,",
			"model.NewConn(db, cache.CacheConf{{RedisConf: redis.RedisConf{Host: node.Addr, Type: node.Type}, Weight: 100}},")
	}
	f.run("go", "build", goModTidy, "-buildvcs=false", "-o", "server", ".")
}

// folder is a temporary one, whose methods fail the test.
type folder struct {
	t    *testing.T
	path string
}

// copyOf copies an application's sources, and links to the libraries that were installed for it.
func copyOf(t *testing.T, framework *lab.Framework) folder {
	f := folder{t, t.TempDir()}
	must(t, os.CopyFS(f.path, os.DirFS("../"+framework.Name)))
	if framework == lab.TypeORM {
		must(t, os.Symlink(filepath.Join(framework.Folder(), "node_modules"), filepath.Join(f.path, "node_modules")))
	}
	return f
}

func (f folder) read(name string) string {
	text, err := os.ReadFile(filepath.Join(f.path, name))
	must(f.t, err)
	return string(text)
}

func (f folder) write(name, text string) {
	path := filepath.Join(f.path, name)
	must(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(f.t, os.WriteFile(path, []byte(text), 0o644))
}

func (f folder) replace(name, old, with string) {
	text := f.read(name)
	if !strings.Contains(text, old) {
		f.t.Fatalf("%s no longer has %q", name, old)
	}
	f.write(name, strings.ReplaceAll(text, old, with))
}

// between returns the part of a file that begins with one text, and ends before another.
func (f folder) between(name, from, to string) string {
	_, rest, _ := strings.Cut(f.read(name), from)
	part, _, found := strings.Cut(rest, to)
	if !found {
		f.t.Fatalf("%s no longer has %q before %q", name, from, to)
	}
	return from + part
}

func (f folder) run(program string, args ...string) string {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), 10*time.Minute) // it may be a first build
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	cmd.Dir = f.path
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return strings.TrimSpace(string(output))
}

func testdata(t *testing.T, name string) string { return folder{t, "testdata"}.read(name) }

func render(t *testing.T, fix recipes.Fix, p recipes.Params) string {
	t.Helper()
	text, err := fix.Render(p)
	must(t, err)
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
