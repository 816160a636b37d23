package mitigate

import "github.com/cachetriage/cachetriage/internal/act/cure"

// Short names for what nearly every test's plan is given.
const Yes, No = cure.Yes, cure.No

var JoinKeys = cure.JoinKeys
