// Package lab starts thin web services in which a real framework decides the keys, encodings, TTLs and SQL.
// Their sources are in the folders beneath this one, and install.sh builds them in the user's cache folder.
package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// workers is enough requests at once for a stampede.
const workers = 48

// Framework is one of the lab's programs.
type Framework struct {
	Name     string
	Database Database
	// Processes is how many copies share the traffic.
	Processes int
	// Workers is how many requests each sends to MySQL at once.
	Workers int
	// CachesAbsence says that an id with no row is asked of MySQL only once.
	CachesAbsence bool
	// SharesRebuilds says that each process lets one request at a time rebuild a key.
	SharesRebuilds bool
	// DatesValues says that a value holds its own deadline, so that a copy of the cache goes stale.
	DatesValues bool
	// HasPanels says that it serves the panels and the notices, and takes its number of workers from the settings.
	HasPanels bool

	// installed is a file that install.sh leaves in the framework's folder.
	installed string
	// command starts one process, given that file. It is nil for PHP, where the file is the script to run.
	command func(file string, port, workers int) []string
}

// The frameworks.
var (
	MediaWiki = &Framework{Name: wikiFolder, Database: wiki, Processes: 1, Workers: 10, installed: wikiRoot + "/index.php"}
	Laravel   = &Framework{Name: "laravel", Database: catalogue, Processes: 1, Workers: workers, HasPanels: true, installed: "index.php"}
	Django    = &Framework{
		Name: "django", Database: catalogue, Processes: 1, Workers: workers, HasPanels: true, installed: "catalogue.py",
		command: func(file string, port, workers int) []string {
			// Debian's own Python, since another on PATH would not see Debian's packages.
			return []string{
				"/usr/bin/python3", "-m", "gunicorn", "--bind", loopback(port), "--threads", strconv.Itoa(workers),
				"--keep-alive", "60", "--chdir", filepath.Dir(file), "catalogue",
			}
		},
	}
	TypeORM = &Framework{
		Name: "typeorm", Database: catalogue, Processes: 1, Workers: workers, CachesAbsence: true, DatesValues: true, HasPanels: true, installed: "server.js",
		command: func(file string, _, _ int) []string { return []string{"node", file} },
	}
	GoZero = &Framework{
		Name: "gozero", Database: catalogue, Processes: 4, Workers: 64, CachesAbsence: true, SharesRebuilds: true, installed: "server",
		command: func(file string, _, _ int) []string { return []string{file} },
	}
)

// Settings are what an operator gives a service. Both servers are on 127.0.0.1.
type Settings struct {
	RedisPort, DBPort int
	User, Password    string
	// Prefix is a word that goes into the keys, wherever the framework puts such a thing.
	Prefix string
	// TTL is what the application asks of its framework. MediaWiki has its own.
	TTL time.Duration
	// Workers bounds the requests that are at MySQL at once; 0 is the framework's own number.
	Workers int
	// Folder, if set, holds an edited copy of the framework's folder, which runs in its place.
	Folder string
}

// environment is how the services read their settings.
func (s Settings) environment(database string) []string {
	return []string{
		"LAB_REDIS_PORT=" + strconv.Itoa(s.RedisPort), "LAB_DB_PORT=" + strconv.Itoa(s.DBPort),
		"LAB_DB_USER=" + s.User, "LAB_DB_PASSWORD=" + s.Password, "LAB_DB_NAME=" + database,
		"LAB_PREFIX=" + s.Prefix, "LAB_TTL=" + strconv.Itoa(int(s.TTL.Seconds())), "LAB_WORKERS=" + strconv.Itoa(s.Workers),
		"MW_CONFIG_FILE=" + inHome(wikiFolder, "LocalSettings.php"),
	}
}

// inHome returns a path under the folder that install.sh fills.
func inHome(parts ...string) string {
	cache, _ := os.UserCacheDir() // Without one, the file is reported as missing.
	return filepath.Join(append([]string{cache, "cachetriage", "lab"}, parts...)...)
}

// Folder is where install.sh leaves the application.
func (f *Framework) Folder() string { return inHome(f.Name) }

// Installed returns an error that says what to run, unless the framework is there.
func (f *Framework) Installed() error {
	if _, err := os.Stat(inHome(f.Name, f.installed)); err != nil {
		return fmt.Errorf("%s is not installed; run make accuracy, or tools/lab/install.sh: %w", f.Name, err)
	}
	return nil
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
