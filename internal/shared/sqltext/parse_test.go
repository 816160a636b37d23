package sqltext

import (
	"slices"
	"testing"
)

func TestTextAndDigestHaveOneShape(t *testing.T) {
	for want, forms := range map[string][]string{
		"SELECT id, name FROM products WHERE id = ?": {
			"select id,name from products where id=10086",
			"SELECT `id` , `name` FROM `products` WHERE `id` = ? ",
			"/* app:shop */ SELECT id, name\n  FROM products -- why\n WHERE id = -1;",
			`SELECT id, name FROM products WHERE id = 'it''s \' odd'`,
			"SELECT id, name FROM products WHERE id = _utf8mb4'cut short",
		},
		"SELECT COUNT(*) FROM shop.items i WHERE i.sku IN (...) LIMIT ?": {
			"select count(*) from shop.items i where i.sku in ('a', 'b') limit 10",
			"SELECT COUNT ( * ) FROM `shop` . `items` `i` WHERE `i` . `sku` IN (...) LIMIT ?",
			"SELECT COUNT(*) FROM shop.items i WHERE i.sku IN (?) LIMIT ?",
		},
		"SELECT SLEEP(?), a - ? FROM t WHERE b != ?": {
			"select sleep(0.5), a-1 from t where b<>x'ff'",
			"SELECT `SLEEP` (?) , `a` - ? FROM `t` WHERE `b` != ?",
		},
	} {
		for _, form := range forms {
			if got := Parse(form).Shape; got != want {
				t.Errorf("%q\n got %s\nwant %s", form, got, want)
			}
		}
	}
}

func TestParseFindsTheID(t *testing.T) {
	sql := Parse("SELECT SLEEP(2), p.* FROM shop.products p WHERE p.tenant_id = 5 AND p.id = '10086' AND deleted = 0 LIMIT 1")
	id, _ := sql.ID()
	if !sql.Select || sql.Table != "products" || sql.Column != "id" || id != "10086" || !slices.Equal(sql.Values, []string{"2", "5", "10086", "0"}) {
		t.Errorf("got %+v, id %q", sql, id)
	}
	if sql := Parse("UPDATE products SET price = 1 WHERE id = ?"); sql.Select || sql.Column != "id" {
		t.Errorf("got %+v", sql)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("SELECT a FROM `t` WHERE id IN (1, 'x') /* open")
	f.Fuzz(func(t *testing.T, text string) {
		if sql := Parse(text); len(sql.Values) != len(sql.Columns) || len(sql.Values) > maxValues || len(sql.Shape) > 4*MaxText {
			t.Fatalf("Parse(%q) = %+v", text, sql)
		}
	})
}
