package testbed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// dataDirFormat changes whenever the way of initialising does, which retires the cached folders.
const dataDirFormat = 1

// makeDataDir fills the server's data folder, from the cached copy if that is wanted and can be had.
func (m *MySQL) makeDataDir(ctx context.Context) error {
	cache, err := cacheDir()
	cache = filepath.Join(cache, "datadirs")
	if !m.opts.CacheDataDir || err != nil || os.MkdirAll(cache, 0o700) != nil {
		return m.initialise(ctx)
	}
	id := sha256.Sum256(fmt.Append(nil, m.opts.Program, dataDirFormat))
	template := filepath.Join(cache, fmt.Sprintf("%s-%s-%x", m.Flavor, m.Version, id[:4]))

	// Test packages start together; one initialises while the others wait.
	lock := flock.New(template + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(template); err == nil {
		_ = lock.Unlock()
		return os.CopyFS(m.path("data"), os.DirFS(template))
	}
	if err := m.initialise(ctx); err != nil {
		return err
	}
	// This file holds the server's UUID, which each copy must make for itself.
	if err := os.Remove(m.path("data/auto.cnf")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	partial := template + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.CopyFS(partial, os.DirFS(m.path("data")))); err != nil {
		return err
	}
	return os.Rename(partial, template)
}

func (m *MySQL) initialise(ctx context.Context) error {
	if m.Flavor == FlavorMySQL {
		return m.run(ctx, m.opts.Program, append(m.storageArgs(), "--initialize-insecure"))
	}
	program, err := filepath.EvalSymlinks(m.opts.Program)
	if err != nil {
		return err
	}
	base := filepath.Dir(filepath.Dir(program))
	for _, name := range []string{"bin/mariadb-install-db", "scripts/mariadb-install-db", "bin/mysql_install_db"} {
		if installer, err := exec.LookPath(filepath.Join(base, name)); err == nil {
			return m.run(ctx, installer, append(m.storageArgs(),
				"--basedir="+base, "--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"))
		}
	}
	return &NotFoundError{Program: "mariadb-install-db"}
}
