package sqltext

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheIDIsTheValueThatVaries(t *testing.T) {
	for _, c := range []struct{ form, column string }{
		{"SELECT * FROM rewrites WHERE store_id = '1' AND path = 'old-%d.html'", "path"},
		{"SELECT * FROM stock WHERE valid = 1 AND product_id = %d", "product_id"},
		{"SELECT * FROM items WHERE kind_id IN (1, 2, 3, 4, 5, 6, 7, 8) AND sku IN ('%d')", "sku"},
		{"SELECT * FROM items WHERE until > %[1]d AND shop_id = 1 AND name = 'n%[1]d'", "name"},
		{"SELECT * FROM items WHERE shard = %[1]d AND id = %[1]d", "id"},
	} {
		var l Learner
		for n := range 20 {
			l.Observe(fmt.Sprintf(c.form, n))
		}
		var sql SQL
		for range 3 * countOver { // a stampede
			sql = l.Observe(fmt.Sprintf(c.form, 77))
		}
		if id, _ := sql.ID(); sql.Column != c.column || l.Column(sql.Shape) != c.column || !strings.Contains(id, "77") {
			t.Errorf("%s: the id is %q, of %s", c.form, id, sql.Column)
		}
	}
}

func TestNoColumnIsLearnedFromOneValue(t *testing.T) {
	var l Learner
	for range 50 {
		if sql := l.Observe("SELECT * FROM t WHERE shop_id = 1 AND id = 7"); l.Column(sql.Shape) != "" || sql.Column != "id" {
			t.Fatalf("got %+v", sql)
		}
	}
}

func TestTheLearnerForgetsTheOldestShape(t *testing.T) {
	var l Learner
	var busy SQL
	for n := range 4 * maxShapes {
		busy = l.Observe(fmt.Sprint("SELECT a FROM t WHERE x_id = 1 AND b = ", n))
		l.Observe(fmt.Sprint("SELECT a FROM t", n))
	}
	if len(l.shapes) != maxShapes || l.Column(busy.Shape) != "b" {
		t.Errorf("%d shapes, and the busy one's id is %q", len(l.shapes), l.Column(busy.Shape))
	}
}

// wide is a query as an ORM writes it, and its digest, cut off in the select list.
func wide(columns int, tail string) (text, digest string) {
	var items []string
	for i := range columns {
		items = append(items, fmt.Sprintf("`shop_product`.`column_%d`", i))
	}
	text = "SELECT " + strings.Join(items, ", ") + " FROM `shop_product` " + tail
	return text, strings.NewReplacer(".", " . ", ",", " ,").Replace(text)[:950] + " ..."
}

func TestACutDigestIsMatchedWithTheWholeText(t *testing.T) {
	for _, columns := range []int{41, 200} {
		var l Learner
		text, digest := wide(columns, "WHERE `shop_product`.`id` = 7")
		cut := Parse(digest)
		if _, ok := l.Whole(cut.Shape); ok || cut.Table != "" {
			t.Fatalf("the table of %q is known already", cut.Shape)
		}
		sql := l.Observe(text)
		id, _ := sql.ID()
		if whole, ok := l.Whole(cut.Shape); !ok || whole != sql.Shape || Parse(whole).Table != "shop_product" || id != "7" || len(sql.Text) > MaxText {
			t.Errorf("%d columns: got %q for %+v", columns, whole, sql)
		}
		if columns == 200 && Inspect(sql.Text).Read {
			t.Error("an abridged text passes for a whole read")
		}

		other, _ := wide(columns, "WHERE slug = 'a'")
		l.Observe(other)
		if whole, _ := l.Whole(cut.Shape); !strings.HasSuffix(whole, "FROM shop_product WHERE") {
			t.Errorf("two statements share the digest, which is taken for %q", whole)
		}
	}
}

func TestAbridgingKeepsASecret(t *testing.T) {
	text, _ := wide(200, "WHERE a = 'QZ'")
	text = strings.Replace(text, "`shop_product`.`column_99`", "AES_DECRYPT(b, a)", 1)
	if got := fmt.Sprintf("%+v", new(Learner).Observe(text)); strings.Contains(got, "QZ") {
		t.Errorf("got %s", got)
	}
}
