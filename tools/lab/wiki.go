package lab

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
)

const (
	wikiFolder = "mediawiki"
	wikiName   = "wiki"
	wikiRoot   = "package/usr/share/mediawiki"
	articles   = 200
)

var wiki = Database{Name: wikiName, Rows: articles, Storage: wikiName + ".page", Install: installWiki}

// installWiki has MediaWiki build its database once, and keeps a copy for every later server.
func installWiki(ctx context.Context, db *sql.DB, settings Settings) error {
	kept := inHome(wikiFolder, "wiki.sql")
	statements, err := os.ReadFile(kept)
	if err == nil {
		_, err = db.ExecContext(ctx, "USE "+wikiName+";"+string(statements))
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := buildWiki(ctx, settings); err != nil {
		return err
	}
	if err := SetWikiBacklog(ctx, db, 0); err != nil {
		return err
	}
	statements, err = dump(ctx, db, wikiName)
	if err != nil {
		return err
	}
	if err := os.WriteFile(kept+".partial", statements, 0o644); err != nil {
		return err
	}
	return os.Rename(kept+".partial", kept)
}

func buildWiki(ctx context.Context, settings Settings) error {
	// The installer writes settings of its own, which are not used.
	scratch, err := os.MkdirTemp("", "cachetriage-wiki-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	install := maintenance(ctx, "install.php", "--confpath", scratch, "--server", "http://127.0.0.1", "--skins", "MonoBook",
		"--dbserver", loopback(settings.DBPort), "--dbname", wikiName, "--dbuser", settings.User, "--dbpass", settings.Password,
		"--pass", rand.Text(), "Lab", "Admin")
	settings.RedisPort = 0
	fill := maintenance(ctx, "importDump.php", "--no-updates")
	fill.Env, fill.Stdin = append(os.Environ(), settings.environment(wikiName)...), strings.NewReader(wikiPages())
	for _, step := range []*exec.Cmd{install, fill} {
		if said, err := step.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", step.Args[1], err, said)
		}
	}
	return nil
}

func maintenance(ctx context.Context, script string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "php", append([]string{inHome(wikiFolder, wikiRoot, "maintenance", script)}, args...)...)
}

// wikiPages returns short articles that share a template and link to each other, in MediaWiki's export format.
func wikiPages() string {
	var xml strings.Builder
	page := func(name, text string) {
		fmt.Fprintf(&xml, "<page><title>%s</title><revision><timestamp>2024-01-01T00:00:00Z</timestamp>"+
			"<contributor><ip>127.0.0.1</ip></contributor><text>%s</text></revision></page>", name, text)
	}
	page("Template:Summary", "'''{{{1}}}''' is one of the articles of this wiki.")
	for row := 1; row <= articles; row++ {
		page(title(row), fmt.Sprintf("{{Summary|%s}}\n== See also ==\n* [[%s]]\n* [[%s]]", title(row), title(1+row*7%articles), title(1+row*13%articles)))
	}
	return `<mediawiki version="0.11">` + xml.String() + "</mediawiki>"
}

// SetWikiBacklog leaves so many jobs in MediaWiki's queue. They do nothing, and each page view runs one.
func SetWikiBacklog(ctx context.Context, db *sql.DB, jobs int) error {
	const job = ";INSERT INTO wiki.job (job_cmd, job_namespace, job_title, job_params, job_random) VALUES ('null', -1, '', 'a:0:{}', RAND() * 2147483647)"
	_, err := db.ExecContext(ctx, "DELETE FROM wiki.job"+strings.Repeat(job, jobs))
	return err
}

// WikiBacklog counts the jobs that wait.
func WikiBacklog(ctx context.Context, db *sql.DB) (jobs int, err error) {
	err = db.QueryRowContext(ctx, "SELECT COUNT(*) FROM wiki.job").Scan(&jobs)
	return jobs, err
}
