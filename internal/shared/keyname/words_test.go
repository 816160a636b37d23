package keyname

import "testing"

func TestGuarded(t *testing.T) {
	for want, names := range map[bool][]string{
		true: {"orderLock:7", "loginFail:7", "smsOtp:7", "apiLimit:7", "APILimit:7", "lock:product:*", "LOCKS_7", "sess:*", "accesstoken:7",
			"rate-limit:7", "limit:192.0.2.7", "oauth2:7", "PHPREDIS_SESSION:a", Wrap("lock:7"), "SELECT a FROM sessions LIMIT 1",
			"password_reset:*", "pwreset:7", "resetpassword:7", "reset:7", "magic_link:7", "magicLink:7", "2fa:7", "user_2FA_7", "mfa:7", "twoFactor:7",
			"sms:code:7", "verifyCode:7", "email_verification:7", "email:code:7", "验证码:7", "invite:7", "rack::attack:7:req/ip:192.0.2.7",
			"cooldown:7", "attempts:7", "tries:7", "SELECT id FROM users WHERE password = 'a'"},
		false: {"product:7", "block:7", "clockFace:7", "author:7", "release:7", "unlimited:7", "assessment:7", "page:/posts?limit=10",
			"SELECT `Item`.`id` FROM `item` `Item` LIMIT 1 -- PARAMETERS: [7]", "select a from t limit *",
			"preset:7", "countries:7", "country_code:7", "magic:7", "rack:7", "page:9c2fa1", "page:2fa91c", "page:91c2fa",
			"SELECT `User`.`id`, `User`.`password` FROM `user` `User`"},
	} {
		for _, name := range names {
			if Guarded(name) != want {
				t.Errorf("Guarded(%q) is %v", name, !want)
			}
		}
	}
}

func TestTheIDOfALinkThatLetsSomeoneInIsACredential(t *testing.T) {
	for name, want := range map[string]bool{"password_reset:a": true, "magic_link:a": true, "2fa:a": true, "invite:a": true, "cooldown:a": false, "lock:a": false} {
		if Credential(name) != want {
			t.Errorf("Credential(%q) is %v", name, !want)
		}
	}
}

func TestAnAPIKeyIsACredentialWhicheverTableFillsIt(t *testing.T) {
	for _, pattern := range []string{"apikey:*", "api_key:*", "apiKeys:*", "access-key:*", "secretKey:*"} {
		if !Credential(pattern) || GuardedAfter(pattern, pattern) {
			t.Errorf("%s is taken for a plain cache", pattern)
		}
	}
	if Guarded("api:keyword:*") {
		t.Error("a keyword is taken for an API key")
	}
}

func TestATableCanExplainAGuardedName(t *testing.T) {
	for _, c := range []struct {
		pattern, table string
		want           bool
	}{
		{"creditLimit:*", "credit_limits", true},
		{":1:auth_user_*", "auth_user", true},
		{"lock:creditLimit:*", "credit_limits", false},
		{"lock:product:*", "products", false},
		{"session:*", "sessions", false},
		{"password_reset:*", "password_resets", false},
		{"verification:*", "verifications", false},
	} {
		if GuardedAfter(c.pattern, c.table) != c.want {
			t.Errorf("GuardedAfter(%q, %q) is %v", c.pattern, c.table, !c.want)
		}
	}
}

func TestNamesTable(t *testing.T) {
	for _, c := range []struct {
		pattern, table string
		want           bool
	}{
		{"product:*", "t_products", true},
		{"shopCategory:*", "categories", true},
		{JavaGlob + "user:*", "users", true},
		{"product:*", "orders", false},
		{"product:*", "", false},
	} {
		if NamesTable(c.pattern, c.table) != c.want {
			t.Errorf("NamesTable(%q, %q) is %v", c.pattern, c.table, !c.want)
		}
	}
}
