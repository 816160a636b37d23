package conn

// Hello is the command that logs a bare connection in again after RESET, and switches it to RESP3. It holds the password.
func (r *Redis) Hello() []string {
	if r.login.user == "" && r.login.password == "" {
		return []string{"HELLO", "3"}
	}
	return []string{"HELLO", "3", "AUTH", r.User(), r.login.current()}
}
