package sqltext

import (
	"slices"
	"strings"
	"testing"
)

func TestRecipe(t *testing.T) {
	for _, c := range []struct{ example, column, want string }{
		{"/* app */ select id, SLEEP(0.2), name, NOW() from `shop`.p where ok = 1 and `id`='7' limit 1", "id", "select id, name from `shop`.p where ok = 1 and `id`=? limit 1"},
		{"SELECT a, LOWER(b) AS b FROM p WHERE note = 'id = 3' AND id = -7", "id", "SELECT a, LOWER(b) AS b FROM p WHERE note = 'id = 3' AND id = ?"},
		{"SELECT a FROM p WHERE id = 1 OR id = 2 LIMIT 5", "id", "SELECT a FROM p WHERE id = ? OR id = ? LIMIT 1"},
		{"SELECT a FROM p WHERE ok = 1 AND id = 7" + strings.Repeat(" ", MaxText), "id", "SELECT a FROM p WHERE ok = ? AND id = ?"},
		{"SELECT a FROM p WHERE ok = 1", "", "SELECT a FROM p WHERE ok = ?"},
		{"", "", ""},
	} {
		if got := Recipe(Parse(c.example).Shape, c.example, c.column); got != c.want {
			t.Errorf("%.80q\n got %s\nwant %s", c.example, got, c.want)
		}
	}
}

func TestSource(t *testing.T) {
	if table, column := Source("SELECT 'from x' FROM `my shop`.items i WHERE ok = 1 AND i.`sku` = ?"); table != "`my shop`.items" || column != "sku" {
		t.Errorf("got %s, %s", table, column)
	}
	if one, two := OnlyColumn("select `id` from t"), OnlyColumn("SELECT a, b FROM t"); one != "`id`" || two != "" {
		t.Errorf("got %q and %q", one, two)
	}
}

func TestMissingTests(t *testing.T) {
	const recipe = "select a, deleted from t where ID = ? order by until"
	for seen, want := range map[string][]string{
		"SELECT a FROM items WHERE items.id = ? AND deleted = ? AND until > NOW() OR deleted IS NULL": {"deleted", "until"},
		"SELECT a FROM items JOIN shops s ON s.id = items.id AND s.open JOIN b WHERE items.id = ?":    {"open"},
		"SELECT a FROM items WHERE id = ? GROUP BY a HAVING stock > ? ORDER BY name LIMIT ?":          {"stock"},
		"SELECT a FROM items WHERE id IN (SELECT id FROM b ORDER BY c) AND shown":                     {"shown"},
		"SELECT (SELECT n FROM b WHERE b.item = items.id), a FROM items WHERE id = ?":                 {"item"},
	} {
		if got := MissingTests(seen, recipe); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", seen, got, want)
		}
	}
}

func FuzzRecipe(f *testing.F) {
	f.Add("SELECT a, f(1), g( FROM s.t WHERE id = 7 LIMIT ?")
	f.Fuzz(func(t *testing.T, text string) {
		Source(text)
		if got := Recipe(text, text, "id"); len(got) > len(text) {
			t.Errorf("%q grew to %q", text, got)
		}
	})
}
