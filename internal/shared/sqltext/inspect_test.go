package sqltext

import "testing"

func TestInspect(t *testing.T) {
	for statement, plain := range map[string]bool{
		"SELECT * FROM products WHERE id = 7":                               true,
		"/* app */ (select count(*) from t where a in (1, 2) and (b)) -- x": true,
		"WITH c AS (SELECT 1) SELECT * FROM c;":                             true,
		"SELECT `update`, '; FOR UPDATE ?' FROM t WHERE n = 'it''s'":        true,
		"SELECT SLEEP(@cost) FROM t WHERE id = 7":                           true,
		"SELECT * FROM t WHERE id = @id":                                    false,
		"SELECT * FROM t WHERE id = ?":                                      false,
		"SELECT * FROM t FOR UPDATE":                                        false,
		"SELECT * FROM t FOR/**/SHARE":                                      false,
		"SELECT * FROM t /*!50000 FOR UPDATE */":                            false,
		"SELECT a INTO @a FROM t":                                           false,
		"SELECT @n := @n + 1":                                               false,
		"SELECT charge(7)":                                                  false,
		"SELECT `charge`(7)":                                                false,
		"SELECT billing.count(7)":                                           false,
		"SELECT GET_LOCK('a', 9)":                                           false,
		"SELECT NEXT VALUE FOR s":                                           false,
		"SELECT 1; DELETE FROM t":                                           false,
		"SELECT 1 --1 FOR UPDATE":                                           false,
		"SELECT 'cut short":                                                 false,
		`SELECT '\' FOR UPDATE -- '`:                                        false,
		"WITH c AS (SELECT 1) DELETE FROM t":                                false,
		"INSERT INTO t SELECT 1":                                            false,
		"CALL report()":                                                     false,
		"SELECT 1.INTO @a":                                                  false,
		"SELECT 1 --\nFOR UPDATE":                                           false,
		"SELECT 1 /* cut short":                                             false,
		"SELECT a, b, ...":                                                  false,
		"SELECT 1.5, 2.e-3 FROM t":                                          true,
		"":                                                                  false,
	} {
		if got := Inspect(statement).Plain(); got != plain {
			t.Errorf("%q: plain is %v", statement, got)
		}
	}
}

func FuzzInspect(f *testing.F) {
	f.Add("SELECT `a`, 'b\\'' /* c */ FROM t WHERE id = ? -- d")
	f.Add("\xff(#\n")
	f.Fuzz(func(t *testing.T, text string) {
		if Inspect(text).Read && Inspect(text+"\nFOR UPDATE").Read {
			t.Errorf("%q is still a read with FOR UPDATE after it", text)
		}
	})
}

func TestInspectTellsOneSelectAndCountsItsPlaceholders(t *testing.T) {
	got := Inspect("/* ? */ select  a, '?;' from t # ?\n where id=? for update; ")
	if want := (Inspection{Text: "select a, '?;' from t where id=? for update", Select: true, Placeholders: 1}); got != want {
		t.Errorf("got %+v", got)
	}
	if Inspect("SELECT 1; SELECT 2").Select {
		t.Error("two statements passed for one")
	}
}
