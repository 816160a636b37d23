package lab

import (
	"strconv"
	"strings"
)

// Site is one way of using a framework: the pages that the visitors ask for.
type Site struct {
	*Framework
	// Cache names what the pages leave in Redis. Sites that leave the same keys share the name.
	Cache string
	// Path is the address of a row's page. The row need not exist.
	Path func(row int) string
	// ID is the row as it stands in statements, and AbsentID a regular expression for those of rows from FirstAbsent on.
	ID       func(row int) string
	AbsentID string
	Table    string
	// Scrape is added to the address of a page that does not exist.
	Scrape string
	// Marker is in the name of a page's main key, and not in its other keys.
	Marker string
	// Unlinked says that a page with no row is asked of MySQL alone, so that no family of keys has a part in it.
	Unlinked bool
	// Hot is set where the hottest page is not a row's.
	Hot *Page
	// Invalidate is the address that makes every page stale.
	Invalidate string
}

// Page is a page with one key and one statement, in which Value stands. Table is a view of Storage.
type Page struct{ Path, Marker, Table, Storage, Value string }

// FirstAbsent is a row number beyond every table.
const FirstAbsent = 1_000_000

const (
	absentNumber = `^\d{7,}$`
	anySlug      = `^[A-Za-z]{4}-[a-z]{6}$`
)

var trending = &Page{Path: "/trending", Marker: "transient:trending", Table: "posts", Storage: "post_rows", Value: "publish"}

// The sites.
var (
	Wiki = &Site{
		Framework: MediaWiki, Cache: "wiki", Path: under("/index.php?title=", title), ID: title, AbsentID: anySlug,
		Table: "page", Marker: ":pcache:idhash:", Unlinked: true,
		// The wikitext is looked up as the page is. Drawing the skin around each 404 would take a whole core.
		Scrape: "&action=raw",
	}
	DjangoRows = &Site{
		Framework: Django, Cache: "django-rows", Path: under("/products/", slug), ID: slug, AbsentID: anySlug,
		Table: "products", Marker: ":product_",
	}
	DjangoWidgets = DjangoRows.at(under("/widgets/", slug))
	DjangoPages   = &Site{
		Framework: Django, Cache: "django-pages", Path: under("/sheets/", slug), ID: slug, AbsentID: anySlug,
		Table: "catalogue_product_sheet", Marker: ".cache_page.",
	}
	TypeORMRows = &Site{
		Framework: TypeORM, Cache: "typeorm", Path: under("/products/", strconv.Itoa), ID: strconv.Itoa, AbsentID: absentNumber,
		Table: "products", Marker: "PARAMETERS",
	}
	GoZeroRows = &Site{
		Framework: GoZero, Cache: "gozero", Path: under("/products/", strconv.Itoa), ID: strconv.Itoa, AbsentID: absentNumber,
		Table: "products", Marker: ":products:id:",
	}
	LaravelTagged = &Site{
		Framework: Laravel, Cache: "laravel-tagged", Path: under("/products/", strconv.Itoa), ID: strconv.Itoa, AbsentID: absentNumber,
		Table: "products", Marker: ":product:", Hot: trending, Invalidate: "/flush-tag",
	}
	LaravelSignedIn = LaravelTagged.at(under("/account/", strconv.Itoa))
	LaravelRewrites = &Site{
		Framework: Laravel, Cache: "laravel-tagged", Path: under("/store/", storePath), ID: storePath, AbsentID: `^old-\d+\.html$`,
		Table: "url_rewrites", Marker: ":product:", Hot: trending, Unlinked: true,
	}
	LaravelStamped = &Site{
		Framework: Laravel, Cache: "laravel-stamped", Path: under("/stamped/", strconv.Itoa), ID: strconv.Itoa, AbsentID: absentNumber,
		Table: "products", Marker: "render:product:", Hot: trending, Invalidate: "/move-stamp",
	}
)

// HotPage returns the hottest page, where row is the hottest row.
func (s *Site) HotPage(row int) Page {
	if s.Hot != nil {
		return *s.Hot
	}
	_, storage, _ := strings.Cut(s.Database.Storage, ".")
	return Page{Path: s.Path(row), Marker: s.Marker, Table: s.Table, Storage: storage, Value: s.ID(row)}
}

// at returns the same site under other addresses.
func (s Site) at(path func(int) string) *Site {
	s.Path = path
	return &s
}

func under(prefix string, id func(int) string) func(int) string {
	return func(row int) string { return prefix + id(row) }
}

// slug spells a row in five syllables, such as "bavo-keliru". No two rows below 80⁵ share one.
func slug(row int) string {
	const consonants, vowels = "bcdfghklmnprstvz", "aeiou"
	const scramble = 1_234_567_891 // shares no factor with 80
	var b strings.Builder
	for n, i := uint64(row)*scramble, 0; i < 5; n, i = n/80, i+1 {
		if i == 2 {
			b.WriteByte('-')
		}
		b.WriteByte(consonants[n%80/5])
		b.WriteByte(vowels[n%5])
	}
	return b.String()
}

func title(row int) string {
	s := slug(row)
	return strings.ToUpper(s[:1]) + s[1:]
}

func storePath(row int) string {
	if row >= FirstAbsent {
		return "old-" + strconv.Itoa(row) + ".html"
	}
	return "item-" + strconv.Itoa(row) + ".html"
}
