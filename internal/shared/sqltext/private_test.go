package sqltext

import (
	"fmt"
	"strings"
	"testing"
)

func TestASecretIsNotKeptWhereverTheTextIsCut(t *testing.T) {
	for _, text := range []string{
		"CREATE USER u@'%' IDENTIFIED BY 'QZQZ'",
		`ALTER USER u IDENTIFIED WITH mysql_native_password BY "QZQZ"`,
		"/* by hand */ SET PASSWORD FOR u = PASSWORD('QZQZ')",
		"GRANT ALL ON *.* TO u IDENTIFIED BY 'it''s QZQZ'",
		"CHANGE MASTER TO MASTER_HOST='h', MASTER_PASSWORD='QZQZ'",
		"CREATE SERVER s FOREIGN DATA WRAPPER mysql OPTIONS (USER 'u', PASSWORD 'QZQZ')",
		"/*!50003 CREATE USER u IDENTIFIED BY 'QZQZ' */",
		"SET @k = 'QZQZ'",
		"CALL login('u', 'QZQZ')",
		"INSERT INTO notes VALUES (1, 'QZQZ') -- QZQZ",
		`INSERT INTO notes VALUES ('C:\', 'QZQZ')`,
		`INSERT INTO notes VALUES ('C:\', ' QZQZ ', 'D:\')`,
		"UPDATE notes SET body = 'QZQZ' WHERE id = 7",
		"WITH c AS (SELECT 1) UPDATE notes SET body = 'QZQZ'",
		"SELECT 1; SET PASSWORD = 'QZQZ'",
		"SELECT AES_DECRYPT(body, 'QZQZ') FROM notes",
		"SELECT check_login('u', 'QZQZ')",
		"SELECT id FROM users WHERE name = 'u' AND `password` = 'QZQZ'",
		"SELECT id FROM users WHERE userPwd = 'QZQZ'",
		`SELECT id FROM users WHERE "api_key" = 'QZQZ'`,
		"SELECT id FROM users WHERE h = SHA2(CONCAT(n, 'QZQZ'), 256)",
		"SELECT id FROM users WHERE (name, pass, n) = ('u', 'QZQZ', 1)",
		"SELECT password = 'QZQZ' FROM users",
		`SELECT id FROM users WHERE name = 'a\' AND password = 'QZQZ'`,
		"SELECT IF(1, password, 0) = 'QZQZ' FROM users",
		"SELECT * FROM sessions WHERE id = 'QZQZ'",
	} {
		for n := range len(text) + 1 {
			if got := fmt.Sprintf("%+v", Parse(text[:n])); strings.Contains(got, "Q"+"Z") {
				t.Errorf("%q gave %s", text[:n], got)
				break
			}
		}
	}
}

func TestAPlainReadIsKeptWhole(t *testing.T) {
	for _, text := range []string{
		"/* shop */ SELECT SLEEP(0.2), name FROM products WHERE id = 7",
		"SELECT `auth_user`.`id`, `auth_user`.`password`, u.remember_token AS t FROM `auth_user` WHERE `auth_user`.`id` = 7",
		"SELECT * FROM (SELECT password FROM users) u WHERE author = 'it\\'s' AND passenger = 7 AND shipping = 'token'",
		"WITH c AS (SELECT 1) SELECT REPLACE(a, 'x', 'y') FROM c WHERE id IN (7) FOR UPDATE",
		"SELECT a, users.password",
	} {
		if got := Keep(text); got != text {
			t.Errorf("%q was kept as %q", text, got)
		}
	}
}

func TestPrivateCallsAreStillToldApart(t *testing.T) {
	call := func(id int) uint64 { return Parse(fmt.Sprint("UPDATE t SET n = 1 WHERE id = ", id)).Call }
	if first, again := call(7), call(7); first != again || first == call(8) {
		t.Error("Call does not follow the values")
	}
}
